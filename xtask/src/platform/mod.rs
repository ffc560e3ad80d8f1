//! A program and start states become end states, counters and faults.

mod board;
mod console;
mod fault;
mod gdb;
mod link;
mod open;
mod outcome;
mod pipes;
mod session;
mod symbolizer;
mod trespass;
mod wire;

pub use board::{Image, Loan};
pub use fault::DEADLOCK_WORDS;
pub use gdb::{Client, GdbError, GdbRegister};
pub use link::Link;
pub use open::{Platform, Platforms};
pub use outcome::{BadCounter, CallEnd, Counters, EndState, Outcome, Reading};
pub use session::{Flow, Session};
pub use symbolizer::Symbolizer;
pub use trespass::trespasses;
pub use wire::{Foreseen, Job, Note};
