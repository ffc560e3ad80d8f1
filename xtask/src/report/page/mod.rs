//! A report becomes one HTML page, which a server on loopback can show.

mod render;
mod serve;

pub use render::{Baseline, write};
pub use serve::serve;
