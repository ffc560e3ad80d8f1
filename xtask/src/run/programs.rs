//! Builds every test of a plan for its device, and what its references need.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::{Finding, FindingKind, Inputs, Location, Result, text};
use crate::build::{BuildSettings, Builder, Built, Definition, Instrument, Program, Request, Role, Target};
use crate::config::{Device, PlatformConfig, Sanitizers, Sources};
use crate::plan::{Plan, PlanningIssue, Test};
use crate::reference::ReferencePrograms;

/// How one device's code was compiled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolRecord {
    pub compiler: String,
    pub version: String,
    pub flags: Vec<String>,
}

/// By device.
type Tools = BTreeMap<String, ToolRecord>;

#[derive(Clone)]
pub struct Runnable {
    pub kernel: Arc<Program>,
    pub references: ReferencePrograms,
    /// The same kernel for the sanitizers `race`, where it starts a team, and `value`.
    pub race: Option<Arc<Program>>,
    pub zeroed: Option<Arc<Program>>,
    pub sources: Vec<String>,
    /// What went into the kernel's program.
    pub inputs: Vec<Arc<Inputs>>,
}

#[derive(Default)]
pub struct Programs {
    /// By test. `None` where all of its cases are skipped, or the compiler has refused it as it should.
    pub tests: Vec<Option<Result<Runnable, Finding>>>,
    /// By device.
    pub tools: BTreeMap<String, ToolRecord>,
    /// The source of each test's function, by the test's name.
    pub defined_in: BTreeMap<String, String>,
    /// What the user should know of the code that was linked, by the test's name.
    pub warnings: BTreeMap<String, Vec<String>>,
    pub stepped: super::stepped::SteppedPrograms,
}

fn kernel_request(test: &Test) -> Request<'_> {
    let info = test.testset.info();
    let versions = info.variants.iter().map(|variant| variant.function.as_str()).collect();
    Request {
        testset: &info.id,
        own: info.sources.clone(),
        signatures: &test.signatures,
        role: Role::Kernel { versions },
    }
}

/// A reference is compiled with its testset's settings, but without the kernel's sources: those may not suit the host.
fn reference_request(test: &Test) -> Option<Request<'_>> {
    let (info, reference) = (test.testset.info(), test.c_reference.as_ref()?);
    let lists_sources = !reference.sources.files.is_empty();
    let files = if lists_sources { &reference.sources.files } else { &info.sources.files };
    let own = Sources {
        files: files.clone(),
        headers: [&info.sources.headers[..], &reference.sources.headers].concat(),
        ..(*info.sources).clone()
    };
    let role = Role::Reference { kernel: &test.variant.function, lists_sources };
    Some(Request { testset: &info.id, own: Arc::new(own), signatures: &reference.signatures, role })
}

/// One request of one test, and where it is built for.
struct Order<'a> {
    test: usize,
    platform: &'a PlatformConfig,
    device: &'a Device,
    request: Request<'a>,
}

/// One result for each order. An error means that a tool is missing.
fn build_all(
    settings: &BuildSettings,
    instrument: Instrument,
    orders: Vec<Order<'_>>,
) -> Result<(Vec<(usize, Built)>, Tools)> {
    let mut groups: BTreeMap<_, Vec<(usize, Order<'_>)>> = BTreeMap::new();
    for (position, order) in orders.into_iter().enumerate() {
        // References are the same for every device.
        let device = (!order.request.is_reference()).then_some(&order.device.name);
        groups.entry((&order.platform.name, device)).or_default().push((position, order));
    }
    let build = |group: Vec<(usize, Order<'_>)>| {
        let Order { platform, device, .. } = group[0].1;
        let target = if group[0].1.request.is_reference() {
            Target::for_references(settings, platform, device)
        } else {
            Target::for_kernels(settings, platform, device, instrument)
        }?;
        let (places, requests): (Vec<_>, Vec<_>) =
            group.into_iter().map(|(position, order)| ((position, order.test), order.request)).unzip();
        let toolchain = &target.toolchain;
        let record = ToolRecord {
            compiler: toolchain.path.display().to_string(),
            version: toolchain.version.clone(),
            flags: target.flags(),
        };
        let mut built = Builder::build(&target, &requests);
        for one in &mut built {
            one.warnings.extend(toolchain.warning.clone());
        }
        Ok((places.into_iter().zip(built).collect::<Vec<_>>(), (device.name.clone(), record)))
    };
    let groups: Vec<_> = groups.into_values().collect();
    let (built, tools): (Vec<_>, _) =
        groups.into_par_iter().with_max_len(1).map(build).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    let mut built: Vec<_> = built.into_iter().flatten().collect();
    built.sort_by_key(|((position, _), _)| *position);
    Ok((built.into_iter().map(|((_, test), built)| (test, built)).collect(), tools))
}

fn placed(finding: &Finding, at: &Location) -> Finding {
    Finding {
        source: finding.source.clone().filter(|source| !source.starts_with("the ")).or(Some(at.to_string())),
        ..finding.clone()
    }
}

/// What is wrong, unless the compiler has refused the test in the expected words.
fn unexpected(built: &Built, (pattern, at): &(regex::Regex, Location)) -> Option<Finding> {
    let failed = |message: String| Finding::new(FindingKind::Build, message).with_source(at);
    let Err(finding) = &built.program else {
        return Some(failed(format!("this compiles, and an error that matches `{pattern}` was expected")));
    };
    // The compiler also quotes the source, which may well hold the words.
    let is_quoted = |line: &str| line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|');
    let is_error = |line: &&str| [" error: ", " Error: ", "undefined reference"].iter().any(|mark| line.contains(mark));
    let said = finding.detail.as_deref().unwrap_or("");
    let is_expected = said.lines().filter(is_error).any(|line| !is_quoted(line) && pattern.is_match(line));
    (!is_expected).then(|| failed(format!("{}, but no error matches `{pattern}`", finding.message)).with_detail(said))
}

fn misfit(test: &Test, program: &Program) -> Option<Finding> {
    let reference = test.c_reference.as_ref()?;
    let symbol = &reference.signatures[0].symbol;
    let definition = Definition::find(&program.elf, symbol)?;
    let why = reference.signatures.iter().find_map(|call| definition.misfit(call))?;
    let message = format!("the reference {symbol} must have the kernel's prototype, but {why}");
    Some(Finding::new(FindingKind::Reference, message).with_source(&reference.at))
}

/// By test: its C reference and its oracles.
pub fn build_references(
    plan: &Plan,
    settings: &BuildSettings,
    host: &PlatformConfig,
) -> Result<Vec<Result<ReferencePrograms, Finding>>> {
    let mut orders = Vec::new();
    for (index, test) in plan.tests.iter().enumerate().filter(|(_, test)| test.has_work()) {
        let order = |platform, device, request| Order { test: index, platform, device, request };
        orders.extend(test.oracles.iter().map(|oracle| order(&oracle.platform, &oracle.device, kernel_request(test))));
        orders.extend(reference_request(test).map(|request| order(host, &test.device, request)));
    }
    let mut all = vec![Ok(ReferencePrograms::default()); plan.tests.len()];
    for (index, built) in build_all(settings, Instrument::default(), orders)?.0 {
        let (test, Ok(programs)) = (&plan.tests[index], &mut all[index]) else { continue };
        let oracle = test.oracles.get(programs.oracles.len());
        programs.inputs.extend(built.inputs);
        programs.warnings.extend(built.warnings);
        match (built.program, oracle) {
            (Ok(program), Some(_)) => programs.oracles.push(program),
            (Ok(program), None) => match misfit(test, &program) {
                Some(finding) => all[index] = Err(finding),
                None => programs.c = Some(program),
            },
            (Err(finding), _) => {
                let of_c =
                    test.c_reference.as_ref().map(|c| (format!("the reference {}", c.signatures[0].symbol), &c.at));
                let (name, at) = oracle
                    .map(|oracle| (oracle.to_string(), &test.testset.info().at))
                    .or(of_c)
                    .unwrap_or((String::new(), &test.testset.info().at));
                let message = format!("{name} cannot be built: {}", finding.message);
                all[index] = Err(Finding { kind: FindingKind::Reference, message, ..placed(&finding, at) });
            }
        }
    }
    Ok(all)
}

impl Programs {
    pub fn has_work(&self) -> bool {
        self.tests.iter().flatten().any(Result::is_ok)
    }

    /// Whether every kernel, reference and interleaving test that should build has built.
    pub fn are_all_built(&self) -> bool {
        self.tests.iter().flatten().all(Result::is_ok) && self.stepped.failures().next().is_none()
    }

    /// What went into the programs of all kernels and references. Each object's inputs come once.
    pub fn inputs(&self) -> Vec<&Inputs> {
        let runnable = self.tests.iter().flatten().flatten();
        let all = runnable.flat_map(|one| one.inputs.iter().chain(&one.references.inputs)).chain(&self.stepped.inputs);
        let mut seen = std::collections::HashSet::new();
        all.filter(|inputs| seen.insert(Arc::as_ptr(inputs))).map(Arc::as_ref).collect()
    }

    /// Takes tests whose function is defined twice out of the plan. An error means that a tool is missing.
    pub fn build(
        plan: &mut Plan,
        settings: &BuildSettings,
        platform: &PlatformConfig,
        host: &PlatformConfig,
        sanitizers: &Sanitizers,
    ) -> Result<Self> {
        let kernels = |instrument: Instrument, is_wanted: &(dyn Fn(usize) -> bool + Sync)| {
            let busy = plan.tests.iter().enumerate().filter(|(index, test)| test.has_work() && is_wanted(*index));
            let order = |(index, test): (usize, _)| Order {
                test: index,
                platform,
                device: &plan.tests[index].device,
                request: kernel_request(test),
            };
            build_all(settings, instrument, busy.map(order).collect())
                .map(|(built, tools)| (BTreeMap::from_iter(built), tools))
        };
        let (main, references) =
            rayon::join(|| kernels(Instrument::main(sanitizers), &|_| true), || build_references(plan, settings, host));
        let (mut main, tools) = main?;
        let mut race = kernels(Instrument::RACE, &|index| sanitizers.has(FindingKind::Race) && main[&index].forks)?.0;
        let mut zeroed = kernels(Instrument::ZEROED, &|_| sanitizers.has(FindingKind::Value))?.0;
        let mut programs = Self { tools, ..Self::default() };
        // No error may come between taking the tests out of the plan and putting them back.
        let references = references?;
        for (index, (test, references)) in std::mem::take(&mut plan.tests).into_iter().zip(references).enumerate() {
            let kernel = main.remove(&index);
            let of_kernel = kernel.iter().flat_map(|kernel| &kernel.warnings);
            let warnings = of_kernel.chain(references.iter().flat_map(|references| &references.warnings));
            programs.warnings.insert(test.name(), warnings.cloned().collect());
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
            if let Some(expected) = test.testset.expected_error() {
                programs.tests.push(kernel.and_then(|kernel| unexpected(&kernel, expected)).map(Err));
                plan.tests.push(test);
                continue;
            }
            programs.tests.push(kernel.map(|kernel| {
                let program = |built: Built| built.program.map_err(|finding| placed(&finding, &test.testset.info().at));
                Ok(Runnable {
                    sources: kernel.sources.clone(),
                    inputs: kernel.inputs.clone(),
                    kernel: program(kernel)?,
                    references: references?,
                    race: race.remove(&index).map(program).transpose()?,
                    zeroed: zeroed.remove(&index).map(program).transpose()?,
                })
            }));
            plan.tests.push(test);
        }
        programs.stepped = super::stepped::SteppedPrograms::build(plan, settings)?;
        programs.warnings.extend(programs.stepped.warnings.clone());
        Ok(programs)
    }
}
