//! Streams of random numbers that depend on the seed, the function, the case's point and a name alone.
//!
//! So a case keeps its data when other cases or other arguments are added, and has the same data on every device.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use crate::spec::Point;

/// The source of one case's streams. There is one stream for each name and call.
#[derive(Clone)]
pub struct Streams(blake3::Hasher);

impl Streams {
    pub fn new(seed: u64, function: &str, point: &Point) -> Self {
        // A saved input is replayed among the same guards and patterns as it was found.
        if point.fuzz_input().is_some() {
            return Self::new(seed, function, &point.without_fuzz_input());
        }
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{seed}\0{function}\0{point}\0").as_bytes());
        Self(hasher)
    }

    fn key(&self, name: &str, call: u32) -> [u8; 32] {
        let mut hasher = self.0.clone();
        hasher.update(&call.to_le_bytes());
        hasher.update(name.as_bytes());
        hasher.finalize().into()
    }

    /// One random word, such as the seed of a pattern.
    pub fn word(&self, name: &str, call: u32) -> u32 {
        let key = self.key(name, call);
        u32::from_le_bytes([key[0], key[1], key[2], key[3]])
    }

    /// The seed of Python's `random` and of numpy.
    pub fn python_seed(&self) -> u32 {
        self.word("", 0)
    }

    pub fn stream(&self, name: &str, call: u32) -> ChaCha8Rng {
        ChaCha8Rng::from_seed(self.key(name, call))
    }
}
