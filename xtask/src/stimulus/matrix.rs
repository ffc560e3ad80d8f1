//! Gives a square matrix its properties.
//!
//! A matrix is made well-conditioned by giving each row and each column one element that outweighs all its others. With
//! the shares below, its condition number is then at most (1 + 0.4) / (0.5 - 0.4) = 14.

use crate::spec::{Constraints, Element, Property};

/// A dominant element has at least this share of the range's largest magnitude.
const DOMINANT_SHARE: f64 = 0.5;
/// The other elements of its row, and those of its column, add up to at most this share.
const OTHERS_SHARE: f64 = 0.4;
/// Scaling aims this far below its limit, so that rounding does not leave a sum above the limit.
const SCALING_MARGIN: f64 = 0.99;

/// A row-major matrix, whose elements are ranks.
pub struct Matrix<'a> {
    element: Element,
    side: usize,
    ranks: &'a mut [i128],
    /// The ends of the range, which holds zero and some positive value.
    low: f64,
    high: f64,
}

impl<'a> Matrix<'a> {
    pub fn new(element: Element, ranks: &'a mut [i128], low: i128, high: i128) -> Self {
        let [low, high] = [low, high].map(|end| element.to_f64(element.at_rank(end)));
        Self { element, side: ranks.len().isqrt(), ranks, low, high }
    }

    pub fn constrain(&mut self, constraints: &Constraints) {
        let is_positive_definite = constraints.has(Property::PositiveDefinite);
        let is_symmetric = is_positive_definite || constraints.has(Property::Symmetric);
        let is_upper = constraints.has(Property::UpperTriangular);
        let is_lower = constraints.has(Property::LowerTriangular);
        for row in 0..self.side {
            for column in 0..row {
                let below = row * self.side + column;
                let above = column * self.side + row;
                if is_lower || (is_upper && is_symmetric) {
                    self.ranks[above] = 0;
                }
                if is_upper {
                    self.ranks[below] = 0;
                } else if is_symmetric {
                    self.ranks[below] = self.ranks[above];
                }
            }
        }
        if is_positive_definite || constraints.has(Property::WellConditioned) {
            // With its dominant elements off the diagonal, a matrix needs pivoting.
            let shift = if is_symmetric || is_upper || is_lower { 0 } else { self.heaviest_diagonal() };
            self.raise_diagonal(shift, is_positive_definite);
            self.lower_others(shift);
        }
    }

    fn value(&self, row: usize, column: usize) -> f64 {
        self.element.to_f64(self.element.at_rank(self.ranks[row * self.side + column]))
    }

    fn set(&mut self, row: usize, column: usize, value: f64) {
        self.ranks[row * self.side + column] = self.element.rank(self.element.nearest(value));
    }

    /// Of the diagonals that start in the first row and wrap around, the column of that with the largest magnitudes.
    fn heaviest_diagonal(&self) -> usize {
        let weight = |shift: usize| -> f64 {
            (0..self.side).map(|row| self.value(row, (row + shift) % self.side).abs() / self.high).sum()
        };
        (0..self.side).rev().max_by(|&a, &b| weight(a).total_cmp(&weight(b))).unwrap_or(0)
    }

    fn raise_diagonal(&mut self, shift: usize, must_be_positive: bool) {
        let half = DOMINANT_SHARE * self.high;
        let least = if self.element.is_float() { half } else { half.ceil() };
        for row in 0..self.side {
            let column = (row + shift) % self.side;
            let value = self.value(row, column);
            let magnitude = if value.abs() < least { least + value.abs() } else { value.abs() }.min(self.high);
            let stays_negative = value < 0.0 && !must_be_positive && -magnitude >= self.low;
            self.set(row, column, if stays_negative { -magnitude } else { magnitude });
        }
    }

    /// All the other elements shrink by one factor, which keeps a matrix symmetric.
    fn lower_others(&mut self, shift: usize) {
        let side = self.side;
        let places = (0..side * side).map(|at| (at / side, at % side));
        let others: Vec<(usize, usize)> = places.filter(|(row, column)| *column != (row + shift) % side).collect();
        let mut shares = vec![0.0; 2 * side];
        for &(row, column) in &others {
            let share = self.value(row, column).abs() / self.high;
            shares[row] += share;
            shares[side + column] += share;
        }
        let largest = shares.into_iter().fold(0.0, f64::max);
        if largest <= OTHERS_SHARE {
            return;
        }
        for (row, column) in others {
            let scaled = self.value(row, column) * (SCALING_MARGIN * OTHERS_SHARE / largest);
            self.set(row, column, if self.element.is_float() { scaled } else { scaled.trunc() });
        }
    }
}
