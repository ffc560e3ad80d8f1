//! `kind = "interleave"`

use std::sync::Arc;

use super::versions::{read_requires, read_variants};
use crate::base::{Node, Result, Table};
use crate::config::Sources;
use crate::input::testset::{Axis, Context, TestsetInfo, Values};
use crate::spec::stepped::Interleaving;
use crate::spec::{Param, Point};

const KEYS: &[&str] =
    &["format", "kind", "function", "devices", "requires", "optimize", "schedule", "expect", "rest_after"];

pub struct InterleaveTestset {
    pub info: Arc<TestsetInfo>,
    levels: Vec<String>,
    rules: Interleaving,
}

impl InterleaveTestset {
    pub fn read(id: &str, table: &Table, context: &Context<'_>) -> Result<Self> {
        table.only(&[KEYS, Sources::KEYS].concat())?;
        let choice = |key: &str, choices: [&str; 2]| {
            table.or_default(key, |node| node.choice(key, &[(choices[0], false), (choices[1], true)]))
        };
        let mut levels = table.optional("optimize", Node::strings)?.unwrap_or_else(|| vec!["-O0".into(), "-O2".into()]);
        let mut seen = std::collections::HashSet::new();
        levels.retain(|level| seen.insert(level.clone()));
        if levels.is_empty() {
            return Err(table.require("optimize")?.at.error("this list is empty"));
        }
        let rules = Interleaving {
            optimize: String::new(),
            is_each_point: choice("schedule", ["every_step", "each_point"])?,
            expects_failure: choice("expect", ["pass", "fail"])?,
            rest_after: table.optional("rest_after", |node| node.integer_in(1..=1_000_000))?.unwrap_or(300) as usize,
        };
        let info = TestsetInfo {
            id: id.to_owned(),
            at: table.require("function")?.at.clone(),
            sources: Arc::new(Sources::read(table)?),
            requires: read_requires(table)?,
            variants: read_variants(table, context.project)?,
        };
        Ok(Self { info: info.into(), levels, rules })
    }

    /// The one sweep of an interleaving test is the level of optimisation.
    pub fn axes(&self) -> Vec<Axis> {
        let values = Values::List(self.levels.iter().map(|level| Param::Text(level.as_str().into())).collect());
        vec![Axis { name: "optimize".into(), values }]
    }

    pub fn resolve(&self, point: &Point) -> Interleaving {
        let optimize = point.get("optimize").map(ToString::to_string).unwrap_or_default();
        Interleaving { optimize, ..self.rules.clone() }
    }
}
