//! report.json, from which every other report is made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Again, Conditions, Failures};
use crate::base::SourceLine;
use crate::exec::CaseResult;
use crate::judge::Status;
use crate::plan::PlanningIssue;
use crate::programs::ToolRecord;

pub(super) const FORMAT: &str = "crosscheck.report.v1";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Issue {
    pub testset: String,
    pub source: Option<SourceLine>,
    pub message: String,
    /// The message with the line that it is about.
    pub detail: String,
    /// The project's reason for accepting it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_failure: Option<String>,
}

impl Issue {
    pub fn new(PlanningIssue { testset, diagnostic }: &PlanningIssue, excuse: Option<&str>) -> Self {
        Self {
            testset: testset.clone(),
            source: diagnostic.at.as_ref().map(SourceLine::from),
            message: diagnostic.summary(),
            detail: diagnostic.to_string(),
            known_failure: excuse.map(str::to_owned),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub format: String,
    pub platform: String,
    pub seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<super::ShardRecord>,
    pub counts: Map<String, Value>,
    pub interrupted: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sanitizers: Vec<crate::base::FindingKind>,
    pub simulator: Option<String>,
    /// By device.
    pub compilers: BTreeMap<String, ToolRecord>,
    /// By test.
    pub defined_in: BTreeMap<String, String>,
    pub again: Again,
    /// The first release did not record these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Conditions>,
    /// Earlier failures that `--rerun-failed` has not repeated yet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_repeated: Vec<Failures>,
    pub warnings: Vec<String>,
    /// The instructions that no case holds, where there are instruction tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncovered: Option<Vec<String>>,
    pub planning_issues: Vec<Issue>,
    pub cases: Vec<CaseResult>,
}

impl Report {
    /// Fills in the format and the counts.
    pub fn completed(self) -> Self {
        let by_status = Status::ALL.map(|status| (status.name(), self.count(status)));
        let counts = [("total", self.cases.len())]
            .into_iter()
            .chain(by_status)
            .map(|(name, count)| (name.to_owned(), count.into()));
        Self { format: FORMAT.to_owned(), counts: counts.collect(), ..self }
    }

    pub fn count(&self, status: Status) -> usize {
        self.cases.iter().filter(|case| case.status == status).count()
    }

    pub fn has_failure(&self) -> bool {
        self.planning_issues.iter().any(|issue| issue.known_failure.is_none())
            || self.cases.iter().any(|case| case.status.is_bad())
    }

    pub fn write_json(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        writeln!(out)
    }
}
