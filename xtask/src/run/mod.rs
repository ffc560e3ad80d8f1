//! Builds a plan's programs, shares its cases out, and gives each a result.

mod programs;
mod result;
mod runner;
mod schedule;
mod worker;

pub use programs::{Programs, ToolRecord, build_references};
pub use result::{CaseResult, Event};
pub use runner::{RunOptions, Runner};
