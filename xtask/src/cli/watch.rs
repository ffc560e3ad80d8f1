//! `watch`

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::args::{CaseArgs, Format, RunArgs, SelectArgs};
use super::exit::Exit;
use super::output::{note, say};
use super::report::PageArgs;
use super::test::{Executed, cannot_start, execute, observed_warnings, open};
use super::workspace::Workspace;
use crate::base::{Diagnostic, Result, cache_upkeep, files, interrupt, text};
use crate::page;
use crate::report::{Observations, Report, known_tallies, retire, summary, tally};
use crate::run::CaseResult;
use crate::watch::{Changes, Needs};

struct Watch<'a> {
    select: &'a SelectArgs,
    run: RunArgs,
    needs: Needs,
    /// The latest result of every case.
    report: Report,
    /// Every testset's file, by its id.
    known: BTreeMap<String, PathBuf>,
    library: Vec<PathBuf>,
    /// What the last run of everything has noticed, apart from building.
    observations: Observations,
    /// The warnings of each test's latest build.
    build_warnings: BTreeMap<String, Vec<String>>,
    /// Whether the reports on the disk are of files that have changed since.
    is_behind: Arc<AtomicBool>,
}

impl Watch<'_> {
    /// Runs what `changed` affects, or with `None` everything. Gives whether there was anything.
    fn round(&mut self, changed: Option<&BTreeSet<PathBuf>>) -> Result<bool> {
        let (started, workspace) = (Instant::now(), open(self.select, &self.run)?);
        let Workspace { project, setup, here, .. } = &workspace;
        let settings = [&project.file].into_iter().chain(&setup.config_file).chain(&setup.library);
        let settings: Vec<PathBuf> = settings.map(|file| files::join(here, file)).collect();
        // A source that comes or goes may change which file defines any function.
        let is_same_library = std::mem::replace(&mut self.library, project.library.files.clone()) == self.library;
        let changed = changed.filter(|changed| is_same_library && settings.iter().all(|file| !changed.contains(file)));

        let found: BTreeMap<_, _> = workspace.discover()?.into_iter().map(|found| (found.id, found.path)).collect();
        let before = std::mem::replace(&mut self.known, found);
        let only = changed.map(|changed| {
            let saved = self.known.iter().filter(|(id, path)| changed.contains(*path) || !before.contains_key(*id));
            let gone = before.iter().filter(|(id, _)| !self.known.contains_key(*id));
            &self.needs.testsets(changed) | &saved.chain(gone).map(|(id, _)| id.clone()).collect()
        });
        if only.as_ref().is_some_and(BTreeSet::is_empty) {
            return Ok(false);
        }
        self.is_behind.store(true, Ordering::Relaxed);
        let wanted = only.as_ref().map(|ids| ids.iter().cloned().collect());
        let (mut plan, seed) = workspace.plan_testsets(self.select, self.run.case.seed, wanted)?;
        let order: HashMap<String, usize> = plan.tests.iter().map(crate::plan::Test::name).zip(0..).collect();
        plan.tests.retain(|test| changed.is_none_or(|changed| self.needs.affects(test, changed)));
        let affected: HashSet<String> = plan.tests.iter().map(crate::plan::Test::name).collect();
        if let Some(changed) = changed {
            let names = changed.iter().filter(|file| file.exists()).take(3).map(|file| workspace.shown(file));
            say(format!(
                "\nchanged: {}; running {}",
                text::printable(&text::join(names, ", ")),
                text::count(affected.len(), "test")
            ));
        }
        let Executed { report, plan, programs, python_inputs, unread_config, .. } =
            execute(&workspace, (plan, seed), self.select, &self.run)?;
        if report.interrupted {
            return Ok(false);
        }
        say(format!("\n{}", summary(&report, !self.select.cases.is_empty())));

        let mut old = std::mem::replace(&mut self.report, report);
        if let Some(only) = &only {
            let keeps = |name: &str| order.contains_key(name) && !affected.contains(name);
            only.iter().for_each(|testset| self.needs.forget(testset, keeps));
            old.cases.retain(|case| {
                if only.contains(&case.testset) {
                    keeps(&case.test_name())
                } else {
                    !affected.contains(&case.test_name())
                }
            });
            old.planning_issues
                .retain(|issue| !only.contains(&issue.testset) && !self.report.planning_issues.contains(issue));
            self.build_warnings.extend(programs.warnings.clone());
            self.join(old, &order, &workspace);
        } else {
            self.needs = Needs::default();
            self.build_warnings = programs.warnings.clone();
            self.observations = Observations { unread_config, ..observed_warnings(&plan.warnings, &BTreeMap::new()) };
        }
        self.needs.learn(&plan, &programs, &python_inputs, &project.root);
        let (all, seconds) = (tally(|status| self.report.count(status)), started.elapsed().as_secs_f64());
        let issues = self.report.planning_issues.iter().filter(|issue| issue.known_failure.is_none()).count();
        let issues = if issues > 0 { format!("; {}", text::count(issues, "planning issue")) } else { String::new() };
        say(format!("took {seconds:.2} s; in all: {all}{issues}"));
        Ok(true)
    }

    /// Puts the results that still hold among the new ones. `order` has the tests of the testsets that were read again.
    fn join(&mut self, old: Report, order: &HashMap<String, usize>, workspace: &Workspace) {
        let mut report = std::mem::take(&mut self.report);
        report.cases.extend(old.cases);
        report.cases.sort_by_cached_key(|case| (case.testset.clone(), order.get(&case.test_name()).copied()));
        report.planning_issues.extend(old.planning_issues);
        report.planning_issues.sort_by(|a, b| a.testset.cmp(&b.testset));
        report.compilers = old.compilers.into_iter().chain(report.compilers).collect();
        report.defined_in = old.defined_in.into_iter().chain(report.defined_in).collect();
        let tests: HashSet<String> = report.cases.iter().map(CaseResult::test_name).collect();
        self.build_warnings.retain(|test, _| tests.contains(test));
        let mut observations = self.observations.clone();
        observations.warnings.extend(self.build_warnings.values().flatten().cloned());
        observations.known_failures = known_tallies(&workspace.project.known_failures, &report.platform, &report.cases);
        report.warnings = observations.all_warnings(&report.cases);
        report.uncovered = None;
        self.report = report.completed();
    }
}

pub fn watch(select: &SelectArgs, case: &CaseArgs, page: &PageArgs) -> Result<Exit> {
    if select.shard.is_some() || select.rerun_failed {
        return Err(Diagnostic::new("`watch` takes neither --shard nor --rerun-failed"));
    }
    let run = RunArgs {
        case: case.clone(),
        fail_fast: false,
        no_counters: false,
        write_known_failures: false,
        format: Format::Human,
    };
    let workspace = open(select, &run).map_err(|error| cannot_start(select, error))?;
    // The baseline may be the very file that goes next.
    let baseline = page.baseline();
    retire(&workspace.out())?;
    let baseline = baseline?;
    let (project, out) = (&workspace.project, files::join(&workspace.here, workspace.out()));
    let mut changes =
        Changes::new(&project.root, vec![project.root.join("target"), project.cache_folder(), out.clone()])?;
    for file in select.setup.config_file.iter().chain(&select.setup.library) {
        changes.add(files::join(&workspace.here, file).parent().unwrap_or(Path::new("/")))?;
    }
    super::commands::catch_signals()?;
    let is_behind = Arc::new(AtomicBool::new(true));
    if page.serve {
        page.start_server(&out, is_behind.clone())?;
    }
    let mut watch = Watch {
        select,
        run,
        needs: Needs::default(),
        report: Report::default(),
        known: BTreeMap::new(),
        library: Vec::new(),
        observations: Observations::default(),
        build_warnings: BTreeMap::new(),
        is_behind: is_behind.clone(),
    };
    let (mut changed, mut is_first) = (None, true);
    loop {
        let outcome = watch.round(changed.as_ref());
        match &outcome {
            _ if interrupt::requested() => break,
            Ok(false) => {}
            Err(error) if is_first => return Err(error.clone()),
            Err(error) => {
                note(format!("error: {}", text::printable(&error.to_string())));
                retire(&out)?;
            }
            Ok(true) => watch.report.write_undated(&out)?,
        }
        if !matches!(outcome, Ok(false)) {
            let error = outcome.as_ref().err().map(ToString::to_string);
            page::write(&watch.report, baseline.as_ref(), error.as_deref(), &out)?;
            is_behind.store(false, Ordering::Relaxed);
            watch.needs.folders().into_iter().try_for_each(|folder| changes.add(folder))?;
            cache_upkeep::release();
            say("watching for changes; Ctrl-C ends it");
        }
        let is_ours = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with('.')
                || (file.parent() == Some(&out)
                    && ["report.", "junit.", "bench."].iter().any(|own| name.starts_with(own)))
        };
        let mut saved = BTreeSet::new();
        while saved.is_empty() && !interrupt::requested() {
            saved.extend(changes.next()?.into_iter().flatten().filter(|file| !is_ours(file)));
        }
        // After an error nothing is known to be current.
        (changed, is_first) = (outcome.is_ok().then_some(saved), false);
        if interrupt::requested() {
            break;
        }
    }
    if is_behind.load(Ordering::Relaxed) {
        retire(&out)?;
    }
    Ok(interrupt::signal().map_or(Exit::Success, Exit::Interrupted))
}
