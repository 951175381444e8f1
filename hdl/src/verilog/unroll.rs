//! Unrolls loops before rust-hdl does, which compiles a regular expression for every index
//! that it meets. The Verilog is the same.

use std::collections::HashMap;

use evalexpr::{ContextWithMutableVariables, HashMapContext, Node, build_operator_tree};
use rust_hdl::core::ast::{
    VerilogBlock, VerilogBlockOrConditional as Otherwise, VerilogExpression as Expression,
    VerilogStatement as Statement,
};
use rust_hdl::prelude::*;

/// Shows a probe the same circuit, without loops.
pub struct Unrolling<'a>(pub &'a mut dyn Probe);

impl Probe for Unrolling<'_> {
    fn visit_start_scope(&mut self, name: &str, block: &dyn Block) {
        self.0.visit_start_scope(name, &Unrolled(block));
    }

    fn visit_start_namespace(&mut self, name: &str, block: &dyn Block) {
        self.0.visit_start_namespace(name, block);
    }

    fn visit_atom(&mut self, name: &str, signal: &dyn Atom) {
        self.0.visit_atom(name, signal);
    }

    fn visit_end_namespace(&mut self, name: &str, block: &dyn Block) {
        self.0.visit_end_namespace(name, block);
    }

    fn visit_end_scope(&mut self, name: &str, block: &dyn Block) {
        self.0.visit_end_scope(name, block);
    }
}

/// Stands in for a block, of which a probe asks only the code.
struct Unrolled<'a>(&'a dyn Block);

impl Logic for Unrolled<'_> {
    fn update(&mut self) {}

    fn hdl(&self) -> Verilog {
        let mut code = self.0.hdl();
        if let Verilog::Combinatorial(block) = &mut code {
            Counters::default().block(block);
        }
        code
    }
}

impl Block for Unrolled<'_> {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, _: &str, _: &mut dyn Probe) {}
}

/// The counters of the loops around a statement.
#[derive(Default)]
struct Counters {
    open: Vec<(String, usize)>,
    values: HashMapContext,
    parsed_indices: HashMap<String, Node>,
}

impl Counters {
    fn block(&mut self, block: &mut VerilogBlock) {
        block
            .iter_mut()
            .for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &mut Statement) {
        match statement {
            Statement::Loop(each) => {
                let mut turns = Vec::new();
                for count in each.from.as_usize()..each.to.as_usize() {
                    let set = self
                        .values
                        .set_value(each.index.clone(), (count as i64).into());
                    set.expect("every counter is an integer");
                    self.open.push((each.index.clone(), count));
                    let mut turn = each.block.clone();
                    self.block(&mut turn);
                    turns.extend(turn);
                    self.open.pop();
                }
                *statement = Statement::Macro(turns);
            }
            Statement::Assignment(target, value) => self.expressions([target, value]),
            Statement::SliceAssignment {
                base,
                offset,
                replacement,
                ..
            } => self.expressions([base, offset, replacement]),
            Statement::If(choice) => {
                self.expression(&mut choice.test);
                self.block(&mut choice.then);
                match &mut choice.otherwise {
                    Otherwise::Block(block) => self.block(block),
                    Otherwise::Conditional(statement) => self.statement(statement),
                    Otherwise::None => {}
                }
            }
            Statement::Match(choice) => {
                self.expression(&mut choice.test);
                choice
                    .cases
                    .iter_mut()
                    .for_each(|case| self.block(&mut case.block));
            }
            Statement::Macro(block) => self.block(block),
            Statement::Link(_) => assert!(self.open.is_empty(), "no link stands in a loop"),
            Statement::Comment(_) => {}
        }
    }

    fn expressions<const N: usize>(&mut self, parts: [&mut Expression; N]) {
        parts.into_iter().for_each(|part| self.expression(part));
    }

    fn expression(&mut self, expression: &mut Expression) {
        match expression {
            Expression::Signal(name) => self.name(name),
            Expression::Literal(_) => {}
            Expression::Cast(inner, _)
            | Expression::Signed(inner)
            | Expression::Unsigned(inner)
            | Expression::Paren(inner)
            | Expression::Unary(_, inner) => self.expression(inner),
            Expression::Binary(first, _, second)
            | Expression::Index(first, second)
            | Expression::Slice(first, _, second) => self.expressions([first, second]),
            Expression::IndexReplace(word, index, bit) => self.expressions([word, index, bit]),
        }
    }

    /// A counter becomes its value, and `cells[i + 1].q` becomes `cells$3.q`.
    fn name(&mut self, name: &mut String) {
        if let Some((_, count)) = self.open.iter().find(|(counter, _)| counter == name) {
            *name = count.to_string();
        } else if let Some((start, end)) = name.find('[').zip(name.find(']')) {
            let index = self.parsed_indices.entry(name[start + 1..end].into());
            let index = index.or_insert_with_key(|text| {
                build_operator_tree(text).expect("an index is arithmetic")
            });
            let index = index
                .eval_int_with_context(&self.values)
                .expect("an index is made of counters");
            name.replace_range(start..=end, &format!("${index}"));
        }
    }
}
