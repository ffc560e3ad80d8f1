//! Grows each size step by step, so that a search learns what a large run costs before it makes one.

use std::sync::Arc;

use super::cost::CostModel;
use super::space::{Refusal, Shape, Space, with_value};
use crate::spec::Point;

/// A size grows fourfold while its runs cost less than one part in this many of the limit, and otherwise twofold.
const CHEAP_DIVISOR: u64 = 200;
/// One step looks at no more points than this.
const MOST_LOOKS: usize = 24;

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
}

impl Frontier {
    pub fn new(space: &Space<'_>, base: Point) -> Self {
        let sizes = space.variables.iter().enumerate().filter(|(_, variable)| variable.is_size);
        let reach = |(position, variable): (usize, &super::variable::Variable)| Reach {
            position,
            reached: variable.last_listed_number(),
            wall: variable.count(),
            too_costly: None,
            is_cheap: false,
        };
        Self { base, reaches: sizes.map(reach).collect(), turn: 0 }
    }

    /// The number of the greatest value that the variable at `position` may be given so far.
    pub fn reached(&self, position: usize) -> Option<u64> {
        self.reaches.iter().find(|reach| reach.position == position).map(|reach| reach.reached)
    }

    /// The next larger shape, unless the size whose turn it is can grow no more.
    pub fn advance(&mut self, space: &Space<'_>, model: &CostModel) -> Option<Arc<Shape>> {
        self.turn += 1;
        let index = self.turn.checked_rem(self.reaches.len())?;
        self.reaches[index].advance(space, model, &self.base)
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
            match space.shape(&with_value(base, self.position, variable.value(number))) {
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
            wanted = if self.reached == wanted { break } else { u64::MAX };
        }
        largest
    }
}
