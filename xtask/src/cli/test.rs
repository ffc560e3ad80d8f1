//! `test` runs the chosen cases, writes the reports, and prints what they say.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use super::args::{Format, RunArgs, SelectArgs};
use super::exit::Exit;
use crate::base::output::{self, note, say};
use crate::base::{Diagnostic, Result, text};
use crate::plan::Plan;
use crate::report::{Actions, Annotation, Failures, Report, retire, summary, write_known_failures};
use crate::workspace::{self, LastFailures, Request, Workspace, likely_out};

/// A run that has ended, and whose reports are not written yet.
struct Finished {
    workspace: Workspace,
    report: Report,
    /// How many files had to be compiled.
    compiled: usize,
    /// Whether other shards run cases, so that it is no mistake if this one has none.
    others_have_work: bool,
}

pub fn test(select: &SelectArgs, args: &RunArgs) -> Result<Exit> {
    let started = Instant::now();
    let request = Request { run: args.run_choice(), ..select.request() };
    if args.fail_under.is_some() && select.shard.is_some() {
        let error = Diagnostic::new("--fail-under cannot judge one shard, which reaches only a part of the lines");
        return Err(cannot_start(&request, error.hint("give each shard --coverage, and `merge` --fail-under")));
    }
    let finished = if select.rerun_failed { rerun_failed(&request)? } else { Some(run(&request)?) };
    match finished {
        Some(finished) => conclude(&finished, args, started),
        None => Ok(Exit::NothingRan),
    }
}

fn run(request: &Request) -> Result<Finished> {
    let workspace = Workspace::open(request).map_err(|error| cannot_start(request, error))?;
    retire(&reports_folder(request, workspace.out()))?;
    let plan = workspace::plan(&workspace)?;
    run_plan(workspace, &plan)
}

fn run_plan(workspace: Workspace, plan: &Plan) -> Result<Finished> {
    let executed = workspace::execute(&workspace, plan)?;
    Ok(Finished {
        workspace,
        report: executed.report,
        compiled: executed.compiled,
        others_have_work: plan.others_have_work,
    })
}

/// Repeats one group of failures after the other, until one does not pass. Mostly there is only one group.
fn rerun_failed(given: &Request) -> Result<Option<Finished>> {
    let not_started = |error: Diagnostic| cannot_start(given, error);
    let mut last = LastFailures::read(given).map_err(not_started)?;
    let mut latest = None;
    for index in 0..last.groups.len() {
        let request = last.request_for(&last.groups[index]).map_err(not_started)?;
        let workspace = Workspace::open(&request).map_err(not_started)?;
        let plan = workspace::plan(&workspace).map_err(not_started)?;
        if plan.tests.is_empty() && plan.issues.is_empty() {
            continue;
        }
        retire(&workspace.out())?;
        let report = &mut latest.insert(run_plan(workspace, &plan)?).report;
        if let Some(gone) = last.strike(index, report).first() {
            report.warnings.push(format!("some cases that failed no longer exist, such as {gone}"));
        }
        if report.has_failure() || report.interrupted {
            break;
        }
    }
    match &mut latest {
        Some(finished) => finished.report.not_repeated = last.left(),
        None => note(why_nothing_is_repeated(&last)),
    }
    Ok(latest)
}

fn why_nothing_is_repeated(last: &LastFailures) -> String {
    match Failures::count(&last.groups) {
        0 => "nothing failed in the last run".to_owned(),
        count => {
            format!("the last report has {}, but none is selected here or still exists", text::count(count, "failure"))
        }
    }
}

/// Where a run writes its reports, given the folder of a full run's. A run with `--case` leaves those alone.
fn reports_folder(request: &Request, out: PathBuf) -> PathBuf {
    let is_aside = !request.choice.cases.is_empty() && request.setup.out.is_none();
    if is_aside { out.join("case") } else { out }
}

/// Gives `error` back, once no earlier report stands where this run's would.
pub fn cannot_start(request: &Request, error: Diagnostic) -> Diagnostic {
    if let Err(stuck) = retire(&reports_folder(request, likely_out(request))) {
        text::warn(&stuck.summary());
    }
    error
}

/// Writes the reports, and prints what they say.
fn conclude(finished: &Finished, args: &RunArgs, started: Instant) -> Result<Exit> {
    let Finished { workspace, report, .. } = finished;
    let out = reports_folder(&workspace.request, workspace.out());
    // The results are printed even if they cannot be written.
    let written = report.write(&out);
    // Under `--format json`, standard output holds nothing but the report.
    let print = if args.format == Format::Json { note } else { say };
    let said = format!("\n{}", summary(report, !workspace.request.choice.cases.is_empty()));
    match Actions::detect(&workspace.project.root) {
        Some(actions) => {
            print(Actions::as_text(&said));
            actions.commands(Annotation::of_report(report)).into_iter().for_each(print);
        }
        None => print(said),
    }
    if args.format == Format::Json {
        output::data(|out| report.write_json(out))?;
    }
    written?;
    if args.write_known_failures && !report.interrupted {
        print(add_known_failures(workspace, report)?);
    }
    let exit = Exit::of_report(report).gated_by_coverage(report, args.fail_under, print);
    let compiled = text::count(finished.compiled, "file");
    let seconds = started.elapsed().as_secs_f64();
    print(format!("compiled {compiled}, took {seconds:.2} s; reports are in {}", workspace.shown(&out)));
    Ok(match exit {
        Exit::NothingRan if finished.others_have_work => Exit::Success,
        exit => exit,
    })
}

/// Adds the report's failures to the project's settings. Gives the line that says so.
fn add_known_failures(workspace: &Workspace, report: &Report) -> Result<String> {
    let project = &workspace.project;
    // The ids of testsets change if this gives the project its first file of settings.
    let mut new_ids = HashMap::new();
    for found in workspace.discover()? {
        new_ids.insert(found.id.clone(), found.id_under_settings(project));
    }
    let count = write_known_failures(report, &project.file, &new_ids)?;
    Ok(format!("added {} to {}", text::count(count, "known failure"), workspace.shown(&project.file)))
}
