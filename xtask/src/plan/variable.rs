//! The values that a search may give one variable of a sweep. They are numbered from 0, in rising order.

use crate::input::testset::{Axis, Values, VariableLimit};
use crate::spec::{NUMBERING_SWEEPS, Param};

/// No array has more elements, so no size is larger.
const GREATEST_SIZE: i128 = 1 << 24;
/// So many floats lie between the least and the greatest that a sweep lists.
const FLOAT_STEPS: u64 = 1 << 24;

pub struct Variable {
    pub axis: Axis,
    /// Whether the length of an array depends on the variable.
    pub is_size: bool,
    scale: Scale,
}

#[derive(Debug, PartialEq)]
enum Scale {
    Listed,
    Steps { least: i128, step: i128, count: u64 },
    PowersOfTwo { least: i128, count: u64 },
    Floats { least: f64, greatest: f64 },
}

impl Variable {
    pub fn new(axis: Axis, is_size: bool, limit: VariableLimit) -> Self {
        let keeps_to_list = limit.is_listed || NUMBERING_SWEEPS.contains(&&*axis.name);
        let scale = if keeps_to_list { None } else { Scale::between(&axis.values, is_size, limit) };
        Self { axis, is_size, scale: scale.unwrap_or(Scale::Listed) }
    }

    pub fn count(&self) -> u64 {
        match self.scale {
            Scale::Listed => self.listed_count(),
            Scale::Steps { count, .. } | Scale::PowersOfTwo { count, .. } => count,
            Scale::Floats { .. } => FLOAT_STEPS + 1,
        }
    }

    pub fn listed_count(&self) -> u64 {
        self.axis.values.count().try_into().unwrap_or(u64::MAX)
    }

    /// A number past the last gives the last value.
    pub fn value(&self, number: u64) -> Param {
        let number = number.min(self.count() - 1);
        match self.scale {
            Scale::Listed => self.axis.values.get(number.into()),
            Scale::Steps { least, step, .. } => Param::Integer(least + step * i128::from(number)),
            Scale::PowersOfTwo { least, .. } => Param::Integer(least << number),
            Scale::Floats { least, greatest } => {
                let share = number as f64 / FLOAT_STEPS as f64;
                Param::Float((least * (1.0 - share) + greatest * share).clamp(least, greatest))
            }
        }
    }

    /// The number of the greatest value that does not exceed `value`, or else 0.
    pub fn number_of(&self, value: &Param) -> u64 {
        let number = match (&self.scale, value) {
            (Scale::Steps { least, step, .. }, Param::Integer(value)) => (value - least) / step,
            (Scale::PowersOfTwo { least, .. }, Param::Integer(value)) => (value / least).max(1).ilog2().into(),
            (Scale::Floats { least, greatest }, Param::Float(value)) => {
                ((value - least) / (greatest - least) * FLOAT_STEPS as f64) as i128
            }
            _ => self.axis.values.position(&value.to_string()).unwrap_or(0) as i128,
        };
        number.clamp(0, i128::from(self.count() - 1)) as u64
    }

    pub fn allows(&self, value: &Param) -> bool {
        let is_between = matches!((&self.scale, value), (Scale::Floats { least, greatest }, Param::Float(value))
            if (least..=greatest).contains(&value));
        is_between || self.axis.values.contains(value) || self.value(self.number_of(value)) == *value
    }

    /// The least and the greatest value of a sweep of integers.
    pub fn listed_ends(&self) -> Option<(i128, i128)> {
        let integers = telling_integers(&self.axis.values)?;
        Some((*integers.iter().min()?, *integers.iter().max()?))
    }

    /// The number of the greatest value that the sweep lists.
    pub fn last_listed_number(&self) -> u64 {
        match (&self.scale, self.listed_ends()) {
            (Scale::Steps { .. } | Scale::PowersOfTwo { .. }, Some((_, greatest))) => {
                self.number_of(&Param::Integer(greatest))
            }
            _ => self.count() - 1,
        }
    }

    /// At most `most` of the listed values, spread evenly. Integers come in rising order.
    pub fn some_listed(&self, most: u64) -> Vec<Param> {
        let total = self.axis.values.count();
        let count = total.min(most.into());
        let mut values: Vec<Param> =
            (0..count).map(|index| self.axis.values.get(index * (total - 1) / (count - 1).max(1))).collect();
        values.sort_by_key(|value| if let Param::Integer(integer) = value { *integer } else { 0 });
        values
    }

    /// Whether the variable skips the integers between its values.
    pub fn has_pattern(&self) -> bool {
        matches!(self.scale, Scale::PowersOfTwo { .. } | Scale::Steps { step: 2.., .. })
    }

    /// Whether each value is twice the one before.
    pub fn doubles(&self) -> bool {
        matches!(self.scale, Scale::PowersOfTwo { .. })
    }
}

/// All the values of a list of integers. Of a range, the first three and the last tell as much as all.
fn telling_integers(values: &Values) -> Option<Vec<i128>> {
    let indices: Vec<u128> = match values {
        Values::List(_) => (0..values.count()).collect(),
        Values::Range { count, .. } => (0..(*count).min(3)).chain([count - 1]).collect(),
    };
    let integer = |index: u128| match values.get(index) {
        Param::Integer(integer) if integer.unsigned_abs() <= u64::MAX.into() => Some(integer),
        _ => None,
    };
    indices.into_iter().map(integer).collect()
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { greatest_common_divisor(b, a % b) }
}

impl Scale {
    /// Gives nothing where no value but the listed ones will do.
    fn between(values: &Values, is_size: bool, limit: VariableLimit) -> Option<Self> {
        let Some(listed) = telling_integers(values) else { return Self::of_floats(values) };
        let greatest_listed = *listed.iter().max()?;
        let from = limit.from.unwrap_or(*listed.iter().min()?);
        let to = limit.to.unwrap_or(if is_size { GREATEST_SIZE.max(greatest_listed) } else { greatest_listed });

        if limit.step.is_none() && listed.iter().all(|&value| value > 0 && value.count_ones() == 1) {
            let least = (from.max(1) as u128).next_power_of_two() as i128;
            return (least <= to).then(|| Self::PowersOfTwo { least, count: u64::from((to / least).ilog2()) + 1 });
        }
        // The 15 of `shift = [0, 15]` is an end, and no factor.
        let has_factor = is_size || listed.iter().any(|&value| value != 0 && value != greatest_listed);
        let factor = if has_factor { listed.iter().copied().fold(0, greatest_common_divisor).max(1) } else { 1 };
        let (least, step) = match limit.step {
            Some(step) => (from, step),
            None => (from + (-from).rem_euclid(factor), factor),
        };
        (least <= to).then(|| Self::Steps {
            least,
            step,
            count: ((to - least) / step + 1).try_into().unwrap_or(u64::MAX),
        })
    }

    fn of_floats(values: &Values) -> Option<Self> {
        let Values::List(values) = values else { return None };
        let float = |value: &Param| match value {
            Param::Float(float) if float.is_finite() => Some(*float),
            _ => None,
        };
        let floats: Vec<f64> = values.iter().map(float).collect::<Option<_>>()?;
        let least = floats.iter().copied().reduce(f64::min)?;
        let greatest = floats.iter().copied().reduce(f64::max)?;
        (least < greatest).then_some(Self::Floats { least, greatest })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::text;

    /// Gives the first values, and the last.
    fn check(listed: &str, is_size: bool, limit: VariableLimit) -> String {
        let values = Values::List(listed.split(' ').map(Param::parse).collect());
        let variable = Variable::new(Axis { name: "n".into(), values }, is_size, limit);
        for number in 0..variable.count().min(50) {
            assert!(variable.allows(&variable.value(number)));
        }
        let first = (0..variable.count().min(4)).map(|number| variable.value(number));
        format!("{} to {}", text::join(first, " "), variable.value(u64::MAX))
    }

    #[test]
    fn sizes_go_above_the_list_and_keep_its_pattern() {
        let size = |listed| check(listed, true, VariableLimit::default());
        assert_eq!(size("7 3 16"), "3 4 5 6 to 16777216");
        assert_eq!(size("8 64 16"), "8 16 32 64 to 16777216");
        assert_eq!(size("0 24 36"), "0 12 24 36 to 16777212");
    }

    #[test]
    fn other_variables_stay_between_their_ends() {
        let other = |listed| check(listed, false, VariableLimit::default());
        assert_eq!(other("0 15"), "0 1 2 3 to 15");
        assert_eq!(other("-6 0 9"), "-6 -3 0 3 to 9");
        assert_eq!(other("1 8"), "1 2 4 8 to 8");
        assert_eq!(other("5"), "5 to 5");
        assert_eq!(other("up down"), "up down to down");
        assert!(other("0.5 2.0").ends_with("to 2.0"));
    }

    #[test]
    fn a_limit_narrows_or_widens() {
        let within = |from, to, step| VariableLimit { is_listed: false, from, to, step };
        assert_eq!(check("8 64", true, within(Some(3), Some(100), None)), "4 8 16 32 to 64");
        assert_eq!(check("8 64", true, within(None, Some(100), Some(1))), "8 9 10 11 to 100");
        assert_eq!(check("6 9", true, within(Some(1), Some(20), None)), "3 6 9 12 to 18");
        assert_eq!(check("6 9", true, within(None, Some(2), None)), "6 9 to 9");
        assert_eq!(check("9 1", true, VariableLimit { is_listed: true, ..Default::default() }), "9 1 to 1");
    }
}
