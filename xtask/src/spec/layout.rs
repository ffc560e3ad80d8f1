//! Where a case's buffers lie in the target's memory.

use std::ops::Range;

use super::CaseSpec;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Main,
    L1,
}

/// A buffer and those that alias it, with guards around them.
#[derive(Debug, Clone)]
pub struct BlockLayout {
    pub space: Space,
    /// From the start of the space's arena.
    pub offset: usize,
    pub bytes: usize,
    /// Each argument's index, and its bytes within the block.
    pub members: Vec<(usize, Range<usize>)>,
}

#[derive(Debug, Clone, Default)]
pub struct Layout {
    pub blocks: Vec<BlockLayout>,
    pub main_bytes: usize,
    pub l1_bytes: usize,
}

impl Space {
    /// The least that stands on each side of a buffer. L1 is small, so its guards are too.
    fn guard_bytes(self) -> usize {
        match self {
            Self::Main => 128,
            Self::L1 => 64,
        }
    }
}

impl Layout {
    pub fn of(spec: &CaseSpec, has_l1: bool) -> Self {
        let mut layout = Self::default();
        for (owner, _, array) in spec.arrays().filter(|(_, _, array)| array.alias.is_none()) {
            let space = if array.use_l1 && has_l1 { Space::L1 } else { Space::Main };
            let members: Vec<_> = (spec.arrays().filter(|(index, _, other)| other.alias.unwrap_or(*index) == owner))
                .map(|(index, _, member)| {
                    let start = space.guard_bytes() + member.offset * member.ty.element.bytes();
                    (index, start..start + member.bytes())
                })
                .collect();
            let end = members.iter().map(|(_, range)| range.end).max().unwrap_or(0);
            let bytes = end.next_multiple_of(16) + space.guard_bytes();
            let used = if space == Space::L1 { &mut layout.l1_bytes } else { &mut layout.main_bytes };
            let offset = std::mem::replace(used, *used + bytes);
            layout.blocks.push(BlockLayout { space, offset, bytes, members });
        }
        layout
    }

    /// The index of an array argument's block, and its bytes there.
    pub fn find(&self, arg: usize) -> Option<(usize, Range<usize>)> {
        self.blocks.iter().enumerate().find_map(|(index, block)| {
            block.members.iter().find(|(member, _)| *member == arg).map(|(_, range)| (index, range.clone()))
        })
    }
}
