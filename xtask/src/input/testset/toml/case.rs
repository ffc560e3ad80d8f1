//! What an argument or a return value needs to know of the case that it is resolved for.

use std::sync::Arc;

use super::declared::Declared;
use crate::input::testset::scope::Scope;

pub struct Case<'a> {
    pub scope: &'a Arc<Scope>,
    /// How many times the kernel is called.
    pub calls: usize,
    /// The testset's `use_l1`, which an array may override.
    pub use_l1: bool,
    /// The names of the arguments that this version of the function has.
    pub arg_names: &'a [&'a str],
    pub declared: &'a Declared,
}

impl Case<'_> {
    /// The index of an array among the arguments. Every version has every array, and the name was checked on reading.
    pub fn index_of_array(&self, name: &str) -> usize {
        self.arg_names.iter().position(|known| *known == name).unwrap_or(0)
    }
}
