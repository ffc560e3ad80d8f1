//! Works out which of the user's lines and branches a run has reached.
//!
//! A `map` says where the lines and branches of one program lie, and `probes` says which instructions prove that a
//! line was reached, with the `flow` of its function. The [`Recorder`] holds the blocks of each job against the map of
//! the job's program, and gives the [`Coverage`] of `model`. `files` sums that up by file, and `gaps` lists what the
//! functions under test have missed. `function_lines` measures one function alone, for a test's strength and for drafts.

mod files;
mod flow;
mod function_lines;
mod gaps;
mod map;
mod model;
mod probes;
mod recorder;

pub use files::{FileCoverage, Share};
pub use function_lines::FunctionLines;
pub use gaps::Gap;
pub use model::Coverage;
pub use recorder::Recorder;
