//! A case as xtask/python/xc/reference.py gets it, and the results as that script sends them back.
//!
//! Where there are several calls, the `per_call` arrays and the results of all calls are joined.

use serde::Serialize;
use serde_json::Value;

use super::{CheckedResult, Expectation, Expected, Prepared, Subject};
use crate::spec::{ArgKind, ArrayRole, CType, CaseSpec, ScalarRole};

/// The JSON part of a request. The arguments' bytes travel beside it.
#[derive(Hash, Serialize)]
pub struct PythonCase<'a> {
    seed: u32,
    env: &'a Value,
    args: Vec<Argument<'a>>,
    /// The index and the length of each argument whose result is wanted.
    results: Vec<[usize; 2]>,
}

#[derive(Default, Hash, Serialize)]
struct Argument<'a> {
    name: &'a str,
    kind: &'a str,
    ctype: &'a str,
    length: Option<usize>,
    /// How many of the raw bytes belong to this argument.
    bytes: Option<usize>,
    passed: bool,
    code: Option<&'a str>,
    /// Whether the reference may give fewer elements than the array has.
    may_be_short: bool,
}

/// Gives the description of a case, and the bytes of its arguments.
pub fn describe<'a>(case: &'a Prepared, env: &'a Value) -> (PythonCase<'a>, Vec<u8>) {
    let spec = &case.spec;
    let mut data = Vec::new();
    let mut args: Vec<_> = (0..spec.args.len()).map(|index| describe_argument(case, index, &mut data)).collect();
    if let Some(returns) = spec.unstated_return() {
        let ctype = name_for_python(returns.kind.compared_type());
        args.push(Argument { name: "return_value", kind: "return", ctype, ..Argument::default() });
    }
    let mut results = Vec::new();
    for CheckedResult { subject, .. } in CheckedResult::to_compute(spec) {
        let index = match subject {
            Subject::Arg(index) => index,
            Subject::Return | Subject::Pointer(_) => spec.args.len(),
        };
        results.push([index, subject.len(spec) * spec.calls as usize]);
    }
    (PythonCase { seed: case.streams.python_seed(), env, args, results }, data)
}

/// Appends the argument's bytes to `data`.
fn describe_argument<'a>(case: &'a Prepared, index: usize, data: &mut Vec<u8>) -> Argument<'a> {
    let arg = &case.spec.args[index];
    let named = Argument { name: &arg.name, passed: arg.in_function, ..Argument::default() };
    match &arg.kind {
        ArgKind::Scalar(scalar) => {
            let kind = match scalar.role {
                ScalarRole::Plain => "scalar",
                ScalarRole::FixPoint => "fix_point",
                ScalarRole::Parallel => "parallel",
            };
            let size = scalar.ty.element.bytes();
            data.extend(&case.start.scalars[index].to_le_bytes()[..size]);
            Argument { kind, ctype: name_for_python(scalar.ty), bytes: Some(size), ..named }
        }
        ArgKind::Array(array) => {
            let kind = match array.role {
                ArrayRole::Input => "input",
                ArrayRole::Inplace => "inplace",
                ArrayRole::Output | ArrayRole::Scratch => "output",
            };
            let length = array.len * array.times_loaded(case.spec.calls);
            let loaded = case.input_of_all_calls(index);
            data.extend(&loaded);
            let length = Some(length).filter(|_| !array.is_number);
            let may_be_short = array.len_from.is_some() && case.spec.calls == 1;
            Argument {
                kind,
                ctype: name_for_python(array.ty),
                length,
                bytes: Some(loaded.len()),
                may_be_short,
                ..named
            }
        }
        ArgKind::Struct(_) => Argument { kind: "custom", ..named },
        ArgKind::Custom { code, .. } => Argument { kind: "custom", code: Some(code), ..named },
    }
}

/// Reads the bytes that Python has sent: for each checked result, its values in one call after the other.
pub fn read_results(spec: &CaseSpec, mut results: &[u8]) -> Expectation {
    let mut expectation = Expectation::without_results(spec);
    for checked in CheckedResult::to_compute(spec) {
        for call in &mut expectation.calls {
            let bytes = results.split_off(..checked.size(spec)).unwrap_or_default();
            let nominal = match checked.subject {
                Subject::Pointer(arg) => pointer_offset(bytes, spec.element_bytes(arg)).to_le_bytes().to_vec(),
                Subject::Arg(_) | Subject::Return => bytes.to_vec(),
            };
            call.push(Expected::new(checked, nominal));
        }
    }
    expectation
}

/// Python gives a pointer as the index of an element, or as a negative number for NULL.
fn pointer_offset(index: &[u8], element_bytes: usize) -> i64 {
    match index.first_chunk().copied().map(i64::from_le_bytes) {
        Some(index @ 0..) => index.saturating_mul(element_bytes as i64),
        _ => Subject::NULL_OFFSET,
    }
}

/// Python knows each name with the width that RV32 gives it, so a type of another width goes by a fixed-width name.
fn name_for_python(ty: CType) -> &'static str {
    if CType::named(ty.name).is_ok_and(|usual| usual == ty) { ty.name } else { ty.portable().name }
}
