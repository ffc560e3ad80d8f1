//! Turns what the sanitizers' run time has noted, and what further runs of a case show, into findings.
//!
//! `notes` describes each note of harness-c/sanitize, with `access` and `operations` for the two kinds that pack the
//! most into their values. `observed` adds the accesses that QEMU's plugin has seen. `value` needs no notes: it looks
//! at end states.

mod access;
mod notes;
mod observed;
mod operations;
mod value;

pub use notes::{SanitizerFinding, describe};
pub use observed::add_observed;
pub use value::{dependences, non_finite};
