//! Compares a stub's call with the function's parameters, as the debug information has them.
//!
//! A C reference needs no header, so nothing else would tell a wrong call of a reference from a wrong kernel.

use std::path::Path;

use addr2line::gimli::{self, AttributeValue, DebuggingInformationEntry, Unit};

use crate::base::text;
use crate::code::{Bytes, dwarf_of};
use crate::spec::{CType, Returned, Signature};

type Entry<'a> = DebuggingInformationEntry<Bytes<'a>>;

/// As much of a type as decides whether a value arrives intact.
#[derive(Debug, Clone, PartialEq)]
enum Shape {
    Void,
    Number { is_float: bool, bytes: u64, name: String },
    Pointer(Box<Shape>),
    Other,
}

impl Shape {
    /// The type of a parameter, a function's result, or what a typedef or pointer leads to.
    fn of(dwarf: &gimli::Dwarf<Bytes<'_>>, unit: &Unit<Bytes<'_>>, entry: &Entry<'_>) -> Option<Self> {
        let Some(AttributeValue::UnitRef(offset)) = entry.attr_value(gimli::DW_AT_type) else {
            return Some(Self::Void);
        };
        let ty = unit.entry(offset).ok()?;
        let is_encoded = |encoding| ty.attr_value(gimli::DW_AT_encoding) == Some(AttributeValue::Encoding(encoding));
        Some(match ty.tag() {
            gimli::DW_TAG_base_type if !is_encoded(gimli::DW_ATE_complex_float) => Self::Number {
                is_float: is_encoded(gimli::DW_ATE_float),
                bytes: ty.attr_value(gimli::DW_AT_byte_size)?.udata_value()?,
                name: dwarf.attr_string(unit, ty.attr_value(gimli::DW_AT_name)?).ok()?.to_string_lossy().into(),
            },
            gimli::DW_TAG_pointer_type => Self::Pointer(Box::new(Self::of(dwarf, unit, &ty)?)),
            gimli::DW_TAG_typedef
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type => Self::of(dwarf, unit, &ty)?,
            _ => Self::Other,
        })
    }

    fn spelled(&self) -> String {
        match self {
            Self::Void => "void".to_owned(),
            Self::Number { name, .. } => name.clone(),
            Self::Pointer(target) => format!("{} *", target.spelled()),
            Self::Other => "…".to_owned(),
        }
    }

    /// Whether a value or an array of `ty` arrives intact. Integers of any width share a register, and any array may be
    /// read as bytes.
    fn takes(&self, ty: CType, is_array: bool) -> bool {
        let is_given_float = ty.element.is_float();
        let given_bytes = ty.element.bytes() as u64;
        match self {
            Self::Pointer(_) if !is_array => false,
            Self::Pointer(target) => match **target {
                Self::Number { is_float, bytes, .. } => {
                    bytes == 1 || (is_float == is_given_float && bytes == given_bytes)
                }
                _ => true,
            },
            Self::Number { .. } if is_array => false,
            Self::Number { is_float: true, bytes, .. } => is_given_float && *bytes == given_bytes,
            Self::Number { is_float: false, .. } => !is_given_float,
            Self::Void => false,
            Self::Other => true,
        }
    }
}

/// The prototype that a function is defined with.
pub struct Definition {
    parameters: Vec<Shape>,
    returns: Shape,
}

impl Definition {
    /// Gives `None` for a function without debug information, such as a function of the C library.
    pub fn find(elf: &Path, symbol: &str) -> Option<Self> {
        let bytes = std::fs::read(elf).ok()?;
        let dwarf = dwarf_of(&bytes)?;
        dwarf.units().flatten().find_map(|header| Self::in_unit(&dwarf, &dwarf.unit(header).ok()?, symbol))
    }

    fn in_unit(dwarf: &gimli::Dwarf<Bytes<'_>>, unit: &Unit<Bytes<'_>>, symbol: &str) -> Option<Self> {
        let mut tree = unit.entries_tree(None).ok()?;
        let mut items = tree.root().ok()?.children();
        while let Some(item) = items.next().ok()? {
            let entry = item.entry();
            if !defines_function(dwarf, unit, entry, symbol) {
                continue;
            }
            let mut found = Self { parameters: Vec::new(), returns: Shape::of(dwarf, unit, entry)? };
            let mut children = item.children();
            while let Some(child) = children.next().ok()? {
                if child.entry().tag() == gimli::DW_TAG_formal_parameter {
                    found.parameters.push(Shape::of(dwarf, unit, child.entry())?);
                }
            }
            return Some(found);
        }
        None
    }

    /// Why `call` would compute with garbage, if it would. A call may pass more arguments than are taken.
    pub fn misfit(&self, call: &Signature) -> Option<String> {
        if self.parameters.len() > call.passed.len() {
            let taken = text::count(self.parameters.len(), "argument");
            return Some(format!("it takes {taken}, and the testset passes {}", call.passed.len()));
        }
        self.misfit_of_argument(call).or_else(|| self.misfit_of_result(call))
    }

    fn misfit_of_argument(&self, call: &Signature) -> Option<String> {
        for ((_, name), shape) in call.passed.iter().zip(&self.parameters) {
            let Some(given) = call.variables.iter().find(|variable| variable.name == *name) else { continue };
            if !shape.takes(given.ty, given.is_array) {
                let array = if given.is_array { "an array of " } else { "" };
                return Some(format!("it takes `{}` where `{name}` is {array}{}", shape.spelled(), given.ty.name));
            }
        }
        None
    }

    fn misfit_of_result(&self, call: &Signature) -> Option<String> {
        let expected = match call.returns? {
            Returned::Value(ty) if !self.returns.takes(ty, false) => ty.name,
            Returned::PointerInto(_) if !matches!(self.returns, Shape::Pointer(_)) => "a pointer",
            _ => return None,
        };
        Some(format!("it returns `{}`, and the kernel {expected}", self.returns.spelled()))
    }
}

/// Whether `entry` is the definition of the global function `symbol`, with a prototype.
fn defines_function(dwarf: &gimli::Dwarf<Bytes<'_>>, unit: &Unit<Bytes<'_>>, entry: &Entry<'_>, symbol: &str) -> bool {
    let name = entry.attr_value(gimli::DW_AT_name).and_then(|name| dwarf.attr_string(unit, name).ok());
    entry.tag() == gimli::DW_TAG_subprogram
        && !entry.has_attr(gimli::DW_AT_declaration)
        && entry.has_attr(gimli::DW_AT_external)
        && entry.has_attr(gimli::DW_AT_prototyped)
        && name.is_some_and(|name| name.slice() == symbol.as_bytes())
}
