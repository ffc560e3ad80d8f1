//! Runs a program on a target, and turns start states into end states, counters and faults.
//!
//! `open` holds the [`Platforms`] of a run. A platform gives a [`Session`], which sends [`Job`]s to one program and
//! gives an [`Outcome`] for each. `wire` has the bytes of jobs and records, and a [`Link`] carries those bytes:
//! `pipes` to a simulator or a host process, `testbench` to an RTL core, `console` to an application of the PULP SDK,
//! and `board` to a chip behind a gdb server, through the client in `gdb`. `qemu` makes QEMU the core that a program
//! needs, and `detours` leads around the instructions that QEMU 7 cannot translate.
//!
//! Where a job has no end state, `failure` says why. It uses `fault` for the words and `symbolizer` for the place.
//! `illegal_writes` checks an end state for writes that no call may make. On QEMU, the `observer` also says what a job
//! has executed.

mod board;
mod console;
mod detours;
mod failure;
mod fault;
mod gdb;
mod illegal_writes;
mod link;
mod observer;
mod open;
mod outcome;
mod pipes;
mod qemu;
mod session;
mod symbolizer;
mod testbench;
#[cfg(test)]
pub mod testing;
mod wire;

pub use board::{BorrowedBoard, LoadableProgram};
pub use detours::{bytes_to_load, with_detours};
pub use gdb::{GdbClient, GdbError, GdbRegister, RegisterAccess};
pub use illegal_writes::illegal_writes;
pub use link::Link;
pub use observer::{BlockCount, Footprint, Observation, ObservedAccess, Observer, Path, Step, Subjects};
pub use open::{Platform, Platforms};
pub use outcome::{BadCounter, CallEnd, Counters, EndState, Outcome, Reading};
pub use pipes::simulator_command;
pub use qemu::qemu_command;
pub use session::{Flow, Session};
pub use symbolizer::{CodePlace, Symbolizer};
pub use testbench::{ModelProgram, Waves};
pub use wire::{Comparison, Foreseen, Job, JobExtras, Note, NoteKind};
