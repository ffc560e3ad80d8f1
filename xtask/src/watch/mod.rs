//! Saved files become the tests that they affect.

mod changes;
mod needs;

pub use changes::Changes;
pub use needs::Needs;
