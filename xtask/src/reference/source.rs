//! Hands each case to the kind of reference that it names.

use std::sync::Arc;
use std::time::Duration;

use super::c::HostReferences;
use super::oracle::{OracleResult, Oracles};
use super::{Expectation, Expected, PythonReferences, Subject, exact, rust};
use crate::base::{Finding, Inputs, interrupt};
use crate::build::Program;
use crate::plan::{Site, TestInfo};
use crate::platform::Platforms;
use crate::spec::{ArgKind, CaseSpec, Point, Reference, Stored};
use crate::stimulus::{StartState, Streams};

/// A case that is ready to run.
pub struct Prepared {
    pub point: Point,
    pub spec: CaseSpec,
    pub start: StartState,
    pub streams: Streams,
}

impl Prepared {
    pub fn new(test: &TestInfo, point: &Point, spec: CaseSpec, seed: u64) -> Self {
        let streams = Streams::new(seed, &test.variant.function, point);
        Self { start: StartState::new(&spec, test.device.l1_bytes > 0, &streams), point: point.clone(), spec, streams }
    }

    /// The same case with another spec, such as one with other data. Its random streams stay the same.
    pub fn with_spec(&self, test: &TestInfo, spec: CaseSpec) -> Self {
        let start = StartState::new(&spec, test.device.l1_bytes > 0, &self.streams);
        Self { point: self.point.clone(), spec, start, streams: self.streams.clone() }
    }

    /// Whether no scalar, and no element of an array that is read, is NaN or infinite.
    pub fn has_finite_inputs(&self) -> bool {
        self.spec.args.iter().enumerate().all(|(index, arg)| match &arg.kind {
            ArgKind::Scalar(scalar) => scalar.ty.element.to_f64(self.start.scalars[index]).is_finite(),
            ArgKind::Array(array) if array.is_read() && array.ty.element.is_float() => {
                let element = array.ty.element;
                let bytes = self.loaded(index);
                (0..bytes.len() / element.bytes()).all(|at| element.to_f64(element.load(&bytes, at)).is_finite())
            }
            _ => true,
        })
    }

    /// What is put in an array, for all the calls that load it.
    pub fn loaded(&self, arg: usize) -> Vec<u8> {
        let is_per_call = self.spec.args[arg].array().is_some_and(|array| array.per_call);
        let calls = if is_per_call { self.spec.calls as usize } else { 1 };
        (0..calls).flat_map(|call| self.start.loaded(arg, call)).copied().collect()
    }
}

/// The programs that a test's expected results come from.
#[derive(Clone, Default)]
pub struct ReferencePrograms {
    pub c: Option<Arc<Program>>,
    /// Each of the test's oracles, with the kernel as it is built for that site.
    pub oracles: Vec<(Site, Arc<Program>)>,
    /// What went into them.
    pub inputs: Vec<Arc<Inputs>>,
    pub warnings: Vec<String>,
}

/// All that a case is held against.
pub struct Criteria {
    pub expectation: Expectation,
    pub oracle_results: Vec<OracleResult>,
}

/// One worker's references. It keeps their processes between calls.
pub struct References<'a> {
    c: HostReferences<'a>,
    python: &'a PythonReferences<'a>,
    oracles: Oracles<'a>,
}

impl<'a> References<'a> {
    pub fn new(platforms: &'a Platforms<'a>, python: &'a PythonReferences<'a>, timeout: Duration) -> Self {
        Self {
            c: HostReferences::new(platforms.get("host"), timeout),
            python,
            oracles: Oracles::new(platforms, timeout),
        }
    }

    /// One result for each case, or fewer after an interrupt.
    pub fn expect(
        &mut self,
        test: &TestInfo,
        programs: &ReferencePrograms,
        cases: &[Prepared],
    ) -> Vec<Result<Criteria, Finding>> {
        let ask = |(oracle, program): &(Site, Arc<Program>)| self.oracles.ask(test, oracle, program, cases).into_iter();
        let mut oracle_results: Vec<_> = programs.oracles.iter().map(ask).collect();
        let mut from_c =
            programs.c.iter().flat_map(|program| self.c.expect(test, program, cases)).collect::<Vec<_>>().into_iter();
        let mut criteria = |(case, from_python): (&Prepared, Option<_>)| {
            let oracle_results: Vec<OracleResult> =
                oracle_results.iter_mut().map(Iterator::next).collect::<Option<_>>()?;
            let expectation = match &case.spec.reference {
                Reference::C { .. } => from_c.next()?,
                Reference::Python { .. } => from_python?,
                Reference::Rust { name, at } => rust::expect(name, at, &test.variant.version, case),
                Reference::Exact(exact) => Ok(exact::expect(exact, case)),
                Reference::Stored(outputs) => Ok(stored(&case.spec, outputs)),
                // The oracle's result is what judges. Without results, the case still runs, to show its own fault.
                Reference::Oracle { .. } => Ok(Expectation { calls: vec![Vec::new(); case.spec.calls as usize] }),
            };
            Some(expectation.map(|expectation| Criteria {
                oracle_results:
                    oracle_results.into_iter().map(|oracle_result| oracle_result.within(&expectation)).collect(),
                expectation,
            }))
        };
        cases
            .iter()
            .zip(self.python.expect(cases))
            .map_while(|case| criteria(case).filter(|_| !interrupt::requested()))
            .collect()
    }
}

impl Criteria {
    /// The results that the testset's own reference gives.
    pub fn of_reference(&self, spec: &CaseSpec) -> &Expectation {
        let oracle = self.oracle_results.first().filter(|_| matches!(spec.reference, Reference::Oracle { .. }));
        oracle.and_then(|oracle_result| oracle_result.expectation.as_ref()).unwrap_or(&self.expectation)
    }
}

fn stored(spec: &CaseSpec, outputs: &[Arc<Stored>]) -> Expectation {
    let one = |call: usize, (checked @ (subject, element, tolerance), stored): ((Subject, _, _), &Arc<Stored>)| {
        let (len, size) = (subject.len(spec), crate::spec::Element::bytes(element));
        let mut expected = Expected::new(checked, stored.nominal[call * len * size..][..len * size].to_vec());
        expected.bounds = stored.bounds[call * len..][..len].to_vec();
        expected.unwritten = stored.unwritten.iter().skip(call * len).take(len).copied().collect();
        // A tolerance that the export has applied is not applied twice.
        expected.is_widened = expected.tolerance.is_exact() || tolerance == stored.tolerance;
        if expected.is_widened {
            (expected.tolerance, expected.signed_zeros) = (stored.tolerance, stored.signed_zeros);
        }
        expected
    };
    let of_call = |call| Subject::all(spec).zip(outputs).map(|pair| one(call, pair)).collect();
    Expectation { calls: (0..spec.calls as usize).map(of_call).collect() }
}
