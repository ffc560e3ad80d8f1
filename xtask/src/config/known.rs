//! Reads `known_failures`, which are the failures that the project has accepted for now.

use regex::Regex;

use crate::base::{FindingKind, Key, Location, Node, Result};

/// One entry of `known_failures`. It excuses some kinds of finding in the cases whose ids match.
#[derive(Debug)]
pub struct KnownFailure {
    pub at: Location,
    pub kinds: Vec<FindingKind>,
    pub reason: String,
    pattern: Regex,
    pub platform: Option<String>,
}

impl KnownFailure {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let table = node.table(&["match", "kinds", "platform", "reason"])?;
        let written = table.require("match")?;
        let pattern = written.anchored_regex()?;
        let kinds = table.optional("kinds", |list| list.each(|kind| kind.choice("finding", FindingKind::NAMED)))?;
        Ok(Self {
            at: written.at.clone(),
            kinds: kinds.unwrap_or_else(|| vec![FindingKind::Mismatch]),
            reason: table.require("reason")?.string()?,
            pattern,
            platform: table.optional("platform", Node::string)?,
        })
    }

    pub fn covers(&self, case_id: &str, platform: &str) -> bool {
        self.platform.as_ref().is_none_or(|only| only == platform) && self.matches(case_id)
    }

    /// Whether the entry covers this id on some platform.
    pub fn matches(&self, id: &str) -> bool {
        self.pattern.is_match(id)
    }

    /// A key that is equal for two entries that excuse the same failures.
    pub fn identity(&self) -> Key {
        Key::of((self.pattern.as_str().replace("\r\n", "\n"), &self.kinds, &self.platform))
    }
}
