//! The first step of shrinking: lowers a failing case's parameters, one after the other, while it fails alike.

use std::time::Instant;

use super::alike::fails_alike;
use super::corners::with_corners;
use crate::base::{FindingKind, Result, interrupt};
use crate::exec::{CaseResult, Environment, Executor};
use crate::plan::{Case, KernelTest, Planner, TestInfo};
use crate::programs::{BuildContext, BuiltTest, build_plan};
use crate::reference::Prepared;
use crate::spec::{CaseSpec, NUMBERING_SWEEPS, Param, Point};

/// Any failure but a mismatch costs a boot, so only this many points are tried before a look at their results.
const SLOW_POINTS_AT_ONCE: usize = 4;

/// A point of a test, and how the kernel fails there.
pub struct FailingPoint {
    pub point: Point,
    pub result: CaseResult,
}

pub struct SweepShrinker<'a> {
    pub environment: &'a Environment<'a>,
    /// A smaller point may need other C, such as another `setup`, so points are planned and built like any others.
    pub planner: &'a Planner<'a>,
    pub builds: &'a BuildContext<'a>,
    pub info: &'a TestInfo,
    pub test: &'a KernelTest,
}

impl<'a> SweepShrinker<'a> {
    /// Lowers one parameter after the other, until none can go lower or the deadline has passed.
    pub fn shrink(&self, mut smallest: FailingPoint, deadline: Instant) -> Result<FailingPoint> {
        let mut executor = None;
        let axes = smallest.point.0.len();
        let mut axes_at_their_least = 0;
        for axis in (0..axes).cycle() {
            if axes_at_their_least == axes || Instant::now() > deadline || interrupt::requested() {
                break;
            }
            if let Some(smaller) = self.lower(&mut executor, &smallest, axis)? {
                smallest = smaller;
                axes_at_their_least = 0;
            }
            axes_at_their_least += 1;
        }
        Ok(smallest)
    }

    /// Finds the least value of one parameter, among those that are tried, with which the case fails alike.
    fn lower(
        &self,
        executor: &mut Option<Executor<'a>>,
        failing: &FailingPoint,
        axis: usize,
    ) -> Result<Option<FailingPoint>> {
        let kind = failing.result.findings[0].kind;
        let mut candidates = smaller_points(&failing.point, axis, kind == FindingKind::Timeout);
        candidates.retain(|point| !self.asks_for_all_cores(point));
        let at_once = if kind == FindingKind::Mismatch { usize::MAX } else { SLOW_POINTS_AT_ONCE };
        for points in candidates.chunks(at_once) {
            if let Some(smaller) = self.first_alike(executor, points, &failing.result)? {
                return Ok(Some(smaller));
            }
        }
        Ok(None)
    }

    /// A team of no cores means all of them, and so is not smaller.
    fn asks_for_all_cores(&self, point: &Point) -> bool {
        let specs = self.test.testset.resolve(&self.info.variant, &[point]);
        specs.iter().flatten().any(|spec: &CaseSpec| spec.cores() == Some(0))
    }

    /// Runs `points` in order until one fails like `failure`. The executor lives on while the program stays the same.
    fn first_alike(
        &self,
        executor: &mut Option<Executor<'a>>,
        points: &[Point],
        failure: &CaseResult,
    ) -> Result<Option<FailingPoint>> {
        let plan = self.planner.plan_points(self.info, self.test, points);
        let built = build_plan(self.builds, &plan)?;
        let Some(kernel) = built.tests.first().and_then(BuiltTest::kernel) else { return Ok(None) };
        // The old executor goes before a new one starts, since it may hold the only board.
        executor.take_if(|executor| !executor.can_run(kernel));
        let executor = executor.get_or_insert_with(|| Executor::start(self.environment, &kernel.program));

        let Some(test) = plan.tests[0].as_kernel() else { return Ok(None) };
        let cases: Vec<&Case> = plan.tests[0].cases_to_run().collect();
        let at_once = if self.environment.platform.config.builds_each_batch() { usize::MAX } else { 1 };
        for cases in cases.chunks(at_once) {
            let mut prepared = Vec::new();
            for (case, spec) in cases.iter().zip(self.test.specs(&self.info.variant, cases)) {
                prepared.push(Prepared::new(self.info, &case.point, spec?, self.environment.options.seed));
            }
            for mut judged in executor.run_all(kernel, prepared) {
                let point = judged.0.case.point.clone();
                if failure.is_from_corner()
                    && let Some(case) = cases.iter().find(|case| case.point == point)
                {
                    judged = with_corners(executor, test, case, judged);
                }
                let (_, result) = judged;
                if fails_alike(&result, failure) {
                    return Ok(Some(FailingPoint { point, result }));
                }
            }
        }
        Ok(None)
    }
}

/// Gives `point` with the parameter at `axis` nearer to zero, the smallest first. `few` is for failures that are slow.
fn smaller_points(point: &Point, axis: usize, few: bool) -> Vec<Point> {
    let (name, Param::Integer(value)) = &point.0[axis] else { return Vec::new() };
    // An input of `fuzz` has been shrunk already, and fits no other size.
    if NUMBERING_SWEEPS.contains(&&**name) || point.fuzz_input().is_some() {
        return Vec::new();
    }
    let with_size = |size: i128| {
        let mut point = point.clone();
        point.0[axis].1 = Param::Integer(size * value.signum());
        point
    };
    smaller_sizes(value.abs(), few).into_iter().map(with_size).collect()
}

/// Gives the smallest sizes, the halvings of `size`, and `size` less each of those halvings, in rising order.
fn smaller_sizes(size: i128, few: bool) -> Vec<i128> {
    let smallest = if few { 0..3 } else { 0..34 };
    let halvings = if few { 1..2 } else { 1..24 };
    let mut sizes: Vec<i128> = smallest.collect();
    for shift in halvings {
        sizes.extend([size >> shift, size - (size >> shift)]);
    }
    sizes.push(size - 1);
    sizes.retain(|smaller| (0..size).contains(smaller));
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::smaller_points;
    use crate::spec::{Param, Point};

    fn check(name: &str, value: &str, few: bool, expected: Expect) {
        let point = Point(vec![(name.into(), Param::parse(value))]);
        let values: Vec<String> = smaller_points(&point, 0, few).iter().map(|point| point.0[0].1.to_string()).collect();
        expected.assert_eq(&values.join(" "));
    }

    #[test]
    fn a_parameter_moves_towards_zero_and_keeps_its_sign() {
        check("len", "5", false, expect!["0 1 2 3 4"]);
        check("shift", "-3", false, expect!["0 -1 -2"]);
        check("len", "1000", true, expect!["0 1 2 500 999"]);
        check("len", "0", false, expect![""]);
    }

    #[test]
    fn what_is_no_size_stays() {
        check("trial", "5", false, expect![""]);
        check("gain", "2.5", false, expect![""]);
    }
}
