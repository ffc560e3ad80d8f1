//! Reads PULP-DSP's testset.cfg files. They are Python, so a worker process runs them and answers in JSON.
//!
//! `testset` asks the worker for a file's tests and for the cases at given points. `arguments` turns each of those
//! cases into a `CaseSpec`, by the rules of PULP-DSP's own framework.

mod arguments;
mod testset;

pub use testset::load;
