//! What a run that passes should still say.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::config::KnownFailure;
use crate::judge::Status;
use crate::run::CaseResult;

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

pub fn warnings(tallies: &[KnownTally], cases: &[CaseResult]) -> Vec<String> {
    let stale = tallies.iter().filter(|tally| tally.ran > 0 && tally.ran == tally.passed).map(|tally| {
        format!("the known failure at {} matches {}, and none failed", tally.at, text::count(tally.ran, "case"))
    });
    let mut wide = BTreeMap::new();
    for case in cases {
        for margin in case.margins.iter().filter(|margin| margin.zero_passes) {
            wide.entry((&case.testset, &margin.arg)).or_insert((0, &case.id)).0 += 1;
        }
    }
    let wide = wide.into_iter().map(|((_, arg), (count, first))| {
        let count = text::count(count, "case");
        format!(
            "the tolerance of `{arg}` is so wide that an all-zero output would have passed {count}, such as {first}"
        )
    });
    stale.chain(wide).collect()
}
