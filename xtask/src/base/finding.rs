//! A [`Finding`] says what is wrong with a case. Every stage that can fail a case makes findings, and reports store them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{SourceLine, text};

/// The sort of thing that is wrong. Known failures and suppressions name findings by their kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Mismatch,
    Guard,
    InputModified,
    RoundingMode,
    Trap,
    Timeout,
    Build,
    Reference,
    Platform,
    Access,
    Operation,
    Value,
    Race,
    Abi,
    State,
    Step,
    Budget,
    /// No case has this kind. A known failure of this kind accepts a testset's planning issues.
    Planning,
}

impl FindingKind {
    pub const NAMED: &[(&str, Self)] = &[
        ("mismatch", Self::Mismatch),
        ("guard", Self::Guard),
        ("input_modified", Self::InputModified),
        ("rounding_mode", Self::RoundingMode),
        ("trap", Self::Trap),
        ("timeout", Self::Timeout),
        ("build", Self::Build),
        ("reference", Self::Reference),
        ("platform", Self::Platform),
        ("access", Self::Access),
        ("operation", Self::Operation),
        ("value", Self::Value),
        ("race", Self::Race),
        ("abi", Self::Abi),
        ("state", Self::State),
        ("step", Self::Step),
        ("budget", Self::Budget),
        ("planning", Self::Planning),
    ];
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMED.iter().find(|(_, kind)| kind == self).map_or("", |(name, _)| name))
    }
}

/// One thing that is wrong with a case.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arg: Option<String>,
    /// The first element that is wrong. The index is negative for a place before the buffer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
    pub message: String,
    /// Lines to show under the message: a table of elements, or a tool's own words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The inputs that the first wrong element of a mismatch was computed from, such as `a[3] = 7, b[3] = -1`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<String>,
    /// The corner run that the finding comes from. A finding of the seeded run has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corner: Option<Box<FoundAtCorner>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plot: Option<Box<Plot>>,
    /// Whether every wrong element of a mismatch is off by no more than another rounding would make it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_slight: bool,
    /// Whether the finding has no say in the verdict.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub report_only: bool,
    /// Whether only QEMU's plugin has seen the fault, so that a stand-alone reproducer cannot.
    #[serde(skip)]
    pub needs_observer: bool,
}

/// A corner run, as a report names it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FoundAtCorner {
    /// The name by which the corner can be left out.
    pub name: String,
    /// What the arguments held, such as `a = all -32768, b = all -32768`.
    pub with: String,
}

impl fmt::Display for FoundAtCorner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "with {} (corner `{}`)", self.with, self.name)
    }
}

/// The elements around the first wrong element. A value that is not finite is absent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// The index of the first element here.
    pub start: usize,
    pub expected: Vec<Option<f64>>,
    pub actual: Vec<Option<f64>>,
    /// The least and the greatest value that each element may have. The list is empty where only the expected value is
    /// right.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<[Option<f64>; 2]>,
    /// The indices here that are wrong.
    pub wrong: Vec<usize>,
}

impl Finding {
    pub fn new(kind: FindingKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            kind,
            arg: None,
            index: None,
            expected: None,
            actual: None,
            source: None,
            message,
            detail: None,
            inputs: None,
            corner: None,
            plot: None,
            is_slight: false,
            report_only: false,
            needs_observer: false,
        }
    }

    pub fn of_diagnostic(kind: FindingKind, error: &super::Diagnostic) -> Self {
        Self { source: error.at.as_ref().map(SourceLine::from), ..Self::new(kind, error.summary()) }
    }

    pub fn with_detail(self, detail: &str) -> Self {
        let detail = detail.trim_end();
        Self { detail: (!detail.is_empty()).then(|| detail.to_owned()), ..self }
    }

    /// A key that is equal for two findings of one kind in one place, whose messages differ only in their numbers.
    pub fn likeness(&self) -> (FindingKind, Option<SourceLine>, Option<String>, String) {
        (self.kind, self.source.clone(), self.arg.clone(), text::without_numbers(&self.message))
    }

    /// The message for a place that shows nothing else of the finding.
    pub fn message_with_corner(&self) -> String {
        match &self.corner {
            Some(corner) => format!("{}; {corner}", self.message),
            None => self.message.clone(),
        }
    }

    /// Says which call it was, where a case makes several.
    pub fn in_call(self, call: usize, calls: u32) -> Self {
        if calls == 1 {
            return self;
        }
        let message = format!("{}, in call {} of {calls}", self.message, call + 1);
        Self { message, ..self }
    }

    /// Places the finding at `source`, unless it has a place already.
    pub fn or_source(self, source: impl Into<SourceLine>) -> Self {
        if self.source.is_some() { self } else { self.with_source(source) }
    }

    pub fn with_source(self, source: impl Into<SourceLine>) -> Self {
        Self { source: Some(source.into()), ..self }
    }
}
