//! The arguments of a case: scalars, arrays, structs and custom C, and what each starts with.

use std::sync::Arc;

use super::{CType, Constraints, Element, Number, Rows, Struct, Tolerance};
use crate::base::Location;

#[derive(Debug, Clone)]
pub struct Arg {
    pub name: Arc<str>,
    pub at: Location,
    /// Whether the argument is passed to the function. Otherwise only `setup` and custom arguments see it.
    pub in_function: bool,
    /// Whether the testset has given the range of the random values. Otherwise `fuzz` may try any float.
    pub has_range: bool,
    pub constraints: Option<Arc<Constraints>>,
    pub kind: ArgKind,
}

#[derive(Debug, Clone)]
pub enum ArgKind {
    Scalar(Scalar),
    Array(Array),
    Struct(Arc<Struct>),
    /// A variable that the user's own C declares.
    Custom {
        code: String,
        pass: Pass,
    },
}

#[derive(Debug, Clone)]
pub struct Scalar {
    pub ty: CType,
    pub data: Data,
    pub role: ScalarRole,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScalarRole {
    Plain,
    /// The number of fractional bits of a fixed-point version.
    FixPoint,
    /// The number of cores.
    Parallel,
}

#[derive(Debug, Clone)]
pub struct Array {
    pub ty: CType,
    pub len: usize,
    pub role: ArrayRole,
    pub data: Data,
    /// How many elements past a 16-byte boundary the array starts.
    pub offset: usize,
    /// The array's address must be a multiple of this many bytes.
    pub align: usize,
    pub use_l1: bool,
    /// The index of the argument in whose buffer this array lies.
    pub alias: Option<usize>,
    /// Whether the array is filled anew before each call.
    pub per_call: bool,
    /// The tolerance of the result, or `None` if the array is not compared.
    pub check: Option<Tolerance>,
    pub rows: Option<Rows>,
    /// The result that says how many of the elements are compared. Without one, all of them are.
    pub len_from: Option<Count>,
    /// Whether the array has one element, and stands for a number in a struct.
    pub is_number: bool,
}

/// A result that is a number of elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count {
    Returned,
    /// The only element of the array with this index.
    Output(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ArrayRole {
    Input,
    Output,
    Inplace,
    Scratch,
}

/// How a custom argument's variable is handed to the function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Value,
    Pointer,
    Deref,
}

/// The edge values that are mixed into random values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edges {
    None,
    /// The range's ends, and zero.
    Ends,
    /// The range's ends and zero, and also subnormals, -0.0, the largest floats, infinities and NaN.
    Special,
}

/// A recipe for an argument's starting contents.
#[derive(Debug, Clone)]
pub enum Data {
    /// Seeded values from `low` to `high`, both included.
    Random { low: Number, high: Number, edges: Edges },
    /// Every element has these bits.
    Repeat(u64),
    /// The elements, little-endian. Where they differ by call, the elements of each call follow in turn.
    Bytes(Arc<[u8]>),
    /// Seeded values far from zero, which a kernel is unlikely to produce or to add to unnoticed.
    Pattern,
}

impl Arg {
    /// An argument that is passed to the function, and has no range of its own.
    pub fn new(name: Arc<str>, at: Location, kind: ArgKind) -> Self {
        Self { name, at, in_function: true, has_range: false, constraints: None, kind }
    }

    pub fn as_struct(&self) -> Option<&Struct> {
        if let ArgKind::Struct(whole) = &self.kind { Some(whole) } else { None }
    }

    pub fn array(&self) -> Option<&Array> {
        match &self.kind {
            ArgKind::Array(array) => Some(array),
            ArgKind::Scalar(_) | ArgKind::Struct(_) | ArgKind::Custom { .. } => None,
        }
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        match &self.kind {
            ArgKind::Scalar(scalar) => Some(scalar),
            ArgKind::Array(_) | ArgKind::Struct(_) | ArgKind::Custom { .. } => None,
        }
    }

    /// The type of a scalar, or of an array's elements.
    pub fn element(&self) -> Option<Element> {
        match &self.kind {
            ArgKind::Scalar(Scalar { ty, .. }) | ArgKind::Array(Array { ty, .. }) => Some(ty.element),
            ArgKind::Struct(_) | ArgKind::Custom { .. } => None,
        }
    }

    /// Whether the seed gives the argument its values.
    pub fn is_random(&self) -> bool {
        let data = self.scalar().map(|scalar| &scalar.data).or(self.array().map(|array| &array.data));
        matches!(data, Some(Data::Random { .. }))
    }

    /// Replaces what a scalar or an array starts with. The other arguments have no data.
    pub fn set_data(&mut self, data: Data) {
        match &mut self.kind {
            ArgKind::Scalar(scalar) => scalar.data = data,
            ArgKind::Array(array) => array.data = data,
            ArgKind::Struct(_) | ArgKind::Custom { .. } => {}
        }
    }

    pub fn is_scalar_with_role(&self, role: ScalarRole) -> bool {
        self.scalar().is_some_and(|scalar| scalar.role == role)
    }
}

impl ArrayRole {
    /// Whether the function may rely on the array's starting contents.
    pub fn is_read(self) -> bool {
        matches!(self, Self::Input | Self::Inplace)
    }

    /// Whether the array holds a result after the call.
    pub fn is_result(self) -> bool {
        matches!(self, Self::Output | Self::Inplace)
    }
}

impl Array {
    /// The most that `align` can be. harness-c/core/memory.c aligns the arena so.
    pub const MAX_ALIGN: usize = 64;

    /// An array with a buffer of its own in main memory, which is filled once and is not compared.
    pub fn plain(role: ArrayRole, ty: CType, len: usize, data: Data) -> Self {
        Self {
            ty,
            len,
            role,
            data,
            offset: 0,
            align: 1,
            use_l1: false,
            alias: None,
            per_call: false,
            check: None,
            rows: None,
            len_from: None,
            is_number: false,
        }
    }

    /// The number of elements, without any gaps between rows.
    pub fn packed_len(&self) -> usize {
        self.rows.map_or(self.len, Rows::packed_len)
    }

    /// Only an output or a scratch array without a `value` or a `range` starts as a pattern, and can hold poison.
    pub fn takes_poison(&self) -> bool {
        matches!(self.data, Data::Pattern)
    }

    pub fn bytes(&self) -> usize {
        self.len * self.ty.element.bytes()
    }

    /// Whether the function may rely on the array's starting contents.
    pub fn is_read(&self) -> bool {
        self.role.is_read()
    }

    /// The index of the argument that owns this array's buffer, given the array's own index.
    pub fn buffer_owner(&self, own_index: usize) -> usize {
        self.alias.unwrap_or(own_index)
    }

    /// How many times the array is filled in a case of so many calls.
    pub fn times_loaded(&self, calls: u32) -> usize {
        if self.per_call { calls as usize } else { 1 }
    }
}

impl Data {
    /// Random values over an integer type's whole range, or floats from -1 to 1.
    pub fn any(ty: CType) -> Self {
        let (low, high) = if ty.element.is_float() { (-1, 1) } else { ty.limits() };
        Self::Random { low: Number::Integer(low), high: Number::Integer(high), edges: Edges::Ends }
    }

    /// Random values from a range that a user has given, if that range suits the type.
    pub fn within(ty: CType, low: Number, high: Number, edges: Edges) -> Result<Self, String> {
        let low_rank = ty.element.rank(ty.encode(low)?);
        let high_rank = ty.element.rank(ty.encode(high)?);
        if !low.to_f64().is_finite() || !high.to_f64().is_finite() || low_rank > high_rank {
            return Err(format!("[{low}, {high}] is not a range: it needs two finite ends, the lower first"));
        }
        Ok(Self::Random { low, high, edges })
    }
}
