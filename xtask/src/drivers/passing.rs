//! Runs the cases of one kernel, and keeps every run of those that pass, with its inputs and its expectation.

use super::corners::{CornerSearch, run_searches};
use super::passed_run::PassedRun;
use crate::exec::{Executor, ReadyCase};
use crate::judge::Status;
use crate::plan::{Case, KernelTest};
use crate::programs::BuiltKernel;
use crate::reference::Prepared;

/// So many cases are prepared and run at once.
const BATCH_CASES: usize = 64;

/// A case that fails on a corner is left out with all its runs.
pub fn passed_runs<'k>(
    executor: &mut Executor<'_>,
    kernel: &'k BuiltKernel,
    test: &KernelTest,
    cases: &[&'k Case],
) -> Vec<PassedRun<'k>> {
    let mut runs = Vec::new();
    for batch in cases.chunks(BATCH_CASES) {
        let (planned, ready) = prepare(executor, kernel, test, batch);
        let results = executor.results(&ready);
        for ((case, ready), result) in planned.into_iter().zip(ready).zip(results) {
            if CornerSearch::is_due(case, &result) {
                runs.extend(with_corner_runs(
                    executor,
                    CornerSearch::new(executor.environment, test, case, ready, result),
                ));
            } else if result.status == Status::Passed {
                runs.push(PassedRun::new(ready, &result));
            }
        }
    }
    runs
}

/// Gives the cases that have an expectation, each as it is planned and as it is ready to run.
fn prepare<'k>(
    executor: &mut Executor<'_>,
    kernel: &'k BuiltKernel,
    test: &KernelTest,
    cases: &[&'k Case],
) -> (Vec<&'k Case>, Vec<ReadyCase<'k>>) {
    let seed = executor.environment.options.seed;
    let mut planned = Vec::new();
    let mut prepared = Vec::new();
    for (&case, spec) in cases.iter().zip(test.specs(&kernel.test.variant, cases)) {
        let Ok(spec) = spec else { continue };
        planned.push(case);
        prepared.push(Prepared::new(&kernel.test, &case.point, spec, seed));
    }
    let expected = planned.into_iter().zip(executor.expect(kernel, prepared));
    expected.filter_map(|(case, ready)| Some((case, ready.ok()?))).unzip()
}

fn with_corner_runs<'k>(executor: &mut Executor<'_>, mut search: CornerSearch<'k>) -> Vec<PassedRun<'k>> {
    search.passed = Some(Vec::new());
    run_searches(executor, std::slice::from_mut(&mut search));
    let mut runs = search.passed.take().unwrap_or_default();
    let (seeded, result) = search.finish();
    if result.status != Status::Passed {
        return Vec::new();
    }
    runs.insert(0, PassedRun::new(seeded, &result));
    runs
}
