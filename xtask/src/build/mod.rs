//! The library, the stubs and the harness become programs, through a cache that is keyed by content.

mod application;
mod assemble;
mod compile;
mod definition;
mod dependencies;
mod depfile;
mod flavor;
mod harness;
mod index;
mod instrument;
mod link;
mod meaning;
mod multilib;
mod pool;
mod preprocess;
mod programs;
mod resolve;
mod stand_ins;
mod symbols;
mod target;
mod toolchain;

pub use application::Application;
pub use assemble::Assembled;
pub use definition::Definition;
pub use flavor::Flavor;
pub use index::Index;
pub use instrument::Instrument;
pub use link::Program;
pub use programs::{Builder, Built, Request, Role};
pub use target::{BuildSettings, Target};
pub use toolchain::Toolchain;
