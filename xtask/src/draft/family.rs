//! Finds the versions of a function, such as `dot_i8` and `dot_q16`, and merges their parameters into one list.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::hints::Hint;
use crate::base::{Diagnostic, Result, text};
use crate::input::headers::{Parameter, Prototype, Prototypes, Type};
use crate::spec::ScalarRole;

/// A function's name that ends in a version.
static STEM_AND_VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.+?)_((?:[iuqs][0-9]+|b?f16|f32|f64)(?:_parallel)?|parallel)$").expect("the pattern is constant")
});

/// A hint lists the functions of a header only up to this number.
const MOST_SUGGESTED: usize = 200;

/// The functions that one testset can test.
pub struct Family {
    /// The functions' name without a version.
    pub stem: String,
    pub members: Vec<Member>,
    /// The merged list of parameters.
    slots: Vec<Slot>,
    /// The names of the versions whose parameters are too unlike the others'.
    pub left_out: Vec<String>,
}

pub struct Member {
    /// The version is empty for a function that has the stem as its name.
    pub version: String,
    pub prototype: Arc<Prototype>,
}

/// One place in the merged list of parameters. At least one version has a parameter there.
#[derive(Clone)]
struct Slot {
    declarations: Vec<Declaration>,
}

/// How one version declares a parameter.
#[derive(Clone)]
struct Declaration {
    version: String,
    parameter: Parameter,
}

impl Slot {
    fn first(&self) -> &Parameter {
        &self.declarations[0].parameter
    }

    fn versions(&self) -> Vec<&str> {
        self.declarations.iter().map(|declaration| declaration.version.as_str()).collect()
    }

    fn has_name(&self, name: &str) -> bool {
        self.declarations.iter().any(|declaration| declaration.parameter.name == name)
    }

    /// Whether one argument of a testset could serve both this slot and `parameter`.
    fn suits(&self, parameter: &Parameter) -> bool {
        let own = &self.first().ty;
        is_same_shape(own, &parameter.ty) && own.is_const == parameter.ty.is_const
    }
}

fn is_same_shape(a: &Type, b: &Type) -> bool {
    a.pointers == b.pointers && a.number().is_some() == b.number().is_some()
}

fn stem_of(name: &str) -> &str {
    let stem = STEM_AND_VERSION.captures(name).and_then(|parts| parts.get(1));
    stem.map_or(name, |stem| stem.as_str())
}

impl Family {
    /// `function` is either a stem or any one member. `header` is the name of the header, for an error.
    pub fn find(function: &str, prototypes: &Prototypes, header: &str) -> Result<Self> {
        let stem = if prototypes.contains_key(function) { stem_of(function) } else { function };
        let mut candidates: Vec<&Arc<Prototype>> =
            prototypes.values().filter(|one| one.name == stem || stem_of(&one.name) == stem).collect();
        // The longest lists go first, since they tell the order of the parameters that only some versions have.
        candidates.sort_by_key(|one| (one.name != function, Reverse(one.parameters.len()), &one.file, one.line));

        // A testset has either versions or a function without a version, and never both.
        let wants_versions = function != stem || !prototypes.contains_key(stem);
        let mut family = Self { stem: stem.to_owned(), members: Vec::new(), slots: Vec::new(), left_out: Vec::new() };
        for prototype in candidates {
            let version = prototype.name[stem.len()..].trim_start_matches('_');
            let has_version = !version.is_empty();
            if has_version == wants_versions
                && let Some(slots) = family.slots_with(version, prototype)
            {
                family.slots = slots;
                family.members.push(Member { version: version.to_owned(), prototype: prototype.clone() });
            } else {
                family.left_out.push(prototype.name.clone());
            }
        }
        if family.members.is_empty() {
            return Err(unknown_function(function, prototypes, header));
        }
        family.sort_as_in_headers();
        Ok(family)
    }

    /// Sorts some functions into families. A function that is too unlike its siblings starts a family of its own.
    pub fn all_of(mut functions: Prototypes) -> Vec<Self> {
        let mut families = Vec::new();
        while let Some(Ok(family)) = functions.keys().next().map(|first| Self::find(first, &functions, "")) {
            functions.retain(|name, _| family.members.iter().all(|member| member.prototype.name != *name));
            families.push(family);
        }
        families
    }

    /// Merges one more version's parameters into a copy of the slots. There is no result if the version does not fit.
    ///
    /// Parameters pair up by name. Where that would leave one slot out and add another, they pair up by position.
    fn slots_with(&self, version: &str, prototype: &Prototype) -> Option<Vec<Slot>> {
        if let Some(first) = self.members.first()
            && !is_same_shape(&first.prototype.returns, &prototype.returns)
        {
            return None;
        }
        let mut slots = self.slots.clone();
        let mut next = 0;
        for parameter in &prototype.parameters {
            let declaration = Declaration { version: version.to_owned(), parameter: parameter.clone() };
            if let Some(named) = slots.iter().position(|slot| slot.has_name(&parameter.name)) {
                if named < next || !slots[named].suits(parameter) {
                    return None;
                }
                next = named;
                slots[next].declarations.push(declaration);
            } else if slots.get(next).is_some_and(|slot| self.is_renamed(slot, parameter, prototype)) {
                slots[next].declarations.push(declaration);
            } else {
                slots.insert(next, Slot { declarations: vec![declaration] });
            }
            next += 1;
        }
        Some(slots)
    }

    /// Whether `parameter` seems to be the slot's parameter, which all members have, under another name.
    fn is_renamed(&self, slot: &Slot, parameter: &Parameter, prototype: &Prototype) -> bool {
        let is_claimed_by_name = prototype.parameters.iter().any(|other| slot.has_name(&other.name));
        let is_in_all_members = slot.declarations.len() == self.members.len();
        !is_claimed_by_name && is_in_all_members && slot.suits(parameter)
    }

    fn sort_as_in_headers(&mut self) {
        self.members.sort_by_key(|member| (member.prototype.file.clone(), member.prototype.line));
        let rank = |version: &str| self.members.iter().position(|member| member.version == version);
        for slot in &mut self.slots {
            slot.declarations.sort_by_key(|declaration| rank(&declaration.version));
        }
    }

    /// Says whether an integer argument of a member is one that only the `q` or only the `_parallel` versions have.
    pub fn role_of(&self, name: &str, member: &Prototype) -> ScalarRole {
        let is_its = |slot: &&Slot| slot.has_name(name) && member.parameters.iter().any(|one| one.name == name);
        let Some(slot) = self.slots.iter().find(is_its) else { return ScalarRole::Plain };
        let is_unsigned = slot.first().ty.number().is_some_and(|number| !number.element.is_signed());
        let are_parallel = slot.versions().iter().all(|version| version.ends_with("parallel"));
        match self.condition_for(&slot.versions()).as_deref() {
            Some("fixed") if is_unsigned && Hint::of_number(name) != Hint::Size => ScalarRole::FixPoint,
            Some("parallel") => ScalarRole::Parallel,
            None if are_parallel && Hint::of_number(name) == Hint::Cores => ScalarRole::Parallel,
            _ => ScalarRole::Plain,
        }
    }

    /// An expression that holds for these versions alone. There is none if they are all the family's versions.
    fn condition_for(&self, versions: &[&str]) -> Option<String> {
        condition_among(versions, &Vec::from_iter(self.members.iter().map(|member| member.version.as_str())))
    }
}

/// An expression that holds for `versions`, and for no other among `all`. There is none if the two are the same.
pub fn condition_among(versions: &[&str], all: &[&str]) -> Option<String> {
    let are_exactly = |class: fn(&str) -> bool| all.iter().all(|version| class(version) == versions.contains(version));
    if are_exactly(|_| true) {
        None
    } else if are_exactly(|version| version.starts_with('q')) {
        Some("fixed".to_owned())
    } else if are_exactly(|version| version.starts_with('f')) {
        Some("float".to_owned())
    } else if are_exactly(|version| version.ends_with("parallel")) {
        Some("parallel".to_owned())
    } else {
        let quoted = versions.iter().map(|version| format!("'{version}'"));
        Some(format!("version in [{}]", text::join(quoted, ", ")))
    }
}

fn unknown_function(function: &str, prototypes: &Prototypes, header: &str) -> Diagnostic {
    let error = Diagnostic::new(format!("{header} declares no function `{function}`, nor a version of it"));
    let error = error.hint("a macro has no prototype, so its testset needs `inline = true` and each `type`");
    let stems: BTreeSet<&str> = prototypes.values().filter(|one| one.is_own).map(|one| stem_of(&one.name)).collect();
    if stems.len() <= MOST_SUGGESTED { error.suggest(function, stems) } else { error }
}
