//! Gathers the vectors of a function's tests, and writes them as one file.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::vector::{exact, vector};
use crate::base::{Finding, FindingKind, Result, files};
use crate::input::vectors::{FORMAT, WrittenVector, dtype};
use crate::plan::{Case, KernelTest, Test, TestInfo};
use crate::reference::{Prepared, ReferencePrograms, References};
use crate::spec::{Exact, Rounding, Shift};

/// The references are asked for this many cases at once.
const CASES_AT_ONCE: usize = 64;

/// One test's vectors.
pub struct Exported<'a> {
    test: &'a TestInfo,
    /// Only a test with an exact reference has an operation.
    operation: Option<Operation>,
    vectors: Vec<WrittenVector>,
}

/// An exact reference, as the head of a file describes it.
struct Operation {
    name: &'static str,
    standard: &'static str,
    options: Map<String, Value>,
}

impl Operation {
    fn of(exact: &Exact) -> Self {
        let mut options = Map::new();
        let mut set = |name: &str, value: Value| options.insert(name.to_owned(), value);
        if exact.transpose_b {
            set("transpose_b", json!(true));
        }
        if exact.is_valid_only {
            set("mode", json!("valid"));
        }
        if exact.saturate {
            set("saturate", json!(true));
        }
        if let Some(rounding) = exact.rounding {
            set("rounding", json!(if rounding == Rounding::Floor { "floor" } else { "nearest" }));
        }
        match exact.shift {
            Shift::Sum => None,
            Shift::Each => set("shift", json!("each")),
            Shift::Any => set("shift", json!("any")),
        };
        if let Some(element) = exact.accumulator {
            let suffix = if element.is_float() { "" } else { "_t" };
            set("accumulator", json!(format!("{}{suffix}", dtype(element))));
        }
        Self { name: exact.op.name(), standard: if exact.any_order { "any_order" } else { "normal" }, options }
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
        let mut exported = Self { test: info, operation: None, vectors: Vec::new() };
        // A case has the same data at every vector length.
        let mut seen = HashSet::new();
        let is_new = |case: &&Case| seen.insert(info.without_vlen(&case.point).to_string());
        let planned: Vec<&Case> = test.cases_to_run().filter(is_new).collect();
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
                exported.vectors.push(vector(case, criteria.of_reference(&case.spec)));
                exported.operation = exact(&case.spec).map(Operation::of);
            }
        }
        Ok(exported)
    }

    pub fn len(&self) -> usize {
        self.vectors.len()
    }
}

/// Writes `FUNCTION.json` from the tests of one function.
pub fn write_files(tests: &[Exported<'_>], folder: &Path) -> Result<()> {
    let function = &tests[0].test.variant.function;
    let operation = tests[0].operation.as_ref();
    let head = json!({
        "format": FORMAT,
        "function": function,
        "op": operation.map(|operation| operation.name),
        "standard": operation.map(|operation| operation.standard),
        "options": operation.map(|operation| operation.options.clone()).unwrap_or_default(),
    });
    let head = head.to_string();
    let open_head = head.strip_suffix('}').unwrap_or_default();
    // Each vector has a line of its own, so that a diff shows which have changed.
    let text = format!("{open_head},\"vectors\":[\n{}\n]}}\n", vector_lines(tests).join(",\n"));
    files::write_bytes(&folder.join(format!("{function}.json")), text)
}

/// A vector names its testset where the function has several, and its device where the devices' vectors differ.
fn vector_lines(tests: &[Exported<'_>]) -> Vec<String> {
    let mut lines = Vec::new();
    for of_testset in tests.chunk_by(|a, b| a.test.testset.id == b.test.testset.id) {
        let has_other_testsets = of_testset.len() < tests.len();
        let devices_differ = of_testset.iter().any(|one| one.vectors != of_testset[0].vectors);
        let written = if devices_differ { of_testset } else { &of_testset[..1] };
        for Exported { test, vectors, .. } in written {
            for vector in vectors {
                let testset = has_other_testsets.then(|| test.testset.id.clone());
                let device = devices_differ.then(|| test.variant.device.clone());
                lines.push(json!(WrittenVector { testset, device, ..vector.clone() }).to_string());
            }
        }
    }
    lines
}
