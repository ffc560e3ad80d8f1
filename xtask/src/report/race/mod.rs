//! A race puts the implementations of one function side by side, to show which one to ship.
//!
//! `entrants` sorts a report's cases into races, `standings` holds each entrant against the baseline, and `render`
//! lays the result out as tables.

mod entrants;
mod render;
mod standings;

pub use entrants::{By, RaceChoice};
pub use render::race_page;
pub use standings::Race;
