//! Expected results of a round trip, which are the case's own inputs.

use super::{Expectation, Expected, Prepared, Subject};
use crate::spec::RoundTrip;

pub fn expect(trip: &RoundTrip, case: &Prepared) -> Expectation {
    Expectation::of_each_result(&case.spec, |call, checked| {
        let pair = trip.pairs.iter().find(|[result, _]| checked.subject == Subject::Arg(*result));
        let [_, input] = pair.expect("a round trip compares only its pairs");
        let mut nominal = case.input_of_call(*input, call).into_owned();
        if trip.scale != 1.0 {
            let element = checked.element;
            let scaled = element.load_all(&nominal).map(|bits| element.nearest(element.to_f64(bits) * trip.scale));
            nominal = element.pack(&scaled.collect::<Vec<u64>>());
        }
        Expected { signed_zeros: false, ..Expected::new(checked, nominal) }
    })
}
