//! A testset with `kind = "interleave"`, which interrupts a function between its instructions.

use std::collections::HashSet;
use std::sync::Arc;

use super::versions::{read_requires, read_variants};
use crate::base::{Node, Result, Table};
use crate::config::Sources;
use crate::input::testset::{Axis, Context, TestsetInfo, Values};
use crate::spec::stepped::Interleaving;
use crate::spec::{Param, Point};

const KEYS: &[&str] =
    &["format", "kind", "function", "devices", "requires", "optimize", "schedule", "expect", "rest_after"];

/// For each `schedule`, whether every point of interruption gets a run of its own.
const SCHEDULES: &[(&str, bool)] = &[("every_step", false), ("each_point", true)];
/// For each value of `expect`, whether the test must find a failure.
const EXPECTATIONS: &[(&str, bool)] = &[("pass", false), ("fail", true)];
const DEFAULT_REST_AFTER: u32 = 300;

pub struct InterleaveTestset {
    pub info: Arc<TestsetInfo>,
    /// The compiler's flags for the levels of optimisation. Each level is one case.
    levels: Vec<String>,
    /// What all cases share. Its `optimize` is empty.
    rules: Interleaving,
}

impl InterleaveTestset {
    pub fn read(id: &str, table: &Table, context: &Context<'_>) -> Result<Self> {
        table.only(&[KEYS, Sources::KEYS].concat())?;
        let levels = match table.get("optimize") {
            Some(list) => read_levels(list)?,
            None => vec!["-O0".to_owned(), "-O2".to_owned()],
        };
        let is_each_point = table.or_default("schedule", |node| node.choice("schedule", SCHEDULES))?;
        let expects_failure = table.or_default("expect", |node| node.choice("expect", EXPECTATIONS))?;
        let rest_after = table.optional("rest_after", |node| node.integer_in(1..=1_000_000))?;
        let rest_after = rest_after.unwrap_or(DEFAULT_REST_AFTER) as usize;
        let rules = Interleaving { optimize: String::new(), is_each_point, expects_failure, rest_after };
        let info = TestsetInfo {
            id: id.to_owned(),
            at: table.require("function")?.at.clone(),
            sources: Arc::new(Sources::read(table)?),
            requires: read_requires(table)?,
            variants: read_variants(table, context.project)?,
        };
        Ok(Self { info: Arc::new(info), levels, rules })
    }

    /// The one sweep of an interleaving test is the level of optimisation.
    pub fn axes(&self) -> Vec<Axis> {
        let levels = self.levels.iter().map(|level| Param::Text(level.as_str().into()));
        vec![Axis { name: "optimize".into(), values: Values::List(levels.collect()) }]
    }

    pub fn resolve(&self, point: &Point) -> Interleaving {
        let optimize = point.get("optimize").map(ToString::to_string).unwrap_or_default();
        Interleaving { optimize, ..self.rules.clone() }
    }
}

/// A level that is listed twice is one case, since ids are unique.
fn read_levels(list: &Node) -> Result<Vec<String>> {
    let mut levels = list.strings()?;
    let mut seen = HashSet::new();
    levels.retain(|level| seen.insert(level.clone()));
    if levels.is_empty() {
        return Err(list.at.error("this list is empty"));
    }
    Ok(levels)
}
