//! The records that the harness sends, as types. Each type names the enum or struct of harness-c that it mirrors.

use super::{Digest, WordReader};
use crate::config::Counter;
use crate::spec::stepped::ILLEGAL_INSTRUCTION;

/// `XC_COUNTERS`
const COUNTERS: usize = 5;

/// One record with its payload. The variants mirror `enum xc_record` in harness-c/core/protocol.h.
#[derive(Debug, PartialEq)]
pub enum Record {
    /// The harness has booted.
    Ready,
    /// Text that the code has printed.
    Output(Vec<u8>),
    /// A block's bytes. They come before its digest, where that is not the digest which the job foresaw.
    Block(Vec<u8>),
    /// A block's digest after a call.
    Digest(Digest),
    /// A call's return value.
    Return(u64),
    /// The last record of a case that has come to its end.
    Done(CaseSummary),
    /// The last record of a boot.
    Fault(Fault),
    Note(Note),
    Comparison(Comparison),
}

/// The number of a record in its header. It mirrors `enum xc_record` in harness-c/core/protocol.h.
#[derive(Clone, Copy)]
enum RecordKind {
    Ready,
    Output,
    Block,
    Digest,
    Return,
    Done,
    Fault,
    Note,
    Comparison,
}

impl RecordKind {
    fn decode(number: u32) -> Option<Self> {
        match number {
            1 => Some(Self::Ready),
            2 => Some(Self::Output),
            3 => Some(Self::Block),
            4 => Some(Self::Digest),
            5 => Some(Self::Return),
            6 => Some(Self::Done),
            7 => Some(Self::Fault),
            8 => Some(Self::Note),
            9 => Some(Self::Comparison),
            _ => None,
        }
    }

    fn allows_payload_of(self, bytes: usize) -> bool {
        match self {
            Self::Ready => bytes == 0,
            Self::Output | Self::Block | Self::Note => true,
            Self::Digest => bytes == size_of::<Digest>(),
            Self::Return => bytes == size_of::<u64>(),
            Self::Done => bytes == CaseSummary::BYTES,
            Self::Fault => bytes == Fault::BYTES,
            Self::Comparison => bytes == Comparison::BYTES,
        }
    }
}

impl Record {
    /// Gives nothing for an unknown kind, or for a payload whose length does not suit its kind.
    pub(super) fn decode(kind: u32, payload: &[u8]) -> Option<Self> {
        let kind = RecordKind::decode(kind)?;
        if !kind.allows_payload_of(payload.len()) {
            return None;
        }
        let mut reader = WordReader(payload);
        Some(match kind {
            RecordKind::Ready => Self::Ready,
            RecordKind::Output => Self::Output(payload.to_vec()),
            RecordKind::Block => Self::Block(payload.to_vec()),
            RecordKind::Digest => Self::Digest(reader.words()),
            RecordKind::Return => Self::Return(reader.double_word()),
            RecordKind::Done => Self::Done(CaseSummary::read(reader)),
            RecordKind::Fault => Self::Fault(Fault::decode(reader.words())),
            RecordKind::Note => Self::Note(Note::decode(payload)?),
            RecordKind::Comparison => Self::Comparison(Comparison::read(reader)),
        })
    }
}

/// Two values that the user's code has compared. It mirrors `send` in harness-c/sanitize/comparisons.c.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub pc: u32,
    /// The size of each operand.
    pub bytes: u32,
    pub are_floats: bool,
    /// The bits of the operands. A constant comes first.
    pub operands: [u64; 2],
}

impl Comparison {
    const BYTES: usize = 28;

    fn read(mut reader: WordReader<'_>) -> Self {
        let [pc, bytes, are_floats] = reader.words();
        let bytes = bytes.clamp(1, 8);
        let mask = u64::MAX >> (64 - 8 * bytes);
        let operands = std::array::from_fn(|_| reader.double_word() & mask);
        Self { pc, bytes, are_floats: are_floats != 0, operands }
    }
}

/// What a case has cost. It mirrors `summary` in harness-c/core/main.c.
#[derive(Debug, PartialEq)]
pub struct CaseSummary {
    /// The counts, in the order of [`Counter`].
    pub counters: [u64; COUNTERS],
    pub stack_bytes: u32,
    /// How much the code has printed, which may be more than the harness has sent.
    pub printed_bytes: u32,
    /// The counters that do not move.
    pub dead: CounterSet,
    /// The counters that give widely different counts for the same empty call.
    pub noisy: CounterSet,
    /// The rounding mode before the first call, and another one if a call has left that.
    pub rounding_modes: [u32; 2],
}

impl CaseSummary {
    const BYTES: usize = 64;

    fn read(mut reader: WordReader<'_>) -> Self {
        let counters = std::array::from_fn(|_| reader.double_word());
        let [stack_bytes, printed_bytes, dead, noisy] = reader.words();
        let rounding_modes = reader.words();
        Self { counters, stack_bytes, printed_bytes, dead: CounterSet(dead), noisy: CounterSet(noisy), rounding_modes }
    }
}

/// A bit for each member of `enum xc_counter` in harness-c/core/protocol.h.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CounterSet(u32);

impl CounterSet {
    pub fn contains(self, counter: Counter) -> bool {
        self.0 & (1 << counter as u32) != 0
    }
}

/// What has stopped the harness, and where. It mirrors `xc_fault` in harness-c/core/protocol.h.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub pc: u32,
    /// A return address.
    pub caller: u32,
    pub core: u32,
    pub in_setup: bool,
}

impl Fault {
    const BYTES: usize = 32;

    pub fn decode([kind, cause, pc, address, caller, core, in_setup, address_high]: [u32; 8]) -> Self {
        let address = u64::from(address_high) << 32 | u64::from(address);
        Self { kind: FaultKind::decode(kind, cause, address), pc, caller, core, in_setup: in_setup != 0 }
    }
}

/// The variants mirror `enum xc_fault_kind` in harness-c/core/protocol.h. Their fields are what a fault's `cause` and
/// `address` mean for that kind.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FaultKind {
    /// The core has trapped, with these values of `mcause` and `mtval`.
    Trap {
        cause: u32,
        address: u64,
    },
    /// The host process has got a signal.
    Signal {
        number: i32,
        address: u64,
    },
    Exit {
        status: i32,
    },
    Abort,
    /// The first core has a stack of its own size, and the others have team stacks.
    StackOverflow {
        is_team_stack: bool,
    },
    /// Some cores wait at a barrier, and others have returned. A real cluster does not count those.
    Deadlock {
        returned_cores: Option<u32>,
    },
    NestedFork,
    /// A fork asks for more cores than the device has.
    OversizedFork {
        cores: u32,
    },
    /// The harness could not read its job. A kind that is not known counts as this one.
    BadJob,
    TooLittleMemory {
        needed: u32,
        available: u32,
    },
    /// The initialiser of the struct with this index has returned another status than it should, or no struct.
    Initialiser {
        arg: u32,
        status: i32,
    },
    /// A call has changed one of the constant fields of the struct with this index.
    ChangedField {
        arg: u32,
        field: u32,
    },
    /// The core's vector registers have another length than the job asks for.
    OtherVlen {
        wanted: u32,
        actual: u32,
    },
}

impl FaultKind {
    fn decode(number: u32, cause: u32, whole_address: u64) -> Self {
        let address = whole_address as u32;
        match number {
            1 => Self::Trap { cause, address: whole_address },
            2 => Self::Signal { number: cause as i32, address: whole_address },
            3 => Self::Exit { status: cause as i32 },
            4 => Self::Abort,
            5 => Self::StackOverflow { is_team_stack: cause != 0 },
            6 => Self::Deadlock { returned_cores: (cause != 0).then_some(cause) },
            7 if cause == 0 => Self::NestedFork,
            7 => Self::OversizedFork { cores: cause },
            9 => Self::TooLittleMemory { needed: cause, available: address },
            10 => Self::Initialiser { arg: cause, status: address as i32 },
            11 => Self::ChangedField { arg: cause, field: address },
            12 => Self::OtherVlen { wanted: cause, actual: address },
            _ => Self::BadJob,
        }
    }

    pub fn is_illegal_instruction(self) -> bool {
        matches!(self, Self::Trap { cause: ILLEGAL_INSTRUCTION, .. })
    }

    pub fn is_deadlock(self) -> bool {
        matches!(self, Self::Deadlock { .. })
    }
}

/// What a sanitizer's run time has seen. It mirrors `xc_note` in harness-c/sanitize/tables.h.
#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    pub kind: NoteKind,
    /// A return address.
    pub pc: u32,
    /// The stage `sanitize` unpacks these words, whose meaning depends on the kind.
    pub values: [u32; 6],
    pub text: String,
}

/// The variants mirror `enum xc_note_kind` in harness-c/sanitize/tables.h.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NoteKind {
    /// An access outside an object.
    Access,
    /// An operation that C leaves undefined.
    Operation,
    Race,
    /// A register that a call has not preserved.
    Abi,
    /// There is too little memory to go on looking for races.
    Full,
    BadFree,
    Unknown(u32),
}

impl NoteKind {
    fn decode(number: u32) -> Self {
        match number {
            1 => Self::Access,
            2 => Self::Operation,
            3 => Self::Race,
            4 => Self::Abi,
            5 => Self::Full,
            6 => Self::BadFree,
            _ => Self::Unknown(number),
        }
    }
}

/// Notes with the same site are one finding.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct NoteSite {
    kind: NoteKind,
    pc: u32,
    /// Operations share calls, and registers share a pc, so the first values of those notes tell them apart.
    values: Option<[u32; 2]>,
}

impl Note {
    const BYTES_BEFORE_TEXT: usize = 32;

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (words, text) = bytes.split_at_checked(Self::BYTES_BEFORE_TEXT)?;
        let mut reader = WordReader(words);
        let [kind, pc] = reader.words();
        let text = String::from_utf8_lossy(text).into_owned();
        Some(Self { kind: NoteKind::decode(kind), pc, values: reader.words(), text })
    }

    pub(super) fn site(&self) -> NoteSite {
        let values = match self.kind {
            NoteKind::Operation | NoteKind::Abi => Some([self.values[0], self.values[1]]),
            _ => None,
        };
        NoteSite { kind: self.kind, pc: self.pc, values }
    }
}
