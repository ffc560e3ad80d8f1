//! Shows the inputs of a case, one argument a line.

use crate::base::text;
use crate::reference::Prepared;
use crate::spec::{ArgKind, Element};

/// An array shows at most this many elements.
const MOST_SHOWN: usize = 32;

/// Gives `name = value` for each scalar, and for each array that the kernel reads.
pub fn show_inputs(case: &Prepared) -> String {
    let mut lines = Vec::new();
    for (index, arg) in case.spec.args.iter().enumerate() {
        let value = match &arg.kind {
            ArgKind::Scalar(scalar) => scalar.ty.element.show(case.start.scalars[index]),
            ArgKind::Array(array) if array.is_read() => show_array(array.ty.element, &case.input_of_all_calls(index)),
            ArgKind::Array(_) | ArgKind::Struct(_) | ArgKind::Custom { .. } => continue,
        };
        lines.push(format!("{} = {value}", arg.name));
    }
    lines.join("\n")
}

fn show_array(element: Element, bytes: &[u8]) -> String {
    text::short_list(element.load_all(bytes).map(|bits| element.show(bits)), MOST_SHOWN)
}
