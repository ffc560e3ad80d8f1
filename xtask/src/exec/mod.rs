//! Runs cases and judges them, without knowing where they come from.
//!
//! An [`Executor`] keeps one program alive, takes prepared cases, and gives a [`CaseResult`] for each. A driver
//! chooses those cases: from a plan, by shrinking a failure, or in any other way.
//!
//! The stages `judge` and `sanitize` only say what is wrong with a case, as findings. [`Verdicts::settle`] is the one
//! place where findings become a verdict. `strength` finds the tests that pass and prove little.

mod allowance;
mod environment;
mod executor;
mod ready;
mod repeats;
mod result;
mod sessions;
mod strength;
mod verdict;

pub use environment::{Environment, RunOptions};
pub use executor::Executor;
pub use ready::ReadyCase;
pub use result::{CaseResult, CornerRemark, CornerTally};
pub use strength::{StrengthRecorder, Strengths};
pub use verdict::{Evidence, Verdicts};
