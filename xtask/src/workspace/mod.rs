//! What the commands share: from a [`Request`] to a project, a plan, a run and its report.
//!
//! A command opens a [`Workspace`], makes a [`plan`], and then builds it or lets [`execute`] run it. Nothing here
//! knows the command line's parser, so another front end could ask for the same work.

mod conditions;
mod coverage;
pub mod drafting;
mod execute;
mod functions;
mod fuzzing;
pub mod install;
mod mutating;
mod observing;
mod open;
mod origin;
mod planning;
mod replays;
mod request;
mod rerun;
mod resources;
mod rtl;
mod strengths;
mod subjects;
mod tools;
mod trying_drafts;
mod unreported;
mod unused;
pub mod venv;

pub use conditions::{again, program_name};
pub use execute::{Executed, execute, warnings_of};
pub use functions::DeclaredFunctions;
pub use fuzzing::{Fuzzed, fuzz};
pub use mutating::mutate;
pub use observing::Observing;
pub use open::{Workspace, current_folder, likely_out};
pub use planning::{plan, plan_testsets};
pub use request::{CaseChoice, DEFAULT_TIMEOUT, Request, RunChoice, SearchKind, Setup};
pub use rerun::{LastFailures, with_last_failures};
pub use resources::RunResources;
pub use rtl::rtl_folder;
pub use subjects::{SubjectFinder, settings_for_header};
pub use tools::{Purpose, require_tools};
pub use trying_drafts::try_drafts;
pub use unreported::strengths_of;
