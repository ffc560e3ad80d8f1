//! Results that depend on what they should not, and numbers that are none.

use crate::base::{Finding, FindingKind};
use crate::platform::EndState;
use crate::reference::{Prepared, Subject};
use crate::spec::{CaseSpec, Element};
use crate::stimulus::StartState;

/// One run of a case.
type Run<'a> = (&'a StartState, &'a EndState);

/// A result's elements after a call, and before it.
fn values((start, end): Run<'_>, call: usize, subject: Subject, element: Element) -> [Vec<u64>; 2] {
    let (before, returned) =
        (start.before(call, &end.calls[call.saturating_sub(1)].blocks), end.calls[call].returned.to_le_bytes());
    [&end.calls[call].blocks, &before].map(|blocks| {
        let bytes = subject.bytes(start, element, blocks, &returned);
        (0..bytes.len() / element.bytes()).map(|index| element.load(bytes, index)).collect()
    })
}

/// The first result that differs between two runs which differ only in `cause`. An element that both leave as it was
/// is not a result.
pub fn dependences(spec: &CaseSpec, runs: [Run<'_>; 2], cause: &str) -> Option<Finding> {
    let mut results = (0..spec.calls as usize).flat_map(|call| Subject::all(spec).map(move |checked| (call, checked)));
    results.find_map(|(call, (subject, element, _))| {
        let [[first, first_start], [second, second_start]] = runs.map(|run| values(run, call, subject, element));
        let is_array = matches!(subject, Subject::Arg(_));
        let differs = |&at: &usize| {
            let is_untouched = is_array && first[at] == first_start[at] && second[at] == second_start[at];
            first[at] != second[at]
                && !is_untouched
                && ![first[at], second[at]].iter().all(|&bits| element.to_f64(bits).is_nan())
        };
        let (index, name) = ((0..first.len()).find(differs)?, subject.name(spec));
        let what = if is_array { format!("{name}[{index}]") } else { "the return value".to_owned() };
        let message = format!(
            "{what} depends on {cause}: it was {} and then {}",
            element.show(first[index]),
            element.show(second[index])
        );
        let finding = Finding {
            arg: Some(name.to_owned()),
            index: is_array.then_some(index as i64),
            ..Finding::new(FindingKind::Value, message)
        };
        Some(finding.in_call(call, spec.calls))
    })
}

/// A NaN or infinity that finite inputs have put in a buffer which nothing else checks.
pub fn non_finite(case: &Prepared, end: &EndState) -> Option<Finding> {
    let Prepared { spec, start, .. } = case;
    let unchecked = spec.arrays().filter(|(_, _, array)| array.check.is_none() && array.ty.element.is_float());
    let mut places = unchecked.flat_map(|array| (0..spec.calls as usize).map(move |call| (call, array)));
    let found = places.find_map(|(call, (index, arg, array))| {
        let element = array.ty.element;
        let [after, before] = values((start, end), call, Subject::Arg(index), element);
        let at = (0..after.len()).find(|&at| after[at] != before[at] && !element.to_f64(after[at]).is_finite())?;
        let message = format!("{}[{at}] is {}, and every input is finite", arg.name, element.show(after[at]));
        Some(Finding {
            arg: Some(arg.name.to_string()),
            index: Some(at as i64),
            ..Finding::new(FindingKind::Value, message)
        })
    });
    found.filter(|_| case.has_finite_inputs())
}
