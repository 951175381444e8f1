//! A design with its link, built for a board.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use hopswitch_hdl::board::BoardTop;
use hopswitch_hdl::link::wire::DEFAULT_BAUD;
use hopswitch_hdl::link::{Link, LinkConfig};
use hopswitch_hdl::verilog::{self, VerilogFile};
use hopswitch_sim::engine::{Engine, fingerprint};
use hopswitch_sim::port::SimulatedBoard;
use hopswitch_sim::tool::YOSYS;
use serde::{Deserialize, Serialize};

use super::{Board, Fit, Netlist, OnStage};
use crate::design::Design;
use crate::files::write_atomically;
use crate::{Error, Result};

/// The choices in a build.
#[derive(Clone, Copy, Debug)]
pub struct BuildOptions {
    /// The clock, if not the design's own.
    pub clock_mhz: Option<u32>,
    /// The link's rate.
    pub baud: u32,
    /// The placer's seed. The same tools and seed give the same bits.
    pub seed: u64,
}

impl Default for BuildOptions {
    fn default() -> Self {
        Self {
            clock_mhz: None,
            baud: DEFAULT_BAUD,
            seed: 1,
        }
    }
}

impl BuildOptions {
    fn wanted_hz(&self, design: &dyn Design) -> u32 {
        self.clock_mhz
            .unwrap_or(design.hints().clock_mhz)
            .saturating_mul(1_000_000)
    }

    fn link(&self, design: &dyn Design, clock_hz: u32) -> Result<Link> {
        let hints = design.hints();
        let config = LinkConfig {
            clock_hz,
            baud: self.baud,
            request_bytes: hints.request_bytes,
            reply_bytes: hints.reply_bytes,
            signature: design.signature(),
        };
        Ok(Link::new(design.kernel()?, &config)?)
    }
}

/// How a bitstream was made, and what it measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The design's name.
    pub design: String,
    /// The board's name.
    pub board: String,
    /// The bitstream's file name.
    pub file: String,
    /// Cells and the fastest clock.
    #[serde(flatten)]
    pub fit: Fit,
    /// The clock that it runs at.
    pub clock_mhz: f64,
    /// The link's rate.
    pub baud: u32,
    /// The placer's seed.
    pub seed: u64,
    /// Whether it was [spread](Board::spread).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spread: bool,
    /// Each tool's version.
    pub tools: BTreeMap<String, String>,
    /// [`Sources::hash`].
    pub sources_hash: String,
    /// The bitstream's [`fingerprint`].
    pub bitstream_hash: String,
}

/// All that goes into the tools.
pub struct Sources {
    /// The whole chip.
    pub verilog: VerilogFile,
    /// What the PLL makes.
    pub clock_hz: u32,
    /// Of the Verilog, the pin file and the tools' options.
    pub hash: String,
}

impl Sources {
    /// Generates them, with no outside tool.
    pub fn new(design: &dyn Design, board: &Board, options: &BuildOptions) -> Result<Self> {
        let family = board.part.family;
        let pll = (family.pll)(board.oscillator_hz, options.wanted_hz(design))?;
        let clock_hz = pll.output_hz(board.oscillator_hz);
        let verilog = verilog::generate(
            &mut BoardTop::new(options.link(design, clock_hz)?, pll, board.fittings),
            "top",
        );
        let commands = (family.synthesis)(&design.hints())
            + family.preparation
            + &family.router_options.concat();
        let hash = fingerprint(&[
            verilog.text.as_bytes(),
            board.pins.as_bytes(),
            commands.as_bytes(),
        ]);
        Ok(Self {
            verilog,
            clock_hz,
            hash,
        })
    }
}

/// Builds a bitstream, and writes it into `out` with its manifest, Verilog and log, all named
/// `DESIGN-BOARD`. If timing fails, only the log is written. No other file is touched.
pub fn build(
    design: &dyn Design,
    board: &Board,
    options: &BuildOptions,
    out: &Path,
    on_stage: OnStage<'_>,
) -> Result<Manifest> {
    let family = board.part.family;
    let sources = Sources::new(design, board, options)?;
    let tools = [YOSYS, family.router]
        .iter()
        .map(|tool| Ok((tool.name.into(), tool.version()?)))
        .collect::<Result<_>>()?;
    family.packer.locate()?;
    fs::create_dir_all(out).map_err(Error::writing(out))?;
    let file = |extension| format!("{}-{}.{extension}", design.name(), board.name);

    let netlist = Netlist::synthesise(
        &sources.verilog,
        board.part.clone(),
        &design.hints(),
        on_stage,
    )?;
    let routed = netlist.route(Some(&board.pins), options.seed, on_stage)?;
    let log = out.join(file("log"));
    write_atomically(&log, &routed.log)?;
    let clock_mhz = f64::from(sources.clock_hz) / 1e6;
    if routed.fit.fmax_mhz < clock_mhz {
        return Err(Error::Failed(format!(
            "timing fails: the design reaches {} MHz and its clock is {clock_mhz} MHz; try another --seed or a lower --clock \
             (the critical path is in {})",
            routed.fit.fmax_mhz,
            log.display()
        )));
    }

    on_stage("packing");
    let bitstream = netlist.pack()?;
    let manifest = Manifest {
        design: design.name(),
        board: board.name.into(),
        file: file(family.extension),
        fit: routed.fit,
        clock_mhz,
        baud: options.baud,
        seed: options.seed,
        spread: board.part.is_spread,
        tools,
        sources_hash: sources.hash,
        bitstream_hash: fingerprint(&[&bitstream]),
    };
    write_atomically(&out.join(file("v")), &sources.verilog.text)?;
    write_atomically(&out.join(&manifest.file), bitstream)?;
    write_atomically(
        &out.join(file("json")),
        serde_json::to_string_pretty(&manifest).expect("plain data encodes") + "\n",
    )?;
    Ok(manifest)
}

/// A simulated board that holds a design's RTL and link, with no synthesis.
pub fn simulate_design(
    design: &dyn Design,
    options: &BuildOptions,
    engine: Engine,
    trace: Option<&Path>,
) -> Result<SimulatedBoard> {
    let clock_hz = options.wanted_hz(design);
    Ok(SimulatedBoard::from_link(
        options.link(design, clock_hz)?,
        clock_hz,
        options.baud,
        engine,
        trace,
    )?)
}
