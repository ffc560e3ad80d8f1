//! One case with everything concrete. The stages below see nothing else of a testset.

#[cfg(test)]
pub mod builder;
mod case;
mod exact;
mod interval;
mod layout;
mod param;
mod signature;
pub mod stepped;
mod types;

pub use case::*;
pub use exact::{Exact, Op, Rounding, Shift, Terms};
pub use interval::{Interval, Stored};
pub use layout::{BlockLayout, Layout, Space};
pub use param::{Param, Point};
pub use signature::{Returned, Signature};
pub use types::{CType, Element, Number};
