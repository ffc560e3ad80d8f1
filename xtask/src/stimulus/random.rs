//! Random values that depend on the seed, the function, the case's parameters and the argument's name alone.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::spec::{Edges, Element, Number, Point};

/// The source of one case's streams.
#[derive(Clone)]
pub struct Streams(blake3::Hasher);

impl Streams {
    pub fn new(seed: u64, function: &str, point: &Point) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{seed}\0{function}\0{point}\0").as_bytes());
        Self(hasher)
    }

    pub fn key(&self, name: &str, call: u32) -> [u8; 32] {
        *self.0.clone().update(&call.to_le_bytes()).update(name.as_bytes()).finalize().as_bytes()
    }

    pub fn word(&self, name: &str, call: u32) -> u32 {
        u32::from_le_bytes(self.key(name, call).as_chunks().0[0])
    }

    /// For `random` and numpy.
    pub fn python_seed(&self) -> u32 {
        self.word("", 0)
    }

    pub fn stream(&self, name: &str, call: u32) -> ChaCha8Rng {
        ChaCha8Rng::from_seed(self.key(name, call))
    }
}

fn below(rng: &mut ChaCha8Rng, bound: usize) -> usize {
    ((u128::from(rng.next_u64()) * bound as u128) >> 64) as usize
}

/// Uniform values from `low` to `high`, and the edges.
pub fn fill(rng: &mut ChaCha8Rng, element: Element, range: [Number; 2], edges: Edges, bytes: &mut [u8]) {
    fill_ordinary(rng, element, range, edges != Edges::None, bytes);
    if edges == Edges::Special && !bytes.is_empty() {
        add_specials(rng, element, bytes);
    }
}

/// A NaN hides everything else in a sum, so only every other array gets the values that spread.
fn add_specials(rng: &mut ChaCha8Rng, element: Element, bytes: &mut [u8]) {
    let (len, greatest, sign) = (bytes.len() / element.bytes(), element.ranks().1 as u64, 1 << (element.bits() - 1));
    let least_normal = 1 << if element == Element::F32 { 23 } else { 52 };
    let quiet = [0, 1, least_normal - 1, least_normal, 1 + rng.next_u64() % (least_normal - 1)];
    let loud = [greatest, greatest + 1, greatest + 1, element.nearest(f64::NAN)];
    let loud_count = if below(rng, 2) == 0 { 1 + len / 8 } else { 0 };
    for (values, count) in [(&quiet[..], 1 + len / 8), (&loud[..], below(rng, loud_count) + loud_count.min(1))] {
        for _ in 0..count {
            let bits = values[below(rng, values.len())] | (sign * below(rng, 2) as u64);
            element.store(bytes, below(rng, len), bits);
        }
    }
}

fn fill_ordinary(rng: &mut ChaCha8Rng, element: Element, [low, high]: [Number; 2], with_edges: bool, bytes: &mut [u8]) {
    let len = bytes.len() / element.bytes();
    let mut edges = if element.is_float() {
        let ends = [low, high].map(|end| element.nearest(end.to_f64()));
        let [low, high] = ends.map(|end| element.to_f64(end));
        for index in 0..len {
            let share = (rng.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
            element.store(bytes, index, element.nearest((low * (1.0 - share) + high * share).clamp(low, high)));
        }
        ends.to_vec()
    } else {
        let [low, high] = [low, high].map(|end| end.whole().unwrap_or(0));
        let span = (high - low) as u128 + 1;
        if span == 1 << element.bits() {
            rng.fill_bytes(bytes);
        } else {
            for index in 0..len {
                let step = (u128::from(rng.next_u64()).wrapping_mul(span) >> 64) as u64;
                element.store(bytes, index, (low as u64).wrapping_add(step));
            }
        }
        vec![element.at_rank(low), element.at_rank(high)]
    };
    if !with_edges {
        return;
    }
    if low.to_f64() < 0.0 && high.to_f64() > 0.0 {
        edges.push(0);
    }
    if len < 16 {
        for index in 0..len {
            if let Some(&edge) = edges.get(below(rng, 6 * edges.len())) {
                element.store(bytes, index, edge);
            }
        }
        return;
    }
    // One edge in each stretch, so that a long array is sure to hold them all.
    let stretches = edges.len().max(len / 16);
    let first = below(rng, edges.len());
    for stretch in 0..stretches {
        let (start, end) = (stretch * len / stretches, (stretch + 1) * len / stretches);
        element.store(bytes, start + below(rng, end - start), edges[(first + stretch) % edges.len()]);
    }
}
