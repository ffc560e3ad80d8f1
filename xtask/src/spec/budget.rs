//! A budget is the most that one case may cost.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::Location;

/// Something that a case costs: one of its counters, or one of its function's sizes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    Cycles,
    Instructions,
    Imiss,
    LdStall,
    TcdmCont,
    CodeBytes,
    DataBytes,
    StackBytes,
}

impl Resource {
    /// The resources are in the order of the variants.
    pub const NAMED: &[(&str, Self)] = &[
        ("cycles", Self::Cycles),
        ("instructions", Self::Instructions),
        ("imiss", Self::Imiss),
        ("ld_stall", Self::LdStall),
        ("tcdm_cont", Self::TcdmCont),
        ("code_bytes", Self::CodeBytes),
        ("data_bytes", Self::DataBytes),
        ("stack_bytes", Self::StackBytes),
    ];
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMED[*self as usize].0)
    }
}

/// One entry of a budget, as it holds for one case.
#[derive(Debug, Clone)]
pub struct Limit {
    pub resource: Resource,
    pub most: u64,
    pub at: Location,
}
