//! The facts about processor architectures, as data. The other stages ask for these instead of assuming a width or a
//! number.
//!
//! A device's `march` is read into an [`Isa`] (`isa`), which has the extensions and chooses the [`Arch`] (`facts`).
//! The file `vectors` recognises the instructions of the vector extension.

mod facts;
mod isa;
pub mod vectors;

pub use facts::{Arch, RV32, RV64, Registers, SUPPORTED, TypeWidths};
pub use isa::{Core, Isa};
