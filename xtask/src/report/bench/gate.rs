//! Decides whether any row has risen by more than the limit of a flag, or has a size above a limit.

use super::comparison::{Change, Comparison, Pair};
use super::error::BenchError;
use super::row::{Counter, Key, Row, Shape};

/// What a flag of `bench compare` holds against its limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Cases,
    WorstTrials,
    Sizes,
}

impl Subject {
    pub const ALL: [Self; 3] = [Self::Cases, Self::WorstTrials, Self::Sizes];

    pub fn flag(self) -> &'static str {
        match self {
            Self::Cases => "--fail-above",
            Self::WorstTrials => "--fail-above-worst",
            Self::Sizes => "--fail-above-size",
        }
    }

    pub fn file(self) -> &'static str {
        match self {
            Self::Cases => "bench.csv",
            Self::WorstTrials => "worst.csv",
            Self::Sizes => "footprint.csv",
        }
    }

    pub fn shape(self) -> Shape {
        if self == Self::Sizes { Shape::Sizes } else { Shape::Cases }
    }

    /// The counters of a pair that decide. Instructions decide only where neither row has cycles.
    fn gated_counters(self, pair: &Pair) -> Vec<Counter> {
        let either_has = |counter: &Counter| pair.old.get(*counter).or(pair.new.get(*counter)).is_some();
        match self {
            Self::Sizes => Counter::SIZES.into_iter().filter(either_has).collect(),
            _ if either_has(&Counter::Cycles) => vec![Counter::Cycles],
            _ => vec![Counter::Instructions],
        }
    }
}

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
    pub subject: Subject,
    /// The greatest rise that is allowed, in percent.
    pub limit: f64,
    /// The number of pairs that could be held against the limit.
    pub judged: usize,
    /// A row has one regression for each counter that has risen.
    pub regressions: Vec<Regression<'a>>,
    /// The pairs in which a row lacks a counter that decides.
    pub incomparable: Vec<&'a Key>,
}

impl<'a> Verdict<'a> {
    pub fn new(subject: Subject, comparison: &Comparison<'a>, limit: f64) -> Self {
        let mut verdict = Self { subject, limit, judged: 0, regressions: Vec::new(), incomparable: Vec::new() };
        for pair in &comparison.pairs {
            let counters = subject.gated_counters(pair);
            let changes = Vec::from_iter(counters.iter().filter_map(|&counter| Some((counter, pair.change(counter)?))));
            if changes.len() < counters.len().max(1) {
                verdict.incomparable.push(&pair.new.key);
            }
            verdict.judged += usize::from(!changes.is_empty());
            for (counter, change) in changes {
                if change.percent() > limit {
                    verdict.regressions.push(Regression { pair: *pair, counter, change });
                }
            }
        }
        verdict
    }

    pub fn risen_rows(&self) -> usize {
        self.regressions.chunk_by(|one, next| one.pair.new_index == next.pair.new_index).count()
    }

    /// A pass needs every paired row to have been judged.
    pub fn check_all_judged(&self) -> Result<(), BenchError> {
        let flag = self.subject.flag();
        match (self.incomparable.first().map(ToString::to_string), self.subject) {
            (Some(first), Subject::Sizes) => Err(BenchError::LacksSize { flag, first }),
            (Some(first), _) => Err(BenchError::Incomparable { flag, count: self.incomparable.len(), first }),
            (None, Subject::WorstTrials | Subject::Sizes) if self.judged == 0 => {
                Err(BenchError::NothingToJudge { flag, file: self.subject.file() })
            }
            (None, _) => Ok(()),
        }
    }
}

/// The value of `--limit`: the most bytes that any function may have of one size.
#[derive(Debug, Clone, Copy)]
pub struct SizeLimit {
    pub size: Counter,
    pub bytes: u64,
}

impl std::str::FromStr for SizeLimit {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let parse = || {
            let (name, bytes) = written.split_once('=')?;
            let size = Counter::SIZES.into_iter().find(|size| size.column() == name.trim())?;
            Some(Self { size, bytes: bytes.trim().parse().ok()? })
        };
        parse().ok_or_else(|| "write code_bytes, data_bytes or stack_bytes, then `=` and a whole number".to_owned())
    }
}

/// Gives a line for each size that is above its limit. A macro has no size of its code, so only a limit that no row can
/// be held against is an error.
pub fn exceeded_limits(limits: &[SizeLimit], rows: &[Row]) -> Result<Vec<String>, BenchError> {
    let mut lines = Vec::new();
    for SizeLimit { size, bytes } in limits {
        let sized = Vec::from_iter(rows.iter().filter_map(|row| Some((&row.key, row.get(*size)?))));
        if sized.is_empty() {
            return Err(BenchError::NothingToJudge { flag: "--limit", file: Subject::Sizes.file() });
        }
        for (key, found) in sized.into_iter().filter(|&(_, found)| found > *bytes as f64) {
            lines.push(format!("over the limit: {key}: {} {found} > {bytes}", size.column()));
        }
    }
    Ok(lines)
}
