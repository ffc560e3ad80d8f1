//! Has a run measure the strength of its tests.

use std::collections::HashSet;

use super::observing::load_observer;
use super::{Observing, Workspace};
use crate::base::{Key, Result, files};
use crate::exec::{CaseResult, StrengthRecorder, Strengths};
use crate::judge::Status;
use crate::plan::Test;
use crate::platform::Subjects;
use crate::programs::{BuildContext, BuiltPlan};

/// Gives `observing` a recorder, unless the run takes only some cases of its tests.
pub fn prepare(
    workspace: &Workspace,
    builds: &BuildContext<'_>,
    built: &BuiltPlan<'_>,
    observing: &mut Observing,
) -> Result<()> {
    let choice = &workspace.request.choice;
    let is_sampled = choice.sample.is_some() || choice.max_samples.is_some();
    if is_sampled || !choice.cases.is_empty() || !choice.overrides.is_empty() || choice.earlier_failures.is_some() {
        return Ok(());
    }
    let mut recorder = StrengthRecorder::new(workspace.project.root.clone(), workspace.cache()?);
    for built in built.tests.iter().filter(|built| is_measured(built.test)) {
        if let Some(kernel) = built.kernel() {
            recorder.add_test(kernel, key_of_cases(workspace, built.test));
        }
    }
    if let Some(launch) = workspace.platform.launch_for_observer()
        && recorder.measures_any()
        && measures_lines(workspace)
    {
        // No verdict depends on the plugin here, so a run that cannot have it only lacks one kind of warning.
        observing.observer =
            observing.observer.take().or_else(|| load_observer(workspace, builds, launch, Subjects::NONE).ok());
        recorder.has_blocks = observing.observer.is_some();
    }
    observing.strengths = Some(recorder);
    Ok(())
}

/// The blocks of a sanitized program must not mix with those that coverage counts.
fn measures_lines(workspace: &Workspace) -> bool {
    workspace.platform.launch_for_observer().is_some()
        && !(workspace.request.run.coverage && workspace.sanitizers.is_on())
}

/// What a testset in Python gives its kernel cannot be told from its file.
pub fn is_measured(test: &Test) -> bool {
    test.as_kernel().is_some_and(|kernel| kernel.testset.corner_settings().is_some())
}

/// A hash of all that decides the inputs of a test's runs.
fn key_of_cases(workspace: &Workspace, test: &Test) -> Key {
    let points: Vec<String> = test.cases_to_run().map(|case| case.point.to_string()).collect();
    let vector_files = test.as_kernel().map_or(&[][..], |kernel| kernel.testset.vector_files());
    let vectors: Vec<Option<String>> = vector_files.iter().map(|file| files::read_text(file).ok()).collect();
    let run = &workspace.request.run;
    let settings = (workspace.request.seed(), workspace.config.defines(), &run.corners, &workspace.project.corners);
    Key::of((&test.info.testset.at.file.text, points, vectors, settings, measures_lines(workspace)))
}

/// The strengths of the tests whose `cases` have all passed.
pub fn finish(workspace: &Workspace, observing: &Observing, cases: &[CaseResult]) -> Strengths {
    let Some(recorder) = &observing.strengths else { return Strengths::new() };
    let is_in_doubt = |case: &&CaseResult| case.needs_rerun() || case.status == Status::KnownFailure;
    let in_doubt: HashSet<String> = cases.iter().filter(is_in_doubt).map(CaseResult::test_name).collect();
    let is_complete = recorder.has_blocks || !measures_lines(workspace);
    recorder.finish(|name| !in_doubt.contains(name), is_complete)
}
