//! Replays a saved input under the sanitizer that has found its fault, where the run itself lacks that sanitizer.

use std::collections::{BTreeMap, HashMap};

use super::{CaseChoice, Request, RunChoice, Workspace};
use crate::base::{FindingKind, Result};
use crate::config::Sanitizers;
use crate::exec::CaseResult;
use crate::judge::Status;
use crate::plan::{CaseId, Plan};

/// Gives each such case that has passed the verdict of its sanitized run, and gives the warnings. `run` runs a request.
pub fn replay_sanitized(
    workspace: &Workspace,
    plan: &Plan,
    results: &mut [CaseResult],
    run: impl Fn(&Workspace) -> Result<Vec<CaseResult>>,
) -> Result<Vec<String>> {
    let is_passed_replay = |result: &&mut CaseResult| result.status == Status::Passed && result.id.replays_fuzz_input();
    let mut passed: HashMap<CaseId, &mut CaseResult> =
        results.iter_mut().filter(is_passed_replay).map(|result| (result.id.clone(), result)).collect();
    let mut warnings = Vec::new();
    for (sanitizer, mut cases) in by_missing_sanitizer(workspace, plan) {
        cases.retain(|id| passed.contains_key(id));
        if cases.is_empty() {
            continue;
        }
        let sanitized = Workspace::open(&sanitized_request(&workspace.request, sanitizer, cases))?;
        if !sanitized.sanitizers.has(sanitizer) {
            warnings.push(format!("some saved inputs need the sanitizer `{sanitizer}`, which this run cannot have"));
            continue;
        }
        for replayed in run(&sanitized)? {
            if let Some(result) = passed.get_mut(&replayed.id) {
                result.take_verdict_of(replayed);
            }
        }
    }
    Ok(warnings)
}

fn by_missing_sanitizer(workspace: &Workspace, plan: &Plan) -> BTreeMap<FindingKind, Vec<CaseId>> {
    let mut cases: BTreeMap<FindingKind, Vec<CaseId>> = BTreeMap::new();
    for test in &plan.tests {
        let Some(kernel) = test.as_kernel() else { continue };
        for case in test.cases_to_run() {
            let needed =
                kernel.testset.saved_inputs().replayed_at(&case.point).and_then(|input| input.header.sanitizer);
            if let Some(sanitizer) = needed.filter(|&sanitizer| !workspace.sanitizers.has(sanitizer)) {
                cases.entry(sanitizer).or_default().push(test.info.case_id(&case.point));
            }
        }
    }
    cases
}

fn sanitized_request(request: &Request, sanitizer: FindingKind, cases: Vec<CaseId>) -> Request {
    let mut setup = request.setup.clone();
    setup.sanitizers = vec![Sanitizers::where_possible(&[sanitizer])];
    let run = RunChoice { seed: Some(request.seed()), timeout: request.run.timeout, ..RunChoice::default() };
    Request { paths: request.paths.clone(), choice: CaseChoice { cases, ..CaseChoice::default() }, setup, run }
}
