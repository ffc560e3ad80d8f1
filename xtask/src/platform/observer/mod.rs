//! The observer is a plugin of QEMU that watches an unmodified program. The other side is harness-c/observer.
//!
//! `launch` has QEMU load the plugin, `messages` decodes what the plugin sends, and `observation` has the result.

mod launch;
mod messages;
mod observation;

pub use launch::{Observer, Subjects};
pub use messages::MessageDecoder;
pub use observation::{BlockCount, Footprint, Observation, ObservedAccess, Path, Step};
