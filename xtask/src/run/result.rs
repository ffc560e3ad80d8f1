//! What a run says of each case.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::Finding;
use crate::judge::{Margin, Status};
use crate::plan::{Case, CaseId, Skip, Test};
use crate::platform::{BadCounter, Counters};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    pub id: CaseId,
    pub testset: String,
    pub device: String,
    pub function: String,
    pub params: Map<String, Value>,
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
    /// The project's reason for accepting its failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_failure: Option<String>,
    /// What the kernel printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack_bytes: Option<u32>,
    /// Present where the case has a row in the CSV.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bench: Option<BenchKey>,
    #[serde(default)]
    pub seconds: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BenchKey {
    pub dimension: String,
    pub ops: Option<u64>,
    /// Of a `_parallel` version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cores: Option<u64>,
}

impl CaseResult {
    /// Its id without the parameters.
    pub fn test_name(&self) -> String {
        format!("{}:{}:{}", self.testset, self.device, self.function)
    }

    pub fn new(test: &Test, case: &Case, findings: Vec<Finding>) -> Self {
        Self {
            id: test.case_id(case),
            testset: test.testset.info().id.clone(),
            device: test.variant.device.clone(),
            function: test.variant.function.clone(),
            params: case.point.0.iter().map(|(name, value)| (name.to_string(), value.to_json())).collect(),
            sample: case.sample,
            status: Status::of(&findings),
            findings,
            counters: Counters::default(),
            bad_counters: Vec::new(),
            margins: Vec::new(),
            skip: None,
            known_failure: None,
            output: String::new(),
            stack_bytes: None,
            bench: None,
            seconds: 0.0,
        }
    }

    pub fn skipped(test: &Test, case: &Case, skip: Skip) -> Self {
        Self { status: Status::Skipped, skip: Some(skip), ..Self::new(test, case, Vec::new()) }
    }

    /// Whether `--rerun-failed` takes it.
    pub fn needs_rerun(&self) -> bool {
        self.status.is_bad() || self.skip.as_ref().is_some_and(|skip| skip.reason.is_unfinished())
    }
}

/// What a run tells its listeners, from any thread.
pub enum Event<'a> {
    Finished(&'a CaseResult),
}
