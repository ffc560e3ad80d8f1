//! Builds a plan's programs, shares its cases out, and gives each a result.

mod examiner;
mod programs;
mod result;
mod runner;
mod sanitized;
mod schedule;
mod stepped;
mod worker;

pub use examiner::{Examiner, Ready};
pub use programs::{Programs, ToolRecord, build_references};
pub use result::{CaseResult, Event};
pub use runner::{RunOptions, Runner, not_run};
