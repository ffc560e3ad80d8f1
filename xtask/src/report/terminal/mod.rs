//! What the terminal shows: `progress` while a run lasts, and the `summary` when it has ended.
//!
//! Both count cases in the words of `tally`. `coverage` is a part of the summary, and `profile` shows one case's costs.
//! `fuzzing` and `mutation` have what the commands `fuzz` and `mutate` show.

mod coverage;
mod drafts;
mod fuzzing;
mod mutation;
mod profile;
mod progress;
mod summary;
mod tally;

pub use drafts::{DraftProgress, DraftRow, draft_table};
pub use fuzzing::{ProgressLine, fuzz_summary, search_warnings, tally_line};
pub use mutation::mutation_summary;
pub use profile::ProfileView;
pub use progress::Progress;
pub use summary::summary;
pub use tally::tally;
