//! What differs between FPGA families.

use hopswitch_hdl::ParameterError;
use hopswitch_hdl::board::ClockSource;
use hopswitch_sim::tool::{ECPPACK, ICEPACK, NEXTPNR_ECP5, NEXTPNR_ICE40, Tool};

use crate::design::BuildHints;

/// The tools and primitives of one FPGA family.
#[derive(Debug)]
pub struct Family {
    /// Yosys's synthesis command for a design.
    pub synthesis: fn(&BuildHints) -> String,
    /// Yosys's commands between reading a design and flattening it.
    pub preparation: &'static str,
    /// The router's names for the devices that have a PLL.
    pub devices: &'static [&'static str],
    /// Places and routes.
    pub router: Tool,
    /// The router's options for every design.
    pub router_options: &'static [&'static str],
    /// A pin file's extension, which is also the router's option that takes one.
    pub pins_format: &'static str,
    /// The router's option that lets it choose the pins.
    pub free_pins_option: &'static str,
    /// The router's option that names its output.
    pub layout_option: &'static str,
    /// The router's name for a logic cell.
    pub logic_cell: &'static str,
    /// The router's name for a block RAM.
    pub block_ram: &'static str,
    /// The router's name for a hard multiplier.
    pub multiplier: &'static str,
    /// Whether every device has hard multipliers, and synthesis uses them.
    pub has_multipliers: bool,
    /// Turns the router's output into a bitstream.
    pub packer: Tool,
    /// The packer's options, which go before its two files.
    pub packer_options: &'static [&'static str],
    /// A bitstream's file extension.
    pub extension: &'static str,
    /// The bytes that mark the start of a bitstream's commands.
    pub preamble: [u8; 4],
    /// Sets the PLL, given the oscillator and the clock that is wanted.
    pub pll: fn(u32, u32) -> Result<ClockSource, ParameterError>,
}

/// Lattice iCE40.
pub static ICE40: Family = Family {
    synthesis: |hints| format!("synth_ice40 {}", hints.ice40_flags),
    preparation: "",
    devices: &[
        "lp1k", "lp4k", "lp8k", "hx1k", "hx4k", "hx8k", "up3k", "up5k", "u1k", "u2k", "u4k",
    ],
    router: NEXTPNR_ICE40,
    router_options: &[],
    pins_format: "pcf",
    free_pins_option: "--pcf-allow-unconstrained",
    layout_option: "--asc",
    logic_cell: "ICESTORM_LC",
    block_ram: "ICESTORM_RAM",
    multiplier: "ICESTORM_DSP",
    has_multipliers: false,
    packer: ICEPACK,
    packer_options: &[],
    extension: "bin",
    preamble: [0x7e, 0xaa, 0x99, 0x7e],
    pll: ClockSource::ice40,
};

/// Lattice ECP5.
pub static ECP5: Family = Family {
    // A wide function takes up to eight look-up tables, and room is what large designs lack.
    synthesis: |_| "synth_ecp5 -nowidelut".into(),
    // Trimming each module once, and not each instance, saves a third of a large design's time.
    preparation: "proc; opt -fine -nodffe -nosdff; wreduce; opt_clean -purge;",
    devices: &[
        "12k", "25k", "45k", "85k", "um-25k", "um-45k", "um-85k", "um5g-25k", "um5g-45k",
        "um5g-85k",
    ],
    router: NEXTPNR_ECP5,
    // The default placer makes a wide switch's wires over half as long again.
    router_options: &["--placer", "static"],
    pins_format: "lpf",
    free_pins_option: "--lpf-allow-unconstrained",
    layout_option: "--textcfg",
    logic_cell: "TRELLIS_COMB",
    block_ram: "DP16KD",
    multiplier: "MULT18X18D",
    has_multipliers: true,
    packer: ECPPACK,
    packer_options: &["--compress"],
    extension: "bit",
    preamble: [0xff, 0xff, 0xbd, 0xb3],
    pll: ClockSource::ecp5,
};
