//! The C types that can travel between host and target, by name.

use super::{Element, Number};
use crate::arch::TypeWidths;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CType {
    pub name: &'static str,
    /// The machine type on the architecture that the name was looked up for.
    pub element: Element,
}

/// Why a name gives no [`CType`].
#[derive(Debug, thiserror::Error)]
pub enum TypeError {
    #[error("`{0}` is a library's own name for a 16-bit float: write _Float16 or __bf16")]
    HalfFloat(String),
    #[error("`{0}` is a pointer: give the type of one element")]
    Pointer(String),
    #[error("unknown type `{0}`")]
    Unknown(String),
}

/// The types that are as wide on a 64-bit host as on every target.
const PORTABLE: &[(&str, Element)] = &[
    ("int8_t", Element::I8),
    ("uint8_t", Element::U8),
    ("int16_t", Element::I16),
    ("uint16_t", Element::U16),
    ("int32_t", Element::I32),
    ("uint32_t", Element::U32),
    ("int64_t", Element::I64),
    ("uint64_t", Element::U64),
    ("float", Element::F32),
    ("double", Element::F64),
    ("_Float16", Element::F16),
    ("__bf16", Element::Bf16),
    ("__fp16", Element::F16),
    ("bool", Element::U8),
    ("char", Element::U8),
    ("signed char", Element::I8),
    ("unsigned char", Element::U8),
    ("short", Element::I16),
    ("unsigned short", Element::U16),
    ("int", Element::I32),
    ("unsigned", Element::U32),
    ("unsigned int", Element::U32),
    ("long long", Element::I64),
    ("unsigned long long", Element::U64),
    ("int_least8_t", Element::I8),
    ("uint_least8_t", Element::U8),
    ("int_least16_t", Element::I16),
    ("uint_least16_t", Element::U16),
    ("int_least32_t", Element::I32),
    ("uint_least32_t", Element::U32),
    ("int_least64_t", Element::I64),
    ("uint_least64_t", Element::U64),
    ("int_fast64_t", Element::I64),
    ("uint_fast64_t", Element::U64),
    ("intmax_t", Element::I64),
    ("uintmax_t", Element::U64),
];

/// The types whose width the architecture decides. A scalar of such a type is converted on its way, but an array may
/// be laid out differently on the host.
const BY_ARCH: &[(&str, ArchInteger)] = &[
    ("long", ArchInteger::signed(Width::Long)),
    ("unsigned long", ArchInteger::unsigned(Width::Long)),
    ("size_t", ArchInteger::unsigned(Width::Pointer)),
    ("ptrdiff_t", ArchInteger::signed(Width::Pointer)),
    ("intptr_t", ArchInteger::signed(Width::Pointer)),
    ("uintptr_t", ArchInteger::unsigned(Width::Pointer)),
    ("int_fast8_t", ArchInteger::signed(Width::FastInteger { least_bytes: 1 })),
    ("uint_fast8_t", ArchInteger::unsigned(Width::FastInteger { least_bytes: 1 })),
    ("int_fast16_t", ArchInteger::signed(Width::FastInteger { least_bytes: 2 })),
    ("uint_fast16_t", ArchInteger::unsigned(Width::FastInteger { least_bytes: 2 })),
    ("int_fast32_t", ArchInteger::signed(Width::FastInteger { least_bytes: 4 })),
    ("uint_fast32_t", ArchInteger::unsigned(Width::FastInteger { least_bytes: 4 })),
];

const HALF_FLOATS: &[&str] = &["bfloat16", "bfloat16_t", "float16", "float16_t", "float16alt", "half"];

/// An integer type whose width the architecture decides.
#[derive(Clone, Copy)]
struct ArchInteger {
    width: Width,
    is_signed: bool,
}

/// A field of [`TypeWidths`].
#[derive(Clone, Copy)]
enum Width {
    Long,
    Pointer,
    FastInteger { least_bytes: usize },
}

impl ArchInteger {
    const fn signed(width: Width) -> Self {
        Self { width, is_signed: true }
    }

    const fn unsigned(width: Width) -> Self {
        Self { width, is_signed: false }
    }

    fn element(self, widths: &TypeWidths) -> Option<Element> {
        let bytes = match self.width {
            Width::Long => widths.long,
            Width::Pointer => widths.pointer,
            Width::FastInteger { least_bytes } => widths.fast_integer.max(least_bytes),
        };
        let mut integers = Element::ALL.into_iter().filter(|element| !element.is_float());
        integers.find(|element| element.bytes() == bytes && element.is_signed() == self.is_signed)
    }
}

impl CType {
    pub const UINT8: Self = Self { name: "uint8_t", element: Element::U8 };
    pub const UINT32: Self = Self { name: "uint32_t", element: Element::U32 };
    pub const INT64: Self = Self { name: "int64_t", element: Element::I64 };
    pub const DOUBLE: Self = Self { name: "double", element: Element::F64 };

    /// Every type's name. The fixed-width types, `float` and `double` come first.
    pub fn names() -> impl Iterator<Item = &'static str> {
        let portable = PORTABLE.iter().map(|(name, _)| *name);
        portable.chain(BY_ARCH.iter().map(|(name, _)| *name))
    }

    /// Finds a type as a target with these `widths` has it. The name may start with `const`.
    pub fn named_on(name: &str, widths: TypeWidths) -> Result<Self, TypeError> {
        let name = name.trim();
        let name = name.strip_prefix("const ").unwrap_or(name);
        if let Some(&(name, element)) = PORTABLE.iter().find(|(known, _)| *known == name) {
            return Ok(Self { name, element });
        }
        if let Some(&(name, integer)) = BY_ARCH.iter().find(|(known, _)| *known == name)
            && let Some(element) = integer.element(&widths)
        {
            return Ok(Self { name, element });
        }
        if HALF_FLOATS.contains(&name) {
            Err(TypeError::HalfFloat(name.to_owned()))
        } else if name.ends_with('*') {
            Err(TypeError::Pointer(name.to_owned()))
        } else {
            Err(TypeError::Unknown(name.to_owned()))
        }
    }

    /// Finds a type as RV32 has it. Code that knows its device calls [`Self::named_on`].
    pub fn named(name: &str) -> Result<Self, TypeError> {
        Self::named_on(name, TypeWidths::default())
    }

    /// Whether the type is as wide on the host as on its target. The host's `long` and pointers have 64 bits.
    pub fn is_portable(self) -> bool {
        self.element.bits() == 64 || self.has_fixed_width()
    }

    fn has_fixed_width(self) -> bool {
        PORTABLE.iter().any(|(name, _)| *name == self.name)
    }

    /// The type itself if its width is the same everywhere, and otherwise such a type that is as wide on the target.
    pub fn portable(self) -> Self {
        let same_width = PORTABLE.iter().find(|(_, element)| *element == self.element && !self.has_fixed_width());
        same_width.map_or(self, |&(name, element)| Self { name, element })
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        if self.name == "bool" { (0, 1) } else { self.element.ranks() }
    }

    /// Gives the bits of a number. A float is rounded, but may not overflow. An integer must fit exactly.
    pub fn encode(self, number: Number) -> Result<u64, String> {
        if let Some(format) = self.element.float_format() {
            let bits = format.nearest(number.to_f64());
            let overflows = number.to_f64().is_finite() && !format.to_f64(bits).is_finite();
            if overflows {
                return Err(format!("{number} does not fit {}", self.name));
            }
            return Ok(bits);
        }
        let (least, greatest) = self.limits();
        match number.whole() {
            Some(whole) if (least..=greatest).contains(&whole) => Ok(self.element.at_rank(whole)),
            _ => Err(format!("{number} does not fit {}, which holds {least} to {greatest}", self.name)),
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::base::text;

    fn check(type_widths: TypeWidths, snapshot: Expect) {
        let show = |name: &str| format!("{name}: {}", CType::named_on(name, type_widths).unwrap().element.member());
        let names = ["int", "long", "unsigned long", "size_t", "const ptrdiff_t", "uint_fast8_t"];
        snapshot.assert_eq(&text::join(names.map(show), ", "));
    }

    #[test]
    fn widths_come_from_the_architecture() {
        check(
            TypeWidths::default(),
            expect!["int: i32, long: i32, unsigned long: u32, size_t: u32, const ptrdiff_t: i32, uint_fast8_t: u32"],
        );
        check(
            TypeWidths { long: 4, pointer: 8, fast_integer: 2 },
            expect!["int: i32, long: i32, unsigned long: u32, size_t: u64, const ptrdiff_t: i64, uint_fast8_t: u16"],
        );
    }
}
