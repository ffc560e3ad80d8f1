//! Golden vectors as files.

mod export;
mod format;
mod read;

pub use export::{Exported, write_files};
pub use read::{Vector, read};
