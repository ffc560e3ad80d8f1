//! Arguments become calls into the other stages, and an exit code.

mod args;
mod bench;
mod check;
mod commands;
mod debug;
mod exit;
mod init;
mod install;
mod output;
mod test;
mod vectors;
mod workspace;

pub use commands::main;
