//! `test`

use std::time::Instant;

use super::args::{CaseArgs, DEFAULT_TIMEOUT, Format, Reporting, RunArgs, SelectArgs};
use super::exit::Exit;
use super::output::{self, note, say};
use super::workspace::{Purpose, Workspace};
use crate::base::{Cache, Result, interrupt, text};
use crate::judge::Status;
use crate::plan::{Plan, Shard};
use crate::platform::Platform;
use crate::report::{
    Actions, Again, Issue, Progress, Report, ShardRecord, known_tallies, summary, warnings, write_known_failures,
};
use crate::run::Programs;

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
    /// How many files had to be compiled.
    pub compiled: usize,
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
    let (mut programs, compiled) =
        built.or_else(|error| if interrupt::requested() { Ok(Default::default()) } else { Err(error) })?;
    progress.running(&plan);
    let options = workspace.run_options(seed, args.case.timeout, args.fail_fast);
    let cases =
        workspace.with_runner((&plan, &programs), &options, &|event| progress.hear(event), |runner| runner.run())?;
    drop(progress);
    let known_failures = known_tallies(&workspace.project.known_failures, &workspace.platform.name, &cases);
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
        // A shard sees only some of the cases that a known failure matches.
        warnings: warnings(if plan.shard.is_some() { &[] } else { &known_failures }, &cases),
        shard: plan.shard.map(|(Shard { index, count }, whole)| ShardRecord {
            index,
            count,
            plan: whole.to_string(),
            known_failures,
        }),
        planning_issues: plan.issues.iter().map(|issue| Issue::new(issue, workspace.excuse(issue))).collect(),
        cases,
        ..Report::default()
    };
    Ok(Executed { report: report.completed(), plan, programs, compiled })
}

pub fn exit_of(report: &Report) -> Exit {
    match interrupt::signal() {
        Some(signal) => Exit::Interrupted(signal),
        None if report.has_failure() || report.interrupted => Exit::Failed,
        None if report.count(Status::Skipped) == report.cases.len() => Exit::NothingRan,
        None => Exit::Success,
    }
}

pub fn test(select: &SelectArgs, args: &RunArgs) -> Result<Exit> {
    let started = Instant::now();
    let workspace = open(select, args)?;
    let (plan, seed) = workspace.plan(select, args.case.seed)?;
    if select.rerun_failed && plan.tests.is_empty() && plan.issues.is_empty() {
        note("nothing failed in the last run, or it no longer exists");
        return Ok(Exit::NothingRan);
    }
    let Executed { report, plan, compiled, .. } = execute(&workspace, (plan, seed), select, args)?;
    let is_aside = !select.cases.is_empty() && select.setup.out.is_none();
    let out = if is_aside { workspace.out().join("case") } else { workspace.out() };
    let written = report.write(&out);
    let print = if args.format == Format::Json { note } else { say };
    let said = format!("\n{}", summary(&report, !select.cases.is_empty()));
    match Actions::detect(&workspace.project.root) {
        Some(actions) => [Actions::as_text(&said)].into_iter().chain(actions.annotations(&report)).for_each(print),
        None => print(said),
    }
    if args.format == Format::Json {
        output::data(|out| report.write_json(out))?;
    }
    written?;
    if args.write_known_failures && !report.interrupted {
        let (file, count) = (&workspace.project.file, write_known_failures(&report, &workspace.project.file)?);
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
    Again { program: super::commands::program_name().to_owned(), args: words }
}
