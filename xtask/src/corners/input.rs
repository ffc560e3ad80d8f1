//! The arguments that corners may vary: those that the kernel reads, and that the seed would fill.

use std::sync::{Arc, OnceLock};

use rand_chacha::ChaCha8Rng;

use super::domain::Domain;
use super::draw;
use super::edges::{EdgeValues, specials};
use crate::spec::{ArgKind, CaseSpec, Data, Element, FloatFormat, Reference, ScalarRole};

/// A scalar or an array with random values.
#[derive(Debug, Clone)]
pub struct Input {
    /// The argument's index in its case.
    pub arg: usize,
    pub name: Arc<str>,
    pub is_array: bool,
    /// The number of values. A `per_call` array has those of all calls, one call after the other.
    pub count: usize,
    /// The number of calls that the values are for.
    pub(super) calls: usize,
    pub(super) domain: Domain,
    /// Whether the input is a float without a declared range, to which a search may give any value.
    pub is_open: bool,
    /// The values of the case's fixed scalars that are floats if this input is, and integers if it is not.
    scalars: Vec<f64>,
    edges: OnceLock<EdgeValues>,
}

impl Input {
    /// The inputs of a case, without its empty arrays. Stored results hold only for their own inputs, so a golden
    /// vector has none.
    pub fn all(spec: &CaseSpec) -> Vec<Self> {
        let mut inputs = Vec::new();
        if matches!(spec.reference, Reference::Stored(_)) {
            return inputs;
        }
        for (index, arg) in spec.args.iter().enumerate() {
            let calls = arg.array().map_or(1, |array| array.times_loaded(spec.calls));
            let (ty, data, count) = match &arg.kind {
                ArgKind::Scalar(scalar) if scalar.role != ScalarRole::Parallel => (scalar.ty, &scalar.data, 1),
                ArgKind::Array(array) if array.is_read() && array.len > 0 => (array.ty, &array.data, array.len * calls),
                _ => continue,
            };
            if let Some(domain) = Domain::of(ty.element, data) {
                let name = arg.name.clone();
                let is_array = arg.array().is_some();
                let scalars = fixed_scalars(spec, ty.element.is_float());
                let is_open = ty.element.is_float() && !arg.has_range;
                let edges = OnceLock::new();
                inputs.push(Self { arg: index, name, is_array, count, calls, domain, is_open, scalars, edges });
            }
        }
        inputs
    }

    pub fn element(&self) -> Element {
        self.domain.element
    }

    /// The bits of the value in the input's range that is nearest to `value`.
    pub fn nearest(&self, value: f64) -> u64 {
        self.domain.nearest(if value.is_nan() { 0.0 } else { value })
    }

    /// The largest magnitude in the input's range.
    pub fn largest_magnitude(&self) -> f64 {
        self.domain.largest_magnitude()
    }

    /// Moves each of the input's values by up to so many steps, as rounding errors would, but not out of its range.
    pub fn nudged(&self, bytes: &[u8], steps: i128, rng: &mut ChaCha8Rng) -> Vec<u8> {
        let most_steps = self.element().float_format().map_or(i128::MAX, FloatFormat::most_steps_of_rounding);
        let steps = steps.clamp(-most_steps, most_steps);
        self.pack(|index| {
            let bits = self.element().load(bytes, index);
            let domain = if self.is_open && !self.is_listed(bits) { self.domain.widest() } else { self.domain };
            draw::within_steps(&domain, bits, steps, rng)
        })
    }

    /// Replaces each float by its magnitude, or by zero if it is not finite.
    pub fn magnitudes(&self, bytes: &[u8]) -> Vec<u8> {
        let element = self.element();
        self.pack(|index| {
            let value = element.to_f64(element.load(bytes, index));
            element.nearest(if value.is_finite() { value.abs() } else { 0.0 })
        })
    }

    /// Whether the seed or a corner could give the input this value.
    pub fn is_listed(&self, bits: u64) -> bool {
        let is_special = || self.element().float_format().is_some_and(|format| specials(format).contains(&bits));
        self.domain.contains(self.element().rank(bits)) || (self.domain.has_specials && is_special())
    }

    /// Replaces each float below its underflow level by zero, as far as the range allows.
    pub fn flushed(&self, bytes: &[u8]) -> Vec<u8> {
        let element = self.element();
        let level = element.float_format().map_or(0.0, FloatFormat::underflow_level);
        self.pack(|index| match element.load(bytes, index) {
            bits if element.to_f64(bits).abs() <= level => self.domain.zero_bits(),
            bits => bits,
        })
    }

    pub(super) fn edges(&self) -> &EdgeValues {
        self.edges.get_or_init(|| EdgeValues::of(&self.domain, &self.scalars))
    }

    /// Makes the input's bytes from the bits of each value.
    pub(super) fn pack(&self, mut bits_at: impl FnMut(usize) -> u64) -> Vec<u8> {
        let element = self.element();
        let mut bytes = vec![0; self.count * element.bytes()];
        for index in 0..self.count {
            element.store(&mut bytes, index, bits_at(index));
        }
        bytes
    }
}

fn fixed_scalars(spec: &CaseSpec, are_floats: bool) -> Vec<f64> {
    let mut values = Vec::new();
    for scalar in spec.args.iter().filter_map(|arg| arg.scalar()) {
        let element = scalar.ty.element;
        if let Data::Repeat(bits) = scalar.data
            && scalar.role == ScalarRole::Plain
            && element.is_float() == are_floats
        {
            values.push(element.to_f64(bits));
        }
    }
    values
}
