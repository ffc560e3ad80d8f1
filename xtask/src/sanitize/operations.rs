//! Puts the notes of harness-c/sanitize/operation.c into words, with their operands.

use crate::config::Operation;
use crate::platform::Note;

/// What one note of the sanitizer `operation` says.
pub struct Undefined {
    /// It is absent for a number that the harness never sends.
    pub operation: Option<Operation>,
    pub line: u32,
    pub message: String,
}

fn operand(low: u32, high: u32, is_signed: bool) -> i128 {
    let bits = u64::from(low) | u64::from(high) << 32;
    if is_signed { (bits as i64).into() } else { bits.into() }
}

pub fn describe(note: &Note) -> Undefined {
    let [described, line, left_low, left_high, right_low, right_high] = note.values;
    let left = operand(left_low, left_high, described >> 6 & 1 != 0);
    let right = operand(right_low, right_high, described >> 7 & 1 != 0);
    let bits = described >> 8;
    let overflow =
        |what: &str, sign: char| (Operation::Overflow, format!("signed overflow in {what}, {left} {sign} {right},"));
    let (operation, message) = match described & 63 {
        0 => overflow("an addition", '+'),
        1 => overflow("a subtraction", '-'),
        2 => overflow("a multiplication", '*'),
        3 => (Operation::Overflow, format!("signed overflow in a negation of {left}")),
        4 => (Operation::DivisionByZero, format!("division by zero, {left} / 0,")),
        5 => overflow("a division", '/'),
        6 if right < 0 => (Operation::ShiftAmount, format!("a shift of {left} by {right}, which is negative,")),
        6 => (Operation::ShiftAmount, format!("a shift of {left} by {right}, which is too far for {bits} bits,")),
        7 => (Operation::NullPointer, "use of a null pointer".to_owned()),
        8 => (Operation::MisalignedPointer, "use of a misaligned pointer".to_owned()),
        9 => (Operation::MissingReturn, "the function ends without returning a value".to_owned()),
        10 => (Operation::ShiftOverflow, format!("signed overflow in a left shift, {left} << {right},")),
        11 => (Operation::ShiftOfNegative, format!("a left shift of a negative number, {left} << {right},")),
        _ => return Undefined { operation: None, line, message: "undefined behaviour".to_owned() },
    };
    Undefined { operation: Some(operation), line, message }
}
