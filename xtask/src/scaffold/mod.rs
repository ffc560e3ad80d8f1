//! Files that get a user started: a testset from a prototype, and a workflow.

mod family;
mod repository;
mod settings;
mod testset;
mod workflow;

pub use family::Family;
pub use repository::RepositoryFiles;
pub use settings::draft_settings;
pub use testset::{Surroundings, draft};
pub use workflow::workflow_files;
