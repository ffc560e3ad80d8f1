//! One case of a plan, its id, and the reasons for which it may be skipped.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::corners::{CornerBudget, Shape};
use crate::spec::{CaseSpec, Point};

/// One point of a test's sweeps.
pub struct Case {
    pub point: Point,
    /// The resolved case. A plan keeps only so many. The rest are resolved again a few at a time, to save memory.
    pub spec: Option<Box<CaseSpec>>,
    /// The case's number among its test's cases. A case that lies outside the sweep has none.
    pub sample: Option<u64>,
    /// The case's place in the whole plan, which is the order of the reports.
    pub position: usize,
    pub skip: Option<Skip>,
    /// A rough count of instructions, by which the work is shared out.
    pub cost: u64,
    /// The shape is absent for a case that cannot have corner runs, such as a skipped one.
    pub(super) shape: Option<Shape>,
    /// The budget is present for a case that is chosen for corner runs.
    pub corners: Option<CornerBudget>,
    /// Whether the corner runs go on to the sizes around the multiples of the vector length.
    pub tries_vector_sizes: bool,
}

impl Case {
    /// What even an empty case of a kernel costs.
    pub(super) const FIXED_COST: u64 = 20_000;

    pub(super) fn new(point: Point, sample: Option<u64>) -> Self {
        Self {
            point,
            spec: None,
            sample,
            position: 0,
            skip: None,
            cost: 0,
            shape: None,
            corners: None,
            tries_vector_sizes: false,
        }
    }
}

/// `TESTSET:DEVICE:FUNCTION:PARAMS`. Users store ids, so the id of a case never changes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CaseId(String);

impl CaseId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the case belongs to the testset with this id.
    pub fn is_of_testset(&self, testset: &str) -> bool {
        self.0.strip_prefix(testset).is_some_and(|rest| rest.starts_with(':'))
    }

    pub fn replays_fuzz_input(&self) -> bool {
        self.0.contains(&format!("{}=", Point::FUZZ_INPUT))
    }

    /// The part of the id that follows the test's name, if the case belongs to that test.
    pub(super) fn params_in(&self, test_name: &str) -> Option<&str> {
        let rest = self.0.strip_prefix(test_name)?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix(':') }
    }
}

impl From<String> for CaseId {
    fn from(written: String) -> Self {
        Self(written)
    }
}

impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Why a case does not run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    pub reason: SkipReason,
    pub message: Arc<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    /// The device or the platform lacks something that the testset requires, or a file is missing.
    Requires,
    /// The case asks for more cores than the device has.
    Cores,
    /// The oracle is the very platform and device that the case runs on.
    OwnOracle,
    /// The platform cannot run this kind of test, or this device.
    Unsupported,
    FailFast,
    Interrupted,
}

impl SkipReason {
    pub fn because(self, message: impl Into<Arc<str>>) -> Skip {
        Skip { reason: self, message: message.into() }
    }

    /// Whether the case was meant to run.
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::FailFast | Self::Interrupted)
    }
}
