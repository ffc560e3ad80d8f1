//! Mutates valid inputs for the tests of our parsers, from a fixed seed. `CROSSCHECK_FUZZ_ROUNDS` lengthens those tests.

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
            edit(&mut bytes, &mut below);
        }
        if let Err(panic) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| parse(&bytes))) {
            eprintln!("the input was b\"{}\"", bytes.escape_ascii());
            std::panic::resume_unwind(panic);
        }
    }
}

/// Replaces a few bytes: by themselves with a bit flipped, by nothing, by a copy of other bytes, or by a token.
fn edit(bytes: &mut Vec<u8>, below: &mut impl FnMut(usize) -> usize) {
    let start = below(bytes.len());
    let copy_start = below(bytes.len());
    let end = bytes.len().min(start + below(6));
    let replacement = match below(6) {
        0 => bytes[start..end].iter().map(|byte| byte ^ (1 << below(8))).collect(),
        1 => Vec::new(),
        2 => bytes[copy_start..bytes.len().min(copy_start + below(40))].to_vec(),
        _ => TOKENS[below(TOKENS.len())].to_vec(),
    };
    bytes.splice(start..end, replacement);
}
