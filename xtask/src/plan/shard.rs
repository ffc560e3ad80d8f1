//! `--shard K/N`: one of N stretches of the plan, of about equal cost.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use super::{Case, Plan};
use crate::base::Key;
use crate::config::Device;

/// A cut moves by up to one part in this many of a shard's cost, if it then falls between two tests.
const LEEWAY: u128 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        let parse =
            |(index, count): (&str, &str)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? });
        let shard = written.split_once('/').and_then(parse);
        shard.filter(|shard| (1..=shard.count).contains(&shard.index)).ok_or("expected K/N, with K from 1 to N")
    }
}

fn weight(case: &Case) -> u128 {
    u128::from(case.cost) + 1
}

/// What a shard keeps of the whole plan.
pub struct Whole {
    pub identity: Key,
    /// The sources, references and vectors that its testsets list.
    pub files: BTreeSet<PathBuf>,
    /// Its testsets' own include folders.
    pub include: BTreeSet<PathBuf>,
    pub devices: Vec<Arc<Device>>,
}

impl Plan {
    /// `flags` is whatever else shapes the cases.
    pub fn whole(&self, flags: impl std::hash::Hash) -> Whole {
        let mut whole = Whole {
            identity: self.identity(flags),
            files: BTreeSet::new(),
            include: BTreeSet::new(),
            devices: Vec::new(),
        };
        for test in &self.tests {
            let own = &test.testset.info().sources;
            let of_reference = test.c_reference.iter().flat_map(|reference| &reference.sources.files);
            whole.files.extend(own.files.iter().chain(of_reference).chain(test.testset.vector_files()).cloned());
            whole.files.extend(test.script.as_deref().map(PathBuf::from));
            whole.include.extend(own.include.iter().cloned());
            whole.devices.push(test.device.clone());
            whole.devices.extend(test.elsewhere().map(|oracle| oracle.device.clone()));
        }
        whole
    }

    /// Equal in two runs that would judge the same cases.
    fn identity(&self, flags: impl std::hash::Hash) -> Key {
        let of_test = |test: &super::Test| {
            let cases: Vec<_> = test.cases.iter().map(|case| (case.point.to_string(), case.cost)).collect();
            Key::of((test.name(), test.testset.info().at.file.text.replace("\r\n", "\n"), cases))
        };
        Key::of((flags, self.tests.iter().map(of_test).collect::<Vec<_>>()))
    }

    /// The shards' cases, one shard after the other, are the plan's in their order.
    pub fn keep_shard(&mut self, shard: Shard) {
        let mut total = 0;
        let mut ends = vec![0];
        for test in &self.tests {
            total += test.cases.iter().map(weight).sum::<u128>();
            ends.push(total);
        }
        let cut = |after: u32| {
            let ideal = total * u128::from(after) / u128::from(shard.count);
            let nearest = ends.iter().copied().min_by_key(|end| end.abs_diff(ideal)).unwrap_or(ideal);
            if nearest.abs_diff(ideal) * LEEWAY * u128::from(shard.count) <= total { nearest } else { ideal }
        };
        let (own, mut passed) = (cut(shard.index - 1)..cut(shard.index), 0);
        for test in &mut self.tests {
            test.cases.retain(|case| {
                let middle = passed + weight(case) / 2;
                passed += weight(case);
                self.others_have_work |= !own.contains(&middle) && case.skip.is_none();
                own.contains(&middle)
            });
        }
        self.tests.retain(|test| !test.cases.is_empty());
    }
}
