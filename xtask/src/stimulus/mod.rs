//! Turns a case and a seed into the bytes of a start state. Nothing here touches the outside.
//!
//! A [`StartState`] (`state`) holds every argument and guard. Its random values (`random`) and its filler (`pattern`)
//! come from the case's [`Streams`] (`streams`). The files `constrain` and `matrix` then make values sorted, distinct
//! or whatever else their argument asks for.
//!
//! A seed gives the same bytes in every release, so neither a formula nor the order of two draws may ever change.
//! The file `tests` pins the bytes.

mod constrain;
mod matrix;
mod pattern;
mod random;
mod state;
mod streams;
#[cfg(test)]
mod tests;

pub use pattern::Pattern;
pub use random::{draw_below, draw_share};
pub use state::{Load, StartState};
pub use streams::Streams;
