//! Shows a case to a reference in its plainest form, and carries the reference's answer back to the case itself.
//!
//! Exact arithmetic, a script in Python and a function in Rust compute from numbers, and not from memory. So they get
//! rows without their gaps. They were also written for the calls that their testset has. So where `fuzz` repeats a
//! call, they are asked about the first call, and the second must give the same.

use super::{Expectation, Expected, Prepared, Subject};
use crate::plan::TestInfo;
use crate::spec::{ArgKind, Array, CaseSpec, Data, Interval, Rows};

pub fn expect_in_plain_form<E>(
    test: &TestInfo,
    case: &Prepared,
    expect: impl FnOnce(&Prepared) -> Result<Expectation, E>,
) -> Result<Expectation, E> {
    if !case.spec.is_repeated {
        return expect_without_gaps(test, case, expect);
    }
    let single = case.with_spec(test, CaseSpec { calls: 1, is_repeated: false, ..case.spec.clone() });
    let mut expectation = expect_without_gaps(test, &single, expect)?;
    expectation.calls.extend_from_within(..);
    Ok(expectation)
}

pub fn expect_without_gaps<E>(
    test: &TestInfo,
    case: &Prepared,
    expect: impl FnOnce(&Prepared) -> Result<Expectation, E>,
) -> Result<Expectation, E> {
    if case.spec.arrays().all(|(_, _, array)| array.rows.is_none()) {
        return expect(case);
    }
    let mut expectation = expect(&case.with_spec(test, packed_spec(case)))?;
    for (call, results) in expectation.calls.iter_mut().enumerate() {
        for expected in results {
            if let Subject::Arg(arg) = expected.subject
                && let Some(Array { rows: Some(rows), .. }) = case.spec.args[arg].array()
            {
                put_gaps_back(expected, *rows, case.input_of_call(arg, call).into_owned());
            }
        }
    }
    Ok(expectation)
}

/// The case with the same values in buffers of their own, and without any gaps.
fn packed_spec(case: &Prepared) -> CaseSpec {
    let mut spec = case.spec.clone();
    for (index, arg) in spec.args.iter_mut().enumerate() {
        let ArgKind::Array(array) = &mut arg.kind else { continue };
        let mut bytes = Vec::new();
        for call in 0..array.times_loaded(case.spec.calls) {
            let loaded = case.start.loaded(index, call);
            bytes.extend(array.rows.map_or(loaded.to_vec(), |rows| rows.pack(loaded, array.ty.element.bytes())));
        }
        *array = Array { len: array.packed_len(), data: Data::Bytes(bytes.into()), rows: None, alias: None, ..*array };
    }
    spec
}

/// `before` is the whole array as the call finds it. A write in a gap is found as one in a guard is.
fn put_gaps_back(expected: &mut Expected, rows: Rows, mut before: Vec<u8>) {
    let element = expected.element;
    rows.unpack(&expected.nominal, &mut before, element.bytes());
    expected.nominal = before;
    expected.ignored = (0..rows.len()).map(|index| rows.packed_index(index).is_none()).collect();
    for intervals in [&mut expected.bounds, &mut expected.in_any_order].into_iter().filter(|all| !all.is_empty()) {
        let interval = |index: usize| match rows.packed_index(index) {
            Some(packed) => intervals[packed],
            None => Interval::only(element, element.load(&expected.nominal, index)),
        };
        *intervals = (0..rows.len()).map(interval).collect();
    }
}
