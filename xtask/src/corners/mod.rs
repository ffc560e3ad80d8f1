//! Makes up the inputs that kernels tend to get wrong, within the ranges that a case declares. Nothing here touches
//! the outside.
//!
//! An [`Input`] (`input`) is an argument that corners may vary. Its `Domain` (`domain`) is its range, in which `edges`
//! finds the edge values and `draw` draws random values. A `Recipe` gives each input a `Fill` (`fill`). The files
//! `patterns` and `pairs` list the recipes, and [`CornerRuns`] (`runs`) puts them in order and makes their bytes.
//! The file `values` gives a search single values of an input.
//!
//! The runs of a case are one sequence, which depends only on the case and the seed. A budget takes the start of that
//! sequence, so a larger budget finds the same first failure. Unlike seeded inputs, the sequence may change in a later
//! release.

mod domain;
mod draw;
mod edges;
mod fill;
mod input;
mod pairs;
mod patterns;
mod runs;
#[cfg(test)]
mod tests;
mod values;

pub use draw::between;
pub use input::Input;
pub use runs::{CornerRun, CornerRuns};
