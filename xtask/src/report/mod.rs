//! Results become terminal text, JSON, JUnit XML and CSV.

pub mod bench;
mod csv;
mod failure;
mod failures;
mod folder;
mod github;
mod junit;
mod known;
mod merge;
mod model;
mod origin;
pub mod page;
mod progress;
mod summary;
mod warnings;

pub use failure::{Again, block as failure_block};
pub use failures::{Conditions, Failures};
pub use folder::{PAGE, retire};
pub use github::{Actions, Annotation};
pub use known::write_known_failures;
pub use merge::{ShardRecord, merge};
pub use model::{Issue, Report};
pub use origin::Origin;
pub use progress::Progress;
pub use summary::{alike_findings, summary, tally};
pub use warnings::{Observations, known_tallies};
