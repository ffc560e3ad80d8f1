//! One case as a golden vector: its parameters, the bits of its inputs, and what each output may be.

use serde_json::json;

use crate::config::VLEN;
use crate::input::vectors::{Input, MayBe, Output, WrittenVector, dtype};
use crate::reference::{Expectation, Expected, Prepared, Subject};
use crate::spec::{ArgKind, ArrayRole, CaseSpec, Element, Exact, Interval, Reference};

pub fn exact(spec: &CaseSpec) -> Option<&Exact> {
    if let Reference::Exact(exact) = &spec.reference { Some(exact) } else { None }
}

pub fn vector(case: &Prepared, expectation: &Expectation) -> WrittenVector {
    let spec = &case.spec;
    let mut vector = WrittenVector::default();
    // A case that is itself a golden vector keeps that vector's parameters, and not its number.
    let is_its_own = |name: &str| name != "vector" && (name != VLEN || spec.vlen.is_none());
    let own_params = case.point.0.iter().filter(|(name, _)| is_its_own(name));
    for (name, value) in own_params.chain(&spec.vector_params.0) {
        vector.params.insert(name.to_string(), value.to_json());
    }
    for (index, arg) in spec.args.iter().enumerate() {
        if let Some(input) = input(case, index) {
            vector.inputs.insert(arg.name.to_string(), json!(input));
        }
    }
    for (position, first) in expectation.calls[0].iter().enumerate() {
        let calls: Vec<&Expected> = expectation.calls.iter().map(|call| &call[position]).collect();
        vector.outputs.insert(first.subject.name(spec).to_owned(), json!(output(case, &calls)));
    }
    vector
}

/// Gives the argument at `index`, if the kernel reads it.
fn input(case: &Prepared, index: usize) -> Option<Input> {
    let spec = &case.spec;
    match &spec.args[index].kind {
        ArgKind::Scalar(scalar) => {
            let element = scalar.ty.element;
            let bits = vec![hex(element, case.start.scalars[index])];
            Some(Input { dtype: Some(dtype(element)), shape: Vec::new(), bits })
        }
        ArgKind::Array(array) if array.is_read() => {
            let element = array.ty.element;
            let calls = array.times_loaded(spec.calls);
            let matrix = exact(spec).and_then(|exact| exact.input_matrix(index));
            let shape = shape(calls, matrix, Some(array.len));
            Some(Input { dtype: Some(dtype(element)), shape, bits: all_hex(element, &case.input_of_all_calls(index)) })
        }
        ArgKind::Array(_) | ArgKind::Struct(_) | ArgKind::Custom { .. } => None,
    }
}

/// `calls` has what one result may be after each call.
fn output(case: &Prepared, calls: &[&Expected]) -> Output {
    let first = calls[0];
    let element = first.element;
    let mut intervals: Vec<Interval> = Vec::new();
    let mut unwritten: Vec<bool> = Vec::new();
    for call in calls {
        intervals.extend((0..call.len()).map(|index| call.interval(index)));
        unwritten.extend((0..call.len()).map(|index| call.is_unwritten(index)));
    }
    if !unwritten.contains(&true) {
        unwritten.clear();
    }
    let ends =
        |end: fn(&Interval) -> i128| intervals.iter().map(|one| hex(element, element.at_rank(end(one)))).collect();
    let flags = |flag: fn(&Interval) -> bool| intervals.iter().map(flag).collect();
    let may_be =
        MayBe { plus_inf: flags(|one| one.plus_inf), minus_inf: flags(|one| one.minus_inf), nan: flags(|one| one.nan) };
    let wraps = intervals.iter().any(|one| one.modulo_bits > 0);

    let arg = if let Subject::Arg(arg) = first.subject { Some(arg) } else { None };
    let is_output = |arg: &usize| case.spec.args[*arg].array().is_some_and(|array| array.role == ArrayRole::Output);
    let matrix = exact(&case.spec).and_then(Exact::output_matrix);
    Output {
        dtype: dtype(element),
        shape: Some(shape(calls.len(), matrix, arg.is_some().then_some(first.len()))),
        reference: calls.iter().flat_map(|call| all_hex(element, &call.nominal)).collect(),
        low: ends(|one| one.low),
        high: ends(high_end),
        may_be: Some(may_be),
        initial: arg.filter(is_output).map(|arg| all_hex(element, &case.input_of_all_calls(arg))),
        modulo_bits: wraps.then(|| intervals.iter().map(|one| one.modulo_bits).collect()),
        unwritten,
        signed_zeros: first.signed_zeros && element.is_float(),
        tolerance: Some(first.tolerance).filter(|tolerance| !tolerance.is_exact()),
    }
}

/// An interval that wraps around holds every value once it is as wide as its modulus.
fn high_end(interval: &Interval) -> i128 {
    if interval.modulo_bits == 0 {
        return interval.high;
    }
    interval.high.min(interval.low + (1 << interval.modulo_bits) - 1)
}

/// Gives the number of calls if there are several, and then the sides of a matrix, or else the length of an array.
/// A returned value has no `len`.
fn shape(calls: usize, matrix: Option<[usize; 2]>, len: Option<usize>) -> Vec<usize> {
    let mut sides = if calls > 1 { vec![calls] } else { Vec::new() };
    match (matrix, len) {
        (Some(matrix), Some(_)) => sides.extend(matrix),
        _ => sides.extend(len),
    }
    sides
}

fn hex(element: Element, bits: u64) -> String {
    format!("{bits:0digits$x}", digits = 2 * element.bytes())
}

fn all_hex(element: Element, bytes: &[u8]) -> Vec<String> {
    (0..bytes.len() / element.bytes()).map(|index| hex(element, element.load(bytes, index))).collect()
}
