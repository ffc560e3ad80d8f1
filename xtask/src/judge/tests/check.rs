//! Makes the end states of an imagined reference and kernel, judges them, and shows the result as a snapshot.

use std::fmt::Write;

use expect_test::Expect;

use crate::base::Finding;
use crate::judge::{judge, margins};
use crate::platform::{CallEnd, EndState};
use crate::reference::{Criteria, Expectation, Expected, OracleResult, Prepared, RunKind};
use crate::spec::{CaseSpec, Point};
use crate::stimulus::{StartState, Streams};

/// What one call leaves in the first argument, or returns.
#[derive(Clone, Copy)]
pub enum Leaves<'a> {
    Values(&'a [f64]),
    /// The kernel adds the values to what the array holds.
    Added(&'a [f64]),
    Nothing,
    Returned(i64),
}

pub struct Trial {
    case: Prepared,
    criteria: Criteria,
}

impl Trial {
    pub fn new(spec: CaseSpec, reference: &[Leaves<'_>]) -> Self {
        let streams = Streams::new(0, "kernel", &Point::default());
        let start = StartState::new(&spec, false, &streams);
        let case = Prepared {
            extras: Default::default(),
            point: Point::default(),
            spec,
            start,
            streams,
            kind: RunKind::Seeded,
        };
        let criteria = Criteria::new(expectation(&case, reference), Vec::new());
        Self { case, criteria }
    }

    /// Changes what the reference expects of the first result.
    pub fn expecting(mut self, change: impl FnOnce(&mut Expected)) -> Self {
        change(&mut self.criteria.expectation.calls[0][0]);
        self
    }

    pub fn with_oracle(self, result: &[Leaves<'_>], fault: Option<Finding>) -> Self {
        let expectation = Some(expectation(&self.case, result));
        let oracle = OracleResult { name: "host".to_owned(), expectation, fault };
        Self { criteria: Criteria::new(self.criteria.expectation, vec![oracle]), case: self.case }
    }
}

fn expectation(case: &Prepared, calls: &[Leaves<'_>]) -> Expectation {
    Expectation::of_end_state(&case.spec, &case.start, &end_state(case, calls))
}

fn end_state(case: &Prepared, calls: &[Leaves<'_>]) -> EndState {
    let element = case.spec.args[0].array().unwrap().ty.element;
    let (block, range) = case.start.layout.find(0).unwrap();
    let mut end = EndState::default();
    for (call, leaves) in calls.iter().enumerate() {
        let previous = end.calls.last().map_or(&[][..], |ended| &ended.blocks);
        let mut ended = CallEnd { blocks: case.start.before(call, previous), returned: 0 };
        let bytes = &mut ended.blocks[block][range.clone()];
        match *leaves {
            Leaves::Values(values) => {
                let bits: Vec<u64> = values.iter().map(|&value| element.nearest(value)).collect();
                bytes.copy_from_slice(&element.pack(&bits));
            }
            Leaves::Added(values) => {
                for (index, &value) in values.iter().enumerate() {
                    let sum = element.rank(element.load(bytes, index)) + value as i128;
                    element.store(bytes, index, element.at_rank(sum));
                }
            }
            Leaves::Nothing => {}
            Leaves::Returned(value) => ended.returned = value as u64,
        }
        end.calls.push(ended);
    }
    end
}

/// Judges a kernel that leaves this in each of its calls. A kernel without findings shows its margins.
pub fn check(trial: &Trial, kernel: &[Leaves<'_>], expected: Expect) {
    let end = end_state(&trial.case, kernel);
    let findings = judge(&trial.case, &trial.criteria, &end);
    let mut shown = String::new();
    for finding in &findings {
        let slight = if finding.is_slight { " [slight]" } else { "" };
        writeln!(shown, "{:?}{slight}: {}", finding.kind, finding.message).unwrap();
        for line in finding.detail.iter().flat_map(|detail| detail.lines()) {
            writeln!(shown, "  {line}").unwrap();
        }
    }
    if findings.is_empty() {
        for margin in margins(&trial.case, &trial.criteria.expectation, &end) {
            writeln!(shown, "right: {}", serde_json::to_string(&margin).unwrap()).unwrap();
        }
    }
    expected.assert_eq(&shown);
}
