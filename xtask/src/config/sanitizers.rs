//! Which sanitizers a run has, and what the project suppresses.

use std::str::FromStr;

use globset::{Glob, GlobMatcher};
use regex::Regex;

use super::{Device, PlatformConfig};
use crate::base::{Diagnostic, FindingKind, Key, Node, Result};

/// Each sanitizer is named as its findings are.
const NAMED: &[(&str, FindingKind)] = &[
    ("access", FindingKind::Access),
    ("operation", FindingKind::Operation),
    ("value", FindingKind::Value),
    ("race", FindingKind::Race),
    ("abi", FindingKind::Abi),
    ("asan", FindingKind::Access),
    ("ubsan", FindingKind::Operation),
    ("tsan", FindingKind::Race),
    ("address", FindingKind::Access),
    ("undefined", FindingKind::Operation),
    ("thread", FindingKind::Race),
];

#[derive(Debug, Clone, Default)]
pub struct Sanitizers {
    kinds: Vec<FindingKind>,
    /// Whether the flag said `all`.
    wants_all: bool,
}

impl FromStr for Sanitizers {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let mut all = Self::default();
        for name in written.split(['|', ',']).map(|name| name.trim().to_lowercase()) {
            match NAMED.iter().find(|(known, _)| *known == name) {
                Some((_, kind)) => all.kinds.push(*kind),
                None if name == "all" => all.wants_all = true,
                None => {
                    return Err(format!(
                        "unknown sanitizer `{name}`: there are access, operation, value, race, abi and all"
                    ));
                }
            }
        }
        Ok(all)
    }
}

impl Sanitizers {
    /// Those that were asked for, if `platform` can run them.
    pub fn on(asked: &[Self], platform: &PlatformConfig) -> Result<Self> {
        let obstacle = |kind: FindingKind| match kind {
            FindingKind::Abi if platform.is_host() => Some("it checks RISC-V registers"),
            FindingKind::Access | FindingKind::Race if platform.sdk().is_some() => {
                Some("the SDK owns the stacks and the cores")
            }
            _ => None,
        };
        let mut kinds: Vec<FindingKind> = asked.iter().flat_map(|one| one.kinds.clone()).collect();
        if let Some((kind, why)) = kinds.iter().find_map(|&kind| Some((kind, obstacle(kind)?))) {
            return Err(Diagnostic::new(format!("the sanitizer `{kind}` cannot run on {}: {why}", platform.name)));
        }
        if asked.iter().any(|one| one.wants_all) {
            kinds.extend(NAMED.iter().map(|(_, kind)| *kind).filter(|&kind| obstacle(kind).is_none()));
        }
        kinds.sort();
        kinds.dedup();
        Ok(Self { kinds, wants_all: false })
    }

    pub fn kinds(&self) -> &[FindingKind] {
        &self.kinds
    }

    pub fn has(&self, kind: FindingKind) -> bool {
        self.kinds.contains(&kind)
    }

    pub fn is_on(&self) -> bool {
        !self.kinds.is_empty()
    }

    /// Instrumented code is not counted. Its team is cooperative, since the run time has no locks.
    pub fn adapt_platform(&self, platform: &mut PlatformConfig) {
        if self.is_on() {
            (platform.cluster, platform.counters, platform.repeats) = (None, Vec::new(), 0);
        }
    }

    /// Instrumented frames are larger.
    pub fn adapt_device(&self, platform: &PlatformConfig, device: &mut Device) {
        if self.is_on() && platform.ram.bytes >= 1 << 20 {
            (device.stack_bytes, device.team_stack_bytes) =
                (device.stack_bytes * 2 + 1024, device.team_stack_bytes * 2 + 1024);
        }
    }
}

/// The checks of the sanitizer `operation`, which a suppression can name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    Overflow,
    DivisionByZero,
    ShiftAmount,
    ShiftOverflow,
    ShiftOfNegative,
    NullPointer,
    MisalignedPointer,
    MissingReturn,
}

impl Operation {
    const NAMED: &[(&str, Self)] = &[
        ("overflow", Self::Overflow),
        ("division_by_zero", Self::DivisionByZero),
        ("shift_amount", Self::ShiftAmount),
        ("shift_overflow", Self::ShiftOverflow),
        ("shift_of_negative", Self::ShiftOfNegative),
        ("null_pointer", Self::NullPointer),
        ("misaligned_pointer", Self::MisalignedPointer),
        ("missing_return", Self::MissingReturn),
    ];
}

#[derive(Debug)]
pub struct Suppression {
    kind: FindingKind,
    check: Option<Operation>,
    function: Option<Regex>,
    file: Option<GlobMatcher>,
}

impl Suppression {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let table = node.table(&["kind", "check", "function", "file", "reason"])?;
        table.require("reason")?.text()?;
        let whole = |node: &Node| {
            Regex::new(&format!("^(?:{})$", node.regex()?)).map_err(|error| node.at.error(error.to_string()))
        };
        let glob = |node: &Node| {
            Glob::new(node.text()?.trim_start_matches("./")).map_err(|error| node.at.error(error.kind().to_string()))
        };
        let (function, file) = (table.optional("function", whole)?, table.optional("file", glob)?);
        let kind = table.require("kind")?.choice("sanitizer", NAMED)?;
        let check = table.optional("check", |node| match kind {
            FindingKind::Operation => node.choice("check", Operation::NAMED),
            _ => Err(node.at.error("only the sanitizer `operation` has checks")),
        })?;
        if function.is_none() && file.is_none() && check.is_none() {
            return Err(node.at.error("a suppression needs a `function` or a `file`, or for `operation` a `check`"));
        }
        Ok(Self { kind, check, function, file: file.map(|glob| glob.compile_matcher()) })
    }

    /// `functions` are the one that holds the finding, and those that it is inlined into.
    pub fn covers(&self, kind: FindingKind, operation: Option<Operation>, functions: &[String], file: &str) -> bool {
        self.kind == kind
            && (self.check.is_none() || self.check == operation)
            && self.function.as_ref().is_none_or(|pattern| functions.iter().any(|name| pattern.is_match(name)))
            && self.file.as_ref().is_none_or(|glob| glob.is_match(file))
    }

    /// Equal for two suppressions that cover the same findings.
    pub fn identity(&self) -> Key {
        let function = self.function.as_ref().map(Regex::as_str);
        Key::of((self.kind, self.check, function, self.file.as_ref().map(|file| file.glob().glob())))
    }
}
