//! Changes values as little as it takes for them to satisfy their argument's constraints.
//!
//! Values that satisfy the constraints stay as they are. So a corner or a search may make up any values, and what has
//! been through here once can be stored and replayed.

use super::matrix::Matrix;
use crate::spec::{Constraints, Element, Number, Property};

/// `value_of` gives the value of the scalar with some index, on which a range may depend.
pub fn constrain(constraints: &Constraints, element: Element, value_of: impl Fn(usize) -> Number, bytes: &mut [u8]) {
    let [low, high] = constraints.ranks(element, value_of);
    let mut ranks: Vec<i128> = element.load_all(bytes).map(|bits| fold(element, bits, low, high)).collect();
    if constraints.properties.iter().any(|property| property.is_of_matrix()) {
        Matrix::new(element, &mut ranks, low, high).constrain(constraints);
    } else {
        constrain_list(constraints, &mut ranks, low, high);
    }
    for (index, rank) in ranks.into_iter().enumerate() {
        element.store(bytes, index, element.at_rank(rank));
    }
}

/// Gives the rank of a value within the range. A value outside wraps around, so that not all of them land on the ends.
fn fold(element: Element, bits: u64, low: i128, high: i128) -> i128 {
    let rank = element.rank(bits);
    if (low..=high).contains(&rank) {
        return rank;
    }
    if !element.is_float() {
        return low + (rank - low).rem_euclid(high - low + 1);
    }
    let [least, greatest] = [low, high].map(|end| element.to_f64(element.at_rank(end)));
    let folded = least + (element.to_f64(bits) - least).rem_euclid(greatest - least);
    if folded.is_finite() { element.rank(element.nearest(folded)).clamp(low, high) } else { low }
}

fn constrain_list(constraints: &Constraints, ranks: &mut [i128], low: i128, high: i128) {
    let skips_zero = constraints.has(Property::NonZero) && (low..=high).contains(&0);
    if skips_zero {
        // The float next to zero would overflow any division.
        let substitute = if high > 0 { high } else { low };
        ranks.iter_mut().filter(|rank| **rank == 0).for_each(|rank| *rank = substitute);
    }
    if constraints.has(Property::Distinct) || constraints.has(Property::Permutation) {
        // While zero is taken out, the positive values move down by one.
        let hole = i128::from(skips_zero);
        ranks.iter_mut().filter(|rank| **rank > 0).for_each(|rank| *rank -= hole);
        spread_out(ranks, high - hole);
        ranks.iter_mut().filter(|rank| **rank >= 0).for_each(|rank| *rank += hole);
    }
    if constraints.has(Property::Sorted) {
        ranks.sort_unstable();
    } else if constraints.has(Property::Descending) {
        ranks.sort_unstable_by(|a, b| b.cmp(a));
    }
}

/// Moves equal values apart, keeps the order of the others, and lets none rise above `high`.
fn spread_out(ranks: &mut [i128], high: i128) {
    let mut rising: Vec<usize> = (0..ranks.len()).collect();
    rising.sort_by_key(|&index| ranks[index]);
    for &[below, index] in rising.array_windows() {
        ranks[index] = ranks[index].max(ranks[below] + 1);
    }
    for (above, &index) in rising.iter().rev().enumerate() {
        ranks[index] = ranks[index].min(high - above as i128);
    }
}

#[cfg(test)]
mod tests;
