//! What the terminal shows: `progress` while a run lasts, and the `summary` when it has ended.
//!
//! Both count cases in the words of `tally`.

mod coverage;
mod progress;
mod summary;
mod tally;

pub use progress::Progress;
pub use summary::summary;
pub use tally::tally;
