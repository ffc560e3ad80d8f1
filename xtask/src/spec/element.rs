//! The machine types of scalars and of the elements of arrays, and what their bits mean.

use super::{FloatFormat, Number};

/// A machine type. A value of any of them is held as its bits, in the low end of a `u64`.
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
    F16,
    Bf16,
}

impl Element {
    pub const ALL: [Self; 12] = [
        Self::I8,
        Self::U8,
        Self::I16,
        Self::U16,
        Self::I32,
        Self::U32,
        Self::I64,
        Self::U64,
        Self::F32,
        Self::F64,
        Self::F16,
        Self::Bf16,
    ];

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    /// The format of a float type. An integer type has none.
    pub fn float_format(self) -> Option<FloatFormat> {
        match self {
            Self::F16 => Some(FloatFormat::Binary16),
            Self::Bf16 => Some(FloatFormat::Brain16),
            Self::F32 => Some(FloatFormat::Binary32),
            Self::F64 => Some(FloatFormat::Binary64),
            Self::I8 | Self::U8 | Self::I16 | Self::U16 | Self::I32 | Self::U32 | Self::I64 | Self::U64 => None,
        }
    }

    pub fn is_float(self) -> bool {
        self.float_format().is_some()
    }

    pub fn is_half_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16)
    }

    pub fn is_signed(self) -> bool {
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::F16 | Self::Bf16 | Self::F32 | Self::F64 => true,
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => false,
        }
    }

    /// The type's member of the harness's union `xc_value`.
    pub fn member(self) -> &'static str {
        match self {
            Self::I8 => "i8",
            Self::U8 => "u8",
            Self::I16 => "i16",
            Self::U16 => "u16",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::I64 => "i64",
            Self::U64 => "u64",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The least and the greatest finite [`Self::rank`].
    pub fn ranks(self) -> (i128, i128) {
        if let Some(format) = self.float_format() {
            let greatest = i128::from(format.greatest_finite_bits());
            return (-greatest, greatest);
        }
        let half = i128::from(self.sign_bit());
        if self.is_signed() { (-half, half - 1) } else { (0, 2 * half - 1) }
    }

    /// A value's place among the type's values. An integer is its own rank, and a float's rank counts units in the
    /// last place from zero. Infinities and NaN lie beyond [`Self::ranks`].
    pub fn rank(self, bits: u64) -> i128 {
        let is_negative = self.is_signed() && bits & self.sign_bit() != 0;
        if !is_negative {
            bits.into()
        } else if self.is_float() {
            -i128::from(bits & !self.sign_bit())
        } else {
            i128::from(bits) - (1 << self.bits())
        }
    }

    /// The inverse of [`Self::rank`]. Integers wrap.
    pub fn at_rank(self, rank: i128) -> u64 {
        if self.is_float() && rank < 0 {
            rank.unsigned_abs() as u64 | self.sign_bit()
        } else {
            let mask = u64::MAX >> (64 - self.bits());
            rank as u64 & mask
        }
    }

    pub fn to_f64(self, bits: u64) -> f64 {
        match self.float_format() {
            Some(format) => format.to_f64(bits),
            None => self.rank(bits) as f64,
        }
    }

    /// The bits of the type's nearest value.
    pub fn nearest(self, value: f64) -> u64 {
        match self.float_format() {
            Some(format) => format.nearest(value),
            None => {
                let (least, greatest) = self.ranks();
                self.at_rank((value.round() as i128).clamp(least, greatest))
            }
        }
    }

    pub fn to_number(self, bits: u64) -> Number {
        if self.is_float() { Number::Float(self.to_f64(bits)) } else { Number::Integer(self.rank(bits)) }
    }

    /// The rank of the type's value that is nearest to a number.
    pub fn rank_of(self, number: Number) -> i128 {
        let (least, greatest) = self.ranks();
        match number.whole() {
            Some(whole) if !self.is_float() => whole.clamp(least, greatest),
            _ => self.rank(self.nearest(number.to_f64())),
        }
    }

    /// The shortest text that reads back as the same value.
    pub fn show(self, bits: u64) -> String {
        match self.float_format() {
            Some(format) => format.show(bits),
            None => self.rank(bits).to_string(),
        }
    }

    /// Reads element `index` of a little-endian array.
    #[inline]
    pub fn load(self, bytes: &[u8], index: usize) -> u64 {
        // A copy of a constant length is one instruction.
        fn get<const N: usize>(bytes: &[u8], index: usize) -> u64 {
            let mut word = [0; 8];
            word[..N].copy_from_slice(&bytes[index * N..][..N]);
            u64::from_le_bytes(word)
        }
        match self {
            Self::I8 | Self::U8 => get::<1>(bytes, index),
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => get::<2>(bytes, index),
            Self::I32 | Self::U32 | Self::F32 => get::<4>(bytes, index),
            Self::I64 | Self::U64 | Self::F64 => get::<8>(bytes, index),
        }
    }

    /// Reads every element of a little-endian array.
    pub fn load_all(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        (0..bytes.len() / self.bytes()).map(move |index| self.load(bytes, index))
    }

    /// Whether all elements of a little-endian array have the same bits.
    pub fn is_constant(self, bytes: &[u8]) -> bool {
        self.load_all(bytes).all(|bits| bits == self.load(bytes, 0))
    }

    /// Writes element `index` of a little-endian array.
    pub fn store(self, bytes: &mut [u8], index: usize, bits: u64) {
        fn put<const N: usize>(bytes: &mut [u8], index: usize, bits: u64) {
            bytes[index * N..][..N].copy_from_slice(&bits.to_le_bytes()[..N]);
        }
        match self {
            Self::I8 | Self::U8 => put::<1>(bytes, index, bits),
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => put::<2>(bytes, index, bits),
            Self::I32 | Self::U32 | Self::F32 => put::<4>(bytes, index, bits),
            Self::I64 | Self::U64 | Self::F64 => put::<8>(bytes, index, bits),
        }
    }

    /// Makes a little-endian array of the values.
    pub fn pack(self, values: &[u64]) -> Vec<u8> {
        let mut bytes = vec![0; values.len() * self.bytes()];
        for (index, &bits) in values.iter().enumerate() {
            self.store(&mut bytes, index, bits);
        }
        bytes
    }
}
