//! What the user has asked for, as plain data. docs/command-line.md explains the flag behind each field.

use std::path::PathBuf;
use std::time::Duration;

use regex::Regex;

use crate::config::{CornerFlags, Sanitizers};
use crate::plan::{CaseId, Override, Shard};
use crate::report::Failures;

/// How long one case may take, unless the user says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// In a search, a reference gets one part in this many of the time limit.
pub(super) const SEARCH_TIMEOUT_DIVISOR: u32 = 10;

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// Where to look for testsets. Without any path, the settings or the current folder decide.
    pub paths: Vec<PathBuf>,
    pub choice: CaseChoice,
    pub setup: Setup,
    pub run: RunChoice,
}

/// Which cases of the testsets are taken.
#[derive(Debug, Clone, Default)]
pub struct CaseChoice {
    pub function: Option<Regex>,
    pub device: Option<Regex>,
    pub cases: Vec<CaseId>,
    pub sample: Option<u64>,
    pub max_samples: Option<u64>,
    pub overrides: Vec<Override>,
    pub shard: Option<Shard>,
    /// The failures that `--rerun-failed` has chosen.
    pub earlier_failures: Option<Failures>,
}

/// What the cases are built for and with.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    pub platform: Option<String>,
    pub oracles: Vec<String>,
    pub sanitizers: Vec<Sanitizers>,
    /// Whether the sanitizers' findings are only listed, and leave the verdicts alone.
    pub is_report_only: bool,
    pub jobs: Option<usize>,
    /// The folder of the reports.
    pub out: Option<PathBuf>,
    /// The values of `--config`, each as `KEY=VALUE`.
    pub config: Vec<String>,
    pub config_files: Vec<PathBuf>,
    /// The archives that stand in for the library's sources.
    pub libraries: Vec<PathBuf>,
    /// The flags that `TFLAGS` adds to the library's.
    pub tflags: Option<String>,
    pub install_tools: bool,
}

/// How the cases run.
#[derive(Debug, Clone)]
pub struct RunChoice {
    pub seed: Option<u64>,
    pub timeout: Duration,
    pub fail_fast: bool,
    pub no_counters: bool,
    pub coverage: bool,
    /// Whether the run keeps the order of all blocks, for the command `profile`.
    pub profile: bool,
    /// Whether the platform's RTL cores are built to write waveforms, for `debug --waves`.
    pub waves: bool,
    pub corners: CornerFlags,
    pub search: Option<SearchKind>,
}

/// The commands that make up cases as they go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SearchKind {
    Fuzz,
    Mutate,
}

impl Default for RunChoice {
    fn default() -> Self {
        Self {
            seed: None,
            timeout: DEFAULT_TIMEOUT,
            fail_fast: false,
            no_counters: false,
            coverage: false,
            profile: false,
            waves: false,
            corners: CornerFlags::default(),
            search: None,
        }
    }
}

impl RunChoice {
    /// A search discards an input on which the reference hangs, and does not wait long for that.
    pub fn reference_timeout(&self) -> Duration {
        if self.search == Some(SearchKind::Fuzz) { self.timeout / SEARCH_TIMEOUT_DIVISOR } else { self.timeout }
    }

    /// The time limit in seconds, unless it is the default.
    pub fn chosen_timeout(&self) -> Option<f64> {
        (self.timeout != DEFAULT_TIMEOUT).then_some(self.timeout.as_secs_f64())
    }
}

impl Request {
    /// The seed that the user has given, or else that of the failures which are repeated, or else 0.
    pub fn seed(&self) -> u64 {
        let earlier = self.choice.earlier_failures.as_ref().map(|failures| failures.conditions.seed);
        self.run.seed.or(earlier).unwrap_or(0)
    }
}
