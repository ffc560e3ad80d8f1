//! Long-lived Python processes, for testset.cfg and gen_stimuli.py.

mod pool;
mod worker;

pub use pool::{Outcome, Place, Python};
