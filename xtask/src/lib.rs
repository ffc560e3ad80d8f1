//! Tests and benchmarks C kernels on RISC-V simulators and boards.
//!
//! The crate is a command-line program. [`main`] lets another workspace's xtask offer the same commands.

// In pipeline order: a stage may use only those above it.
mod base;

mod config;

mod sanitize;
mod spec;

mod testset;
mod vectors;

mod plan;

mod stimulus;

mod codegen;

mod build;

mod platform;

mod python;
mod reference;

mod debug;
mod judge;

mod stepped;

mod run;

mod report;

mod bench;

mod cli;

/// Runs the command that the process's arguments name, and gives its exit code.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
