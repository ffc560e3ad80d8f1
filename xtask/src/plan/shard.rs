//! `--shard K/N`: one of N stretches of the plan, of about equal cost.

use std::str::FromStr;

use super::{Case, Plan};
use crate::base::Key;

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

impl Plan {
    /// Equal in two runs that would judge the same cases. `flags` is whatever else shapes them.
    pub fn identity(&self, flags: impl std::hash::Hash) -> Key {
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
