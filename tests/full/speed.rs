//! The benchmark behind docs/speed.md: each command on a small input, a usual one, and one ten
//! times that. Times are printed and not judged; what streams must not take more memory.

use std::fmt::Write;
use std::fs;
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

use hopswitch::backend::Target;
use hopswitch::hdl::arbiter::{ArbiterConfig, Mode};
use hopswitch::model::{Model, Runner};
use hopswitch::schedule::Scheduler;
use ndarray::{Array2, Array3, s};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use crate::support::VirtualBoard;

const SMALL: usize = 10;
const FEATURES: usize = 9;

type Input = fn(usize, &mut SmallRng) -> String;

fn matrices(count: usize, rng: &mut SmallRng) -> String {
    let mut text = String::new();
    for cell in 1..=64 * count {
        let end = if cell % 8 == 0 { '\n' } else { ' ' };
        write!(
            text,
            "{}{end}",
            rng.random::<u8>() >> rng.random_range(0..4)
        )
        .unwrap();
    }
    text
}

fn row(rng: &mut SmallRng) -> ([f64; FEATURES], String) {
    let values: [f64; FEATURES] = rng.random();
    (values, values.map(|value| format!("{value:.4}")).join(","))
}

fn rows(count: usize, rng: &mut SmallRng) -> String {
    let line = |_| {
        let ([a, b, c, ..], text) = row(rng);
        format!(
            "{text},{:.4}\n",
            a * b + (4.0 * c).sin() + rng.random::<f64>() / 9.0
        )
    };
    let header = "a_max,b_max,c_max,d_max,e_max,f_max,g_max,h_max,i_max,y\n";
    header.to_owned() + &(0..count).map(line).collect::<String>()
}

/// Four links from each node, to others that reach the whole network in a few hops.
fn links(count: usize, rng: &mut SmallRng) -> String {
    let nodes = count.div_ceil(4).max(4);
    let line = |link| format!("{},{},{}\n", link / 4, (link + 1) % nodes, row(rng).1);
    "from,to,a,b,c,d,e,f,g,h,i\n".to_owned() + &(0..4 * nodes).map(line).collect::<String>()
}

/// Nodes at the same density, whatever their number.
fn positions(count: usize, rng: &mut SmallRng) -> String {
    let mut place = || rng.random_range(0.0..(count as f64).sqrt());
    let line = |_| format!("{:.2},{:.2}\n", place(), place());
    "x,y\n".to_owned() + &(0..count).map(line).collect::<String>()
}

fn nothing(_: usize, _: &mut SmallRng) -> String {
    String::new()
}

struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Runs `line`, where FILE is an input of `size` and SIZE that number, `runs` times.
    /// Returns the least seconds, and the most megabytes.
    fn run(&self, line: &str, input: Input, size: usize, runs: usize) -> (f64, f64) {
        let text = input(size, &mut SmallRng::seed_from_u64(size as u64));
        fs::write(self.0.path().join("FILE"), text).unwrap();
        let once = |_| {
            let start = Instant::now();
            let output = Command::new("time")
                .args(["-f", "%M", "-o", "memory", env!("CARGO_BIN_EXE_hopswitch")])
                .args(line.replace("SIZE", &size.to_string()).split(' '))
                .current_dir(&self.0)
                .stdout(Stdio::null())
                .output()
                .unwrap();
            assert!(output.status.success(), "{line}: {output:?}");
            start.elapsed().as_secs_f64()
        };
        let seconds = (0..runs).map(once).fold(f64::INFINITY, f64::min);
        let memory = fs::read_to_string(self.0.path().join("memory")).unwrap();
        (seconds, memory.trim().parse::<f64>().unwrap() / 1024.0)
    }

    /// Prints a row of the table, and returns by how many megabytes the large input costs more.
    fn row(&self, name: &str, line: &str, input: Input, [small, large]: [usize; 2]) -> f64 {
        let (first, _) = self.run(line, input, small, 2);
        let (usual, usual_memory) = self.run(line, input, large / 10, 1);
        let (last, memory) = self.run(line, input, large, 1);
        let milliseconds = 1e3 * first;
        println!(
            "| {name} | {milliseconds:.0} | {large} | {usual:.2} | {last:.2} | {usual_memory:.0} | {memory:.0} |"
        );
        memory - usual_memory
    }

    /// A row for each kind of `--on`. `large` is the size for the golden model, the RTL,
    /// Verilator, and the two that simulate the `bitstream`.
    fn everywhere(&self, name: &str, line: &str, input: Input, bitstream: &str, large: [usize; 4]) {
        let bitstream = format!(
            "{}/bitstreams/{bitstream}-cu.bin",
            env!("CARGO_MANIFEST_DIR")
        );
        let time = |label, on: &str, large| {
            let small = if line.contains("--cycles") {
                1000
            } else {
                SMALL
            };
            let growth = self.row(
                &format!("{name} | {label}"),
                &format!("{line} --on {on}"),
                input,
                [small, large],
            );
            assert!(growth < 12.0, "{name} on {on} took {growth} MB more");
        };
        time("golden", "golden", large[0]);
        time("rtl", "rtl", large[1]);
        time("verilator", "verilator", large[2]);
        time("bitstream", &bitstream, large[3]);
        time(
            "virtual board",
            &VirtualBoard::start(&[&bitstream]).device,
            large[3],
        );
    }

    fn train(&self, kind: &str) {
        self.run(&format!("train {kind} FILE --out model"), rows, 500, 1);
    }
}

#[test]
fn schedule() {
    let line = "schedule FILE --mode fast --format csv";
    let large = [1_000_000, 500, 100_000, 1000];
    Bench::new().everywhere("`schedule`", line, matrices, "arbiter-8-fast", large);
}

#[test]
fn predict() {
    let bench = Bench::new();
    for (core, kind, large) in [
        ("trees", "boost", [1_000_000, 500, 100_000, 1000]),
        (
            "grnn",
            "grnn --exemplars 256",
            [1_000_000, 100, 20_000, 1000],
        ),
        ("som", "som --ignore y", [1_000_000, 500, 100_000, 1000]),
        ("mlp", "mlp", [1_000_000, 500, 100_000, 1000]),
    ] {
        bench.train(kind);
        let line = "predict model FILE --format csv";
        bench.everywhere(&format!("`predict`, {core}"), line, rows, core, large);
    }
}

#[test]
fn bench_switch() {
    let (line, large) = (
        "bench switch --cycles SIZE",
        [2_000_000, 10_000, 2_000_000, 200_000],
    );
    Bench::new().everywhere("`bench switch`", line, nothing, "switch-4", large);
}

#[test]
fn other_commands() {
    let bench = Bench::new();
    let row =
        |name: &str, line: &str, input, sizes| bench.row(&format!("{name} | "), line, input, sizes);
    for kind in ["tree", "boost", "grnn", "som", "mlp"] {
        let line = format!("train {kind} FILE --out model");
        row(&format!("`train {kind}`"), &line, rows, [100, 50_000]);
    }
    bench.train("boost");
    row(
        "`route`, candidates",
        "route model FILE",
        rows,
        [SMALL, 100_000],
    );
    row(
        "`route`, links",
        "route model FILE --from 1 --to 0",
        links,
        [SMALL, 40_000],
    );
    row(
        "`cluster`",
        "cluster FILE --range 2",
        positions,
        [SMALL, 4000],
    );
    let growth = row(
        "`switch`",
        "switch --slots SIZE",
        nothing,
        [1000, 2_000_000],
    );
    assert!(growth < 12.0, "switch took {growth} MB more");
    row(
        "`bench board`",
        "bench board --on golden --count SIZE",
        nothing,
        [SMALL, 1_000_000],
    );
    row(
        "`export arbiter`",
        "export arbiter --ports SIZE",
        nothing,
        [2, 32],
    );
}

#[test]
fn library_calls() {
    const COUNT: usize = 100_000;
    let report = |name: &str, work: &mut dyn FnMut()| {
        let start = Instant::now();
        work();
        println!(
            "| `{name}` | {:.2} |",
            start.elapsed().as_secs_f64() * 1e6 / COUNT as f64
        );
    };
    let golden = || Target::Golden.connect(&Default::default()).unwrap();
    let mut rng = SmallRng::seed_from_u64(1);

    let matrices = Array3::from_shape_simple_fn((COUNT, 8, 8), || f64::from(rng.random::<u8>()));
    let config = ArbiterConfig::new(8, 8, Mode::Fast).unwrap();
    let mut scheduler = Scheduler::new(config, golden()).unwrap();
    let (mut singly, mut together) = (0.0, 0.0);
    report("Scheduler::schedule", &mut || {
        for matrix in matrices.outer_iter() {
            singly += scheduler.schedule(matrix).unwrap().weight;
        }
    });
    report("Scheduler::schedule_all", &mut || {
        let add = |answer: &hopswitch::schedule::Schedule| {
            together += answer.weight;
            Ok(())
        };
        scheduler.schedule_all(matrices.view(), add).unwrap();
    });
    assert_eq!(singly, together);

    let bench = Bench::new();
    bench.train("boost");
    let model = Model::read(&bench.0.path().join("model")).unwrap();
    let mut runner = Runner::start(&model, &Default::default(), golden()).unwrap();
    let rows = Array2::from_shape_simple_fn((COUNT, FEATURES), || rng.random());
    report("Runner::predict, a row a call", &mut || {
        for row in 0..COUNT {
            black_box(runner.predict(rows.slice(s![row..=row, ..])).unwrap());
        }
    });
    report("Runner::predict", &mut || {
        black_box(runner.predict(rows.view()).unwrap());
    });
    report("Model::evaluate", &mut || {
        black_box(model.evaluate(rows.view()));
    });
}
