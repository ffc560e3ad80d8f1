//! What a header says of a function: its parameters and its return type. The cache stores these types as JSON.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::spec::CType;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Prototype {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    pub returns: Type,
    pub file: PathBuf,
    pub line: usize,
    /// Whether the file is the user's, and not the compiler's or ours.
    pub is_own: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
}

/// A C type, with its typedefs resolved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Type {
    pub base: Base,
    /// How many pointers lead to the base: 1 in `int *`.
    pub pointers: usize,
    /// Whether what the outermost pointer points to is `const`.
    pub is_const: bool,
    pub is_enum: bool,
    pub layout: Layout,
}

/// What is known of a struct's fields.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Layout {
    /// The fields have no pattern that matters here, or the type is no struct.
    Any,
    /// The header does not show the fields.
    Opaque,
    /// The fields are two numbers of this type, as in a complex number.
    Pair(String),
}

/// What remains of a type without its pointers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Base {
    Void,
    /// A number, by a name that [`CType`] knows.
    Number(String),
    /// A struct, a union or the like, as C spells it.
    Named(String),
    /// A function, an array or a vector.
    Other,
}

impl Type {
    pub fn plain(base: Base) -> Self {
        Self { base, pointers: 0, is_const: false, is_enum: false, layout: Layout::Any }
    }

    /// The type of the elements of an array that this type points to. An array of pairs counts as their numbers.
    pub fn element(&self) -> Option<CType> {
        match &self.layout {
            Layout::Pair(name) if self.pointers == 1 => CType::named(name).ok(),
            _ => self.number(),
        }
    }

    /// The number that this type is, or that its pointers lead to.
    pub fn number(&self) -> Option<CType> {
        if let Base::Number(name) = &self.base { CType::named(name).ok() } else { None }
    }

    /// The C that declares `name` with this type. An empty name gives the type alone.
    pub fn declare(&self, name: &str) -> String {
        let base = match &self.base {
            Base::Void => "void",
            Base::Number(name) | Base::Named(name) => name,
            Base::Other => "…",
        };
        let constness = if self.is_const && self.pointers == 1 { "const " } else { "" };
        format!("{constness}{base} {}{name}", "*".repeat(self.pointers)).trim_end().to_owned()
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.ty.declare(&self.name))
    }
}

impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parameters: Vec<String> = self.parameters.iter().map(Parameter::to_string).collect();
        if self.is_variadic {
            parameters.push("...".to_owned());
        }
        if parameters.is_empty() {
            parameters.push("void".to_owned());
        }
        write!(f, "{}({})", self.returns.declare(&self.name), parameters.join(", "))
    }
}
