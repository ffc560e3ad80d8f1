//! A case as Python resolved it becomes a `CaseSpec`.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use crate::base::{Location, Result, text};
use crate::input::python::{Place, Python};
use crate::spec::{
    Arg, ArgKind, Array, ArrayRole, CType, CaseSpec, Data, Edges, MismatchTable, Number, Pass, Reference, ReturnKind,
    Returns, Scalar, ScalarRole, Tolerance,
};

#[derive(Deserialize)]
pub struct Resolved {
    dimension: String,
    ops: Option<u64>,
    env: serde_json::Value,
    args: Vec<Argument>,
    file_scope: Option<String>,
}

#[derive(Deserialize)]
struct Argument {
    name: String,
    kind: String,
    passed: bool,
    place: Place,
    ctype: Option<String>,
    length: Option<usize>,
    #[serde(default)]
    use_l1: bool,
    tolerance: Option<f64>,
    data: Option<Given>,
    code: Option<String>,
    prefix: Option<String>,
}

/// Numbers are text, since JSON has neither huge integers nor infinities.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Given {
    Range([String; 2]),
    Number(String),
    Hex(String),
}

fn number(written: &str) -> Result<Number, String> {
    let float = || written.parse().map(Number::Float).map_err(|_| format!("{written} is not a number"));
    written.parse().map(Number::Integer).or_else(|_| float())
}

fn data(given: Option<&Given>, ty: CType) -> Result<Data, String> {
    let (least, greatest) = ty.limits();
    let (low, high) = match given {
        Some(Given::Hex(digits)) => return Ok(Data::Bytes(hex::decode(digits).unwrap_or_default().into())),
        Some(Given::Number(written)) => {
            // C takes 0xffff for an int16_t, and -1 for a uint32_t.
            let number = number(written)?;
            let half = 1 << (ty.element.bits() - 1);
            return match number.whole().filter(|whole| !ty.element.is_float() && (-half..2 * half).contains(whole)) {
                Some(whole) => Ok(Data::Repeat(ty.element.load(&whole.to_le_bytes(), 0))),
                None => ty.encode(number).map(Data::Repeat),
            };
        }
        Some(Given::Range([low, high])) => (number(low)?, number(high)?),
        None if ty.element.is_float() => (Number::Integer(-1), Number::Integer(1)),
        // PULP-DSP's models rely on wider integers staying within 16 bits.
        None => (
            Number::Integer(least.max(-0x8000)),
            Number::Integer(greatest.min(if least < 0 { 0x7fff } else { 0xffff })),
        ),
    };
    Data::within(ty, low, high, Edges::None)
}

fn tolerance(given: f64, ty: CType, at: &Location) -> Result<Tolerance> {
    let (abs, rel) = match given {
        ..0.0 => return Err(at.error("a tolerance cannot be negative")),
        0.0 => (0.0, 0.0),
        _ if ty.element.is_float() => (1e-4, given),
        1.0.. => (given, 0.0),
        _ => (0.0, given),
    };
    Ok(Tolerance { abs, rel, is_pulp_dsp: true, ..Tolerance::default() })
}

impl Argument {
    fn typed(&self, at: &Location) -> Result<(CType, Option<Tolerance>)> {
        let name = self.ctype.as_deref().unwrap_or("");
        let ty = CType::named(name).map_err(|error| at.error(error.to_string()))?;
        Ok((ty, self.tolerance.map(|given| tolerance(given, ty, at)).transpose()?))
    }

    fn kind(&self, at: &Location) -> Result<ArgKind> {
        if let Some(code) = self.code.clone() {
            let pass = match self.prefix.as_deref() {
                Some("&") => Pass::Pointer,
                Some("*") => Pass::Deref,
                _ => Pass::Value,
            };
            return Ok(ArgKind::Custom { code, pass });
        }
        let (ty, check) = self.typed(at)?;
        let data = data(self.data.as_ref(), ty).map_err(|message| at.error(message))?;
        let scalar = |role| ArgKind::Scalar(Scalar { ty, data: data.clone(), role });
        let array = |role| {
            let (len, use_l1, data) = (self.length.unwrap_or(1), self.use_l1, data.clone());
            ArgKind::Array(Array { ty, len, role, data, offset: 0, use_l1, alias: None, per_call: false, check })
        };
        Ok(match self.kind.as_str() {
            "fix_point" => scalar(ScalarRole::FixPoint),
            "parallel" => scalar(ScalarRole::Parallel),
            "input" => array(ArrayRole::Input),
            "output" => array(ArrayRole::Output),
            "inplace" => array(ArrayRole::Inplace),
            _ => scalar(ScalarRole::Plain),
        })
    }
}

impl Resolved {
    pub fn into_spec(self, python: &Python, script: &Arc<Path>, is_brief: bool) -> Result<CaseSpec> {
        let (mut args, mut returns) = (Vec::<Arg>::new(), None);
        for argument in &self.args {
            let at = python.at(&argument.place);
            if argument.kind == "return" {
                let (ty, tolerance) = argument.typed(&at)?;
                returns =
                    Some(Returns { at, kind: ReturnKind::Value { ty, tolerance: tolerance.unwrap_or_default() } });
            } else if !text::is_identifier(&argument.name) || args.iter().any(|arg| *arg.name == argument.name) {
                return Err(at.error(format!("`{}` is not a C identifier, or names two arguments", argument.name)));
            } else {
                args.push(Arg {
                    name: argument.name.as_str().into(),
                    in_function: argument.passed,
                    kind: argument.kind(&at)?,
                    at,
                });
            }
        }
        let reference = Reference::Python { script: script.clone(), env: self.env };
        let (dimension, ops) = (self.dimension, self.ops);
        Ok(CaseSpec {
            dimension,
            ops,
            args,
            returns,
            calls: 1,
            setup: None,
            inline: false,
            reference,
            vector_params: Default::default(),
            file_scope: self.file_scope,
            table: if is_brief { MismatchTable::None } else { MismatchTable::AllRows },
        })
    }
}
