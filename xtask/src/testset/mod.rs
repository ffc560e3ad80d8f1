//! Testsets: whatever can list its sweeps and resolve points of them.

mod cfg;
mod discover;
mod expression;
mod load;
mod model;
mod toml;

pub use discover::{Found, discover};
use load::Loaded;
pub use load::load_all;
pub use model::{Axis, Context, Kind, Testset, TestsetInfo, Values, Variant};
