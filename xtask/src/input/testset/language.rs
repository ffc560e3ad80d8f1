//! The language of expressions in testsets: minijinja's, with functions for bits and a limit on the work.

use std::sync::LazyLock;

use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, UndefinedBehavior, Value, filters};

/// The most steps that one evaluation may take.
pub const MAX_STEPS: u64 = 100_000;

/// A scope may give `wrap` another usual width than 32 under this name, which no variable can have.
pub const USUAL_WIDTH: &str = "usual width";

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
    add_functions(&mut language);
    limit_list_filters(&mut language);
    language
});

pub fn is_function(name: &str) -> bool {
    LANGUAGE.globals().any(|(known, _)| known == name)
}

fn add_functions(language: &mut Environment<'static>) {
    language.add_function("min", |values| extreme(values, Ord::min));
    language.add_function("max", |values| extreme(values, Ord::max));
    language.add_function("abs", filters::abs);
    language.add_function("shl", shift_left);
    language.add_function("shr", |value: i128, by: u32| value >> by.min(127));
    language.add_function("band", |a: i128, b: i128| a & b);
    language.add_function("bor", |a: i128, b: i128| a | b);
    language.add_function("bxor", |a: i128, b: i128| a ^ b);
    language.add_function("sext", sign_extend);
    language.add_function("wrap", lowest_bits);
}

/// `[0] * n` costs one step however long the list is, and so would a filter that walks the list. Therefore each such
/// filter is replaced by one that refuses a list longer than the limit.
fn limit_list_filters(language: &mut Environment<'static>) {
    macro_rules! limit {
        ($($name:ident),*) => {$(
            limit_filter(language, stringify!($name), Value::from_function(filters::$name));
        )*};
    }
    limit!(sum, list, sort, join, min, max, unique, reverse, select, reject, map, last, batch, slice, string);
}

fn limit_filter(language: &mut Environment<'static>, name: &'static str, filter: Value) {
    language.add_filter(name, move |state: &mut State, Rest(args): Rest<ValueOrKwargs>| {
        let args: Vec<Value> = args.into_iter().map(Value::from).collect();
        let longest = args.iter().filter_map(Value::len).max().unwrap_or(0);
        if longest as u64 > MAX_STEPS {
            return Err(ErrorKind::OutOfFuel.into());
        }
        filter.call(state, &args)
    });
}

/// `min` and `max` take either several numbers, or one list of numbers.
fn extreme(Rest(args): Rest<Value>, pick: fn(Value, Value) -> Value) -> Result<Value, Error> {
    let values = match &args[..] {
        [list] => list.try_iter()?.take(MAX_STEPS as usize).collect(),
        _ => args,
    };
    if !values.iter().all(Value::is_number) {
        return Err(invalid("min and max take numbers"));
    }
    values.into_iter().reduce(pick).ok_or_else(|| invalid("min and max need at least one value"))
}

fn shift_left(value: i128, by: u32) -> Result<i128, Error> {
    let shifted = 2i128.checked_pow(by).and_then(|factor| value.checked_mul(factor));
    shifted.ok_or_else(|| invalid("shl overflows"))
}

fn sign_extend(value: i128, bits: u32) -> Result<i128, Error> {
    check_width(bits)?;
    let unused_bits = i128::BITS - bits;
    Ok((value << unused_bits) >> unused_bits)
}

fn lowest_bits(state: &State, value: i128, bits: Option<u32>) -> Result<i128, Error> {
    let usual_bits = state.lookup(USUAL_WIDTH).and_then(|bits| bits.try_into().ok());
    let bits = bits.or(usual_bits).unwrap_or(32);
    check_width(bits)?;
    Ok(value & ((1 << bits) - 1))
}

fn check_width(bits: u32) -> Result<(), Error> {
    if (1..=126).contains(&bits) { Ok(()) } else { Err(invalid(format!("{bits} is not a width in bits"))) }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}
