//! What an argument or a return value needs to know of the case that it is resolved for.

use std::sync::Arc;

use super::declared::Declared;
use crate::input::testset::Variant;
use crate::input::testset::scope::Scope;

pub struct Case<'a> {
    pub variant: &'a Variant,
    pub scope: &'a Arc<Scope>,
    /// How many times the kernel is called.
    pub calls: usize,
    /// The testset's `use_l1`, which an array may override.
    pub use_l1: bool,
    pub declared: &'a Declared,
}
