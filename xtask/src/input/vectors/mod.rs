//! Golden vectors as files.

mod format;
mod read;

pub use format::{FORMAT, Input, MayBe, Output, Vector as WrittenVector, dtype};
pub use read::{Vector, read};
