//! Unpacks the notes of harness-c/sanitize/operation.c, and puts them into words with their operands.

use crate::config::Operation;
use crate::platform::Note;

// The first value of a note packs the kind, the signedness of both operands, and the width of the left one.
const KIND_MASK: u32 = 0x3f;
const LEFT_IS_SIGNED: u32 = 1 << 6;
const RIGHT_IS_SIGNED: u32 = 1 << 7;
const LEFT_BITS_SHIFT: u32 = 8;

/// The variants mirror the enum at the top of harness-c/sanitize/operation.c.
#[derive(Clone, Copy)]
enum OperationKind {
    Add,
    Subtract,
    Multiply,
    Negate,
    DivideByZero,
    Divide,
    ShiftAmount,
    NullPointer,
    Misaligned,
    MissingReturn,
    ShiftOverflow,
    ShiftOfNegative,
    /// A number that the harness never sends.
    Unknown,
}

impl OperationKind {
    fn decode(number: u32) -> Self {
        match number {
            0 => Self::Add,
            1 => Self::Subtract,
            2 => Self::Multiply,
            3 => Self::Negate,
            4 => Self::DivideByZero,
            5 => Self::Divide,
            6 => Self::ShiftAmount,
            7 => Self::NullPointer,
            8 => Self::Misaligned,
            9 => Self::MissingReturn,
            10 => Self::ShiftOverflow,
            11 => Self::ShiftOfNegative,
            _ => Self::Unknown,
        }
    }
}

/// The values of an `XC_NOTE_OPERATION`.
pub struct UndefinedOperation {
    kind: OperationKind,
    /// The line in the file that the note's text names.
    pub line: u32,
    left: i128,
    right: i128,
    /// The width of the left operand's type.
    left_bits: u32,
}

fn operand(low: u32, high: u32, is_signed: bool) -> i128 {
    let bits = u64::from(low) | u64::from(high) << 32;
    if is_signed { (bits as i64).into() } else { bits.into() }
}

impl UndefinedOperation {
    pub fn unpack(note: &Note) -> Self {
        let [packed, line, left_low, left_high, right_low, right_high] = note.values;
        Self {
            kind: OperationKind::decode(packed & KIND_MASK),
            line,
            left: operand(left_low, left_high, packed & LEFT_IS_SIGNED != 0),
            right: operand(right_low, right_high, packed & RIGHT_IS_SIGNED != 0),
            left_bits: packed >> LEFT_BITS_SHIFT,
        }
    }

    /// The check that a suppression names to allow this operation.
    pub fn operation(&self) -> Option<Operation> {
        use OperationKind as Kind;
        match self.kind {
            Kind::Add | Kind::Subtract | Kind::Multiply | Kind::Negate | Kind::Divide => Some(Operation::Overflow),
            Kind::DivideByZero => Some(Operation::DivisionByZero),
            Kind::ShiftAmount => Some(Operation::ShiftAmount),
            Kind::NullPointer => Some(Operation::NullPointer),
            Kind::Misaligned => Some(Operation::MisalignedPointer),
            Kind::MissingReturn => Some(Operation::MissingReturn),
            Kind::ShiftOverflow => Some(Operation::ShiftOverflow),
            Kind::ShiftOfNegative => Some(Operation::ShiftOfNegative),
            Kind::Unknown => None,
        }
    }

    pub fn message(&self) -> String {
        use OperationKind as Kind;
        let Self { left, right, left_bits, .. } = *self;
        let overflow = |what: &str, sign: &str| format!("signed overflow in {what}, {left} {sign} {right},");
        match self.kind {
            Kind::Add => overflow("an addition", "+"),
            Kind::Subtract => overflow("a subtraction", "-"),
            Kind::Multiply => overflow("a multiplication", "*"),
            Kind::Negate => format!("signed overflow in a negation of {left}"),
            Kind::DivideByZero => format!("division by zero, {left} / 0,"),
            Kind::Divide => overflow("a division", "/"),
            Kind::ShiftAmount if right < 0 => format!("a shift of {left} by {right}, which is negative,"),
            Kind::ShiftAmount => format!("a shift of {left} by {right}, which is too far for {left_bits} bits,"),
            Kind::NullPointer => "use of a null pointer".to_owned(),
            Kind::Misaligned => "use of a misaligned pointer".to_owned(),
            Kind::MissingReturn => "the function ends without returning a value".to_owned(),
            Kind::ShiftOverflow => overflow("a left shift", "<<"),
            Kind::ShiftOfNegative => format!("a left shift of a negative number, {left} << {right},"),
            Kind::Unknown => "undefined behaviour".to_owned(),
        }
    }
}
