//! Drafts the files that get a user started.
//!
//! `new` drafts a `testset` for a `family` of functions. Each parameter is given a `role`, which decides the `lines`
//! of its `argument`. `init` looks through the `repository`, and drafts the `settings` and the `workflow`.

mod argument;
mod family;
mod lines;
mod repository;
mod role;
mod settings;
#[cfg(test)]
mod tests;
mod testset;
mod workflow;

pub use family::Family;
pub use repository::RepositoryFiles;
pub use settings::draft_settings;
pub use testset::{Surroundings, draft};
pub use workflow::workflow_files;
