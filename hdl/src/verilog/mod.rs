//! A circuit as one Verilog file, with a readable top module and no module twice.

mod dataflow;
mod unroll;
mod words;

use std::collections::HashMap;

use rust_hdl::prelude::*;

use self::unroll::Unrolling;
pub use self::words::is_reserved;
use crate::circuit::{Circuit, Port};

/// The instance name of the circuit inside the top module.
pub const INSTANCE: &str = "core";

/// A Verilog file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerilogFile {
    /// The name of the top module. Every other module's name starts with it.
    pub top: String,
    /// The ports of the top module.
    pub ports: Vec<Port>,
    /// The source.
    pub text: String,
}

impl VerilogFile {
    /// The same logic, in the form that simulators and linters take best: see `docs/ip.md`.
    pub fn portable_text(&self) -> String {
        // The top module has no signal of its own, and its name is the user's.
        let (wrapper, modules) = self
            .text
            .split_at(self.text.find(&format!(" {INSTANCE} (\n")).unwrap_or(0));
        wrapper.to_owned() + &words::avoid_cpp(&dataflow::as_dataflow(modules))
    }
}

/// Writes a circuit out under the top module name `top`. The same circuit gives the same bytes.
///
/// # Panics
/// If the circuit leaves a signal undriven, which is a fault in the circuit's code.
pub fn generate(circuit: &mut dyn Circuit, top: &str) -> VerilogFile {
    let block = circuit.block();
    block.connect_all();
    check_all(block).expect("every signal of a circuit is driven");

    let inner = format!("{top}_{INSTANCE}");
    let mut defines = ModuleDefines::default();
    block.accept(&inner, &mut Unrolling(&mut defines));
    let mut names = PortNames::default();
    block.accept(&inner, &mut names);

    let (wrapper, ports) = wrap(circuit, top, &inner, &names.by_signal);
    let text =
        words::avoid_system_verilog(&(wrapper + &merge_identical_modules(&defines.defines())));
    VerilogFile {
        top: top.into(),
        ports,
        text,
    }
}

/// The top module: rust-hdl's one port a lane, with `$` in its name, becomes a plain bus.
fn wrap(
    circuit: &mut dyn Circuit,
    top: &str,
    inner: &str,
    names: &HashMap<usize, String>,
) -> (String, Vec<Port>) {
    let (mut ports, mut connections) = (Vec::new(), Vec::new());
    for bus in circuit.buses() {
        let mut low = 0;
        for pin in &bus.pins {
            let slice = match bus.pins.len() {
                1 => String::new(),
                _ => format!("[{}:{low}]", low + pin.bits() - 1),
            };
            connections.push(format!(
                "        .{}({}{slice})",
                names[&pin.id()],
                bus.name
            ));
            low += pin.bits();
        }
        ports.push(bus.port());
    }
    let declarations: Vec<_> = ports.iter().map(declare).collect();
    let text = format!(
        "module {top} (\n{}\n);\n    {inner} {INSTANCE} (\n{}\n    );\nendmodule\n",
        declarations.join(",\n"),
        connections.join(",\n")
    );
    (text, ports)
}

fn declare(port: &Port) -> String {
    let direction = if port.is_input { "input " } else { "output" };
    match port.bits {
        1 => format!("    {direction} wire {}", port.name),
        bits => format!("    {direction} wire [{}:0] {}", bits - 1, port.name),
    }
}

/// rust-hdl emits a module for every instance; this keeps one of each kind.
fn merge_identical_modules(source: &str) -> String {
    let mut kept_for_body: HashMap<String, &str> = HashMap::new();
    let mut kept_for_name: HashMap<&str, &str> = HashMap::new();
    let mut kept = Vec::new();
    // Modules are sorted by path, so in reverse each comes after those that it holds.
    let modules: Vec<_> = source.split("\nmodule ").skip(1).collect();
    for module in modules.into_iter().rev() {
        let (name, rest) = module.split_once('(').expect("a module has a port list");
        let lines = rest
            .lines()
            .take_while(|line| !line.starts_with("endmodule"));
        let body: String = lines
            .filter(|line| !line.trim().is_empty())
            .map(|line| {
                let first_word = line.split_whitespace().next().unwrap_or_default();
                let kind = kept_for_name.get(first_word).unwrap_or(&first_word);
                line.trim_end().replacen(first_word, kind, 1) + "\n"
            })
            .collect();
        let twin = kept_for_body.entry(body).or_insert_with_key(|body| {
            kept.push(format!("\nmodule {name}({body}endmodule\n"));
            name
        });
        kept_for_name.insert(name, twin);
    }
    kept.into_iter().rev().collect()
}

/// Collects the Verilog names of the outermost block's signals.
#[derive(Default)]
struct PortNames {
    depth: usize,
    groups: Vec<String>,
    by_signal: HashMap<usize, String>,
}

impl Probe for PortNames {
    fn visit_start_scope(&mut self, _: &str, _: &dyn Block) {
        self.depth += 1;
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        self.depth -= 1;
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.groups.push(format!("{name}$"));
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        self.groups.pop();
    }

    fn visit_atom(&mut self, name: &str, signal: &dyn Atom) {
        if self.depth == 1 {
            self.by_signal
                .insert(signal.id(), self.groups.concat() + name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arbiter::{self, ArbiterConfig, Mode};

    #[test]
    fn unrolling_leaves_the_verilog_as_it_was() {
        let mut kernel = arbiter::kernel(ArbiterConfig::new(3, 8, Mode::Track).unwrap());
        kernel.connect_all();
        let (mut plain, mut unrolled) = (ModuleDefines::default(), ModuleDefines::default());
        kernel.accept("top", &mut plain);
        kernel.accept("top", &mut Unrolling(&mut unrolled));
        assert_eq!(plain.defines(), unrolled.defines());
    }

    #[test]
    fn modules_that_differ_only_in_their_twin_children_are_merged() {
        let module = |name: &str, body: &str| {
            format!("\n\nmodule {name}(x);\n{body}\nendmodule // {name}\n")
        };
        let source = [
            module("t", "  t$a a(x);\n  t$b b(x);\n  t$c c(x);"),
            module("t$a", "  t$a$r r(x);"),
            module("t$a$r", "  reg q;"),
            module("t$b", "  t$b$r r(x);"),
            module("t$b$r", "  reg q;"),
            module("t$c", "  reg other;"),
        ];
        let merged = merge_identical_modules(&source.concat());
        let names: Vec<_> = merged
            .lines()
            .filter(|line| line.starts_with("module"))
            .collect();
        assert_eq!(
            names,
            [
                "module t(x);",
                "module t$b(x);",
                "module t$b$r(x);",
                "module t$c(x);"
            ]
        );
        assert!(merged.contains("t$b a(x);\n  t$b b(x);\n  t$c c(x);"));
    }
}
