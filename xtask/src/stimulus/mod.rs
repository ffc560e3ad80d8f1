//! A case and a seed become the bytes of a start state. Nothing here touches the outside.

mod pattern;
mod random;
mod state;
#[cfg(test)]
mod tests;

pub use pattern::Pattern;
pub use random::Streams;
pub use state::{Load, StartState};
