//! Builds and runs the plan's instruction tests and interleaving tests.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::runner::Ledger;
use super::{CaseResult, Runner};
use crate::base::{Finding, FindingKind, Inputs, Result};
use crate::build::{BuildSettings, Instrument, Program, Target};
use crate::plan::{Oracle, Plan, Test};
use crate::spec::stepped::{Instructions, Interleaving, Stepped};
use crate::stepped::{Implementation, Interleaver, assemble_all, build_interleaving, compare, uncovered};
use crate::stimulus::Streams;
use crate::testset::Kind;

/// The indices of a test and a case.
type Place = (usize, usize);

type Assembled = (Instructions, Result<Vec<u8>, Finding>);

/// The instruction tests of one device. By implementation, it has each case as resolved there, and its code.
struct Suite {
    places: Vec<Place>,
    cases: Vec<Vec<Assembled>>,
}

#[derive(Default)]
pub struct SteppedPrograms {
    suites: Vec<Suite>,
    interleavings: Vec<(Place, Interleaving, Result<Arc<Program>, Finding>)>,
    /// The instructions that no case holds, where there are instruction tests.
    pub uncovered: Option<Vec<String>>,
    /// What went into the programs of the interleaving tests.
    pub inputs: Vec<Arc<Inputs>>,
    /// By the test's name.
    pub warnings: BTreeMap<String, Vec<String>>,
}

fn implementations(test: &Test) -> impl Iterator<Item = &Oracle> {
    test.stepper.iter().chain(&test.oracles)
}

fn target<'a>(settings: &'a BuildSettings, on: &'a Oracle) -> Result<Target<'a>> {
    Target::for_kernels(settings, &on.platform, &on.device, Instrument::default())
}

fn places(plan: &Plan, kind: Kind) -> impl Iterator<Item = Place> {
    let tests = plan.tests.iter().enumerate().filter(move |(_, test)| test.has_work_of(kind));
    tests.flat_map(|(index, test)| {
        (0..test.cases.len()).filter(|&case| test.cases[case].skip.is_none()).map(move |case| (index, case))
    })
}

fn resolve(plan: &Plan, (test, case): Place, on: &Oracle) -> Result<Stepped> {
    let test = &plan.tests[test];
    test.testset.resolve_stepped(&test.variant, &test.cases[case].point, on.platform.ram.start)
}

impl SteppedPrograms {
    pub fn build(plan: &Plan, settings: &BuildSettings) -> Result<Self> {
        let (mut by_device, mut all) = (BTreeMap::<_, Vec<Place>>::new(), Self::default());
        places(plan, Kind::Isa)
            .for_each(|place| by_device.entry(&plan.tests[place.0].device.name).or_default().push(place));
        for places in by_device.into_values() {
            let build = |on: &Oracle| {
                let resolved = places.par_iter().map(|place| resolve(plan, *place, on)).collect::<Result<Vec<_>>>()?;
                let cases: Vec<_> = resolved
                    .into_iter()
                    .filter_map(|one| if let Stepped::Instructions(case) = one { Some(case) } else { None })
                    .collect();
                let codes = assemble_all(&target(settings, on)?, &cases.iter().collect::<Vec<_>>())?;
                Ok(cases.into_iter().zip(codes).collect())
            };
            all.suites.push(Suite {
                cases: implementations(&plan.tests[places[0].0]).map(build).collect::<Result<_>>()?,
                places,
            });
        }
        let codes = all.suites.iter().flat_map(|suite| &suite.cases[0]).filter_map(|(_, code)| code.as_deref().ok());
        let has = |extension| {
            all.suites
                .iter()
                .flat_map(|suite| &plan.tests[suite.places[0].0].stepper)
                .any(|on| on.device.has_extension(extension))
        };
        all.uncovered = (!all.suites.is_empty()).then(|| uncovered(codes, has));
        let build = |place: Place| {
            let test = &plan.tests[place.0];
            let Some((on, Ok(Stepped::Interleaving(rules)))) =
                test.stepper.as_ref().map(|on| (on, resolve(plan, place, on)))
            else {
                return Ok(None);
            };
            let built = build_interleaving(&target(settings, on)?, test, &rules)?;
            Ok(Some((place, rules, built)))
        };
        let built: Vec<_> =
            places(plan, Kind::Interleave).collect::<Vec<_>>().into_par_iter().map(build).collect::<Result<_>>()?;
        for (place, rules, built) in built.into_iter().flatten() {
            all.inputs.extend(built.inputs);
            all.warnings.insert(plan.tests[place.0].name(), built.warnings);
            all.interleavings.push((place, rules, built.program.map_err(Arc::unwrap_or_clone)));
        }
        Ok(all)
    }

    /// What does not build, by the index of its test.
    pub fn failures(&self) -> impl Iterator<Item = (usize, &Finding)> {
        let of_suites =
            self.suites.iter().flat_map(|suite| suite.cases.iter().flat_map(|cases| suite.places.iter().zip(cases)));
        let of_suites = of_suites.filter_map(|(place, (_, code))| Some((place.0, code.as_ref().err()?)));
        of_suites
            .chain(self.interleavings.iter().filter_map(|(place, _, program)| Some((place.0, program.as_ref().err()?))))
    }
}

impl Runner<'_> {
    pub(super) fn run_stepped(&self, ledger: &Ledger<'_>) {
        let enter = |(test, case): Place, work: &mut dyn FnMut(&Test) -> Vec<Finding>| {
            if ledger.should_stop() {
                return;
            }
            let (started, own) = (Instant::now(), &self.plan.tests[test]);
            let result = CaseResult::new(own, &own.cases[case], work(own));
            if !crate::base::interrupt::requested() {
                ledger.enter(test, case, CaseResult { seconds: started.elapsed().as_micros() as f64 / 1e6, ..result });
            }
        };
        let failed = |error| Finding::of_diagnostic(FindingKind::Platform, &error);
        for suite in &self.programs.stepped.suites {
            let on: Vec<&Oracle> = implementations(&self.plan.tests[suite.places[0].0]).collect();
            // A share holds one board of each implementation, so there are no more shares than boards.
            let shares = on
                .iter()
                .filter_map(|on| on.platform.most_sessions())
                .fold(rayon::current_num_threads(), usize::min)
                .min(1 + suite.places.len() / 200);
            (0..shares).into_par_iter().with_max_len(1).for_each(|share| {
                let start = |on: &&Oracle| {
                    Implementation::new(self.platforms.get(&on.platform.name), &on.device, &target(self.settings, on)?)
                };
                let mut machines = on.iter().map(start).collect::<Result<Vec<_>>>().map_err(failed);
                for (at, &place) in suite.places.iter().enumerate().skip(share).step_by(shares) {
                    enter(place, &mut |test| {
                        let (case, machines) =
                            (&test.cases[place.1], machines.as_mut().map_err(|finding| finding.clone()));
                        let streams = Streams::new(self.options.seed, &test.variant.function, &case.point);
                        let observe = |(machine, cases): (&mut Implementation<'_>, &Vec<Assembled>)| {
                            cases[at]
                                .1
                                .as_ref()
                                .map(|code| machine.run(&cases[at].0, code, &streams, self.timeout(test, case)))
                                .map_err(Clone::clone)
                        };
                        let observed = machines.and_then(|machines| {
                            machines.iter_mut().zip(&suite.cases).map(observe).collect::<Result<Vec<_>, _>>()
                        });
                        observed.map_or_else(
                            |finding| vec![finding],
                            |observed| compare(&observed, &suite.cases[0][at].0.at),
                        )
                    });
                }
            });
        }
        self.programs.stepped.interleavings.par_iter().with_max_len(1).for_each(|(place, rules, program)| {
            enter(*place, &mut |test| {
                let run = |on: &Oracle| {
                    let (program, target) =
                        (program.as_ref().map_err(Clone::clone)?, &target(self.settings, on).map_err(failed)?);
                    let (platform, timeout) =
                        (self.platforms.get(&on.platform.name), self.timeout(test, &test.cases[place.1]));
                    Ok(Interleaver { platform, target, program, function: &test.variant.function, rules, timeout }
                        .findings())
                };
                test.stepper.iter().flat_map(|on| run(on).unwrap_or_else(|finding| vec![finding])).collect()
            });
        });
    }
}
