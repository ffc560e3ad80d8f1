//! Turns what the sanitizers' run time has noted, and what further runs of a case show, into findings.
//!
//! `notes` describes each note of harness-c/sanitize, with `access` and `operations` for the two kinds that pack the
//! most into their values. `value` needs no notes: it looks at end states.

mod access;
mod notes;
mod operations;
mod value;

pub use notes::{SanitizerFinding, describe};
pub use value::{dependences, non_finite};
