//! What a run will do.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::{Diagnostic, FindingKind, Location, Result};
use crate::config::{Device, KnownFailure, PlatformConfig, Sources};
use crate::spec::{CaseSpec, Point, Signature};
use crate::testset::{Kind, Testset, Variant};

#[derive(Default)]
pub struct Plan {
    pub tests: Vec<Test>,
    pub issues: Vec<PlanningIssue>,
    /// Where it is a shard: which, and what it is a part of.
    pub shard: Option<(super::Shard, super::Whole)>,
    /// Whether an earlier run has chosen its cases, so that it may lack those which a flag is meant for.
    pub is_partial: bool,
    /// What planning has found that fails nothing.
    pub warnings: Vec<String>,
    /// Whether `--shard` has taken away a case that runs.
    pub others_have_work: bool,
}

impl Plan {
    pub fn case_count(&self) -> usize {
        self.tests.iter().map(|test| test.cases.len()).sum()
    }
}

/// Something wrong with a testset, which keeps some or all of its cases out of the plan.
#[derive(Debug, Clone)]
pub struct PlanningIssue {
    pub testset: String,
    pub diagnostic: Diagnostic,
}

impl PlanningIssue {
    /// The project's reason for accepting it.
    pub fn excuse<'a>(&self, known_failures: &'a [KnownFailure], platform: &str) -> Option<&'a str> {
        let covers = |known: &&KnownFailure| {
            known.kinds.contains(&FindingKind::Planning) && known.covers(&self.testset, platform)
        };
        known_failures.iter().find(covers).map(|known| known.reason.as_str())
    }
}

/// One version of a function on one device.
pub struct Test {
    pub testset: Arc<dyn Testset>,
    pub variant: Variant,
    pub device: Arc<Device>,
    pub cases: Vec<Case>,
    /// The distinct calls that its cases make.
    pub signatures: Vec<Signature>,
    pub c_reference: Option<CReference>,
    /// Its reference, where that is Python.
    pub script: Option<Arc<std::path::Path>>,
    pub oracles: Vec<Oracle>,
    /// What runs an instruction test or an interleaving test: the platform, or its twin behind a gdb stub.
    pub stepper: Option<Oracle>,
}

/// Another place where the same function runs.
#[derive(Clone)]
pub struct Oracle {
    pub platform: Arc<PlatformConfig>,
    pub device: Arc<Device>,
}

impl fmt::Display for Oracle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the oracle {} on {}", self.device.name, self.platform.name)
    }
}

/// What must be built for the host to give a test its expected results.
pub struct CReference {
    pub at: Location,
    pub sources: Arc<Sources>,
    pub signatures: Vec<Signature>,
}

pub struct Case {
    pub point: Point,
    /// A plan keeps only so many. The rest are resolved again a few at a time, so memory stays small.
    pub spec: Option<Box<CaseSpec>>,
    /// Its number among the test's cases, unless it lies outside the sweep.
    pub sample: Option<u64>,
    pub skip: Option<Skip>,
    /// A rough count of instructions, to share out the work.
    pub cost: u64,
}

impl Test {
    /// `TESTSET:DEVICE:FUNCTION`
    pub fn name(&self) -> String {
        test_name(&self.testset.info().id, &self.variant)
    }

    pub fn case_id(&self, case: &Case) -> CaseId {
        CaseId(format!("{}:{}", self.name(), case.point))
    }

    /// One for each of these cases.
    pub fn specs(&self, cases: &[&Case]) -> Vec<Result<CaseSpec>> {
        let kept = cases.iter().map(|case| case.spec.as_deref().cloned().map(Ok)).collect::<Option<_>>();
        kept.unwrap_or_else(|| {
            self.testset.resolve(&self.variant, &cases.iter().map(|case| &case.point).collect::<Vec<_>>())
        })
    }

    /// Whether it calls a kernel. The other kinds of test build and run by themselves.
    pub fn has_work(&self) -> bool {
        self.has_work_of(Kind::Kernel)
    }

    /// Where it runs, other than as a kernel on the run's own platform.
    pub fn elsewhere(&self) -> impl Iterator<Item = &Oracle> {
        let runs = self.has_work_of(self.testset.info().kind);
        self.stepper.iter().chain(&self.oracles).filter(move |_| runs)
    }

    pub fn has_work_of(&self, kind: Kind) -> bool {
        self.testset.info().kind == kind && self.cases.iter().any(|case| case.skip.is_none())
    }
}

pub fn test_name(testset: &str, variant: &Variant) -> String {
    format!("{testset}:{}:{}", variant.device, variant.function)
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CaseId(String);

impl CaseId {
    pub fn as_str(&self) -> &str {
        &self.0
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    pub reason: SkipReason,
    pub message: Arc<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    /// The device or platform lacks something that the testset requires.
    Requires,
    /// The case asks for more cores than the device has.
    Cores,
    /// The oracle is the very platform and device that the case runs on.
    OwnOracle,
    /// The platform cannot run this kind of test.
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
