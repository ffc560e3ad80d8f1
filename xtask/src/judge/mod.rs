//! Holds the end state of a case against its criteria, and gives findings. Nothing here touches the outside.
//!
//! The function [`judge`] (`findings`) looks at each checked result through a `Comparison` (`comparison`). A result
//! that is wrong becomes a finding (`mismatch`), with its inputs (`inputs`), a guess at its cause (`likely_cause`) and
//! the data for a plot (`plot`). `rounding_mode` checks what the call has left in the FPU. The function [`margins`]
//! (`margin`) says how close each result came to failing. An [`Allowance`] (`allowance`) widens the criteria of a
//! corner run.
//!
//! This stage defines [`Status`] (`status`), but decides no status: only exec/verdict.rs turns findings into one.

mod allowance;
mod budget;
mod comparison;
mod findings;
mod inputs;
mod likely_cause;
mod margin;
mod mismatch;
mod plot;
mod rounding_mode;
mod status;
#[cfg(test)]
mod tests;

pub use allowance::{Allowance, Leeway, distances};
pub use budget::check_budget;
pub use findings::judge;
pub use margin::{Margin, NanInputs, margins};
pub use status::Status;
