//! The values of sweeps, and the points that combine them.
//!
//! Their text is part of a case id and of the key of the seeded streams, so it may never change.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::base::text;

/// These parameters number a case's data. They are no sizes, and a value between two of theirs means nothing.
pub const NUMBERING_SWEEPS: [&str; 2] = ["trial", "vector"];

/// One value of a sweep.
#[derive(Debug, Clone, PartialEq)]
pub enum Param {
    Integer(i128),
    Float(f64),
    Boolean(bool),
    Text(Arc<str>),
    List(Arc<[Param]>),
}

/// A list that is nested deeper than this is read as text.
const DEEPEST: &str = "[[[[[[[[[[[[[[[[";

impl Param {
    /// Reads a value as a case id or `--set` spells it.
    pub fn parse(written: &str) -> Self {
        if let Some(integer) = parse_integer(written) {
            Self::Integer(integer)
        } else if let Ok(float) = written.parse() {
            Self::Float(float)
        } else if let Ok(boolean) = written.parse() {
            Self::Boolean(boolean)
        } else if let Some(items) = written.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
            && !items.starts_with(DEEPEST)
        {
            Self::List(items.split_whitespace().map(Self::parse).collect())
        } else {
            Self::Text(written.into())
        }
    }

    pub fn from_json(value: &Value) -> Self {
        match value {
            Value::Bool(boolean) => Self::Boolean(*boolean),
            Value::Number(number) => match number.as_i128() {
                Some(integer) => Self::Integer(integer),
                None => Self::Float(number.as_f64().unwrap_or(0.0)),
            },
            Value::String(text) => Self::Text(text.as_str().into()),
            Value::Array(items) => Self::List(items.iter().map(Self::from_json).collect()),
            other => Self::Text(other.to_string().into()),
        }
    }

    /// A number that JSON cannot hold, such as an infinity, becomes text.
    pub fn to_json(&self) -> Value {
        let number = match self {
            Self::Integer(integer) => serde_json::Number::from_i128(*integer),
            Self::Float(float) => serde_json::Number::from_f64(*float),
            Self::Boolean(boolean) => return (*boolean).into(),
            Self::List(items) => return items.iter().map(Self::to_json).collect(),
            Self::Text(_) => None,
        };
        match number {
            Some(number) => Value::Number(number),
            None => Value::String(self.to_string()),
        }
    }
}

fn parse_integer(written: &str) -> Option<i128> {
    match written.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => written.parse().ok(),
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Boolean(boolean) => write!(f, "{boolean}"),
            Self::Text(text) => f.write_str(text),
            Self::List(items) => write!(f, "[{}]", text::join(items.iter(), " ")),
        }
    }
}

/// One value for each active sweep of a test, in order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Point(pub Vec<(Arc<str>, Param)>);

impl Point {
    /// The last parameter of a case that replays an input of `fuzz`. No sweep can have this name.
    pub const FUZZ_INPUT: &str = "fuzz-input";

    /// The name of the input of `fuzz` that the case replays, if it replays one.
    pub fn fuzz_input(&self) -> Option<&str> {
        match self.0.last()? {
            (name, Param::Text(input)) if **name == *Self::FUZZ_INPUT => Some(input),
            _ => None,
        }
    }

    pub fn without_fuzz_input(&self) -> Self {
        Self(self.0[..self.0.len() - usize::from(self.fuzz_input().is_some())].to_vec())
    }

    pub fn with_fuzz_input(&self, input: &str) -> Self {
        let mut point = self.clone();
        point.0.push((Self::FUZZ_INPUT.into(), Param::Text(input.into())));
        point
    }

    /// The point without its first parameter, if that has this name.
    pub fn without_first(&self, name: &str) -> Self {
        let is_first = self.0.first().is_some_and(|(first, _)| **first == *name);
        Self(self.0[usize::from(is_first)..].to_vec())
    }

    pub fn get(&self, name: &str) -> Option<&Param> {
        self.0.iter().find(|(known, _)| **known == *name).map(|(_, value)| value)
    }
}

/// The point as a case id spells it, such as `m=1,n=2`.
impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (name, value)) in self.0.iter().enumerate() {
            let separator = if index == 0 { "" } else { "," };
            write!(f, "{separator}{name}={value}")?;
        }
        Ok(())
    }
}
