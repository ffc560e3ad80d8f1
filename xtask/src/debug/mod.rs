//! Lets the user look at one failing case outside crosscheck: as a stand-alone C program, or in gdb.

mod gdb;
mod inputs;
mod program;
mod reproducer;

pub use gdb::{debugger, run_gdb};
pub use inputs::show_inputs;
pub use reproducer::{ReproducerTargets, core_of, may_escape_reproducer, write_reproducer};
