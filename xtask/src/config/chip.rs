//! Reads the keys of a platform that describe its chip: the memories, the counters, and what a core writes at its start.
//!
//! The `Debug` form of these types is hashed into a platform's identity, which reports store.

use crate::base::{Node, Result};

const LAST_CSR: u32 = 0xfff;
const MOST_MEMORY_BYTES: u32 = 1 << 30;

/// A performance counter. The variants are in the order of the harness's records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Cycles,
    Instructions,
    Imiss,
    LdStall,
    TcdmCont,
    /// The upper word of the instruction count, where the platform has one that works.
    InstructionsHigh,
}

impl Counter {
    pub const NAMED: &[(&str, Self)] = &[
        ("cycles", Self::Cycles),
        ("instructions", Self::Instructions),
        ("imiss", Self::Imiss),
        ("ld_stall", Self::LdStall),
        ("tcdm_cont", Self::TcdmCont),
        ("instructions_high", Self::InstructionsHigh),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }
}

/// A range of addresses.
#[derive(Debug, Clone, Copy)]
pub struct Memory {
    pub start: u32,
    pub bytes: u32,
}

/// A PULP cluster, on which devices with L1 or several cores run.
#[derive(Debug, Clone, Copy)]
pub struct Cluster {
    pub l1: Memory,
    pub peripherals: u32,
    pub icache: Option<u32>,
}

/// What a core writes before anything else: pairs of an address or a CSR, and a value.
#[derive(Debug, Clone, Default)]
pub struct Start {
    pub stores: Vec<[u32; 2]>,
    pub csrs: Vec<[u32; 2]>,
}

pub fn read_cluster(node: &Node) -> Result<Cluster> {
    let table = node.table(&["l1", "peripherals", "icache"])?;
    Ok(Cluster {
        l1: read_memory(table.require("l1")?)?,
        peripherals: table.require("peripherals")?.integer()?,
        icache: table.optional("icache", Node::integer)?,
    })
}

pub fn read_start(node: &Node) -> Result<Start> {
    let table = node.table(&["stores", "csrs"])?;
    Ok(Start {
        stores: table.or_default("stores", |list| list.each(|pair| read_write(pair, u32::MAX)))?,
        csrs: table.or_default("csrs", |list| list.each(|pair| read_write(pair, LAST_CSR)))?,
    })
}

fn read_write(node: &Node, last_place: u32) -> Result<[u32; 2]> {
    match node.list()? {
        [place, value] => Ok([place.integer_in(0..=last_place)?, value.integer()?]),
        _ => Err(node.at.error("expected a pair: where to write, and what")),
    }
}

pub fn read_memory(node: &Node) -> Result<Memory> {
    let table = node.table(&["start", "bytes"])?;
    let start: u32 = table.require("start")?.integer()?;
    let bytes = table.require("bytes")?.integer_in(0..=MOST_MEMORY_BYTES)?;
    let is_aligned = start.is_multiple_of(16) && bytes.is_multiple_of(16);
    if !is_aligned || start.checked_add(bytes).is_none() {
        return Err(node.at.error("`start` and `bytes` must be multiples of 16, and end below 4 GiB"));
    }
    Ok(Memory { start, bytes })
}

/// Reads the CSR of each counter that the chip has.
pub fn read_counters(node: &Node) -> Result<Vec<(Counter, u32)>> {
    let names: Vec<&str> = Counter::NAMED.iter().map(|(name, _)| *name).collect();
    let table = node.table(&names)?;
    let mut counters = Vec::new();
    for &(name, counter) in Counter::NAMED {
        if let Some(csr) = table.get(name) {
            counters.push((counter, csr.integer_in(1..=LAST_CSR)?));
        }
    }
    Ok(counters)
}
