//! What the sanitizers' run time has noted, and what further runs show, become findings.

mod notes;
mod operations;
mod value;

pub use notes::{SanitizerFinding, describe};
pub use value::{dependences, non_finite};
