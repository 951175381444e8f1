//! The boards, as data.

use std::borrow::Cow;
use std::path::Path;

use hopswitch_hdl::board::{Fittings, RESET_BUTTON, cu};

use super::family::{ECP5, Family, ICE40};
use super::spread;
use crate::{Error, Result};

/// An FPGA in a package.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its family.
    pub family: &'static Family,
    /// nextpnr's name for the device, such as `hx8k`.
    pub device: Cow<'static, str>,
    /// nextpnr's name for the package.
    pub package: Cow<'static, str>,
    /// A third of its logic is left idle: see [`Board::spread`].
    pub is_spread: bool,
}

/// A board that designs are built for.
#[derive(Clone, Debug)]
pub struct Board {
    /// The value of `--board`, and the end of a bitstream's name.
    pub name: &'static str,
    /// Its FPGA.
    pub part: Part,
    /// The package in which cores are measured alone.
    pub bench_package: &'static str,
    /// The pin file's content.
    pub pins: Cow<'static, str>,
    /// The clock into the FPGA.
    pub oscillator_hz: u32,
    /// Which optional ports the pin file has.
    pub fittings: Fittings,
    /// openFPGALoader's name for the board.
    pub loader_name: &'static str,
}

/// The Alchitry Cu, V1 and V2.
pub static CU: Board = Board {
    name: "cu",
    part: Part {
        family: &ICE40,
        device: Cow::Borrowed("hx8k"),
        package: Cow::Borrowed("cb132"),
        is_spread: false,
    },
    bench_package: "ct256",
    pins: Cow::Borrowed(include_str!("../../constraints/cu.pcf")),
    oscillator_hz: cu::OSCILLATOR_HZ,
    fittings: Fittings {
        reset_button: true,
        leds: true,
    },
    loader_name: "ice40_generic",
};

/// The LambdaConcept ECPIX-5, with the 85F.
pub static ECPIX5: Board = Board {
    name: "ecpix5",
    part: Part {
        family: &ECP5,
        device: Cow::Borrowed("um5g-85k"),
        package: Cow::Borrowed("CABGA554"),
        is_spread: false,
    },
    bench_package: "CABGA554",
    pins: Cow::Borrowed(include_str!("../../constraints/ecpix5.lpf")),
    oscillator_hz: 100_000_000,
    fittings: Fittings {
        reset_button: false,
        leds: false,
    },
    loader_name: "ecpix5",
};

/// Every board.
pub static BOARDS: &[&Board] = &[&CU, &ECPIX5];

impl Board {
    /// If `wanted`, the same board with every third row of logic left idle. The others then have
    /// its wires too, which a congested design may need in order to route.
    pub fn spread(mut self, wanted: bool) -> Result<Self> {
        if wanted && !spread::suits(&self.part.device) {
            return Err(Error::Input(
                "--spread is for the ECP5 85F; pass --board ecpix5".into(),
            ));
        }
        self.part.is_spread = wanted;
        Ok(self)
    }

    /// A user's own board. `part` is `DEVICE:PACKAGE`, in nextpnr's names, and the pin file's
    /// extension tells the family.
    pub fn custom(part: &str, pins: &Path, oscillator_mhz: f64) -> Result<Self> {
        let is_alike = |board: &&&Board| {
            pins.extension()
                .is_some_and(|format| format.eq_ignore_ascii_case(board.part.family.pins_format))
        };
        let alike = BOARDS.iter().find(is_alike).ok_or_else(|| {
            Error::in_file(
                pins,
                "a pin file is a .pcf for an iCE40, or a .lpf for an ECP5",
            )
        })?;
        let family = alike.part.family;
        let (device, package) = part.split_once(':').unwrap_or_default();
        let device = device.to_ascii_lowercase();
        if !family.devices.contains(&device.as_str()) || !package.starts_with(char::is_alphabetic) {
            let (devices, usual) = (family.devices.join(", "), &alike.part);
            return Err(Error::Input(format!(
                "write the part as DEVICE:PACKAGE, such as {}:{}; with a .{} the devices are {devices}",
                usual.device, usual.package, family.pins_format
            )));
        }
        let text = std::fs::read_to_string(pins).map_err(Error::reading(pins))?;
        let has = |port: &str| {
            let statements = text.lines().filter_map(|line| line.split('#').next());
            statements
                .flat_map(str::split_whitespace)
                .any(|word| word.trim_matches('"') == port)
        };
        if let Some(port) = ["clk", "rx", "tx"].iter().find(|port| !has(port)) {
            return Err(Error::in_file(
                pins,
                format!("there is no pin for {port}; the ports are clk, rx and tx"),
            ));
        }
        Ok(Self {
            name: "custom",
            part: Part {
                family,
                device: device.into(),
                package: package.to_owned().into(),
                is_spread: false,
            },
            oscillator_hz: (oscillator_mhz * 1e6).round() as u32,
            fittings: Fittings {
                reset_button: has(RESET_BUTTON),
                leds: has("led[0]") && has("led[1]"),
            },
            pins: text.into(),
            ..(*alike).clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cus_pins_agree_with_its_support_crate() {
        let pins = cu::supported_pins();
        assert_eq!(pins.len(), 3);
        for (port, pin) in pins {
            assert!(
                CU.pins.contains(&format!("set_io {port} {pin}\n")),
                "{port} is not on {pin}"
            );
        }
    }
}
