//! Guesses what a parameter is for, from its type, its name and the versions that have it.

use super::family::{Family, Slot};
use crate::input::headers::{Base, Type};

/// An integer with one of these words in its name sets how the function works. It is neither a size nor an operand.
const SETTING_WORDS: &[&str] = &[
    "shift", "scale", "gain", "frac", "point", "alpha", "beta", "flag", "mode", "thresh", "bias", "factor", "seed",
    "inverse",
];
const NAMES_FOR_CORES: &[&str] = &["npe", "cores", "ncores", "n_cores", "num_cores"];
const WORDS_FOR_COMPLEX: &[&str] = &["cpx", "cplx", "cmplx", "complex"];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Array,
    /// A string that ends in a zero.
    Text,
    /// An integer that the lengths of the arrays depend on.
    Size,
    /// An integer that a function without pointers computes with.
    Operand,
    /// Any other integer.
    Integer,
    FixPoint,
    Cores,
    Float,
    /// A struct or the like, which the user must fill in.
    Custom,
}

impl Role {
    pub fn of(slot: &Slot, family: &Family) -> Self {
        let ty = &slot.first().ty;
        let condition = family.condition_for(&slot.versions());
        match (ty.pointers, &ty.base) {
            (1, Base::Number(name)) if name == "char" && condition.is_none() && is_text(ty, family) => Self::Text,
            (1, Base::Number(_) | Base::Void) => Self::Array,
            (1, Base::Named(_)) if is_complex(ty) => Self::Array,
            (0, Base::Number(_)) if !slot.types().all(is_integer) => Self::Float,
            (0, Base::Number(name)) => match condition.as_deref() {
                None => Self::of_integer_in_all_versions(slot, name, family),
                Some("fixed") => Self::FixPoint,
                Some("parallel") => Self::Cores,
                Some(_) => Self::Integer,
            },
            _ => Self::Custom,
        }
    }

    fn of_integer_in_all_versions(slot: &Slot, type_name: &str, family: &Family) -> Self {
        let first = slot.first();
        let name = first.name.to_lowercase();
        let are_all_parallel = slot.versions().iter().all(|version| version.ends_with("parallel"));
        if are_all_parallel && NAMES_FOR_CORES.contains(&name.as_str()) {
            return Self::Cores;
        }
        if first.ty.is_enum() || SETTING_WORDS.iter().any(|word| name.contains(word)) {
            return Self::Integer;
        }
        let has_pointers = family.slots.iter().any(|other| other.first().ty.pointers > 0);
        let is_wide = slot.types().all(|ty| ty.number().is_some_and(|number| number.element.bytes() >= 4));
        if !has_pointers && is_wide {
            return Self::Operand;
        }
        let has_one_type = slot.types().all(|ty| *ty == first.ty);
        let is_a_value = name.contains("val") || ["bool", "int8_t", "int16_t"].contains(&type_name);
        if has_one_type && !is_a_value { Self::Size } else { Self::Integer }
    }
}

fn is_integer(ty: &Type) -> bool {
    ty.number().is_some_and(|number| !number.element.is_float())
}

/// Constant characters are a string, unless a scalar beside them could be their length.
fn is_text(ty: &Type, family: &Family) -> bool {
    ty.is_const && family.slots.iter().all(|other| other.first().ty.pointers > 0)
}

/// Whether a pointer to a pair of numbers seems to lead to many such pairs.
fn is_complex(ty: &Type) -> bool {
    let spelling = ty.declare("").to_lowercase();
    ty.element().is_some() && WORDS_FOR_COMPLEX.iter().any(|word| spelling.contains(word))
}
