//! Builds the catalogues from which coverage learns of the code that no test links.

use std::collections::BTreeMap;

use super::BuildContext;
use crate::base::{Result, parallel};
use crate::build::{Catalogue, Flavor, Target};
use crate::config::BuildVariant;
use crate::plan::{Plan, TestInfo};

/// Gives one catalogue for each device that runs a kernel. An error means that a tool is missing.
pub fn build_catalogues(context: &BuildContext<'_>, plan: &Plan) -> Result<Vec<Catalogue>> {
    let mut by_device: BTreeMap<(&str, BuildVariant), Vec<&TestInfo>> = BTreeMap::new();
    for test in plan.tests.iter().filter(|test| test.has_work()) {
        // Code that is meant not to compile is nothing to cover.
        if test.as_kernel().is_some_and(|kernel| kernel.testset.expected_error().is_none()) {
            let device = &test.info.device;
            by_device.entry((&device.name, context.platform.build_variant(device))).or_default().push(&test.info);
        }
    }
    parallel::map(by_device.into_values(), |tests| build_for_one_device(context, &tests)).into_iter().collect()
}

fn build_for_one_device(context: &BuildContext<'_>, tests: &[&TestInfo]) -> Result<Catalogue> {
    let target = Target::for_kernels(&context.settings, context.platform, &tests[0].device, &Flavor::default())?;
    let mut testsets: Vec<_> = tests.iter().map(|test| (test.testset.id.as_str(), &*test.testset.sources)).collect();
    testsets.dedup_by_key(|(id, _)| *id);
    Ok(Catalogue::build(&target, &testsets))
}
