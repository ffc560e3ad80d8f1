//! An end state and an expectation become findings. Nothing here touches the outside.

mod compare;
mod comparison;
mod status;

pub use compare::{Margin, NanInputs, judge, margins};
pub use status::Status;
