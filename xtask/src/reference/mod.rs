//! Computes what each result of a case may be.
//!
//! A [`Prepared`] case (`prepared`) goes to [`References::expect`] (`dispatch`), which hands it to the kind of
//! reference that it names: `c`, `python`, `rust`, `exact`, `stored` or `oracle`. Every kind gives an [`Expectation`]
//! (`expectation`), which has one [`Expected`] for each checked result (`subject`) of each call. With the results of
//! any oracles, that makes up the case's [`Criteria`] (`criteria`), which is all that the stage `judge` needs.
//!
//! # Adding a kind of reference
//!
//! 1. Add a variant to `Reference` in spec/reference.rs, with all that a case needs to know.
//! 2. Write a file here with a function from a [`Prepared`] case to an [`Expectation`], as in `stored`, and call it
//!    from the match in `dispatch`, at which the compiler points.
//! 3. In input/testset/toml/reference.rs, add a variant to `Kind`, and its keys to `KINDS`.
//! 4. Add the keys to xtask/schemas/testset.json, and describe the kind in docs/references.md.

mod c;
mod criteria;
mod dispatch;
mod exact;
mod expectation;
mod oracle;
mod prepared;
mod python;
mod python_case;
mod rust;
mod stored;
mod subject;

pub use criteria::{Criteria, OracleResult};
pub use dispatch::{ReferencePrograms, References};
pub use expectation::{Expectation, Expected};
pub use prepared::Prepared;
pub use python::{InputsByScript, PythonReferences};
pub use rust::{Call, Error, Number, RustReferences};
pub use subject::{CheckedResult, Subject};
