//! Runs tests without a report, to learn how strong they are.

use super::strengths::{finish, is_measured, prepare};
use super::{Observing, Purpose, Workspace, execute, planning, require_tools};
use crate::base::{Result, interrupt};
use crate::drivers::Listener;
use crate::exec::{CaseResult, Strengths};
use crate::plan::{Plan, PlanningIssue, Test};
use crate::programs::build_plan;

/// The strengths of the tests in some of a plan's testsets. Only the tests that the cache does not know are run.
pub fn strengths_of(workspace: &Workspace, sampled: &Plan) -> Result<Strengths> {
    let mut ids: Vec<String> =
        sampled.tests.iter().filter(|test| is_measured(test)).map(|test| test.info.testset.id.clone()).collect();
    ids.dedup();
    if ids.is_empty() {
        return Ok(Strengths::new());
    }
    let plan = planning::plan_testsets(workspace, ids)?;
    Ok(run_for_strengths(workspace, &plan, true, &|_| {})?.strengths)
}

/// What a run that writes no report has given.
#[derive(Default)]
pub struct Tried {
    pub cases: Vec<CaseResult>,
    pub issues: Vec<PlanningIssue>,
    pub strengths: Strengths,
}

/// Builds and runs a plan. With `skips_known`, the tests whose strengths the cache has are not run.
pub fn run_for_strengths(
    workspace: &Workspace,
    plan: &Plan,
    skips_known: bool,
    listener: Listener<'_>,
) -> Result<Tried> {
    require_tools(workspace, plan, Purpose::Run)?;
    interrupt::catch()?;
    let builds = workspace.build_context()?;
    let mut observing = Observing::start(workspace, &builds, plan)?;
    let mut built = build_plan(&builds, plan)?;
    prepare(workspace, &builds, &built, &mut observing)?;
    let is_unknown =
        |test: &Test| observing.strengths.as_ref().is_some_and(|recorder| recorder.measures(&test.info.name()));
    built.tests.retain(|built| !skips_known || is_unknown(built.test));
    let cases = execute::run(workspace, &builds, &built, &observing, listener)?.cases;
    Ok(Tried { strengths: finish(workspace, &observing, &cases), cases, issues: built.issues })
}
