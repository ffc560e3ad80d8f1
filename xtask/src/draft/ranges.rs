//! Finds the ranges of the random values: as wide as the function can take, and with results worth comparing.

use std::collections::BTreeSet;

use super::formula::Values;
use super::hints::Hint;
use super::model::{Leaf, Model, Range, Source};
use super::prober::Prober;
use super::sample::{Quality, Sample, Verdict};
use crate::spec::{Number, Property};

/// An array of integers first holds these values, in case they are indices.
const NARROWEST: [i128; 2] = [0, 3];
/// The ranges that a number of bits is tried with.
const SHIFTS: [[i128; 2]; 7] = [[-3, 3], [6, 9], [-9, -6], [12, 16], [-16, -12], [18, 24], [-22, -18]];
/// How many runs a range is judged by.
const TRIALS: u64 = 12;
const MOST_ROUNDS: usize = 4;
/// Another range must improve the score of the results by this much.
const LEAST_GAIN: f64 = 0.1;

fn integers(low: i128, high: i128) -> Range {
    Range { ends: Some([low, high].map(Number::Integer)), must_be: None }
}

fn floats(low: f64, high: f64) -> Range {
    Range { ends: Some([low, high].map(Number::Float)), must_be: None }
}

fn positive() -> Range {
    floats(0.1, 1.0)
}

fn must_be(property: Property) -> Range {
    Range { ends: None, must_be: Some(property) }
}

/// Gives the numbers and arrays whose names suggest a range that range.
pub fn guess(model: &mut Model) {
    // A clamp is meant for the last array that the function can write.
    let written = model
        .leaves
        .iter()
        .rfind(|leaf| leaf.hint != Hint::Scratch && leaf.buffer.as_ref().is_some_and(|one| !one.is_const));
    let clamped = written.map(|leaf| leaf.ty).filter(|ty| !ty.element.is_float());
    for leaf in model.leaves.iter_mut().filter(|leaf| leaf.range().is_some()) {
        let (least, greatest) = leaf.ty.limits();
        let (low, high) =
            clamped.map_or((least, greatest), |ty| (ty.limits().0.max(least), ty.limits().1.min(greatest)));
        let quarter = (high - low) / 4;
        leaf.source = Source::Random(match (leaf.hint, leaf.ty.element.is_float()) {
            (Hint::Low, true) => floats(-1.0, -0.25),
            (Hint::High, true) => floats(0.25, 1.0),
            (Hint::Low, false) => integers(low, low + quarter),
            (Hint::High, false) => integers(high - quarter, high),
            (Hint::Shift, false) => integers(0, 3),
            (Hint::Multiplier, false) => integers(greatest / 2 + 1, greatest),
            _ => Range::default(),
        });
    }
}

/// Whether a leaf is an array of integers that nothing is known of.
fn may_hold_indices(leaf: &Leaf) -> bool {
    let is_plain = matches!(leaf.hint, Hint::None | Hint::Scratch);
    leaf.buffer.is_some() && !leaf.ty.element.is_float() && is_plain && leaf.range().is_some()
}

/// Whether an array that the function reads has kept the narrow range of indices.
pub fn holds_indices(leaf: &Leaf) -> bool {
    let is_narrow =
        leaf.range().and_then(|range| range.ends).is_some_and(|[_, high]| high == Number::Integer(NARROWEST[1]));
    may_hold_indices(leaf) && leaf.is_random_input() && is_narrow
}

fn with_ranges(model: &Model, range_of: impl Fn(usize, &Leaf) -> Option<Range>) -> Model {
    let mut changed = model.clone();
    for (index, leaf) in changed.leaves.iter_mut().enumerate().filter(|(_, leaf)| leaf.range().is_some()) {
        if let Some(range) = range_of(index, leaf) {
            leaf.source = Source::Random(range);
        }
    }
    changed
}

fn with_range(model: &Model, leaf: usize, range: Range) -> Model {
    with_ranges(model, |index, _| (index == leaf).then_some(range))
}

fn is_plain_float(leaf: &Leaf) -> bool {
    leaf.ty.element.is_float() && leaf.range() == Some(Range::default())
}

/// The models among which a first call that works is looked for.
pub fn presets(model: &Model) -> Vec<Model> {
    let narrow = with_ranges(model, |_, leaf| may_hold_indices(leaf).then(|| integers(NARROWEST[0], NARROWEST[1])));
    let mut presets = vec![narrow.clone()];
    if model.leaves.iter().any(may_hold_indices) {
        presets.push(model.clone());
    }
    let first_array = narrow.leaves.iter().position(|leaf| is_plain_float(leaf) && leaf.open_buffer().is_some());
    if let Some(matrix) = first_array.filter(|_| !model.sizes().is_empty()) {
        presets.push(with_range(&narrow, matrix, must_be(Property::PositiveDefinite)));
    }
    if narrow.leaves.iter().any(is_plain_float) {
        presets.push(with_ranges(&narrow, |_, leaf| is_plain_float(leaf).then(positive)));
    }
    presets
}

/// Whether some runs with other values have gone as `start` has, and have reached no further.
fn are_like(samples: &[Sample], start: &Sample, model: &Model) -> bool {
    let limits = start.extents(model);
    let is_like = |sample: &&Sample| {
        let stays_within = sample.extents(model).iter().zip(&limits).all(|(extent, limit)| *extent <= 4 * limit + 16);
        sample.verdict > Verdict::Fault && stays_within && (sample.underrun().is_none() || start.underrun().is_some())
    };
    samples.iter().all(|sample| is_like(&sample)) && samples.iter().any(|sample| sample.verdict >= start.verdict)
}

/// Gives each array of integers the whole range of its type, unless the function takes them as indices.
pub fn widen_integers(prober: &mut Prober<'_, '_>, model: &mut Model, start: &Sample) {
    for index in 0..model.leaves.len() {
        if may_hold_indices(&model.leaves[index]) {
            let wide = with_range(model, index, Range::default());
            if are_like(&prober.trials(&wide, &[model.usual_values()], 3), start, model) {
                *model = wide;
            }
        }
    }
}

/// The other ranges that a leaf might need. `is_square` says that its length is the square of a size.
fn alternatives(leaf: &Leaf, is_square: bool) -> Vec<Range> {
    let (least, greatest) = leaf.ty.limits();
    let mut all = Vec::new();
    match leaf.hint {
        Hint::Low | Hint::High | Hint::Multiplier => {}
        _ if leaf.ty.element.is_float() => {
            if is_square {
                all.extend([Property::WellConditioned, Property::PositiveDefinite].map(must_be));
            }
            all.extend([positive(), floats(-0.25, 0.25), floats(0.0, 8.0), floats(-8.0, 8.0), floats(-1000.0, 1000.0)]);
            all.extend(leaf.open_buffer().map(|_| must_be(Property::Sorted)));
        }
        Hint::Shift => all.extend(SHIFTS.map(|[low, high]| integers(low, high))),
        _ if leaf.range() == Some(integers(NARROWEST[0], NARROWEST[1])) => all.push(integers(1, NARROWEST[1])),
        _ => {
            let bits = [24, 20, 15, 11, 7, 4].into_iter().filter(|bits| (1 << bits) < greatest);
            all.extend(bits.map(|bits| integers(least.max(-(1 << bits)), (1 << bits) - 1)));
            all.extend((least < 0).then(|| integers(1, greatest)));
        }
    }
    let fits = |range: &Range| {
        leaf.ty.element.is_float() || range.ends.iter().flatten().all(|end| leaf.ty.encode(*end).is_ok())
    };
    all.retain(|range| Some(*range) != leaf.range() && fits(range));
    all
}

/// The wide integers beside narrow data, such as a bias and an offset, saturate the results unless all of them are small
/// and the shifts suit them. Gives one model for each range of the shifts.
fn scaled_down(model: &Model, inputs: &[usize]) -> Vec<Model> {
    let arrays = inputs.iter().map(|&index| &model.leaves[index]).filter(|leaf| leaf.buffer.is_some());
    let Some(data_bits) = arrays.map(|leaf| leaf.ty.element.bits()).min() else { return Vec::new() };
    let is_wide = |leaf: &Leaf| {
        let is_open = leaf.hint == Hint::None && leaf.range() == Some(Range::default());
        is_open && !leaf.ty.element.is_float() && leaf.ty.element.bits() > data_bits
    };
    if !inputs.iter().any(|&index| is_wide(&model.leaves[index])) {
        return Vec::new();
    }
    let half = 1 << (data_bits - 2);
    let small = with_ranges(model, |_, leaf| is_wide(leaf).then(|| integers(leaf.ty.limits().0.max(-half), half)));
    let mut models = vec![small.clone()];
    for [low, high] in SHIFTS.into_iter().filter(|_| model.leaves.iter().any(|leaf| leaf.hint == Hint::Shift)) {
        let suits = |leaf: &Leaf| leaf.hint == Hint::Shift && !leaf.ty.element.is_float() && leaf.ty.limits().0 <= low;
        models.push(with_ranges(&small, |_, leaf| suits(leaf).then(|| integers(low, high))));
    }
    models
}

/// Changes ranges one at a time: first until the results are worth comparing, and then to reach more lines.
pub struct Tuner<'t, 's, 'p> {
    pub prober: &'t mut Prober<'s, 'p>,
    /// The call that all others are held against.
    pub start: &'t Sample,
    /// The values at which ranges are tried.
    pub points: &'t [Values],
    /// The leaves whose values the function reads, and those of them that are square matrices.
    pub inputs: Vec<usize>,
    pub squares: Vec<usize>,
}

/// A model, with what its trials have shown.
struct Tried {
    model: Model,
    quality: Quality,
    lines: BTreeSet<usize>,
    /// The furthest extent of each array at each point.
    extents: Vec<Vec<i64>>,
    has_fault: bool,
}

impl Tuner<'_, '_, '_> {
    /// `reached` are the lines that the probes so far have reached. Gives the quality of the results in the end.
    pub fn tune(&mut self, model: &mut Model, reached: &BTreeSet<usize>) -> Quality {
        let mut best = self.try_model(model.clone());
        for _ in 0..MOST_ROUNDS {
            if best.quality.is_good() {
                break;
            }
            let mut others = self.neighbours(&best).into_iter().rev();
            let better = others.by_ref().max_by(|a, b| a.quality.score().total_cmp(&b.quality.score()));
            match better.filter(|other| other.quality.score() > best.quality.score() + LEAST_GAIN) {
                Some(better) => best = better,
                None => break,
            }
        }
        for _ in 0..MOST_ROUNDS {
            let known = |tried: &Tried| tried.lines.union(reached).count();
            if known(&best) >= self.prober.lines.count() {
                break;
            }
            let is_no_worse = |other: &Tried| other.quality.is_good() || other.quality.score() >= best.quality.score();
            let others = self.neighbours(&best).into_iter().rev().filter(is_no_worse);
            match others
                .max_by_key(known)
                .filter(|other| known(other) > known(&best) && other.lines.len() > best.lines.len())
            {
                Some(better) => best = better,
                None => break,
            }
        }
        // A function that fails on a singular matrix magnifies the rounding errors of one that is nearly so.
        for index in self.squares.clone() {
            if !self.inputs.contains(&index) || !is_plain_float(&best.model.leaves[index]) {
                continue;
            }
            let singular = self.try_model(with_range(&best.model, index, floats(0.5, 0.5))).quality;
            if singular.working < best.quality.working || singular.tame < best.quality.tame {
                best = self.try_model(with_range(&best.model, index, must_be(Property::WellConditioned)));
            }
        }
        *model = best.model;
        best.quality
    }

    fn try_model(&mut self, model: Model) -> Tried {
        let samples = self.prober.trials(&model, self.points, TRIALS);
        Tried {
            quality: Quality::of(&samples, self.start.verdict, &model),
            lines: samples.iter().flat_map(|sample| &sample.lines).copied().collect(),
            extents: samples.iter().map(|sample| sample.extents(&model)).collect(),
            has_fault: samples.iter().any(|sample| sample.verdict == Verdict::Fault || sample.underrun().is_some()),
            model,
        }
    }

    /// The models that differ from `from` in one range, or in having all floats positive, and that reach no further.
    fn neighbours(&mut self, from: &Tried) -> Vec<Tried> {
        let model = &from.model;
        let mut models = Vec::new();
        for &index in &self.inputs {
            let others = alternatives(&model.leaves[index], self.squares.contains(&index));
            models.extend(others.into_iter().map(|range| with_range(model, index, range)));
        }
        if self.inputs.iter().filter(|&&index| is_plain_float(&model.leaves[index])).count() > 1 {
            models.push(with_ranges(model, |index, leaf| {
                (is_plain_float(leaf) && self.inputs.contains(&index)).then(positive)
            }));
        }
        models.extend(scaled_down(model, &self.inputs));
        let mut all = Vec::new();
        for other in models {
            if !self.prober.has_patience() {
                break;
            }
            let tried = self.try_model(other);
            let mut pairs = tried.extents.iter().flatten().zip(from.extents.iter().flatten());
            let stays_within = from.quality.working < 1.0 || pairs.all(|(extent, known)| *extent <= 2 * known + 4);
            if stays_within && (!tried.has_fault || from.has_fault) {
                all.push(tried);
            }
        }
        all
    }
}
