//! A test is one version of a function on one device. It is of one of three kinds, each with its own needs.

use std::path::Path;
use std::sync::Arc;

use super::{Case, CaseId};
use crate::base::{Location, Result};
use crate::config::{CornerRules, Device, PlatformConfig, Sources, VLEN};
use crate::input::testset::{Axis, InterleaveTestset, IsaTestset, KernelTestset, TestsetInfo, Variant};
use crate::spec::{CaseSpec, Point, Signature};
use crate::stimulus::Streams;

pub struct Test {
    pub info: TestInfo,
    pub kind: TestKind,
    pub cases: Vec<Case>,
}

/// What names a test and its cases. The stages that know no plan see no more of a test than this.
#[derive(Clone)]
pub struct TestInfo {
    pub testset: Arc<TestsetInfo>,
    pub variant: Variant,
    pub device: Arc<Device>,
}

pub enum TestKind {
    Kernel(KernelTest),
    Instructions(InstructionTest),
    Interleaving(InterleavingTest),
}

/// A test that calls a C function through the harness.
pub struct KernelTest {
    pub testset: Arc<dyn KernelTestset>,
    /// The test's sweeps, with the values of `--set`.
    pub axes: Vec<Axis>,
    /// The distinct calls that the test's cases make. Each gets a stub.
    pub signatures: Vec<Signature>,
    pub c_reference: Option<CReference>,
    pub python_reference: Option<Arc<Path>>,
    /// The other sites that run the same function. The testset's own oracle comes before those of `--oracle`.
    pub oracles: Vec<Site>,
    /// The rules for those of the test's cases that have corner runs.
    pub corners: CornerRules,
}

/// What must be built for the host to give a test its expected results.
pub struct CReference {
    pub at: Location,
    pub sources: Arc<Sources>,
    pub signatures: Vec<Signature>,
}

/// A test that takes the core from one named state to another.
pub struct InstructionTest {
    pub testset: Arc<IsaTestset>,
    /// The site under test, and then those of `--oracle`.
    pub sites: Vec<Site>,
}

/// A test that single-steps a function, and lets another thread act between the steps.
pub struct InterleavingTest {
    pub testset: Arc<InterleaveTestset>,
    pub site: Site,
}

/// A place where code runs: a device, as one platform has it.
#[derive(Clone)]
pub struct Site {
    pub platform: Arc<PlatformConfig>,
    pub device: Arc<Device>,
}

impl Site {
    /// What messages call the site when it serves as an oracle.
    pub fn name_as_oracle(&self) -> String {
        format!("the oracle {} on {}", self.device.name, self.platform.name)
    }

    /// Adds the site unless `oracles` has it. An oracle that is named twice would give each finding twice.
    pub(super) fn add_to(self, oracles: &mut Vec<Site>) {
        let is_same = |other: &Site| other.platform.name == self.platform.name && other.device.name == self.device.name;
        if !oracles.iter().any(is_same) {
            oracles.push(self);
        }
    }
}

/// `TESTSET:DEVICE:FUNCTION`
pub fn test_name(testset: &str, variant: &Variant) -> String {
    format!("{testset}:{}:{}", variant.device, variant.function)
}

impl TestInfo {
    /// `TESTSET:DEVICE:FUNCTION`
    pub fn name(&self) -> String {
        test_name(&self.testset.id, &self.variant)
    }

    /// The point as the testset knows it. Random data depends on this point alone.
    pub fn without_vlen(&self, point: &Point) -> Point {
        if self.device.vlens.is_empty() { point.clone() } else { point.without_first(VLEN) }
    }

    /// Whether this sweep of the test is the device's vector length.
    pub fn is_vlen(&self, axis: &Axis) -> bool {
        *axis.name == *VLEN && !self.device.vlens.is_empty()
    }

    /// The streams of a kernel's case.
    pub fn streams(&self, seed: u64, point: &Point) -> Streams {
        Streams::new(seed, &self.variant.function, &self.without_vlen(point))
    }

    pub fn case_id(&self, point: &Point) -> CaseId {
        CaseId::from(format!("{}:{point}", self.name()))
    }
}

impl Test {
    pub fn as_kernel(&self) -> Option<&KernelTest> {
        match &self.kind {
            TestKind::Kernel(kernel) => Some(kernel),
            TestKind::Instructions(_) | TestKind::Interleaving(_) => None,
        }
    }

    /// The cases that are not skipped.
    pub fn cases_to_run(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.skip.is_none())
    }

    pub fn has_work(&self) -> bool {
        self.cases_to_run().next().is_some()
    }

    /// Where the test runs, other than as a kernel on the run's own platform.
    pub fn other_sites(&self) -> &[Site] {
        if !self.has_work() {
            return &[];
        }
        match &self.kind {
            TestKind::Kernel(kernel) => &kernel.oracles,
            TestKind::Instructions(instructions) => &instructions.sites,
            TestKind::Interleaving(interleaving) => std::slice::from_ref(&interleaving.site),
        }
    }
}

impl KernelTest {
    /// Gives each case's spec: the one that the plan has kept, or else one that is resolved again.
    pub fn specs(&self, variant: &Variant, cases: &[&Case]) -> Vec<Result<CaseSpec>> {
        let kept: Option<Vec<&CaseSpec>> = cases.iter().map(|case| case.spec.as_deref()).collect();
        if let Some(kept) = kept {
            return kept.into_iter().cloned().map(Ok).collect();
        }
        let points: Vec<&Point> = cases.iter().map(|case| &case.point).collect();
        self.testset.resolve(variant, &points)
    }
}
