//! Follows the path of a case, and gives a tree of the calls that the case has made.

use std::collections::{HashMap, VecDeque};

use super::blocks::{Block, Landmarks};
use super::model::Spent;
use crate::code::Effect;
use crate::platform::{Path, Step};

/// The index of the node that stands for the meter, from which each measured call starts.
const ROOT: usize = 0;

pub struct CallTree {
    /// A node comes after its parent.
    pub nodes: Vec<Node>,
    /// The cost of each core.
    pub cores: Vec<Spent>,
}

/// A function, as one chain of calls has led to it. A recursive call comes back to the same node, and the harness's
/// calls among its own functions stay in theirs.
#[derive(Default)]
pub struct Node {
    pub function: u32,
    parent: usize,
    /// The address of the instruction that has led here from the parent.
    pub call: u32,
    pub calls: u64,
    pub recursive_calls: u64,
    /// How often each block has run here, by the block's index.
    pub runs: HashMap<usize, u64>,
}

impl Node {
    /// The index of the node that has made the call. A function that the meter has called has none.
    pub fn caller(&self) -> Option<usize> {
        (self.parent != ROOT).then_some(self.parent)
    }
}

/// A call that has not returned yet.
#[derive(Clone)]
struct OpenCall {
    function: u32,
    node: usize,
    /// A function that was jumped to returns for the one that has jumped.
    return_address: Option<u32>,
}

/// The cores of a team take turns on one real core, and each has a stack of its own.
#[derive(Default)]
struct Core {
    number: usize,
    stack: Vec<OpenCall>,
}

impl Core {
    /// The place on the stack of the call that returns to `address`.
    fn call_returning_to(&self, address: u32) -> Option<usize> {
        self.stack.iter().rposition(|call| call.return_address == Some(address))
    }

    fn call_of(&self, function: u32) -> Option<usize> {
        self.stack.iter().rposition(|call| call.function == function)
    }

    fn node(&self) -> usize {
        self.stack.last().map_or(ROOT, |call| call.node)
    }
}

struct Walker<'a> {
    landmarks: &'a Landmarks,
    tree: CallTree,
    /// The node that a call leads to, by the caller's node, the call's address and the callee's.
    callees: HashMap<(usize, u32, u32), usize>,
    running: Core,
    /// The other cores, in the order of their next turns.
    waiting: VecDeque<Core>,
}

impl CallTree {
    /// `blocks` are those that the steps of `path` name.
    pub fn of(path: &Path, blocks: &[Block], landmarks: &Landmarks) -> Self {
        let tree = Self { nodes: vec![Node::default()], cores: vec![Spent::default()] };
        let mut walker =
            Walker { landmarks, tree, callees: HashMap::new(), running: Core::default(), waiting: VecDeque::new() };
        let mut is_in_measured_call = false;
        let mut is_counting = false;
        let mut previous: Option<&Block> = None;
        for step in path.steps() {
            let Some(block) = blocks.get(step.block) else { continue };
            if is_in_measured_call && !block.is_meter {
                previous.inspect(|previous| walker.go(previous, block));
                if is_counting {
                    walker.count(step, block);
                }
            }
            if block.ends_with_reading && block.is_meter {
                is_in_measured_call = !is_in_measured_call;
                is_counting = is_in_measured_call;
                walker.running = Core::default();
            } else if block.ends_with_reading {
                is_counting = !is_counting;
            }
            previous = Some(block);
        }
        walker.tree
    }
}

impl Walker<'_> {
    fn count(&mut self, step: Step, block: &Block) {
        *self.tree.nodes[self.running.node()].runs.entry(step.block).or_default() += step.runs;
        let cores = &mut self.tree.cores;
        cores.resize(cores.len().max(self.running.number + 1), Spent::default());
        cores[self.running.number] += block.spent.times(step.runs);
    }

    /// Brings the stack up to date as the program goes from one block to the next.
    fn go(&mut self, from: &Block, to: &Block) {
        if Some(to.start) == self.landmarks.fork {
            self.waiting.clear();
        }
        if let Effect::Call { .. } = from.last.effect {
            return self.enter(from, to, Some(from.last.end));
        }
        if from.may_return() {
            if from.function == self.landmarks.context_switch {
                self.switch_core(to);
            }
            if let Some(place) = self.running.call_returning_to(to.start) {
                self.running.stack.truncate(place);
            }
        }
        if self.running.stack.last().is_none_or(|call| call.function != to.function) {
            match self.running.call_of(to.function) {
                Some(place) => self.running.stack.truncate(place + 1),
                None => self.enter(from, to, None),
            }
        }
    }

    /// The next core goes on where it has waited. Until all have started, a new one starts within the fork.
    fn switch_core(&mut self, to: &Block) {
        let next = self.waiting.pop_front_if(|core| core.call_returning_to(to.start).is_some()).unwrap_or_else(|| {
            let fork = self.landmarks.fork.and_then(|fork| self.running.call_of(fork));
            let shared = &self.running.stack[..fork.map_or(0, |place| place + 1)];
            Core { number: self.running.number + 1, stack: shared.to_vec() }
        });
        self.waiting.push_back(std::mem::replace(&mut self.running, next));
    }

    fn enter(&mut self, from: &Block, to: &Block, return_address: Option<u32>) {
        let caller = self.running.node();
        let is_within_harness = self.landmarks.is_harness(from.start) && self.landmarks.is_harness(to.start);
        let node = if is_within_harness && caller != ROOT {
            caller
        } else {
            self.call(caller, from.last.address, to.function)
        };
        self.running.stack.push(OpenCall { function: to.function, node, return_address });
    }

    /// Counts a call, and gives the node that it leads to.
    fn call(&mut self, caller: usize, call: u32, function: u32) -> usize {
        let nodes = &mut self.tree.nodes;
        let index = *self.callees.entry((caller, call, function)).or_insert_with(|| {
            let mut callers = std::iter::successors(Some(caller), |&index| nodes[index].caller());
            callers.find(|&index| nodes[index].function == function).unwrap_or_else(|| {
                nodes.push(Node { function, parent: caller, call, ..Node::default() });
                nodes.len() - 1
            })
        });
        let node = &mut nodes[index];
        if node.parent == caller {
            node.calls += 1;
        } else {
            node.recursive_calls += 1;
        }
        index
    }
}
