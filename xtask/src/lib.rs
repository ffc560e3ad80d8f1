//! Tests and benchmarks C kernels on RISC-V simulators and boards.
//!
//! The crate is a command-line program. [`main`] lets another workspace's xtask offer the same commands, and
//! [`Plugin`] adds references that are written in Rust.

// The stages, in the order of the map in docs/architecture.md. Each may use only those before it.
mod base;

mod arch;

mod config;

mod spec;

mod stimulus;

mod corners;

mod input;

mod plan;

mod codegen;

mod code;

mod build;

mod platform;

mod reference;

mod export;

mod judge;

mod sanitize;

mod stepped;

mod programs;

mod coverage;

mod profile;

mod exec;

mod drivers;

mod fuzz;

mod mutate;

mod debug;

mod report;

mod scaffold;

mod draft;

mod workspace;

mod watch;

mod cli;

use std::process::ExitCode;

pub use reference::{Call, Error, Number};

/// Runs the command that the process's arguments name, and gives its exit code.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     crosscheck::main()
/// }
/// ```
pub fn main() -> ExitCode {
    Plugin::new().main()
}

/// The same commands, with references of your own.
///
/// ```no_run
/// use crosscheck::{Call, Error, Plugin};
///
/// fn negate(call: &mut Call) -> Result<(), Error> {
///     let input: Vec<i16> = call.array("in")?;
///     call.set("out", input.iter().map(|value| value.saturating_neg()))
/// }
///
/// fn main() -> std::process::ExitCode {
///     Plugin::new().reference("negate", negate).main()
/// }
/// ```
#[derive(Default)]
pub struct Plugin {
    references: reference::RustReferences,
}

impl Plugin {
    /// One with no references.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets testsets say `reference = { rust = "name" }`. The function runs once for each case, on any thread. An
    /// error or a panic in it makes that case an error.
    #[must_use]
    pub fn reference(
        mut self,
        name: &str,
        function: impl Fn(&mut Call<'_>) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        self.references.add(name, std::sync::Arc::new(function));
        self
    }

    /// Runs the command that the process's arguments name, and gives its exit code.
    pub fn main(self) -> ExitCode {
        self.references.install();
        cli::main()
    }
}
