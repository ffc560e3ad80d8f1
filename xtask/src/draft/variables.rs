//! Varies one integer at a time, to learn what it is for, which values it accepts, and which others it must equal.

use super::hints::Hint;
use super::model::{Model, Range, Source, VariableKind};
use super::prober::Prober;
use super::reach::Reach;
use super::sample::{Sample, Verdict, remove_long_calls};
use crate::spec::Number;

/// The values that a size is tried with. The more sizes a function has, the smaller they stay.
const OF_FEW_SIZES: &[i64] = &[1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 31, 32, 33, 64, 70];
const OF_SOME_SIZES: &[i64] = &[1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17];
const OF_MANY_SIZES: &[i64] = &[1, 2, 3, 4, 5, 6, 8];
const OF_STRIDES: &[i64] = &[1, 2, 3, 5, 8, 9, 11];
const FEW_SIZES: usize = 2;
pub const SOME_SIZES: usize = 4;
/// With more sizes than a product of matrices with gaps has, a stride is taken as the step of a window.
pub const MOST_SIZES_WITH_ROWS: usize = 6;
/// A size that accepts only powers of two is also tried with these.
const POWERS_OF_TWO: [i64; 6] = [16, 32, 64, 128, 256, 512];
/// Among this many sizes that cannot change alone, groups of any size are tried. Among more, only small groups.
const MOST_FOR_ALL_GROUPS: usize = 8;
const SMALL_GROUP: u32 = 3;
const MOST_LONELY: usize = 14;

/// All that varying single variables has shown.
pub struct Scan {
    pub samples: Vec<Sample>,
    /// For each variable, the leaves whose extents it has changed.
    pub affected: Vec<Vec<usize>>,
}

fn candidates(model: &Model, variable: usize) -> Vec<i64> {
    let own = &model.variables[variable];
    let hint = model.leaves.iter().find(|leaf| leaf.variable() == Some(variable)).map(|leaf| leaf.hint);
    let mut values = match (model.sizes().len(), hint) {
        _ if own.kind == VariableKind::Choice => return own.values.clone(),
        (_, Some(Hint::Padding)) => vec![0, 1, 2],
        (count, Some(Hint::Step)) if count > MOST_SIZES_WITH_ROWS => vec![1, 2],
        (count, Some(Hint::Step)) if count > SOME_SIZES => OF_STRIDES.to_vec(),
        (0..=FEW_SIZES, _) => OF_FEW_SIZES.to_vec(),
        (0..=SOME_SIZES, _) => OF_SOME_SIZES.to_vec(),
        _ => OF_MANY_SIZES.to_vec(),
    };
    values.push(own.usual);
    values.sort_unstable();
    values.dedup();
    values
}

/// Whether the types of a variable's numbers can hold a value.
fn holds(model: &Model, variable: usize, value: i64) -> bool {
    let mut leaves = model.leaves.iter().filter(|leaf| leaf.variable() == Some(variable) && leaf.buffer.is_none());
    leaves.all(|leaf| leaf.ty.encode(Number::Integer(value.into())).is_ok())
}

fn vary(prober: &mut Prober<'_, '_>, model: &Model, variable: usize, values: &[i64]) -> Vec<Sample> {
    let held = values.iter().filter(|value| holds(model, variable, **value));
    prober.sample_all(model, held.map(|&value| model.values_with(&[variable], value)))
}

/// Makes random values of the integers that the function only computes with, and constants of those that it ignores.
pub fn drop_non_sizes(prober: &mut Prober<'_, '_>, model: &mut Model) {
    for variable in model.sizes() {
        let usual = model.variables[variable].usual;
        let mut reach_at =
            |model: &Model, value: i64| Reach::measure(prober, model, model.values_with(&[variable], value));
        let start = reach_at(model, usual);
        let has_like_accesses = |other: &Reach| {
            let [own, other] = [start.furthest(), other.furthest()];
            let accesses = |sample: &Sample| (sample.verdict, sample.extents(model), sample.underrun());
            accesses(&other) == accesses(&own) && other.steps <= 2 * own.steps + 64
        };
        let has_like_results = |other: &Reach| {
            let mut pairs = start.all().zip(other.all());
            pairs.all(|(own, other)| own.key_of_results() == other.key_of_results() && own.steps == other.steps)
        };
        let mut is_size = false;
        let mut is_used = false;
        for value in [usual + 1, 2 * usual + 3, 70, 1].into_iter().filter(|value| holds(model, variable, *value)) {
            let other = reach_at(model, value);
            is_used |= !has_like_results(&other);
            is_size = !has_like_accesses(&other);
            if is_size {
                break;
            }
        }
        if is_size {
            continue;
        }
        let hints: Vec<Hint> =
            model.leaves.iter().filter(|leaf| leaf.variable() == Some(variable)).map(|leaf| leaf.hint).collect();
        let mut random = model.clone();
        random.replace_variable(variable, &Source::Random(Range::default()));
        let with_any_value = (hints == [Hint::None]).then(|| reach_at(&random, usual));
        let never_faults = |reach: &Reach| reach.all().all(|sample| sample.verdict > Verdict::Fault);
        if !is_used && with_any_value.iter().all(has_like_results) {
            model.replace_variable(variable, &Source::Unused(usual));
        } else if with_any_value.is_some_and(|reach| has_like_accesses(&reach) && never_faults(&reach)) {
            *model = random;
        }
    }
}

/// Ties the sizes together that the function accepts no other value for, unless they change together.
pub fn tie_lonely_sizes(prober: &mut Prober<'_, '_>, model: &mut Model, start: &Sample) {
    let is_refused = |sample: &Sample| sample.verdict < start.verdict && sample.verdict > Verdict::Fault;
    let mut lonely = model.sizes();
    lonely.retain(|&size| {
        let usual = model.variables[size].usual;
        let others: Vec<i64> = [usual - 1, usual + 1, 2 * usual, 4 * usual, 1]
            .into_iter()
            .filter(|one| *one > 0 && *one != usual)
            .collect();
        vary(prober, model, size, &others).iter().all(is_refused)
    });
    lonely.truncate(MOST_LONELY);
    let largest = if lonely.len() <= MOST_FOR_ALL_GROUPS { u32::MAX } else { SMALL_GROUP };
    let mut masks: Vec<u32> =
        (0..1_u32 << lonely.len()).filter(|mask| (2..=largest).contains(&mask.count_ones())).collect();
    masks.sort_by_key(|mask| mask.count_ones());
    let mut tied = 0;
    for mask in masks {
        let group: Vec<usize> = (0..lonely.len()).filter(|bit| mask >> bit & 1 == 1).map(|bit| lonely[bit]).collect();
        let usual = model.variables[group[0]].usual;
        if mask & tied != 0 || group.iter().any(|&size| model.variables[size].usual != usual) || !prober.has_patience()
        {
            continue;
        }
        if prober.sample(model, model.values_with(&group, 2 * usual)).verdict >= start.verdict {
            tied |= mask;
            for &other in &group[1..] {
                model.replace_variable(other, &Source::Variable(group[0]));
            }
        }
    }
}

/// Gives each variable the values that the function accepts, while all the others have their usual values.
pub fn scan(prober: &mut Prober<'_, '_>, model: &mut Model, start: &Sample) -> Scan {
    let mut scan = Scan { samples: Vec::new(), affected: vec![Vec::new(); model.variables.len()] };
    let works = |sample: &&Sample| sample.verdict >= start.verdict;
    for variable in model.live_variables() {
        let is_size = model.variables[variable].kind == VariableKind::Size;
        let mut samples = vary(prober, model, variable, &candidates(model, variable));
        let are_powers = samples.iter().filter(works).all(|sample| sample.values[variable].count_ones() == 1);
        if is_size && are_powers && model.sizes().len() <= SOME_SIZES {
            let greatest = samples.last().map_or(0, |sample| sample.values[variable]);
            samples.extend(vary(
                prober,
                model,
                variable,
                &Vec::from_iter(POWERS_OF_TWO.into_iter().filter(|one| *one > greatest)),
            ));
        }
        remove_long_calls(&mut samples);
        let accepted: Vec<&Sample> = samples.iter().filter(works).collect();
        let differs = |leaf: &usize| {
            let extent = |sample: &Sample| sample.extent(*leaf, &model.leaves[*leaf]);
            accepted.iter().any(|sample| extent(sample) != extent(start))
        };
        scan.affected[variable] = model.open_arrays().into_iter().filter(differs).collect();
        let own = &mut model.variables[variable];
        own.values = accepted.iter().map(|sample| sample.values[variable]).collect();
        if own.values.is_empty() {
            own.values.push(own.usual);
        }
        // Only the values below the least accepted one may be refused, since a search does not go there.
        own.is_restricted |= samples.iter().any(|sample| !works(&sample) && sample.values[variable] > own.values[0]);
        scan.samples.extend(samples);
    }
    scan
}

/// Gives the model with some of its sizes tied, in every way. Those with the fewest ties come first.
pub fn ways_to_tie(model: &Model) -> Vec<Model> {
    let sizes = model.sizes();
    let mut ways: Vec<(Model, Vec<String>)> = vec![(model.clone(), Vec::new())];
    for (position, &size) in sizes.iter().enumerate() {
        let own = &model.variables[size];
        let mut more = Vec::new();
        for (known, ties) in &ways {
            let live = known.sizes();
            let earlier = sizes[..position].iter().filter(|other| live.contains(other));
            for &other in earlier.filter(|&&other| model.variables[other].usual == own.usual) {
                let mut tied = known.clone();
                tied.replace_variable(size, &Source::Variable(other));
                let tie = format!("`{}` equals `{}`", own.name, model.variables[other].name);
                more.push((tied, [&ties[..], &[tie]].concat()));
            }
        }
        ways.extend(more);
    }
    ways.sort_by_key(|(_, ties)| ties.len());
    let with_note = |(mut tied, ties): (Model, Vec<String>)| {
        tied.review.push(format!("the lengths fit only where {}, so the draft ties them", ties.join(" and ")));
        tied
    };
    ways.into_iter().skip(1).map(with_note).collect()
}
