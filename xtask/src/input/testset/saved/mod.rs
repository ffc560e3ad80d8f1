//! The inputs that `fuzz --save` stores beside a testset, and that every run of that testset replays.
//!
//! `file` reads and writes one such file, and `elements` the text of one argument's values. `replay` finds a testset's
//! files, and turns each into a case.

mod elements;
mod file;
mod replay;

pub use elements::show_elements;
pub use file::{SavedHeader, SavedInput};
pub use replay::SavedInputs;
