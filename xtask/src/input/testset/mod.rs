//! Finds testsets and reads them. A [`Testset`] lists its sweeps, and resolves a point of them into a case.
//!
//! `discover` finds the files, and `load` hands each file to the reader of its format: `toml` for a testset.toml, and
//! `cfg` for PULP-DSP's testset.cfg. `model` says what the planner may ask of the result.
//!
//! A testset.toml may hold expressions and templates (`expression`), which are written in minijinja's language
//! (`language`). Their `names` are checked when the file is read, and get their values from a case's `scope`.
//!
//! A kernel's testset of either format has `fuzz_limits`, and may have `saved` inputs beside it.

mod cfg;
mod discover;
mod expression;
mod fuzz_limits;
mod language;
mod load;
mod model;
mod names;
#[cfg(test)]
pub mod sample;
mod saved;
mod scope;
#[cfg(test)]
mod tests;
mod toml;
mod vector_lengths;

pub use discover::{Found, discover};
pub use fuzz_limits::{FuzzLimits, VariableLimit};
pub use load::{load_all, read_toml};
pub use model::{Axis, Context, ExpectedError, KernelTestset, Testset, TestsetInfo, Values, Variant};
pub use saved::{SavedHeader, SavedInput, SavedInputs, show_elements};
pub use toml::{InterleaveTestset, IsaTestset};

/// The words that mean something in every expression, or in some.
const WORDS_OF_EXPRESSIONS: &[&str] = &[
    "trial", "i", "call", "in", "is", "and", "or", "not", "none", "true", "false", "self", "loop", "min", "max", "abs",
];

/// Whether a sweep should have another name, because expressions already know this one.
pub fn is_reserved_name(name: &str) -> bool {
    toml::GIVEN_NAMES.contains(&name) || WORDS_OF_EXPRESSIONS.contains(&name)
}
