//! Holds what is known of GCC, and of the GNU assembler and linker.
//!
//! `flags` and `sanitizers` spell the flags. `probes` and `multilib` try a compiler out, since versions and vendors
//! differ. `messages` reads errors and warnings, and `inputs` learns which files a tool has used.

pub mod flags;
pub mod inputs;
pub mod messages;
mod multilib;
pub mod probes;
pub mod sanitizers;

pub use multilib::Multilibs;
