//! What a run that passes should still say.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::config::KnownFailure;
use crate::exec::CaseResult;
use crate::judge::{NanInputs, Status};
use crate::plan::CaseId;
use crate::platform::{BadCounter, Reading};

/// How the cases fared that one known failure matches.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KnownTally {
    pub at: String,
    pub ran: usize,
    pub passed: usize,
}

pub fn known_tallies(known_failures: &[KnownFailure], platform: &str, cases: &[CaseResult]) -> Vec<KnownTally> {
    let tally = |known: &KnownFailure| {
        let ran =
            cases.iter().filter(|case| case.status != Status::Skipped && known.covers(case.id.as_str(), platform));
        let (ran, passed) =
            ran.fold((0, 0), |(ran, passed), case| (ran + 1, passed + usize::from(case.status == Status::Passed)));
        KnownTally { at: known.at.to_string(), ran, passed }
    };
    known_failures.iter().map(tally).collect()
}

/// What a run has noticed beside its cases' results. Shards each see a part of it, which `merge` adds up.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Observations {
    pub known_failures: Vec<KnownTally>,
    /// The warnings of planning and building.
    pub warnings: BTreeSet<String>,
    /// The `--config` keys that nothing has read.
    pub unread_config: Vec<String>,
}

impl Observations {
    pub fn add(&mut self, other: Self) {
        for (sum, own) in self.known_failures.iter_mut().zip(other.known_failures) {
            sum.ran += own.ran;
            sum.passed += own.passed;
        }
        self.warnings.extend(other.warnings);
        self.unread_config.retain(|key| other.unread_config.contains(key));
    }

    /// What one shard can tell. Another may run the cases of a known failure, or read a key.
    pub fn of_one_shard(&self) -> Self {
        Self { warnings: self.warnings.clone(), ..Self::default() }
    }

    pub fn all_warnings(&self, cases: &[CaseResult]) -> Vec<String> {
        let stale = self.known_failures.iter().filter(|tally| tally.ran > 0 && tally.ran == tally.passed);
        let mut warnings: Vec<String> = self.warnings.iter().cloned().collect();
        warnings.extend(stale.map(|tally| {
            format!("the known failure at {} matches {}, and none failed", tally.at, text::count(tally.ran, "case"))
        }));
        warnings.extend(unread_config(&self.unread_config));
        warnings.extend(zeros_that_pass(cases));
        warnings.extend(results_that_are_nan(cases));
        warnings.extend(bad_counters(cases));
        warnings
    }
}

fn unread_config(keys: &[String]) -> Option<String> {
    const MOST_NAMED: usize = 10;
    let named = text::join(keys.iter().take(MOST_NAMED).map(|key| format!("`{key}`")), ", ");
    match keys.len() {
        0 => None,
        1 => Some(format!("nothing in this run reads the --config key {named}")),
        2..=MOST_NAMED => Some(format!("nothing in this run reads the --config keys {named}")),
        count => Some(format!("nothing in this run reads {count} --config keys, such as {named}")),
    }
}

fn zeros_that_pass(cases: &[CaseResult]) -> Vec<String> {
    let mut wide: BTreeMap<_, Vec<&CaseId>> = BTreeMap::new();
    for case in cases {
        for margin in case.margins.iter().filter(|margin| margin.zero_passes) {
            wide.entry((&case.testset, &margin.arg, margin.by_bound)).or_default().push(&case.id);
        }
    }
    let warning = |((_, arg, by_bound), ids): ((_, &String, bool), Vec<&CaseId>)| {
        let what = if by_bound { "proven bound" } else { "tolerance" };
        let count = text::count(ids.len(), "case");
        format!(
            "the {what} of `{arg}` is so wide that an all-zero output would have passed {count}, such as {}",
            ids[0]
        )
    };
    wide.into_iter().map(warning).collect()
}

/// Inputs that are not finite are meant to give some NaN, so those count only where most cases give nothing else.
fn results_that_are_nan(cases: &[CaseResult]) -> Vec<String> {
    let mut results: BTreeMap<_, (usize, Vec<(&CaseId, NanInputs)>)> = BTreeMap::new();
    if !cases.iter().flat_map(|case| &case.margins).any(|margin| margin.all_nan.is_some()) {
        return Vec::new();
    }
    for case in cases {
        for margin in &case.margins {
            let (total, all_nan) = results.entry((&case.testset, &case.function, &margin.arg)).or_default();
            *total += 1;
            all_nan.extend(margin.all_nan.map(|inputs| (&case.id, inputs)));
        }
    }
    let mut warnings = Vec::new();
    for ((_, _, arg), (total, mut all_nan)) in results {
        if 2 * all_nan.len() <= total {
            all_nan.retain(|(_, inputs)| *inputs == NanInputs::Finite);
        }
        if let Some((first, _)) = all_nan.first() {
            let count = format!("{} of {}", all_nan.len(), text::count(total, "case"));
            warnings.push(format!(
                "`{arg}` is all NaN from both the kernel and the reference, so no number was checked in {count}, \
                 such as {first}"
            ));
        }
    }
    warnings
}

fn bad_counters(cases: &[CaseResult]) -> Vec<String> {
    let mut counts: BTreeMap<&BadCounter, usize> = BTreeMap::new();
    for bad in cases.iter().flat_map(|case| &case.bad_counters) {
        *counts.entry(bad).or_default() += 1;
    }
    let warning = |(BadCounter { counter, reads }, count): (&BadCounter, usize)| {
        let count = text::count(count, "case");
        match reads {
            Reading::Zero => format!(
                "the counter of {counter} read 0 in {count}, and is left out; check the platform's `counters` and `start`"
            ),
            Reading::Noise => format!(
                "the counter of {counter} is noise in {count}: the same empty call gives widely different counts; \
                 check the platform's `counters`, and on QEMU `-icount`"
            ),
        }
    };
    counts.into_iter().map(warning).collect()
}
