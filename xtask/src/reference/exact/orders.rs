//! Finds P, the cost of a sum in the worst of the `normal` orders of summation. docs/references.md lists the orders.
//!
//! The cost of one order is the sum of the absolute results of all its additions. Each addition may be rounded by u
//! times its result, so u times the cost bounds the error.

use super::real::Real;

/// A sum of some of the terms, with the cost of the additions that made it.
#[derive(Clone)]
struct Summed<T> {
    value: T,
    cost: T,
}

/// `None` is the sum of no terms. Adding that sum is no addition, and costs nothing.
type Partial<T> = Option<Summed<T>>;

const MOST_LANES: usize = 4;

pub fn worst_cost<T: Real>(terms: &[T]) -> T {
    let mut worst = T::default();
    let mut consider = |order: Partial<T>| {
        if let Some(summed) = order
            && worst.is_below(&summed.cost)
        {
            worst = summed.cost;
        }
    };
    consider(in_turn(terms));
    for width in [2, MOST_LANES] {
        let (whole_rounds, leftovers) = terms.split_at(terms.len() / width * width);
        in_lanes(whole_rounds, leftovers, width, &mut consider);
        in_groups(whole_rounds, leftovers, width, &mut consider);
    }
    worst
}

/// The orders in which term k goes to lane k modulo `width`, and the lanes are joined at the end.
fn in_lanes<T: Real>(whole_rounds: &[T], leftovers: &[T], width: usize, consider: &mut impl FnMut(Partial<T>)) {
    let mut lanes: [Partial<T>; MOST_LANES] = Default::default();
    for (index, lane) in lanes.iter_mut().enumerate().take(width) {
        *lane = in_turn(whole_rounds.iter().skip(index).step_by(width));
    }
    let leftovers_going_round = std::array::from_fn(|index| extend(&lanes[index], leftovers.get(index)));
    let mut leftovers_in_first = lanes.clone();
    leftovers_in_first[0] = extend(&lanes[0], leftovers);

    for joined in ways_to_join(&lanes) {
        consider(extend(&joined, leftovers));
    }
    for lanes in [leftovers_going_round, leftovers_in_first] {
        for joined in ways_to_join(&lanes) {
            consider(joined);
        }
    }
}

/// The orders in which each group of `width` neighbours is summed, and then added to one accumulator.
fn in_groups<T: Real>(whole_rounds: &[T], leftovers: &[T], width: usize, consider: &mut impl FnMut(Partial<T>)) {
    // A group is summed in turn. A group of four may also be summed as two pairs.
    let first_parts: &[usize] = if width == 4 { &[4, 2] } else { &[width] };
    for &first_part in first_parts {
        let mut accumulator = None;
        for group in whole_rounds.chunks_exact(width) {
            let (first, second) = group.split_at(first_part);
            accumulator = join(&accumulator, &join(&in_turn(first), &in_turn(second)));
        }
        consider(extend(&accumulator, leftovers));
        consider(join(&accumulator, &in_turn(leftovers)));
    }
}

fn ways_to_join<T: Real>(lanes: &[Partial<T>; MOST_LANES]) -> [Partial<T>; 3] {
    let [a, b, c, d] = lanes;
    let first_two = join(a, b);
    let left_to_right = join(&join(&first_two, c), d);
    let neighbours = join(&first_two, &join(c, d));
    let alternating = join(&join(a, c), &join(b, d));
    [left_to_right, neighbours, alternating]
}

#[inline]
fn join<T: Real>(left: &Partial<T>, right: &Partial<T>) -> Partial<T> {
    match (left, right) {
        (Some(left), Some(right)) => {
            let value = left.value.plus(&right.value);
            let cost = left.cost.plus(&right.cost).plus(&value.abs());
            Some(Summed { value, cost })
        }
        (Some(only), None) | (None, Some(only)) => Some(only.clone()),
        (None, None) => None,
    }
}

/// Sums the terms from left to right.
#[inline]
fn in_turn<'a, T: Real + 'a>(terms: impl IntoIterator<Item = &'a T>) -> Partial<T> {
    extend(&None, terms)
}

/// Adds the terms to `start`, from left to right.
#[inline]
fn extend<'a, T: Real + 'a>(start: &Partial<T>, terms: impl IntoIterator<Item = &'a T>) -> Partial<T> {
    let mut terms = terms.into_iter();
    let mut summed = match start {
        Some(start) => start.clone(),
        None => Summed { value: terms.next()?.clone(), cost: T::default() },
    };
    for term in terms {
        summed.value = summed.value.plus(term);
        summed.cost = summed.cost.plus(&summed.value.abs());
    }
    Some(summed)
}
