//! `--set NAME=1,2,8..12`, which replaces the values of a sweep.

use std::collections::HashSet;
use std::str::FromStr;

use super::model::MAX_CASES;
use crate::input::testset::Values;
use crate::spec::Param;

#[derive(Debug, Clone)]
pub struct Override {
    /// The name of the sweep.
    pub name: String,
    /// The flag's value, as it was typed.
    pub written: String,
    parts: Vec<Part>,
}

/// What stands between two commas.
#[derive(Debug, Clone)]
enum Part {
    One(String),
    Range(Values),
}

impl Part {
    fn parse(written: &str) -> Result<Self, String> {
        if written.is_empty() {
            return Err("a value is empty".to_owned());
        }
        let Some((from, to)) = written.split_once("..") else { return Ok(Self::One(written.to_owned())) };
        match (Param::parse(from), Param::parse(to)) {
            (Param::Integer(from), Param::Integer(to)) => {
                Values::range(from, to, 1).map(Self::Range).ok_or(format!("the range {written} has no values"))
            }
            _ => Err(format!("the range {written} needs an integer at each end")),
        }
    }

    fn count(&self) -> u128 {
        match self {
            Self::One(_) => 1,
            Self::Range(range) => range.count(),
        }
    }
}

impl FromStr for Override {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let (name, values) = written.split_once('=').ok_or("expected NAME=1,2,8 or NAME=1..40")?;
        let parts: Vec<Part> = values.split(',').map(str::trim).map(Part::parse).collect::<Result<_, _>>()?;
        // A single range is never expanded, so it may be larger and then be sampled.
        let count = parts.iter().map(Part::count).fold(0, u128::saturating_add);
        if parts.len() > 1 && count > MAX_CASES {
            return Err(format!("these are more values than the limit of {MAX_CASES} cases"));
        }
        Ok(Self { name: name.trim().to_owned(), written: written.to_owned(), parts })
    }
}

impl Override {
    /// Gives the values that replace `original`, each once.
    pub(super) fn values(&self, original: &Values) -> Values {
        if let [Part::Range(range)] = &self.parts[..] {
            return range.clone();
        }
        let mut values = Vec::new();
        for part in &self.parts {
            match part {
                Part::One(written) => values.push(value_of(original, written)),
                Part::Range(range) => values.extend((0..range.count()).map(|index| range.get(index))),
            }
        }
        let mut seen = HashSet::new();
        values.retain(|value| seen.insert(value.to_string()));
        Values::List(values)
    }
}

/// Gives the sweep's own value that is spelled as `written`, or else what that text reads as among such values.
pub fn value_of(values: &Values, written: &str) -> Param {
    match values.position(written) {
        Some(index) => values.get(index),
        None if values.is_text() => Param::Text(written.into()),
        None => Param::parse(written),
    }
}
