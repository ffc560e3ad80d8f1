//! The command line: arguments go in, and an exit code comes out.
//!
//! `commands` parses the arguments and calls the file of the chosen command. A command turns its flags into a
//! `workspace::Request`, has the work done by the stages, and prints the outcome.

mod args;
mod bench;
mod bench_advice;
mod check;
mod commands;
mod debug;
mod doctor;
mod exit;
mod fuzz;
mod init;
mod issues;
mod mutate;
mod new;
mod profile;
mod race;
mod report;
mod shards;
mod test;
mod untested;
mod vectors;
mod watch;

pub use commands::main;
