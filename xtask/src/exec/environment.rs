//! What all the executors of a run share.

use std::time::Duration;

use super::{StrengthRecorder, Verdicts};
use crate::config::Sanitizers;
use crate::coverage::Recorder;
use crate::plan::TestInfo;
use crate::platform::{Observer, Platform, Platforms};
use crate::reference::PythonReferences;
use crate::spec::Point;

/// A case that is known to hang gets one part in this many of the time limit.
const KNOWN_HANG_DIVISOR: u32 = 10;

/// The user's choices for how cases run.
#[derive(Clone)]
pub struct RunOptions {
    /// The seed of all random inputs.
    pub seed: u64,
    /// How long one case may take.
    pub timeout: Duration,
    /// How long a reference may take for one case.
    pub reference_timeout: Duration,
    pub sanitizers: Sanitizers,
    /// Whether each result gets its [`super::CaseResult::key_of_results`].
    pub keys_results: bool,
}

#[derive(Clone)]
pub struct Environment<'a> {
    /// The platform that runs the kernels under test.
    pub platform: &'a Platform<'a>,
    /// Every platform of the run, the host and the oracles among them.
    pub platforms: &'a Platforms<'a>,
    pub python: &'a PythonReferences<'a>,
    pub verdicts: Verdicts<'a>,
    pub options: RunOptions,
    /// The observer watches each judged run. It is absent where the run has no use for one, or cannot have one.
    pub observer: Option<&'a Observer>,
    /// Under `--coverage`, every run of a case adds its blocks here.
    pub coverage: Option<&'a Recorder>,
    /// In a run of whole tests, every run of a case adds to its test's strength here.
    pub strengths: Option<&'a StrengthRecorder>,
}

impl Environment<'_> {
    /// How long one case may take. A case that is known to hang is not waited for as long as the others.
    pub fn timeout(&self, test: &TestInfo, point: &Point) -> Duration {
        if self.verdicts.is_known_to_hang(test, point) {
            self.options.timeout / KNOWN_HANG_DIVISOR
        } else {
            self.options.timeout
        }
    }
}
