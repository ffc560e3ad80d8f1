//! Joins the reports of a run's shards into the report of the whole run, after checking that they belong together.

use serde::{Deserialize, Serialize};

use super::{Observations, Origin, Report};
use crate::base::{Diagnostic, Result, text};

/// An error names this many of the missing shards.
const MOST_MISSING_NAMED: usize = 20;

/// What a shard's report says of its place in the run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ShardRecord {
    /// The first shard has the index 1.
    pub index: u32,
    pub count: u32,
    /// A hash of the whole plan.
    pub plan: String,
    #[serde(flatten)]
    pub observations: Observations,
    /// The first release did not record the origin.
    #[serde(default)]
    pub origin: Option<Origin>,
}

/// One of the reports to merge.
struct Shard {
    /// The name of the report's folder.
    name: String,
    record: ShardRecord,
    report: Report,
}

/// Each report comes with the name of its folder.
pub fn merge(reports: Vec<(String, Report)>) -> Result<Report> {
    let mut shards = Vec::new();
    for (name, mut report) in reports {
        let Some(record) = report.shard.take() else {
            return Err(Diagnostic::new(format!("{name} is not a shard: it was run without --shard")));
        };
        shards.push(Shard { name, record, report });
    }
    if shards.is_empty() {
        return Err(Diagnostic::new("there is no shard to merge"));
    }
    check_one_whole_run(&shards)?;
    let origin_warnings = check_origins(&shards)?;

    shards.sort_by_key(|shard| shard.record.index);
    let first = shards.remove(0);
    let mut whole = first.report;
    let mut observations = first.record.observations;
    for shard in shards {
        observations.add(shard.record.observations);
        add_part(&mut whole, shard.report);
    }
    observations.warnings.extend(origin_warnings);
    whole.warnings = observations.all_warnings(&whole.cases);
    Ok(whole.completed())
}

fn add_part(whole: &mut Report, mut part: Report) {
    whole.interrupted |= part.interrupted;
    whole.compilers.extend(part.compilers);
    whole.defined_in.extend(part.defined_in);
    whole.sizes.extend(part.sizes);
    whole.cases.extend(part.cases);
    if let (Some(sum), Some(coverage)) = (&mut whole.coverage, part.coverage) {
        sum.add(coverage);
    }
    // An instruction is uncovered only if no shard covers it.
    if let Some(uncovered_in_part) = part.uncovered {
        match &mut whole.uncovered {
            Some(uncovered) => uncovered.retain(|name| uncovered_in_part.contains(name)),
            None => whole.uncovered = Some(uncovered_in_part),
        }
    }
    part.planning_issues.retain(|issue| !whole.planning_issues.contains(issue));
    whole.planning_issues.extend(part.planning_issues);
}

/// Checks that the shards are all those of one run, each once.
fn check_one_whole_run(shards: &[Shard]) -> Result<()> {
    let first = &shards[0];
    let count = first.record.count;
    for (position, shard) in shards.iter().enumerate() {
        check_same_run(shard, first)?;
        let index = shard.record.index;
        if let Some(twin) = shards[..position].iter().find(|earlier| earlier.record.index == index) {
            return Err(Diagnostic::new(format!(
                "shard {index}/{count} is repeated: {} and {}",
                twin.name, shard.name
            )));
        }
    }
    let missing = (1..=count).filter(|index| shards.iter().all(|shard| shard.record.index != *index));
    let missing: Vec<String> = missing.take(MOST_MISSING_NAMED).map(|index| format!("{index}/{count}")).collect();
    match &missing[..] {
        [] => Ok(()),
        [one] => Err(Diagnostic::new(format!("shard {one} is missing"))),
        several => Err(Diagnostic::new(format!("shards {} are missing", text::join(several, ", ")))),
    }
}

fn check_same_run(shard: &Shard, first: &Shard) -> Result<()> {
    let differs = |own: String, firsts: String| {
        Err(Diagnostic::new(format!("{} {own}, and {} {firsts}", shard.name, first.name)))
    };
    if shard.report.platform != first.report.platform {
        differs(format!("is from the platform {}", shard.report.platform), format!("from {}", first.report.platform))
    } else if shard.report.seed != first.report.seed {
        differs(format!("has the seed {}", shard.report.seed), format!("has {}", first.report.seed))
    } else if shard.record.count != first.record.count {
        differs(format!("is one of {} shards", shard.record.count), format!("one of {}", first.record.count))
    } else if shard.report.coverage.is_some() != first.report.coverage.is_some() {
        let word = |one: &Shard| if one.report.coverage.is_some() { "with" } else { "without" };
        differs(format!("was run {} --coverage", word(shard)), format!("{} it", word(first)))
    } else if shard.record.plan != first.record.plan {
        let error = Diagnostic::new(format!("{} is from another plan than {}", shard.name, first.name));
        Err(error.hint("every shard needs the same testsets and the same flags"))
    } else {
        Ok(())
    }
}

/// Checks that the shards were built from the same sources and settings. Gives warnings about what may differ without
/// making the results unlike.
fn check_origins(shards: &[Shard]) -> Result<Vec<String>> {
    let any_has_origin = shards.iter().any(|shard| shard.record.origin.is_some());
    let mut warnings = Vec::new();
    for (position, shard) in shards.iter().enumerate() {
        if any_has_origin && shard.record.origin.is_none() {
            let name = &shard.name;
            warnings.push(format!("{name} is from an older release, which did not record its sources and devices"));
        }
        // Shards read different files, so every pair is compared.
        for earlier in &shards[..position] {
            check_same_origin(shard, earlier)?;
            for (device, compiler) in &shard.report.compilers {
                if earlier.report.compilers.get(device).is_some_and(|other| other.version != compiler.version) {
                    warnings.push(format!("the shards have built for {device} with different compilers"));
                }
            }
        }
    }
    Ok(warnings)
}

fn check_same_origin(shard: &Shard, other: &Shard) -> Result<()> {
    if let Some(origin) = &shard.record.origin
        && let Some(other_origin) = &other.record.origin
        && let Some(difference) = origin.difference(other_origin)
    {
        let error = Diagnostic::new(format!("{} was run with {difference} than {}", shard.name, other.name));
        return Err(error.hint("every shard needs the same checkout; run them again"));
    }
    Ok(())
}
