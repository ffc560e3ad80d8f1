//! Where a case's expected results come from. The stage `reference` computes them.

use std::path::Path;
use std::sync::Arc;

use super::{Exact, Interval, Tolerance};
use crate::base::Location;
use crate::config::Sources;

/// The kinds of reference. docs/architecture.md has the steps for adding a kind.
#[derive(Debug, Clone)]
pub enum Reference {
    /// A C function with the same arguments, run on the host.
    C { function: String, setup: Option<String>, sources: Arc<Sources>, at: Location },
    /// The function `compute_result` in `script`, which is given the variables in `env`.
    Python { script: Arc<Path>, env: serde_json::Value },
    /// A function that a plugin has registered.
    Rust { name: Arc<str>, at: Location },
    /// An operation that crosscheck computes itself.
    Exact(Exact),
    /// The outputs of a golden vector, for `reference = { vectors = … }`: the checked arrays in order, then the return
    /// value.
    Stored(Vec<Arc<Stored>>),
    /// The same function on another platform or device. Whichever of the two is not named is the run's own.
    Oracle { platform: Option<String>, device: Option<String>, at: Location },
    /// The inputs, which a second function must bring back from the kernel's results.
    RoundTrip(RoundTrip),
    /// Nothing says what the results should be, and so none is compared.
    None,
}

#[derive(Debug, Clone)]
pub struct RoundTrip {
    /// The function that the stub calls after the kernel.
    pub inverse: String,
    /// The indices of that function's arguments.
    pub args: Vec<usize>,
    /// The index of each array that is compared, with that of the input which it must equal.
    pub pairs: Vec<[usize; 2]>,
    /// What comes back is the input times this factor.
    pub scale: f64,
}

/// One output of a golden vector, over all of its calls.
#[derive(Debug)]
pub struct Stored {
    pub nominal: Vec<u8>,
    pub bounds: Vec<Interval>,
    /// For each element, whether the function must leave that element alone. The list may be empty.
    pub unwritten: Vec<bool>,
    /// Whether a zero must have the nominal value's sign.
    pub signed_zeros: bool,
    /// The tolerance that the bounds include already.
    pub tolerance: Tolerance,
}
