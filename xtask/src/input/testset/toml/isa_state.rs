//! The tables `start` and `end` of an instruction test, which name registers, bytes of memory and a trap.

use std::sync::Arc;

use crate::base::{Diagnostic, Entry, Location, Node, NodeValue, Result};
use crate::input::testset::expression::{Expression, Template};
use crate::input::testset::names::Names;
use crate::input::testset::scope::Scope;
use crate::spec::Number;
use crate::spec::stepped::{DATA_BYTES, NamedState, Register, TRAPS};

/// Which of its two states a case describes. Only the end state can have a trap.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Start,
    End,
}

#[derive(Default)]
pub struct WrittenState {
    registers: Vec<(Register, Expression)>,
    memory: Vec<WrittenBytes>,
    trap: Option<u32>,
}

/// One entry of `memory`.
struct WrittenBytes {
    /// The offset of the first byte from `data`.
    offset: usize,
    contents: Contents,
    at: Location,
}

enum Contents {
    Hex(Template),
    Words(Vec<Expression>),
}

impl WrittenState {
    pub fn read(node: &Node, names: &Names, moment: Moment) -> Result<Self> {
        let mut state = Self::default();
        for entry in &node.map()?.entries {
            if entry.key == "trap" && moment == Moment::End {
                state.trap = Some(read_trap(&entry.node)?);
            } else if entry.key == "memory" {
                for piece in &entry.node.map()?.entries {
                    state.memory.push(WrittenBytes::read(piece, names)?);
                }
            } else {
                let register = Register::named(&entry.key).ok_or_else(|| unknown_register(entry, moment))?;
                if state.registers.iter().any(|(known, _)| *known == register) {
                    return Err(entry.key_at.error(format!("{register} is named twice")));
                }
                state.registers.push((register, Expression::read(&entry.node, names)?));
            }
        }
        Ok(state)
    }

    /// `xlen` is the number of bits in an integer register.
    pub fn resolve(&self, scope: &Arc<Scope>, xlen: u32) -> Result<NamedState> {
        let mut state = NamedState { trap: self.trap, ..NamedState::default() };
        for (register, written) in &self.registers {
            state.registers.insert(*register, register_value(*register, written, scope, xlen)?);
        }
        for piece in &self.memory {
            for (offset, byte) in (piece.offset..).zip(piece.resolve(scope)?) {
                if let Some(other) = state.memory.insert(offset, byte)
                    && other != byte
                {
                    let message = format!("data[{offset}] is named twice, as {other:02x} and as {byte:02x}");
                    return Err(piece.at.error(message));
                }
            }
        }
        Ok(state)
    }
}

impl WrittenBytes {
    fn read(entry: &Entry, names: &Names) -> Result<Self> {
        let contents = match &entry.node.value {
            NodeValue::List(_) => Contents::Words(entry.node.each(|word| Expression::read(word, names))?),
            _ => Contents::Hex(Template::read(&entry.node, names)?),
        };
        let offset = match entry.key.strip_prefix("0x") {
            Some(digits) => usize::from_str_radix(digits, 16),
            None => entry.key.parse(),
        };
        let offset = offset.map_err(|_| entry.key_at.error("expected an offset into `data`"))?;
        Ok(Self { offset, contents, at: entry.node.at.clone() })
    }

    fn resolve(&self, scope: &Arc<Scope>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match &self.contents {
            Contents::Words(words) => {
                for word in words {
                    bytes.extend(float_or_integer_word(word, scope)?.to_le_bytes());
                }
            }
            Contents::Hex(template) => {
                let digits: String = template.render(scope)?.split_whitespace().collect();
                let message = "expected bytes in hexadecimal, such as \"00 1f\"";
                bytes = hex::decode(digits).map_err(|_| self.at.error(message))?;
            }
        }
        if self.offset.saturating_add(bytes.len()) > DATA_BYTES {
            return Err(self.at.error(format!("this lies past the limit of {DATA_BYTES} bytes of data")));
        }
        Ok(bytes)
    }
}

/// A trap is given by its name, or by its value of `mcause`.
fn read_trap(node: &Node) -> Result<u32> {
    match node.value {
        NodeValue::Integer(_) => node.integer(),
        _ => node.choice("trap", TRAPS),
    }
}

fn unknown_register(entry: &Entry, moment: Moment) -> Diagnostic {
    let mut known = vec!["x0 to x31", "f0 to f31", "their ABI names", "pc", "fflags", "frm", "memory"];
    if moment == Moment::End {
        known.push("trap");
    }
    entry.key_at.error(format!("unknown register `{}`", entry.key)).suggest(&entry.key, known)
}

fn register_value(register: Register, written: &Expression, scope: &Arc<Scope>, xlen: u32) -> Result<u64> {
    let value = match register {
        Register::F(_) => float_or_integer_word(written, scope)?.into(),
        _ => integer_bits(written.number(scope)?, xlen, written)?,
    };
    let greatest = match register {
        Register::X(0) => 0,
        Register::Fflags => 31,
        Register::Frm => 7,
        _ => u64::MAX,
    };
    if value > greatest {
        return Err(written.at.error(format!("{register} cannot hold {value}")));
    }
    Ok(value)
}

/// A float stands for its bits as a binary32 value.
fn float_or_integer_word(written: &Expression, scope: &Arc<Scope>) -> Result<u32> {
    match written.number(scope)? {
        Number::Float(value) => Ok((value as f32).to_bits()),
        integer => Ok(integer_bits(integer, u32::BITS, written)? as u32),
    }
}

/// A value of this `width` may be written as a signed or as an unsigned number.
fn integer_bits(number: Number, width: u32, written: &Expression) -> Result<u64> {
    let greatest = (1_i128 << width) - 1;
    let signed_or_unsigned = -(1 << (width - 1))..=greatest;
    match number.whole() {
        Some(whole) if signed_or_unsigned.contains(&whole) => Ok((whole & greatest) as u64),
        _ => {
            let error = written.at.error(format!("{number} does not fit {width} bits"));
            Err(error.hint(format!("`wrap(…, {width})` keeps the lowest {width}")))
        }
    }
}
