//! Works out where the instructions and the cycles of one case go.
//!
//! `blocks` says what each block of the observer's path means for the counts, and `call_tree` follows that path.
//! `costs` charges the tree's instructions to functions and lines, which gives the [`Profile`] of `model`. `callgrind`
//! writes a profile and reads it back as a baseline, and `changes` holds a baseline against a later profile.

mod blocks;
mod call_tree;
pub mod callgrind;
mod changes;
mod costs;
mod model;

pub use changes::{Change, changes};
pub use costs::ProfiledRun;
pub use model::{Baseline, CodeCost, LineCost, Profile, Spent, Unit};
