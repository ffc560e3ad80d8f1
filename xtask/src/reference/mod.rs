//! Computes what each result of a case may be.
//!
//! A [`Prepared`] case (`prepared`) goes to [`References::expect`] (`dispatch`), which hands it to the module of the
//! kind of reference that it names, such as `exact`. Every kind gives an [`Expectation`] (`expectation`), which has one
//! [`Expected`] for each checked result (`subject`) of each call. The file `plain_form` hides gaps and repeated calls
//! from a reference, and `stated` adds what the testset says itself. With the results of any oracles, that makes up the
//! case's [`Criteria`] (`criteria`), which is all that the stage `judge` needs.
//!
//! "A kind of reference" in docs/architecture.md has the steps for adding a kind.

mod c;
mod criteria;
mod dispatch;
mod exact;
mod expectation;
mod oracle;
mod plain_form;
mod prepared;
mod python;
mod python_case;
mod round_trip;
mod rust;
mod stated;
mod stored;
mod subject;

pub use criteria::{Criteria, OracleResult};
pub use dispatch::{ReferencePrograms, References};
pub use exact::expect as expect_exactly;
pub use expectation::{Expectation, Expected, FreeElements};
pub use prepared::{Prepared, RunKind, SeededRun};
pub use python::{InputsByScript, PythonReferences};
pub use rust::{Call, Error, Number, RustReferences};
pub use subject::{CheckedResult, Subject};
