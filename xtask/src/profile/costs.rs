//! Charges the instructions of a call tree to functions and lines.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::blocks::{Block, Landmarks};
use super::call_tree::{CallTree, Node};
use super::model::{CodeCost, FunctionCost, InstructionCost, LineCost, Profile, Spent, Unit};
use crate::base::{Diagnostic, Result, SourceLine, files};
use crate::code::{DebugInfo, Function, Image};
use crate::platform::Observation;

/// One run of one case, whose path the observer has kept.
pub struct ProfiledRun<'a> {
    pub id: &'a str,
    /// The name of the function under test.
    pub function: &'a str,
    pub elf: &'a Path,
    pub root: &'a Path,
    /// The CSR from which the harness reads the number of instructions.
    pub counter_csr: u32,
    pub observation: &'a Observation,
}

/// A line of a function that an instruction is charged to. A function without lines has one place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    function: String,
    source: Option<SourceLine>,
}

/// A function's name and file. Static functions of different files may share a name.
type FunctionKey = (String, Option<String>);

impl Place {
    fn function_key(&self) -> FunctionKey {
        (self.function.clone(), self.source.as_ref().map(|source| source.file.clone()))
    }
}

#[derive(Default, Clone, Copy)]
struct Cost {
    own: Spent,
    with_callees: Spent,
}

struct Accounts<'a> {
    run: &'a ProfiledRun<'a>,
    image: &'a Image,
    debug_info: DebugInfo<'a>,
    functions: BTreeMap<FunctionKey, Cost>,
    calls: HashMap<FunctionKey, u64>,
    inlined: BTreeSet<FunctionKey>,
    lines: BTreeMap<Place, Cost>,
    code: BTreeMap<u32, CodeCost>,
}

impl ProfiledRun<'_> {
    pub fn profile(&self) -> Result<Profile> {
        if self.observation.path.is_lost {
            let most = crate::platform::Path::MOST_WORDS;
            let error =
                Diagnostic::new(format!("the case takes more than {most} branches and jumps, which is the limit"));
            return Err(error.hint("profile a smaller case"));
        }
        let image = Image::read(self.elf)?;
        let landmarks = Landmarks::of(&image, self.counter_csr)?;
        let mut blocks = Vec::new();
        for (index, block) in self.observation.blocks.iter().enumerate() {
            let cycles = self.observation.cycles.get(index).map_or(&[][..], Vec::as_slice);
            blocks.push(Block::new(block, cycles, &image, &landmarks));
        }
        let tree = CallTree::of(&self.observation.path, &blocks, &landmarks);

        let mut accounts = Accounts {
            run: self,
            image: &image,
            debug_info: DebugInfo::new(self.elf, None, self.root),
            functions: BTreeMap::new(),
            calls: HashMap::new(),
            inlined: BTreeSet::new(),
            lines: BTreeMap::new(),
            code: BTreeMap::new(),
        };
        let totals = totals_with_callees(&tree, &blocks);
        for (node, total) in tree.nodes.iter().zip(totals).filter(|&(_, total)| total.instructions > 0) {
            accounts.charge_calls(node, &tree, total);
            accounts.charge_instructions(node, &tree, &blocks, &landmarks);
        }
        Ok(accounts.close(tree.cores))
    }
}

/// The cost of each node and of all below it.
fn totals_with_callees(tree: &CallTree, blocks: &[Block]) -> Vec<Spent> {
    let mut totals = vec![Spent::default(); tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        totals[index] += node.runs.iter().map(|(&block, &runs)| blocks[block].spent.times(runs)).sum();
        if let Some(caller) = node.caller() {
            totals[caller] = totals[caller] + totals[index];
        }
    }
    totals
}

impl Accounts<'_> {
    /// A stub has instructions that count only where it stands for an inlined kernel.
    fn name(&self, function: u32) -> String {
        match self.image.function_at(function) {
            Some(function) if function.is_stub() => self.run.function.to_owned(),
            Some(function) => Function::readable_name(&function.symbol),
            None => format!("{function:#x}"),
        }
    }

    /// The places of an instruction of `function`: the function's own, and then those of what is inlined there.
    fn places(&self, function: u32, address: u32) -> Vec<Place> {
        let mut places = Vec::new();
        for frame in self.debug_info.frames(address).into_iter().rev().filter(|frame| frame.source.is_some()) {
            let name = frame.function.map_or_else(|| self.name(function), |name| Function::readable_name(&name));
            places.push(Place { function: name, source: frame.source });
        }
        if places.is_empty() {
            places.push(Place { function: self.name(function), source: None });
        }
        places
    }

    fn code_of(&mut self, function: u32) -> &mut CodeCost {
        if !self.code.contains_key(&function) {
            let source = self.places(function, function).swap_remove(0).source;
            self.code.insert(function, CodeCost { name: self.name(function), source, ..CodeCost::default() });
        }
        self.code.entry(function).or_default()
    }

    fn charge_calls(&mut self, node: &Node, tree: &CallTree, total: Spent) {
        let caller = node.caller().map(|index| tree.nodes[index].function);
        // The compiler may split a function in parts, of which one calls the other.
        if caller.is_none_or(|caller| self.name(caller) != self.name(node.function)) {
            let key = self.places(node.function, node.function)[0].function_key();
            *self.calls.entry(key).or_default() += node.calls + node.recursive_calls;
        }
        self.code_of(node.function);
        if let Some(caller) = caller {
            let call = self.code_of(caller).calls.entry((node.call, node.function)).or_default();
            call.calls += node.calls;
            call.spent += total;
        }
    }

    fn charge_instructions(&mut self, node: &Node, tree: &CallTree, blocks: &[Block], landmarks: &Landmarks) {
        let mut callers = Vec::new();
        let mut callee = node;
        while let Some(caller) = callee.caller().map(|index| &tree.nodes[index]) {
            callers.splice(..0, self.places(caller.function, callee.call));
            callee = caller;
        }
        for (&block, &runs) in &node.runs {
            for &(address, once) in &blocks[block].counted {
                let spent = once.times(runs);
                // A block of assembly may run on into the next function.
                let own_function = self.image.function_at(address).filter(|_| !landmarks.is_harness(address));
                let function = own_function.map_or(node.function, |function| function.code.start);
                let places = self.places(function, address);
                self.inlined.extend(places[1..].iter().map(Place::function_key));
                let blank =
                    InstructionCost { spent: Spent::default(), source: places[places.len() - 1].source.clone() };
                self.code_of(function).instructions.entry(address).or_insert(blank).spent += spent;
                self.charge(&[&callers[..], &places].concat(), spent);
            }
        }
    }

    /// `chain` leads from the function under test to the instruction.
    fn charge(&mut self, chain: &[Place], spent: Spent) {
        let innermost = &chain[chain.len() - 1];
        self.functions.entry(innermost.function_key()).or_default().own += spent;
        for key in chain.iter().map(Place::function_key).collect::<BTreeSet<_>>() {
            self.functions.entry(key).or_default().with_callees += spent;
        }
        let line = chain.iter().rfind(|place| place.source.is_some()).unwrap_or(innermost);
        self.lines.entry(line.clone()).or_default().own += spent;
        for place in chain.iter().filter(|place| place.source.is_some()).chain([line]).collect::<BTreeSet<_>>() {
            self.lines.entry(place.clone()).or_default().with_callees += spent;
        }
    }

    /// Where the kernel is inlined, its stub has a few instructions without a line. They join the kernel's other ones.
    fn join_stub(&mut self, total: Spent) {
        let stub = (self.run.function.to_owned(), None);
        let Some(kernel) = self.functions.keys().find(|key| key.0 == stub.0 && key.1.is_some()).cloned() else {
            return;
        };
        let Some(of_stub) = self.functions.remove(&stub) else { return };
        let cost = self.functions.entry(kernel.clone()).or_default();
        *cost = Cost { own: cost.own + of_stub.own, with_callees: total };
        *self.calls.entry(kernel).or_default() += self.calls.remove(&stub).unwrap_or(0);
    }

    fn close(mut self, cores: Vec<Spent>) -> Profile {
        let unit = if self.run.observation.cycles.is_empty() { Unit::Instructions } else { Unit::Cycles };
        self.join_stub(cores.iter().copied().sum());
        let mut functions = Vec::new();
        for (key, Cost { own, with_callees }) in self.functions {
            let calls = self.calls.get(&key).copied().unwrap_or(0);
            let is_inlined = self.inlined.contains(&key);
            functions.push(FunctionCost { name: key.0, file: key.1, own, with_callees, calls, is_inlined });
        }
        functions.sort_by_key(|function| Reverse(function.own.of(unit)));

        let mut texts: HashMap<String, String> = HashMap::new();
        let mut lines = Vec::new();
        for (Place { function, source }, cost) in self.lines {
            let text = source.as_ref().and_then(|SourceLine { file, line }| {
                let all = texts.entry(file.clone()).or_insert_with(|| files::source_text(self.run.root, file));
                Some(all.lines().nth(line - 1)?.trim_end().to_owned())
            });
            let text = text.unwrap_or_default();
            let Spent { instructions, cycles } = cost.own;
            let cycles = (unit == Unit::Cycles).then_some(cycles);
            lines.push(LineCost { function, source, text, instructions, cycles, with_callees: cost.with_callees });
        }
        lines.sort_by_cached_key(|line| {
            functions
                .iter()
                .position(|function| function.name == line.function && function.file.as_deref() == line.file())
        });
        Profile { id: self.run.id.to_owned(), unit, cores, functions, lines, code: self.code }
    }
}
