//! Runs instruction tests and interleaving tests, in which a debugger drives the core instead of the harness's loop.
//!
//! For an instruction test, `assemble` makes each case's code. An `implementation` seeds a `state` and takes it through
//! that code in an `instruction_run`, and `differences` turns the end states into findings. `coverage` tells which of
//! the `encodings` no case holds.
//!
//! `interleave` has all of the interleaving tests.

mod assemble;
mod coverage;
mod differences;
mod encodings;
mod implementation;
mod instruction_run;
mod interleave;
mod state;

pub use assemble::assemble_all;
pub use coverage::uncovered;
pub use differences::compare_states;
pub use implementation::Implementation;
pub use interleave::{Interleaver, build_interleaving};
