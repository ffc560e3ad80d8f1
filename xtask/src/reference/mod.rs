//! A case becomes what each of its results may be.

mod c;
mod exact;
mod expectation;
mod oracle;
mod python;
mod rust;
mod source;

pub use expectation::{Expectation, Expected, Subject};
pub use python::{InputsByScript, PythonReferences};
pub use rust::{Call, Error, Number, RustReferences};
pub use source::{Criteria, Prepared, ReferencePrograms, References};
