//! Chooses the function that fills a struct for another function.

use std::cmp::Reverse;

use super::hints::has_word;
use crate::input::headers::{Prototype, Prototypes, Type};

const WORDS_OF_INITIALISERS: &[&str] =
    &["init", "initialize", "initialise", "create", "new", "alloc", "setup", "open", "make"];

pub fn is_initialiser(function: &Prototype) -> bool {
    has_word(&function.name, WORDS_OF_INITIALISERS)
}

/// Of the initialisers for a struct of type `ty`, the one whose name is the most like that of `function`.
pub fn find_initialiser<'a>(ty: &Type, function: &Prototype, all: &'a Prototypes) -> Option<&'a Prototype> {
    let fills_it = |candidate: &&Prototype| {
        let is_first =
            candidate.way_to_fill(ty).is_some_and(|(_, position)| position.is_none_or(|position| position == 0));
        is_first && is_initialiser(candidate) && !candidate.is_variadic
    };
    let own_parts: Vec<&str> = function.name.split('_').collect();
    let unlikeness = |candidate: &&Prototype| {
        let (shared, other): (Vec<&str>, Vec<&str>) =
            candidate.name.split('_').partition(|part| own_parts.contains(part));
        (Reverse(shared.len()), other.len(), Reverse(candidate.parameters.len()))
    };
    all.values().map(AsRef::as_ref).filter(|_| !is_initialiser(function)).filter(fills_it).min_by_key(unlikeness)
}
