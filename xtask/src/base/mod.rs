//! What every stage uses: diagnostics, TOML with positions, child processes, embedded files.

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
mod memo;
mod node;
pub mod output;
pub mod process;
pub mod response_files;
pub mod scratch;
mod source_line;
pub mod text;
pub mod verbose;

pub use cache::{Cache, Key};
pub use diagnostic::{Diagnostic, Location, Result, SourceFile};
pub use finding::{Finding, FindingKind, Plot};
pub use inputs::{Inputs, Search};
pub use memo::Memo;
pub use node::{Node, NodeValue, Table};
pub use source_line::SourceLine;
