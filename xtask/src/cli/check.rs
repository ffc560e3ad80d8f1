//! `list` and `check`: the commands that stop short of running.

use super::args::SelectArgs;
use super::exit::Exit;
use super::issues::{show_issues, show_issues_and_annotate};
use crate::base::output::{self, say};
use crate::base::{Finding, Result, interrupt, text};
use crate::input::headers::require_libclang;
use crate::plan::{Plan, TestInfo};
use crate::programs::{BuiltPlan, build_plan};
use crate::report::Annotation;
use crate::workspace::{self, Purpose, Workspace};

pub fn list(args: &SelectArgs) -> Result<Exit> {
    let workspace = Workspace::open(&args.selecting_request()?)?;
    let plan = workspace::plan(&workspace)?;
    output::data(|out| {
        for test in &plan.tests {
            for case in &test.cases {
                writeln!(out, "{}", test.info.case_id(&case.point))?;
            }
        }
        Ok(())
    })?;
    show_issues(&workspace, &plan.issues);
    Ok(Exit::of_plan(&plan, !workspace.excuses_all(&plan.issues)))
}

pub fn check(args: &SelectArgs) -> Result<Exit> {
    let workspace = Workspace::open(&args.selecting_request()?)?;
    let plan = workspace::plan(&workspace)?;
    workspace::require_tools(&workspace, &plan, Purpose::Check)?;
    interrupt::catch()?;
    let builds = workspace.build_context()?;
    let built = build_plan(&builds, &plan)?;
    for warning in workspace::warnings_of(&plan, &built.warnings()).warnings {
        text::warn(&warning);
    }
    warn_without_libclang(&workspace, &plan);

    let failures = BuildFailure::all(&built);
    show_issues_and_annotate(&workspace, &built.issues, failures.iter().map(BuildFailure::annotation).collect());
    for failure in &failures {
        say(failure.block());
    }
    let built_tests = built.tests.iter().filter(|built| built.test.has_work() && built.failure().is_none()).count();
    let tests = text::count(built.tests.len(), "test");
    let cases = text::count(built.planned_tests().map(|test| test.cases.len()).sum(), "case");
    let compiled = text::count(builds.settings.compiled(), "file");
    say(format!("built {built_tests} of {tests} with {cases} for {}; compiled {compiled}", workspace.platform.name));
    Ok(Exit::of_plan(&plan, !failures.is_empty() || !workspace.excuses_all(&built.issues)))
}

fn warn_without_libclang(workspace: &Workspace, plan: &Plan) {
    let testsets_name_headers = plan.tests.iter().any(|test| !test.info.testset.sources.headers.is_empty());
    let has_headers = testsets_name_headers || !workspace.project.library.headers.is_empty();
    if has_headers && let Err(why) = require_libclang() {
        text::warn(&format!("no testset was held against its prototype: {}", why.summary()));
    }
}

/// The tests that fail to build in the same words.
struct BuildFailure<'a> {
    finding: &'a Finding,
    first_test: &'a TestInfo,
    more_tests: usize,
}

impl<'a> BuildFailure<'a> {
    fn all(plan: &'a BuiltPlan<'_>) -> Vec<Self> {
        let mut failures: Vec<Self> = Vec::new();
        for built in &plan.tests {
            let Some(finding) = built.failure() else { continue };
            let is_same =
                |known: &&mut Self| known.finding.detail == finding.detail && known.finding.message == finding.message;
            match failures.iter_mut().find(is_same) {
                Some(known) => known.more_tests += 1,
                None => failures.push(Self { finding, first_test: &built.test.info, more_tests: 0 }),
            }
        }
        failures
    }

    /// The tool's own words, and the place of the first error.
    fn detail(&self) -> String {
        let mut detail = text::indent(self.finding.detail.as_deref().unwrap_or(""), 4);
        if let Some(source) = &self.finding.source {
            detail += &format!("\n  at {source}");
        }
        detail
    }

    fn annotation(&self) -> Annotation {
        Annotation {
            testset: self.first_test.testset.id.clone(),
            title: self.first_test.name(),
            source: self.finding.source.clone(),
            message: format!("{}\n{}", self.finding.message, self.detail()),
        }
    }

    fn block(&self) -> String {
        let mut tests = self.first_test.name();
        if self.more_tests > 0 {
            tests += &format!(" and {}", text::count(self.more_tests, "more test"));
        }
        text::printable(&format!("ERROR {tests}\n  {}\n{}\n", self.finding.message, self.detail()))
    }
}
