//! Reads the settings: the project, its devices and platforms, and `--config` values.
//!
//! `discovery` finds the settings, and `project` reads them, with `sources`, `known`, `corners` and `sanitizers` for
//! their parts. A `device` or a `platform` is merged from `layers`. Each kind of platform has its own keys, in
//! `simulator`, `testbench`, `board` and `sdk`, and `chip` reads the keys that describe hardware. Later stages ask a
//! platform for its `capabilities`, some of which are the types of `building`. `cores` says which devices a platform
//! runs, and `vector_lengths` at which lengths. `tools` finds the programs that the settings name, and `values` reads
//! `--config`.

mod board;
mod building;
mod capabilities;
mod chip;
mod cores;
mod corners;
mod device;
mod discovery;
mod known;
mod layers;
mod platform;
mod project;
mod qemu;
mod sanitizers;
mod sdk;
mod simulator;
mod sources;
mod testbench;
#[cfg(test)]
mod tests;
pub mod tools;
mod values;
mod vector_lengths;

pub use board::{Board, Reset, Words};
pub use building::{BuildVariant, Harness, LinkStyle, ToolchainSource};
pub use chip::Counter;
pub use cores::{depends_on_core, leaves_cpu_open, word_for_core};
pub use corners::{Corner, CornerFlags, CornerRules, CornerSettings};
pub use device::{Device, Feature};
pub use known::KnownFailure;
pub use platform::{PlatformConfig, PlatformKind};
pub use project::Project;
pub use qemu::QemuProperties;
pub use sanitizers::{Operation, Sanitizers, Suppression};
pub use sdk::Sdk;
pub use simulator::{Launch, LogRule};
pub use sources::{Sources, read_headers, source_files};
pub use testbench::{RtlModel, RtlPackage, RtlSource, Testbench, Wrapper};
pub use values::{ConfigValues, Mentions};
pub use vector_lengths::{VLEN, check_vlen};
