//! Drafts the files that set a repository up: the `settings`, and the `workflow`.
//!
//! The settings come from the build's own `compile_commands`, or else from the files of the `repository` and their
//! `includes`. `switch` finds a macro without which the headers do not compile.

mod compile_commands;
mod includes;
mod missing_header;
mod repository;
mod settings;
mod toml_text;
mod workflow;

pub use compile_commands::read_compile_commands;
pub use includes::is_public_folder;
pub use repository::RepositoryFiles;
pub use settings::SettingsDrafter;
pub use toml_text::{quoted, toml_list};
pub use workflow::workflow_files;
