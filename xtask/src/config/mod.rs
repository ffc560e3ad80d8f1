//! Settings: the project, its devices and platforms, and `--config` values.

mod device;
mod known;
mod layers;
mod platform;
mod project;
mod sources;
pub mod tools;
mod values;

pub use device::{Device, Feature};
pub use known::KnownFailure;
pub use platform::{Counter, Launch, PlatformConfig};
pub use project::Project;
pub use sources::{Sources, read_headers, source_files};
pub use values::ConfigValues;
