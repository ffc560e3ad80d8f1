//! Shows the inputs that a wrong result was computed from.

use crate::base::text;
use crate::reference::{Prepared, Subject};
use crate::spec::{Element, MismatchTable, Reference};

/// An array shows at most this many elements.
const MOST_SHOWN: usize = 8;
/// An input with up to this many elements for each result, such as a complex array, is taken to be in step with it.
const MOST_ELEMENTS_IN_STEP: usize = 2;

/// Shows each array that the kernel reads. `index` is the first wrong element of `subject`, if that is an array, and
/// `blocks` are as the call found them.
pub fn inputs_at(case: &Prepared, subject: Subject, index: Option<usize>, blocks: &[Vec<u8>]) -> Option<String> {
    if case.spec.table == MismatchTable::None {
        return None;
    }
    let mut parts = Vec::new();
    for (position, arg, array) in case.spec.arrays().filter(|(_, _, array)| array.is_read() && array.len > 0) {
        let element = array.ty.element;
        let bytes = Subject::Arg(position).bytes(&case.start, element, blocks, &[0; 8]);
        let sources = index.and_then(|index| source_indices(case, position, subject, index));
        parts.push(match sources.as_deref() {
            Some([]) => continue,
            _ if array.is_number => format!("{} = {}", arg.name, element.show(element.load(bytes, 0))),
            Some(&[only]) => format!("{}[{only}] = {}", arg.name, element.show(element.load(bytes, only))),
            Some(indices) => {
                let shown = text::short_list(indices.iter(), MOST_SHOWN);
                format!("{}{shown} = {}", arg.name, values(element, bytes, indices.iter().copied()))
            }
            None if array.len > MOST_SHOWN && element.is_constant(bytes) => {
                format!("{} = all {}", arg.name, element.show(element.load(bytes, 0)))
            }
            None => format!("{} = {}", arg.name, values(element, bytes, 0..array.len)),
        });
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// The first indices of the input `arg` that element `index` of the result depends on, where those can be told.
fn source_indices(case: &Prepared, arg: usize, result: Subject, index: usize) -> Option<Vec<usize>> {
    let spec = &case.spec;
    if spec.arrays().any(|(_, _, array)| array.rows.is_some()) {
        return None;
    }
    let len_of = |arg: usize| Subject::Arg(arg).len(spec);
    if let Reference::Exact(exact) = &spec.reference
        && exact.inputs.contains(&arg)
        && !exact.is_complex
    {
        let terms = exact.terms(exact.inputs.map(len_of), index).indices();
        let indices = terms.map(|(in_first, in_second)| if arg == exact.inputs[0] { in_first } else { in_second });
        return Some(indices.take(MOST_SHOWN + 1).collect());
    }
    let input_len = len_of(arg);
    let result_len = result.len(spec);
    for step in 1..=MOST_ELEMENTS_IN_STEP {
        if input_len == result_len * step {
            return Some((index * step..(index + 1) * step).collect());
        }
        if input_len * step == result_len {
            return Some(vec![index / step]);
        }
    }
    None
}

fn values(element: Element, bytes: &[u8], indices: impl Iterator<Item = usize>) -> String {
    text::short_list(indices.map(|index| element.show(element.load(bytes, index))), MOST_SHOWN)
}
