//! Turns C headers into the prototypes of their functions, through libclang.
//!
//! `reader` finds the headers as the run's compiler would, and caches what they declare. `bindings` has bindgen
//! translate the headers into Rust, and `rust_types` reads C's types back from that Rust. `prototype` is the result.

mod audience;
mod bindings;
mod prototype;
mod reader;
mod rust_types;

pub use audience::Audience;
pub use prototype::{Base, Constants, Declarations, Field, Layout, Parameter, Prototype, Prototypes, Type};
pub use reader::{Headers, require_libclang};
