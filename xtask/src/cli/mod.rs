//! Arguments become calls into the other stages, and an exit code.

mod args;
mod bench;
mod check;
mod commands;
mod debug;
mod exit;
mod init;
mod install;
mod new;
mod output;
mod report;
mod shards;
mod survey;
mod test;
mod untested;
mod vectors;
mod watch;
mod workspace;

pub use commands::main;
