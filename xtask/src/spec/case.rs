//! The description of one call of a kernel.

use std::path::Path;
use std::sync::Arc;

use super::{CType, Exact, Number, Stored};
use crate::base::Location;
use crate::config::Sources;

/// The most bytes of data in one case, over all of its calls.
pub const MAX_CASE_BYTES: usize = 64 << 20;

#[derive(Debug, Clone)]
pub struct CaseSpec {
    /// `m=1; n=2`, over the visible variables.
    pub dimension: String,
    pub ops: Option<u64>,
    pub args: Vec<Arg>,
    pub returns: Option<Returns>,
    pub calls: u32,
    /// C that runs once, before the calls.
    pub setup: Option<String>,
    /// C that the custom arguments' code needs outside any function, such as helper functions.
    pub file_scope: Option<String>,
    /// Whether the compiler may inline the call, as it must for a macro.
    pub inline: bool,
    pub reference: Reference,
    /// The variables that its golden vector has set.
    pub vector_params: super::Point,
    pub table: MismatchTable,
}

/// How many of the wrong elements a mismatch lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MismatchTable {
    None,
    FirstRows,
    AllRows,
}

#[derive(Debug, Clone)]
pub struct Arg {
    pub name: Arc<str>,
    pub at: Location,
    pub in_function: bool,
    pub kind: ArgKind,
}

#[derive(Debug, Clone)]
pub enum ArgKind {
    Scalar(Scalar),
    Array(Array),
    Custom { code: String, pass: Pass },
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
    /// In elements, past a 16-byte boundary.
    pub offset: usize,
    pub use_l1: bool,
    /// The index of the argument in whose buffer it lies.
    pub alias: Option<usize>,
    pub per_call: bool,
    /// `None` where the result is not compared.
    pub check: Option<Tolerance>,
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

/// What is mixed into random values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edges {
    None,
    /// The range's ends, and zero.
    Ends,
    /// Those, and subnormals, -0.0, the largest floats, infinities and NaN.
    Special,
}

/// A recipe for an argument's starting contents.
#[derive(Debug, Clone)]
pub enum Data {
    /// Both ends included.
    Random { low: Number, high: Number, edges: Edges },
    /// Every element has these bits.
    Repeat(u64),
    /// The elements, little-endian; for each call in turn where they differ by call.
    Bytes(Arc<[u8]>),
    /// Seeded values far from zero, which a kernel is unlikely to produce or to add to unnoticed.
    Pattern,
}

#[derive(Debug, Clone)]
pub struct Returns {
    pub at: Location,
    pub kind: ReturnKind,
}

#[derive(Debug, Clone)]
pub enum ReturnKind {
    Value {
        ty: CType,
        tolerance: Tolerance,
    },
    /// A pointer, compared as an offset into the argument with this index.
    PointerInto(usize),
}

/// `abs`, `rel` and `ulp` add up. The default is an exact match.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Tolerance {
    pub abs: f64,
    pub rel: f64,
    pub ulp: f64,
    pub snr_db: Option<f64>,
    /// PULP-DSP's rules: an integer's slack is rounded up and reaches around the type's wrap, and -0.0 equals 0.0.
    pub is_pulp_dsp: bool,
}

impl Tolerance {
    pub fn is_exact(&self) -> bool {
        *self == Self { is_pulp_dsp: self.is_pulp_dsp, ..Self::default() }
    }
}

/// Where the expected results come from.
#[derive(Debug, Clone)]
pub enum Reference {
    /// A C function with the same arguments, run on the host.
    C {
        function: String,
        setup: Option<String>,
        sources: Arc<Sources>,
        at: Location,
    },
    /// `compute_result` in this file, given these variables.
    Python {
        script: Arc<Path>,
        env: serde_json::Value,
    },
    /// A function that a plugin has registered.
    Rust {
        name: Arc<str>,
        at: Location,
    },
    Exact(Exact),
    /// A golden vector's outputs: the checked arrays in order, then the return value.
    Stored(Vec<Arc<Stored>>),
    /// The same function on another platform or device. What is not named is the run's own.
    Oracle {
        platform: Option<String>,
        device: Option<String>,
        at: Location,
    },
}

impl Arg {
    pub fn array(&self) -> Option<&Array> {
        match &self.kind {
            ArgKind::Array(array) => Some(array),
            _ => None,
        }
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        match &self.kind {
            ArgKind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }
}

impl Array {
    pub fn bytes(&self) -> usize {
        self.len * self.ty.element.bytes()
    }

    /// Whether the function may rely on its starting contents.
    pub fn is_read(&self) -> bool {
        matches!(self.role, ArrayRole::Input | ArrayRole::Inplace)
    }
}

impl Data {
    /// Random values over an integer type's whole range, or from -1 to 1.
    pub fn any(ty: CType) -> Self {
        let (low, high) = if ty.element.is_float() { (-1, 1) } else { ty.limits() };
        Self::Random { low: Number::Integer(low), high: Number::Integer(high), edges: Edges::Ends }
    }

    pub fn within(ty: CType, low: Number, high: Number) -> Result<Self, String> {
        let ranks = (ty.element.rank(ty.encode(low)?), ty.element.rank(ty.encode(high)?));
        if !low.to_f64().is_finite() || !high.to_f64().is_finite() || ranks.0 > ranks.1 {
            return Err(format!("[{low}, {high}] is not a range: it needs two finite ends, the lower first"));
        }
        Ok(Self::Random { low, high, edges: Edges::Ends })
    }
}

impl CaseSpec {
    /// Each array with its index among the arguments.
    pub fn arrays(&self) -> impl Iterator<Item = (usize, &Arg, &Array)> {
        self.args.iter().enumerate().filter_map(|(index, arg)| Some((index, arg, arg.array()?)))
    }

    /// How many cores the case asks for, where it says.
    pub fn cores(&self) -> Option<u64> {
        self.args.iter().filter_map(Arg::scalar).find_map(|scalar| match (scalar.role, &scalar.data) {
            (ScalarRole::Parallel, Data::Repeat(cores)) => Some(*cores),
            _ => None,
        })
    }

    pub fn checks_something(&self) -> bool {
        self.returns.is_some() || self.arrays().any(|(_, _, array)| array.check.is_some())
    }
}
