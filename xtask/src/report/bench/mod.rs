//! Reads benchmark CSV files, and shows, compares and scores them.
//!
//! `locate` chooses a file, and `read` turns it into `row`s, with `number` for its cells. `run_files` adds the
//! files beside it. A `comparison` pairs the rows of two files, `gate` holds the pairs against a limit, and `score`
//! rates them. `render` says all that in the layout of `table`, and `error` has what can go wrong.

mod comparison;
mod error;
mod gate;
mod locate;
mod number;
mod read;
mod render;
mod row;
mod run_files;
mod score;
mod table;

pub use comparison::Comparison;
pub use error::BenchError;
pub use gate::{SizeLimit, Subject, Verdict, exceeded_limits};
pub use locate::newest;
pub use read::read;
pub use render::{Advice, ComparisonPage, score_page, view_page};
pub use row::{Counter, Filter, Row, Shape};
pub use run_files::{RunFiles, bench_file};
pub use table::{Document, Format};
