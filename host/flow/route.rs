//! Synthesis, placement and routing, in a folder of their own.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use hopswitch_hdl::verilog::VerilogFile;
use hopswitch_sim::cleanup::Scratch;
use hopswitch_sim::tool::YOSYS;
use serde::{Deserialize, Serialize};

use super::{OnStage, Part, spread};
use crate::design::BuildHints;
use crate::files::write_atomically;
use crate::{Error, Result};

/// What a routed design takes, and how fast it may run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// Four-input look-up tables, each with its flip-flop on an iCE40.
    pub logic_cells: u32,
    /// Block RAMs.
    pub block_rams: u32,
    /// Hard multipliers.
    pub multipliers: u32,
    /// The fastest clock that meets timing.
    pub fmax_mhz: f64,
}

/// A design that has been synthesised for a part.
pub struct Netlist {
    part: Part,
    /// Yosys's cell counts.
    log: String,
    folder: Scratch,
}

/// A design that has been placed and routed.
pub struct Routed {
    /// Its figures.
    pub fit: Fit,
    /// Yosys's cell counts, and all that nextpnr said, with the critical path.
    pub log: String,
}

impl Netlist {
    /// Runs Yosys.
    pub fn synthesise(
        verilog: &VerilogFile,
        part: Part,
        hints: &BuildHints,
        on_stage: OnStage<'_>,
    ) -> Result<Self> {
        let family = part.family;
        family.router.locate()?;
        let folder = Scratch::new()?;
        write_atomically(&folder.path().join("top.v"), &verilog.text)?;

        on_stage("synthesising");
        let synthesis = format!("{} -top {}", (family.synthesis)(hints), verilog.top);
        let preparation = family.preparation;
        // rust-hdl lets latches through, and nextpnr 0.4 cannot read a newer Yosys's `$scopeinfo`.
        let script = format!(
            "read_verilog top.v; {synthesis} -run :coarse; {preparation} select -assert-none t:$dlatch; \
             {synthesis} -run coarse:; check -assert; delete t:$scopeinfo; write_json top.json; tee -o /dev/stdout stat"
        );
        let log = YOSYS.run(folder.path(), ["-q", "-p", &script])?;
        if part.is_spread {
            let path = folder.path().join("top.json");
            let netlist = fs::read_to_string(&path).map_err(hopswitch_sim::Error::at(&path))?;
            let spread = spread::with_idle_cells(&netlist, &verilog.top);
            write_atomically(
                &path,
                spread.ok_or_else(|| Error::Failed("Yosys wrote no cells".into()))?,
            )?;
        }
        Ok(Self { part, log, folder })
    }

    /// Places and routes. With no `pins`, the router chooses them.
    pub fn route(&self, pins: Option<&str>, seed: u64, on_stage: OnStage<'_>) -> Result<Routed> {
        let (part, family, place) = (&self.part, self.part.family, self.folder.path());
        let mut log = self.log.clone();
        on_stage("placing");
        // nextpnr's seed is a C int.
        let (device, seed) = (format!("--{}", part.device), (seed % (1 << 31)).to_string());
        let pins_option = format!("--{}", family.pins_format);
        let mut arguments = vec![
            &device,
            "--package",
            &part.package,
            "--seed",
            &seed,
            family.layout_option,
            "layout",
        ];
        arguments.extend([
            "--json",
            "top.json",
            "--report",
            "report.json",
            "--timing-allow-fail",
        ]);
        arguments.extend(family.router_options);
        match pins {
            Some(pins) => {
                write_atomically(&place.join("pins"), pins)?;
                arguments.extend([&pins_option, "pins"]);
            }
            None => arguments.push(family.free_pins_option),
        }
        let outcome = family.router.watch(place, arguments, &mut |line| {
            if line.starts_with("Info: Routing..") {
                on_stage("routing");
            }
            log.extend([line, "\n"]);
        });
        outcome.map_err(|error| overflow(&log, part).unwrap_or(error.into()))?;
        let fit = read_fit(&place.join("report.json"), part)?;
        Ok(Routed { fit, log })
    }

    /// The bitstream of the last [`route`](Self::route).
    pub fn pack(&self) -> Result<Vec<u8>> {
        let family = self.part.family;
        family.packer.run(
            self.folder.path(),
            [family.packer_options, &["layout", "packed"]].concat(),
        )?;
        let path = self.folder.path().join("packed");
        Ok(fs::read(&path).map_err(hopswitch_sim::Error::at(&path))?)
    }
}

/// Explains a failure by a line such as `Info: ICESTORM_LC: 9000/ 7680 117%`: one that asks
/// for too much, or for the logic cells that the placer found no room for.
fn overflow(log: &str, part: &Part) -> Option<Error> {
    let is_crowded = log.contains("Unable to find legal placement");
    log.lines().find_map(|line| {
        let (resource, counts) = line.strip_prefix("Info:")?.split_once(':')?;
        let (used, rest) = counts.split_once('/')?;
        let used: u32 = used.trim().parse().ok()?;
        let available: u32 = rest.split_whitespace().next()?.parse().ok()?;
        let is_logic = resource.trim() == part.family.logic_cell;
        let idle = if is_logic { idle_cells(part) } else { 0 };
        let (used, available) = (used - idle, available - idle);
        let resource = match resource.trim() {
            _ if is_logic => "logic cells",
            name if name == part.family.block_ram => "block RAMs",
            name => name,
        };
        let fault = match used > available {
            true => "",
            false if is_logic && is_crowded => ", too few to place them",
            false => return None,
        };
        Some(Error::Failed(format!(
            "the design needs {used} {resource} and the {} has {available}{fault}; \
             choose a smaller design or a larger --board",
            part.device
        )))
    })
}

fn idle_cells(part: &Part) -> u32 {
    if part.is_spread {
        spread::idle_cells()
    } else {
        0
    }
}

fn read_fit(path: &Path, part: &Part) -> Result<Fit> {
    #[derive(Deserialize)]
    struct Report {
        utilization: HashMap<String, Usage>,
        fmax: HashMap<String, Clock>,
    }
    #[derive(Deserialize)]
    struct Usage {
        used: u32,
    }
    #[derive(Deserialize)]
    struct Clock {
        achieved: f64,
    }

    let family = part.family;
    let text = fs::read(path).map_err(hopswitch_sim::Error::at(path))?;
    let fit = serde_json::from_slice(&text)
        .ok()
        .and_then(|report: Report| {
            let slowest = report
                .fmax
                .values()
                .map(|clock| clock.achieved)
                .reduce(f64::min)?;
            Some(Fit {
                logic_cells: report.utilization.get(family.logic_cell)?.used - idle_cells(part),
                block_rams: report.utilization.get(family.block_ram)?.used,
                multipliers: report
                    .utilization
                    .get(family.multiplier)
                    .map_or(0, |usage| usage.used),
                fmax_mhz: (slowest * 100.0).floor() / 100.0,
            })
        });
    fit.ok_or_else(|| {
        Error::Failed(format!(
            "{} reported no cells or no clock",
            family.router.name
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flow::CU;

    #[test]
    fn a_design_too_large_is_told_both_sizes() {
        let log = "Info: Device utilisation:\nInfo: \t ICESTORM_LC:  9000/ 7680   117%\nInfo: \t ICESTORM_RAM:  2/ 32  6%\n";
        assert!(
            overflow(log, &CU.part)
                .unwrap()
                .to_string()
                .contains("needs 9000 logic cells and the hx8k has 7680")
        );
        assert!(overflow(&log.replace("9000", "7680"), &CU.part).is_none());
        let crowded = log.replace("9000", "7600") + "ERROR: Unable to find legal placement";
        let error = overflow(&crowded, &CU.part).unwrap().to_string();
        assert!(error.contains("needs 7600 logic cells and the hx8k has 7680, too few"));
    }
}
