//! Decides whether any row has become slower by more than the limit of `--fail-above`.

use super::comparison::{Change, Comparison, Pair};
use super::error::BenchError;
use super::row::{Counter, Key};

/// A row whose count has risen by more than the limit.
#[derive(Debug)]
pub struct Regression<'a> {
    pub pair: Pair<'a>,
    pub counter: Counter,
    pub change: Change,
}

/// How the paired rows of a comparison stand against the limit.
#[derive(Debug)]
pub struct Verdict<'a> {
    /// The greatest rise that is allowed, in percent.
    pub limit: f64,
    /// The number of pairs that could be held against the limit.
    pub judged: usize,
    pub regressions: Vec<Regression<'a>>,
    /// The pairs in which a row lacks the counter that decides.
    pub incomparable: Vec<&'a Key>,
}

impl<'a> Verdict<'a> {
    pub fn new(comparison: &Comparison<'a>, limit: f64) -> Self {
        let mut verdict = Self { limit, judged: 0, regressions: Vec::new(), incomparable: Vec::new() };
        for pair in &comparison.pairs {
            let key = &pair.new.key;
            let counter = gated_counter(pair);
            let Some(change) = pair.change(counter) else {
                verdict.incomparable.push(key);
                continue;
            };
            verdict.judged += 1;
            if change.percent() > limit {
                verdict.regressions.push(Regression { pair: *pair, counter, change });
            }
        }
        verdict
    }

    /// A regression is an answer whatever the other rows hold. A pass needs every paired row to have been judged.
    pub fn passes(&self) -> Result<bool, BenchError> {
        match self.incomparable.first() {
            Some(first) if self.regressions.is_empty() => {
                Err(BenchError::Incomparable { count: self.incomparable.len(), first: first.to_string() })
            }
            _ => Ok(self.regressions.is_empty()),
        }
    }
}

/// Instructions decide only where neither row has cycles.
fn gated_counter(pair: &Pair) -> Counter {
    match (pair.old.get(Counter::Cycles), pair.new.get(Counter::Cycles)) {
        (None, None) => Counter::Instructions,
        _ => Counter::Cycles,
    }
}
