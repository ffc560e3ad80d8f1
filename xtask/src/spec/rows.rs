//! An array that holds rows with gaps between them.

use std::ops::Range;

/// The numbers count elements. The array ends with its last row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rows {
    pub count: usize,
    pub width: usize,
    /// The distance from the start of one row to the start of the next. It is at least the width.
    pub stride: usize,
}

impl Rows {
    /// The length of the array, with its gaps.
    pub fn len(self) -> usize {
        match self.count.checked_sub(1) {
            Some(gaps) if self.width > 0 => gaps.saturating_mul(self.stride).saturating_add(self.width),
            _ => 0,
        }
    }

    /// The number of elements in all rows.
    pub fn packed_len(self) -> usize {
        self.count * self.width
    }

    /// The bytes of each row within the array, for elements of this size.
    pub fn ranges(self, element_bytes: usize) -> impl Iterator<Item = Range<usize>> {
        let count = if self.width == 0 { 0 } else { self.count };
        (0..count).map(move |row| row * self.stride * element_bytes..(row * self.stride + self.width) * element_bytes)
    }

    /// The index that an element has once the gaps are taken out. An element of a gap has none.
    pub fn packed_index(self, index: usize) -> Option<usize> {
        let column = index % self.stride;
        (column < self.width).then_some(index / self.stride * self.width + column)
    }

    /// The rows of an array, without its gaps.
    pub fn pack(self, bytes: &[u8], element_bytes: usize) -> Vec<u8> {
        self.ranges(element_bytes).flat_map(|row| &bytes[row]).copied().collect()
    }

    /// Puts packed rows into an array, and leaves its gaps as they are.
    pub fn unpack(self, packed: &[u8], bytes: &mut [u8], element_bytes: usize) {
        for (number, row) in self.ranges(element_bytes).enumerate() {
            let size = row.len();
            bytes[row].copy_from_slice(&packed[number * size..][..size]);
        }
    }
}
