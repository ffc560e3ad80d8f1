//! Judges a corner run again that has exceeded a tolerance, and excuses it unless it is grossly wrong.

use super::ReadyCase;
use super::repeats::JudgedRun;
use crate::base::{Finding, FindingKind};
use crate::judge::{Allowance, distances, judge};
use crate::reference::{Criteria, Prepared, RunKind, SeededRun};
use crate::spec::Data;

/// The reference gets this many sets of nudged inputs.
const NUDGED_SETS: u32 = 4;
/// The name of the random stream that nudges inputs. No argument can have this name.
const NUDGE_STREAM: &str = "nudged inputs";

/// Replaces the findings of a run by those that remain under its allowance. `ask_reference` gives the criteria of
/// other cases of the same kernel.
pub fn apply(run: &mut JudgedRun<'_>, ask_reference: impl FnOnce(&[Prepared]) -> Vec<Result<Criteria, Finding>>) {
    let ReadyCase { case, criteria, .. } = run.ready;
    let (RunKind::Corner(seeded), Some(end)) = (&case.kind, &run.end) else { return };
    if !has_mismatch(&run.evidence.findings) || !Allowance::bears_on(run.ready.expectation()) {
        return;
    }
    let allowance = Allowance::new(case, seeded);
    let beyond_tolerance = judge(case, &allowance.without_warning(criteria), end);
    let mut gross = judge(case, &allowance.short_of_gross(criteria, &[]), end);
    if has_mismatch(&gross) && seeded.inputs.iter().any(|input| input.element().is_float()) {
        let nudged: Vec<Prepared> = (0..NUDGED_SETS).map(|set| nudge(run.ready, seeded, set)).collect();
        let sensitivities = sensitivities(run.ready, &ask_reference(&nudged));
        gross = judge(case, &allowance.short_of_gross(criteria, &sensitivities), end);
    }
    if !has_mismatch(&gross) {
        run.evidence.excused = beyond_tolerance.into_iter().find(|finding| finding.kind == FindingKind::Mismatch);
    }
    run.evidence.findings = gross;
}

fn has_mismatch(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.kind == FindingKind::Mismatch)
}

/// The same case, with each float input moved by a few units in the last place.
fn nudge(ready: &ReadyCase<'_>, seeded: &SeededRun, set: u32) -> Prepared {
    let case = &ready.case;
    let mut rng = case.streams.stream(NUDGE_STREAM, set);
    let mut spec = case.spec.clone();
    for input in seeded.inputs.iter().filter(|input| input.element().is_float()) {
        let bytes = input.nudged(&case.bytes_of(input.arg), &mut rng);
        spec.args[input.arg].set_data(Data::Bytes(bytes.into()));
    }
    case.with_spec(&ready.kernel.test, spec)
}

/// For each result, the farthest that the reference's values have moved. A reference that has failed says nothing.
fn sensitivities(ready: &ReadyCase<'_>, of_nudged: &[Result<Criteria, Finding>]) -> Vec<f64> {
    let expectation = ready.expectation();
    let mut farthest = vec![0.0; expectation.calls[0].len()];
    for criteria in of_nudged.iter().flatten() {
        let distances = distances(expectation, criteria.of_reference(&ready.case.spec));
        for (farthest, distance) in farthest.iter_mut().zip(distances) {
            *farthest = distance.max(*farthest);
        }
    }
    farthest
}
