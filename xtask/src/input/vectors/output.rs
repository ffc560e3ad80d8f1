//! Reads one output of a golden vector, and turns its `low`, `high` and flags into an interval for each element.

use std::sync::Arc;

use serde_json::Value;

use super::Result;
use super::fields::{FieldPath, check_count, element_count, element_named, hex_words, parse};
use super::format::{self, MayBe};
use super::model::VectorOutput;
use crate::spec::{Element, Interval, Stored};

/// An output without a `name` is ExactRef's, whose fields lie in the vector itself.
pub fn read(name: Option<&str>, value: &Value) -> Result<VectorOutput> {
    let mut path = FieldPath::default();
    if let Some(name) = name {
        path = path.join("outputs").join(name);
    }
    let written: format::Output = parse(value, &path)?;
    let element = element_named(&written.dtype, &path)?;
    let count = written.shape.as_deref().map_or(written.reference.len(), element_count);

    let nominal = hex_words(&written.reference, count, element, &path.join("reference"))?;
    let low = hex_words(&written.low, count, element, &path.join("low"))?;
    let high = hex_words(&written.high, count, element, &path.join("high"))?;
    let may_be = checked_flags(written.may_be, count, &path.join("may_be"))?;
    let modulo_bits = written.modulo_bits.unwrap_or_else(|| vec![0; count]);
    check_count(&modulo_bits, count, &path.join("modulo_bits"))?;

    let mut bounds = Vec::with_capacity(count);
    for index in 0..count {
        let interval = Interval {
            plus_inf: may_be.plus_inf[index],
            minus_inf: may_be.minus_inf[index],
            nan: may_be.nan[index],
            ..numbers_between(low[index], high[index], modulo_bits[index], element)
        };
        if admits_nothing(&interval, element) {
            let low = path.join("low");
            return Err(format!("`{low}[{index}]` is above `high[{index}]` and no flag is set, so it admits nothing"));
        }
        bounds.push(interval);
    }

    let mut initial = None;
    if let Some(words) = &written.initial {
        let bits = hex_words(words, words.len(), element, &path.join("initial"))?;
        initial = Some(element.pack(&bits).into());
    }
    let stored = Stored {
        nominal: element.pack(&nominal),
        bounds,
        unwritten: written.unwritten,
        signed_zeros: written.signed_zeros,
        tolerance: written.tolerance.unwrap_or_default(),
    };
    Ok(VectorOutput { name: name.map(str::to_owned), element, stored: Arc::new(stored), initial })
}

/// Gives `count` of each flag. Without `may_be`, no flag is set.
fn checked_flags(written: Option<MayBe>, count: usize, path: &FieldPath) -> Result<MayBe> {
    let Some(flags) = written else {
        return Ok(MayBe { plus_inf: vec![false; count], minus_inf: vec![false; count], nan: vec![false; count] });
    };
    check_count(&flags.plus_inf, count, &path.join("+inf"))?;
    check_count(&flags.minus_inf, count, &path.join("-inf"))?;
    check_count(&flags.nan, count, &path.join("nan"))?;
    Ok(flags)
}

/// The finite values from the bits `low` to the bits `high`.
fn numbers_between(low: u64, high: u64, modulo_bits: u8, element: Element) -> Interval {
    let low = element.rank(low);
    let high = element.rank(high);
    if modulo_bits > 0 && !element.is_float() {
        // Such an interval may wrap around the end of the type, so that `high` is the smaller number.
        let width = (high - low).rem_euclid(1 << element.bits());
        return Interval { modulo_bits: modulo_bits.min(64), ..Interval::between(low, low + width) };
    }
    let (least, greatest) = element.ranks();
    let is_nan = |rank: i128| rank.abs() > greatest + 1;
    if is_nan(low) || is_nan(high) {
        // No number lies next to a NaN.
        return Interval::EMPTY;
    }
    Interval::between(low.max(least), high.min(greatest))
}

fn admits_nothing(interval: &Interval, element: Element) -> bool {
    let admits_a_special = element.is_float() && (interval.plus_inf || interval.minus_inf || interval.nan);
    !interval.has_finite_values() && !admits_a_special
}
