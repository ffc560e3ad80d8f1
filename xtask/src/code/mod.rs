//! Reads a linked program: its functions, its instructions, and the source lines that those come from.
//!
//! An [`Image`] has the symbols and the machine code. `functions` says where each function lies, and `instruction`
//! decodes as much of an instruction as tells where the program goes next. [`DebugInfo`] has the user's lines,
//! and `stack_frames` the stack that a function's frames take.

mod debug_info;
mod functions;
mod image;
mod instruction;
mod stack_frames;

pub use debug_info::{Bytes, DebugInfo, Statement, dwarf_of};
pub use functions::Function;
pub use image::Image;
pub use instruction::{Effect, Instruction};
pub use stack_frames::deepest_frames;
