//! Chooses a draft's cases: few, with unequal sizes above 1, and reaching all that the probes have reached.

use std::collections::BTreeSet;

use super::formula::Values;
use super::model::{Length, Model, VariableKind};
use super::prober::Prober;
use super::sample::{Sample, Verdict};

/// The variable that numbers the cases of a draft that lists them.
pub const CASE: &str = "shape";
/// A draft has all combinations of its variables' values only if those are at most so many.
const MOST_COMBINATIONS: usize = 100;
/// A draft lists so many cases, and more only to reach further lines.
const LISTED_CASES: usize = 12;
const MOST_LISTED_CASES: usize = 24;
/// A refusal is due to the sizes if it comes on this many sets of random data.
const TRIALS_OF_A_REFUSAL: u64 = 6;

/// The values of the sizes of a function with one size, with two, and with three.
const USUAL_VALUES: [&[&[i64]]; 3] =
    [&[&[1, 2, 7, 16, 33]], &[&[1, 3, 8, 17], &[1, 2, 7, 16]], &[&[1, 3, 8], &[1, 4, 5], &[2, 7, 12]]];
/// The sizes of the listed cases of a draft that is not measured. Each variable starts at another place.
const GUESSED_SIZES: [i64; 5] = [2, 3, 1, 4, 2];

/// Gives a model that cannot be measured its cases.
pub fn guess(model: &mut Model) {
    let sizes = model.sizes();
    if let Some(lists) = USUAL_VALUES.get(sizes.len().wrapping_sub(1)) {
        for (&size, list) in sizes.iter().zip(*lists) {
            model.variables[size].values = list.to_vec();
        }
    }
    if sizes.len() <= USUAL_VALUES.len() && combinations(model).is_some() {
        return;
    }
    let value = |case: usize, variable: usize| {
        let own = &model.variables[variable];
        let all = if own.kind == VariableKind::Size && own.usual > 1 { &GUESSED_SIZES[..] } else { &own.values };
        all[(case + variable) % all.len()]
    };
    let case = |case: usize| (0..model.variables.len()).map(|variable| value(case, variable)).collect();
    model.listed_cases = (0..GUESSED_SIZES.len()).map(case).collect();
}

/// The combinations of the variables' values that the conditions admit, unless there are too many.
pub fn combinations(model: &Model) -> Option<Vec<Values>> {
    let mut all = vec![model.usual_values()];
    for variable in model.live_variables() {
        let values = &model.variables[variable].values;
        let with = |known: &Values, value: i64| [&known[..variable], &[value], &known[variable + 1..]].concat();
        all = all.iter().flat_map(|known| values.iter().map(|&value| with(known, value))).collect();
        if all.len() > 4 * MOST_COMBINATIONS {
            return None;
        }
    }
    all.retain(|values| model.admits(values));
    (1..=MOST_COMBINATIONS).contains(&all.len()).then_some(all)
}

/// Chooses among the `good` samples. The cases include the values that are `needed` to show a finding. Gives the
/// samples of the cases.
pub fn choose(
    prober: &mut Prober<'_, '_>,
    model: &mut Model,
    good: &[Sample],
    needed: &[Values],
    wanted: Verdict,
) -> Vec<Sample> {
    let has_listed_length = model
        .leaves
        .iter()
        .filter_map(|leaf| leaf.buffer.as_ref())
        .any(|buffer| matches!(buffer.len, Length::Listed(_)));
    if !has_listed_length && let Some((combined, samples)) = try_combinations(prober, model, good, needed, wanted) {
        *model = combined;
        return samples;
    }
    let mut chosen: Vec<&Sample> =
        needed.iter().filter_map(|values| good.iter().find(|sample| sample.values == *values)).collect();
    let sizes = model.sizes();
    let variety = |sample: &Sample| {
        BTreeSet::from_iter(sizes.iter().map(|&size| sample.values[size]).filter(|value| *value > 1)).len()
    };
    let mut rest: Vec<&Sample> = good.iter().rev().collect();
    rest.sort_by_key(|sample| std::cmp::Reverse(variety(sample)));
    chosen.extend(covering(&rest, &chosen));
    for sample in rest {
        if chosen.len() < LISTED_CASES && chosen.iter().all(|known| known.values != sample.values) {
            chosen.push(sample);
        }
    }
    chosen.truncate(MOST_LISTED_CASES);
    chosen.sort_by_key(|sample| sample.steps);
    model.listed_cases = chosen.iter().map(|sample| sample.values.clone()).collect();
    chosen.into_iter().cloned().collect()
}

/// Few of the `samples` that reach all the lines which those do and the `known` ones do not. Earlier ones are preferred.
fn covering<'a>(samples: &[&'a Sample], known: &[&Sample]) -> Vec<&'a Sample> {
    let mut reached: BTreeSet<usize> = known.iter().flat_map(|sample| &sample.lines).copied().collect();
    let mut chosen = Vec::new();
    loop {
        let gain = |sample: &&&Sample| sample.lines.difference(&reached).count();
        let Some(best) = samples.iter().rev().max_by_key(gain).filter(|best| gain(best) > 0) else { return chosen };
        reached.extend(&best.lines);
        chosen.push(*best);
    }
}

/// Some of the values that a size accepts: the `usual` ones where it accepts all, and otherwise a spread.
fn pick(accepted: &[i64], usual: &[i64]) -> Vec<i64> {
    let mut picked: Vec<i64> = usual.iter().copied().filter(|value| accepted.contains(value)).collect();
    if picked.len() + 1 < usual.len() {
        let count = accepted.len().min(usual.len());
        picked = (0..count).map(|step| accepted[step * (accepted.len() - 1) / (count - 1).max(1)]).collect();
    }
    picked
}

/// Gives a model whose cases are all combinations, if those are few and the function accepts them all.
fn try_combinations(
    prober: &mut Prober<'_, '_>,
    model: &Model,
    good: &[Sample],
    needed: &[Values],
    wanted: Verdict,
) -> Option<(Model, Vec<Sample>)> {
    let sizes = model.sizes();
    let mut combined = model.clone();
    for (position, &size) in sizes.iter().enumerate() {
        combined.variables[size].values =
            pick(&model.variables[size].values, USUAL_VALUES.get(sizes.len() - 1)?[position]);
    }
    let add = |combined: &mut Model, values: &Values| {
        for &size in &sizes {
            combined.variables[size].accept(values[size]);
        }
    };
    for values in needed {
        add(&mut combined, values);
    }
    let mut samples = prober.sample_all(&combined, combinations(&combined)?);
    let mut by_cost: Vec<&Sample> = good.iter().collect();
    by_cost.sort_by_key(|sample| sample.steps);
    let further = covering(&by_cost, &Vec::from_iter(&samples));
    if !further.is_empty() {
        for sample in further {
            add(&mut combined, &sample.values);
        }
        samples = prober.sample_all(&combined, combinations(&combined)?);
    }
    // A refusal that comes from the random values alone does no harm, as long as it is rare.
    let refused = samples.iter().filter(|sample| sample.verdict < wanted).count();
    let mut is_harmful = |sample: &Sample| {
        let mut on_other_data = || prober.trials(&combined, std::slice::from_ref(&sample.values), TRIALS_OF_A_REFUSAL);
        sample.verdict <= Verdict::Uninitialised
            || (sample.verdict < wanted && on_other_data().iter().all(|trial| trial.verdict < wanted))
    };
    let has_harm = samples.iter().any(&mut is_harmful);
    let is_long_enough = samples.len() >= 2 * sizes.len();
    (!has_harm && 4 * refused <= samples.len() && is_long_enough).then_some((combined, samples))
}
