//! What a report remembers for `--rerun-failed`: each failure, and the conditions under which it was found.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::config::CornerFlags;
use crate::plan::CaseId;

/// Everything outside the project's files that shapes a run's cases and their verdicts.
///
/// Paths are relative to the project's root if the run was started within it, so a report can move with its project.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    /// The paths in which the run looked for testsets. Without any, the run looked where the settings say.
    pub paths: Vec<PathBuf>,
    pub platform: String,
    pub seed: u64,
    /// The time limit in seconds. It is absent for the default.
    pub timeout: Option<f64>,
    pub sanitizers: Vec<String>,
    pub is_report_only: bool,
    pub oracles: Vec<String>,
    pub config_files: Vec<PathBuf>,
    pub config: Vec<String>,
    /// The first `--library`, and the later ones.
    pub library: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub more_libraries: Vec<PathBuf>,
    /// The values of `--set`.
    pub overrides: Vec<String>,
    pub max_samples: Option<u64>,
    pub no_counters: bool,
    pub tflags: Option<String>,
    #[serde(skip_serializing_if = "CornerFlags::is_default")]
    pub corners: CornerFlags,
}

/// The cases that did not pass under one set of conditions.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Failures {
    pub conditions: Conditions,
    pub cases: Vec<CaseId>,
    /// These of the cases have failed in a corner run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub at_corners: Vec<CaseId>,
    /// These testsets had planning issues, so all of their cases count.
    pub testsets: Vec<String>,
}

impl Failures {
    /// The number of cases and testsets.
    pub fn len(&self) -> usize {
        self.cases.len() + self.testsets.len()
    }

    /// The number of cases and testsets in all groups. A case that failed under several conditions counts once.
    pub fn count(groups: &[Self]) -> usize {
        let cases = groups.iter().flat_map(|group| &group.cases).map(CaseId::as_str);
        let testsets = groups.iter().flat_map(|group| &group.testsets).map(String::as_str);
        cases.chain(testsets).collect::<HashSet<_>>().len()
    }

    /// Adds these failures to the group in `all` that has the same conditions, or else as a new group.
    pub fn add_to(self, all: &mut Vec<Self>) {
        match all.iter_mut().find(|known| known.conditions == self.conditions) {
            Some(known) => known.join(self),
            None if self.len() > 0 => all.push(self),
            None => {}
        }
    }

    /// Adds the cases and testsets of `other` that are not here yet.
    pub fn join(&mut self, other: Self) {
        let known: HashSet<CaseId> = self.cases.iter().cloned().collect();
        self.cases.extend(other.cases.into_iter().filter(|id| !known.contains(id)));
        self.at_corners.extend(other.at_corners);
        self.testsets.extend(other.testsets);
        self.testsets.sort();
        self.testsets.dedup();
    }
}

impl Report {
    /// This run's own failures, and then the earlier ones that it did not repeat.
    pub fn failures(&self) -> Vec<Failures> {
        let failed = || self.cases.iter().filter(|case| case.needs_rerun());
        let mut own = Failures {
            conditions: self.conditions.clone().unwrap_or_else(|| self.conditions_from_again()),
            cases: failed().map(|case| case.id.clone()).collect(),
            at_corners: failed().filter(|case| case.is_from_corner()).map(|case| case.id.clone()).collect(),
            testsets: self.planning_issues.iter().map(|issue| issue.testset.clone()).collect(),
        };
        own.testsets.dedup();
        let mut all = Vec::new();
        own.add_to(&mut all);
        for earlier in &self.not_repeated {
            earlier.clone().add_to(&mut all);
        }
        all
    }

    /// The first release recorded its flags only as the words of the command that shows a case again.
    fn conditions_from_again(&self) -> Conditions {
        let mut conditions = Conditions { platform: self.platform.clone(), seed: self.seed, ..Conditions::default() };
        let mut words = self.again.args.iter().cloned();
        while let Some(word) = words.next() {
            if !word.starts_with("--") {
                conditions.paths.push(word.into());
                continue;
            }
            let value = words.next().unwrap_or_default();
            match word.as_str() {
                "--timeout" => conditions.timeout = value.parse().ok(),
                "--sanitizer" => conditions.sanitizers = value.split(',').map(str::to_owned).collect(),
                "--sanitizer-reporting" => conditions.is_report_only = true,
                "--oracle" => conditions.oracles.push(value),
                "--config-file" => conditions.config_files.push(value.into()),
                "--config" => conditions.config.push(value),
                "--library" => conditions.library = Some(value.into()),
                _ => {}
            }
        }
        conditions
    }
}
