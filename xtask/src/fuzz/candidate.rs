//! One input that a search may try, and how that input is carried over to another point.

use std::sync::Arc;

use super::space::{Shape, Space};
use crate::corners::Input;
use crate::input::testset::SavedInput;
use crate::reference::Prepared;
use crate::spec::{CaseSpec, Variation};

#[derive(Clone)]
pub struct Candidate {
    pub shape: Arc<Shape>,
    /// An input without values here has those of the seed.
    pub variation: Variation,
    pub purpose: Purpose,
}

/// Why a candidate is tried, where that matters for its run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Plain,
    /// The candidate is a case of the sweep, and is judged just as `test` judges it.
    Listed,
    /// The run sends its comparisons. They are followed up if the run reaches something new.
    Watched,
    /// The run sends its comparisons, and they are followed up in any case.
    Followed,
    /// The candidate has this number among all the inputs of its function.
    Enumerated(u64),
}

impl Candidate {
    /// The case at a shape's point, with the seed's values.
    pub fn seeded(shape: Arc<Shape>) -> Self {
        Self { shape, variation: Variation::default(), purpose: Purpose::Plain }
    }

    /// Gives nothing for an input that does not suit the testset as it is now.
    pub fn from_saved(space: &Space<'_>, saved: &SavedInput) -> Option<Self> {
        let point = saved.point(&space.test.axes).ok()?;
        let is_allowed = space.variables.iter().zip(&point.0).all(|(variable, (_, value))| variable.allows(value));
        let shape = space.shape(&point).ok().filter(|_| is_allowed)?;
        let variation = saved.variation(&shape.spec).ok()?;
        let is_allowed = space.limits().allows_variation(&shape.spec, &variation);
        is_allowed.then_some(Self { shape, variation, purpose: Purpose::Plain })
    }

    pub fn with_purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    /// The same candidate, with one entry in its variation for each of its shape's inputs.
    pub fn with_all_values(mut self, space: &Space<'_>, seed: u64) -> Self {
        self.purpose = Purpose::Plain;
        let inputs = &self.shape.inputs;
        if self.variation.values.iter().map(|(arg, _)| *arg).eq(inputs.iter().map(|input| input.arg)) {
            return self;
        }
        let case = Prepared::new(space.info, &self.shape.point, self.spec(space), seed);
        self.variation.values = inputs.iter().map(|input| (input.arg, case.bytes_of(input.arg).into())).collect();
        self
    }

    /// The same candidate, with its values as the kernel gets them. Constraints may change the values that a search
    /// has made up.
    pub fn with_values_as_run(mut self, space: &Space<'_>) -> Self {
        if self.shape.spec.args.iter().any(|arg| arg.constraints.is_some()) {
            let case = Prepared::new(space.info, &self.shape.point, self.spec(space), space.settings.seed);
            for (arg, bytes) in &mut self.variation.values {
                *bytes = case.bytes_of(*arg).into();
            }
        }
        self
    }

    /// Whether the candidate has random inputs, and leaves all their values to the seed.
    pub fn has_seeded_values(&self) -> bool {
        self.variation.values.is_empty() && !self.shape.inputs.is_empty()
    }

    pub fn spec(&self, space: &Space<'_>) -> CaseSpec {
        self.variation.apply_to(&self.shape.spec, space.rules.is_strict || self.purpose == Purpose::Listed)
    }

    /// Each input with its bytes. This method and those below need a candidate [with all
    /// values](Self::with_all_values).
    pub fn values(&self) -> impl Iterator<Item = (&Input, &[u8])> {
        self.shape.inputs.iter().zip(self.variation.values.iter().map(|(_, bytes)| &**bytes))
    }

    /// The bytes of the input at `position` among the shape's inputs.
    pub fn bytes(&self, position: usize) -> &[u8] {
        &self.variation.values[position].1
    }

    pub fn with_bytes(&self, position: usize, bytes: Vec<u8>) -> Self {
        let mut changed = self.clone();
        changed.variation.values[position].1 = bytes.into();
        changed
    }

    /// Carries the candidate over to another shape. An array that gets longer repeats its values. An array that gets
    /// shorter keeps those from the index `first` on, or else its last.
    pub fn moved_to(&self, space: &Space<'_>, shape: Arc<Shape>, first: usize) -> Self {
        let mut variation = Variation { values: Vec::new(), ..self.variation.clone() };
        for input in shape.inputs.iter() {
            let element = input.element();
            let old = self.values().find(|(old, _)| old.arg == input.arg && old.element() == element);
            let mut bytes = vec![0; input.count * element.bytes()];
            for index in 0..input.count {
                let bits = old.map_or(0, |(old, bytes)| {
                    element.load(bytes, (first.min(old.count.saturating_sub(input.count)) + index) % old.count)
                });
                let bits = if space.accepts(input, bits) { bits } else { input.nearest(element.to_f64(bits)) };
                element.store(&mut bytes, index, bits);
            }
            variation.values.push((input.arg, bytes.into()));
        }
        let is_possible = |&(owner, bytes): &(usize, usize)| {
            space.has_room_for_offsets(&shape) && Variation::possible_shifts(&shape.spec, owner).any(|one| one == bytes)
        };
        variation.shifts.retain(is_possible);
        variation.is_repeated &= Variation::can_repeat(&shape.spec);
        Self { shape, variation, purpose: Purpose::Plain }
    }
}
