//! Keeps this thread and a child on one core while they take turns.
//!
//! Waking an idle core can cost a virtual machine more than a whole turn does, and by a different amount each time.

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_setaffinity};

use super::files;

/// A guard that holds this thread and a child process on one core. Both may run anywhere again once it is dropped.
/// A process that starts before then inherits the one core.
pub struct OneCore {
    child: u32,
    allowed: CpuSet,
}

impl OneCore {
    /// Pins this thread and the process `child`. Each worker of a run gets another core, and separate runs mostly do.
    pub fn with(child: u32) -> Option<Self> {
        let allowed = sched_getaffinity(None).ok()?;
        let turn = std::process::id() as usize + rayon::current_thread_index().unwrap_or(0);
        let position = turn.checked_rem(allowed.count() as usize)?;
        let core = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).nth(position)?;
        let mut only_that_core = CpuSet::new();
        only_that_core.set(core);
        confine(child, &only_that_core);
        Some(Self { child, allowed })
    }
}

impl Drop for OneCore {
    fn drop(&mut self) {
        confine(self.child, &self.allowed);
    }
}

/// Confines this thread and every thread of `child` to `cores`. A failure is ignored, since it costs only time.
fn confine(child: u32, cores: &CpuSet) {
    for task in files::entries(format!("/proc/{child}/task")) {
        let id = task.file_name().to_str().and_then(|name| name.parse().ok());
        if let Some(thread) = id.and_then(Pid::from_raw) {
            let _ = sched_setaffinity(Some(thread), cores);
        }
    }
    let _ = sched_setaffinity(None, cores);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::process::Child;

    #[test]
    fn both_share_one_core_and_then_get_theirs_back() {
        let child = Child::spawn(std::process::Command::new("cat")).unwrap();
        let both = || [None, Pid::from_raw(child.id() as i32)].map(|task| sched_getaffinity(task).unwrap());
        let before = both();
        let guard = OneCore::with(child.id());
        let [ours, theirs] = both();
        assert_eq!((ours.count(), ours), (1, theirs));
        drop(guard);
        assert_eq!(both(), before);
    }
}
