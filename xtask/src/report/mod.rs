//! Results become terminal text, JSON, JUnit XML and CSV.

mod csv;
mod failure;
mod junit;
mod known;
mod model;
mod progress;
mod summary;

pub use failure::{Again, block as failure_block};
pub use known::write_known_failures;
pub use model::{Issue, Report};
pub use progress::Progress;
pub use summary::summary;
