//! Writes one case as the C source of a reproducer: its inputs, its call, and the checks of its results.

use minijinja::{Value, context};

use crate::base::{Result, text};
use crate::codegen::{Stubs, render};
use crate::exec::{CaseResult, ReadyCase};
use crate::reference::{CheckedResult, Expected, Prepared, Subject};
use crate::spec::{ArgKind, Array, ArrayRole, CaseSpec, Element, Signature, variable_name};

/// The flags of one expected element. harness-c/standalone/crosscheck_checks.h has the same numbers.
const MAY_BE_PLUS_INFINITY: u8 = 1;
const MAY_BE_MINUS_INFINITY: u8 = 2;
const MAY_BE_NAN: u8 = 4;
const IS_UNWRITTEN: u8 = 8;

/// `headers` are what the testset's stub includes.
pub fn reproducer_source(ready: &ReadyCase<'_>, result: &CaseResult, headers: Vec<&str>) -> Result<String> {
    let case = &ready.case;
    let spec = &case.spec;
    let signature = Signature::of_kernel(spec, &ready.kernel.test.variant.function);
    let stubs = Stubs { testset: &result.testset, signatures: &[], declare: headers.is_empty(), headers };
    let mut includes = Vec::new();
    let stub = stubs.describe(&signature, &mut includes);
    let checks_of_call = |call: &Vec<Expected>| call.iter().map(|expected| check(spec, expected)).collect::<Value>();
    let failure = result.findings.first().map_or("", |finding| &finding.message);
    let context = context! {
        id => as_comment(result.id.as_str()),
        failure => as_comment(failure),
        symbol => signature.symbol.as_str(),
        headers => stubs.headers.iter().copied().collect::<Value>(),
        includes => includes.into_iter().collect::<Value>(),
        stub,
        file_scope => signature.file_scope.as_deref(),
        blocks => case.start.layout.blocks.iter().map(|block| block.bytes).collect::<Value>(),
        variables => (0..spec.args.len()).filter_map(|index| variable(case, index)).collect::<Value>(),
        poison => format!("{:#x}u", spec.poison.word()),
        pointer => returned_pointer(spec),
        calls => ready.allowed_results().calls.iter().map(checks_of_call).collect::<Value>(),
    };
    render("reproducer.c", context)
}

fn as_comment(text: &str) -> String {
    text::printable(text).replace("*/", "* /")
}

/// The name of the argument that the returned pointer must point into, if the kernel returns one.
fn returned_pointer(spec: &CaseSpec) -> Option<String> {
    CheckedResult::all(spec).find_map(|checked| match checked.subject {
        Subject::Pointer(arg) => Some(variable_name(arg, &spec.args[arg].name).to_string()),
        _ => None,
    })
}

/// Describes the argument at `index` to the template. A struct and a custom argument are declared as in a stub.
fn variable(Prepared { spec, start, .. }: &Prepared, index: usize) -> Option<Value> {
    let arg = &spec.args[index];
    let name = variable_name(index, &arg.name);
    match &arg.kind {
        ArgKind::Scalar(scalar) => {
            let value = literal(scalar.ty.element, start.scalars[index]);
            Some(context! { name => &*name, type => scalar.ty.name, value })
        }
        ArgKind::Array(array) => {
            let (block, range) = start.layout.find(index)?;
            let calls = array.times_loaded(spec.calls);
            Some(context! {
                name => &*name,
                type => array.ty.name,
                block,
                at => range.start,
                bytes => range.len(),
                gaps => gaps(array, range.start),
                is_input => array.role == ArrayRole::Input,
                calls => (0..calls).map(|call| literals(array.ty.element, start.loaded(index, call))).collect::<Value>(),
            })
        }
        ArgKind::Struct(_) | ArgKind::Custom { .. } => None,
    }
}

/// The start and the end of each gap between the rows of an array, within the block in which the array starts `at`.
fn gaps(array: &Array, at: usize) -> Value {
    let rows = Vec::from_iter(array.rows.iter().flat_map(|rows| rows.ranges(array.ty.element.bytes())));
    rows.array_windows().map(|[row, next]| Value::from(vec![at + row.end, at + next.start])).collect()
}

/// Describes the check of one result to the template.
fn check(spec: &CaseSpec, expected: &Expected) -> Value {
    let name = expected.subject.name(spec);
    let values = match expected.subject {
        Subject::Arg(index) => variable_name(index, &spec.args[index].name).to_string(),
        Subject::Return | Subject::Pointer(_) => "(&result)".to_owned(),
    };
    let rows: Value = (0..expected.len()).map(|index| expected_element(expected, index)).collect();
    let allowed_noise = literal(Element::F64, expected.allowed_noise.to_bits());
    context! { name, values, rows, snr_db => expected.tolerance.snr_db, allowed_noise }
}

/// The initialiser that says what one element may be: its value, the ends of its interval, its flags and its modulus.
fn expected_element(expected: &Expected, index: usize) -> String {
    let element = expected.element;
    let interval = expected.interval(index);
    let nominal = literal(element, element.load(&expected.nominal, index));
    let low = literal(element, element.at_rank(interval.low));
    let high = literal(element, element.at_rank(interval.high));
    let flag = |is_set: bool, bit: u8| if is_set { bit } else { 0 };
    let flags = flag(interval.plus_inf, MAY_BE_PLUS_INFINITY)
        | flag(interval.minus_inf, MAY_BE_MINUS_INFINITY)
        | flag(interval.nan, MAY_BE_NAN)
        | flag(expected.is_unwritten(index), IS_UNWRITTEN);
    format!("{nominal}, {low}, {high}, {flags}, {}", interval.modulo_bits)
}

/// A value as a constant of C, with the suffix that gives the constant the element's type.
fn literal(element: Element, bits: u64) -> String {
    let suffix = match element {
        Element::F32 => "f",
        Element::U64 => "ull",
        Element::U32 => "u",
        // A constant of `double` is rounded once, as it initialises a 16-bit float.
        Element::F16 | Element::Bf16 => "",
        Element::F64 | Element::I8 | Element::U8 | Element::I16 | Element::U16 | Element::I32 | Element::I64 => "",
    };
    match element.to_f64(bits) {
        value if value.is_nan() => "NAN".to_owned(),
        value if value.is_infinite() => format!("{}INFINITY", if value < 0.0 { "-" } else { "" }),
        _ if element == Element::I64 && bits == 1 << 63 => "INT64_MIN".to_owned(),
        _ => format!("{}{suffix}", element.show(bits)),
    }
}

fn literals(element: Element, bytes: &[u8]) -> Value {
    (0..bytes.len() / element.bytes()).map(|index| literal(element, element.load(bytes, index))).collect()
}
