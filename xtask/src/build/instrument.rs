//! How a program is built for sanitizers.

use std::path::Path;

use super::Target;
use super::compile::Object;
use crate::base::{FindingKind, text};
use crate::config::Sanitizers;

/// Above everything else that the host's harness maps.
const HOST_SHADOW_OFFSET: u32 = 0xd000_0000;

/// The compiler's names for the checks of the sanitizer `operation`.
pub(super) const OPERATION_PARTS: &[&str] = &[
    "signed-integer-overflow",
    "shift",
    "shift-base",
    "shift-exponent",
    "integer-divide-by-zero",
    "null",
    "alignment",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Instrument {
    pub access: bool,
    pub operation: bool,
    pub abi: bool,
    /// GCC cannot combine it with `access`.
    pub race: bool,
    /// What local variables start as: "pattern" or "zero".
    pub locals: Option<&'static str>,
}

impl Instrument {
    /// For the program whose results are judged.
    pub fn main(sanitizers: &Sanitizers) -> Self {
        let [access, operation, abi, value] =
            [FindingKind::Access, FindingKind::Operation, FindingKind::Abi, FindingKind::Value]
                .map(|kind| sanitizers.has(kind));
        Self { access, operation, abi, race: false, locals: value.then_some("pattern") }
    }

    pub const RACE: Self = Self { access: false, operation: false, abi: false, race: true, locals: None };
    pub const ZEROED: Self = Self { race: false, locals: Some("zero"), ..Self::RACE };

    fn checks_memory(self) -> bool {
        self.access || self.race
    }

    pub(super) fn harness_parts(self) -> impl Iterator<Item = &'static str> {
        let parts = [
            (self.checks_memory() || self.operation || self.abi, "sanitize/report.c"),
            (self.checks_memory(), "sanitize/memory.c"),
            (self.access, "sanitize/access.c"),
            (self.operation, "sanitize/operation.c"),
            (self.race, "sanitize/race.c"),
            (self.abi, "sanitize/abi.c"),
        ];
        parts.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, part)| part)
    }

    pub(super) fn link_flags(self) -> Vec<String> {
        let memory =
            ["malloc", "calloc", "realloc", "free", "xc_l1_alloc", "xc_l1_free", "memcpy", "memmove", "memset"];
        let critical = ["xc_critical_enter", "xc_critical_exit"].into_iter().filter(|_| self.race);
        memory
            .into_iter()
            .filter(|_| self.checks_memory())
            .chain(critical)
            .map(|name| format!("-Wl,--wrap={name}"))
            .collect()
    }
}

impl Target<'_> {
    /// The end of RAM holds a byte for every eight of the stacks, which lie at its start.
    pub(super) fn shadow_bytes(&self) -> u32 {
        if self.instrument.access { (self.device.all_stacks_bytes() / 8 + 16).next_multiple_of(16) } else { 0 }
    }

    fn shadow_offset(&self) -> u32 {
        let ram = self.platform.ram;
        if self.platform.is_host() {
            HOST_SHADOW_OFFSET
        } else {
            (ram.start + ram.bytes).saturating_sub(self.shadow_bytes() + ram.start / 8)
        }
    }

    pub(super) fn sanitizer_defines(&self) -> Vec<String> {
        let Instrument { access, race, abi, .. } = self.instrument;
        let flags = [
            ("ACCESS", access),
            ("RACE", race),
            ("ABI", abi),
            ("SANITIZED", self.instrument.harness_parts().next().is_some()),
        ];
        let shadow = access.then(|| format!("SHADOW_OFFSET={:#x}u", self.shadow_offset()));
        let note_slots = format!("NOTE_SLOTS={}", (self.platform.ram.bytes / 2048).clamp(64, 4096).next_power_of_two());
        let flags = flags.into_iter().map(|(name, is_on)| format!("{name}={}", u8::from(is_on)));
        flags.chain(shadow).chain([note_slots]).collect()
    }

    /// The warning for an object with variables that the compiler puts no red zones around.
    pub(super) fn unguarded_variables(&self, object: &Object) -> Option<String> {
        let variable = object.symbols.common.first().filter(|_| self.instrument.access)?;
        Some(format!(
            "the sanitizer `access` does not see past the ends of common variables, such as `{variable}` in {}; \
             add -fno-common to the flags",
            object.name
        ))
    }

    /// For the user's code.
    pub(super) fn sanitizer_flags(&self) -> Vec<String> {
        let (instrument, shadow) = (self.instrument, format!("-fasan-shadow-offset={:#x}", self.shadow_offset()));
        let groups: [(bool, &[&str]); 5] = [
            (
                instrument.access,
                &[
                    "-fsanitize=kernel-address",
                    &shadow,
                    "--param=asan-instrumentation-with-call-threshold=0",
                    "--param=asan-stack=1",
                    "--param=asan-globals=1",
                ],
            ),
            (instrument.race, &["-fsanitize=thread", "-Wno-tsan"]),
            // A call that is a jump, or is shared, has no line of its own.
            (
                instrument.checks_memory(),
                &[
                    "-fno-builtin-memcpy",
                    "-fno-builtin-memmove",
                    "-fno-builtin-memset",
                    "-fno-builtin-malloc",
                    "-fno-builtin-free",
                    "-U_FORTIFY_SOURCE",
                    "-fno-optimize-sibling-calls",
                    "-fno-crossjumping",
                    "-fno-tree-tail-merge",
                    "-fno-ipa-icf",
                ],
            ),
            (
                instrument.operation,
                &[
                    "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,null,alignment",
                    "-fno-wrapv",
                    "-Wreturn-type",
                    FINDS_RETURNS,
                ],
            ),
            // Two builds are compared, so they must round alike.
            (instrument.locals.is_some(), &["-ffp-contract=off"]),
        ];
        let chosen = groups.into_iter().filter(|(is_on, _)| *is_on).flat_map(|(_, flags)| flags);
        let mut flags: Vec<String> = chosen.map(|&flag| flag.to_owned()).collect();
        // The sanitizers also work without these, which came with GCC 11 and 12.
        let mut recent = Vec::new();
        if instrument.race {
            recent.push("--param=tsan-instrument-func-entry-exit=0".to_owned());
        }
        recent.extend(instrument.locals.map(|start| format!("-ftrivial-auto-var-init={start}")));
        flags.extend(recent.into_iter().filter(|flag| self.toolchain.accepted(flag).is_some()));
        flags
    }
}

/// Among a compilation's flags, it asks for [`with_return_checks`].
pub(super) const FINDS_RETURNS: &str = "-DXC_FINDS_RETURNS";

/// `source` with a call before each closing brace that the compiler's `warnings` say can be reached without a value.
pub(super) fn with_return_checks(source: &Path, text: &str, warnings: &str) -> Option<String> {
    let place = |warning: &str| {
        let (place, _) = warning.split_once(": warning: control reaches end of non-void function")?;
        place.strip_prefix(source.to_str()?)?.split(':').nth(1)?.parse::<usize>().ok()
    };
    let numbers: Vec<usize> = warnings.lines().filter_map(place).collect();
    let check = "extern void xc_missing_return(const char *, unsigned); xc_missing_return(__FILE__, __LINE__); ";
    let patch = |(line, number): (&str, usize)| match line.rfind('}').filter(|_| numbers.contains(&number)) {
        Some(brace) => format!("{}{{ {check}}}{}", &line[..brace], &line[brace..]),
        None => line.to_owned(),
    };
    let name = text::c_escaped(&source.to_string_lossy());
    (!numbers.is_empty())
        .then(|| format!("#line 1 \"{name}\"\n{}", text.split_inclusive('\n').zip(1..).map(patch).collect::<String>()))
}
