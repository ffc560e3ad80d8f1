//! What a header says: its functions with their parameters and types, and its constants. The cache stores these types as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::arch::TypeWidths;
use crate::spec::{CType, InitialiserStyle};

/// A union counts as views of the same numbers only up to this many.
const MOST_IN_VIEW: usize = 256;

/// Prototypes by the names of their functions.
pub type Prototypes = BTreeMap<String, Arc<Prototype>>;

/// The values of the enums' constants, and of the macros that stand for an integer, by their names.
pub type Constants = BTreeMap<String, i64>;

/// All that some headers declare.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Declarations {
    pub prototypes: Prototypes,
    pub constants: Arc<Constants>,
}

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

impl Prototype {
    /// How the function would hand over a struct of this type if it were an initialiser, and through which parameter.
    pub fn way_to_fill(&self, ty: &Type) -> Option<(InitialiserStyle, Option<usize>)> {
        let is_target = |parameter: &Parameter| {
            let own = &parameter.ty;
            own.has_struct_of(ty) && (own.pointers == 2 || (own.pointers == 1 && !own.is_const))
        };
        match self.parameters.iter().position(is_target) {
            Some(at) if self.parameters[at].ty.pointers == 1 => Some((InitialiserStyle::Fills, Some(at))),
            Some(at) => Some((InitialiserStyle::SetsPointer, Some(at))),
            None if !self.returns.has_struct_of(ty) || self.returns.pointers > 1 => None,
            None if self.returns.pointers == 0 => Some((InitialiserStyle::ReturnsValue, None)),
            None => Some((InitialiserStyle::ReturnsPointer, None)),
        }
    }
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
    /// The names of an enum's constants. Any other type has none.
    pub enumerators: Arc<[String]>,
    pub layout: Layout,
    /// The name that a struct has behind all its typedefs.
    pub origin: String,
    /// The fields of a struct or a union. A struct that lies too deep, or within itself, has none.
    pub fields: Arc<[Field]>,
    /// The widths on the device that the header was read for.
    #[serde(default, skip_serializing_if = "TypeWidths::is_default")]
    pub widths: TypeWidths,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    /// The type of the field, or of its elements if the field is an array.
    pub ty: Type,
    /// The number of elements in all dimensions, if the field is an array.
    pub array_len: Option<usize>,
    pub is_bit_field: bool,
    /// Whether the field shares its bytes with another.
    pub is_in_union: bool,
}

impl Field {
    /// Whether the field is a struct that lies within its parent.
    pub fn is_inner_struct(&self) -> bool {
        self.ty.pointers == 0 && self.array_len.is_none() && !self.ty.fields.is_empty()
    }

    /// The type of the field, if the field is one number.
    pub fn number(&self) -> Option<CType> {
        self.ty.number().filter(|_| self.ty.pointers == 0 && self.array_len.is_none())
    }

    /// The type of each number that the field holds. A field that holds anything else gives nothing.
    fn numbers(&self) -> Option<Vec<CType>> {
        let of_one = match self.ty.number() {
            _ if self.ty.pointers > 0 || self.is_bit_field => return None,
            Some(number) => vec![number],
            None => self.ty.numbers()?,
        };
        let count = self.array_len.unwrap_or(1);
        (count.saturating_mul(of_one.len()) <= MOST_IN_VIEW).then(|| of_one.repeat(count))
    }

    /// The type and the count of the numbers, if the field is an array of numbers or of pairs.
    pub fn inner_array(&self) -> Option<(CType, usize)> {
        let len = self.array_len.filter(|_| self.ty.pointers == 0)?;
        match &self.ty.layout {
            Layout::Pair(name) => Some((CType::named_on(name, self.ty.widths).ok()?, 2 * len)),
            _ => Some((self.ty.number()?, len)),
        }
    }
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
    /// The type is no struct, and its pointer leads to arrays of numbers.
    Rows,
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
        Self {
            base,
            pointers: 0,
            is_const: false,
            enumerators: Arc::default(),
            layout: Layout::Any,
            origin: String::new(),
            fields: Arc::default(),
            widths: TypeWidths::default(),
        }
    }

    pub fn is_enum(&self) -> bool {
        !self.enumerators.is_empty()
    }

    /// How C spells the struct or the union that this type is, or that its pointers lead to.
    pub fn struct_name(&self) -> Option<&str> {
        if let Base::Named(name) = &self.base { Some(name) } else { None }
    }

    /// The field that stands for a union whose fields are all views of the same numbers, as `float array[3]` does
    /// beside `struct { float x, y, z; }`. The fields of a view without a name are the union's own, and add up.
    pub fn whole_view(&self) -> Option<&Field> {
        let views: Vec<&Field> = self.fields.iter().filter(|field| field.is_in_union).collect();
        let numbers: Vec<Vec<CType>> = views.iter().map(|field| field.numbers()).collect::<Option<_>>()?;
        let widest = numbers.iter().map(Vec::len).max().filter(|widest| *widest > 1)?;
        let all = numbers.concat();
        let are_alike = all.iter().all(|ty| ty.element == all[0].element) && all.len().is_multiple_of(widest);
        let can_be_compared = |field: &Field| field.inner_array().is_some() || field.is_inner_struct();
        let position = (0..views.len()).find(|&at| numbers[at].len() == widest && can_be_compared(views[at]))?;
        are_alike.then(|| views[position])
    }

    /// The type of each number in a struct that holds only numbers. Those of a union's views count once.
    fn numbers(&self) -> Option<Vec<CType>> {
        let has_union = self.fields.iter().any(|field| field.is_in_union);
        let mut numbers = if has_union { self.whole_view()?.numbers()? } else { Vec::new() };
        for field in self.fields.iter().filter(|field| !field.is_in_union) {
            numbers.extend(field.numbers()?);
        }
        (!numbers.is_empty()).then_some(numbers)
    }

    /// Whether both types lead to the same struct, which may have several names.
    pub fn has_struct_of(&self, other: &Self) -> bool {
        self.struct_name().is_some() && self.origin == other.origin
    }

    /// The type of the elements of an array that this type points to. An array of pairs counts as their numbers.
    pub fn element(&self) -> Option<CType> {
        match &self.layout {
            Layout::Pair(name) if self.pointers == 1 => CType::named_on(name, self.widths).ok(),
            _ => self.number(),
        }
    }

    /// The number that this type is, or that its pointers lead to.
    pub fn number(&self) -> Option<CType> {
        if let Base::Number(name) = &self.base { CType::named_on(name, self.widths).ok() } else { None }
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
