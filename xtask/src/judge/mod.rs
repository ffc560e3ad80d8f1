//! An end state and an expectation become findings. Nothing here touches the outside.

mod compare;
mod comparison;
mod status;

pub use compare::{Margin, judge, margins};
pub use status::Status;
