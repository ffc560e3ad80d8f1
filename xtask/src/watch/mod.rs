//! What the command `watch` is made of.
//!
//! [`Changes`] waits for saved files, `needs` knows the files that each test depends on, and [`Rounds`] runs the tests
//! that are affected and keeps the latest result of every case.

mod changes;
mod needs;
mod rounds;

pub use changes::Changes;
pub use rounds::{Round, Rounds};
