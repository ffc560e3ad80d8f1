//! The start state: what is in each argument and guard before each call.

use std::ops::Range;

use super::{Pattern, Streams, random};
use crate::spec::{ArgKind, Array, CaseSpec, Data, Element, Layout};

/// Bytes that are put in a block before a call.
#[derive(Debug, Clone)]
pub struct Load {
    pub block: usize,
    pub at: usize,
    pub bytes: Vec<u8>,
    /// Ranges of the block, in order, that may well hold a pattern. A sender checks before it relies on one.
    pub patterns: Vec<(Range<usize>, Pattern)>,
}

#[derive(Debug, Clone)]
pub struct StartState {
    pub layout: Layout,
    /// By argument: a scalar's bits, and 0 for the others.
    pub scalars: Vec<u64>,
    /// By call. The first has every block whole, in order; later ones have the `per_call` arrays.
    pub loads: Vec<Vec<Load>>,
}

impl StartState {
    pub fn new(spec: &CaseSpec, has_l1: bool, streams: &Streams) -> Self {
        let layout = Layout::of(spec, has_l1);
        let scalar = |arg: &crate::spec::Arg| {
            let ArgKind::Scalar(scalar) = &arg.kind else { return 0 };
            let mut word = [0; 8];
            let element = scalar.ty.element;
            Source { streams, name: &arg.name, call: 0 }.fill(&scalar.data, element, &mut word, 0..element.bytes());
            u64::from_le_bytes(word)
        };
        let mut loads = vec![Vec::new(); spec.calls as usize];
        for (index, block) in layout.blocks.iter().enumerate() {
            // Where arrays overlap, the data of those that are read goes in last.
            let mut members: Vec<_> = (block.members.iter())
                .filter_map(|(arg, range)| Some((&spec.args[*arg].name, spec.args[*arg].array()?, range.clone())))
                .collect();
            let guard = Pattern::guard(streams.word(members[0].0, u32::MAX), index);
            members.sort_by_key(|(_, array, _)| (array.is_read(), array.alias.is_none()));
            let first = members.iter().map(|(_, _, range)| range.start).min().unwrap_or(0);
            let last = members.iter().map(|(_, _, range)| range.end).max().unwrap_or(0);
            let mut bytes = vec![0; block.bytes];
            let mut patterns = vec![(0..first, guard), (last..block.bytes, guard)];
            if members.len() == 1 {
                patterns.iter().for_each(|(range, _)| guard.fill(&mut bytes, range.clone()));
            } else {
                guard.fill(&mut bytes, 0..block.bytes);
            }
            for (name, array, range) in &members {
                let pattern =
                    Source { streams, name, call: 0 }.fill(&array.data, array.ty.element, &mut bytes, range.clone());
                if let (Some(pattern), 1) = (pattern, members.len()) {
                    patterns.insert(1, (range.clone(), pattern));
                }
            }
            loads[0].push(Load { block: index, at: 0, bytes, patterns });
            for call in 1..spec.calls {
                for (name, array, range) in members.iter().filter(|(_, array, _)| array.per_call) {
                    let mut bytes = vec![0; range.len()];
                    Source { streams, name, call }.fill(&array.data, array.ty.element, &mut bytes, 0..range.len());
                    loads[call as usize].push(Load { block: index, at: range.start, bytes, patterns: Vec::new() });
                }
            }
        }
        Self { scalars: spec.args.iter().map(scalar).collect(), layout, loads }
    }

    /// Changes what the outputs and scratch arrays start with, except where an array that is read shares their bytes.
    pub fn change_outputs(&mut self, spec: &CaseSpec, change: impl Fn(u8) -> u8) {
        for load in self.loads.iter_mut().flatten() {
            let members = &self.layout.blocks[load.block].members;
            let has = |at: usize, wanted: fn(&Array) -> bool| {
                members.iter().any(|(arg, range)| range.contains(&at) && spec.args[*arg].array().is_some_and(wanted))
            };
            for (at, byte) in (load.at..).zip(&mut load.bytes) {
                if has(at, |array| !array.is_read()) && !has(at, Array::is_read) {
                    *byte = change(*byte);
                }
            }
        }
    }

    /// What is put in an array before `call`. After the first, that is empty unless it is `per_call`.
    pub fn loaded(&self, arg: usize, call: usize) -> &[u8] {
        let Some((block, range)) = self.layout.find(arg) else { return &[] };
        let covers =
            |load: &&Load| load.block == block && load.at <= range.start && range.end <= load.at + load.bytes.len();
        self.loads[call].iter().rfind(covers).map_or(&[], |load| &load.bytes[range.start - load.at..][..range.len()])
    }

    /// The blocks as `call` finds them, given how the call before it left them.
    pub fn before(&self, call: usize, previous: &[Vec<u8>]) -> Vec<Vec<u8>> {
        if call == 0 {
            return self.loads[0].iter().map(|load| load.bytes.clone()).collect();
        }
        let mut blocks = previous.to_vec();
        for load in &self.loads[call] {
            blocks[load.block][load.at..][..load.bytes.len()].copy_from_slice(&load.bytes);
        }
        blocks
    }
}

struct Source<'a> {
    streams: &'a Streams,
    name: &'a str,
    call: u32,
}

impl Source<'_> {
    /// Gives the pattern that it used, if any.
    fn fill(&self, data: &Data, element: Element, block: &mut [u8], range: Range<usize>) -> Option<Pattern> {
        let bytes = &mut block[range.clone()];
        match data {
            Data::Random { low, high, edges } => {
                random::fill(&mut self.streams.stream(self.name, self.call), element, [*low, *high], *edges, bytes)
            }
            Data::Repeat(bits) => {
                (0..range.len() / element.bytes()).for_each(|index| element.store(bytes, index, *bits));
                return (*bits == 0).then_some(Pattern::ZERO);
            }
            Data::Bytes(all) => {
                let from = if all.len() > range.len() { self.call as usize * range.len() } else { 0 };
                bytes.copy_from_slice(&all[from..][..range.len()]);
            }
            Data::Pattern => {
                // Counted from the array's own 16-byte line, so that it does not depend on the guard's size.
                let own = Pattern::output(self.streams.word(self.name, self.call), element);
                let pattern = own.rewind(range.start / 16 * 4);
                pattern.fill(block, range);
                return Some(pattern);
            }
        }
        None
    }
}
