//! Computes the results of `reference = { exact = … }` in exact arithmetic, each with the interval that holds every
//! correct result. docs/references.md has the rules and the symbols.
//!
//! `evaluate` takes a case's `operands` to `integer` or to `float`, and `complex` numbers there by their parts. A sum of floats gets its bound from `float_sum`,
//! which asks `orders` for the worst order of summation. Both compute in `real` numbers: in binary64 where that is
//! enough, and otherwise in `dyadic` fractions. `proofs` holds the bounds against simulated kernels.

mod complex;
mod dyadic;
mod evaluate;
mod float;
mod float_sum;
mod integer;
mod operands;
mod orders;
#[cfg(test)]
mod proofs;
mod real;
mod wide;

pub use evaluate::expect;
