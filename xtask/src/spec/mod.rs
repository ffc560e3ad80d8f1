//! The description of one case, with everything concrete. The later stages see nothing else of a testset.
//!
//! A [`CaseSpec`] (`case`) has arguments (`argument`, `structs`, `rows`, `constraints`), and says where its expected results come from (`reference`,
//! `exact`) and how closely they must be met (`tolerance`, `interval`). From a spec follow the stub that is compiled
//! for it (`signature`) and the places of its buffers (`layout`). A [`Point`] (`param`) tells it from the other cases
//! of its test. A [`Variation`] (`variation`) is what `fuzz` changes in a spec.
//!
//! A value travels as the bits of an [`Element`], in a `u64`. The files `number`, `element`, `float_format` and
//! `c_type` give those bits their meaning. The file `stepped` has the cases that call no kernel.

mod argument;
mod budget;
#[cfg(test)]
pub mod builder;
mod c_type;
mod case;
mod constraints;
mod element;
mod exact;
mod exact_check;
mod float_format;
mod interval;
mod layout;
mod number;
mod param;
mod poison;
mod reference;
mod rows;
mod signature;
pub mod stepped;
mod structs;
mod tolerance;
mod variation;

pub use argument::{Arg, ArgKind, Array, ArrayRole, Count, Data, Edges, Pass, Scalar, ScalarRole};
pub use budget::{Limit, Resource};
pub use c_type::{CType, TypeError};
pub use case::{CaseSpec, MAX_CASE_BYTES, MismatchTable, ReturnKind, Returns};
pub use constraints::{Constraints, End, Property};
pub use element::Element;
pub use exact::{Exact, Op, Rounding, Shift};
pub use float_format::FloatFormat;
pub use interval::Interval;
pub use layout::{ALIGNMENT, BlockLayout, Layout, Space};
pub use number::Number;
pub use param::{NUMBERING_SWEEPS, Param, Point};
pub use poison::Poison;
pub use reference::{Reference, RoundTrip, Stored};
pub use rows::Rows;
pub use signature::{Returned, Signature, Variable, variable_name};
pub use structs::{FieldPath, Initialiser, InitialiserArg, InitialiserStyle, Member, Passing, Storage, Struct};
pub use tolerance::Tolerance;
pub use variation::Variation;
