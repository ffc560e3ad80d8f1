//! Finds what a run that passes should still say: checks that check nothing, settings that do nothing, and counters
//! that do not count.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::corners::corner_warnings;
use crate::base::text;
use crate::config::KnownFailure;
use crate::exec::{CaseResult, Strengths};
use crate::judge::{NanInputs, Status};
use crate::plan::CaseId;
use crate::platform::{BadCounter, Reading};

/// A warning names this many of the `--config` keys that nothing reads.
const MOST_KEYS_NAMED: usize = 10;

/// How the cases fared that one known failure matches.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KnownTally {
    /// The file and line of the known failure.
    pub at: String,
    pub ran: usize,
    pub passed: usize,
}

impl KnownTally {
    fn of(known: &KnownFailure, platform: &str, cases: &[CaseResult]) -> Self {
        let mut tally = Self { at: known.at.to_string(), ran: 0, passed: 0 };
        for case in cases {
            if case.status == Status::Skipped || !known.covers(case.id.as_str(), platform) {
                continue;
            }
            tally.ran += 1;
            if case.status == Status::Passed {
                tally.passed += 1;
            }
        }
        tally
    }
}

/// Gives a tally for each known failure, in their order.
pub fn known_tallies(known_failures: &[KnownFailure], platform: &str, cases: &[CaseResult]) -> Vec<KnownTally> {
    known_failures.iter().map(|known| KnownTally::of(known, platform, cases)).collect()
}

/// What a run has noticed beside its cases' results. Each shard sees a part of that, and `merge` adds the parts up.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Observations {
    pub known_failures: Vec<KnownTally>,
    /// The warnings of planning and building.
    pub warnings: BTreeSet<String>,
    /// The `--config` keys that nothing has read.
    pub unread_config: Vec<String>,
    #[serde(skip_serializing_if = "Strengths::is_empty")]
    pub strengths: Strengths,
}

impl Observations {
    /// Adds what another shard has noticed.
    pub fn add(&mut self, other: Self) {
        for (sum, part) in self.known_failures.iter_mut().zip(other.known_failures) {
            sum.ran += part.ran;
            sum.passed += part.passed;
        }
        self.warnings.extend(other.warnings);
        for (test, strength) in other.strengths {
            self.strengths.entry(test).or_default().add(strength);
        }
        self.unread_config.retain(|key| other.unread_config.contains(key));
    }

    /// What one shard can tell by itself. Another shard may run the cases of a known failure, or read a key.
    pub fn of_one_shard(&self) -> Self {
        Self { warnings: self.warnings.clone(), ..Self::default() }
    }

    /// The warnings that follow from these observations and from the cases' results.
    pub fn all_warnings(&self, cases: &[CaseResult]) -> Vec<String> {
        let mut warnings: Vec<String> = self.warnings.iter().cloned().collect();
        for tally in &self.known_failures {
            if tally.ran > 0 && tally.ran == tally.passed {
                let matched = text::count(tally.ran, "case");
                warnings.push(format!("the known failure at {} matches {matched}, and none failed", tally.at));
            }
        }
        warnings.extend(unread_config(&self.unread_config));
        warnings.extend(weak_tests(&self.strengths, cases));
        warnings.extend(zeros_that_pass(cases));
        warnings.extend(results_that_are_nan(cases));
        warnings.extend(bad_counters(cases));
        warnings.extend(unchecked_budgets(cases));
        warnings.extend(corner_warnings(cases));
        warnings
    }
}

/// A test that has failed in another shard is no empty pass.
fn weak_tests(strengths: &Strengths, cases: &[CaseResult]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (test, strength) in strengths {
        let Some(weakness) = strength.weakness() else { continue };
        let own: Vec<&CaseResult> = cases.iter().filter(|case| case.test_name() == *test).collect();
        if !own.is_empty() && own.iter().all(|case| !case.needs_rerun()) {
            warnings.push(format!("{test} passes, but {weakness}"));
        }
    }
    warnings
}

fn unchecked_budgets(cases: &[CaseResult]) -> Option<String> {
    let unchecked = || cases.iter().filter(|case| !case.unchecked_budget.is_empty());
    let first = &unchecked().next()?.id;
    let resources = BTreeSet::from_iter(unchecked().flat_map(|case| &case.unchecked_budget));
    Some(format!(
        "this run has not measured {}, so that part of the budget is not checked in {}, such as {first}",
        text::join(resources, " and "),
        text::count(unchecked().count(), "case"),
    ))
}

fn unread_config(keys: &[String]) -> Option<String> {
    let named = text::join(keys.iter().take(MOST_KEYS_NAMED).map(|key| format!("`{key}`")), ", ");
    match keys.len() {
        0 => None,
        1 => Some(format!("nothing in this run reads the --config key {named}")),
        2..=MOST_KEYS_NAMED => Some(format!("nothing in this run reads the --config keys {named}")),
        count => Some(format!("nothing in this run reads {count} --config keys, such as {named}")),
    }
}

/// An output of a testset that is allowed so much error that zeros would pass.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LooseOutput<'a> {
    testset: &'a str,
    arg: &'a str,
    /// Whether the reference's proven bound is to blame, and not the tolerance.
    by_bound: bool,
}

fn zeros_that_pass(cases: &[CaseResult]) -> Vec<String> {
    let mut loose: BTreeMap<LooseOutput<'_>, Vec<&CaseId>> = BTreeMap::new();
    for case in cases {
        for margin in case.margins.iter().filter(|margin| margin.zero_passes) {
            let output = LooseOutput { testset: &case.testset, arg: &margin.arg, by_bound: margin.by_bound };
            loose.entry(output).or_default().push(&case.id);
        }
    }
    let mut warnings = Vec::new();
    for (LooseOutput { arg, by_bound, .. }, ids) in loose {
        let what = if by_bound { "proven bound" } else { "tolerance" };
        let count = text::count(ids.len(), "case");
        let example = ids[0];
        warnings.push(format!(
            "the {what} of `{arg}` is so wide that an all-zero output would have passed {count}, such as {example}"
        ));
    }
    warnings
}

/// An output of one function.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FunctionOutput<'a> {
    testset: &'a str,
    function: &'a str,
    arg: &'a str,
}

#[derive(Default)]
struct NanTally<'a> {
    /// The number of cases that check the output.
    total: usize,
    /// The cases in which the output is all NaN.
    all_nan: Vec<(&'a CaseId, NanInputs)>,
}

/// Inputs that are not finite are meant to give some NaN, so their cases count only where most cases give nothing else.
fn results_that_are_nan(cases: &[CaseResult]) -> Vec<String> {
    if !cases.iter().flat_map(|case| &case.margins).any(|margin| margin.all_nan.is_some()) {
        return Vec::new();
    }
    let mut tallies: BTreeMap<FunctionOutput<'_>, NanTally<'_>> = BTreeMap::new();
    for case in cases {
        for margin in &case.margins {
            let output = FunctionOutput { testset: &case.testset, function: &case.function, arg: &margin.arg };
            let tally = tallies.entry(output).or_default();
            tally.total += 1;
            if let Some(inputs) = margin.all_nan {
                tally.all_nan.push((&case.id, inputs));
            }
        }
    }
    let mut warnings = Vec::new();
    for (FunctionOutput { arg, .. }, NanTally { total, mut all_nan }) in tallies {
        if 2 * all_nan.len() <= total {
            all_nan.retain(|(_, inputs)| *inputs == NanInputs::Finite);
        }
        if let Some((example, _)) = all_nan.first() {
            let count = format!("{} of {}", all_nan.len(), text::count(total, "case"));
            warnings.push(format!(
                "`{arg}` is all NaN from both the kernel and the reference, so no number was checked in {count}, \
                 such as {example}"
            ));
        }
    }
    warnings
}

fn bad_counters(cases: &[CaseResult]) -> Vec<String> {
    let mut case_counts: BTreeMap<&BadCounter, usize> = BTreeMap::new();
    for bad in cases.iter().flat_map(|case| &case.bad_counters) {
        *case_counts.entry(bad).or_default() += 1;
    }
    case_counts.into_iter().map(|(bad, case_count)| describe_bad_counter(bad, case_count)).collect()
}

fn describe_bad_counter(bad: &BadCounter, case_count: usize) -> String {
    let counter = &bad.counter;
    let count = text::count(case_count, "case");
    match bad.reads {
        Reading::Zero => format!(
            "the counter of {counter} read 0 in {count}, and is left out; check the platform's `counters` and `start`"
        ),
        Reading::Noise => format!(
            "the counter of {counter} is noise in {count}: the same empty call gives widely different counts; \
             check the platform's `counters`, and on QEMU `-icount`"
        ),
    }
}
