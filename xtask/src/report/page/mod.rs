//! Turns a report into one HTML page.
//!
//! `render` writes the page, with the `data` that its script draws, and `serve` shows the page on loopback.

mod coverage;
mod data;
mod mutants;
mod races;
mod render;
mod serve;

pub use data::Baseline;
pub use render::write;
pub use serve::serve;
