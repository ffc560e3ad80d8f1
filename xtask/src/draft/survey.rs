//! Runs a function at many sizes, and fits the lengths and the conditions of its model to those calls.

use std::collections::BTreeSet;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::conditions;
use super::formula::Values;
use super::lengths::{self, Fitted};
use super::model::Model;
use super::prober::Prober;
use super::ranges::Tuner;
use super::reach::Reach;
use super::sample::{Quality, Sample, Verdict, remove_long_calls};
use super::variables::{self, SOME_SIZES, Scan};
use crate::stimulus::draw_below;

/// All variables are drawn at random this many times, and so many more for each size.
const DRAWS: usize = 12;
const DRAWS_FOR_A_SIZE: usize = 12;
const MOST_DRAWS: usize = 120;
/// Among this many sizes, some are tied on trial to see whether the lengths then have formulas.
const MOST_SIZES_FOR_TIES: usize = 4;

/// The calls at many sizes, and what follows from them.
pub struct Survey {
    pub model: Model,
    /// The calls that have worked, and that the model's conditions admit.
    pub good: Vec<Sample>,
    /// The calls that have crashed or hung, although the conditions admit them.
    pub faults: Vec<Sample>,
    pub lengths: Vec<Fitted>,
}

/// Surveys the model. If some lengths then have no exact formula, tries whether the function assumes more of its sizes.
pub fn best_survey(prober: &mut Prober<'_, '_>, model: &Model, start: &Sample) -> Option<Survey> {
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
pub fn tune(prober: &mut Prober<'_, '_>, found: &mut Survey, start: &Sample) -> Quality {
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
