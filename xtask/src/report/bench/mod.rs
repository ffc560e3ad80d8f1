//! Reads benchmark CSV files, and shows, compares and scores them.

mod comparison;
mod error;
mod gate;
mod locate;
mod number;
mod read;
mod render;
mod row;
mod score;
mod table;

pub use comparison::Comparison;
pub use error::BenchError;
pub use gate::Verdict;
pub use locate::newest;
pub use read::read;
pub use render::{comparison_page, score_page, view_page};
pub use row::{Counter, Filter, Row};
pub use table::Format;
