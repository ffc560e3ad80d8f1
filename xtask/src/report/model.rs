//! The report of a run, as report.json stores it. Every other form of report is made from this one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Again, Conditions, Failures, ShardRecord};
use crate::base::{FindingKind, SourceLine};
use crate::build::Size;
use crate::coverage::Coverage;
use crate::exec::CaseResult;
use crate::judge::Status;
use crate::plan::PlanningIssue;
use crate::programs::ToolRecord;

pub(super) const FORMAT: &str = "crosscheck.report.v1";

/// A planning issue: a mistake in a testset, which keeps some of its cases from running.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    pub testset: String,
    pub source: Option<SourceLine>,
    pub message: String,
    /// The message with the line that it is about.
    pub detail: String,
    /// The project's reason for accepting the issue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_failure: Option<String>,
}

impl Issue {
    /// `excuse` is the reason of the known failure that covers the issue.
    pub fn new(issue: &PlanningIssue, excuse: Option<&str>) -> Self {
        let PlanningIssue { testset, diagnostic } = issue;
        Self {
            testset: testset.clone(),
            source: diagnostic.at.as_ref().map(SourceLine::from),
            message: diagnostic.summary(),
            detail: diagnostic.to_string(),
            known_failure: excuse.map(str::to_owned),
        }
    }
}

/// Why a case was skipped, or else why its failure is accepted.
pub(super) fn excuse(case: &CaseResult) -> Option<&str> {
    match &case.skip {
        Some(skip) => Some(&skip.message),
        None => case.known_failure.as_deref(),
    }
}

/// Everything that a run has found, and what it ran with.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub format: String,
    pub platform: String,
    pub seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardRecord>,
    /// The number of cases in all, and of each status.
    pub counts: Map<String, Value>,
    /// The number of corner runs. They are no cases, so `counts` leaves them out.
    pub corner_runs: usize,
    pub interrupted: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sanitizers: Vec<FindingKind>,
    pub simulator: Option<String>,
    /// The compiler of each device.
    pub compilers: BTreeMap<String, ToolRecord>,
    /// The file that defines each test's function.
    pub defined_in: BTreeMap<String, String>,
    /// The size of each test's function.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sizes: BTreeMap<String, Size>,
    pub again: Again,
    /// The first release did not record the conditions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Conditions>,
    /// Earlier failures that `--rerun-failed` has not repeated yet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_repeated: Vec<Failures>,
    pub warnings: Vec<String>,
    /// The instructions that no case holds, where there are instruction tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncovered: Option<Vec<String>>,
    /// Only a run with `--coverage` has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    pub planning_issues: Vec<Issue>,
    pub cases: Vec<CaseResult>,
}

impl Report {
    /// Fills in the format and the counts.
    pub fn completed(self) -> Self {
        let mut counts = Map::new();
        counts.insert("total".to_owned(), self.cases.len().into());
        for status in Status::ALL {
            counts.insert(status.name().to_owned(), self.count(status).into());
        }
        Self { format: FORMAT.to_owned(), counts, corner_runs: self.count_corner_runs(), ..self }
    }

    pub fn count(&self, status: Status) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    /// The planning issues that no known failure covers.
    pub fn unexcused_issues(&self) -> impl Iterator<Item = &Issue> {
        self.planning_issues.iter().filter(|issue| issue.known_failure.is_none())
    }

    pub fn has_failure(&self) -> bool {
        self.unexcused_issues().next().is_some() || self.cases.iter().any(|case| case.status.is_bad())
    }

    pub fn write_json(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        writeln!(out)
    }
}
