//! Runs programs on chips behind gdb servers.
//!
//! A `probe` is one board with its lock, its server and its connection. The `pool` lends the probes of a run to one
//! user at a time, with a `program` loaded. The `mailbox` is the link to the harness on a borrowed board.

mod mailbox;
mod pool;
mod probe;
mod program;

pub use mailbox::Mailbox;
pub use pool::{BoardPool, BorrowedBoard};
pub use program::LoadableProgram;
