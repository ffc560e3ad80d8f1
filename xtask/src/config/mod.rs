//! Settings: the project, its devices and platforms, and `--config` values.

mod board;
mod capabilities;
mod device;
mod known;
mod layers;
mod platform;
mod project;
mod sanitizers;
mod sdk;
mod simulator;
mod sources;
pub mod tools;
mod values;

pub use board::{Board, Reset, Words};
pub use device::{Device, Feature};
pub use known::KnownFailure;
pub use platform::{Counter, PlatformConfig, PlatformKind};
pub use project::Project;
pub use sanitizers::{Operation, Sanitizers, Suppression};
pub use sdk::Sdk;
pub use simulator::{Launch, LogRule};
pub use sources::{Sources, read_headers, source_files};
pub use values::{ConfigValues, Mentions};
