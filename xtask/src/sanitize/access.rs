//! Unpacks the notes of harness-c/sanitize/access.c, which are about accesses outside an object, and puts them into
//! words.

use std::fmt;

use crate::base::{Finding, FindingKind, text};
use crate::platform::Note;
use crate::spec::{Arg, CaseSpec};

/// The bits of a note's first value that hold an `enum xc_object`.
const OBJECT_MASK: u32 = 7;
/// `XC_OBJECT_FREED`
const OBJECT_FREED: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Read,
    Write,
}

impl Direction {
    pub fn unpack(is_write: u32) -> Self {
        if is_write == 0 { Self::Read } else { Self::Write }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
        })
    }
}

/// The object that an access has missed. It mirrors `enum xc_object` in harness-c/sanitize/tables.h.
enum Object<'a> {
    Argument(&'a Arg),
    L1Allocation,
    HeapAllocation,
    Global {
        name: &'a str,
    },
    LocalArray,
    /// The access lies within this argument, which may not be written.
    Input(&'a Arg),
    /// The access lies in memory that is not the kernel's, and its offset is its address.
    Far,
    /// No object is near. An object that is not known counts as this one.
    UnallocatedL1,
}

/// The values of an `XC_NOTE_ACCESS`.
pub struct BadAccess<'a> {
    pub direction: Direction,
    bytes: u32,
    object: Object<'a>,
    object_bytes: u32,
    is_freed: bool,
    /// The access's distance from the object's start.
    offset: i32,
}

impl<'a> BadAccess<'a> {
    pub fn unpack(note: &'a Note, spec: &'a CaseSpec) -> Self {
        let [packed_object, arg_index, offset, object_bytes, bytes, is_write] = note.values;
        let object = match (packed_object & OBJECT_MASK, spec.args.get(arg_index as usize)) {
            // An argument is never freed, so it has no other bit.
            (0, Some(arg)) if packed_object == 0 => Object::Argument(arg),
            (1, _) => Object::L1Allocation,
            (2, _) => Object::HeapAllocation,
            (3, _) => Object::Global { name: &note.text },
            (4, _) => Object::LocalArray,
            (6, Some(arg)) => Object::Input(arg),
            (7, _) => Object::Far,
            _ => Object::UnallocatedL1,
        };
        Self {
            direction: Direction::unpack(is_write),
            bytes,
            object,
            object_bytes,
            is_freed: packed_object & OBJECT_FREED != 0,
            offset: offset as i32,
        }
    }

    pub fn finding(&self) -> Finding {
        let mut finding = Finding::new(FindingKind::Access, self.message());
        if let Object::Argument(arg) | Object::Input(arg) = self.object {
            finding.arg = Some(arg.name.to_string());
            finding.index = self.first_forbidden_element(arg);
        }
        finding
    }

    fn message(&self) -> String {
        let access = format!("a {} of {}", self.direction, text::count(self.bytes as usize, "byte"));
        let object = match self.object {
            Object::Argument(arg) => format!("`{}`", arg.name),
            Object::L1Allocation => "an L1 allocation".to_owned(),
            Object::HeapAllocation => "a heap allocation".to_owned(),
            Object::Global { name } => format!("the global `{name}`"),
            Object::LocalArray => "a local array".to_owned(),
            Object::Input(arg) => {
                return format!("{access} at offset {} of `{}`, which is an input,", self.offset, arg.name);
            }
            Object::Far => return format!("{access} at {:#x}, far from any argument,", self.offset),
            Object::UnallocatedL1 => return format!("{access} of L1 that is not allocated"),
        };
        let state = if self.is_freed {
            "was freed".to_owned()
        } else {
            format!("has {}", text::count(self.object_bytes as usize, "byte"))
        };
        format!("{access} at offset {} of {object}, which {state},", self.offset)
    }

    /// An access may start within the array and end behind it.
    fn first_forbidden_element(&self, arg: &Arg) -> Option<i64> {
        let element_bytes = arg.array()?.ty.element.bytes() as i32;
        let starts_forbidden = self.offset < 0 || matches!(self.object, Object::Input(_));
        let first_byte = if starts_forbidden { self.offset } else { self.offset.max(self.object_bytes as i32) };
        Some(first_byte.div_euclid(element_bytes).into())
    }
}
