//! This stage holds what every other stage uses. It knows nothing of testsets or platforms.
//!
//! - Errors: `diagnostic` points into a user's file, and `node` reads TOML so that it can. `finding` and `source_line`
//!   say what is wrong with a case, and where.
//! - The cache: `cache` stores results, and `cache_upkeep` limits its size. `inputs` says what a result depends on, with
//!   the help of `has_include` and `response_files`, and `fingerprint` says whether that has changed. `memo` does the
//!   same work only once within a run.
//! - Files: `files` reads and writes them, `scratch` makes temporary ones, and `assets` unpacks the embedded ones.
//! - Processes: `process` starts children, `lifeline` makes them die with the run, and `affinity` pins them to a core.
//!   `interrupt` notices Ctrl-C, and `parallel` shares work among threads.
//! - Printing: `output` writes to the terminal, `verbose` adds what `-v` shows, and `text` shapes messages.

pub mod affinity;
pub mod assets;
mod cache;
pub mod cache_upkeep;
mod diagnostic;
pub mod files;
mod finding;
pub mod fingerprint;
#[cfg(test)]
pub mod fuzz;
pub mod has_include;
mod inputs;
pub mod interrupt;
mod lifeline;
mod memo;
mod node;
pub mod output;
pub mod parallel;
pub mod process;
pub mod response_files;
pub mod scratch;
mod source_line;
pub mod text;
pub mod verbose;

pub use cache::{Cache, Key};
pub use diagnostic::{Diagnostic, Location, Result, SourceFile};
pub use finding::{Finding, FindingKind, FoundAtCorner, Plot};
pub use inputs::{Inputs, Search};
pub use memo::Memo;
pub use node::{Entry, Node, NodeValue, Table};
pub use source_line::SourceLine;
