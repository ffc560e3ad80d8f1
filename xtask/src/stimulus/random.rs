//! Fills an array with uniform random values, and mixes edge values into them.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::Rng;

use crate::spec::{Edges, Element, FloatFormat, Number};

/// A long array gets an edge value in each stretch of about this many elements. A shorter array gets them by chance.
const STRETCH: usize = 16;
/// In a short array, one element in this many is an edge value.
const ELEMENTS_PER_EDGE: usize = 6;
/// One element in this many is a special float.
const ELEMENTS_PER_SPECIAL: usize = 8;

/// Fills `bytes` with uniform values from `low` to `high`, and with the edge values that are asked for.
pub fn fill(rng: &mut ChaCha8Rng, element: Element, [low, high]: [Number; 2], edges: Edges, bytes: &mut [u8]) {
    let len = bytes.len() / element.bytes();
    let mut array = RandomArray { rng, element, len, bytes };
    let [low_bits, high_bits] = match element.float_format() {
        Some(format) => array.fill_floats(format, low, high),
        None => array.fill_integers(low, high),
    };
    if edges == Edges::None {
        return;
    }
    let spans_zero = low.to_f64() < 0.0 && high.to_f64() > 0.0;
    if spans_zero {
        array.add_edges(&[low_bits, high_bits, 0]);
    } else {
        array.add_edges(&[low_bits, high_bits]);
    }
    if edges == Edges::Special
        && len > 0
        && let Some(format) = element.float_format()
    {
        array.add_specials(format);
    }
}

/// Draws a number from 0 up to, but not including, `bound`.
pub fn draw_below(bound: usize, rng: &mut ChaCha8Rng) -> usize {
    ((u128::from(rng.next_u64()) * bound as u128) >> 64) as usize
}

/// Draws a number from 0 up to, but not including, 1.
pub fn draw_share(rng: &mut ChaCha8Rng) -> f64 {
    const DIGITS: u32 = f64::MANTISSA_DIGITS;
    (rng.next_u64() >> (64 - DIGITS)) as f64 / (1u64 << DIGITS) as f64
}

/// An array that is being filled, with the stream that fills it.
struct RandomArray<'a> {
    rng: &'a mut ChaCha8Rng,
    element: Element,
    len: usize,
    bytes: &'a mut [u8],
}

impl RandomArray<'_> {
    fn set(&mut self, index: usize, bits: u64) {
        self.element.store(self.bytes, index, bits);
    }

    /// Gives the bits of the range's ends.
    fn fill_floats(&mut self, format: FloatFormat, low: Number, high: Number) -> [u64; 2] {
        let low_bits = format.nearest(low.to_f64());
        let high_bits = format.nearest(high.to_f64());
        let low = format.to_f64(low_bits);
        let high = format.to_f64(high_bits);
        for index in 0..self.len {
            let share = draw_share(self.rng);
            let value = low * (1.0 - share) + high * share;
            self.set(index, format.nearest(value.clamp(low, high)));
        }
        [low_bits, high_bits]
    }

    /// Gives the bits of the range's ends.
    fn fill_integers(&mut self, low: Number, high: Number) -> [u64; 2] {
        let low = low.whole().unwrap_or(0);
        let high = high.whole().unwrap_or(0);
        let span = (high - low) as u128 + 1;
        let is_whole_type = span == 1 << self.element.bits();
        if is_whole_type {
            self.rng.fill_bytes(self.bytes);
        } else {
            for index in 0..self.len {
                let step = (u128::from(self.rng.next_u64()).wrapping_mul(span) >> 64) as u64;
                self.set(index, (low as u64).wrapping_add(step));
            }
        }
        [self.element.at_rank(low), self.element.at_rank(high)]
    }

    fn add_edges(&mut self, edges: &[u64]) {
        if self.len < STRETCH {
            self.add_edges_by_chance(edges);
        } else {
            self.add_edges_by_stretch(edges);
        }
    }

    fn add_edges_by_chance(&mut self, edges: &[u64]) {
        for index in 0..self.len {
            let pick = draw_below(ELEMENTS_PER_EDGE * edges.len(), self.rng);
            if let Some(&edge) = edges.get(pick) {
                self.set(index, edge);
            }
        }
    }

    /// The edge values take turns, one in each stretch, so that a long array is sure to hold them all.
    fn add_edges_by_stretch(&mut self, edges: &[u64]) {
        let stretches = edges.len().max(self.len / STRETCH);
        let first_edge = draw_below(edges.len(), self.rng);
        for stretch in 0..stretches {
            let start = stretch * self.len / stretches;
            let end = (stretch + 1) * self.len / stretches;
            let index = start + draw_below(end - start, self.rng);
            self.set(index, edges[(first_edge + stretch) % edges.len()]);
        }
    }

    /// A NaN hides everything else in a sum, so only every other array gets the huge values and NaN, which spread.
    fn add_specials(&mut self, format: FloatFormat) {
        let least_normal = format.least_normal_bits();
        let greatest_subnormal = least_normal - 1;
        let some_subnormal = 1 + self.rng.next_u64() % greatest_subnormal;
        let tiny = [0, 1, greatest_subnormal, least_normal, some_subnormal];
        let infinity = format.infinity_bits();
        let spreading = [format.greatest_finite_bits(), infinity, infinity, format.nearest(f64::NAN)];

        let tiny_count = 1 + self.len / ELEMENTS_PER_SPECIAL;
        let gets_spreading = draw_below(2, self.rng) == 0;
        let more_spreading = draw_below(tiny_count, self.rng);
        self.scatter(format, &tiny, tiny_count);
        if gets_spreading {
            self.scatter(format, &spreading, 1 + more_spreading);
        }
    }

    /// Puts `count` of the magnitudes at random places, each with a random sign.
    fn scatter(&mut self, format: FloatFormat, magnitudes: &[u64], count: usize) {
        for _ in 0..count {
            let magnitude = magnitudes[draw_below(magnitudes.len(), self.rng)];
            let sign = if draw_below(2, self.rng) == 1 { format.sign_bit() } else { 0 };
            let index = draw_below(self.len, self.rng);
            self.set(index, magnitude | sign);
        }
    }
}
