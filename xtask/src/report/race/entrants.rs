//! Sorts the cases of a report into races, and the cases of a race into its entrants.

use super::standings::{Entrant, Race};
use crate::base::{Diagnostic, Result, text};
use crate::config::VLEN;
use crate::exec::CaseResult;
use crate::judge::Status;
use crate::report::Report;
use crate::report::bench::Filter;
use crate::report::footprints::FunctionSizes;
use crate::report::grouping::group_by;

/// What differs between the entrants of a race.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum By {
    Version,
    Device,
}

impl By {
    pub fn noun(self) -> &'static str {
        if self == Self::Version { "version" } else { "device" }
    }

    fn entrant_of(self, case: &CaseResult) -> &str {
        if self == Self::Version { &case.function } else { &case.device }
    }

    /// What all entrants of a race share, besides their testset.
    fn ground_of(self, case: &CaseResult) -> &str {
        if self == Self::Version { &case.device } else { &case.function }
    }
}

/// Which races the user wants.
#[derive(Clone, Copy)]
pub struct RaceChoice<'a> {
    pub by: Option<By>,
    pub baseline: Option<&'a str>,
    pub filter: Filter<'a>,
}

impl RaceChoice<'_> {
    /// Without `by`, these are the races by version, or else those by device.
    pub fn races(&self, report: &Report) -> Result<Vec<Race>> {
        let ways = self.by.map_or(vec![By::Version, By::Device], |by| vec![by]);
        if let Some(races) = ways.iter().map(|&by| self.races_by(report, by)).find(|races| !races.is_empty()) {
            return Ok(races);
        }
        let Some(baseline) = self.baseline else { return Ok(Vec::new()) };
        let others = Vec::from_iter(ways.iter().flat_map(|&by| Self { baseline: None, ..*self }.races_by(report, by)));
        let mut names = Vec::from_iter(others.iter().flat_map(|race| &race.standings).map(|one| one.stem.as_str()));
        names.sort_unstable();
        names.dedup();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        Err(Diagnostic::new(format!("no race has passing cases of `{baseline}`")).suggest(baseline, names))
    }

    /// A race needs two entrants, and a baseline with passing cases.
    pub fn races_by(&self, report: &Report, by: By) -> Vec<Race> {
        let is_chosen = |case: &&CaseResult| {
            case.status != Status::Skipped && self.filter.keeps_names(&case.function, &case.device)
        };
        let mut races = Vec::new();
        for cases in group_by(report.cases.iter().filter(is_chosen), |case| (&case.testset, by.ground_of(case))) {
            let entrants = entrants(report, &cases, by);
            if let Some(baseline) = self.baseline_among(&entrants, by).filter(|_| entrants.len() > 1) {
                races.push(Race::new(&cases[0].testset, by.ground_of(cases[0]), by.noun(), &entrants, baseline));
            }
        }
        races
    }

    /// A version names the function that ends with it. Of `i16` and `unrolled_i16`, that is the shorter.
    fn baseline_among(&self, entrants: &[Entrant<'_>], by: By) -> Option<usize> {
        let candidates = entrants.iter().enumerate().filter(|(_, entrant)| !entrant.cases.is_empty());
        let best = match self.baseline {
            None => candidates.min_by_key(|(_, entrant)| entrant.failed > 0),
            Some(name) => {
                let is_version = |stem: &str| by == By::Version && stem.ends_with(&format!("_{name}"));
                let named = candidates.filter(|(_, entrant)| entrant.stem == name || is_version(entrant.stem));
                named.min_by_key(|(_, entrant)| entrant.stem.len())
            }
        };
        best.map(|(index, _)| index)
    }
}

/// A case counts if it has a row in bench.csv, and has passed its corner runs too.
fn counts(case: &CaseResult) -> bool {
    case.status == Status::Passed && case.bench.is_some() && case.counters.cost().is_some_and(|cost| cost > 0)
}

fn cores_of(case: &CaseResult) -> Option<u64> {
    case.bench.as_ref()?.cores
}

fn vlen_of(case: &CaseResult) -> Option<u64> {
    case.params.get(VLEN)?.as_u64()
}

/// Where only some implementations have a team or vectors, each number of cores and each vector length is an entrant.
fn entrants<'r>(report: &Report, cases: &[&'r CaseResult], by: By) -> Vec<Entrant<'r>> {
    let counted = || cases.iter().filter(|case| counts(case));
    let splits_by_cores = counted().any(|case| cores_of(case).is_none());
    let splits_by_vlen = counted().any(|case| vlen_of(case).is_none());
    let split_of =
        |case: &CaseResult| (cores_of(case).filter(|_| splits_by_cores), vlen_of(case).filter(|_| splits_by_vlen));
    let mut entrants = Vec::new();
    for own in group_by(cases.iter().copied(), |case| by.entrant_of(case)) {
        let stem = by.entrant_of(own[0]);
        let failed = own.iter().filter(|case| case.status != Status::Passed).count();
        let sizes = FunctionSizes::of(report, &own);
        let mut parts = group_by(own.iter().copied().filter(|case| counts(case)), split_of);
        if parts.is_empty() {
            parts.push(Vec::new());
        }
        for cases in parts {
            let (cores, vlen) = cases.first().map_or((None, None), |case| split_of(case));
            let cores = cores.map(|cores| format!(", {}", text::count(cores as usize, "core")));
            let vlen = vlen.map(|vlen| format!(", vlen {vlen}"));
            let name = format!("{stem}{}{}", cores.unwrap_or_default(), vlen.unwrap_or_default());
            entrants.push(Entrant { name, stem, cases, failed, sizes });
        }
    }
    entrants
}
