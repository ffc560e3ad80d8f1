//! Looks for an exact reference that a function equals on every trial, on random inputs and on corners alike.

use std::sync::Arc;

use super::formula::Values;
use super::model::{Constant, Leaf, Length, Model, Proposal};
use super::prober::Prober;
use super::sample::{Sample, Verdict};
use crate::corners::{CornerRuns, Input};
use crate::platform::EndState;
use crate::reference::{Prepared, expect_exactly};
use crate::spec::{
    Arg, ArgKind, CType, CaseSpec, Data, Element, Exact, Op, ReturnKind, Rounding, Scalar, ScalarRole, Shift, Tolerance,
};

/// The function is tried at so many of the draft's cases. The largest of them also get so many corner runs.
const CASES: usize = 12;
const CASES_WITH_CORNERS: usize = 4;
const CORNER_RUNS: usize = 48;

/// One run of the function in buffers of the drafted lengths.
struct Trial {
    values: Values,
    case: Prepared,
    end: EndState,
    /// What a corner run's inputs hold.
    corner: Option<String>,
}

/// `cases` are the samples of the draft's cases.
pub fn propose(prober: &mut Prober<'_, '_>, model: &mut Model, cases: &[Sample]) {
    let mut cases: Vec<&Sample> = cases.iter().filter(|sample| sample.verdict == Verdict::Works).collect();
    cases.sort_by_key(|sample| std::cmp::Reverse(sample.steps));
    let mut proposals = proposals(model);
    let has_other_result = model.success.is_none() && model.prototype.returns.number().is_some() && has_outputs(model);
    // An integer beside the outputs is a status if it never changes.
    let status = cases
        .first()
        .and_then(|first| first.returned.filter(|_| cases.iter().all(|one| one.returned == first.returned)));
    if proposals.is_empty() || model.calls > 1 || (has_other_result && status.is_none()) {
        return;
    }
    let chosen = cases.iter().step_by(cases.len().div_ceil(CASES).max(1));
    let Some(seeded) =
        chosen.map(|sample| Some((sample.values.clone(), exact_case(prober, model, &sample.values)?, None))).collect()
    else {
        return;
    };
    let seeded = run_trials(prober, seeded);
    proposals
        .retain(|proposal| !seeded.is_empty() && seeded.iter().all(|trial| agrees(prober, model, proposal, trial)));
    let Some(plainest) = proposals.first().cloned() else { return };

    let corners = seeded.iter().take(CASES_WITH_CORNERS).flat_map(|trial| corner_cases(prober, trial)).collect();
    let corners = run_trials(prober, corners);
    let disagreement = |proposal: &Proposal| corners.iter().find(|trial| !agrees(prober, model, proposal, trial));
    if let Some(proposal) = proposals.iter().find(|proposal| disagreement(proposal).is_none()) {
        model.exact = Some(proposal.clone());
        if has_other_result {
            model.success = status.map(|value| Constant { spelling: value.to_string(), value: value as i64 });
        }
    } else if let Some(trial) = disagreement(&plainest) {
        let inputs = trial.corner.as_deref().unwrap_or_default();
        let (op, sizes) = (plainest.exact.op.name(), model.show_sizes(&trial.values));
        model.review.push(format!(
            "finding: the function equals the exact `{op}` on random inputs, but not at {sizes} with {inputs}"
        ));
    }
}

fn has_outputs(model: &Model) -> bool {
    model.leaves.iter().filter_map(|leaf| leaf.buffer.as_ref()).any(|buffer| buffer.role.is_result())
}

/// The case at `values` as the draft has it. A draft with listed lengths or with gaps gets no exact reference.
fn exact_case(prober: &Prober<'_, '_>, model: &Model, values: &[i64]) -> Option<Prepared> {
    let len_of = |leaf: &Leaf| model.length(&leaf.buffer.as_ref()?.len, values).map(|len| len.max(0) as usize);
    let has_plain_length =
        |leaf: &Leaf| leaf.open_buffer().is_none_or(|buffer| matches!(buffer.len, Length::Formula(_)));
    if !model.leaves.iter().all(has_plain_length) {
        return None;
    }
    let mut spec = prober.spec(model, values, &|leaf| len_of(leaf).unwrap_or(0));
    for arg in &mut spec.args {
        let buffer = model.leaves.iter().find(|leaf| leaf.path == *arg.name).and_then(Leaf::open_buffer);
        let ArgKind::Array(array) = &mut arg.kind else { continue };
        if let Some(buffer) = buffer {
            array.role = buffer.role;
            if !buffer.role.is_read() {
                array.data = Data::Pattern;
            }
        }
        let is_returned = arg.name.starts_with("return.");
        array.check = (is_returned || buffer.is_some_and(|buffer| buffer.role.is_result())).then(Tolerance::default);
    }
    if let Some(returns) = &mut spec.returns {
        if has_outputs(model) {
            returns.stated = Some(0);
        }
        // The draft drops its tolerance when it takes an exact reference.
        if let ReturnKind::Value { tolerance, .. } = &mut returns.kind {
            *tolerance = Tolerance::default();
        }
    }
    Some(prober.prepare(spec, 0))
}

fn corner_cases(prober: &Prober<'_, '_>, seeded: &Trial) -> Vec<(Values, Prepared, Option<String>)> {
    let Prepared { spec, streams, .. } = &seeded.case;
    let runs =
        CornerRuns::new(Input::all(spec).into(), streams, &[]).filter(|run| run.changes_inputs()).take(CORNER_RUNS);
    runs.map(|run| (seeded.values.clone(), prober.prepare(run.apply_to(spec), 0), Some(run.words(spec)))).collect()
}

/// A run that does not end is left out. The draft's own run shows it.
fn run_trials(prober: &mut Prober<'_, '_>, cases: Vec<(Values, Prepared, Option<String>)>) -> Vec<Trial> {
    let (labels, cases): (Vec<_>, Vec<Prepared>) =
        cases.into_iter().map(|(values, case, corner)| ((values, corner), case)).unzip();
    let outcomes = prober.run(&cases);
    let all = labels.into_iter().zip(cases).zip(outcomes);
    all.filter_map(|(((values, corner), case), outcome)| Some(Trial { values, case, end: outcome.end.ok()?, corner }))
        .collect()
}

fn agrees(prober: &Prober<'_, '_>, model: &Model, proposal: &Proposal, trial: &Trial) -> bool {
    let inputs = proposal.exact.inputs.map(|leaf| prober.arg_of(&model.leaves[leaf]).unwrap_or(0));
    let shape = proposal.shape.map(|side| side.map_or(1, |side| trial.values[side] as usize));
    let exact = Exact { inputs, shape, ..proposal.exact.clone() };
    if exact.check(&trial.case.spec).is_err() {
        return false;
    }
    let shifted = proposal.fixed_shift.map(|bits| prober.prepare(with_fixed_shift(&trial.case.spec, bits), 0));
    let Some(call) = trial.end.calls.first() else { return false };
    let returned = call.returned.to_le_bytes();
    expect_exactly(&exact, shifted.as_ref().unwrap_or(&trial.case)).results().all(|expected| {
        let actual = expected.subject.bytes(&trial.case.start, expected.element, &call.blocks, &returned);
        let is_right = |(index, bits): (usize, u64)| {
            // A reference that leaves an overflow open admits any function.
            let far_off = bits ^ (1 << (expected.element.bits() - 2));
            let is_open = trial.corner.is_none() && expected.admits(index, far_off);
            expected.admits(index, bits) && !is_open
        };
        expected.element.load_all(actual).enumerate().all(is_right)
    })
}

fn with_fixed_shift(spec: &CaseSpec, bits: u32) -> CaseSpec {
    let mut spec = spec.clone();
    let kind =
        ArgKind::Scalar(Scalar { ty: CType::UINT32, data: Data::Repeat(bits.into()), role: ScalarRole::FixPoint });
    spec.args.push(Arg::new(Arc::from("xc_shift"), spec.args[0].at.clone(), kind));
    spec
}

/// All the references that the function's inputs could go into, the plainest first.
fn proposals(model: &Model) -> Vec<Proposal> {
    let is_input = |leaf: &Leaf| leaf.open_buffer().is_some_and(|buffer| buffer.role.is_read() && buffer.is_touched);
    let indices = |is_wanted: &dyn Fn(&Leaf) -> bool| {
        Vec::from_iter((0..model.leaves.len()).filter(|&at| is_wanted(&model.leaves[at])))
    };
    let factors = indices(&|leaf| leaf.buffer.is_none() && leaf.range().is_some());
    let mut operations = Vec::new();
    match (&indices(&is_input)[..], &factors[..]) {
        (&[only], []) => operations.extend([Op::Sum, Op::Mean, Op::Power].map(|op| Exact::new(op, [only; 2]))),
        (&[array], &[factor]) => operations.push(Exact::new(Op::Scale, [array, factor])),
        (&[a, b], []) => {
            let ops = [Op::Add, Op::Sub, Op::Mul, Op::Dot, Op::Conv, Op::Correlate, Op::Matmul];
            operations.extend(ops.map(|op| Exact::new(op, [a, b])));
            operations.extend([Op::Sub, Op::Correlate].map(|op| Exact::new(op, [b, a])));
        }
        _ => {}
    }
    operations
        .into_iter()
        .flat_map(|exact| with_shapes(model, exact))
        .flat_map(|proposal| with_options(model, proposal))
        .collect()
}

/// The ways in which an operation can lie in its arrays.
fn with_shapes(model: &Model, exact: Exact) -> Vec<Proposal> {
    let mut all = vec![Proposal { exact, shape: [None; 3], fixed_shift: None }];
    let op = all[0].exact.op;
    if op == Op::Matmul {
        let sides: Vec<Option<usize>> = model.sizes().into_iter().take(3).map(Some).chain([None]).collect();
        all = vary(all, &sides, |one, side| one.shape[0] = side);
        all = vary(all, &sides, |one, side| one.shape[1] = side);
        all = vary(all, &sides, |one, side| one.shape[2] = side);
        all.retain(|one| one.shape[0].is_some() && one.shape[1].is_some());
        all = vary(all, &[false, true], |one, is_on| one.exact.transpose_b = is_on);
    } else if matches!(op, Op::Conv | Op::Correlate) {
        all = vary(all, &[false, true], |one, is_on| one.exact.is_valid_only = is_on);
    }
    if matches!(op, Op::Mul | Op::Dot | Op::Matmul) {
        let kinds = [(false, [false; 2]), (true, [false; 2]), (true, [true, false]), (true, [false, true])];
        all = vary(all, &kinds, |one, kind| (one.exact.is_complex, one.exact.conjugates) = kind);
    }
    all
}

/// The ways in which an operation can round, shift and overflow.
fn with_options(model: &Model, proposal: Proposal) -> Vec<Proposal> {
    let op = proposal.exact.op;
    let element = model.leaves[proposal.exact.inputs[0]].ty.element;
    let mut all = vec![proposal];
    if element.is_float() {
        if element.bits() == 16 && !op.is_by_element() {
            all = vary(all, &[Some(Element::F32), None], |one, accumulator| one.exact.accumulator = accumulator);
        }
        let orders: &[bool] = if model.prototype.name.ends_with("_parallel") { &[true] } else { &[false, true] };
        return vary(all, orders, |one, is_on| one.exact.any_order = is_on);
    }
    let has_fix_point = model.leaves.iter().any(|leaf| leaf.role == ScalarRole::FixPoint);
    // Only a version that starts with `q` can have a `fix_point` argument.
    let is_fixed_point = model
        .prototype
        .name
        .split('_')
        .any(|part| part.strip_prefix('q').is_some_and(|bits| bits.parse::<u32>().is_ok()));
    if is_fixed_point && !has_fix_point && !matches!(op, Op::Add | Op::Sub | Op::Sum | Op::Mean) {
        all = vary(all, &[None, Some(element.bits() - 1)], |one, bits| one.fixed_shift = bits);
    }
    all = vary(all, &[false, true], |one, is_on| one.exact.saturate = is_on);
    all = vary(all, &[None, Some(Rounding::Nearest), Some(Rounding::Floor)], |one, rounding| {
        one.exact.rounding = rounding
    });
    all = vary(all, &[Shift::Sum, Shift::Each, Shift::Any], |one, shift| one.exact.shift = shift);
    all = vary(all, &[None, Some(Element::I32)], |one, accumulator| one.exact.accumulator = accumulator);
    all.retain(|one| {
        let is_plain = one.exact.shift == Shift::Sum && one.exact.accumulator.is_none();
        has_fix_point || one.fixed_shift.is_some() || (is_plain && (op == Op::Mean || one.exact.rounding.is_none()))
    });
    all
}

/// Gives each proposal once for each of `options`. Those with the first option come first.
fn vary<T: Copy>(proposals: Vec<Proposal>, options: &[T], set: impl Fn(&mut Proposal, T)) -> Vec<Proposal> {
    let mut all = Vec::new();
    for &option in options {
        for mut proposal in proposals.iter().cloned() {
            set(&mut proposal, option);
            all.push(proposal);
        }
    }
    all
}
