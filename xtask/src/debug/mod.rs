//! One failing case: its smallest form, a stand-alone program, and gdb.

mod gdb;
mod reproducer;
mod shrink;

pub use gdb::{debugger, run_gdb};
pub use reproducer::write_reproducer;
pub use shrink::{fails_alike, shrink_data, smaller_points};
