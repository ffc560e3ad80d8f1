//! Finds the tests that pass and prove little: those that reach few of their function's lines, or compare nothing that
//! the function has written.
//!
//! Watching a program costs time, so a test's [`Strength`] is measured once, and is cached by all that decides it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use crate::base::{Cache, Key};
use crate::coverage::FunctionLines;
use crate::platform::{BlockCount, EndState};
use crate::programs::BuiltKernel;
use crate::reference::{Prepared, Subject};
use crate::spec::{ArrayRole, Reference};

/// A test that reaches less than this share of its function's lines is weak.
const LEAST_REACH: f64 = 0.5;

/// What the runs of one test have done. Runs in which the function must refuse its arguments only add their lines.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Strength {
    /// The number of the function's lines. It is 0 where those are not measured.
    pub lines: usize,
    pub reached: BTreeSet<usize>,
    runs: usize,
    has_refusals: bool,
    /// Whether a run that is meant to compare results has had an array that is compared, or has changed one that is not.
    has_arrays: bool,
    has_changed_result: bool,
    /// Up to two of the values that were returned, where a reference judges those.
    returned: BTreeSet<u64>,
}

/// The strengths of tests, by the tests' names.
pub type Strengths = BTreeMap<String, Strength>;

impl Strength {
    /// Adds what another shard has seen of the same test.
    pub fn add(&mut self, other: Self) {
        self.lines = self.lines.max(other.lines);
        self.reached.extend(other.reached);
        self.runs += other.runs;
        self.has_refusals |= other.has_refusals;
        self.has_arrays |= other.has_arrays;
        self.has_changed_result |= other.has_changed_result;
        self.returned.extend(other.returned);
    }

    fn add_run(&mut self, case: &Prepared, end: &EndState) {
        let Prepared { spec, start, .. } = case;
        if spec.is_refusal {
            self.has_refusals = true;
            return;
        }
        self.runs += 1;
        // A right round trip may leave its array as it was.
        if matches!(spec.reference, Reference::None | Reference::RoundTrip(_)) || self.has_changed_result {
            return;
        }
        for (index, _, array) in spec.arrays().filter(|(_, _, array)| array.role != ArrayRole::Input && array.len > 0) {
            let mut after_calls =
                end.calls.iter().map(|call| Subject::Arg(index).bytes(start, array.ty.element, &call.blocks, &[0; 8]));
            let is_changed = after_calls.any(|after| after != start.loaded(index, 0));
            self.has_arrays |= is_changed || array.check.is_some();
            self.has_changed_result |= is_changed && array.check.is_some();
        }
        if spec.unstated_return().is_some() && self.returned.len() < 2 {
            self.returned.extend(end.calls.iter().map(|call| call.returned).take(2));
        }
    }

    /// The share of the function's lines that were reached, if that was measured.
    pub fn reach(&self) -> Option<f64> {
        (self.lines > 0).then(|| self.reached.len() as f64 / self.lines as f64)
    }

    /// Says why the test does not count as one of its function. A test of errors alone is not weak, since it does what
    /// it is meant to, but its function needs another.
    pub fn why_it_does_not_count(&self) -> Option<String> {
        let has_only_refusals = self.runs == 0 && self.has_refusals;
        self.weakness().or_else(|| has_only_refusals.then(|| "has only cases that its function must refuse".to_owned()))
    }

    /// Says why the test proves little, in words that follow its name.
    pub fn weakness(&self) -> Option<String> {
        // A return value that never changes is a status, and no result.
        let returns_result = self.returned.len() > 1 || (self.runs == 1 && !self.returned.is_empty());
        if self.runs == 0 {
            None
        } else if self.has_arrays && !self.has_changed_result && !returns_result {
            Some("compares nothing that its function has written".to_owned())
        } else if self.reach().is_some_and(|reach| reach < LEAST_REACH) {
            Some(format!("reaches only {} of the {} lines of its function", self.reached.len(), self.lines))
        } else {
            None
        }
    }
}

/// Measures the tests of one run that the cache does not know.
pub struct StrengthRecorder {
    root: PathBuf,
    cache: Cache,
    known: Strengths,
    measured: HashMap<String, Measured>,
    /// Whether the observer counts the blocks of the measured tests' programs.
    pub has_blocks: bool,
}

struct Measured {
    key: Key,
    program: Key,
    lines: OnceLock<Option<FunctionLines>>,
    strength: Mutex<Strength>,
}

impl StrengthRecorder {
    pub fn new(root: PathBuf, cache: Cache) -> Self {
        Self { root, cache, known: Strengths::new(), measured: HashMap::new(), has_blocks: false }
    }

    /// `cases` is a hash of all that decides the test's runs, besides its program.
    pub fn add_test(&mut self, kernel: &BuiltKernel, cases: Key) {
        let name = kernel.test.name();
        let key = Key::of(("strength", kernel.program.key, &name, cases));
        if let Some(strength) = self.cache.get(key) {
            self.known.insert(name, strength);
        } else {
            let measured =
                Measured { key, program: kernel.program.key, lines: OnceLock::new(), strength: Mutex::default() };
            self.measured.insert(name, measured);
        }
    }

    pub fn measures(&self, test_name: &str) -> bool {
        self.measured.contains_key(test_name)
    }

    pub fn measures_any(&self) -> bool {
        !self.measured.is_empty()
    }

    pub(super) fn wants_blocks_of(&self, program: Key) -> bool {
        self.has_blocks && self.measured.values().any(|measured| measured.program == program)
    }

    pub(super) fn add_run(&self, kernel: &BuiltKernel, case: &Prepared, end: &EndState, blocks: &[BlockCount]) {
        let Some(measured) = self.measures_any().then(|| self.measured.get(&kernel.test.name())).flatten() else {
            return;
        };
        let function = &kernel.test.variant.function;
        let read_lines = || FunctionLines::of(&kernel.program, function, &self.root, &self.cache).ok();
        let lines = self.has_blocks.then(|| measured.lines.get_or_init(read_lines).as_ref()).flatten();
        let mut strength = measured.strength.lock().unwrap_or_else(PoisonError::into_inner);
        strength.add_run(case, end);
        if let Some(lines) = lines {
            if strength.lines == 0 {
                strength.lines = lines.count();
            }
            lines.add_reached(blocks, &mut strength.reached);
        }
    }

    /// Gives the strength of each test that `has_passed`. A test that fails, or is cut short, has none. What was
    /// measured is cached if `is_complete`.
    pub fn finish(&self, has_passed: impl Fn(&str) -> bool, is_complete: bool) -> Strengths {
        let mut all = self.known.clone();
        for (name, measured) in self.measured.iter().filter(|(name, _)| has_passed(name)) {
            let strength = measured.strength.lock().unwrap_or_else(PoisonError::into_inner).clone();
            if is_complete {
                // A full cache costs only time.
                let _ = self.cache.put(measured.key, &strength);
            }
            all.insert(name.clone(), strength);
        }
        all.retain(|name, _| has_passed(name));
        all
    }
}
