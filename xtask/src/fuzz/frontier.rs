//! Grows each size step by step, so that a search learns what a large run costs before it makes one.

use std::sync::Arc;

use super::cost::CostModel;
use super::space::{Refusal, Shape, Space, with_value};
use crate::spec::{Param, Point};

/// A size grows fourfold while its runs cost less than one part in this many of the limit, and otherwise twofold.
const CHEAP_DIVISOR: u64 = 200;
/// One step looks at no more points than this.
const MOST_LOOKS: usize = 24;
/// A step passes over so many values that a condition rules out, such as those that are no multiple of 64.
const MOST_RULED_OUT: usize = 64;
/// Several sizes also grow together, from this value on.
const LEAST_TOGETHER: i128 = 16;

/// How far one size has grown. Its values are given by their numbers.
struct Reach {
    position: usize,
    reached: u64,
    /// The least value that is known not to fit.
    wall: u64,
    /// The least value that is known to cost too much, and the limit of costs under which it did.
    too_costly: Option<(u64, u64)>,
    is_cheap: bool,
}

pub struct Frontier {
    /// While one size grows, the others have the values of this point.
    base: Point,
    reaches: Vec<Reach>,
    turn: usize,
    /// The value that all sizes have reached together. It is absent once they fit no more.
    together: Option<i128>,
}

impl Frontier {
    pub fn new(space: &Space<'_>, base: Point) -> Self {
        let sizes = space.variables.iter().enumerate().filter(|(_, variable)| variable.is_size);
        let reach = |(position, variable): (usize, &crate::plan::Variable)| Reach {
            position,
            reached: variable.last_listed_number(),
            wall: variable.count(),
            too_costly: None,
            is_cheap: false,
        };
        Self { base, reaches: sizes.map(reach).collect(), turn: 0, together: Some(LEAST_TOGETHER) }
    }

    /// The number of the greatest value that the variable at `position` may be given so far.
    pub fn reached(&self, position: usize) -> Option<u64> {
        self.reaches.iter().find(|reach| reach.position == position).map(|reach| reach.reached)
    }

    /// The next larger shape, unless no size can grow now.
    pub fn advance(&mut self, space: &Space<'_>, model: &CostModel) -> Option<Arc<Shape>> {
        (0..=self.reaches.len()).find_map(|_| self.take_turn(space, model))
    }

    /// Each size has a turn of its own, and then all have one together.
    fn take_turn(&mut self, space: &Space<'_>, model: &CostModel) -> Option<Arc<Shape>> {
        self.turn += 1;
        let count = self.reaches.len();
        let index = self.turn.checked_rem(count + usize::from(count > 1))?;
        match self.reaches.get_mut(index) {
            Some(reach) => reach.advance(space, model, &self.base),
            None => self.advance_together(space, model),
        }
    }

    /// Doubles all sizes at once, since one size may be able to grow only as far as another has.
    fn advance_together(&mut self, space: &Space<'_>, model: &CostModel) -> Option<Arc<Shape>> {
        let value = 2 * self.together.filter(|&reached| reached < i128::from(u32::MAX))?;
        // A condition may want the sizes equal, rising or falling.
        let shapes = [0, 1, -1].map(|slope| space.shape(&self.with_sizes_near(space, value, slope)));
        let Some(shape) = shapes.iter().flatten().next().cloned() else {
            let is_ruled_out = shapes.iter().all(|shape| matches!(shape, Err(Refusal::RuledOut)));
            self.together = is_ruled_out.then_some(value);
            return None;
        };
        if model.is_large(&shape) && model.cost(&shape, None) > model.most_cost() {
            return None;
        }
        self.together = Some(value);
        for reach in &mut self.reaches {
            let number = space.variables[reach.position].number_of(&shape.point.0[reach.position].1);
            reach.reached = reach.reached.max(number);
        }
        Some(shape)
    }

    /// The base point with each size at `value`, or with a `slope` some eighths of that above it.
    fn with_sizes_near(&self, space: &Space<'_>, value: i128, slope: i128) -> Point {
        let mut point = self.base.clone();
        let last = self.reaches.len() as i128 - 1;
        for (reach, rank) in self.reaches.iter().zip(0..) {
            let eighths = if slope < 0 { last - rank } else { slope * rank };
            let variable = &space.variables[reach.position];
            let wanted = Param::Integer(value + eighths * value / 8);
            point.0[reach.position].1 = variable.value(variable.number_of(&wanted));
        }
        point
    }
}

impl Reach {
    fn advance(&mut self, space: &Space<'_>, model: &CostModel, base: &Point) -> Option<Arc<Shape>> {
        let variable = &space.variables[self.position];
        self.too_costly.take_if(|(_, limit)| model.most_cost() > *limit * 2);
        let factor: u64 = if self.is_cheap { 4 } else { 2 };
        let mut wanted = if variable.doubles() { self.reached + factor / 2 } else { (self.reached + 1) * factor };
        // The largest shape that fits is found by bisection, and only that one is run.
        let mut largest = None;
        for _ in 0..MOST_LOOKS {
            let bound = self.too_costly.map_or(self.wall, |(number, _)| number.min(self.wall));
            let is_bisecting = wanted >= bound;
            let number = if is_bisecting { self.reached.midpoint(bound) } else { wanted };
            if number <= self.reached {
                break;
            }
            let point_at = |number: u64| with_value(base, self.position, variable.value(number));
            let is_allowed = |&number: &u64| !space.rules_out(&point_at(number));
            let number = (number..bound).take(MOST_RULED_OUT).find(is_allowed).unwrap_or(number);
            match space.shape(&point_at(number)) {
                Ok(shape) if model.is_large(&shape) && model.cost(&shape, None) > model.most_cost() => {
                    self.too_costly = Some((number, model.most_cost()));
                }
                Ok(shape) => {
                    self.reached = number;
                    self.is_cheap = model.cost(&shape, None) < model.most_cost() / CHEAP_DIVISOR;
                    largest = Some(shape);
                }
                // With other values of the other variables, the condition may hold.
                Err(Refusal::RuledOut) => self.reached = number,
                Err(Refusal::Unfit) => self.wall = number,
            }
            wanted = if self.reached >= wanted { break } else { u64::MAX };
        }
        largest
    }
}
