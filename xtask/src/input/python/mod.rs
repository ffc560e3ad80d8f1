//! Keeps Python processes alive, which read testset.cfg files and run gen_stimuli.py.
//!
//! A `worker` is one process. The `pool` lets threads share the workers, and `interpreter` is what the other stages
//! use: it starts workers, sends them requests, and turns their errors into diagnostics.

mod interpreter;
mod pool;
mod worker;

pub use interpreter::{Outcome, Place, Python};
