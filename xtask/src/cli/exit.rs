//! The exit codes.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// Every selected case passed, was skipped or is a known failure.
    Success,
    /// A case did not pass, or a testset could not be read, planned or built.
    Failed,
    /// Usage, the project's settings, or a missing tool.
    CannotStart,
    /// `bench compare --fail-above` found one.
    Regression,
    /// No case ran, or no benchmark rows paired.
    NothingRan,
    /// By the signal with this number.
    Interrupted(u8),
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Failed => 1,
            Exit::CannotStart => 2,
            Exit::Regression => 3,
            Exit::NothingRan => 4,
            Exit::Interrupted(signal) => 128 + signal,
        })
    }
}
