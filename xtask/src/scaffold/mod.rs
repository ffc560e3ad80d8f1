//! Drafts the files that get a user started.
//!
//! `new` drafts a `testset` for a `family` of functions. Each parameter is given a `role`, which decides the `lines`
//! of its `argument`. `init` looks through the `repository`, and drafts the `settings` and the `workflow`.

mod argument;
mod compile_commands;
mod family;
mod includes;
mod lines;
mod repository;
mod role;
mod settings;
mod switch;
#[cfg(test)]
mod tests;
mod testset;
mod workflow;

pub use compile_commands::read_compile_commands;
pub use family::Family;
pub use repository::RepositoryFiles;
pub use settings::SettingsDrafter;
pub use testset::{Surroundings, draft};
pub use workflow::workflow_files;
