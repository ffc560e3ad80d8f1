//! Judges a corner run or a run of a search again that has exceeded a tolerance, and excuses it unless it is grossly
//! wrong.

use std::sync::Arc;

use super::ReadyCase;
use super::repeats::JudgedRun;
use crate::base::{Finding, FindingKind};
use crate::corners::Input;
use crate::judge::{Allowance, Leeway, distances, judge};
use crate::reference::{Criteria, Prepared, RunKind, SeededRun};
use crate::spec::Data;

/// The reference gets a set of inputs that are nudged by up to so many units in the last place, for each of these
/// numbers. A long sum can be off by hundreds. Each set also comes nudged the other way, so that one of the two crosses
/// a jump of the function.
const NUDGES: [i128; 8] = [2, -2, 16, -16, 64, -64, 256, -256];
/// The name of the random stream that nudges inputs. No argument can have this name.
const NUDGE_STREAM: &str = "nudged inputs";

/// A function that gives the criteria of other cases of the same kernel.
type AskReference<'a> = &'a mut dyn FnMut(&[Prepared]) -> Vec<Result<Criteria, Finding>>;

/// Replaces the findings of a run by those that remain under its allowance.
pub fn apply(run: &mut JudgedRun<'_>, ask_reference: AskReference<'_>) {
    let ReadyCase { case, criteria, .. } = run.ready;
    let Some(end) = &run.end else { return };
    if !has_mismatch(&run.evidence.findings) || !Allowance::bears_on(run.ready.expectation()) {
        return;
    }
    let Some(seeded) = &seeded_run(run.ready, ask_reference) else { return };
    let allowance = Allowance::new(case, seeded);
    let beyond_tolerance = judge(case, &allowance.without_warning(criteria), end);
    let mut gross = judge(case, &allowance.short_of_gross(criteria, &[]), end);
    if has_mismatch(&gross) && seeded.inputs.iter().any(|input| input.element().is_float()) {
        let leeways = leeways(run.ready, seeded, ask_reference);
        gross = judge(case, &allowance.short_of_gross(criteria, &leeways), end);
    }
    if !has_mismatch(&gross) {
        run.evidence.excused = beyond_tolerance.into_iter().find(|finding| finding.kind == FindingKind::Mismatch);
    }
    run.evidence.findings = gross;
}

fn has_mismatch(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.kind == FindingKind::Mismatch)
}

/// The seeded run that the allowance is measured by. A run without an allowance has none.
fn seeded_run(ready: &ReadyCase<'_>, ask_reference: AskReference<'_>) -> Option<Arc<SeededRun>> {
    if let RunKind::Corner(seeded) = &ready.case.kind {
        return Some(seeded.clone());
    }
    let unvaried = ready.case.spec.unvaried.as_deref()?;
    let criteria = ask_reference(&[ready.case.with_spec(&ready.kernel.test, unvaried.clone())]).pop()?;
    // If the reference rejects the seeded inputs, the run's own results are all that there is to measure by.
    let expectation = criteria.as_ref().map_or(ready.expectation(), |criteria| criteria.of_reference(unvaried));
    Some(Arc::new(SeededRun { inputs: Input::all(unvaried).into(), expectation: expectation.clone() }))
}

fn leeways(ready: &ReadyCase<'_>, seeded: &SeededRun, ask_reference: AskReference<'_>) -> Vec<Leeway> {
    let sensitivities = sensitivities(ready, seeded, ask_reference);
    let mut accumulations = vec![0.0; sensitivities.len()];
    if ready.case.spec.unvaried.is_some()
        && let Some(Ok(criteria)) = ask_reference(&[with_floats(ready, seeded, Input::magnitudes)]).pop()
    {
        let terms = seeded.inputs.iter().map(|input| input.count).max().unwrap_or(1);
        accumulations = Leeway::accumulations(criteria.of_reference(&ready.case.spec), terms);
    }
    let pairs = sensitivities.into_iter().zip(accumulations);
    pairs.map(|(sensitivity, accumulation)| Leeway { sensitivity, accumulation }).collect()
}

/// For each result, the farthest that the reference's own values move when the inputs are disturbed as float
/// arithmetic disturbs them. A reference that fails on such inputs says nothing.
fn sensitivities(ready: &ReadyCase<'_>, seeded: &SeededRun, ask_reference: AskReference<'_>) -> Vec<f64> {
    let case = &ready.case;
    let mut disturbed = vec![with_floats(ready, seeded, Input::flushed)];
    for steps in NUDGES {
        let mut rng = case.streams.stream(NUDGE_STREAM, steps.unsigned_abs() as u32);
        disturbed.push(with_floats(ready, seeded, |input, bytes| input.nudged(bytes, steps, &mut rng)));
    }
    let expectation = ready.expectation();
    let mut farthest = vec![0.0; expectation.calls[0].len()];
    for (index, criteria) in ask_reference(&disturbed).iter().enumerate() {
        let Ok(criteria) = criteria else { continue };
        let is_flushed = index == 0;
        for (farthest, distance) in farthest.iter_mut().zip(distances(expectation, criteria.of_reference(&case.spec))) {
            // A logarithm is infinite at zero, and that is no excuse for a wrong logarithm of a tiny value.
            if !is_flushed || distance.is_finite() {
                *farthest = distance.max(*farthest);
            }
        }
    }
    farthest
}

/// The same case, with other bytes in each of its float inputs.
fn with_floats(
    ready: &ReadyCase<'_>,
    seeded: &SeededRun,
    mut change: impl FnMut(&Input, &[u8]) -> Vec<u8>,
) -> Prepared {
    let case = &ready.case;
    let mut spec = case.spec.clone();
    for input in seeded.inputs.iter().filter(|input| input.element().is_float()) {
        let bytes = change(input, &case.bytes_of(input.arg));
        spec.args[input.arg].set_data(Data::Bytes(bytes.into()));
    }
    case.with_spec(&ready.kernel.test, spec)
}
