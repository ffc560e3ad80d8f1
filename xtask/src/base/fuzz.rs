//! Seeded mutations of valid inputs, for the tests of our parsers. `CROSSCHECK_FUZZ_ROUNDS` makes them run longer.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const TOKENS: &[&[u8]] = &[
    b"-",
    b"0",
    b"..",
    b",",
    b"=",
    b"[",
    b"]",
    b"{",
    b"}",
    b"*",
    b"#",
    b"$",
    b"\"",
    b"\n",
    b"\x1b[",
    b"null",
    b"1e999",
    b"\xff\xff\xff\xff",
    b"\xc3\xa9",
    b"4294967296",
    b"18446744073709551615",
    b"170141183460469231731687303715884105727",
];

/// Gives `parse` inputs that lie a few edits from one of `seeds`.
pub fn mutations(seeds: &[&[u8]], mut parse: impl FnMut(&[u8])) {
    let rounds = std::env::var("CROSSCHECK_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut below = |bound: usize| random.next_u32() as usize % bound.max(1);
    for _ in 0..rounds {
        let mut bytes = seeds[below(seeds.len())].to_vec();
        for _ in 0..=below(3) {
            let (from, other) = (below(bytes.len()), below(bytes.len()));
            let to = bytes.len().min(from + below(6));
            let new = match below(6) {
                0 => bytes[from..to].iter().map(|byte| byte ^ 1 << below(8)).collect(),
                1 => Vec::new(),
                2 => bytes[other..bytes.len().min(other + below(40))].to_vec(),
                _ => TOKENS[below(TOKENS.len())].to_vec(),
            };
            bytes.splice(from..to, new);
        }
        if let Err(panic) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| parse(&bytes))) {
            eprintln!("the input was b\"{}\"", bytes.escape_ascii());
            std::panic::resume_unwind(panic);
        }
    }
}
