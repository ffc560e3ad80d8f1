//! A struct among the arguments of a case.
//!
//! Each field that has data is an argument of its own, with a name such as `m.rows`. The stub puts the struct together
//! from those arguments, so the layout is the compiler's, and may differ between the host and the target.

use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Struct {
    /// The type as C spells it.
    pub type_name: Arc<str>,
    pub passing: Passing,
    pub members: Vec<Member>,
    pub initialiser: Option<Initialiser>,
    /// The fields that no call may change.
    pub constant_fields: Vec<FieldPath>,
}

/// How a struct travels between the stub and the function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Passing {
    ByValue,
    ByPointer,
    Returned,
}

/// The way from a struct to one of its fields, such as `stride.w`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FieldPath {
    pub path: Arc<str>,
    /// A bit-field has no address.
    pub is_bit_field: bool,
}

/// A field, and the argument that holds the field's data.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Member {
    pub path: Arc<str>,
    pub arg: usize,
    pub storage: Storage,
}

/// How a field and its argument belong together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Storage {
    /// The field is set to a scalar, or points to an array or to another struct.
    Direct,
    /// The field is a number that is set from an array of one element, and is copied back there after each call.
    ComparedNumber,
    /// The field is an array within the struct.
    InnerArray { is_copied_back: bool },
}

/// A function that fills a struct before the first call.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Initialiser {
    pub function: String,
    pub args: Vec<InitialiserArg>,
    pub style: InitialiserStyle,
    /// The status that the function must return.
    pub status: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum InitialiserArg {
    /// The address of the variable that the initialiser fills.
    Target,
    /// The argument with this index.
    Arg(usize),
    Zero,
}

/// How an initialiser hands over its struct.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum InitialiserStyle {
    /// `init(&state, …)`
    Fills,
    /// `state = init(…)`
    ReturnsValue,
    /// `handle = init(…)`
    ReturnsPointer,
    /// `init(&handle, …)`
    SetsPointer,
}

impl Struct {
    /// Whether the struct lies in memory of the initialiser's, so that the stub has only a pointer to it.
    pub fn is_handle(&self) -> bool {
        self.initialiser.as_ref().is_some_and(|initialiser| initialiser.style.gives_pointer())
    }

    /// Whether a call may find something in the struct that the call before it has left there.
    pub fn keeps_state(&self) -> bool {
        let is_written = |member: &Member| member.storage == Storage::InnerArray { is_copied_back: true };
        self.initialiser.is_some()
            || self.members.iter().any(is_written)
            || (self.passing == Passing::ByPointer && self.constant_fields.is_empty())
    }

    /// The C operator that turns the stub's variable into what the function takes.
    pub fn operator(&self) -> &'static str {
        match (self.passing, self.is_handle()) {
            (Passing::ByPointer, false) => "&",
            (Passing::ByValue, true) => "*",
            _ => "",
        }
    }
}

impl InitialiserStyle {
    pub fn gives_pointer(self) -> bool {
        matches!(self, Self::ReturnsPointer | Self::SetsPointer)
    }
}
