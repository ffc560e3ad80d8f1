//! Takes a model through all the steps of measuring its function.

use std::collections::BTreeSet;

use super::formula::Values;
use super::hints::Hint;
use super::model::{Length, Model};
use super::prober::Prober;
use super::reach::Reach;
use super::sample::{Sample, Verdict};
use super::survey::{Survey, best_survey, tune};
use super::{exact, notes, ranges, start, sweep, variables};
use crate::input::headers::{Base, Type};
use crate::spec::ArrayRole;

/// Gives the reason if no call works, and the model is then of no use.
pub fn measure(prober: &mut Prober<'_, '_>, model: &mut Model) -> Result<(), String> {
    let first = start::find_start(prober, model);
    let has_no_result = first.verdict == Verdict::Idle && first.results.is_empty();
    if first.verdict < Verdict::Idle || has_no_result {
        return Err(format!("every call that was tried {}", first.trouble));
    }
    ranges::widen_integers(prober, model, &first);
    variables::drop_non_sizes(prober, model);
    let start = Sample { verdict: first.verdict, ..prober.sample(model, model.usual_values()) };
    variables::tie_lonely_sizes(prober, model, &start);

    let mut found = best_survey(prober, model, &start).ok_or("no two calls have gone alike")?;
    let quality = tune(prober, &mut found, &start);
    let Survey { model: surveyed, good, faults, lengths } = found;
    *model = surveyed;
    // The sweep must have the sizes at which the function goes wrong.
    let mut needed: Vec<Values> = Vec::new();
    for (words, at) in lengths.iter().filter_map(|one| one.finding.as_ref()) {
        model.review.push(format!("finding: {words}"));
        needed.push(at.clone());
    }
    let underruns = good.iter().filter(|sample| sample.underrun().is_some());
    if let Some(shortest) = underruns.min_by_key(|sample| sample.steps) {
        needed.push(shortest.values.clone());
    }
    model.review.extend(lengths.iter().filter_map(|one| one.doubt.clone()));
    notes::note_findings(model, &good, &faults, quality);
    let cases = sweep::choose(prober, model, &good, &needed, start.verdict);
    list_lengths(prober, model);
    settle_structs(model, &good);
    if !has_result(model) {
        return Err("it writes nothing that a testset can compare".to_owned());
    }
    notes::note_assumptions(model);
    exact::propose(prober, model, &cases);
    Ok(())
}

/// Whether the function returns something, or has an array or a struct that is compared.
fn has_result(model: &mut Model) -> bool {
    let mut roles: Vec<ArrayRole> = model.leaves.iter().filter_map(|leaf| Some(leaf.buffer.as_ref()?.role)).collect();
    model.for_each_struct(&mut |whole| roles.extend(whole.role));
    let returns = &model.prototype.returns;
    let returns_value = returns.pointers == 0 && returns.base != Base::Void;
    returns_value || roles.into_iter().any(ArrayRole::is_result)
}

/// Measures each length that has no formula at each of the listed cases.
fn list_lengths(prober: &mut Prober<'_, '_>, model: &mut Model) {
    let is_listed =
        |leaf: &usize| matches!(model.leaves[*leaf].buffer.as_ref().map(|buffer| &buffer.len), Some(Length::Listed(_)));
    let listed: Vec<usize> = model.open_arrays().into_iter().filter(is_listed).collect();
    if listed.is_empty() {
        return;
    }
    let reach = |values: &Values| Reach::measure(prober, model, values.clone());
    let by_case: Vec<Reach> = model.listed_cases.iter().map(reach).collect();
    let by_data: Vec<usize> = by_case.iter().flat_map(|reach| reach.dependent_on_data(model)).collect();
    let mut as_measured = Vec::new();
    let mut with_margin = Vec::new();
    for index in listed {
        let leaf = &model.leaves[index];
        let mut lengths: Vec<i64> = by_case.iter().map(|reach| reach.furthest().extent(index, leaf)).collect();
        // An extent that depends on the data may be longer on other data.
        let has_margin = by_data.contains(&index) || lengths.contains(&0);
        if has_margin {
            let longest = lengths.iter().max().copied().unwrap_or(0);
            lengths.fill(2 * longest);
        }
        if leaf.buffer.as_ref().is_some_and(|buffer| buffer.role != ArrayRole::Scratch) {
            let noted = if has_margin { &mut with_margin } else { &mut as_measured };
            noted.push(format!("`{}`", leaf.path));
        }
        if let Some(buffer) = &mut model.leaves[index].buffer {
            buffer.len = Length::Listed(lengths);
        }
    }
    for (names, remedy) in
        [(as_measured, "the measured lengths are listed"), (with_margin, "it gets twice the furthest extent")]
    {
        if !names.is_empty() {
            model.review.push(format!("no formula fits {}, so {remedy}", names.join(", ")));
        }
    }
}

/// A struct that no call has changed is an input. Several calls are of use only to a function with a state.
fn settle_structs(model: &mut Model, good: &[Sample]) {
    let open: Vec<String> = model.open_arrays().into_iter().map(|leaf| model.leaves[leaf].path.clone()).collect();
    let changed: BTreeSet<&String> =
        good.iter().flat_map(|sample| sample.results.keys()).filter(|name| !open.contains(name)).collect();
    let mut with_init = Vec::new();
    let mut changed_structs = Vec::new();
    model.for_each_struct(&mut |whole| {
        let is_changed = changed.iter().any(|name| name.starts_with(&format!("{}.", whole.path)));
        whole.role.take_if(|role| *role == ArrayRole::Inplace && !is_changed);
        with_init.extend(whole.init.as_ref().map(|_| whole.path.clone()));
        changed_structs.extend(whole.role.map(|_| format!("{}.", whole.path)));
    });
    let has_other_results = model
        .leaves
        .iter()
        .any(|leaf| leaf.parent().is_empty() && leaf.buffer.as_ref().is_some_and(|buffer| buffer.role.is_result()));
    let mut has_state = false;
    let mut has_arrays = false;
    for leaf in &mut model.leaves {
        let is_of_init = with_init.iter().any(|path| path == leaf.parent());
        let is_in_changed = changed_structs.iter().any(|prefix| leaf.path.starts_with(prefix));
        let Some(buffer) = &mut leaf.buffer else { continue };
        if buffer.len == Length::Declared && is_in_changed {
            buffer.role = ArrayRole::Inplace;
        }
        has_arrays |= is_of_init;
        let is_own_note = buffer.role == ArrayRole::Scratch || leaf.hint == Hint::Scratch;
        let holds_state = is_own_note || (buffer.role.is_result() && has_other_results);
        has_state |= is_of_init && buffer.is_touched && holds_state;
    }
    let is_written = |ty: &Type| ty.struct_name().is_some() && !ty.is_const;
    if !has_state && (has_arrays || !model.prototype.parameters.iter().any(|parameter| is_written(&parameter.ty))) {
        model.calls = 1;
    }
}
