//! P: the absolute values of all additions in a sum, added up, in the worst of the `normal` orders.

use super::dyadic::Dyadic;

/// What bounds are computed in.
pub trait Real: Clone + Default {
    fn of(value: f64) -> Self;
    fn plus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    fn abs(&self) -> Self;
    fn is_below(&self, other: &Self) -> bool;

    fn larger(self, other: Self) -> Self {
        if self.is_below(&other) { other } else { self }
    }
}

impl Real for f64 {
    fn of(value: f64) -> Self {
        value
    }

    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn abs(&self) -> Self {
        f64::abs(*self)
    }

    fn is_below(&self, other: &Self) -> bool {
        self < other
    }
}

impl Real for Dyadic {
    fn of(value: f64) -> Self {
        Self::of(value)
    }

    fn plus(&self, other: &Self) -> Self {
        self.plus(other)
    }

    fn times(&self, other: &Self) -> Self {
        self.times(other)
    }

    fn abs(&self) -> Self {
        self.abs()
    }

    fn is_below(&self, other: &Self) -> bool {
        self.compare(other).is_lt()
    }
}

/// A value and the P of the additions that made it. `None` is the sum of nothing, and adding that is no addition.
type Partial<T> = Option<(T, T)>;

#[inline]
fn join<T: Real>(left: &Partial<T>, right: &Partial<T>) -> Partial<T> {
    match (left, right) {
        (Some((a, cost_a)), Some((b, cost_b))) => {
            let sum = a.plus(b);
            let cost = cost_a.plus(cost_b).plus(&sum.abs());
            Some((sum, cost))
        }
        _ => left.clone().or(right.clone()),
    }
}

#[inline]
fn extend<'a, T: Real + 'a>(start: &Partial<T>, terms: impl IntoIterator<Item = &'a T>) -> Partial<T> {
    let mut terms = terms.into_iter();
    let (mut sum, mut cost) = start.clone().or_else(|| Some((terms.next()?.clone(), T::default())))?;
    for term in terms {
        sum = sum.plus(term);
        cost = cost.plus(&sum.abs());
    }
    Some((sum, cost))
}

fn joins<T: Real>(lanes: &[Partial<T>; 4]) -> [Partial<T>; 3] {
    let [a, b, c, d] = lanes;
    let first = join(a, b);
    [join(&join(&first, c), d), join(&first, &join(c, d)), join(&join(a, c), &join(b, d))]
}

pub fn worst_cost<T: Real>(terms: &[T]) -> T {
    let mut worst = T::default();
    let mut consider = |sum: Partial<T>| worst = sum.map_or(worst.clone(), |(_, cost)| cost.larger(worst.clone()));
    consider(extend(&None, terms));
    for width in [2, 4] {
        let (whole, left_over) = terms.split_at(terms.len() / width * width);
        let lane = |lane: usize| extend(&None, whole.iter().skip(lane).step_by(width));
        let lanes: [Partial<T>; 4] = std::array::from_fn(|at| if at < width { lane(at) } else { None });
        let going_round = std::array::from_fn(|at| extend(&lanes[at], left_over.get(at)));
        let in_first = std::array::from_fn(|at| extend(&lanes[at], left_over.iter().filter(|_| at == 0)));
        joins(&lanes).iter().for_each(|joined| consider(extend(joined, left_over)));
        joins(&going_round).into_iter().chain(joins(&in_first)).for_each(&mut consider);
        // A group of four is summed from left to right, or in two pairs.
        for pair in [width, 2].into_iter().take(width / 2) {
            let group = |group: &[T]| join(&extend(&None, &group[..pair]), &extend(&None, &group[pair..]));
            let groups = whole.chunks_exact(width).fold(None, |sum, next| join(&sum, &group(next)));
            consider(extend(&groups, left_over));
            consider(join(&groups, &extend(&None, left_over)));
        }
    }
    worst
}
