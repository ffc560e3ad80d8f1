//! Where a case's buffers lie in the target's memory.

use std::ops::Range;

use super::CaseSpec;

/// Blocks and their guards start at multiples of this many bytes.
pub const ALIGNMENT: usize = 16;
/// The gap of a spread layout is whole pages, so it keeps every alignment. An odd number of pages suits QEMU's TLB.
const GAP_BYTES: usize = 33 * 4096;

/// A memory that buffers can lie in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Main,
    L1,
}

/// A buffer and the arrays that alias it, with guards around them.
#[derive(Debug, Clone)]
pub struct BlockLayout {
    pub space: Space,
    /// The block's distance from the start of the space's arena.
    pub offset: usize,
    pub bytes: usize,
    /// Each argument's index, and its bytes within the block.
    pub members: Vec<(usize, Range<usize>)>,
}

/// All the blocks of a case, and the room that they take in each space.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    pub blocks: Vec<BlockLayout>,
    pub main_bytes: usize,
    pub l1_bytes: usize,
}

impl Space {
    /// The least guard on each side of a buffer. L1 is small, so its guards are small too.
    fn guard_bytes(self) -> usize {
        match self {
            Self::Main => 128,
            Self::L1 => 64,
        }
    }
}

impl Layout {
    /// Lays out a case. On a device without L1, the arrays that ask for L1 lie in main memory.
    pub fn of(spec: &CaseSpec, has_l1: bool) -> Self {
        let mut layout = Self::default();
        for (index, _, array) in spec.arrays() {
            if array.alias.is_none() {
                let space = if array.use_l1 && has_l1 { Space::L1 } else { Space::Main };
                let align = spec.arrays_in_buffer_of(index).map(|member| member.align).max().unwrap_or(1);
                layout.add_block(space, align, members_of(spec, index, space));
            }
        }
        layout
    }

    fn add_block(&mut self, space: Space, align: usize, members: Vec<(usize, Range<usize>)>) {
        let end = members.iter().map(|(_, range)| range.end).max().unwrap_or(0);
        let bytes = end.next_multiple_of(ALIGNMENT) + space.guard_bytes();
        let used = match space {
            Space::Main => &mut self.main_bytes,
            Space::L1 => &mut self.l1_bytes,
        };
        *used = used.next_multiple_of(align);
        self.blocks.push(BlockLayout { space, offset: *used, bytes, members });
        *used += bytes;
    }

    /// The same blocks, with a wide gap on both sides of each block of main memory. L1 has no room for gaps.
    pub fn spread(&self) -> Self {
        let mut spread = self.clone();
        let mut gaps = GAP_BYTES;
        for block in spread.blocks.iter_mut().filter(|block| block.space == Space::Main) {
            block.offset += gaps;
            gaps += GAP_BYTES;
        }
        spread.main_bytes += gaps;
        spread
    }

    /// The index of an array argument's block, and the array's bytes within that block.
    pub fn find(&self, arg: usize) -> Option<(usize, Range<usize>)> {
        for (index, block) in self.blocks.iter().enumerate() {
            if let Some((_, range)) = block.members.iter().find(|(member, _)| *member == arg) {
                return Some((index, range.clone()));
            }
        }
        None
    }
}

/// The arrays that lie in the buffer of the argument `owner`, each with its bytes within the block.
fn members_of(spec: &CaseSpec, owner: usize, space: Space) -> Vec<(usize, Range<usize>)> {
    let mut members = Vec::new();
    for (index, _, array) in spec.arrays() {
        if array.buffer_owner(index) == owner {
            let start = space.guard_bytes() + array.offset * array.ty.element.bytes();
            members.push((index, start..start + array.bytes()));
        }
    }
    members
}
