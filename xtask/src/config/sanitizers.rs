//! Reads which sanitizers a run has, and which of their findings the project suppresses.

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

/// A set of sanitizers: the value of one `--sanitizer`, or all the sanitizers of a run.
#[derive(Debug, Clone, Default)]
pub struct Sanitizers {
    kinds: Vec<FindingKind>,
    /// These sanitizers are wanted where they can run, as those of `all` are.
    optional: Vec<FindingKind>,
}

impl FromStr for Sanitizers {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let mut sanitizers = Self::default();
        for name in written.split(['|', ',']).map(|name| name.trim().to_lowercase()) {
            if name == "all" {
                sanitizers.optional.extend(NAMED.iter().map(|(_, kind)| *kind));
            } else if let Some((_, kind)) = NAMED.iter().find(|(known, _)| *known == name) {
                sanitizers.kinds.push(*kind);
            } else {
                return Err(format!(
                    "unknown sanitizer `{name}`: there are access, operation, value, race, abi and all"
                ));
            }
        }
        Ok(sanitizers)
    }
}

/// Why `platform` cannot run a sanitizer, if it cannot.
fn obstacle(kind: FindingKind, platform: &PlatformConfig) -> Option<&'static str> {
    match kind {
        FindingKind::Abi if platform.is_host() => Some("it checks RISC-V registers"),
        FindingKind::Access | FindingKind::Race if platform.sdk().is_some() => {
            Some("the SDK owns the stacks and the cores")
        }
        _ => None,
    }
}

/// Whether a sanitizer sees nothing of code that it has not compiled.
fn needs_sources(kind: FindingKind, platform: &PlatformConfig) -> bool {
    match kind {
        FindingKind::Access => platform.launch_for_observer().is_none(),
        FindingKind::Operation | FindingKind::Race => true,
        _ => false,
    }
}

impl Sanitizers {
    /// Joins the sanitizers that were asked for. Naming a sanitizer that `platform` cannot run is an error, and so is
    /// naming one that is blind to a library which `is_prebuilt`.
    pub fn on(asked: &[Self], platform: &PlatformConfig, is_prebuilt: bool) -> Result<Self> {
        let is_blind = |kind: FindingKind| is_prebuilt && needs_sources(kind, platform);
        let mut kinds: Vec<FindingKind> = asked.iter().flat_map(|one| one.kinds.clone()).collect();
        for &kind in &kinds {
            if let Some(why) = obstacle(kind, platform) {
                return Err(Diagnostic::new(format!("the sanitizer `{kind}` cannot run on {}: {why}", platform.name)));
            }
            if is_blind(kind) {
                let error = Diagnostic::new(format!("a prebuilt --library cannot be instrumented for `{kind}`"));
                return Err(error.hint("only `value` and `abi` work on one, and on QEMU also `access`"));
            }
        }
        let optional = asked.iter().flat_map(|one| &one.optional);
        kinds.extend(optional.filter(|&&kind| obstacle(kind, platform).is_none() && !is_blind(kind)));
        kinds.sort();
        kinds.dedup();
        Ok(Self { kinds, optional: Vec::new() })
    }

    /// Asks for those of `kinds` that can run.
    pub fn where_possible(kinds: &[FindingKind]) -> Self {
        Self { kinds: Vec::new(), optional: kinds.to_vec() }
    }

    /// Reads the name of a sanitizer.
    pub fn read_kind(node: &Node) -> Result<FindingKind> {
        node.choice("sanitizer", NAMED)
    }

    pub fn is_sanitizer(kind: FindingKind) -> bool {
        NAMED.iter().any(|(_, known)| *known == kind)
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

    /// Turns the counters and the cluster off. Instrumented code is not counted, and its team is cooperative, since the
    /// run time has no locks.
    pub fn adapt_platform(&self, platform: &mut PlatformConfig) {
        if self.is_on() {
            platform.cluster = None;
            platform.counters = Vec::new();
            platform.repeats = 0;
        }
    }

    /// Enlarges the stacks, since instrumented frames are larger.
    pub fn adapt_device(&self, platform: &PlatformConfig, device: &mut Device) {
        if self.is_on() && platform.has_ample_ram() {
            let enlarged = |bytes: u32| bytes * 2 + 1024;
            device.stack_bytes = enlarged(device.stack_bytes);
            device.team_stack_bytes = enlarged(device.team_stack_bytes);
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

    /// Whether the operation gives what its author expects on most cores, and so explains no wrong result.
    pub fn is_mostly_harmless(self) -> bool {
        matches!(self, Self::ShiftOfNegative | Self::MisalignedPointer)
    }
}

/// One entry of `suppressions`. It covers the findings that match all of its parts.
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
        let function = table.optional("function", Node::anchored_regex)?;
        let file = table.optional("file", read_glob)?;
        let kind = Sanitizers::read_kind(table.require("kind")?)?;
        let check = table.optional("check", |node| read_check(node, kind))?;
        if function.is_none() && file.is_none() && check.is_none() {
            return Err(node.at.error("a suppression needs a `function` or a `file`, or for `operation` a `check`"));
        }
        Ok(Self { kind, check, function, file })
    }

    /// `functions` are the function that holds the finding, and the functions that it is inlined into.
    pub fn covers(&self, kind: FindingKind, operation: Option<Operation>, functions: &[String], file: &str) -> bool {
        self.kind == kind
            && (self.check.is_none() || self.check == operation)
            && self.function.as_ref().is_none_or(|pattern| functions.iter().any(|name| pattern.is_match(name)))
            && self.file.as_ref().is_none_or(|glob| glob.is_match(file))
    }

    /// A key that is equal for two suppressions that cover the same findings.
    pub fn identity(&self) -> Key {
        let function = self.function.as_ref().map(Regex::as_str);
        let file = self.file.as_ref().map(|file| file.glob().glob());
        Key::of((self.kind, self.check, function, file))
    }
}

fn read_glob(node: &Node) -> Result<GlobMatcher> {
    let written = node.text()?.trim_start_matches("./");
    let glob = Glob::new(written).map_err(|error| node.at.error(error.kind().to_string()))?;
    Ok(glob.compile_matcher())
}

fn read_check(node: &Node, kind: FindingKind) -> Result<Operation> {
    if kind != FindingKind::Operation {
        return Err(node.at.error("only the sanitizer `operation` has checks"));
    }
    node.choice("check", Operation::NAMED)
}
