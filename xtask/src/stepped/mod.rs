//! Instruction tests and interleaving tests: a debugger, not the harness's loop, drives the core.

mod coverage;
mod interleave;
mod isa;
mod machine;
mod verdict;

pub use coverage::uncovered;
pub use interleave::{Interleaver, build_interleaving};
pub use isa::{Implementation, assemble_all};
pub use verdict::compare_states;
