//! One line of a benchmark file: its key, its counters, and the filter that chooses among lines.

use std::fmt;

use regex::Regex;

use crate::exec::CaseResult;

/// The columns of a [`Key`].
pub const KEY_COLUMNS: [&str; 3] = ["name", "device", "dimension"];
/// The columns of instructions per cycle and of operations per cycle.
pub const RATIO_COLUMNS: [&str; 2] = ["ipc", "mpc"];

/// The two shapes that a file of rows can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each row is a case, as in bench.csv and worst.csv.
    Cases,
    /// Each row is a function on a device, as in footprint.csv. Its dimension is empty.
    Sizes,
}

impl Shape {
    pub fn key_columns(self) -> &'static [&'static str] {
        if self == Self::Cases { &KEY_COLUMNS } else { &KEY_COLUMNS[..2] }
    }

    pub fn counters(self) -> &'static [Counter] {
        if self == Self::Cases { &Counter::OF_CASES } else { &Counter::SIZES }
    }

    /// A header has at least one of these.
    pub fn telling_counters(self) -> &'static [Counter] {
        if self == Self::Cases { &[Counter::Cycles, Counter::Instructions] } else { &Counter::SIZES }
    }
}

/// What pairs a row with its counterpart in another file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub name: String,
    pub device: String,
    pub dimension: String,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.name, self.device)?;
        if self.dimension.is_empty() { Ok(()) } else { write!(f, " ({})", self.dimension) }
    }
}

/// A column that holds a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Cycles,
    Instructions,
    Imiss,
    LdStall,
    TcdmCont,
    Ops,
    CodeBytes,
    DataBytes,
    StackBytes,
}

impl Counter {
    /// The columns of bench.csv.
    pub const OF_CASES: [Self; 6] =
        [Self::Cycles, Self::Instructions, Self::Imiss, Self::LdStall, Self::TcdmCont, Self::Ops];
    /// The columns of footprint.csv.
    pub const SIZES: [Self; 3] = [Self::CodeBytes, Self::DataBytes, Self::StackBytes];
    pub(super) const COUNT: usize = Self::OF_CASES.len() + Self::SIZES.len();

    pub fn column(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::Instructions => "instructions",
            Self::Imiss => "imiss",
            Self::LdStall => "ld_stall",
            Self::TcdmCont => "tcdm_cont",
            Self::Ops => "ops",
            Self::CodeBytes => "code_bytes",
            Self::DataBytes => "data_bytes",
            Self::StackBytes => "stack_bytes",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub key: Key,
    /// The counts, in the order of the variants of `Counter`. They are not integers, because
    /// a file may hold averages of several runs.
    pub(super) counters: [Option<f64>; Counter::COUNT],
}

impl Row {
    /// The row that a run's CSV has for the case, if any.
    pub fn of_case(case: &CaseResult) -> Option<Self> {
        let bench = case.bench.as_ref()?;
        let counted = case.counters;
        let counts =
            [counted.cycles, counted.instructions, counted.imiss, counted.ld_stall, counted.tcdm_cont, bench.ops];
        let key = Key { name: case.function.clone(), device: case.device.clone(), dimension: bench.dimension.clone() };
        let counters = std::array::from_fn(|index| counts.get(index).copied().flatten().map(|count| count as f64));
        Some(Self { key, counters })
    }

    pub fn get(&self, counter: Counter) -> Option<f64> {
        self.counters[counter as usize]
    }

    pub fn per_cycle(&self, counter: Counter) -> Option<f64> {
        let cycles = self.get(Counter::Cycles).filter(|&cycles| cycles > 0.0)?;
        Some(self.get(counter)? / cycles)
    }
}

/// Chooses rows by their names. An absent regex matches every row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<'a> {
    pub function: Option<&'a Regex>,
    pub device: Option<&'a Regex>,
}

impl Filter<'_> {
    pub fn keeps(&self, row: &Row) -> bool {
        self.keeps_names(&row.key.name, &row.key.device)
    }

    pub fn keeps_names(&self, function: &str, device: &str) -> bool {
        self.function.is_none_or(|regex| regex.is_match(function))
            && self.device.is_none_or(|regex| regex.is_match(device))
    }
}
