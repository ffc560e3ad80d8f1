//! Reads files of golden vectors: crosscheck's own, which `export` writes, and ExactRef's.
//!
//! `format` has the JSON of such a file. `read` checks that JSON, with `fields` for single values and `output` for the
//! bounds of an output, and gives a [`Vector`] (`model`). `fill` puts a vector's values into a case.

mod fields;
mod fill;
mod format;
mod model;
mod output;
mod read;
#[cfg(test)]
mod tests;

pub use format::{FORMAT, Input, MayBe, Output, WrittenVector, dtype};
pub use model::Vector;
pub use read::read;

/// An error is a message that names the field. The caller adds the place in the testset.
type Result<T> = std::result::Result<T, String>;
