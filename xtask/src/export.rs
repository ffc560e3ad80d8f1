//! Cases and their expectations become files of vectors.

use std::path::Path;

use serde_json::{Value, json};

use crate::base::{Finding, FindingKind, Result, files};
use crate::input::vectors::{FORMAT, Input, MayBe, Output, WrittenVector as Vector, dtype};
use crate::plan::{Case, KernelTest, Test, TestInfo};
use crate::reference::{Expectation, Expected, Prepared, ReferencePrograms, References, Subject};
use crate::spec::{ArgKind, ArrayRole, CaseSpec, Element, Exact, Interval, Reference, Rounding};

/// The references are asked for this many cases at once.
const CASES_AT_ONCE: usize = 64;

/// One test's vectors.
pub struct Exported<'a> {
    test: &'a TestInfo,
    /// The operation and its options, where there is one.
    about: Value,
    vectors: Vec<Vector>,
}

fn hex(element: Element, bits: u64) -> String {
    format!("{bits:0digits$x}", digits = 2 * element.bytes())
}

fn all_hex(element: Element, bytes: &[u8]) -> Vec<String> {
    (0..bytes.len() / element.bytes()).map(|index| hex(element, element.load(bytes, index))).collect()
}

/// The number of calls if there are several, and then the sides of a matrix, or else the length of an array.
fn shape(calls: usize, matrix: Option<[usize; 2]>, len: Option<usize>) -> Vec<usize> {
    let mut sides = if calls > 1 { vec![calls] } else { Vec::new() };
    match (matrix, len) {
        (Some(matrix), Some(_)) => sides.extend(matrix),
        _ => sides.extend(len),
    }
    sides
}

fn exact(spec: &CaseSpec) -> Option<&Exact> {
    if let Reference::Exact(exact) = &spec.reference { Some(exact) } else { None }
}

fn output(case: &Prepared, calls: &[&Expected]) -> Output {
    let (first, element) = (calls[0], calls[0].element);
    let bounds: Vec<Interval> =
        calls.iter().flat_map(|call| (0..call.len()).map(|index| call.interval(index))).collect();
    let ends = |end: fn(&Interval) -> i128| bounds.iter().map(|one| hex(element, element.at_rank(end(one)))).collect();
    let flags = |flag: fn(&Interval) -> bool| bounds.iter().map(flag).collect();
    let arg = if let Subject::Arg(arg) = first.subject { Some(arg) } else { None };
    let is_output = |arg: &usize| case.spec.args[*arg].array().is_some_and(|array| array.role == ArrayRole::Output);
    Output {
        dtype: dtype(element),
        shape: Some(shape(calls.len(), exact(&case.spec).and_then(Exact::output_matrix), arg.map(|_| first.len()))),
        reference: calls.iter().flat_map(|call| all_hex(element, &call.nominal)).collect(),
        low: ends(|one| one.low),
        high: ends(
            |one| if one.modulo_bits > 0 { one.high.min(one.low + (1 << one.modulo_bits) - 1) } else { one.high },
        ),
        may_be: Some(MayBe {
            plus_inf: flags(|one| one.plus_inf),
            minus_inf: flags(|one| one.minus_inf),
            nan: flags(|one| one.nan),
        }),
        initial: arg.filter(is_output).map(|arg| all_hex(element, &case.loaded(arg))),
        modulo_bits: bounds
            .iter()
            .any(|one| one.modulo_bits > 0)
            .then(|| bounds.iter().map(|one| one.modulo_bits).collect()),
        unwritten: match calls.iter().any(|call| call.unwritten.contains(&true)) {
            true => calls.iter().flat_map(|call| (0..call.len()).map(|index| call.is_unwritten(index))).collect(),
            false => Vec::new(),
        },
        signed_zeros: first.signed_zeros && element.is_float(),
        tolerance: Some(first.tolerance).filter(|tolerance| !tolerance.is_exact()),
    }
}

impl<'a> Exported<'a> {
    /// Asks the references for every case of a test. An error is the first case for which they fail.
    pub fn gather(
        test: &'a Test,
        kernel: &KernelTest,
        programs: &ReferencePrograms,
        references: &mut References<'_>,
        seed: u64,
    ) -> Result<Self, Finding> {
        let info = &test.info;
        let about = json!({ "op": null, "standard": null, "options": {} });
        let mut exported = Self { test: info, about, vectors: Vec::new() };
        let planned: Vec<&Case> = test.cases_to_run().collect();
        for batch in planned.chunks(CASES_AT_ONCE) {
            let mut cases = Vec::new();
            for (case, spec) in batch.iter().zip(kernel.specs(&info.variant, batch)) {
                let spec = spec.map_err(|error| Finding::of_diagnostic(FindingKind::Reference, &error))?;
                cases.push(Prepared::new(info, &case.point, spec, seed));
            }
            for (case, criteria) in cases.iter().zip(references.expect(info, programs, &cases)) {
                let criteria = criteria?;
                if let Some(fault) = criteria.oracle_results.iter().find_map(|result| result.fault.clone()) {
                    return Err(fault);
                }
                exported.add(case, criteria.of_reference(&case.spec));
            }
        }
        Ok(exported)
    }

    pub fn len(&self) -> usize {
        self.vectors.len()
    }

    fn add(&mut self, case: &Prepared, expectation: &Expectation) {
        let (spec, mut vector) = (&case.spec, Vector::default());
        let params = case.point.0.iter().filter(|(name, _)| &**name != "vector").chain(&spec.vector_params.0);
        vector.params = params.map(|(name, value)| (name.to_string(), value.to_json())).collect();
        for (index, arg) in spec.args.iter().enumerate() {
            let (element, shape, bits) = match &arg.kind {
                ArgKind::Scalar(scalar) => {
                    (scalar.ty.element, Vec::new(), vec![hex(scalar.ty.element, case.start.scalars[index])])
                }
                ArgKind::Array(array) if array.is_read() => {
                    let calls = if array.per_call { spec.calls as usize } else { 1 };
                    let shape = shape(calls, exact(spec).and_then(|exact| exact.input_matrix(index)), Some(array.len));
                    (array.ty.element, shape, all_hex(array.ty.element, &case.loaded(index)))
                }
                _ => continue,
            };
            vector.inputs.insert(arg.name.to_string(), json!(Input { dtype: Some(dtype(element)), shape, bits }));
        }
        for (position, first) in expectation.calls[0].iter().enumerate() {
            let calls: Vec<&Expected> = expectation.calls.iter().map(|call| &call[position]).collect();
            vector.outputs.insert(first.subject.name(spec).to_owned(), json!(output(case, &calls)));
        }
        if let Some(exact) = exact(spec) {
            let options = [
                ("transpose_b", exact.transpose_b.then(|| json!(true))),
                ("mode", exact.is_valid_only.then(|| json!("valid"))),
                ("saturate", exact.saturate.then(|| json!(true))),
                (
                    "rounding",
                    exact.rounding.map(|rounding| json!(if rounding == Rounding::Floor { "floor" } else { "nearest" })),
                ),
                ("shift", [None, Some("each"), Some("any")][exact.shift as usize].map(Value::from)),
                ("accumulator", exact.accumulator.map(|element| json!(format!("{}_t", dtype(element))))),
            ];
            let options: Value = options.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
            let standard = if exact.any_order { "any_order" } else { "normal" };
            self.about = json!({ "op": exact.op.name(), "standard": standard, "options": options });
        }
        self.vectors.push(vector);
    }
}

/// Writes `FUNCTION.json` from the tests of one function. Where they differ, each vector says whose it is.
pub fn write_files(tests: &[Exported<'_>], folder: &Path) -> Result<()> {
    let id = |one: &Exported<'_>| one.test.testset.id.clone();
    let (mut lines, function) = (Vec::new(), &tests[0].test.variant.function);
    for of_testset in tests.chunk_by(|a, b| id(a) == id(b)) {
        let are_alike = of_testset.iter().all(|one| one.vectors == of_testset[0].vectors);
        for one in &of_testset[..if are_alike { 1 } else { of_testset.len() }] {
            let testset = (of_testset.len() < tests.len()).then(|| id(one));
            let device = (!are_alike).then(|| one.test.variant.device.clone());
            let tagged = one.vectors.iter().map(|vector| Vector {
                testset: testset.clone(),
                device: device.clone(),
                ..vector.clone()
            });
            lines.extend(tagged.map(|vector| json!(vector).to_string()));
        }
    }
    let about = &tests[0].about;
    let head = json!({ "format": FORMAT, "function": function, "op": about["op"], "standard": about["standard"], "options": about["options"] });
    // One vector a line, so that a change shows as one.
    let text = format!(
        "{},\"vectors\":[\n{}\n]}}\n",
        head.to_string().strip_suffix('}').unwrap_or_default(),
        lines.join(",\n")
    );
    files::write_bytes(&folder.join(format!("{function}.json")), text)
}
