//! A case becomes what each of its results may be.

mod c;
mod expectation;
mod source;

pub use expectation::{Expectation, Expected, Subject};
pub use source::{Prepared, References};
