//! `test`

use std::time::Instant;

use super::args::{CaseArgs, DEFAULT_TIMEOUT, Format, Reporting, RunArgs, SelectArgs};
use super::exit::Exit;
use super::output::{self, note, say};
use super::workspace::{Purpose, Workspace};
use crate::base::{Result, interrupt, text};
use crate::judge::Status;
use crate::platform::Platform;
use crate::report::{Again, Issue, Progress, Report, summary, write_known_failures};
use crate::run::CaseResult;

pub fn test(select: &SelectArgs, args: &RunArgs) -> Result<Exit> {
    let started = Instant::now();
    let mut workspace = Workspace::open(&select.paths, &select.setup)?;
    let (mut plan, seed) = workspace.plan(select, args.case.seed)?;
    if select.rerun_failed && plan.tests.is_empty() && plan.issues.is_empty() {
        note("nothing failed in the last run, or it no longer exists");
        return Ok(Exit::NothingRan);
    }
    if args.no_counters {
        (workspace.platform.counters, workspace.platform.repeats) = (Vec::new(), 0);
    }
    workspace.require_tools(&plan, Purpose::Run)?;
    super::commands::catch_signals()?;
    let progress = Progress::building();
    let (built, simulator) = rayon::join(|| workspace.build(&mut plan), || Platform::describe(&workspace.platform));
    let (programs, compiled) =
        built.or_else(|error| if interrupt::requested() { Ok(Default::default()) } else { Err(error) })?;
    progress.running(&plan);
    let options = workspace.run_options(seed, args.case.timeout, args.fail_fast);
    let cases =
        workspace.with_runner((&plan, &programs), &options, &|event| progress.hear(event), |runner| runner.run())?;
    drop(progress);
    let report = Report {
        platform: workspace.platform.name.clone(),
        seed: options.seed,
        interrupted: interrupt::requested(),
        sanitizers: workspace.sanitizers.kinds().to_vec(),
        simulator,
        uncovered: programs.stepped.uncovered,
        compilers: programs.tools,
        defined_in: programs.defined_in,
        again: again(&workspace, select, &args.case, options.seed),
        warnings: [stale_known_failures(&workspace, &cases), wide_tolerances(&cases)].concat(),
        planning_issues: plan.issues.iter().map(|issue| Issue::new(issue, workspace.excuse(issue))).collect(),
        cases,
        ..Report::default()
    }
    .completed();
    let is_aside = !select.cases.is_empty() && select.setup.out.is_none();
    let out = if is_aside { workspace.out().join("case") } else { workspace.out() };
    let written = report.write(&out);
    let print = if args.format == Format::Json { note } else { say };
    print(format!("\n{}", summary(&report, !select.cases.is_empty())));
    if args.format == Format::Json {
        output::data(|out| report.write_json(out))?;
    }
    written?;
    if args.write_known_failures && !report.interrupted {
        let (file, count) = (&workspace.project.file, write_known_failures(&report, &workspace.project.file)?);
        print(format!("added {} to {}", text::count(count, "known failure"), workspace.shown(file)));
    }
    let seconds = started.elapsed().as_secs_f64();
    print(format!(
        "compiled {}, took {seconds:.2} s; reports are in {}",
        text::count(compiled, "file"),
        workspace.shown(&out)
    ));
    Ok(match interrupt::signal() {
        Some(signal) => Exit::Interrupted(signal),
        None if report.has_failure() => Exit::Failed,
        None if report.count(Status::Skipped) == report.cases.len() => Exit::NothingRan,
        None => Exit::Success,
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

fn stale_known_failures(workspace: &Workspace, cases: &[CaseResult]) -> Vec<String> {
    let ran = cases.iter().filter(|case| case.status != Status::Skipped);
    let stale = workspace.project.known_failures.iter().filter_map(|known| {
        let covered: Vec<_> =
            ran.clone().filter(|case| known.covers(case.id.as_str(), &workspace.platform.name)).collect();
        (!covered.is_empty() && covered.iter().all(|case| case.status == Status::Passed)).then(|| {
            format!("the known failure at {} matches {}, and none failed", known.at, text::count(covered.len(), "case"))
        })
    });
    stale.collect()
}

fn wide_tolerances(cases: &[CaseResult]) -> Vec<String> {
    let mut found = std::collections::BTreeMap::new();
    for case in cases {
        for margin in case.margins.iter().filter(|margin| margin.zero_passes) {
            found.entry((&case.testset, &margin.arg)).or_insert((0, &case.id)).0 += 1;
        }
    }
    let warning = |((_, arg), (count, first))| {
        format!(
            "the tolerance of `{arg}` is so wide that an all-zero output would have passed {}, such as {first}",
            text::count(count, "case")
        )
    };
    found.into_iter().map(warning).collect()
}
