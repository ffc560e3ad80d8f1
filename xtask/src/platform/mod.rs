//! A program and start states become end states, counters and faults.

mod fault;
mod link;
mod outcome;
mod pipes;
mod session;
mod symbolizer;
mod trespass;
mod wire;

pub use outcome::{CallEnd, Counters, EndState, Outcome};
pub use session::{Flow, Platform, Session};
pub use trespass::trespasses;
pub use wire::Job;
