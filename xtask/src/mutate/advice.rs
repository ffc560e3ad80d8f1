//! Searches for an input that tells a mutant from the original, and says what a testset would need to have it.

use std::collections::HashSet;
use std::sync::Arc;

use super::changes::Edit;
use super::plain_text::string;
use super::suite::TestedProgram;
use super::trial::Planted;
use crate::base::{Memo, interrupt, text};
use crate::build::Program;
use crate::drivers::PassedRun;
use crate::exec::{CaseResult, Environment, Executor, ReadyCase};
use crate::fuzz::{Control, Departure, Discovery, Explored, Search, SearchSettings};
use crate::plan::{CaseId, Test};
use crate::programs::BuiltKernel;
use crate::spec::Number;

/// What the search for one mutant may cost beyond the explored inputs, in the unit of the fuzzer's cost model, and what
/// shrinking may add.
const SEARCH_COST: u64 = 12_000_000;
pub const SHRINK_COST: u64 = 20_000_000;
/// The cost is shared among so many programs, and so many tests of each.
const MOST_PROGRAMS: usize = 2;
const MOST_TESTS: usize = 6;
const BATCH_RUNS: u64 = 64;
/// The constants in so many bytes before a mutant are suggested to its search.
const NEAR_BYTES: usize = 200;
/// A search of fewer inputs gives no reason to think that a mutant is equivalent.
const TELLING_RUNS: u64 = 100;

/// What would catch a mutant.
#[derive(Default)]
pub struct Advice {
    /// A case whose results the mutant changes, and which passes all the same.
    pub hidden_in: Option<CaseId>,
    pub found: Option<Found>,
    /// Whether no case calls the mutant's function.
    pub is_uncalled: bool,
    /// How many inputs the search has judged. Without a test that can be searched, there is no number.
    pub runs: Option<u64>,
}

/// An input on which the mutant fails and the original passes.
pub struct Found {
    pub discovery: Box<Discovery>,
    /// Whether the mutant fails only on particular values, and not on those of the seed.
    needs_values: bool,
}

/// A program with a mutant, and the tests of it that are worth a search.
pub struct Subject<'s> {
    program: Arc<Program>,
    tests: Vec<(&'s Test, &'s BuiltKernel)>,
}

pub struct Adviser<'a> {
    pub environment: &'a Environment<'a>,
    pub settings: SearchSettings<'a>,
    /// What the original of each test has been found to pass, by the test's name.
    pub explored: Memo<String, Option<Arc<Explored>>>,
}

impl<'s> Subject<'s> {
    /// Takes the tests that one of `runs` belongs to.
    pub fn new(tested: &TestedProgram<'s>, program: Arc<Program>, runs: &[&PassedRun<'_>]) -> Self {
        let has_run = |kernel: &BuiltKernel| runs.iter().any(|run| std::ptr::eq(run.ready.kernel, kernel));
        Self { program, tests: tested.tests.iter().copied().filter(|(_, kernel)| has_run(kernel)).collect() }
    }
}

impl Adviser<'_> {
    pub fn advise(&self, mutant: &Planted<'_>, subjects: &[Subject<'_>]) -> Advice {
        // A function is searched on one device only.
        let mut seen = HashSet::new();
        let mut chosen = Vec::new();
        for subject in subjects {
            let mut tests = subject.tests.clone();
            tests.retain(|(test, _)| seen.insert((&test.info.testset.id, &test.info.variant.function)));
            tests.truncate(MOST_TESTS);
            if !tests.is_empty() && chosen.len() < MOST_PROGRAMS {
                chosen.push(Subject { program: subject.program.clone(), tests });
            }
        }
        let test_count: usize = chosen.iter().map(|subject| subject.tests.len()).sum();
        let cost_of_each = SEARCH_COST / test_count.max(1) as u64;
        let constants = constants_near(mutant);
        let mut advice = Advice::default();
        for subject in &chosen {
            let mut executor = Executor::start(self.environment, &subject.program);
            for &(test, original) in &subject.tests {
                let kernel = BuiltKernel { program: subject.program.clone(), ..original.clone() };
                let Some(search) = Search::new(test, &kernel, self.settings) else { continue };
                let Some(explored) = self.explored(test, original) else { continue };
                search.start_from(&explored);
                constants.iter().for_each(|&constant| search.suggest(Number::Integer(constant)));
                advice.found = self.find(&search, &mut executor, &original.program, explored.cost() + cost_of_each);
                let summary = search.summary();
                *advice.runs.get_or_insert(0) += summary.runs - summary.discarded;
                if advice.found.is_some() {
                    return advice;
                }
            }
        }
        advice
    }

    fn explored(&self, test: &Test, original: &BuiltKernel) -> Option<Arc<Explored>> {
        self.explored.get(test.info.name(), || {
            let search = Search::new(test, original, self.settings)?;
            Some(Arc::new(search.explore(&mut Executor::start(self.environment, &original.program))))
        })
    }

    fn find(
        &self,
        search: &Search<'_>,
        executor: &mut Executor<'_>,
        original: &Arc<Program>,
        cost: u64,
    ) -> Option<Found> {
        let mut unchanged = None;
        let mut run_unchanged = |ready: &ReadyCase<'_>, _: &CaseResult| {
            let executor = unchanged.get_or_insert_with(|| Executor::start(self.environment, original));
            executor.results(&[ready]).pop()?.findings.into_iter().find(|finding| !finding.report_only)
        };
        let mut control: Control<'_> = &mut run_unchanged;
        while search.summary().spent < cost && !search.is_over() && !interrupt::requested() {
            search.step(executor, Some(&mut control), BATCH_RUNS);
            let discoveries = search.take_discoveries();
            if let Some(discovery) = discoveries.into_iter().min_by_key(|discovery| discovery.departures.len()) {
                let needs_values =
                    discovery.departures.is_empty() || !search.fails_with_seeded_values(executor, &discovery);
                return Some(Found { discovery: Box::new(discovery), needs_values });
            }
        }
        None
    }
}

/// The integer constants of a mutant's line and of the lines above it, each with its neighbours. Such a value may
/// lead to the line, or lie at a changed bound.
fn constants_near(mutant: &Planted<'_>) -> Vec<i128> {
    let Planted { file, site, .. } = mutant;
    let above = site.change.range.start.saturating_sub(NEAR_BYTES)..site.change.range.end;
    let mut line = string(&file.text[file.whole_lines(&above)]);
    if let Edit::Replace(other) = &site.change.edit {
        line = format!("{line} {other}");
    }
    let constant = |word: &str| {
        let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
        digits.strip_prefix("0x").map_or(digits.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
    };
    let constants = line.split(|c: char| !text::is_word_char(c)).filter_map(constant).map(i128::from);
    constants
        .filter(|constant| *constant > 2)
        .flat_map(|constant| [constant - 1, constant, constant + 1, -constant])
        .collect()
}

impl Advice {
    /// The advice as the user reads it. There is at least one line.
    pub fn lines(&self, is_reached: bool) -> Vec<String> {
        let mut lines = Vec::from_iter(self.found.as_ref().map(Found::words));
        if let Some(case) = &self.hidden_in {
            lines.push(format!("the tolerance hides it: the results change in {case}"));
        }
        if lines.is_empty() {
            let nothing = |runs: u64| {
                format!("a search of {} has found none that catches it", text::count(runs as usize, "input"))
            };
            lines.push(match self.runs {
                _ if self.is_uncalled => "add a test that calls it".to_owned(),
                None => "its tests cannot be searched for an input that catches it".to_owned(),
                Some(runs @ TELLING_RUNS..) if is_reached => format!("{}, so it may be equivalent", nothing(runs)),
                Some(runs) => nothing(runs),
            });
        }
        lines
    }
}

impl Found {
    fn words(&self) -> String {
        let Discovery { result, departures, values, .. } = &*self.discovery;
        let mut additions: Vec<String> = departures.iter().filter_map(addition).collect();
        if !values.is_empty() && (self.needs_values || additions.is_empty()) {
            additions.push(format!("the input {values}"));
        } else if additions.is_empty() {
            additions.extend(result.params.iter().map(|(name, value)| format!("{name} = {value}")));
        }
        format!("add {}, for {} in the testset {}", additions.join(" and "), result.function, result.testset)
    }
}

/// What a testset needs in order to have a departure. An unusual float is a part of the input's values.
fn addition(departure: &Departure) -> Option<String> {
    match departure {
        Departure::Value { name, value, .. } => Some(format!("{name} = {value}")),
        Departure::Offset { array, elements } => {
            Some(format!("an offset of {} for `{array}`", text::count(*elements, "element")))
        }
        Departure::Repeat => Some("a second call".to_owned()),
        Departure::Float { .. } => None,
    }
}
