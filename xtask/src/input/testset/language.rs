//! minijinja as testsets have it: our functions, and a limit on its work.

use std::sync::LazyLock;

use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, UndefinedBehavior, Value, filters};

/// The most steps that one evaluation may take.
pub const MAX_STEPS: u64 = 100_000;

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}

fn width(bits: u32) -> Result<u32, Error> {
    if (1..=126).contains(&bits) { Ok(bits) } else { Err(invalid(format!("{bits} is not a width in bits"))) }
}

fn extreme(Rest(values): Rest<Value>, pick: fn(Value, Value) -> Value) -> Result<Value, Error> {
    let values = if let [list] = &values[..] { list.try_iter()?.take(MAX_STEPS as usize).collect() } else { values };
    if !values.iter().all(Value::is_number) {
        return Err(invalid("min and max take numbers"));
    }
    values.into_iter().reduce(pick).ok_or_else(|| invalid("min and max need at least one value"))
}

pub static LANGUAGE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut language = Environment::new();
    language.set_undefined_behavior(UndefinedBehavior::Strict);
    language.set_debug(false);
    language.set_fuel(Some(MAX_STEPS));
    // C spells booleans in lower case.
    language.set_formatter(|out, _, value| {
        match value.kind() {
            ValueKind::Bool => write!(out, "{}", value.is_true())?,
            _ => write!(out, "{value}")?,
        }
        Ok(())
    });
    language.add_function("min", |values| extreme(values, Ord::min));
    language.add_function("max", |values| extreme(values, Ord::max));
    language.add_function("abs", minijinja::filters::abs);
    language.add_function("shl", |value: i128, by: u32| {
        2i128.checked_pow(by).and_then(|factor| value.checked_mul(factor)).ok_or_else(|| invalid("shl overflows"))
    });
    language.add_function("shr", |value: i128, by: u32| value >> by.min(127));
    language.add_function("band", |a: i128, b: i128| a & b);
    language.add_function("bor", |a: i128, b: i128| a | b);
    language.add_function("bxor", |a: i128, b: i128| a ^ b);
    language
        .add_function("sext", |value: i128, bits: u32| width(bits).map(|bits| value << (128 - bits) >> (128 - bits)));
    language.add_function("wrap", |value: i128, bits: Option<u32>| {
        width(bits.unwrap_or(32)).map(|bits| value & ((1 << bits) - 1))
    });
    // `[0] * n` costs one step however long it is, and so would a filter that walks it.
    macro_rules! bounded {
        ($($name:ident),*) => {$(
            let filter = Value::from_function(filters::$name);
            language.add_filter(stringify!($name), move |state: &mut State, Rest(args): Rest<ValueOrKwargs>| {
                let args: Vec<Value> = args.into_iter().map(Value::from).collect();
                match args.iter().filter_map(Value::len).max() {
                    Some(len) if len as u64 > MAX_STEPS => Err(ErrorKind::OutOfFuel.into()),
                    _ => filter.call(state, &args),
                }
            });
        )*};
    }
    bounded!(sum, list, sort, join, min, max, unique, reverse, select, reject, map, last, batch, slice, string);
    language
});
