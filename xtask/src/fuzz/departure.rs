//! How an input lies outside what its testset lists, and which line of the testset would rule it out.

use std::sync::Arc;

use super::candidate::Candidate;
use super::space::Space;
use crate::spec::{ALIGNMENT, Param};

/// One respect in which `test` would never have tried an input.
#[derive(Debug, Clone, PartialEq)]
pub enum Departure {
    /// A variable has a value that its sweep does not list. `above` is the greatest listed value, if that is less.
    Value {
        name: Arc<str>,
        value: Param,
        above: Option<i128>,
    },
    /// An array starts so many elements later than its testset says.
    Offset {
        array: Arc<str>,
        elements: usize,
    },
    Repeat,
    /// A float without a range has this value.
    Float {
        arg: Arc<str>,
        value: String,
        is_finite: bool,
    },
}

impl Departure {
    pub(super) fn all_of(space: &Space<'_>, candidate: &Candidate) -> Vec<Self> {
        let Candidate { shape, variation, .. } = candidate;
        let mut all = Vec::new();
        for (variable, (name, value)) in space.variables.iter().zip(&shape.point.0) {
            if !variable.axis.values.contains(value) {
                let greatest = variable.listed_ends().map(|(_, greatest)| greatest);
                let above = greatest.filter(|greatest| matches!(value, Param::Integer(value) if value > greatest));
                all.push(Self::Value { name: name.clone(), value: value.clone(), above });
            }
        }
        for &(arg, bytes) in &variation.shifts {
            let elements = bytes / shape.spec.element_bytes(arg);
            all.push(Self::Offset { array: shape.spec.args[arg].name.clone(), elements });
        }
        if variation.is_repeated {
            all.push(Self::Repeat);
        }
        for (input, bytes) in candidate.values().filter(|(input, _)| input.is_open) {
            let element = input.element();
            if let Some(bits) = element.load_all(bytes).find(|&bits| !input.is_listed(bits)) {
                let is_finite = element.to_f64(bits).is_finite();
                all.push(Self::Float { arg: input.name.clone(), value: element.show(bits), is_finite });
            }
        }
        all
    }

    /// Whether two departures are of one sort, whatever their values.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value { name, above, .. }, Self::Value { name: other_name, above: other_above, .. }) => {
                name == other_name && above == other_above
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// Whether each of `some` has its like among `others`.
    pub(super) fn are_among(some: &[Self], others: &[Self]) -> bool {
        some.iter().all(|one| others.iter().any(|other| one.is_like(other)))
    }

    /// What is unusual about the input.
    pub fn words(&self) -> String {
        match self {
            Self::Value { name, value, above: Some(_) } => format!("{name} = {value} lies above the sweep"),
            Self::Value { name, value, above: None } => format!("{name} = {value} is not in the sweep"),
            Self::Offset { array, elements } => {
                format!("`{array}` is moved by an offset of {}", crate::base::text::count(*elements, "element"))
            }
            Self::Repeat => "the call is made twice, with its statics kept".to_owned(),
            Self::Float { arg, value, .. } => format!("`{arg}` holds {value}"),
        }
    }

    /// The line that rules the input out, with the place where that line goes.
    pub(super) fn remedy(&self, space: &Space<'_>) -> String {
        let is_python = space.test.testset.saved_inputs().testset_path.extension().is_none_or(|kind| kind != "toml");
        let limit = |key: &str, in_toml: &str, in_python: &str| match is_python {
            true => format!("add to the testset: fuzz = {{\"{key}\": {in_python}}}"),
            false => format!("add under [fuzz]: {key} = {in_toml}"),
        };
        let turn_off = |key: &str| limit(key, "false", "False");
        match self {
            Self::Value { name, above: Some(greatest), .. } => {
                limit(name, &format!("{{ to = {greatest} }}"), &format!("{{\"to\": {greatest}}}"))
            }
            Self::Value { name, above: None, .. } => limit(name, "\"listed\"", "\"listed\""),
            Self::Offset { .. } if is_python || space.lists_offsets => turn_off("offsets"),
            Self::Offset { array, .. } => format!("add to `{array}`: align = {ALIGNMENT}"),
            Self::Repeat => turn_off("repeat"),
            Self::Float { .. } if is_python => turn_off("special_floats"),
            Self::Float { arg, .. } => format!("add to `{arg}`: range = [-1, 1]"),
        }
    }
}
