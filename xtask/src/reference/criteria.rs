//! All that a case is held against: its reference's expectation, and the results of its oracles.

use super::{Expectation, Expected, stated};
use crate::base::Finding;
use crate::spec::{CaseSpec, Interval, Reference};

#[derive(Clone)]
pub struct Criteria {
    /// What the testset's reference expects. It has no results where that reference is an oracle.
    pub expectation: Expectation,
    /// The result of the testset's own oracle, if it has one, and then the results for `--oracle`.
    pub oracle_results: Vec<OracleResult>,
}

/// What one oracle says of one case.
#[derive(Clone)]
pub struct OracleResult {
    /// The oracle as messages name it.
    pub name: String,
    /// The oracle's results, unless its run did not end.
    pub expectation: Option<Expectation>,
    /// What went wrong on the oracle. The fault counts only if the case has no fault of its own to show.
    pub fault: Option<Finding>,
}

impl Criteria {
    pub fn new(expectation: Expectation, mut oracle_results: Vec<OracleResult>) -> Self {
        for oracle_result in &mut oracle_results {
            let Some(of_oracle) = &mut oracle_result.expectation else { continue };
            for (of_oracle, of_reference) in of_oracle.calls.iter_mut().flatten().zip(expectation.results()) {
                share_bounds(of_oracle, of_reference);
            }
        }
        Self { expectation, oracle_results }
    }

    /// Adds what the testset itself says of the results.
    pub(super) fn with_stated_results(mut self, spec: &CaseSpec) -> Self {
        let own_oracle = self.oracle_results.first_mut().filter(|_| matches!(spec.reference, Reference::Oracle { .. }));
        let of_oracle = own_oracle.and_then(|oracle| oracle.expectation.as_mut());
        stated::expect_stated_return(spec, of_oracle.unwrap_or(&mut self.expectation));
        for expectation in self.expectations_mut() {
            stated::limit_lengths(spec, expectation);
        }
        self
    }

    /// The expectations of the reference and of all oracles.
    pub fn expectations_mut(&mut self) -> impl Iterator<Item = &mut Expectation> {
        let of_oracles = self.oracle_results.iter_mut().filter_map(|oracle| oracle.expectation.as_mut());
        std::iter::once(&mut self.expectation).chain(of_oracles)
    }

    /// The results that the testset's own reference gives, also if that reference is an oracle.
    pub fn of_reference(&self, spec: &CaseSpec) -> &Expectation {
        if let Reference::Oracle { .. } = spec.reference
            && let Some(OracleResult { expectation: Some(of_oracle), .. }) = self.oracle_results.first()
        {
            return of_oracle;
        }
        &self.expectation
    }
}

/// The floats of a kernel and of an oracle also agree if both lie in the reference's own interval.
fn share_bounds(of_oracle: &mut Expected, of_reference: &Expected) {
    if !of_oracle.element.is_float() || !of_reference.has_bounds() {
        return;
    }
    of_oracle.bounds = (0..of_oracle.len()).map(|index| shared_interval(of_oracle, of_reference, index)).collect();
    of_oracle.is_widened = true;
    of_oracle.signed_zeros = of_reference.signed_zeros;
}

fn shared_interval(of_oracle: &Expected, of_reference: &Expected, index: usize) -> Interval {
    let is_oracle_right = of_reference.admits(index, of_oracle.nominal_at(index));
    if is_oracle_right { of_reference.interval(index) } else { of_oracle.interval(index) }
}
