//! What a run says of one case, as report.json stores it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::{Finding, Key};
use crate::judge::{Margin, Status};
use crate::plan::{CaseId, Skip, TestInfo};
use crate::platform::{BadCounter, Counters, Observation};
use crate::spec::{Point, Resource};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    pub id: CaseId,
    pub testset: String,
    pub device: String,
    pub function: String,
    pub params: Map<String, Value>,
    /// The case's number among its test's cases. Only a case that a sweep lists has one.
    pub sample: Option<u64>,
    pub status: Status,
    pub findings: Vec<Finding>,
    pub counters: Counters,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bad_counters: Vec<BadCounter>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub margins: Vec<Margin>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<Skip>,
    /// The project's reason for accepting the case's failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_failure: Option<String>,
    /// What the kernel printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack_bytes: Option<u32>,
    /// The entries of the case's budget that the run has not measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked_budget: Vec<Resource>,
    /// The key is present where the case has a row in bench.csv.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bench: Option<BenchKey>,
    #[serde(default)]
    pub seconds: f64,
    /// The tally is present where the case has had corner runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corners: Option<Box<CornerTally>>,
    /// In the result of one corner run: a mismatch that the run's allowance covers.
    #[serde(skip)]
    pub excused: Option<Box<Finding>>,
    /// What the observer has seen of the judged run. A batch run does not keep it.
    #[serde(skip)]
    pub observation: Option<Box<Observation>>,
    /// Two runs of one case have the same key if they have the same results. It is present only on request.
    #[serde(skip)]
    pub key_of_results: Option<Box<Key>>,
}

/// What came of a case's corner runs, apart from a failure.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CornerTally {
    /// The number of runs that were judged.
    pub runs: usize,
    /// Whether the case has had fewer runs because a platform is slow.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_reduced: bool,
    /// Whether the runs were stopped because they took too long.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cut_short: bool,
    /// The runs that have exceeded a tolerance, but were not grossly wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub beyond_tolerance: Option<CornerRemark>,
    /// The runs that were not judged, because the reference has failed on their inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without_reference: Option<CornerRemark>,
}

/// Some corner runs that are worth a warning.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CornerRemark {
    pub runs: usize,
    pub first: Finding,
}

/// What bench.csv says of a case, besides its names and its counters.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BenchKey {
    pub dimension: String,
    pub ops: Option<u64>,
    /// The size of the team of a `_parallel` version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cores: Option<u64>,
}

impl CaseResult {
    /// The case's id without the parameters.
    pub fn test_name(&self) -> String {
        format!("{}:{}:{}", self.testset, self.device, self.function)
    }

    /// A result that only names its case. [`super::Verdicts::settle`] fills in the rest.
    pub(super) fn unsettled(test: &TestInfo, point: &Point) -> Self {
        Self {
            id: test.case_id(point),
            testset: test.testset.id.clone(),
            device: test.variant.device.clone(),
            function: test.variant.function.clone(),
            params: point.0.iter().map(|(name, value)| (name.to_string(), value.to_json())).collect(),
            sample: None,
            status: Status::Skipped,
            findings: Vec::new(),
            counters: Counters::default(),
            bad_counters: Vec::new(),
            margins: Vec::new(),
            skip: None,
            known_failure: None,
            output: String::new(),
            stack_bytes: None,
            unchecked_budget: Vec::new(),
            bench: None,
            seconds: 0.0,
            corners: None,
            excused: None,
            observation: None,
            key_of_results: None,
        }
    }

    pub fn skipped(test: &TestInfo, point: &Point, skip: Skip) -> Self {
        Self { skip: Some(skip), ..Self::unsettled(test, point) }
    }

    /// Whether the case's first finding comes from a corner run.
    pub fn is_from_corner(&self) -> bool {
        self.findings.first().is_some_and(|finding| finding.corner.is_some())
    }

    /// Whether `--rerun-failed` takes the case.
    pub fn needs_rerun(&self) -> bool {
        self.status.is_bad() || self.skip.as_ref().is_some_and(|skip| skip.reason.is_unfinished())
    }
}
