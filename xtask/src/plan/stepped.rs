//! Where instruction tests and interleaving tests run, and whether they can.

use std::sync::Arc;

use super::{Case, Oracle, Planner, SkipReason, Test};
use crate::base::Result;
use crate::config::{Feature, PlatformConfig};
use crate::spec::stepped::Stepped;
use crate::testset::Kind;

impl Planner<'_> {
    /// A platform that has a twin behind a gdb stub runs them there.
    fn stepper(&self, platform: PlatformConfig, test: &Test) -> Result<Oracle> {
        let platform =
            platform.gdb_platform.as_ref().map_or(Ok(platform.clone()), |twin| self.project.platform(twin))?;
        let device = Arc::new(self.project.device(&test.device.name, &platform)?);
        Ok(Oracle { platform: Arc::new(platform), device })
    }

    pub(super) fn admit_stepped(&self, test: &mut Test, case: &mut Case) -> Result<()> {
        if test.stepper.is_none() {
            let oracles = self.oracles.iter().filter(|_| test.testset.info().kind == Kind::Isa);
            test.oracles =
                oracles.map(|name| self.stepper(self.project.platform(name)?, test)).collect::<Result<_>>()?;
            test.stepper = Some(self.stepper(self.platform.clone(), test)?);
        }
        let places: Vec<&Oracle> = test.stepper.iter().chain(&test.oracles).collect();
        let stepped = test.testset.resolve_stepped(&test.variant, &case.point, places[0].platform.ram.start)?;
        case.cost = match &stepped {
            Stepped::Instructions(case) if case.end.is_none() && test.oracles.is_empty() => {
                return Err((case.at.error("this case checks nothing: it has no `end`"))
                    .hint("give it one, which is `end = {}` if nothing may change, or pass --oracle"));
            }
            Stepped::Instructions(_) => 200_000,
            Stepped::Interleaving(_) => 100_000_000,
        };
        let requires: Vec<Feature> = test.testset.requires(&test.variant).into_iter().chain(stepped.needs()).collect();
        let obstacle = |(position, Oracle { platform, device }): (usize, &&Oracle)| {
            let has_gdb = platform.has(device, Feature::Gdb);
            // Without a debugger, a routine loads and saves the state, and it knows no float registers.
            let lacking = requires
                .iter()
                .find(|&&feature| !platform.has(device, feature) || (feature == Feature::Fpu && !has_gdb));
            match lacking {
                Some(Feature::Gdb) => Some(
                    SkipReason::Unsupported
                        .because(format!("{} cannot step: that needs gdb's remote protocol", platform.name)),
                ),
                _ if !has_gdb && platform.launch().is_none() => {
                    Some(SkipReason::Unsupported.because(format!("{} runs no instruction tests", platform.name)))
                }
                Some(feature) => Some(SkipReason::Requires.because(format!(
                    "requires {}, which {} on {} lacks",
                    feature.name(),
                    device.name,
                    platform.name
                ))),
                None => (position > 0 && platform.name == places[0].platform.name).then(|| {
                    SkipReason::OwnOracle.because(format!("the oracle {} is where the case itself runs", platform.name))
                }),
            }
        };
        case.skip = places.iter().enumerate().find_map(obstacle);
        Ok(())
    }
}
