//! Results become terminal text, JSON, JUnit XML and CSV.

mod csv;
mod failure;
mod github;
mod junit;
mod known;
mod merge;
mod model;
mod progress;
mod summary;
mod warnings;

pub use failure::{Again, block as failure_block};
pub use github::Actions;
pub use known::write_known_failures;
pub use merge::{ShardRecord, merge};
pub use model::{Issue, Report};
pub use progress::Progress;
pub use summary::{alike, summary, tally};
pub use warnings::{known_tallies, warnings};
