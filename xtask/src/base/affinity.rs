//! Keeps this thread and a child on one core while they take turns.
//!
//! Waking an idle core can cost a virtual machine more than a whole turn does, and by a different amount each time.

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_setaffinity};

/// Both may run anywhere again once this is dropped. A process that starts before then inherits the one core.
pub struct OneCore {
    child: u32,
    allowed: CpuSet,
}

impl OneCore {
    /// Each worker of a run gets another core. Separate runs mostly do.
    pub fn with(child: u32) -> Option<Self> {
        let allowed = sched_getaffinity(None).ok()?;
        let turn = std::process::id() as usize + rayon::current_thread_index().unwrap_or(0);
        let mut cores = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core));
        let mut one = CpuSet::new();
        one.set(cores.nth(turn.checked_rem(allowed.count() as usize)?)?);
        confine(child, &one);
        Some(Self { child, allowed })
    }
}

impl Drop for OneCore {
    fn drop(&mut self) {
        confine(self.child, &self.allowed);
    }
}

/// A failure costs only time.
fn confine(child: u32, cores: &CpuSet) {
    let tasks = std::fs::read_dir(format!("/proc/{child}/task")).into_iter().flatten().flatten();
    let threads = tasks.filter_map(|task| Pid::from_raw(task.file_name().to_str()?.parse().ok()?));
    for thread in threads.map(Some).chain([None]) {
        let _ = sched_setaffinity(thread, cores);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::process::Child;

    #[test]
    fn both_share_one_core_and_then_get_theirs_back() {
        let child = Child::spawn(std::process::Command::new("cat")).unwrap();
        let both = || [None, Pid::from_raw(child.id() as i32)].map(|task| sched_getaffinity(task).unwrap());
        let (before, guard) = (both(), OneCore::with(child.id()));
        let [ours, theirs] = both();
        assert_eq!((ours.count(), ours), (1, theirs));
        drop(guard);
        assert_eq!(both(), before);
    }
}
