//! testset.toml

mod args;
mod data;
mod declared;
mod exact;
mod golden;
mod interleave;
mod isa;
mod kernel;
mod reference;
mod returns;
mod tolerance;
mod variables;
mod versions;

pub use interleave::InterleaveTestset;
pub use isa::IsaTestset;
pub use kernel::TomlTestset;
pub use versions::NAMES;
