//! Pairs the rows of two files and measures what changed.

use std::collections::{HashMap, VecDeque};

use super::row::{Counter, Key, Row};

#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    pub old: &'a Row,
    pub new: &'a Row,
}

impl Pair<'_> {
    pub fn change(&self, counter: Counter) -> Option<Change> {
        Some(Change { old: self.old.get(counter)?, new: self.new.get(counter)? })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub old: f64,
    pub new: f64,
}

impl Change {
    /// Infinite for a rise from zero.
    pub fn percent(self) -> f64 {
        // Multiplying first keeps a rise from 100 to 107 at exactly 7, which matters at a gate's limit.
        if self.old == self.new { 0.0 } else { (self.new - self.old) * 100.0 / self.old }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Mean {
    pub percent: f64,
    pub rows: usize,
}

#[derive(Debug)]
pub struct Comparison<'a> {
    pub pairs: Vec<Pair<'a>>,
    pub added: Vec<&'a Row>,
    pub vanished: Vec<&'a Row>,
}

impl<'a> Comparison<'a> {
    /// Rows that share a key pair in file order.
    pub fn new(old: &'a [Row], new: &'a [Row]) -> Self {
        let mut waiting: HashMap<&Key, VecDeque<usize>> = HashMap::new();
        for (index, row) in old.iter().enumerate() {
            waiting.entry(&row.key).or_default().push_back(index);
        }
        let (mut pairs, mut added) = (Vec::new(), Vec::new());
        for row in new {
            match waiting.get_mut(&row.key).and_then(VecDeque::pop_front) {
                Some(index) => pairs.push(Pair { old: &old[index], new: row }),
                None => added.push(row),
            }
        }
        let mut unpaired: Vec<usize> = waiting.into_values().flatten().collect();
        unpaired.sort_unstable();
        Self { pairs, added, vanished: unpaired.into_iter().map(|index| &old[index]).collect() }
    }

    /// The geometric mean of new / old. A zero on either side has no logarithm, so such rows are left out.
    pub fn mean(&self, counter: Counter) -> Option<Mean> {
        let changes = self.pairs.iter().filter_map(|pair| pair.change(counter));
        let logs: Vec<f64> = changes.filter(|c| c.old > 0.0 && c.new > 0.0).map(|c| (c.new / c.old).ln()).collect();
        let rows = logs.len();
        (rows > 0).then(|| Mean { percent: (logs.iter().sum::<f64>() / rows as f64).exp_m1() * 100.0, rows })
    }
}
