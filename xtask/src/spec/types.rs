//! The C types that can travel between host and target.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Element {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    /// A float counts if it has no fraction.
    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Float(float) => (float.fract() == 0.0).then_some(float as i128),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Float(float) => write!(f, "{float:?}"),
        }
    }
}

impl Element {
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        !matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Its member of the harness's `xc_value`.
    pub fn member(self) -> String {
        format!(
            "{}{}",
            if self.is_float() {
                'f'
            } else if self.is_signed() {
                'i'
            } else {
                'u'
            },
            self.bits()
        )
    }

    /// The least and the greatest finite [`Self::rank`].
    pub fn ranks(self) -> (i128, i128) {
        let symmetric = |bits: u64| (-i128::from(bits), i128::from(bits));
        match self {
            Self::F32 => symmetric(f32::MAX.to_bits().into()),
            Self::F64 => symmetric(f64::MAX.to_bits()),
            _ if self.is_signed() => (-1 << (self.bits() - 1), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }

    /// A value's place among the type's values: an integer itself, a float in units in the last place from
    /// zero. Infinities and NaN lie beyond [`Self::ranks`].
    pub fn rank(self, bits: u64) -> i128 {
        let sign = 1 << (self.bits() - 1);
        match () {
            () if !self.is_signed() || bits & sign == 0 => bits.into(),
            () if self.is_float() => -i128::from(bits & !sign),
            () => i128::from(bits) - (1 << self.bits()),
        }
    }

    /// The inverse of [`Self::rank`]. Integers wrap.
    pub fn at_rank(self, rank: i128) -> u64 {
        if self.is_float() && rank < 0 {
            rank.unsigned_abs() as u64 | 1 << (self.bits() - 1)
        } else {
            rank as u64 & u64::MAX >> (64 - self.bits())
        }
    }

    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => self.rank(bits) as f64,
        }
    }

    /// The nearest value of a float type.
    pub fn nearest(self, value: f64) -> u64 {
        if self == Self::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    /// Element `index` of a little-endian array.
    pub fn load(self, bytes: &[u8], index: usize) -> u64 {
        let mut word = [0; 8];
        word[..self.bytes()].copy_from_slice(&bytes[index * self.bytes()..][..self.bytes()]);
        u64::from_le_bytes(word)
    }

    pub fn store(self, bytes: &mut [u8], index: usize, bits: u64) {
        fn put<const N: usize>(bytes: &mut [u8], index: usize, bits: u64) {
            bytes[index * N..][..N].copy_from_slice(&bits.to_le_bytes()[..N]);
        }
        match self.bytes() {
            1 => put::<1>(bytes, index, bits),
            2 => put::<2>(bytes, index, bits),
            4 => put::<4>(bytes, index, bits),
            _ => put::<8>(bytes, index, bits),
        }
    }

    pub fn pack(self, values: &[u64]) -> Vec<u8> {
        let mut bytes = vec![0; values.len() * self.bytes()];
        values.iter().enumerate().for_each(|(index, &bits)| self.store(&mut bytes, index, bits));
        bytes
    }

    /// The shortest text that reads back as the same value.
    pub fn show(self, bits: u64) -> String {
        match self {
            Self::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::F64 => format!("{:?}", f64::from_bits(bits)),
            _ => self.rank(bits).to_string(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CType {
    pub name: &'static str,
    /// As rv32 has it.
    pub element: Element,
}

/// Types that are as wide on a 64-bit host as on rv32.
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

/// A scalar of these is converted on its way. An array of them would be laid out differently on the host.
const TARGET_WIDTH: &[(&str, Element)] = &[
    ("long", Element::I32),
    ("unsigned long", Element::U32),
    ("size_t", Element::U32),
    ("ptrdiff_t", Element::I32),
    ("intptr_t", Element::I32),
    ("uintptr_t", Element::U32),
    ("int_fast8_t", Element::I32),
    ("uint_fast8_t", Element::U32),
    ("int_fast16_t", Element::I32),
    ("uint_fast16_t", Element::U32),
    ("int_fast32_t", Element::I32),
    ("uint_fast32_t", Element::U32),
];

impl CType {
    pub const UINT32: Self = Self { name: "uint32_t", element: Element::U32 };

    pub fn names() -> impl Iterator<Item = &'static str> {
        PORTABLE.iter().chain(TARGET_WIDTH).map(|(name, _)| *name)
    }

    pub fn named(name: &str) -> Result<Self, String> {
        let name = name.trim();
        let name = name.strip_prefix("const ").unwrap_or(name);
        match PORTABLE.iter().chain(TARGET_WIDTH).find(|(known, _)| *known == name) {
            Some(&(name, element)) => Ok(Self { name, element }),
            None if ["_Float16", "__fp16", "__bf16", "float16", "float16_t", "float16alt", "half"].contains(&name) => {
                Err(format!("16-bit floats such as `{name}` are not supported"))
            }
            None if name.ends_with('*') => Err(format!("`{name}` is a pointer: give the type of one element")),
            None => Err(format!("unknown type `{name}`")),
        }
    }

    pub fn is_portable(self) -> bool {
        PORTABLE.iter().any(|(name, _)| *name == self.name)
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        if self.name == "bool" { (0, 1) } else { self.element.ranks() }
    }

    /// A float is rounded, but may not overflow. An integer must fit exactly.
    pub fn encode(self, number: Number) -> Result<u64, String> {
        let (least, greatest) = self.limits();
        if self.element.is_float() {
            let bits = self.element.nearest(number.to_f64());
            if self.element.to_f64(bits).is_finite() == number.to_f64().is_finite() {
                return Ok(bits);
            }
            return Err(format!("{number} does not fit {}", self.name));
        }
        let fitting = number.whole().filter(|whole| (least..=greatest).contains(whole));
        (fitting.map(|whole| self.element.at_rank(whole)))
            .ok_or_else(|| format!("{number} does not fit {}, which holds {least} to {greatest}", self.name))
    }
}
