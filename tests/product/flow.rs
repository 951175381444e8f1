//! `build`, `bench core`, `flash` and `doctor`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hopswitch::flow::Bitstream;
use hopswitch::hdl::board::ClockSource;
use hopswitch::sim::tool::Tool;

use crate::support::{Run, command, hopswitch, run};

fn with_tools_in(folder: &Path, arguments: &[&str]) -> Run {
    let mut command = command(arguments);
    command.env("PATH", folder);
    run(command, b"")
}

#[test]
#[ignore = "needs Yosys, nextpnr, IceStorm and Verilator"]
fn a_built_bitstream_answers_and_a_failed_build_leaves_it_alone() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    fs::write(folder.path().join("mine.txt"), "keep").unwrap();
    let built = hopswitch(&[
        "build", "tally", "--out", out, "--clock", "72", "--format", "jsonl",
    ])
    .ok();
    assert!(built.stderr.contains("routing"), "{}", built.stderr);
    let figures = &built.records()[0];
    assert!(figures["fmax_mhz"].as_f64().unwrap() >= 71.875);
    let bitstream = figures["bitstream"].as_str().unwrap();
    let image = fs::read(bitstream).unwrap();

    let bench = hopswitch(&[
        "bench", "board", "--on", bitstream, "--count", "200", "--format", "jsonl",
    ])
    .ok();
    assert_eq!(bench.records()[0]["clock_mhz"], 71.875);

    hopswitch(&["build", "tally", "--out", out, "--clock", "264"]).fails(1, "timing fails");
    assert_eq!(fs::read(bitstream).unwrap(), image);
    assert_eq!(
        fs::read_to_string(folder.path().join("mine.txt")).unwrap(),
        "keep"
    );
}

#[test]
#[ignore = "needs Yosys and nextpnr"]
fn bench_core_counts_the_registers_around_a_core() {
    let figures = &hopswitch(&["bench", "core", "tally", "--format", "jsonl"])
        .ok()
        .records()[0];
    // 20 inputs, 19 outputs, and 17 flip-flops of its own.
    assert!(
        (56..80).contains(&figures["logic_cells"].as_u64().unwrap()),
        "{figures}"
    );
    assert_eq!(
        (&figures["mean_cycles"], &figures["interval_cycles"]),
        (&1.0.into(), &2.0.into())
    );
}

#[test]
#[ignore = "needs IceStorm"]
fn the_ice40s_pll_is_set_as_icepll_sets_it() {
    for mhz in [16, 48, 60, 72, 84, 96, 100, 108, 120, 264] {
        let printed = Tool::new("icepll", "sudo apt install fpga-icestorm", None)
            .run(Path::new("."), ["-i", "100", "-o", &mhz.to_string()])
            .unwrap();
        let setting = |name| {
            printed
                .split_once(name)
                .unwrap()
                .1
                .split_whitespace()
                .next()
                .unwrap()
                .parse()
                .unwrap()
        };
        let [divr, divf, divq, filter_range] =
            ["DIVR:", "DIVF:", "DIVQ:", "FILTER_RANGE:"].map(setting);
        assert_eq!(
            ClockSource::ice40(100_000_000, mhz * 1_000_000).unwrap(),
            ClockSource::Ice40 {
                divr,
                divf,
                divq,
                filter_range
            }
        );
    }
}

#[test]
fn a_missing_tool_is_named_with_its_package() {
    let nothing = tempfile::tempdir().unwrap();
    with_tools_in(nothing.path(), &["build", "tally"]).fails(1, "apt install yosys");
    let findings = with_tools_in(nothing.path(), &["doctor", "--format", "jsonl"])
        .ok()
        .records();
    assert!(findings.len() > 5 && findings.iter().all(|finding| finding["found"] == false));
}

#[test]
fn flash_hands_the_image_to_the_loader_and_reports_its_failure() {
    let folder = tempfile::tempdir().unwrap();
    let (loader, image) = (
        folder.path().join("openFPGALoader"),
        folder.path().join("some.bin"),
    );
    fs::write(
        &loader,
        "#!/bin/sh\necho \"called with $*\"\n/usr/bin/tail -c 5 \"$5\"\nexit 1\n",
    )
    .unwrap();
    fs::set_permissions(&loader, fs::Permissions::from_mode(0o755)).unwrap();
    let flash = || with_tools_in(folder.path(), &["flash", image.to_str().unwrap()]);

    fs::write(&image, b"\x7e\xaa\x99\x7eimage").unwrap();
    flash().fails(
        1,
        "called with --board ice40_generic --write-flash --verify design.bin\nimage",
    );
    fs::write(&image, "a text").unwrap();
    flash().fails(2, "not a bitstream");
}

#[test]
#[ignore = "needs Yosys and nextpnr-ecp5"]
fn a_small_design_is_built_for_the_ecp5() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let built = hopswitch(&[
        "build", "arbiter", "--ports", "2", "--board", "ecpix5", "--out", out, "--format", "jsonl",
    ])
    .ok();
    let bitstream = built.records()[0]["bitstream"].as_str().unwrap().to_owned();
    // Uncompressed, an image for the 85F is about 2 MB.
    assert!(fs::metadata(&bitstream).unwrap().len() < 500_000);
    let log = fs::read_to_string(Path::new(&bitstream).with_extension("log")).unwrap();
    assert!(
        log.contains("(PASS at 60.00 MHz)"),
        "the clock's constraint carries through the PLL"
    );
    hopswitch(&["build", "tally", "--spread"]).fails(2, "for the ECP5 85F");
    assert_eq!(
        Bitstream::read(Path::new(&bitstream)).unwrap().board.name,
        "ecpix5"
    );
}

#[test]
#[ignore = "needs Yosys, nextpnr and IceStorm"]
fn a_users_own_part_and_pins_are_built() {
    let folder = tempfile::tempdir().unwrap();
    let pins = folder.path().join("mine.pcf");
    let (out, pins_path) = (folder.path().to_str().unwrap(), pins.to_str().unwrap());
    let build = |part| {
        hopswitch(&[
            "build",
            "tally",
            "--part",
            part,
            "--pins",
            pins_path,
            "--oscillator",
            "12",
            "--out",
            out,
        ])
    };
    fs::write(&pins, "set_io clk 21\nset_io rx 9\n# set_io tx 8\n").unwrap();
    build("hx1k:tq144").fails(2, "no pin for tx");
    fs::write(&pins, "set_io clk 21\nset_io rx 9\nset_io tx 8\n").unwrap();
    build("run:x").fails(2, "DEVICE:PACKAGE");
    build("hx1k:tq144").ok();
    assert_eq!(
        fs::metadata(folder.path().join("tally-custom.bin"))
            .unwrap()
            .len(),
        32_220,
        "an image for the 1k"
    );
}
