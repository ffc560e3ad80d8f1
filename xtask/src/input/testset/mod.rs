//! Testsets: whatever can list its sweeps and resolve points of them.

mod cfg;
mod discover;
mod expression;
mod language;
mod load;
mod model;
mod toml;

pub use discover::{Found, discover};
use load::Loaded;
pub use load::load_all;
pub use model::{Axis, Context, ExpectedError, KernelTestset, Testset, TestsetInfo, Values, Variant};
pub use toml::{InterleaveTestset, IsaTestset};

/// What a sweep should not be called: the given variables, and the words of the expression language.
pub const RESERVED_NAMES: [&[&str]; 2] = [
    toml::NAMES,
    &[
        "trial", "i", "call", "in", "is", "and", "or", "not", "none", "true", "false", "self", "loop", "min", "max",
        "abs",
    ],
];
