//! `list` and `check`: the commands that stop short of running.

use super::args::SelectArgs;
use super::exit::Exit;
use super::output::{self, note, say};
use super::workspace::{Purpose, Workspace};
use crate::base::{Finding, Result, interrupt, text};
use crate::plan::Plan;
use crate::report::{Actions, Issue};

pub fn exit_for(workspace: &Workspace, plan: &Plan, has_failure: bool) -> Exit {
    match interrupt::signal() {
        Some(signal) => Exit::Interrupted(signal),
        None if has_failure || plan.issues.iter().any(|issue| workspace.excuse(issue).is_none()) => Exit::Failed,
        None if plan.tests.is_empty() && !plan.others_have_work => Exit::NothingRan,
        None => Exit::Success,
    }
}

pub fn show_issues(workspace: &Workspace, plan: &Plan) {
    let actions = Actions::detect(&workspace.project.root);
    for issue in plan.issues.iter().filter(|issue| workspace.excuse(issue).is_none()) {
        let Issue { testset, source, message, .. } = Issue::new(issue, None);
        actions.iter().for_each(|actions| note(actions.error(&testset, source.as_deref(), &message)));
        note(format!("error: {}\n", text::printable(&issue.diagnostic.to_string())));
    }
}

pub fn list(args: &SelectArgs) -> Result<Exit> {
    let workspace = Workspace::open(&args.paths, &args.setup)?;
    let (plan, _) = workspace.plan(args, None)?;
    let mut ids = plan.tests.iter().flat_map(|test| test.cases.iter().map(|case| test.case_id(case)));
    output::data(|out| ids.try_for_each(|id| writeln!(out, "{id}")))?;
    show_issues(&workspace, &plan);
    Ok(exit_for(&workspace, &plan, false))
}

pub fn check(args: &SelectArgs) -> Result<Exit> {
    let workspace = Workspace::open(&args.paths, &args.setup)?;
    let (mut plan, _) = workspace.plan(args, None)?;
    workspace.require_tools(&plan, Purpose::Check)?;
    super::commands::catch_signals()?;
    let (programs, compiled) = workspace.build(&mut plan)?;
    show_issues(&workspace, &plan);
    let has_headers = |test: &crate::plan::Test| !test.testset.info().sources.headers.is_empty();
    if (!workspace.project.library.headers.is_empty() || plan.tests.iter().any(has_headers))
        && let Err(why) = crate::headers::require_libclang()
    {
        text::warn(&format!("no testset was held against its prototype: {}", why.summary()));
    }
    let mut failures: Vec<(&Finding, Vec<String>)> = Vec::new();
    let of_kernels =
        programs.tests.iter().enumerate().filter_map(|(index, built)| Some((index, built.as_ref()?.as_ref().err()?)));
    let mut broken = std::collections::HashSet::new();
    for (index, finding) in of_kernels.chain(programs.stepped.failures()).filter(|(index, _)| broken.insert(*index)) {
        let test = &plan.tests[index];
        match failures.iter_mut().find(|(known, _)| known.detail == finding.detail && known.message == finding.message)
        {
            Some((_, tests)) => tests.push(test.name()),
            None => failures.push((finding, vec![test.name()])),
        }
    }
    for (finding, tests) in &failures {
        let detail = text::indent(finding.detail.as_deref().unwrap_or(""), 4)
            + &finding.source.as_ref().map_or(String::new(), |source| format!("\n  at {source}"));
        let more =
            if tests.len() > 1 { format!(" and {}", text::count(tests.len() - 1, "more test")) } else { String::new() };
        if let Some(actions) = Actions::detect(&workspace.project.root) {
            say(actions.error(&tests[0], finding.source.as_deref(), &format!("{}\n{detail}", finding.message)));
        }
        say(text::printable(&format!("ERROR {}{more}\n  {}\n{detail}\n", tests[0], finding.message)));
    }
    let built = plan.tests.iter().filter(|test| test.has_work_of(test.testset.info().kind)).count() - broken.len();
    let (tests, cases) = (text::count(plan.tests.len(), "test"), text::count(plan.case_count(), "case"));
    say(format!(
        "built {built} of {tests} with {cases} for {}; compiled {}",
        workspace.platform.name,
        text::count(compiled, "file")
    ));
    Ok(exit_for(&workspace, &plan, !failures.is_empty()))
}
