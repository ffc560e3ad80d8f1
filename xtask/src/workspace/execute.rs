//! Builds a plan, runs it as a batch, and puts its results and all that surrounds them into a report.

use std::collections::BTreeMap;

use super::conditions::{again, conditions};
use super::replays::replay_sanitized;
use super::{
    Observing, Purpose, RunResources, Workspace, coverage, origin, planning, require_tools, strengths, unused,
};
use crate::base::{Inputs, Result, interrupt};
use crate::drivers::{BatchRun, Listener, not_run};
use crate::exec::{CaseResult, Strengths};
use crate::plan::Plan;
use crate::platform::Platform;
use crate::programs::{BuildContext, BuiltPlan, build_plan};
use crate::reference::InputsByScript;
use crate::report::{Issue, Observations, Progress, Report, ShardRecord, known_tallies};

/// A plan after its run.
pub struct Executed<'p> {
    pub report: Report,
    pub built: BuiltPlan<'p>,
    /// What the Python references have read.
    pub python_inputs: InputsByScript,
    /// The `--config` keys that nothing has read.
    pub unread_config: Vec<String>,
    pub strengths: Strengths,
    /// How many files had to be compiled.
    pub compiled: usize,
}

/// What running a built plan gives.
pub(super) struct Ran {
    pub cases: Vec<CaseResult>,
    python_inputs: InputsByScript,
}

/// An interrupted run is no error: its report says which cases did not run.
pub fn execute<'p>(workspace: &Workspace, plan: &'p Plan) -> Result<Executed<'p>> {
    require_tools(workspace, plan, Purpose::Run)?;
    interrupt::catch()?;
    let cache = workspace.cache()?;
    let builds = workspace.build_context()?;

    let progress = Progress::building();
    let mut observing = unless_interrupted(Observing::start(workspace, &builds, plan), Observing::default)?;
    let device =
        plan.tests.iter().find(|test| test.has_work()).map_or(workspace.first_device(), |test| &test.info.device);
    let (built, simulator) =
        rayon::join(|| build_plan(&builds, plan), || Platform::describe(&workspace.platform, device, &cache));
    let built = unless_interrupted(built, || BuiltPlan::unbuilt(plan))?;
    strengths::prepare(workspace, &builds, &built, &mut observing)?;
    progress.running(built.planned_tests());
    let ran = run(workspace, &builds, &built, &observing, &|event| progress.hear(event));
    let mut ran = unless_interrupted(ran, || Ran { cases: not_run(&built), python_inputs: InputsByScript::new() })?;
    let replay_warnings =
        unless_interrupted(replay_sanitized(workspace, plan, &mut ran.cases, run_silently), Vec::new)?;
    let measured = observing.recorder.as_ref().map(|recorder| coverage::measure(recorder, &builds, plan, &built));
    // The coverage of a run that was cut short would pass for that of its tests.
    let measured = unless_interrupted(measured.transpose(), || None)?.filter(|_| !interrupt::requested());
    let compiled = builds.settings.compiled();
    drop(progress);

    let mut observations = observe(workspace, plan, &built, &ran);
    observations.strengths = strengths::finish(workspace, &observing, &ran.cases);
    observations.warnings.extend(observing.warning);
    observations.warnings.extend(replay_warnings);
    observations.warnings.extend(measured.iter().flat_map(|measured| measured.warnings.clone()));
    observations.warnings.extend(measured.as_ref().and_then(|_| coverage::warn_of_timeouts(&ran.cases)));
    let shard = plan.shard.as_ref().map(|(shard, whole)| ShardRecord {
        index: shard.index,
        count: shard.count,
        plan: whole.identity.to_string(),
        observations: observations.clone(),
        origin: Some(origin::origin(workspace, whole, &all_inputs(&built, &ran))),
    });
    let warnings = match shard {
        Some(_) => observations.of_one_shard().all_warnings(&ran.cases),
        None => observations.all_warnings(&ran.cases),
    };
    let report = Report {
        platform: workspace.platform.name.clone(),
        seed: workspace.request.seed(),
        interrupted: interrupt::requested(),
        sanitizers: workspace.sanitizers.kinds().to_vec(),
        simulator,
        uncovered: built.uncovered.clone(),
        coverage: measured.map(|measured| measured.coverage),
        compilers: built.compilers.clone(),
        defined_in: built.defined_in(),
        sizes: built.sizes(),
        again: again(workspace),
        conditions: Some(conditions(workspace)),
        warnings,
        shard,
        planning_issues: built.issues.iter().map(|issue| Issue::new(issue, workspace.excuse(issue))).collect(),
        cases: ran.cases,
        ..Report::default()
    };
    let Observations { unread_config, strengths, .. } = observations;
    Ok(Executed {
        report: report.completed(),
        built,
        python_inputs: ran.python_inputs,
        unread_config,
        strengths,
        compiled,
    })
}

/// An interrupt cuts short whatever is under way, so an error after one says nothing.
fn unless_interrupted<T>(outcome: Result<T>, otherwise: impl FnOnce() -> T) -> Result<T> {
    match outcome {
        Err(_) if interrupt::requested() => Ok(otherwise()),
        outcome => outcome,
    }
}

pub(super) fn run(
    workspace: &Workspace,
    builds: &BuildContext<'_>,
    plan: &BuiltPlan<'_>,
    observing: &Observing,
    listener: Listener<'_>,
) -> Result<Ran> {
    let resources = RunResources::open(workspace, plan.planned_tests(), plan.has_kernels())?;
    let batch = BatchRun {
        plan,
        environment: &resources.environment(observing),
        builds,
        fail_fast: workspace.request.run.fail_fast,
        listener,
    };
    Ok(Ran { cases: batch.run(), python_inputs: resources.python.inputs() })
}

/// Plans, builds and runs the cases of a workspace's request, and shows no progress.
fn run_silently(workspace: &Workspace) -> Result<Vec<CaseResult>> {
    let plan = planning::plan(workspace)?;
    let builds = workspace.build_context()?;
    let observing = Observing::start(workspace, &builds, &plan)?;
    Ok(run(workspace, &builds, &build_plan(&builds, &plan)?, &observing, &|_| {})?.cases)
}

/// Gathers what the run's warnings are made from.
fn observe(workspace: &Workspace, plan: &Plan, built: &BuiltPlan<'_>, ran: &Ran) -> Observations {
    let mut observations = warnings_of(plan, &built.warnings());
    observations.known_failures =
        known_tallies(&workspace.project.known_failures, &workspace.platform.name, &ran.cases);
    // Code that did not build, or was not planned, may be what reads a key.
    let has_read_all = built.is_all_built() && !plan.is_partial && !interrupt::requested();
    if has_read_all && !workspace.config.is_empty() && workspace.excuses_all(&built.issues) {
        observations.unread_config = unused::unread_config(workspace, plan, &all_inputs(built, ran));
    }
    observations
}

/// The warnings of planning, and then those of building, which `by_test` has by the tests' names.
pub fn warnings_of(plan: &Plan, by_test: &BTreeMap<String, Vec<String>>) -> Observations {
    let warnings = plan.warnings.iter().chain(by_test.values().flatten()).cloned().collect();
    Observations { warnings, ..Observations::default() }
}

/// All that the compilers, the linkers and the Python references have read.
fn all_inputs<'a>(built: &'a BuiltPlan<'_>, ran: &'a Ran) -> Vec<&'a Inputs> {
    let mut inputs = built.inputs();
    inputs.extend(ran.python_inputs.values().flatten().map(AsRef::as_ref));
    inputs
}
