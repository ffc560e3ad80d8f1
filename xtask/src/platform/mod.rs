//! A program and start states become end states, counters and faults.

mod board;
mod console;
mod fault;
mod gdb;
mod illegal_writes;
mod link;
mod open;
mod outcome;
mod pipes;
mod session;
mod symbolizer;
mod wire;

pub use board::{Image, Loan};
pub use gdb::{Client, GdbError, GdbRegister};
pub use illegal_writes::illegal_writes;
pub use link::Link;
pub use open::{Platform, Platforms};
pub use outcome::{BadCounter, CallEnd, Counters, EndState, Outcome, Reading};
pub use session::{Flow, Session};
pub use symbolizer::Symbolizer;
pub use wire::{Foreseen, Job, Note};
