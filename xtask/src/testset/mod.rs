//! Testsets: whatever can list its sweeps and resolve points of them.

mod discover;
mod expression;
mod model;
mod toml;

pub use discover::{Found, discover};
pub use model::{Axis, Context, Testset, TestsetInfo, Values, Variant, load};
