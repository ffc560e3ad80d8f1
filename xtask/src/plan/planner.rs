//! Makes a plan: chooses the tests and their points within the plan's limit, and has each test's points admitted.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::RunPlatforms;
use super::contract::{Contract, Replays};
use super::corners::CornerPlanner;
use super::kernel::{self, KeptSpecs};
use super::model::MAX_CASES;
use super::outline::{Expanded, Outline, Rejected};
use super::selection::ChosenPoints;
use super::test::test_name;
use super::{KernelTest, Plan, PlanningIssue, Selection, Test, TestInfo, TestKind, stepped};
use crate::base::{Diagnostic, Result, parallel, text};
use crate::config::{CornerFlags, CornerRules, Device};
use crate::input::testset::{Axis, Testset, Variant};
use crate::spec::Point;

pub struct Planner<'a> {
    pub platforms: RunPlatforms<'a>,
    /// The project's devices, as the run's platform has them.
    pub devices: &'a [Arc<Device>],
    pub corners: &'a CornerFlags,
}

/// The tests of one testset that the selection takes, before their points are admitted.
#[derive(Default)]
struct Outlined {
    outlines: Vec<Outline>,
    errors: Vec<Diagnostic>,
    warnings: Vec<String>,
    /// The names of all of the testset's sweeps, whether or not their tests are taken.
    sweeps: Vec<Arc<str>>,
}

impl Planner<'_> {
    /// `unreadable` are the issues of the testsets that did not load. An error means that the flags are wrong.
    pub fn plan(&self, selection: &Selection, testsets: &[Testset], unreadable: Vec<PlanningIssue>) -> Result<Plan> {
        let mut plan = Plan { issues: unreadable, is_partial: selection.is_partial(), ..Plan::default() };
        let mut room = MAX_CASES;
        let mut sweeps = BTreeSet::new();
        let mut outlines = Vec::new();
        for testset in testsets {
            let outlined = self.outline(selection, testset, &mut room)?;
            sweeps.extend(outlined.sweeps);
            plan.warnings.extend(outlined.warnings);
            for diagnostic in outlined.errors {
                plan.issues.push(PlanningIssue { testset: testset.info().id.clone(), diagnostic });
            }
            outlines.push(outlined.outlines);
        }
        // A flag that matches nothing is a mistake, unless what it means may be in a testset that was not read.
        if plan.issues.is_empty() && !selection.is_partial() {
            check_overrides(selection, &sweeps)?;
            check_case_ids(selection, testsets)?;
            check_replayed_ids(selection, outlines.iter().flatten(), &plan.warnings)?;
            plan.warnings.extend(warn_of_unused_device(selection, testsets));
        }

        let kept = KeptSpecs::default();
        let expand_testset = |(testset, outlines): (&Testset, Vec<Outline>)| -> Vec<Expanded> {
            parallel::map(outlines, |outline| self.expand(testset, outline, &kept))
        };
        let expanded: Vec<Vec<Expanded>> = parallel::map(testsets.iter().zip(outlines), expand_testset);
        for (testset, tests) in testsets.iter().zip(expanded) {
            let rejected = tests.iter().flat_map(|test| &test.rejected);
            plan.issues.extend(summarise(&testset.info().id, rejected));
            plan.tests.extend(tests.into_iter().filter_map(|expanded| expanded.test));
        }
        let named = &selection.with_all_corners;
        for test in &mut plan.tests {
            self.plan_corners(test, |info, point| !named.is_empty() && named.contains(&info.case_id(point)));
        }
        let loose_bounds = plan.tests.iter().filter_map(kernel::warn_of_loose_bound);
        for warning in loose_bounds.chain(plan.tests.iter().filter_map(kernel::warn_of_idle_oracle)) {
            if !plan.warnings.contains(&warning) {
                plan.warnings.push(warning);
            }
        }
        plan.issues.sort_by(|a, b| a.testset.cmp(&b.testset));
        number_cases(&mut plan.tests);
        Ok(plan)
    }

    /// Plans a kernel test again, with other points than its sweeps list. Points that cannot be planned are left out.
    pub fn plan_points(&self, info: &TestInfo, test: &KernelTest, points: &[Point]) -> Plan {
        let points = ChosenPoints::Listed(points.iter().map(|point| (point.clone(), None)).collect());
        let outline = Outline { info: info.clone(), axes: test.axes.clone(), points, replays: Vec::new() };
        let expanded = kernel::expand(&self.platforms, &test.testset, outline, &KeptSpecs::default());
        let mut tests = Vec::from_iter(expanded.test);
        for test in &mut tests {
            self.plan_corners(test, |_, _| true);
        }
        number_cases(&mut tests);
        Plan { tests, ..Plan::default() }
    }

    /// Chooses the cases that get corner runs. `is_named` says which cases were asked for by themselves.
    fn plan_corners(&self, test: &mut Test, is_named: impl Fn(&TestInfo, &Point) -> bool) {
        let TestKind::Kernel(kernel) = &mut test.kind else { return };
        let of_project = &self.platforms.project.corners;
        let Some(rules) = CornerRules::new(self.corners, of_project, kernel.testset.corner_settings()) else { return };
        kernel.corners = rules;
        let planner =
            CornerPlanner { flags: self.corners, platform: self.platforms.platform, info: &test.info, test: kernel };
        planner.choose_some(&mut test.cases);
        for case in test.cases.iter_mut().filter(|case| is_named(&test.info, &case.point)) {
            planner.give_whole_budget(case);
        }
    }

    /// Chooses the points of a testset's tests. `room` is the number of cases that the plan can still take.
    fn outline(&self, selection: &Selection, testset: &Testset, room: &mut u128) -> Result<Outlined> {
        let info = testset.info();
        let mut outlined = Outlined::default();
        for variant in &info.variants {
            let axes = testset.axes(variant);
            outlined.sweeps.extend(axes.iter().flatten().map(|axis| axis.name.clone()));
            if !selection.takes(variant) {
                continue;
            }
            let mut axes = match axes {
                Ok(axes) => axes,
                Err(error) => {
                    outlined.errors.push(error);
                    continue;
                }
            };
            let replays = replays(selection, testset, variant, &axes);
            outlined.errors.extend(replays.errors);
            outlined.warnings.extend(replays.warnings);
            selection.apply_overrides(&mut axes);
            let points = choose_points(selection, testset, variant, &axes)?;
            let Some(points) = points.filter(|points| points.count() <= *room) else {
                let error = info.at.error(format!("these sweeps take the plan past its limit of {MAX_CASES} cases"));
                outlined.errors.push(error.hint("shorten them, or pass --max-samples"));
                outlined.outlines.clear();
                break;
            };
            *room -= points.count();
            let info = TestInfo { testset: info.clone(), variant: variant.clone(), device: self.device_of(variant) };
            outlined.outlines.push(Outline { info, axes, points, replays: replays.points });
        }
        if let Testset::Kernel(kernel) = testset
            && let Some(at) = kernel.condition_at()
            && selection.takes_everything()
            && outlined.errors.is_empty()
            && outlined.outlines.iter().all(|outline| outline.points.count() == 0)
        {
            outlined.errors.push(at.error("this condition rules out every case of the sweeps"));
        }
        outlined.errors.dedup_by(|a, b| a.message == b.message);
        Ok(outlined)
    }

    fn device_of(&self, variant: &Variant) -> Arc<Device> {
        self.devices.iter().find(|device| device.name == variant.device).unwrap_or(&self.devices[0]).clone()
    }

    fn expand(&self, testset: &Testset, outline: Outline, kept: &KeptSpecs) -> Expanded {
        match testset {
            Testset::Kernel(testset) => kernel::expand(&self.platforms, testset, outline, kept),
            Testset::Instructions(testset) => stepped::expand_instructions(&self.platforms, testset, outline),
            Testset::Interleaving(testset) => stepped::expand_interleaving(&self.platforms, testset, outline),
        }
    }
}

/// Gives `None` where the sweeps have more points than can be numbered.
fn choose_points(
    selection: &Selection,
    testset: &Testset,
    variant: &Variant,
    axes: &[Axis],
) -> Result<Option<ChosenPoints>> {
    let id = &testset.info().id;
    let contract = match testset {
        Testset::Kernel(kernel) if kernel.condition_at().is_some() => {
            Some(Contract { testset: &**kernel, variant, axes })
        }
        _ => None,
    };
    if selection.takes_whole(id) {
        return Ok(contract.map_or_else(|| selection.choose(axes), |contract| contract.choose(selection)));
    }
    let mut points = selection.named_points(&test_name(id, variant), axes).map_err(Diagnostic::new)?;
    if let Some(contract) = contract {
        let mut named: Vec<Point> =
            (0..points.count().min(MAX_CASES) as usize).map(|at| points.get(axes, at).0).collect();
        // A case that the user has named gets an error instead.
        named.retain(|point| selection.cases_must_exist || !contract.testset.rules_out(variant, point));
        points = ChosenPoints::Listed(named.into_iter().map(|point| (point, None)).collect());
    }
    Ok(Some(points))
}

/// The saved inputs of one test that the selection takes. `--sample` takes none, since they have no numbers.
fn replays(selection: &Selection, testset: &Testset, variant: &Variant, axes: &[Axis]) -> Replays {
    let Testset::Kernel(kernel) = testset else { return Replays::default() };
    let id = &testset.info().id;
    let takes_all = selection.takes_whole(id) && selection.sample.is_none();
    let is_named = |point: &Point| {
        let case_id = format!("{}:{point}", test_name(id, variant));
        selection.cases.iter().flatten().any(|named| named.as_str() == case_id)
    };
    Contract { testset: &**kernel, variant, axes }.replays(|point| takes_all || is_named(point))
}

/// Every `--case` that names an input of `fuzz` must find that input. `warnings` say which inputs are ruled out.
fn check_replayed_ids<'a>(
    selection: &Selection,
    outlines: impl Iterator<Item = &'a Outline> + Clone,
    warnings: &[String],
) -> Result<()> {
    for id in selection.cases.iter().flatten().filter(|id| id.replays_fuzz_input()) {
        let has_it = |outline: &Outline| outline.replays.iter().any(|point| outline.info.case_id(point) == *id);
        if !outlines.clone().any(has_it) {
            let why = warnings.first().map_or("no such input is saved, or was found by `fuzz` here", String::as_str);
            return Err(Diagnostic::new(format!("{id}: {why}")));
        }
    }
    Ok(())
}

fn number_cases(tests: &mut [Test]) {
    for (position, case) in tests.iter_mut().flat_map(|test| &mut test.cases).enumerate() {
        case.position = position;
    }
}

/// `--device` chooses among the devices that the testsets name, and a user may expect it to add one.
fn warn_of_unused_device(selection: &Selection, testsets: &[Testset]) -> Option<String> {
    let pattern = selection.device.as_ref()?;
    let variants = testsets.iter().flat_map(|testset| &testset.info().variants);
    let used: BTreeSet<&str> = variants.map(|variant| variant.device.as_str()).collect();
    if used.is_empty() || used.iter().any(|device| pattern.is_match(device)) {
        return None;
    }
    Some(format!(
        "no testset runs on a device that matches `{pattern}`, only on {}; \
         add the device to the `devices` of a testset, or of crosscheck.toml",
        text::join(&used, " and ")
    ))
}

/// Every `--set` must name a sweep of some testset.
fn check_overrides(selection: &Selection, sweeps: &BTreeSet<Arc<str>>) -> Result<()> {
    for name in selection.overrides.iter().map(|chosen| chosen.name.as_str()) {
        if !sweeps.contains(name) {
            let error = Diagnostic::new(format!("--set {name}: no testset has a sweep named `{name}`"));
            return Err(error.suggest(name, sweeps));
        }
    }
    Ok(())
}

/// Every `--case` must name a test of some testset.
fn check_case_ids(selection: &Selection, testsets: &[Testset]) -> Result<()> {
    let mut test_names = Vec::new();
    for info in testsets.iter().map(Testset::info) {
        test_names.extend(info.variants.iter().map(|variant| test_name(&info.id, variant)));
    }
    for id in selection.cases.iter().flatten() {
        if !test_names.iter().any(|name| id.params_in(name).is_some()) {
            let error = Diagnostic::new(format!("{id}: there is no such test"));
            return Err(error.hint("an id is TESTSET:DEVICE:FUNCTION:PARAMS, as `list` prints it"));
        }
    }
    Ok(())
}

/// Gives one issue for each place in a testset's file, however many cases that place spoils.
fn summarise<'a>(testset: &str, rejected: impl Iterator<Item = &'a Rejected>) -> Vec<PlanningIssue> {
    let place = |rejected: &Rejected| rejected.diagnostic.at.as_ref().map(|at| at.span.clone());
    let mut groups: Vec<(&Rejected, usize)> = Vec::new();
    for one in rejected {
        match groups.iter_mut().find(|(first, _)| place(first) == place(one)) {
            Some((_, more)) => *more += 1,
            None => groups.push((one, 0)),
        }
    }
    let mut issues = Vec::new();
    for (first, more) in groups {
        let others = if more == 0 { String::new() } else { format!(" and {}", text::count(more, "more case")) };
        let mut diagnostic = first.diagnostic.clone();
        diagnostic.message += &format!(" (in {}{others})", first.case_id);
        issues.push(PlanningIssue { testset: testset.to_owned(), diagnostic });
    }
    issues
}
