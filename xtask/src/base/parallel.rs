//! Does the same work for many items at once, on the threads of the run.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Gives the result of `work` for each item, in the order of the items. An idle thread takes one item at a time.
pub fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let slots: Vec<Mutex<Slot<T, R>>> = items.into_iter().map(Slot::waiting).collect();
    for_each_index(slots.len(), &|index| {
        let mut slot = slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        slot.result = slot.item.take().map(&work);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().unwrap_or_else(PoisonError::into_inner).result).collect()
}

/// An item before its work is done, and its result afterwards. Only one thread ever locks a slot.
struct Slot<T, R> {
    item: Option<T>,
    result: Option<R>,
}

impl<T, R> Slot<T, R> {
    fn waiting(item: T) -> Mutex<Self> {
        Mutex::new(Self { item: Some(item), result: None })
    }
}

/// rayon's iterators are slow to compile. This function is not generic, so they are compiled only once.
fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(work);
}
