//! `reference = { exact = … }`

use std::sync::Arc;

use super::versions::named_type;
use crate::base::{Location, Node, Result, Table};
use crate::input::testset::Variant;
use crate::input::testset::expression::{Expression, Names, Scope, Template};
use crate::spec::{Arg, Exact, MAX_CASE_BYTES, Op, Rounding, Shift};

pub struct WrittenExact {
    pub at: Location,
    op: Op,
    inputs: Vec<(String, Location)>,
    shape: Vec<Expression>,
    flags: [Option<Expression>; 2],
    choices: [Option<Template>; 5],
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
    ];

    pub fn read(table: &Table, names: &Names) -> Result<Self> {
        let node = table.require("exact")?;
        let op = node.choice("operation", Op::NAMED)?;
        let only_for = [
            ("mode", matches!(op, Op::Conv | Op::Correlate)),
            ("shape", op == Op::Matmul),
            ("transpose_b", op == Op::Matmul),
        ];
        if let Some((key, extra)) =
            only_for.iter().filter(|(_, fits)| !fits).find_map(|(key, _)| Some((key, table.get(key)?)))
        {
            return Err(extra.at.error(format!("`{key}` has no meaning for `{}`", op.name())));
        }
        let counted = |key: &str, count: usize| match table.require(key)? {
            list if list.list()?.len() == count => Ok(list),
            list => Err(list.at.error(format!("`{}` takes {count} in `{key}`", op.name()))),
        };
        let expression = |node: &Node| Expression::read(node, names);
        let flag = |key: &str| table.optional(key, expression);
        let choice = |key: &str| table.optional(key, |node| Template::read(node, names));
        Ok(Self {
            at: node.at.clone(),
            op,
            inputs: counted("inputs", op.input_count())?.each(|node| Ok((node.string()?, node.at.clone())))?,
            shape: if op == Op::Matmul { counted("shape", 3)?.each(expression)? } else { Vec::new() },
            flags: [flag("transpose_b")?, flag("saturate")?],
            choices: [
                choice("mode")?,
                choice("rounding")?,
                choice("shift")?,
                choice("standard")?,
                choice("accumulator")?,
            ],
        })
    }

    pub fn resolve(&self, variant: &Variant, scope: &Arc<Scope>, args: &[Arg]) -> Result<Exact> {
        fn choose<T: Copy>(written: &Option<Template>, scope: &Arc<Scope>, among: &[(&str, T)]) -> Result<Option<T>> {
            let choose = |written: &Template| {
                let name = written.render(scope)?;
                let unknown = || {
                    written
                        .at
                        .error(format!("unknown choice `{name}`"))
                        .suggest(&name, among.iter().map(|(name, _)| name))
                };
                among.iter().find(|(known, _)| *known == name).map(|(_, value)| *value).ok_or_else(unknown)
            };
            written.as_ref().map(choose).transpose()
        }
        let input = |(name, at): &(String, Location)| {
            let unknown =
                || at.error(format!("there is no argument `{name}`")).suggest(name, args.iter().map(|arg| &*arg.name));
            args.iter().position(|arg| *arg.name == *name).ok_or_else(unknown)
        };
        let mut shape = [0; 3];
        for (size, written) in shape.iter_mut().zip(&self.shape) {
            *size = written.count(scope, 0, MAX_CASE_BYTES)?;
        }
        let flag = |at: usize| self.flags[at].as_ref().map_or(Ok(false), |flag| flag.boolean(scope));
        let [mode, rounding, shift, standard, accumulator] = &self.choices;
        let integer = |written: &Template| match named_type(&written.render(scope)?, &written.at)?.element {
            element if element.is_float() => Err(written.at.error("an accumulator is an integer type")),
            element => Ok(element),
        };
        Ok(Exact {
            op: self.op,
            inputs: [input(&self.inputs[0])?, input(&self.inputs[self.inputs.len() - 1])?],
            shape,
            transpose_b: flag(0)?,
            saturate: flag(1)?,
            is_valid_only: choose(mode, scope, &[("full", false), ("valid", true)])?.unwrap_or(false),
            rounding: choose(rounding, scope, &[("floor", Rounding::Floor), ("nearest", Rounding::Nearest)])?,
            shift: choose(shift, scope, &[("sum", Shift::Sum), ("each", Shift::Each), ("any", Shift::Any)])?
                .unwrap_or(Shift::Sum),
            accumulator: accumulator.as_ref().map(integer).transpose()?,
            any_order: choose(standard, scope, &[("normal", false), ("any_order", true)])?
                .unwrap_or(variant.is_parallel()),
        })
    }
}
