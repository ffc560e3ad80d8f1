//! `test`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use super::args::{CaseArgs, DEFAULT_TIMEOUT, Format, Reporting, RunArgs, SelectArgs};
use super::exit::Exit;
use super::output::{self, note, say};
use super::rerun::{self, LastFailures};
use super::workspace::{Purpose, Workspace, likely_out};
use super::{origin, unused};
use crate::base::{Cache, Diagnostic, Inputs, Result, interrupt, text};
use crate::judge::Status;
use crate::plan::Plan;
use crate::platform::Platform;
use crate::reference::InputsByScript;
use crate::report::{
    Actions, Again, Annotation, Failures, Issue, Observations, Progress, Report, ShardRecord, known_tallies, retire,
    summary, write_known_failures,
};
use crate::run::{Programs, not_run};

pub fn open(select: &SelectArgs, args: &RunArgs) -> Result<Workspace> {
    let mut workspace = Workspace::open(&select.paths, &select.setup)?;
    if args.no_counters {
        (workspace.platform.counters, workspace.platform.repeats) = (Vec::new(), 0);
    }
    Ok(workspace)
}

pub struct Executed {
    pub report: Report,
    pub plan: Plan,
    pub programs: Programs,
    pub python_inputs: InputsByScript,
    pub unread_config: Vec<String>,
    /// How many files had to be compiled.
    pub compiled: usize,
}

/// An interrupt cuts short whatever is under way, so an error after one says nothing.
fn unless_interrupted<T>(outcome: Result<T>, otherwise: impl FnOnce() -> T) -> Result<T> {
    outcome.or_else(|error| if interrupt::requested() { Ok(otherwise()) } else { Err(error) })
}

/// The warnings of planning, and those of building that `by_test` has.
pub fn observed_warnings(plan: &[String], by_test: &BTreeMap<String, Vec<String>>) -> Observations {
    Observations {
        warnings: plan.iter().chain(by_test.values().flatten()).cloned().collect(),
        ..Observations::default()
    }
}

/// Builds and runs a plan.
pub fn execute(
    workspace: &Workspace,
    (mut plan, seed): (Plan, u64),
    select: &SelectArgs,
    args: &RunArgs,
) -> Result<Executed> {
    workspace.require_tools(&plan, Purpose::Run)?;
    super::commands::catch_signals()?;
    let (cache, progress) = (Cache::open(workspace.project.cache_folder())?, Progress::building());
    let (built, simulator) =
        rayon::join(|| workspace.build(&mut plan), || Platform::describe(&workspace.platform, &cache));
    let (mut programs, compiled) = unless_interrupted(built, Default::default)?;
    progress.running(&plan);
    let options = workspace.run_options(seed, args.case.timeout, args.fail_fast);
    let ran = workspace.with_runner((&plan, &programs), &options, &|event| progress.hear(event), |runner| {
        (runner.run(), runner.python.inputs())
    });
    let (cases, python_inputs) = unless_interrupted(ran, || (not_run(&plan), InputsByScript::new()))?;
    drop(progress);

    let read = || -> Vec<&Inputs> {
        programs.inputs().into_iter().chain(python_inputs.values().flatten().map(AsRef::as_ref)).collect()
    };
    let mut observations = observed_warnings(&plan.warnings, &programs.warnings);
    observations.known_failures = known_tallies(&workspace.project.known_failures, &workspace.platform.name, &cases);
    // Code that did not build, or was not planned, may be what reads a key.
    let has_read_all = programs.are_all_built() && !plan.is_partial && !interrupt::requested();
    if has_read_all && !workspace.config.is_empty() && plan.issues.iter().all(|issue| workspace.excuse(issue).is_some())
    {
        observations.unread_config = unused::unread_config(workspace, &plan, &read());
    }
    let shard = plan.shard.as_ref().map(|(shard, whole)| ShardRecord {
        index: shard.index,
        count: shard.count,
        plan: whole.identity.to_string(),
        observations: observations.clone(),
        origin: Some(origin::origin(workspace, whole, &read())),
    });
    let report = Report {
        platform: workspace.platform.name.clone(),
        seed,
        interrupted: interrupt::requested(),
        sanitizers: workspace.sanitizers.kinds().to_vec(),
        simulator,
        uncovered: programs.stepped.uncovered.take(),
        compilers: std::mem::take(&mut programs.tools),
        defined_in: std::mem::take(&mut programs.defined_in),
        again: again(workspace, select, &args.case, seed),
        conditions: Some(rerun::conditions(workspace, select, args, seed)),
        warnings: match shard {
            Some(_) => observations.of_one_shard().all_warnings(&cases),
            None => observations.all_warnings(&cases),
        },
        shard,
        planning_issues: plan.issues.iter().map(|issue| Issue::new(issue, workspace.excuse(issue))).collect(),
        cases,
        ..Report::default()
    };
    let unread_config = observations.unread_config;
    Ok(Executed { report: report.completed(), plan, programs, python_inputs, unread_config, compiled })
}

pub fn exit_of(report: &Report) -> Exit {
    match interrupt::signal() {
        Some(signal) => Exit::Interrupted(signal),
        None if report.has_failure() || report.interrupted => Exit::Failed,
        None if report.count(Status::Skipped) == report.cases.len() => Exit::NothingRan,
        None => Exit::Success,
    }
}

/// Where a run writes its reports, given the folder of a full run's. A run with `--case` leaves those alone.
fn reports_folder(select: &SelectArgs, out: PathBuf) -> PathBuf {
    let is_aside = !select.cases.is_empty() && select.setup.out.is_none();
    if is_aside { out.join("case") } else { out }
}

/// Gives `error` back, once no earlier report stands where this run's would.
pub fn cannot_start(select: &SelectArgs, error: Diagnostic) -> Diagnostic {
    if let Err(stuck) = retire(&reports_folder(select, likely_out(&select.paths, &select.setup))) {
        text::warn(&stuck.summary());
    }
    error
}

pub fn test(select: &SelectArgs, args: &RunArgs) -> Result<Exit> {
    let started = Instant::now();
    if select.rerun_failed {
        return rerun_failed(select, args, started);
    }
    let workspace = open(select, args).map_err(|error| cannot_start(select, error))?;
    retire(&reports_folder(select, workspace.out()))?;
    let planned = workspace.plan(select, args.case.seed)?;
    conclude(&workspace, execute(&workspace, planned, select, args)?, select, args, started)
}

/// Repeats one group of failures after the other, until one does not pass. Mostly there is only one.
fn rerun_failed(given: &SelectArgs, given_args: &RunArgs, started: Instant) -> Result<Exit> {
    let not_started = |error| cannot_start(given, error);
    let mut last = LastFailures::read(given).map_err(not_started)?;
    let mut latest = None;
    for index in 0..last.groups.len() {
        let select = last.select_args(given, &last.groups[index]).map_err(not_started)?;
        let args = LastFailures::run_args(given_args, &last.groups[index]);
        let workspace = open(&select, &args).map_err(not_started)?;
        let planned = workspace.plan(&select, args.case.seed).map_err(not_started)?;
        if planned.0.tests.is_empty() && planned.0.issues.is_empty() {
            continue;
        }
        retire(&workspace.out())?;
        let mut executed = execute(&workspace, planned, &select, &args)?;
        let report = &mut executed.report;
        if let [first, ..] = &last.strike(index, report, given)[..] {
            report.warnings.push(format!("some cases that failed no longer exist, such as {first}"));
        }
        let has_passed = !report.has_failure() && !report.interrupted;
        latest = Some((workspace, executed, select, args));
        if !has_passed {
            break;
        }
    }
    let Some((workspace, mut executed, select, args)) = latest else {
        note(match Failures::count(&last.groups) {
            0 => "nothing failed in the last run".to_owned(),
            count => format!(
                "the last report has {}, but none is selected here or still exists",
                text::count(count, "failure")
            ),
        });
        return Ok(Exit::NothingRan);
    };
    executed.report.not_repeated = last.left();
    conclude(&workspace, executed, &select, &args, started)
}

/// Writes the reports, and prints what they say.
fn conclude(
    workspace: &Workspace,
    executed: Executed,
    select: &SelectArgs,
    args: &RunArgs,
    started: Instant,
) -> Result<Exit> {
    let Executed { report, plan, compiled, .. } = executed;
    let out = reports_folder(select, workspace.out());
    let written = report.write(&out);
    let print = if args.format == Format::Json { note } else { say };
    let said = format!("\n{}", summary(&report, !select.cases.is_empty()));
    match Actions::detect(&workspace.project.root) {
        Some(actions) => {
            print(Actions::as_text(&said));
            actions.commands(Annotation::of_report(&report)).into_iter().for_each(print);
        }
        None => print(said),
    }
    if args.format == Format::Json {
        output::data(|out| report.write_json(out))?;
    }
    written?;
    if args.write_known_failures && !report.interrupted {
        let project = &workspace.project;
        let new_ids =
            workspace.discover()?.into_iter().map(|found| (found.id.clone(), found.id_under_settings(project)));
        let (file, count) = (&project.file, write_known_failures(&report, &project.file, &new_ids.collect())?);
        print(format!("added {} to {}", text::count(count, "known failure"), workspace.shown(file)));
    }
    let (compiled, seconds) = (text::count(compiled, "file"), started.elapsed().as_secs_f64());
    print(format!("compiled {compiled}, took {seconds:.2} s; reports are in {}", workspace.shown(&out)));
    Ok(match exit_of(&report) {
        Exit::NothingRan if plan.others_have_work => Exit::Success,
        exit => exit,
    })
}

pub fn again(workspace: &Workspace, select: &SelectArgs, args: &CaseArgs, seed: u64) -> Again {
    let setup = &select.setup;
    let mut words: Vec<String> = select.paths.iter().map(|path| path.display().to_string()).collect();
    let mut add =
        |flag: &str, values: Vec<String>| words.extend(values.into_iter().flat_map(|value| [flag.to_owned(), value]));
    let is_usual = workspace.platform.name == workspace.project.default_platform();
    let timeout = args.timeout.as_secs_f64().to_string();
    add("--platform", Vec::from_iter((setup.platform.is_some() || !is_usual).then(|| workspace.platform.name.clone())));
    add("--seed", Vec::from_iter((seed != 0).then(|| seed.to_string())));
    add("--timeout", Vec::from_iter((timeout != DEFAULT_TIMEOUT).then_some(timeout)));
    let sanitizers = text::join(workspace.sanitizers.kinds(), ",");
    add("--sanitizer", Vec::from_iter(workspace.sanitizers.is_on().then_some(sanitizers)));
    add(
        "--sanitizer-reporting",
        Vec::from_iter((setup.sanitizer_reporting == Reporting::ReportOnly).then(|| "report-only".to_owned())),
    );
    add("--oracle", setup.oracle.clone());
    add("--config-file", setup.config_file.iter().map(|path| path.display().to_string()).collect());
    add("--config", setup.config.clone());
    add("--library", setup.library.iter().map(|path| path.display().to_string()).collect());
    Again { program: super::commands::program_name().to_owned(), args: words, tflags: workspace.tflags() }
}
