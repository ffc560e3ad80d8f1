//! Expected results of a repeated call, from a reference that takes all the calls of a case at once.

use super::{Expectation, Prepared};
use crate::plan::TestInfo;
use crate::spec::CaseSpec;

/// A script in Python or a function in Rust was written for the calls that its testset has. So where `fuzz` repeats a
/// call, `expect` is asked about the first call, and the second must give the same.
pub fn expect_once_if_repeated<E>(
    test: &TestInfo,
    case: &Prepared,
    expect: impl FnOnce(&Prepared) -> Result<Expectation, E>,
) -> Result<Expectation, E> {
    if !case.spec.is_repeated {
        return expect(case);
    }
    let single = case.with_spec(test, CaseSpec { calls: 1, is_repeated: false, ..case.spec.clone() });
    let mut expectation = expect(&single)?;
    expectation.calls.extend_from_within(..);
    Ok(expectation)
}
