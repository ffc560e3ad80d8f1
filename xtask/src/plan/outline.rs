//! A test between the two steps of planning: its points are chosen, and then each is admitted or rejected.

use super::selection::ChosenPoints;
use super::{Case, Skip, SkipReason, Test, TestInfo, TestKind};
use crate::base::{Diagnostic, Result};
use crate::config::{Device, Feature, PlatformConfig};
use crate::input::testset::Axis;
use crate::spec::Point;

/// A test whose points are chosen but not yet resolved.
pub struct Outline {
    pub info: TestInfo,
    pub axes: Vec<Axis>,
    pub points: ChosenPoints,
    /// The points that replay saved inputs. They follow the others.
    pub replays: Vec<Point>,
}

impl Outline {
    pub fn case_count(&self) -> usize {
        self.points.count() as usize + self.replays.len()
    }

    pub fn case(&self, index: usize) -> Case {
        if let Some(replay) = index.checked_sub(self.points.count() as usize) {
            return Case::new(self.replays[replay].clone(), None);
        }
        let (point, sample) = self.points.get(&self.axes, index);
        Case::new(point, sample)
    }
}

/// A point that could not be planned.
pub struct Rejected {
    pub case_id: String,
    pub diagnostic: Diagnostic,
}

/// The cases of one test, sorted into those that are admitted and those that are rejected.
#[derive(Default)]
pub struct Admission {
    pub cases: Vec<Case>,
    pub rejected: Vec<Rejected>,
}

/// What has become of an outline.
pub struct Expanded {
    /// The test is absent where none of its cases is admitted.
    pub test: Option<Test>,
    pub rejected: Vec<Rejected>,
}

impl Admission {
    /// Adds a case, which `check` admits unless it is an error.
    pub fn add(&mut self, info: &TestInfo, case: Case, check: Result<()>) {
        match check {
            Ok(()) => self.cases.push(case),
            Err(diagnostic) => {
                self.rejected.push(Rejected { case_id: info.case_id(&case.point).to_string(), diagnostic });
            }
        }
    }

    pub fn append(&mut self, later: Self) {
        self.cases.extend(later.cases);
        self.rejected.extend(later.rejected);
    }

    pub fn into_test(self, info: TestInfo, kind: TestKind) -> Expanded {
        let test = if self.cases.is_empty() { None } else { Some(Test { info, kind, cases: self.cases }) };
        Expanded { test, rejected: self.rejected }
    }
}

/// The skip of a case that requires what its device lacks.
pub fn lacks(feature: Feature, platform: &PlatformConfig, device: &Device) -> Skip {
    let message = format!("requires {}, which {} on {} lacks", feature.name(), device.name, platform.name);
    SkipReason::Requires.because(message)
}
