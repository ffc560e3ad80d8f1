//! The library, the stubs and the harness become programs, through a cache that is keyed by content.

mod application;
mod assemble;
mod compile;
mod definition;
mod harness;
mod instrument;
mod link;
mod meaning;
mod pool;
mod programs;
mod symbols;
mod target;
mod toolchain;

pub use application::Application;
pub use assemble::Assembled;
pub use definition::Definition;
pub use instrument::Instrument;
pub use link::Program;
pub use pool::Index;
pub use programs::{Builder, Built, Request};
pub use target::{BuildSettings, Target};
pub use toolchain::Toolchain;
