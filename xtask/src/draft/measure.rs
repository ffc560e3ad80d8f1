//! Takes a model through all the steps of measuring its function.

use std::collections::BTreeSet;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::formula::Values;
use super::hints::Hint;
use super::lengths::{self, Fitted};
use super::model::{Length, Model};
use super::prober::Prober;
use super::ranges::{self, Tuner};
use super::reach::Reach;
use super::sample::{Quality, Sample, Verdict, remove_long_calls};
use super::variables::{self, SOME_SIZES, Scan};
use super::{conditions, exact, notes, start, sweep};
use crate::input::headers::Type;
use crate::spec::ArrayRole;
use crate::stimulus::draw_below;

/// All variables are drawn at random this many times, and so many more for each size.
const DRAWS: usize = 12;
const DRAWS_FOR_A_SIZE: usize = 12;
const MOST_DRAWS: usize = 120;
/// Among this many sizes, some are tied on trial to see whether the lengths then have formulas.
const MOST_SIZES_FOR_TIES: usize = 4;

/// The calls at many sizes, and what follows from them.
struct Survey {
    model: Model,
    /// The calls that have worked, and that the model's conditions admit.
    good: Vec<Sample>,
    /// The calls that have crashed or hung, although the conditions admit them.
    faults: Vec<Sample>,
    lengths: Vec<Fitted>,
}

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
    model
        .review
        .extend(lengths.iter().filter_map(|one| one.finding.as_ref()).map(|(words, _)| format!("finding: {words}")));
    model.review.extend(lengths.iter().filter_map(|one| one.doubt.clone()));
    notes::note_findings(model, &good, &faults, quality);
    let mut needed: Vec<Values> =
        lengths.iter().filter_map(|one| one.finding.as_ref()).map(|(_, at)| at.clone()).collect();
    needed.extend(
        good.iter()
            .filter(|sample| sample.underrun().is_some())
            .min_by_key(|sample| sample.steps)
            .map(|sample| sample.values.clone()),
    );
    let cases = sweep::choose(prober, model, &good, &needed, start.verdict);
    list_lengths(prober, model);
    settle_structs(model, &good);
    notes::note_assumptions(model);
    exact::propose(prober, model, &cases);
    Ok(())
}

/// Surveys the model. If some lengths then have no exact formula, tries whether the function assumes more of its sizes.
fn best_survey(prober: &mut Prober<'_, '_>, model: &Model, start: &Sample) -> Option<Survey> {
    let plain = survey(prober, model.clone(), start, &|_| true)?;
    let sizes = model.sizes();
    let lacks_formula = plain.lengths.iter().any(|one| one.len.is_none());
    // A finding must not be explained away.
    let is_irregular = lacks_formula || !lengths::are_structs_whole(&plain.model);
    if !is_irregular || sizes.len() > MOST_SIZES_FOR_TIES {
        return Some(plain);
    }
    let is_exact = |survey: &Survey| survey.lengths.iter().all(|one| one.is_exact);
    let mut second_best = None;
    for tied in variables::ways_to_tie(model) {
        let Some(found) = survey(prober, tied, start, &|_| true).filter(is_exact) else { continue };
        if lengths::are_structs_whole(&found.model) {
            return Some(found);
        }
        second_best.get_or_insert(found);
    }
    if !lacks_formula {
        return Some(plain);
    }
    let mut powers = model.clone();
    powers.review.push("the lengths have formulas only at powers of two, so the sweep keeps to those".to_owned());
    let at_powers = || survey(prober, powers, start, &|value| value.count_ones() == 1).filter(is_exact);
    second_best.or_else(at_powers).or(Some(plain))
}

/// Runs the function at many sizes, of which `is_tried` takes each. Gives nothing if too few calls work.
fn survey(
    prober: &mut Prober<'_, '_>,
    mut model: Model,
    start: &Sample,
    is_tried: &dyn Fn(i64) -> bool,
) -> Option<Survey> {
    let Scan { mut samples, affected } = variables::scan(prober, &mut model, start);
    let sizes = model.sizes();
    for &size in &sizes {
        let variable = &mut model.variables[size];
        variable.is_restricted |= !variable.values.iter().all(|value| is_tried(*value));
        variable.values.retain(|value| is_tried(*value));
        if variable.values.is_empty() {
            return None;
        }
    }
    samples.retain(|sample| sizes.iter().all(|&size| is_tried(sample.values[size])));
    let drawn = draw_samples(prober, &with_refused_values(&model, &samples));
    for sample in drawn.iter().filter(|sample| sample.verdict >= start.verdict) {
        for &size in &sizes {
            model.variables[size].accept(sample.values[size]);
        }
    }
    samples.extend(drawn);
    remove_long_calls(&mut samples);
    let mut seen = BTreeSet::new();
    samples.retain(|sample| seen.insert(sample.values.clone()));

    let works = |sample: &Sample| sample.verdict >= start.verdict;
    let is_sound = |sample: &&Sample| works(sample) && (sample.underrun().is_none() || start.underrun().is_some());
    let (sound, unsound): (Vec<&Sample>, Vec<&Sample>) = samples.iter().partition(is_sound);
    let values_of =
        |samples: Vec<&Sample>| -> Vec<Values> { samples.into_iter().map(|sample| sample.values.clone()).collect() };
    let (sound, mut unsound) = (values_of(sound), values_of(unsound));
    unsound.retain(|values| sizes.iter().all(|&size| model.variables[size].values.contains(&values[size])));
    model.conditions = conditions::learn(
        &sizes,
        &Vec::from_iter(sound.iter().map(Vec::as_slice)),
        unsound.iter().map(Vec::as_slice).collect(),
    );
    samples.retain(|sample| model.admits(&sample.values));
    // Sizes that are drawn at random may well contradict each other, and then an access before an array proves nothing.
    samples.retain(|sample| sizes.len() <= SOME_SIZES || is_sound(&sample));

    let faults = samples.iter().filter(|sample| sample.verdict == Verdict::Fault).cloned().collect();
    samples.retain(works);
    if samples.is_empty() {
        return None;
    }
    let by_data = Reach::measure(prober, &model, model.usual_values()).dependent_on_data(&model);
    for sample in samples.iter_mut().filter(|_| !by_data.is_empty()) {
        if prober.has_patience() {
            sample.footprints = Reach::measure(prober, &model, sample.values.clone()).furthest().footprints;
        }
    }
    lengths::set_directions(&mut model, &samples);
    let lengths = lengths::fit_all(&model, &samples, &affected, &by_data);
    lengths::apply(&mut model, &lengths);
    samples.retain(|sample| model.admits(&sample.values));
    lengths::fill_unused_sides(&mut model);
    (!samples.is_empty()).then_some(Survey { model, good: samples, faults, lengths })
}

/// The model with the values that the function has refused in one of its few sizes. Those may suit other values of the
/// other sizes, as where one size must exceed another.
fn with_refused_values(model: &Model, scanned: &[Sample]) -> Model {
    let mut wider = model.clone();
    let sizes = model.sizes();
    if (2..=SOME_SIZES).contains(&sizes.len()) {
        for sample in scanned.iter().filter(|sample| matches!(sample.verdict, Verdict::Refused | Verdict::Idle)) {
            for &size in &sizes {
                wider.variables[size].accept(sample.values[size]);
            }
        }
    }
    wider
}

/// Runs the function with all variables drawn from their accepted values. With many sizes, few such calls work, so
/// every other draw changes only some variables of a call that has worked.
fn draw_samples(prober: &mut Prober<'_, '_>, model: &Model) -> Vec<Sample> {
    let live = model.live_variables();
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let count = if live.len() > 1 { MOST_DRAWS.min(DRAWS + DRAWS_FOR_A_SIZE * live.len()) } else { 1 };
    let mut samples: Vec<Sample> = Vec::new();
    let mut last_good = model.usual_values();
    for draw in 0..count {
        let mut values = last_good.clone();
        let changes_all = live.len() <= SOME_SIZES || draw % 2 == 0;
        for &variable in &live {
            let accepted = &model.variables[variable].values;
            if changes_all || draw_below(3, &mut rng) == 0 {
                values[variable] = accepted[draw_below(accepted.len(), &mut rng)];
            }
        }
        let sample = prober.sample(model, values);
        if sample.verdict == Verdict::Works && sample.underrun().is_none() {
            last_good = sample.values.clone();
        }
        samples.push(sample);
        if !prober.has_patience() {
            break;
        }
    }
    samples
}

/// Tunes the ranges at a few of the surveyed sizes. Other ranges may have other lengths, so the survey is then repeated.
fn tune(prober: &mut Prober<'_, '_>, found: &mut Survey, start: &Sample) -> Quality {
    let model = &found.model;
    let mut by_cost: Vec<&Sample> = found.good.iter().collect();
    by_cost.sort_by_key(|sample| sample.steps);
    let points: Vec<Values> = [2, 3, 4, 5].map(|sixths| by_cost[by_cost.len() * sixths / 6].values.clone()).into();
    let is_read = |index: &usize| {
        let leaf = &model.leaves[*index];
        leaf.range().is_some() && leaf.buffer.as_ref().is_none_or(|buffer| buffer.role.is_read() && buffer.is_touched)
    };
    let inputs = (0..model.leaves.len()).filter(is_read).collect();
    let reached = found.good.iter().flat_map(|sample| &sample.lines).copied().collect();
    let mut tuned = model.clone();
    let quality =
        Tuner { prober, start, points: &points, inputs, squares: lengths::squares(model) }.tune(&mut tuned, &reached);
    if tuned.leaves.iter().zip(&model.leaves).any(|(new, old)| new.source != old.source) {
        let powers_only =
            tuned.sizes().iter().all(|&size| tuned.variables[size].values.iter().all(|value| value.count_ones() == 1));
        if let Some(again) = survey(prober, tuned, start, &|value| !powers_only || value.count_ones() == 1) {
            *found = again;
        }
    }
    quality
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
