//! Chooses the tests and their points, within the limit of a plan.

use std::sync::Arc;

use rayon::prelude::*;

use super::expand::{Outline, Rejected};
use super::model::test_name;
use super::selection::{MAX_CASES, params_of};
use super::{Plan, PlanningIssue, Selection, Test};
use crate::base::{Diagnostic, Result, text};
use crate::config::{Device, PlatformConfig, Project};
use crate::testset::Testset;

pub struct Planner<'a> {
    pub platform: &'a PlatformConfig,
    pub devices: &'a [Arc<Device>],
    pub selection: &'a Selection,
    /// The platforms of `--oracle`.
    pub oracles: &'a [String],
    pub project: &'a Project,
}

impl Planner<'_> {
    /// `unreadable` are the testsets that did not load. An error means that the flags are wrong.
    pub fn plan(&self, testsets: &[Arc<dyn Testset>], unreadable: Vec<PlanningIssue>) -> Result<Plan> {
        let mut plan = Plan { issues: unreadable, is_partial: self.selection.is_partial(), ..Plan::default() };
        let (mut outlines, mut room) = (Vec::new(), MAX_CASES);
        let mut sweeps: Vec<Arc<str>> = Vec::new();
        for testset in testsets {
            let info = testset.info();
            let mut errors: Vec<Diagnostic> = Vec::new();
            for variant in &info.variants {
                let mut axes = match testset.axes(variant) {
                    Ok(axes) => axes,
                    Err(error) => {
                        errors.extend(self.selection.takes(variant).then_some(error));
                        continue;
                    }
                };
                sweeps.extend(axes.iter().map(|axis| axis.name.clone()));
                if !self.selection.takes(variant) {
                    continue;
                }
                self.selection.apply_overrides(&mut axes);
                let chosen = if self.selection.takes_whole(&info.id) {
                    self.selection.choose(&axes)
                } else {
                    Some(self.selection.named_points(&test_name(&info.id, variant), &axes).map_err(Diagnostic::new)?)
                };
                match chosen.filter(|chosen| chosen.count() <= room) {
                    Some(chosen) => {
                        room -= chosen.count();
                        outlines.push(Outline { testset: testset.clone(), variant: variant.clone(), axes, chosen });
                    }
                    None => {
                        errors.push(
                            (info.at.error(format!("these sweeps take the plan past its limit of {MAX_CASES} cases")))
                                .hint("shorten them, or pass --max-samples"),
                        );
                        outlines.retain(|outline| outline.testset.info().id != info.id);
                        break;
                    }
                }
            }
            errors.dedup_by(|a, b| a.message == b.message);
            plan.issues
                .extend(errors.into_iter().map(|diagnostic| PlanningIssue { testset: info.id.clone(), diagnostic }));
        }
        self.check_flags(testsets, sweeps, &plan.issues)?;

        let kept = 0.into();
        let planned: Vec<(Test, Vec<Rejected>)> =
            outlines.into_par_iter().map(|outline| self.expand(outline, &kept)).collect();
        for of_testset in planned.chunk_by(|(a, _), (b, _)| Arc::ptr_eq(&a.testset, &b.testset)) {
            let rejected = of_testset.iter().flat_map(|(_, rejected)| rejected);
            plan.issues.extend(summarise(&of_testset[0].0.testset.info().id, rejected));
        }
        plan.tests = planned.into_iter().map(|(test, _)| test).filter(|test| !test.cases.is_empty()).collect();
        plan.issues.sort_by(|a, b| a.testset.cmp(&b.testset));
        Ok(plan)
    }

    /// A flag that matches nothing is a mistake, unless what it means may be in a testset that is broken.
    fn check_flags(
        &self,
        testsets: &[Arc<dyn Testset>],
        mut sweeps: Vec<Arc<str>>,
        issues: &[PlanningIssue],
    ) -> Result<()> {
        if !issues.is_empty() || self.selection.is_partial() {
            return Ok(());
        }
        sweeps.sort();
        sweeps.dedup();
        if let Some(name) = self
            .selection
            .overrides
            .iter()
            .map(|set| &set.name)
            .find(|name| !sweeps.iter().any(|known| **known == ***name))
        {
            return Err(
                Diagnostic::new(format!("--set {name}: no testset has a sweep named `{name}`")).suggest(name, &sweeps)
            );
        }
        let infos = testsets.iter().map(|testset| testset.info());
        let tests: Vec<String> =
            infos.flat_map(|info| info.variants.iter().map(|variant| test_name(&info.id, variant))).collect();
        let mut ids = self.selection.cases.iter().flatten().filter(|_| self.selection.cases_must_exist);
        match ids.find(|id| !tests.iter().any(|test| params_of(id, test).is_some())) {
            Some(id) => Err(Diagnostic::new(format!("{id}: there is no such test"))
                .hint("an id is TESTSET:DEVICE:FUNCTION:PARAMS, as `list` prints it")),
            None => Ok(()),
        }
    }
}

/// One issue for each place in the file, however many cases it spoils.
fn summarise<'a>(testset: &str, rejected: impl Iterator<Item = &'a Rejected>) -> Vec<PlanningIssue> {
    let place = |rejected: &Rejected| rejected.diagnostic.at.as_ref().map(|at| at.span.clone());
    let mut groups: Vec<(&Rejected, usize)> = Vec::new();
    for one in rejected {
        match groups.iter_mut().find(|(first, _)| place(first) == place(one)) {
            Some((_, more)) => *more += 1,
            None => groups.push((one, 0)),
        }
    }
    let issue = |(first, more): (&Rejected, usize)| {
        let mut diagnostic = first.diagnostic.clone();
        let others = if more == 0 { String::new() } else { format!(" and {}", text::count(more, "more case")) };
        diagnostic.message += &format!(" (in {}{others})", first.case_id);
        PlanningIssue { testset: testset.to_owned(), diagnostic }
    };
    groups.into_iter().map(issue).collect()
}
