//! Finds one call of a function that works, from which all measuring starts.

use super::formula::Values;
use super::guess::USUAL_SIZE;
use super::model::Model;
use super::prober::Prober;
use super::ranges;
use super::sample::{Sample, Verdict};

/// The values that all sizes are given at once, in the order in which they are tried.
const COMMON_SIZES: [i64; 8] = [USUAL_SIZE, 16, 32, 8, 3, 2, 1, 64];
/// The values that one size is given, where no common value works.
const SINGLE_SIZES: [i64; 6] = [1, 2, 3, 8, 16, 0];
const MOST_CLIMBS: usize = 8;

/// Sets the usual values of the model's variables, and its ranges, to those of the best call that is found.
pub fn find_start(prober: &mut Prober<'_, '_>, model: &mut Model) -> Sample {
    let mut sizes = model.sizes();
    sizes.retain(|&size| model.variables[size].usual == USUAL_SIZE);
    let presets = ranges::presets(model);
    let mut best: Option<(Sample, &Model)> = None;
    for size in COMMON_SIZES.into_iter().take(if sizes.is_empty() { 1 } else { usize::MAX }) {
        for preset in &presets {
            if best.as_ref().is_some_and(|(sample, _)| is_sound(sample)) || !prober.has_patience() {
                break;
            }
            let sample = prober.sample(preset, model.values_with(&sizes, size));
            if best.as_ref().is_none_or(|(known, _)| grade(&sample) > grade(known)) {
                best = Some((sample, preset));
            }
        }
    }
    let (mut sample, preset) = best.expect("a prober starts with patience");
    *model = preset.clone();
    model.set_usual_values(&sample.values);
    for _ in 0..MOST_CLIMBS {
        let Some(better) = (!is_sound(&sample)).then(|| climb(prober, model, &sample)).flatten() else { break };
        model.set_usual_values(&better.values);
        sample = better;
    }
    sample
}

fn is_sound(sample: &Sample) -> bool {
    sample.verdict == Verdict::Works && sample.underrun().is_none()
}

fn grade(sample: &Sample) -> (Verdict, bool) {
    (sample.verdict, sample.underrun().is_none())
}

/// Gives the best call that differs from `from` in one variable, if that call is better. A refusal that comes later
/// than another is better, since one more check has passed.
fn climb(prober: &mut Prober<'_, '_>, model: &Model, from: &Sample) -> Option<Sample> {
    let progress =
        |sample: &Sample| (grade(sample), if sample.verdict == Verdict::Refused { sample.blocks } else { 0 });
    let mut best: Option<Sample> = None;
    let sizes = model.sizes();
    for variable in model.live_variables() {
        if !prober.has_patience() || best.as_ref().is_some_and(is_sound) {
            break;
        }
        let values = if sizes.contains(&variable) { &SINGLE_SIZES[..] } else { &model.variables[variable].values };
        let points: Vec<Values> = values.iter().map(|&value| model.values_with(&[variable], value)).collect();
        for sample in prober.sample_all(model, points) {
            if progress(&sample) > progress(best.as_ref().unwrap_or(from)) {
                best = Some(sample);
            }
        }
    }
    best
}
