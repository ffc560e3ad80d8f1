//! Interleaving tests: a function runs one instruction at a time, and another thread acts in between.
//!
//! `build` links the function with the test's hooks. The `stepper` makes one run through the function, and the
//! `interleaver` chooses the runs and turns their ends into findings.

mod build;
mod interleaver;
mod stepper;

pub use build::build_interleaving;
pub use interleaver::Interleaver;
