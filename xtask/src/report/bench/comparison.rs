//! Pairs the rows of two files and measures what changed.

use std::collections::{HashMap, VecDeque};

use super::row::{Counter, Key, Row};

/// The rows of two files that have the same key.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    pub old: &'a Row,
    pub new: &'a Row,
    /// The index of `new` among the new rows.
    pub new_index: usize,
    /// How many earlier rows of each file have the same key. Two testsets may test one function at one size.
    pub occurrence: usize,
}

impl Pair<'_> {
    /// The change is absent unless both rows have the counter.
    pub fn change(&self, counter: Counter) -> Option<Change> {
        Some(Change { old: self.old.get(counter)?, new: self.new.get(counter)? })
    }
}

/// One counter in the two rows of a pair.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub old: f64,
    pub new: f64,
}

impl Change {
    /// The rise in percent, which is infinite for a rise from zero.
    pub fn percent(self) -> f64 {
        // Multiplying first keeps a rise from 100 to 107 at exactly 7, which matters at a gate's limit.
        if self.old == self.new { 0.0 } else { (self.new - self.old) * 100.0 / self.old }
    }
}

/// The mean change of one counter, and the number of rows that it is taken over.
#[derive(Clone, Copy, Debug)]
pub struct Mean {
    pub percent: f64,
    pub rows: usize,
}

/// The rows of an old and a new file: those that both have, and those that only one has.
#[derive(Debug)]
pub struct Comparison<'a> {
    pub pairs: Vec<Pair<'a>>,
    pub added: Vec<&'a Row>,
    pub vanished: Vec<&'a Row>,
}

impl<'a> Comparison<'a> {
    /// Rows that share a key pair in file order.
    pub fn new(old: &'a [Row], new: &'a [Row]) -> Self {
        let mut unpaired_old: HashMap<&Key, VecDeque<(usize, usize)>> = HashMap::new();
        for (index, row) in old.iter().enumerate() {
            let with_key = unpaired_old.entry(&row.key).or_default();
            with_key.push_back((index, with_key.len()));
        }
        let mut pairs = Vec::new();
        let mut added = Vec::new();
        for (new_index, row) in new.iter().enumerate() {
            match unpaired_old.get_mut(&row.key).and_then(VecDeque::pop_front) {
                Some((index, occurrence)) => pairs.push(Pair { old: &old[index], new: row, new_index, occurrence }),
                None => added.push(row),
            }
        }
        let mut vanished: Vec<usize> = unpaired_old.into_values().flatten().map(|(index, _)| index).collect();
        vanished.sort_unstable();
        Self { pairs, added, vanished: vanished.into_iter().map(|index| &old[index]).collect() }
    }

    /// The geometric mean of new / old. A zero on either side has no logarithm, so such rows are left out.
    pub fn mean(&self, counter: Counter) -> Option<Mean> {
        let mut sum_of_logarithms = 0.0;
        let mut rows = 0;
        for Change { old, new } in self.pairs.iter().filter_map(|pair| pair.change(counter)) {
            if old > 0.0 && new > 0.0 {
                sum_of_logarithms += (new / old).ln();
                rows += 1;
            }
        }
        if rows == 0 {
            return None;
        }
        Some(Mean { percent: (sum_of_logarithms / rows as f64).exp_m1() * 100.0, rows })
    }
}
