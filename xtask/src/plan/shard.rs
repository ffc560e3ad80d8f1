//! `--shard K/N`: one of N stretches of the plan, of about equal cost.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use super::{Case, Plan, Test};
use crate::base::Key;
use crate::config::Device;

/// A cut moves by up to one part in this many of a shard's cost, if it then falls between two tests.
const LEEWAY: u128 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    /// The first shard is 1.
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected K/N, with K from 1 to N";
        let (index, count) = written.split_once('/').ok_or(EXPECTED)?;
        let index = index.parse().map_err(|_| EXPECTED)?;
        let count = count.parse().map_err(|_| EXPECTED)?;
        if (1..=count).contains(&index) { Ok(Self { index, count }) } else { Err(EXPECTED) }
    }
}

/// Even a case that costs nothing has a weight, so that it falls into exactly one shard.
fn weight(case: &Case) -> u128 {
    u128::from(case.cost) + 1
}

/// What a shard keeps of the whole plan, so that `merge` can tell whether shards belong together.
pub struct WholePlan {
    /// The identity is equal in two runs that would judge the same cases.
    pub identity: Key,
    /// The sources, references and vectors that the plan's testsets list.
    pub files: BTreeSet<PathBuf>,
    /// The testsets' own include folders.
    pub include: BTreeSet<PathBuf>,
    pub devices: Vec<Arc<Device>>,
}

impl WholePlan {
    fn of(tests: &[Test], flags: impl Hash) -> Self {
        let identities: Vec<Key> = tests.iter().map(identity).collect();
        let mut whole = Self {
            identity: Key::of((flags, identities)),
            files: BTreeSet::new(),
            include: BTreeSet::new(),
            devices: Vec::new(),
        };
        for test in tests {
            let sources = &test.info.testset.sources;
            whole.files.extend(sources.files.iter().cloned());
            whole.include.extend(sources.include.iter().cloned());
            whole.devices.push(test.info.device.clone());
            whole.devices.extend(test.other_sites().iter().map(|site| site.device.clone()));
            if let Some(kernel) = test.as_kernel() {
                whole.files.extend(kernel.c_reference.iter().flat_map(|reference| &reference.sources.files).cloned());
                whole.files.extend(kernel.python_reference.as_deref().map(PathBuf::from));
                whole.files.extend(kernel.testset.vector_files().iter().cloned());
            }
        }
        whole
    }
}

/// A checkout with other line ends has the same tests.
fn identity(test: &Test) -> Key {
    let text = test.info.testset.at.file.text.replace("\r\n", "\n");
    let cases: Vec<(String, u64)> = test.cases.iter().map(|case| (case.point.to_string(), case.cost)).collect();
    Key::of((test.info.name(), text, cases))
}

impl Shard {
    /// The stretch of the plan's total weight that belongs to this shard.
    fn stretch(self, tests: &[Test]) -> Range<u128> {
        let mut total = 0;
        let mut ends_of_tests = vec![0];
        for test in tests {
            total += test.cases.iter().map(weight).sum::<u128>();
            ends_of_tests.push(total);
        }
        let count = u128::from(self.count);
        let cut_after = |shards: u32| {
            let ideal = total * u128::from(shards) / count;
            let nearest = ends_of_tests.iter().copied().min_by_key(|end| end.abs_diff(ideal)).unwrap_or(ideal);
            if nearest.abs_diff(ideal) * LEEWAY * count <= total { nearest } else { ideal }
        };
        cut_after(self.index - 1)..cut_after(self.index)
    }

    /// Cuts a plan down to this shard. The shards' cases, one shard after the other, are the plan's in their order.
    ///
    /// `flags` is whatever else shapes the cases, and must be equal in all shards of a run.
    pub fn of(self, mut plan: Plan, flags: impl Hash) -> Plan {
        plan.shard = Some((self, WholePlan::of(&plan.tests, flags)));
        let own = self.stretch(&plan.tests);
        let mut weight_so_far = 0;
        for test in &mut plan.tests {
            test.cases.retain(|case| {
                let is_own = own.contains(&(weight_so_far + weight(case) / 2));
                weight_so_far += weight(case);
                plan.others_have_work |= !is_own && case.skip.is_none();
                is_own
            });
        }
        plan.tests.retain(|test| !test.cases.is_empty());
        plan
    }
}
