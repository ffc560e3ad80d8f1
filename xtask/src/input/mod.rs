//! Reads what the user has written: testsets, C headers, golden vectors and Python scripts.
//!
//! Each module here turns one kind of file into checked data, and reports mistakes with their file and line.

pub mod headers;
pub mod python;
pub mod testset;
pub mod vectors;
