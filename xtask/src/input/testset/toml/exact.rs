//! The keys of `reference = { exact = … }`, which name an operation that crosscheck computes itself.

use std::sync::Arc;

use super::arg_name::ArgName;
use super::case::Case;
use super::types::resolve_type;
use crate::base::{Location, Node, Result, Table};
use crate::input::testset::expression::{Expression, Template, flag_or};
use crate::input::testset::names::Names;
use crate::input::testset::scope::Scope;
use crate::spec::{Arg, CaseSpec, Element, Exact, MAX_CASE_BYTES, Op, Reference, Rounding, Shift};

/// For each `mode`, whether a convolution has only the outputs where one input covers the other.
const MODES: &[(&str, bool)] = &[("full", false), ("valid", true)];
const ROUNDINGS: &[(&str, Rounding)] = &[("floor", Rounding::Floor), ("nearest", Rounding::Nearest)];
const SHIFTS: &[(&str, Shift)] = &[("sum", Shift::Sum), ("each", Shift::Each), ("any", Shift::Any)];
/// For each `standard`, whether floats may be summed in any order.
const STANDARDS: &[(&str, bool)] = &[("normal", false), ("any_order", true)];

/// The fields have the names of their keys.
pub struct WrittenExact {
    at: Location,
    op: Op,
    inputs: Vec<ArgName>,
    shape: Vec<Expression>,
    transpose_b: Option<Expression>,
    saturate: Option<Expression>,
    complex: Option<Expression>,
    conjugate: Option<ArgName>,
    mode: Option<Template>,
    rounding: Option<Template>,
    shift: Option<Template>,
    standard: Option<Template>,
    accumulator: Option<Template>,
}

impl WrittenExact {
    pub const KEYS: &[&str] = &[
        "exact",
        "inputs",
        "saturate",
        "rounding",
        "shift",
        "accumulator",
        "standard",
        "mode",
        "shape",
        "transpose_b",
        "complex",
        "conjugate",
    ];

    pub fn read(table: &Table, names: &Names) -> Result<Self> {
        let node = table.require("exact")?;
        let op = node.choice("operation", Op::NAMED)?;
        refuse_keys_of_other_ops(table, op)?;
        let inputs = list_of_length(table, "inputs", op.input_count(), op)?.each(ArgName::read)?;
        let mut shape = Vec::new();
        if op == Op::Matmul {
            shape = list_of_length(table, "shape", 3, op)?.each(|side| Expression::read(side, names))?;
        }
        Ok(Self {
            at: node.at.clone(),
            op,
            inputs,
            shape,
            transpose_b: Expression::optional(table, "transpose_b", names)?,
            saturate: Expression::optional(table, "saturate", names)?,
            complex: Expression::optional(table, "complex", names)?,
            conjugate: table.optional("conjugate", ArgName::read)?,
            mode: Template::optional(table, "mode", names)?,
            rounding: Template::optional(table, "rounding", names)?,
            shift: Template::optional(table, "shift", names)?,
            standard: Template::optional(table, "standard", names)?,
            accumulator: Template::optional(table, "accumulator", names)?,
        })
    }

    pub fn resolve(&self, case: &Case<'_>, args: &[Arg]) -> Result<Exact> {
        let scope = case.scope;
        // The order of a sum depends on the number of cores, and on the length of the vectors.
        let is_order_open = case.variant.is_parallel() || case.declared.device.isa.has_vectors();
        let mut shape = [0; 3];
        for (side, written) in shape.iter_mut().zip(&self.shape) {
            *side = written.count(scope, 0, MAX_CASE_BYTES)?;
        }
        // An operation on one array has that array as its first input and as its last.
        let first_input = self.inputs[0].index_in(args)?;
        let last_input = self.inputs[self.inputs.len() - 1].index_in(args)?;
        let mut exact = Exact {
            shape,
            transpose_b: flag_or(&self.transpose_b, false, scope)?,
            saturate: flag_or(&self.saturate, false, scope)?,
            is_valid_only: choose(&self.mode, MODES, scope)?.unwrap_or(false),
            rounding: choose(&self.rounding, ROUNDINGS, scope)?,
            shift: choose(&self.shift, SHIFTS, scope)?.unwrap_or(Shift::Sum),
            accumulator: self.resolve_accumulator(case)?,
            any_order: choose(&self.standard, STANDARDS, scope)?.unwrap_or(is_order_open),
            is_complex: flag_or(&self.complex, false, scope)?,
            ..Exact::new(self.op, [first_input, last_input])
        };
        if let Some(name) = &self.conjugate {
            let conjugated = name.index_in(args)?;
            let position = exact.inputs.iter().position(|input| *input == conjugated).filter(|_| exact.mixes_parts());
            let message = "`conjugate` names one of the `inputs` of a product or a sum that has `complex = true`";
            exact.conjugates[position.ok_or_else(|| name.at.error(message))?] = true;
        }
        Ok(exact)
    }

    /// Checks that the case's arguments have the types and the lengths that the operation needs.
    pub fn check(&self, spec: &CaseSpec) -> Result<()> {
        let Reference::Exact(exact) = &spec.reference else { return Ok(()) };
        exact.check(spec).map_err(|message| self.at.error(message))
    }

    fn resolve_accumulator(&self, case: &Case<'_>) -> Result<Option<Element>> {
        let Some(written) = &self.accumulator else { return Ok(None) };
        Ok(Some(resolve_type(written, case)?.element))
    }
}

fn refuse_keys_of_other_ops(table: &Table, op: Op) -> Result<()> {
    let is_convolution = matches!(op, Op::Conv | Op::Correlate);
    let is_matmul = op == Op::Matmul;
    for (key, is_allowed) in [("mode", is_convolution), ("shape", is_matmul), ("transpose_b", is_matmul)] {
        if !is_allowed && let Some(node) = table.get(key) {
            return Err(node.at.error(format!("`{key}` has no meaning for `{}`", op.name())));
        }
    }
    Ok(())
}

fn list_of_length<'a>(table: &'a Table, key: &str, length: usize, op: Op) -> Result<&'a Node> {
    let list = table.require(key)?;
    if list.list()?.len() != length {
        return Err(list.at.error(format!("`{}` takes {length} in `{key}`", op.name())));
    }
    Ok(list)
}

/// Renders the template, if the testset has it, and looks the text up in `choices`.
fn choose<T: Copy>(written: &Option<Template>, choices: &[(&str, T)], scope: &Arc<Scope>) -> Result<Option<T>> {
    let Some(written) = written else { return Ok(None) };
    written.at.choose("choice", &written.render(scope)?, choices).map(Some)
}
