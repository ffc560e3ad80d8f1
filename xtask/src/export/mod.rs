//! Turns cases and their expectations into files of golden vectors, which `input::vectors` reads.
//!
//! `file` gathers the cases of one function and writes their file. `vector` makes one case's entry in it.

mod file;
mod vector;

pub use file::{Exported, write_files};
