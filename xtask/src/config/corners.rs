//! The names of the corners, and the keys and flags that choose among them. docs/corners.md describes each corner.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::{Node, NodeValue, Result, Table, text};

/// One way to choose inputs that kernels tend to get wrong. Most corners have several runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Corner {
    Least,
    Greatest,
    Opposite,
    Zero,
    Constant,
    Alternating,
    Negative,
    Positive,
    Rising,
    Falling,
    Single,
    Silence,
    Step,
    Edges,
    Pairs,
    Halves,
    Small,
    Magnitudes,
    Tiny,
    Subnormal,
    NearlyEqual,
    Equal,
    OneDifference,
    Mirrored,
    Nan,
    Junk,
    VectorSizes,
}

impl Corner {
    /// The corners by name, in the order of the variants.
    pub const NAMED: &[(&str, Self)] = &[
        ("least", Self::Least),
        ("greatest", Self::Greatest),
        ("opposite", Self::Opposite),
        ("zero", Self::Zero),
        ("constant", Self::Constant),
        ("alternating", Self::Alternating),
        ("negative", Self::Negative),
        ("positive", Self::Positive),
        ("rising", Self::Rising),
        ("falling", Self::Falling),
        ("single", Self::Single),
        ("silence", Self::Silence),
        ("step", Self::Step),
        ("edges", Self::Edges),
        ("pairs", Self::Pairs),
        ("halves", Self::Halves),
        ("small", Self::Small),
        ("magnitudes", Self::Magnitudes),
        ("tiny", Self::Tiny),
        ("subnormal", Self::Subnormal),
        ("nearly_equal", Self::NearlyEqual),
        ("equal", Self::Equal),
        ("one_difference", Self::OneDifference),
        ("mirrored", Self::Mirrored),
        ("nan", Self::Nan),
        ("junk", Self::Junk),
        ("vector_sizes", Self::VectorSizes),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

impl fmt::Display for Corner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Corner {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        match Self::NAMED.iter().find(|(name, _)| *name == written) {
            Some(&(_, corner)) => Ok(corner),
            None => Err(format!("the corners are {}", text::join(Self::NAMED.iter().map(|(name, _)| name), ", "))),
        }
    }
}

/// The value of the key `corners`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum CornerMode {
    Off,
    On,
    Strict,
}

impl CornerMode {
    fn read(node: &Node) -> Result<Self> {
        match &node.value {
            NodeValue::Boolean(false) => Ok(Self::Off),
            NodeValue::Boolean(true) => Ok(Self::On),
            NodeValue::Text(written) if written == "strict" => Ok(Self::Strict),
            _ => Err(node.at.error("`corners` is true, false or \"strict\"")),
        }
    }
}

/// What a testset or the project's settings say of corners.
#[derive(Debug, Clone, Default, PartialEq, Hash)]
pub struct CornerSettings {
    mode: Option<CornerMode>,
    skipped: Vec<Corner>,
}

impl CornerSettings {
    pub const KEYS: &[&str] = &["corners", "skip_corners"];

    pub fn read(table: &Table) -> Result<Self> {
        Ok(Self {
            mode: table.optional("corners", CornerMode::read)?,
            skipped: table.or_default("skip_corners", |list| list.each(|name| name.choice("corner", Corner::NAMED)))?,
        })
    }
}

/// What the command line says of corners. Reports store these flags.
#[derive(Debug, Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct CornerFlags {
    /// The value is true for `--corners`, and false for `--no-corners`.
    pub are_on: Option<bool>,
    pub skipped: Vec<Corner>,
    /// The value of `--corner-runs`.
    pub runs: Option<u32>,
}

impl CornerFlags {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// How the corners of one test run and are judged.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct CornerRules {
    /// Whether a tolerance holds for a corner just as it does for random data.
    pub is_strict: bool,
    pub skipped: Vec<Corner>,
}

impl CornerRules {
    /// Gives nothing for a test without corners. `testset` is absent for a format that has no keys for corners, and
    /// such a testset gets corners only from the flag.
    pub fn new(flags: &CornerFlags, project: &CornerSettings, testset: Option<&CornerSettings>) -> Option<Self> {
        let own_mode = testset.and_then(|testset| testset.mode);
        let mode = own_mode.or(project.mode).unwrap_or(CornerMode::On);
        let are_on = match flags.are_on {
            Some(false) => false,
            Some(true) => own_mode != Some(CornerMode::Off),
            None => testset.is_some() && mode != CornerMode::Off,
        };
        if !are_on {
            return None;
        }
        Some(Self::whether_on_or_off(flags, project, testset))
    }

    pub fn allows_tiny_floats(&self) -> bool {
        !self.skipped.contains(&Corner::Tiny) && !self.skipped.contains(&Corner::Subnormal)
    }

    /// The rules for inputs that a search makes up, which hold also where corners are off.
    pub fn whether_on_or_off(flags: &CornerFlags, project: &CornerSettings, testset: Option<&CornerSettings>) -> Self {
        let mode = testset.and_then(|testset| testset.mode).or(project.mode);
        let mut skipped = [&flags.skipped[..], &project.skipped].concat();
        if let Some(testset) = testset {
            skipped.extend(&testset.skipped);
        }
        Self { is_strict: mode == Some(CornerMode::Strict), skipped }
    }
}
