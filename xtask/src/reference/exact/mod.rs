//! Results in exact arithmetic, with the interval that holds every correct one. docs/references.md has the rules.

mod dyadic;
mod evaluate;
mod float;
mod integer;
mod orders;
#[cfg(test)]
mod proofs;

pub use evaluate::expect;
