//! Counts through all the inputs of a function that has few.

use super::candidate::{Candidate, Purpose};
use super::space::{Refusal, Shape, Space};
use crate::plan::Variable;
use crate::spec::{Point, Variation};

const MOST_INPUTS: u64 = 1 << 20;
/// Up to this many points are resolved in advance. More are counted through only if they have no random values.
const MOST_RESOLVED_POINTS: u64 = 4096;
/// A prime above [`MOST_INPUTS`] takes the inputs in a scattered order, so that a part of them is a fair sample.
const STRIDE: u64 = 2_654_435_761;

/// How many of a function's inputs have been tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Completeness {
    pub tried: u64,
    pub total: u64,
}

pub struct Exhaustive {
    /// For each point, the number of inputs up to its last. The list is empty where each point is one input.
    ends: Vec<u64>,
    pub progress: Completeness,
    /// How many inputs have been handed out.
    pub issued: u64,
}

/// A `trial` only draws other random values.
fn value_count(variable: &Variable) -> u64 {
    if *variable.axis.name == *"trial" { 1 } else { variable.count() }
}

fn nth_point(space: &Space<'_>, mut number: u64) -> Point {
    let mut point = Point::default();
    for variable in &space.variables {
        point.0.push((variable.axis.name.clone(), variable.value(number % value_count(variable))));
        number /= value_count(variable);
    }
    point
}

/// Gives nothing where a shape has too many inputs.
fn input_count(space: &Space<'_>, shape: &Shape) -> Option<u64> {
    let mut count = 1_u64;
    for input in shape.inputs.iter() {
        if input.has_specials() || (input.is_open && space.limits().special_floats) {
            return None;
        }
        let of_input = u64::try_from(input.range_size()).ok()?.checked_pow(input.count.try_into().ok()?)?;
        count = count.checked_mul(of_input).filter(|count| *count <= MOST_INPUTS)?;
    }
    Some(count)
}

impl Exhaustive {
    /// Gives nothing for a function with too many inputs.
    pub fn new(space: &Space<'_>) -> Option<Self> {
        let of_listed = input_count(space, &space.largest_listed)?;
        let points = space.variables.iter().map(value_count).try_fold(1, u64::checked_mul)?;
        let mut ends = Vec::new();
        let mut total = 0;
        if points > MOST_RESOLVED_POINTS {
            let has_size = space.variables.iter().any(|variable| variable.is_size);
            total = Some(points).filter(|_| of_listed == 1 && !has_size)?;
        }
        for number in (0..points).take_while(|_| points <= MOST_RESOLVED_POINTS) {
            match space.shape(&nth_point(space, number)) {
                Ok(shape) => total += input_count(space, &shape)?,
                Err(Refusal::RuledOut) => {}
                Err(Refusal::Unfit) => return None,
            }
            ends.push(Some(total).filter(|total| *total <= MOST_INPUTS)?);
        }
        (1..=MOST_INPUTS).contains(&total).then_some(Self {
            ends,
            progress: Completeness { tried: 0, total },
            issued: 0,
        })
    }

    /// Leaves out the inputs that an earlier search has tried.
    pub fn resume_at(&mut self, tried: u64) {
        self.issued = tried.min(self.progress.total);
        self.progress.tried = self.issued;
    }

    pub fn next(&mut self, space: &Space<'_>) -> Option<Candidate> {
        while self.issued < self.progress.total {
            self.issued += 1;
            match self.nth(space, self.issued - 1) {
                Some(candidate) => return Some(candidate),
                // A point that the testset refuses is no input.
                None => self.progress.tried += 1,
            }
        }
        None
    }

    fn nth(&self, space: &Space<'_>, turn: u64) -> Option<Candidate> {
        let number = turn * STRIDE % self.progress.total;
        let (point, mut rest) = match self.ends.partition_point(|&end| end <= number) {
            _ if self.ends.is_empty() => (number, 0),
            0 => (0, number),
            index => (index as u64, number - self.ends[index - 1]),
        };
        let shape = space.shape(&nth_point(space, point)).ok()?;
        let mut variation = Variation::default();
        for input in shape.inputs.iter() {
            let size = input.range_size() as u64;
            let mut values = Vec::new();
            for _ in 0..input.count {
                values.push(input.nth_value(rest % size));
                rest /= size;
            }
            variation.values.push((input.arg, input.element().pack(&values).into()));
        }
        Some(Candidate { shape, variation, purpose: Purpose::Enumerated(turn) })
    }
}
