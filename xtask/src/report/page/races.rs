//! Turns a report's races into the JSON that races.js draws.

use serde_json::{Value, json};

use crate::report::Report;
use crate::report::bench::Filter;
use crate::report::race::{By, Race, RaceChoice};

/// The races by version come first, and then those by device. Each has its first entrant as the baseline.
pub fn races_data(report: &Report) -> Vec<Value> {
    let choice = RaceChoice { by: None, baseline: None, filter: Filter::default() };
    let races = [By::Version, By::Device].into_iter().flat_map(|by| choice.races_by(report, by));
    races.map(|race| race_data(&race)).collect()
}

fn race_data(race: &Race) -> Value {
    let mut entrants = Vec::new();
    for (index, standing) in race.standings.iter().enumerate() {
        entrants.push(json!({
            "name": standing.name,
            "stem": standing.stem,
            "course": race.course_of(index),
            "speedup": standing.speed_up,
            "code": standing.sizes.code_bytes,
            "points": standing.by_size,
        }));
    }
    json!({
        "testset": race.testset,
        "ground": race.ground,
        "noun": race.noun,
        "unit": race.unit,
        "axis": race.axis,
        "entrants": entrants,
        "conclusions": race.conclusions(),
    })
}
