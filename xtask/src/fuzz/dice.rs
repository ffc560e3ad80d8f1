//! The random choices of one search.

use rand_chacha::ChaCha8Rng;

use crate::corners::between;
use crate::spec::Point;
use crate::stimulus::{Streams, draw_below, draw_share};

pub struct Dice {
    pub rng: ChaCha8Rng,
}

impl Dice {
    /// The throws depend only on the seed, the test's name and how many runs earlier searches have made.
    pub fn new(seed: u64, test_name: &str, earlier_runs: u64) -> Self {
        let name = format!("search after {earlier_runs}");
        Self { rng: Streams::new(seed, test_name, &Point::default()).stream(&name, 0) }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        draw_below(bound, &mut self.rng)
    }

    /// Gives true once in so many throws.
    pub fn one_in(&mut self, throws: usize) -> bool {
        self.below(throws) == 0
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: u64, high: u64) -> u64 {
        between(low.into()..=high.max(low).into(), &mut self.rng) as u64
    }

    /// A number from 0 to 1.
    pub fn share(&mut self) -> f64 {
        draw_share(&mut self.rng)
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len().max(1)))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, self.below(index + 1));
        }
    }
}
