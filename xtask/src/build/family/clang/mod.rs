//! Holds what is known of clang.
//!
//! clang takes most of GCC's flags, and words its errors in the same form. So this folder has only the differences:
//! `flags` and `sanitizers` spell flags, and `messages` reads what is worded otherwise. In `cross`, clang borrows the
//! linker, the C library and libgcc of a GCC.

pub mod cross;
pub mod flags;
pub mod messages;
pub mod sanitizers;
