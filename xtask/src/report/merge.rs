//! The reports of a run's shards become the report of the whole run.

use serde::{Deserialize, Serialize};

use super::{Observations, Origin, Report};
use crate::base::{Diagnostic, Result, text};

/// What a shard's report says of its place in the run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ShardRecord {
    pub index: u32,
    pub count: u32,
    /// A hash of the whole plan.
    pub plan: String,
    #[serde(flatten)]
    pub observations: Observations,
    /// The first release did not record it.
    #[serde(default)]
    pub origin: Option<Origin>,
}

/// Each report comes with the name of its folder.
pub fn merge(reports: Vec<(String, Report)>) -> Result<Report> {
    let mut shards = Vec::new();
    for (name, mut report) in reports {
        let not_one = || Diagnostic::new(format!("{name} is not a shard: it was run without --shard"));
        shards.push((report.shard.take().ok_or_else(not_one)?, name, report));
    }
    check(&shards)?;
    let doubts = check_origins(&shards)?;
    shards.sort_by_key(|(shard, ..)| shard.index);
    let mut shards = shards.into_iter();
    let Some((ShardRecord { mut observations, .. }, _, mut whole)) = shards.next() else {
        return Err(Diagnostic::new("there is no shard to merge"));
    };
    for (shard, _, part) in shards {
        observations.add(shard.observations);
        whole.interrupted |= part.interrupted;
        whole.compilers.extend(part.compilers);
        whole.defined_in.extend(part.defined_in);
        whole.cases.extend(part.cases);
        whole.uncovered = match (whole.uncovered, part.uncovered) {
            (Some(names), Some(others)) => Some(names.into_iter().filter(|name| others.contains(name)).collect()),
            (names, others) => names.or(others),
        };
        let new: Vec<_> =
            part.planning_issues.into_iter().filter(|issue| !whole.planning_issues.contains(issue)).collect();
        whole.planning_issues.extend(new);
    }
    observations.warnings.extend(doubts);
    whole.warnings = observations.all_warnings(&whole.cases);
    Ok(whole.completed())
}

/// Gives warnings about what may differ without making the results unlike.
fn check_origins(shards: &[(ShardRecord, String, Report)]) -> Result<Vec<String>> {
    let mut doubts = Vec::new();
    for (position, (shard, name, report)) in shards.iter().enumerate() {
        if shard.origin.is_none() && shards.iter().any(|(other, ..)| other.origin.is_some()) {
            doubts.push(format!("{name} is from an older release, which did not record its sources and devices"));
        }
        // Shards read different files, so every pair is compared.
        for (other, other_name, other_report) in &shards[..position] {
            let origins = shard.origin.as_ref().zip(other.origin.as_ref());
            if let Some(difference) = origins.and_then(|(own, theirs)| own.difference(theirs)) {
                return Err(Diagnostic::new(format!("{name} was run with {difference} than {other_name}"))
                    .hint("every shard needs the same checkout; run them again"));
            }
            for (device, own) in &report.compilers {
                if other_report.compilers.get(device).is_some_and(|theirs| theirs.version != own.version) {
                    doubts.push(format!("the shards have built for {device} with different compilers"));
                }
            }
        }
    }
    Ok(doubts)
}

fn check(shards: &[(ShardRecord, String, Report)]) -> Result<()> {
    let Some((first, first_name, model)) = shards.first() else { return Ok(()) };
    for (position, (shard, name, report)) in shards.iter().enumerate() {
        let differs =
            |own: String, theirs: String| Err(Diagnostic::new(format!("{name} {own}, and {first_name} {theirs}")));
        if report.platform != model.platform {
            return differs(format!("is from the platform {}", report.platform), format!("from {}", model.platform));
        } else if report.seed != model.seed {
            return differs(format!("has the seed {}", report.seed), format!("has {}", model.seed));
        } else if shard.count != first.count {
            return differs(format!("is one of {} shards", shard.count), format!("one of {}", first.count));
        } else if shard.plan != first.plan {
            return Err(Diagnostic::new(format!("{name} is from another plan than {first_name}"))
                .hint("every shard needs the same testsets and the same flags"));
        } else if let Some((_, twin, _)) = shards[..position].iter().find(|(other, ..)| other.index == shard.index) {
            return Err(Diagnostic::new(format!(
                "shard {}/{} is repeated: {twin} and {name}",
                shard.index, shard.count
            )));
        }
    }
    let missing = (1..=first.count).filter(|index| shards.iter().all(|(shard, ..)| shard.index != *index));
    let missing: Vec<String> = missing.take(20).map(|index| format!("{index}/{}", first.count)).collect();
    match &missing[..] {
        [] => Ok(()),
        [one] => Err(Diagnostic::new(format!("shard {one} is missing"))),
        several => Err(Diagnostic::new(format!("shards {} are missing", text::join(several, ", ")))),
    }
}
