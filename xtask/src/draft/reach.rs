//! Finds how far a function can reach at some sizes, on any data.
//!
//! A search or a comparison stops early on random data. So the function also gets flat data: all values alike, the
//! arrays below the scalars, and the arrays above the scalars.

use super::formula::Values;
use super::model::{Leaf, Model, Range, Source};
use super::prober::Prober;
use super::sample::{Sample, Verdict};
use crate::spec::Number;

const SETS_OF_RANDOM_DATA: u64 = 5;

#[derive(Clone, Copy)]
enum Level {
    Low,
    /// The value of the range that is nearest to 1.
    One,
    High,
}

/// The levels of the arrays and of the scalars, in each set of flat data.
const FLAT_DATA: [[Level; 2]; 3] = [[Level::One, Level::One], [Level::Low, Level::High], [Level::High, Level::Low]];

/// The calls at the same values, on all sets of data.
pub struct Reach {
    /// The first is on the data that all other probes have.
    pub on_random_data: Vec<Sample>,
    pub on_flat_data: Vec<Sample>,
}

impl Reach {
    pub fn measure(prober: &mut Prober<'_, '_>, model: &Model, values: Values) -> Self {
        let on_random_data = prober.trials(model, std::slice::from_ref(&values), SETS_OF_RANDOM_DATA);
        let mut on_flat_data = Vec::new();
        for levels in FLAT_DATA {
            on_flat_data.push(prober.sample(&flattened(model, levels), values.clone()));
        }
        Self { on_random_data, on_flat_data }
    }

    pub fn all(&self) -> impl Iterator<Item = &Sample> {
        self.on_random_data.iter().chain(&self.on_flat_data)
    }

    /// The first call, with the furthest extents and the most steps of all that have ended.
    pub fn furthest(&self) -> Sample {
        let mut furthest = self.on_random_data[0].clone();
        for other in self.all().filter(|other| other.verdict > Verdict::Uninitialised) {
            furthest.steps = furthest.steps.max(other.steps);
            for (own, other) in furthest.footprints.iter_mut().zip(&other.footprints) {
                own.read.end = own.read.end.max(other.read.end);
                own.written.end = own.written.end.max(other.written.end);
            }
        }
        furthest
    }

    /// The arrays that some random data does not reach the end of.
    pub fn dependent_on_data(&self, model: &Model) -> Vec<usize> {
        let furthest = self.furthest();
        let falls_short = |&leaf: &usize| {
            let extent = |sample: &Sample| sample.extent(leaf, &model.leaves[leaf]);
            self.on_random_data.iter().any(|sample| extent(sample) < extent(&furthest))
        };
        model.open_arrays().into_iter().filter(falls_short).collect()
    }
}

fn flattened(model: &Model, [of_arrays, of_scalars]: [Level; 2]) -> Model {
    let mut flat = model.clone();
    for leaf in &mut flat.leaves {
        if let Some(range) = leaf.range().filter(|range| range.must_be.is_none()) {
            let value = value_at(leaf, range, if leaf.buffer.is_some() { of_arrays } else { of_scalars });
            leaf.source = Source::Random(Range { ends: Some([value; 2]), must_be: None });
        }
    }
    flat
}

fn value_at(leaf: &Leaf, range: Range, level: Level) -> Number {
    let is_float = leaf.ty.element.is_float();
    let usual_ends = || {
        if is_float { [-1.0, 1.0].map(Number::Float) } else { <[i128; 2]>::from(leaf.ty.limits()).map(Number::Integer) }
    };
    let [low, high] = range.ends.unwrap_or_else(usual_ends);
    match level {
        Level::Low => low,
        Level::High => high,
        Level::One if low.to_f64() >= 1.0 => low,
        Level::One if high.to_f64() <= 1.0 => high,
        Level::One if is_float => Number::Float(1.0),
        Level::One => Number::Integer(1),
    }
}
