//! A function and its siblings, with their parameters merged into one list.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::base::{Diagnostic, Result};
use crate::input::headers::{Parameter, Prototype, Prototypes};

static SUFFIXED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.+?)_((?:[iuq][0-9]+|f32|f64)(?:_parallel)?|parallel)$").expect("the pattern is constant")
});

pub struct Family {
    /// The name without a version.
    pub stem: String,
    /// Each with its version, which is empty for a function that has the stem's name.
    pub members: Vec<(String, Arc<Prototype>)>,
    pub slots: Vec<Slot>,
    /// Siblings whose parameters are too unlike the others'.
    pub left_out: Vec<String>,
}

/// One place in the merged list: each version that has it, and how that declares it.
#[derive(Clone)]
pub struct Slot(pub Vec<(String, Parameter)>);

impl Slot {
    pub fn first(&self) -> &Parameter {
        &self.0[0].1
    }

    fn suits(&self, parameter: &Parameter) -> bool {
        let shape = |Parameter { ty, .. }: &Parameter| (ty.pointers, ty.is_const, ty.number().is_some());
        shape(self.first()) == shape(parameter)
    }
}

fn split(name: &str) -> (&str, &str) {
    SUFFIXED.captures(name).map_or((name, ""), |parts| parts.extract().1.into())
}

impl Family {
    /// `function` is a stem, or any one member.
    pub fn find(function: &str, prototypes: &Prototypes, header: &str) -> Result<Self> {
        let stem = if prototypes.contains_key(function) { split(function).0 } else { function };
        let mut all: Vec<_> =
            prototypes.values().filter(|one| one.name == stem || split(&one.name).0 == stem).collect();
        // The longest lists go first, since they tell the order of what only some versions have.
        all.sort_by_key(|one| (one.name != function, std::cmp::Reverse(one.parameters.len()), &one.file, one.line));
        // A testset passes `fix_point` and `parallel` to a function without a version, so it has one or the other.
        let is_plain = function == stem && prototypes.contains_key(stem);
        let mut family = Self { stem: stem.to_owned(), members: Vec::new(), slots: Vec::new(), left_out: Vec::new() };
        for prototype in all {
            let version = prototype.name[stem.len()..].trim_start_matches('_');
            let is_taken = is_plain == version.is_empty() && family.add(version, prototype).is_some();
            family.left_out.extend((!is_taken).then(|| prototype.name.clone()));
        }
        if family.members.is_empty() {
            let own = prototypes.values().filter(|one| one.is_own).map(|one| split(&one.name).0);
            let mut stems: Vec<&str> = own.collect();
            stems.sort_unstable();
            stems.dedup();
            let error = Diagnostic::new(format!("{header} declares no function `{function}`, nor a version of it"));
            let error = error.hint("a macro has no prototype, so its testset needs `inline = true` and each `type`");
            return Err(if stems.len() <= 200 { error.suggest(function, stems) } else { error });
        }
        family.members.sort_by_key(|(_, one)| (one.file.clone(), one.line));
        for slot in &mut family.slots {
            slot.0.sort_by_key(|(version, _)| family.members.iter().position(|(known, _)| known == version));
        }
        Ok(family)
    }

    /// Parameters pair up by name. Where that would leave a slot out and add another, they pair by position.
    fn add(&mut self, version: &str, prototype: &Arc<Prototype>) -> Option<()> {
        let (mut slots, mut next) = (self.slots.clone(), 0);
        let is_named = |slot: &Slot, name: &str| slot.0.iter().any(|(_, known)| known.name == name);
        for parameter in &prototype.parameters {
            let is_unclaimed = |slot: &Slot| prototype.parameters.iter().all(|one| !is_named(slot, &one.name));
            let is_renamed =
                |slot: &Slot| is_unclaimed(slot) && slot.0.len() == self.members.len() && slot.suits(parameter);
            let named = slots.iter().position(|slot| is_named(slot, &parameter.name));
            let entry = (version.to_owned(), parameter.clone());
            match named.or(slots.get(next).filter(|slot| is_renamed(slot)).map(|_| next)) {
                Some(at) if at >= next && slots[at].suits(parameter) => {
                    slots[at].0.push(entry);
                    next = at;
                }
                Some(_) => return None,
                None => slots.insert(next, Slot(vec![entry])),
            }
            next += 1;
        }
        let returns = |one: &Prototype| (one.returns.pointers, one.returns.number().is_some());
        let is_alike = self.members.first().is_none_or(|(_, first)| returns(first) == returns(prototype));
        is_alike.then(|| {
            self.slots = slots;
            self.members.push((version.to_owned(), prototype.clone()));
        })
    }
}
