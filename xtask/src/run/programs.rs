//! Builds every test of a plan for its device, and its C reference for the host.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::{Finding, FindingKind, Result, text};
use crate::build::{BuildSettings, Builder, Built, Program, Request, Target};
use crate::config::{Device, PlatformConfig, Sources};
use crate::plan::{Plan, PlanningIssue, Test};

/// How one device's code was compiled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolRecord {
    pub compiler: String,
    pub version: String,
    pub flags: Vec<String>,
}

#[derive(Clone)]
pub struct Runnable {
    pub kernel: Arc<Program>,
    pub reference: Option<Arc<Program>>,
}

#[derive(Default)]
pub struct Programs {
    /// By test. `None` where all of its cases are skipped.
    pub tests: Vec<Option<Result<Runnable, Finding>>>,
    /// By device.
    pub tools: BTreeMap<String, ToolRecord>,
    /// The source of each test's function, by the test's name.
    pub defined_in: BTreeMap<String, String>,
}

fn kernel_request(test: &Test) -> Request<'_> {
    let info = test.testset.info();
    Request { testset: &info.id, own: info.sources.clone(), signatures: &test.signatures, is_reference: false }
}

/// A reference is compiled with its testset's settings, but without the kernel's sources: those may not suit the host.
fn reference_request(test: &Test) -> Option<Request<'_>> {
    let (info, reference) = (test.testset.info(), test.c_reference.as_ref()?);
    let files = if reference.sources.files.is_empty() { &info.sources.files } else { &reference.sources.files };
    let own = Sources {
        files: files.clone(),
        headers: [&info.sources.headers[..], &reference.sources.headers].concat(),
        ..(*info.sources).clone()
    };
    Some(Request { testset: &info.id, own: Arc::new(own), signatures: &reference.signatures, is_reference: true })
}

impl Programs {
    /// Takes tests whose function is defined twice out of the plan. An error means that a tool is missing.
    pub fn build(
        plan: &mut Plan,
        settings: &BuildSettings,
        platform: &PlatformConfig,
        host: &PlatformConfig,
    ) -> Result<Self> {
        let busy = || plan.tests.iter().enumerate().filter(|(_, test)| test.has_work());
        let devices: BTreeMap<&str, &Device> =
            busy().map(|(_, test)| (test.device.name.as_str(), &*test.device)).collect();
        let mut work: Vec<(Target<'_>, Vec<usize>, Vec<Request<'_>>)> = Vec::new();
        let mut programs = Self::default();
        for device in devices.values() {
            let target = Target::for_kernels(settings, platform, device)?;
            let toolchain = &target.toolchain;
            let record = ToolRecord {
                compiler: toolchain.path.display().to_string(),
                version: toolchain.version.clone(),
                flags: target.flags(),
            };
            programs.tools.insert(device.name.clone(), record);
            let (indices, requests) = busy()
                .filter(|(_, test)| test.device.name == device.name)
                .map(|(index, test)| (index, kernel_request(test)))
                .unzip();
            work.push((target, indices, requests));
        }
        let (indices, requests): (Vec<_>, Vec<_>) =
            busy().filter_map(|(index, test)| Some((index, reference_request(test)?))).unzip();
        if let Some(&first) = indices.first() {
            work.push((Target::for_references(settings, host, &plan.tests[first].device)?, indices, requests));
        }
        let built: Vec<Vec<Built>> =
            work.par_iter().with_max_len(1).map(|(target, _, requests)| Builder::build(target, requests)).collect();
        let mut by_test: Vec<[Option<Built>; 2]> = vec![[None, None]; plan.tests.len()];
        for ((_, indices, requests), built) in work.into_iter().zip(built) {
            for ((index, request), built) in indices.into_iter().zip(requests).zip(built) {
                by_test[index][usize::from(request.is_reference)] = Some(built);
            }
        }
        for (test, [kernel, reference]) in std::mem::take(&mut plan.tests).into_iter().zip(by_test) {
            match kernel.as_ref().map_or(&[][..], |kernel| &kernel.defined_in) {
                [] => {}
                [only] => drop(programs.defined_in.insert(test.name(), only.clone())),
                several => {
                    let info = test.testset.info();
                    let message = format!(
                        "{} is defined more than once: in {}",
                        test.variant.function,
                        text::join(several, " and ")
                    );
                    if plan.issues.iter().all(|issue| issue.testset != info.id || issue.diagnostic.message != message) {
                        let diagnostic =
                            info.at.error(message).hint("leave one out of `sources`, or name it in `exclude`");
                        plan.issues.push(PlanningIssue { testset: info.id.clone(), diagnostic });
                    }
                    continue;
                }
            }
            programs.tests.push(kernel.map(|kernel| runnable(&test, kernel, reference)));
            plan.tests.push(test);
        }
        Ok(programs)
    }
}

fn runnable(test: &Test, kernel: Built, reference: Option<Built>) -> Result<Runnable, Finding> {
    let placed = |finding: &Finding, at| Finding {
        source: finding.source.clone().filter(|source| !source.starts_with("the ")).or(Some(format!("{at}"))),
        ..finding.clone()
    };
    let kernel = kernel.program.map_err(|finding| placed(&finding, &test.testset.info().at))?;
    let reference = reference.zip(test.c_reference.as_ref()).map(|(built, reference)| {
        built.program.map_err(|finding| Finding {
            kind: FindingKind::Reference,
            message: format!("the reference {} cannot be built: {}", reference.signatures[0].symbol, finding.message),
            ..placed(&finding, &reference.at)
        })
    });
    Ok(Runnable { kernel, reference: reference.transpose()? })
}
