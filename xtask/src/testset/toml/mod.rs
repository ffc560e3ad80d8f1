//! testset.toml

mod args;
mod data;
mod exact;
mod golden;
mod kernel;
mod reference;
mod tolerance;
mod variables;
mod versions;

pub use kernel::KernelTestset;
