//! C headers become the prototypes of their functions, through libclang.

mod bindings;
mod prototype;
mod reader;

pub use prototype::{Base, Layout, Parameter, Prototype, Type};
pub use reader::{Headers, Prototypes, require_libclang};
