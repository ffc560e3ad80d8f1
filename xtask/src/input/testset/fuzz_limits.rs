//! The table `[fuzz]`, in which a testset says how far a search may go beyond what the testset lists.

use std::sync::Arc;

use super::Axis;
use crate::base::{Entry, Node, NodeValue, Result};
use crate::spec::Param;

const DEFAULT_MAX_ELEMENTS: usize = 100_000;
/// The keys that name no variable. A variable of the same name wins, unless the value is a number or a boolean.
const KEYS: [&str; 4] = ["max_elements", "offsets", "repeat", "special_floats"];

#[derive(Debug, Clone)]
pub struct FuzzLimits {
    /// Sizes grow until an array has this many elements.
    pub max_elements: usize,
    /// Whether arrays may start at other offsets.
    pub offsets: bool,
    /// Whether a call may be repeated.
    pub repeat: bool,
    /// Whether floats without a `range` may be large, infinite or NaN.
    pub special_floats: bool,
    variables: Vec<(Arc<str>, VariableLimit)>,
}

/// What `[fuzz]` says of one variable. The default says nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct VariableLimit {
    /// Whether the variable takes only the values that its sweep lists.
    pub is_listed: bool,
    pub from: Option<i128>,
    pub to: Option<i128>,
    pub step: Option<i128>,
}

impl Default for FuzzLimits {
    fn default() -> Self {
        let max_elements = DEFAULT_MAX_ELEMENTS;
        Self { max_elements, offsets: true, repeat: true, special_floats: true, variables: Vec::new() }
    }
}

impl FuzzLimits {
    /// `sweeps` are the names of the testset's sweeps.
    pub fn read(node: &Node, sweeps: &[&str]) -> Result<Self> {
        let mut limits = Self::default();
        for Entry { key, node, .. } in &node.table(&[sweeps, &KEYS].concat())?.entries {
            let is_plain = matches!(node.value, NodeValue::Integer(_) | NodeValue::Boolean(_));
            let is_variable = sweeps.contains(&key.as_str()) && !(is_plain && KEYS.contains(&key.as_str()));
            match key.as_str() {
                name if is_variable => limits.variables.push((name.into(), VariableLimit::read(node)?)),
                "max_elements" => limits.max_elements = node.integer_in(1..=1 << 24)? as usize,
                "offsets" => limits.offsets = node.boolean()?,
                "repeat" => limits.repeat = node.boolean()?,
                _ => limits.special_floats = node.boolean()?,
            }
        }
        Ok(limits)
    }

    pub fn of_variable(&self, name: &str) -> VariableLimit {
        self.variables.iter().find(|(known, _)| **known == *name).map(|(_, limit)| *limit).unwrap_or_default()
    }

    /// Whether the table allows a variable this value. A value that the sweep lists is always allowed.
    pub fn allows(&self, axis: &Axis, value: &Param) -> bool {
        let limit = self.of_variable(&axis.name);
        let is_within = match *value {
            Param::Integer(value) => {
                limit.from.is_none_or(|from| from <= value) && limit.to.is_none_or(|to| value <= to)
            }
            _ => true,
        };
        (is_within && !limit.is_listed) || axis.values.contains(value)
    }
}

impl VariableLimit {
    fn read(node: &Node) -> Result<Self> {
        let end = |node: &Node| node.integer::<i64>().map(i128::from);
        let limit = match &node.value {
            NodeValue::Text(written) if written == "listed" => Self { is_listed: true, ..Self::default() },
            NodeValue::List(ends) if ends.len() == 2 => {
                Self { from: Some(end(&ends[0])?), to: Some(end(&ends[1])?), ..Self::default() }
            }
            NodeValue::Table(table) => Self {
                is_listed: false,
                from: table.only(&["from", "to", "step"])?.optional("from", end)?,
                to: table.optional("to", end)?,
                step: table.optional("step", |step| step.integer_in(1..=u32::MAX))?.map(i128::from),
            },
            _ => return Err(node.at.error("a variable's limit is [low, high], { from, to, step } or \"listed\"")),
        };
        match (limit.from, limit.to) {
            (Some(from), Some(to)) if from > to => {
                Err(node.at.error(format!("there are no values from {from} to {to}")))
            }
            _ => Ok(limit),
        }
    }
}
