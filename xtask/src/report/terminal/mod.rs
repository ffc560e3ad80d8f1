//! What the terminal shows: `progress` while a run lasts, and the `summary` when it has ended.
//!
//! Both count cases in the words of `tally`. `coverage` is a part of the summary, and `profile` shows one case's costs.

mod coverage;
mod fuzzing;
mod profile;
mod progress;
mod summary;
mod tally;

pub use fuzzing::{ProgressLine, fuzz_summary, search_warnings, tally_line};
pub use profile::ProfileView;
pub use progress::Progress;
pub use summary::summary;
pub use tally::tally;
