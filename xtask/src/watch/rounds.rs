//! The rounds of `watch`. Each runs what the saved files affect, and joins its results with those that still hold.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::needs::Needs;
use crate::base::output::say;
use crate::base::{Result, files, text};
use crate::exec::CaseResult;
use crate::plan::Plan;
use crate::report::{Observations, Report, known_tallies, summary, tally};
use crate::workspace::{self, Executed, Request, Workspace};

/// A line names at most this many of the files that were saved.
const NAMED_FILES: usize = 3;

pub enum Round {
    Ran,
    /// The saved files affect no test, or the round was interrupted.
    NothingToRun,
}

pub struct Rounds {
    /// The latest result of every case.
    pub report: Report,
    request: Request,
    needs: Needs,
    /// Every testset's file, by the testset's id.
    testsets: BTreeMap<String, PathBuf>,
    /// The library's sources.
    library: Vec<PathBuf>,
    /// What the last run of everything has noticed, apart from building.
    observations: Observations,
    /// The warnings of each test's latest build, by the test's name.
    build_warnings: BTreeMap<String, Vec<String>>,
    /// Whether the reports on the disk are of files that have changed since.
    is_behind: Arc<AtomicBool>,
}

/// What a round that runs only some tests has read again.
struct Partial {
    /// The ids of the testsets that were read again, or that are gone.
    testsets: BTreeSet<String>,
    /// The tests of those testsets, each with its place in the plan.
    order: HashMap<String, usize>,
    /// The names of those tests that run.
    affected: HashSet<String>,
}

impl Partial {
    /// Whether a test was read again and does not run, so that its earlier results stand.
    fn keeps(&self, test: &str) -> bool {
        self.order.contains_key(test) && !self.affected.contains(test)
    }

    fn still_holds(&self, earlier: &CaseResult) -> bool {
        let test = earlier.test_name();
        if self.testsets.contains(&earlier.testset) { self.keeps(&test) } else { !self.affected.contains(&test) }
    }
}

impl Rounds {
    pub fn new(request: Request, is_behind: Arc<AtomicBool>) -> Self {
        Self {
            report: Report::default(),
            request,
            needs: Needs::default(),
            testsets: BTreeMap::new(),
            library: Vec::new(),
            observations: Observations::default(),
            build_warnings: BTreeMap::new(),
            is_behind,
        }
    }

    /// The folders of all the files that the tests depend on.
    pub fn folders(&self) -> BTreeSet<&Path> {
        self.needs.folders()
    }

    /// Runs what the `saved` files affect, or with `None` everything.
    pub fn run(&mut self, saved: Option<&BTreeSet<PathBuf>>) -> Result<Round> {
        let started = Instant::now();
        let workspace = Workspace::open(&self.request)?;
        let earlier_library = std::mem::replace(&mut self.library, workspace.project.library.files.clone());
        let found = workspace.discover()?.into_iter().map(|found| (found.id, found.path)).collect();
        let earlier_testsets = std::mem::replace(&mut self.testsets, found);

        // A source that comes or goes may change which file defines any function.
        let is_same_library = earlier_library == self.library;
        let round = match saved {
            Some(saved) if is_same_library && !has_settings(&workspace, saved) => {
                self.run_affected(&workspace, saved, &earlier_testsets)?
            }
            _ => self.run_everything(&workspace)?,
        };
        if let Round::Ran = round {
            self.say_totals(started);
        }
        Ok(round)
    }

    fn run_everything(&mut self, workspace: &Workspace) -> Result<Round> {
        self.is_behind.store(true, Ordering::Relaxed);
        let plan = workspace::plan(workspace)?;
        let Some(executed) = execute(workspace, &plan)? else { return Ok(Round::NothingToRun) };
        self.needs = Needs::default();
        self.needs.learn(&executed.built, &executed.python_inputs, &workspace.project.root);
        self.build_warnings = executed.built.warnings();
        let of_planning = workspace::warnings_of(&plan, &BTreeMap::new());
        let strengths = executed.strengths;
        self.observations = Observations { unread_config: executed.unread_config, strengths, ..of_planning };
        self.report = executed.report;
        Ok(Round::Ran)
    }

    fn run_affected(
        &mut self,
        workspace: &Workspace,
        saved: &BTreeSet<PathBuf>,
        earlier_testsets: &BTreeMap<String, PathBuf>,
    ) -> Result<Round> {
        let testsets = self.touched_testsets(saved, earlier_testsets);
        if testsets.is_empty() {
            return Ok(Round::NothingToRun);
        }
        self.is_behind.store(true, Ordering::Relaxed);
        let mut plan = workspace::plan_testsets(workspace, testsets.iter().cloned().collect())?;
        let order = plan.tests.iter().map(|test| test.info.name()).zip(0..).collect();
        plan.tests.retain(|test| self.needs.affects(&test.info, saved));
        let partial = Partial { testsets, order, affected: plan.tests.iter().map(|test| test.info.name()).collect() };
        let names = saved.iter().filter(|file| file.exists()).take(NAMED_FILES).map(|file| workspace.shown(file));
        let names = text::printable(&text::join(names, ", "));
        say(format!("\nchanged: {names}; running {}", text::count(partial.affected.len(), "test")));

        let Some(executed) = execute(workspace, &plan)? else { return Ok(Round::NothingToRun) };
        for testset in &partial.testsets {
            self.needs.forget(testset, |test| partial.keeps(test));
        }
        self.needs.learn(&executed.built, &executed.python_inputs, &workspace.project.root);
        self.build_warnings.extend(executed.built.warnings());
        self.observations.strengths.retain(|test, _| !partial.affected.contains(test));
        self.observations.strengths.extend(executed.strengths);
        self.join(workspace, executed.report, &partial);
        Ok(Round::Ran)
    }

    /// The ids of the testsets that depend on a saved file, that were saved themselves, or that have come or gone.
    fn touched_testsets(&self, saved: &BTreeSet<PathBuf>, earlier: &BTreeMap<String, PathBuf>) -> BTreeSet<String> {
        let mut touched = self.needs.testsets(saved);
        for (id, file) in &self.testsets {
            if saved.contains(file) || !earlier.contains_key(id) {
                touched.insert(id.clone());
            }
        }
        touched.extend(earlier.keys().filter(|id| !self.testsets.contains_key(*id)).cloned());
        touched
    }

    /// Makes `report` the latest, with those of the earlier results that still hold among its own.
    fn join(&mut self, workspace: &Workspace, mut report: Report, partial: &Partial) {
        let mut earlier = std::mem::take(&mut self.report);
        earlier.cases.retain(|case| partial.still_holds(case));
        report.cases.extend(earlier.cases);
        report.cases.sort_by_cached_key(|case| (case.testset.clone(), partial.order.get(&case.test_name()).copied()));

        earlier.planning_issues.retain(|issue| !partial.testsets.contains(&issue.testset));
        earlier.planning_issues.retain(|issue| !report.planning_issues.contains(issue));
        report.planning_issues.extend(earlier.planning_issues);
        report.planning_issues.sort_by(|a, b| a.testset.cmp(&b.testset));

        report.compilers = earlier.compilers.into_iter().chain(report.compilers).collect();
        report.defined_in = earlier.defined_in.into_iter().chain(report.defined_in).collect();
        report.uncovered = None;

        let tests: HashSet<String> = report.cases.iter().map(CaseResult::test_name).collect();
        self.build_warnings.retain(|test, _| tests.contains(test));
        let mut observations = self.observations.clone();
        observations.warnings.extend(self.build_warnings.values().flatten().cloned());
        observations.known_failures = known_tallies(&workspace.project.known_failures, &report.platform, &report.cases);
        report.warnings = observations.all_warnings(&report.cases);
        self.report = report.completed();
    }

    fn say_totals(&self, started: Instant) {
        let seconds = started.elapsed().as_secs_f64();
        let mut line = format!("took {seconds:.2} s; in all: {}", tally(|status| self.report.count(status)));
        let issues = self.report.planning_issues.iter().filter(|issue| issue.known_failure.is_none()).count();
        if issues > 0 {
            line += &format!("; {}", text::count(issues, "planning issue"));
        }
        say(line);
    }
}

/// Whether one of the `saved` files shapes every test: the settings, a `--config-file` or the `--library`.
fn has_settings(workspace: &Workspace, saved: &BTreeSet<PathBuf>) -> bool {
    let setup = &workspace.request.setup;
    let mut settings = std::iter::once(&workspace.project.file).chain(&setup.config_files).chain(&setup.libraries);
    settings.any(|file| saved.contains(&files::join(&workspace.here, file)))
}

/// Runs a plan and prints its summary. An interrupted run gives nothing.
fn execute<'p>(workspace: &Workspace, plan: &'p Plan) -> Result<Option<Executed<'p>>> {
    let executed = workspace::execute(workspace, plan)?;
    if executed.report.interrupted {
        return Ok(None);
    }
    say(format!("\n{}", summary(&executed.report, !workspace.request.choice.cases.is_empty())));
    Ok(Some(executed))
}
