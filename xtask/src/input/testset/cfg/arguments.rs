//! Turns a case that a Python worker has resolved into a `CaseSpec`, by the rules of PULP-DSP's own framework.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use crate::base::{Location, Result, text};
use crate::input::python::{Place, Python};
use crate::spec::{
    Arg, ArgKind, Array, ArrayRole, CType, CaseSpec, Data, Edges, MismatchTable, Number, Pass, Reference, ReturnKind,
    Returns, Scalar, ScalarRole, Tolerance,
};

/// PULP-DSP's framework adds this absolute tolerance to every relative tolerance of floats.
const FLOAT_ABS_TOLERANCE: f64 = 1e-4;

/// The worker's answer for one point.
#[derive(Deserialize)]
pub struct ResolvedCase {
    dimension: String,
    ops: Option<u64>,
    env: serde_json::Value,
    args: Vec<ResolvedArgument>,
    file_scope: Option<String>,
}

/// An argument, or the return value.
#[derive(Deserialize)]
struct ResolvedArgument {
    name: String,
    kind: String,
    passed: bool,
    place: Place,
    ctype: Option<String>,
    length: Option<usize>,
    #[serde(default)]
    use_l1: bool,
    tolerance: Option<f64>,
    data: Option<GivenData>,
    /// The C of a custom argument.
    code: Option<String>,
    /// The `&` or `*` that stands before a custom argument in the call.
    prefix: Option<String>,
}

/// The numbers are text, since JSON has neither huge integers nor infinities.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum GivenData {
    Range([String; 2]),
    Number(String),
    Hex(String),
}

impl ResolvedCase {
    /// `script` is the case's reference. A testset that `is_brief` lists no elements in a mismatch.
    pub fn into_spec(self, python: &Python, script: &Arc<Path>, is_brief: bool) -> Result<CaseSpec> {
        let mut args: Vec<Arg> = Vec::new();
        let mut returns = None;
        for argument in &self.args {
            let at = python.at(&argument.place);
            if argument.kind == "return" {
                returns = Some(argument.to_returns(at)?);
                continue;
            }
            let name = argument.name.as_str();
            if !text::is_identifier(name) || args.iter().any(|arg| *arg.name == *name) {
                return Err(at.error(format!("`{name}` is not a C identifier, or names two arguments")));
            }
            let kind = argument.to_kind(&at)?;
            let has_range = argument.data.is_some();
            args.push(Arg { in_function: argument.passed, has_range, ..Arg::new(name.into(), at, kind) });
        }
        Ok(CaseSpec {
            dimension: self.dimension,
            ops: self.ops,
            args,
            returns,
            reference: Reference::Python { script: script.clone(), env: self.env },
            file_scope: self.file_scope,
            table: if is_brief { MismatchTable::None } else { MismatchTable::AllRows },
            ..CaseSpec::without_arguments()
        })
    }
}

impl ResolvedArgument {
    fn c_type(&self, at: &Location) -> Result<CType> {
        let name = self.ctype.as_deref().unwrap_or("");
        CType::named(name).map_err(|error| at.error(error.to_string()))
    }

    /// One number is a relative tolerance, except that an integer type takes 1 or more as an absolute tolerance.
    /// An argument that is not checked has no tolerance.
    fn tolerance(&self, ty: CType, at: &Location) -> Result<Option<Tolerance>> {
        let Some(given) = self.tolerance else { return Ok(None) };
        let exact = Tolerance { is_pulp_dsp: true, ..Tolerance::default() };
        let tolerance = match given {
            ..0.0 => return Err(at.error("a tolerance cannot be negative")),
            0.0 => exact,
            _ if ty.element.is_float() => Tolerance { abs: FLOAT_ABS_TOLERANCE, rel: given, ..exact },
            1.0.. => Tolerance { abs: given, ..exact },
            _ => Tolerance { rel: given, ..exact },
        };
        Ok(Some(tolerance))
    }

    fn to_returns(&self, at: Location) -> Result<Returns> {
        let ty = self.c_type(&at)?;
        let tolerance = self.tolerance(ty, &at)?.unwrap_or_default();
        Ok(Returns::new(at, ReturnKind::Value { ty, tolerance }))
    }

    fn to_kind(&self, at: &Location) -> Result<ArgKind> {
        if let Some(code) = self.code.clone() {
            let pass = match self.prefix.as_deref() {
                Some("&") => Pass::Pointer,
                Some("*") => Pass::Deref,
                _ => Pass::Value,
            };
            return Ok(ArgKind::Custom { code, pass });
        }
        let ty = self.c_type(at)?;
        let check = self.tolerance(ty, at)?;
        let data = match &self.data {
            Some(given) => given.to_data(ty),
            None => default_data(ty),
        };
        let data = data.map_err(|message| at.error(message))?;
        let role = match self.kind.as_str() {
            "input" => ArrayRole::Input,
            "output" => ArrayRole::Output,
            "inplace" => ArrayRole::Inplace,
            "fix_point" => return Ok(ArgKind::Scalar(Scalar { ty, data, role: ScalarRole::FixPoint })),
            "parallel" => return Ok(ArgKind::Scalar(Scalar { ty, data, role: ScalarRole::Parallel })),
            _ => return Ok(ArgKind::Scalar(Scalar { ty, data, role: ScalarRole::Plain })),
        };
        let array = Array::plain(role, ty, self.length.unwrap_or(1), data);
        Ok(ArgKind::Array(Array { use_l1: self.use_l1, check, ..array }))
    }
}

impl GivenData {
    fn to_data(&self, ty: CType) -> Result<Data, String> {
        match self {
            Self::Hex(digits) => Ok(Data::Bytes(hex::decode(digits).unwrap_or_default().into())),
            Self::Number(written) => Ok(Data::Repeat(encode_as_c_does(parse_number(written)?, ty)?)),
            Self::Range([low, high]) => Data::within(ty, parse_number(low)?, parse_number(high)?, Edges::None),
        }
    }
}

/// PULP-DSP's models rely on random integers staying within 16 bits, even those of wider types.
fn default_data(ty: CType) -> Result<Data, String> {
    if ty.element.is_float() {
        return Data::within(ty, Number::Integer(-1), Number::Integer(1), Edges::None);
    }
    let (least, greatest) = ty.limits();
    let greatest_in_16_bits = if least < 0 { i16::MAX.into() } else { u16::MAX.into() };
    let low = least.max(i16::MIN.into());
    let high = greatest.min(greatest_in_16_bits);
    Data::within(ty, Number::Integer(low), Number::Integer(high), Edges::None)
}

/// C takes 0xffff for an int16_t, and -1 for a uint32_t.
fn encode_as_c_does(number: Number, ty: CType) -> Result<u64, String> {
    let half_range = 1 << (ty.element.bits() - 1);
    let signed_or_unsigned = -half_range..2 * half_range;
    match number.whole() {
        Some(whole) if !ty.element.is_float() && signed_or_unsigned.contains(&whole) => Ok(ty.element.at_rank(whole)),
        _ => ty.encode(number),
    }
}

fn parse_number(written: &str) -> Result<Number, String> {
    if let Ok(integer) = written.parse() {
        return Ok(Number::Integer(integer));
    }
    written.parse().map(Number::Float).map_err(|_| format!("{written} is not a number"))
}
