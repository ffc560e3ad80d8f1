//! The results of a case that are checked: arrays, and a returned value or pointer.

use crate::base::Location;
use crate::spec::{CaseSpec, Element, ReturnKind, Tolerance};
use crate::stimulus::StartState;

/// What a check is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// The array argument with this index.
    Arg(usize),
    Return,
    /// A returned pointer, as a byte offset into the argument with this index.
    Pointer(usize),
}

/// One result that a case checks after every call, and how that result is compared.
#[derive(Debug, Clone, Copy)]
pub struct CheckedResult {
    pub subject: Subject,
    pub element: Element,
    pub tolerance: Tolerance,
}

impl CheckedResult {
    /// The checked arrays of a case in order, and then its return value.
    pub fn all(spec: &CaseSpec) -> impl Iterator<Item = Self> {
        let arrays = spec.arrays().filter_map(|(index, _, array)| {
            Some(Self { subject: Subject::Arg(index), element: array.ty.element, tolerance: array.check? })
        });
        arrays.chain(spec.returns.iter().map(|returns| Self::of_return(&returns.kind)))
    }

    /// The results that a reference must compute, which are all but a return value that the testset states.
    pub fn to_compute(spec: &CaseSpec) -> impl Iterator<Item = Self> {
        Self::all(spec).filter(|checked| checked.subject.is_arg() || spec.unstated_return().is_some())
    }

    pub(super) fn of_return(kind: &ReturnKind) -> Self {
        let element = kind.compared_type().element;
        match *kind {
            ReturnKind::Value { tolerance, .. } => Self { subject: Subject::Return, element, tolerance },
            ReturnKind::PointerInto(arg) => {
                Self { subject: Subject::Pointer(arg), element, tolerance: Tolerance::default() }
            }
        }
    }

    /// How many bytes the result has in one call.
    pub fn size(&self, spec: &CaseSpec) -> usize {
        self.subject.len(spec) * self.element.bytes()
    }
}

impl Subject {
    /// The offset by which a stub says that a returned pointer is null.
    pub const NULL_OFFSET: i64 = i64::MIN;

    pub fn is_arg(self) -> bool {
        matches!(self, Self::Arg(_))
    }

    /// Whether a message should speak of the subject's elements. A number in a struct has none.
    pub fn is_array(self, spec: &CaseSpec) -> bool {
        matches!(self, Self::Arg(index) if spec.args[index].array().is_some_and(|array| !array.is_number))
    }

    /// The name of one of the subject's values, such as the name of a status.
    pub fn name_of(self, spec: &CaseSpec, element: Element, bits: u64) -> Option<&str> {
        let names = &spec.returns.as_ref().filter(|_| self == Self::Return)?.names;
        names.iter().find(|(value, _)| *value == element.rank(bits)).map(|(_, name)| &**name)
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    /// How many elements the subject has.
    pub fn len(self, spec: &CaseSpec) -> usize {
        match self {
            Self::Arg(index) => spec.args[index].array().map_or(1, |array| array.len),
            Self::Return | Self::Pointer(_) => 1,
        }
    }

    pub fn name(self, spec: &CaseSpec) -> &str {
        match self {
            Self::Arg(index) => &spec.args[index].name,
            Self::Return | Self::Pointer(_) => "return",
        }
    }

    /// Where the testset describes the subject.
    pub fn location(self, spec: &CaseSpec) -> Option<&Location> {
        match self {
            Self::Arg(index) => Some(&spec.args[index].at),
            Self::Return | Self::Pointer(_) => spec.returns.as_ref().map(|returns| &returns.at),
        }
    }

    /// Finds the subject's bytes within a call's blocks or its return value.
    pub fn bytes<'a>(
        self,
        start: &StartState,
        element: Element,
        blocks: &'a [Vec<u8>],
        returned: &'a [u8; 8],
    ) -> &'a [u8] {
        match self {
            Self::Arg(index) => match start.layout.find(index) {
                Some((block, range)) => &blocks[block][range],
                None => &[],
            },
            Self::Return | Self::Pointer(_) => &returned[..element.bytes()],
        }
    }

    /// One of the subject's values as a message shows it.
    pub fn show(self, spec: &CaseSpec, element: Element, bits: u64) -> String {
        if let Some(name) = self.name_of(spec, element, bits) {
            return name.to_owned();
        }
        let Self::Pointer(arg) = self else { return element.show(bits) };
        let name = &spec.args[arg].name;
        let offset = bits as i64;
        let size = spec.element_bytes(arg) as i64;
        if offset == Self::NULL_OFFSET {
            "NULL".to_owned()
        } else if offset % size == 0 {
            format!("&{name}[{}]", offset / size)
        } else {
            format!("{name} {offset:+} bytes")
        }
    }
}
