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
mod origin;
mod output;
mod report;
mod rerun;
mod shards;
mod survey;
mod test;
mod untested;
mod unused;
mod vectors;
mod venv;
mod watch;
mod workspace;

pub use commands::main;
