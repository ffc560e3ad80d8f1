//! Builds a plan, and tries the mutants of its code on its cases.

use super::fuzzing::search_settings;
use super::request::SEARCH_TIMEOUT_DIVISOR;
use super::{Observing, RunResources, Workspace};
use crate::base::Result;
use crate::mutate::{MutantChoice, Mutated, MutationRun};
use crate::plan::Plan;
use crate::programs::build_plan;
use crate::report::ProgressLine;

/// The plan must have been executed, so that its tools are there. Nothing is written but temporary files.
pub fn mutate(workspace: &Workspace, plan: &Plan, choice: &MutantChoice) -> Result<Mutated> {
    let progress = ProgressLine::building();
    let builds = workspace.build_context()?;
    let observing = Observing::start(workspace, &builds, plan)?;
    let built = build_plan(&builds, plan)?;
    let resources = RunResources::open(workspace, built.planned_tests(), built.has_kernels())?;
    let environment = resources.environment(&observing);
    let mut search_environment = environment.clone();
    search_environment.options.reference_timeout /= SEARCH_TIMEOUT_DIVISOR;
    let run = MutationRun {
        environment: &environment,
        search_environment: &search_environment,
        search_settings: search_settings(workspace),
        builds: &builds,
        built: &built,
        choice,
        listener: &|judged, total| progress.show(|| format!("{judged} of {total} mutants are judged")),
    };
    run.run()
}
