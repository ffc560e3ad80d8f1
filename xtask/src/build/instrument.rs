//! Says which sanitizers a program is built for, and what those need of the harness and the link.

use super::Target;
use super::object::Object;
use crate::base::FindingKind;
use crate::config::{Sanitizers, Sources};

/// The shadow memory of a harness that maps its own memory lies above everything else that the harness maps.
const MAPPED_SHADOW_OFFSET: u32 = 0xd000_0000;
/// One byte of shadow memory describes this many bytes.
const BYTES_PER_SHADOW_BYTE: u32 = 8;
/// The harness has a slot for a sanitizer's note for every so many bytes of RAM, within the limits below.
const RAM_BYTES_PER_NOTE_SLOT: u32 = 2048;
const LEAST_NOTE_SLOTS: u32 = 64;
const MOST_NOTE_SLOTS: u32 = 4096;

const MEMORY_FUNCTIONS: [&str; 12] = [
    "malloc",
    "calloc",
    "realloc",
    "aligned_alloc",
    "memalign",
    "posix_memalign",
    "free",
    "xc_l1_alloc",
    "xc_l1_free",
    "memcpy",
    "memmove",
    "memset",
];
const LOCK_FUNCTIONS: [&str; 2] = ["xc_critical_enter", "xc_critical_exit"];

/// What local variables start as. The sanitizer `value` compares a build of each kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Locals {
    Pattern,
    Zero,
}

/// The sanitizers that one program is built for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Instrument {
    pub access: bool,
    pub operation: bool,
    pub abi: bool,
    /// GCC cannot combine `race` with `access`.
    pub race: bool,
    pub locals: Option<Locals>,
    /// Whether the program can send the operands of its comparisons, which guide `fuzz`.
    pub comparisons: bool,
}

impl Instrument {
    pub const ZEROED: Self = Self {
        access: false,
        operation: false,
        abi: false,
        race: false,
        locals: Some(Locals::Zero),
        comparisons: false,
    };

    /// The instrumentation of the program whose results are judged.
    pub fn main(sanitizers: &Sanitizers) -> Self {
        Self {
            access: sanitizers.has(FindingKind::Access),
            operation: sanitizers.has(FindingKind::Operation),
            abi: sanitizers.has(FindingKind::Abi),
            race: false,
            locals: sanitizers.has(FindingKind::Value).then_some(Locals::Pattern),
            comparisons: false,
        }
    }

    /// The instrumentation of the program that looks for races. That program also serves the sanitizer `value`.
    pub fn for_races(sanitizers: &Sanitizers) -> Self {
        Self { race: true, locals: sanitizers.has(FindingKind::Value).then_some(Locals::Zero), ..Self::default() }
    }

    pub(super) fn checks_memory(self) -> bool {
        self.access || self.race
    }

    /// Whether a sanitizer runs within the harness, and reports from there.
    fn has_run_time(self) -> bool {
        self.checks_memory() || self.operation || self.abi
    }

    /// The files of harness-c that the sanitizers add.
    pub(super) fn harness_parts(self) -> impl Iterator<Item = &'static str> {
        let parts = [
            (self.has_run_time(), "sanitize/report.c"),
            (self.checks_memory(), "sanitize/memory.c"),
            (self.access, "sanitize/access.c"),
            (self.operation, "sanitize/operation.c"),
            (self.race, "sanitize/race.c"),
            (self.abi, "sanitize/abi.c"),
            (self.comparisons, "sanitize/comparisons.c"),
        ];
        parts.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, part)| part)
    }

    /// The functions whose calls the sanitizers must see.
    pub(super) fn wrapped_functions(self) -> Vec<&'static str> {
        let mut functions = Vec::new();
        if self.checks_memory() {
            functions.extend(MEMORY_FUNCTIONS);
        }
        if self.race {
            functions.extend(LOCK_FUNCTIONS);
        }
        functions
    }
}

/// The size of the shadow memory at the end of RAM. It describes the stacks, which lie at the start of RAM.
pub fn shadow_bytes(target: &Target<'_>) -> u32 {
    if !target.instrument.access {
        return 0;
    }
    (target.device.all_stacks_bytes() / BYTES_PER_SHADOW_BYTE + 16).next_multiple_of(16)
}

/// The shadow byte of an address lies at an eighth of that address plus this offset.
pub fn shadow_offset(target: &Target<'_>) -> u32 {
    if target.harness.maps_its_memory {
        return MAPPED_SHADOW_OFFSET;
    }
    let ram = target.platform.ram;
    (ram.start + ram.bytes).saturating_sub(shadow_bytes(target) + ram.start / BYTES_PER_SHADOW_BYTE)
}

/// The macros that tell the harness about the sanitizers, each as `NAME=VALUE` without the prefix `XC_`.
pub fn harness_defines(target: &Target<'_>) -> Vec<String> {
    let instrument = target.instrument;
    let switches = [
        ("ACCESS", instrument.access),
        ("RACE", instrument.race),
        ("ABI", instrument.abi),
        ("SANITIZED", instrument.has_run_time()),
    ];
    let mut defines = Vec::from(switches.map(|(name, is_on)| format!("{name}={}", u8::from(is_on))));
    if instrument.access {
        defines.push(format!("SHADOW_OFFSET={:#x}u", shadow_offset(target)));
    }
    let note_slots = (target.platform.ram.bytes / RAM_BYTES_PER_NOTE_SLOT).clamp(LEAST_NOTE_SLOTS, MOST_NOTE_SLOTS);
    defines.push(format!("NOTE_SLOTS={}", note_slots.next_power_of_two()));
    defines
}

/// The warning for an object with variables that the compiler puts no red zones around.
pub fn warn_of_unguarded_variables(instrument: Instrument, object: &Object) -> Option<String> {
    if !instrument.access {
        return None;
    }
    let variable = object.symbols.common.first()?;
    Some(format!(
        "the sanitizer `access` does not see past the ends of common variables, such as `{variable}` in {}; \
         add -fno-common to the flags",
        object.name
    ))
}

/// The warning for a flag that asks for the compiler's own coverage.
pub fn warn_of_gcov(target: &Target<'_>, own: &Sources) -> Option<String> {
    let gcov_flags = target.toolchain.family.conventions().gcov_flags;
    let flag = target.expanded_flags(own).into_iter().find(|flag| gcov_flags.contains(&flag.as_str()))?;
    Some(format!(
        "the compiler flag {flag} gives no coverage here, and changes the counts; use `test --coverage` instead"
    ))
}
