//! From the flags to a project, a platform and a plan.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::args::{Reporting, SelectArgs, SetupArgs};
use super::install;
use crate::base::{Cache, Diagnostic, FindingKind, Result, files};
use crate::build::BuildSettings;
use crate::config::tools::Tool;
use crate::config::{ConfigValues, Device, PlatformConfig, Project, Sanitizers};
use crate::headers::Headers;
use crate::plan::{CaseId, Plan, Planner, PlanningIssue, Selection, Test};
use crate::platform::Platforms;
use crate::python::Python;
use crate::reference::{PythonReferences, RustReferences};
use crate::run::{Event, Programs, RunOptions, Runner};
use crate::testset::{self, Context, Found};

pub struct Workspace {
    pub project: Project,
    pub platform: PlatformConfig,
    /// Where C references run.
    pub host: PlatformConfig,
    pub devices: Vec<Arc<Device>>,
    pub config: ConfigValues,
    pub sanitizers: Sanitizers,
    pub python: Arc<Python>,
    pub setup: SetupArgs,
    pub here: PathBuf,
    /// Where the user asked to look for testsets.
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Run,
    /// Only the references run.
    Export,
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| Diagnostic::io("open", Path::new("."), error))
}

fn existing(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|error| Diagnostic::io("open", path, error))
}

fn folder_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.is_dir())
}

/// The innermost folder that holds all `paths`, where the search for the project starts.
fn shared_folder<'a>(paths: &'a [PathBuf], here: &'a Path) -> &'a Path {
    let first = paths.first().and_then(|path| folder_of(path)).unwrap_or(here);
    first.ancestors().find(|shared| paths.iter().all(|path| path.starts_with(shared))).unwrap_or(first)
}

fn tflags(setup: &SetupArgs) -> Option<String> {
    std::env::var("TFLAGS").ok().filter(|flags| !flags.is_empty()).or_else(|| setup.earlier_tflags.clone())
}

/// What [`Workspace::out`] would give, for a workspace that cannot be opened.
pub fn likely_out(paths: &[PathBuf], setup: &SetupArgs) -> PathBuf {
    let here = current_folder().unwrap_or_default();
    let paths: Vec<PathBuf> = paths.iter().map(|path| existing(path).unwrap_or(files::join(&here, path))).collect();
    let usual = || Project::likely_reports_folder(shared_folder(&paths, &here), setup.platform.as_deref());
    setup.out.clone().unwrap_or_else(usual)
}

impl Workspace {
    pub fn open(paths: &[PathBuf], setup: &SetupArgs) -> Result<Self> {
        let here = current_folder()?;
        let paths: Vec<PathBuf> = paths.iter().map(|path| existing(path)).collect::<Result<_>>()?;
        let mut project = Project::find(shared_folder(&paths, &here))?;
        project.add_flags(&tflags(setup).unwrap_or_default())?;
        for folder in paths.iter().filter_map(|path| folder_of(path)).filter(|_| paths.len() > 1) {
            let own = Project::find(folder)?;
            if own.has_settings && own.root != project.root {
                return Err(Diagnostic::new(format!(
                    "{} belongs to another project than the other paths",
                    folder.display()
                ))
                .hint("run one project at a time"));
            }
        }
        let mut platform = project.chosen_platform(setup.platform.as_deref())?;
        let (sanitizers, mut devices) = (Sanitizers::on(&setup.sanitizer, &platform)?, project.devices(&platform)?);
        if setup.library.is_some()
            && [FindingKind::Access, FindingKind::Operation, FindingKind::Race].iter().any(|&kind| sanitizers.has(kind))
        {
            return Err(Diagnostic::new("a prebuilt --library cannot be instrumented")
                .hint("only `value` and `abi` work on one"));
        }
        sanitizers.adapt_platform(&mut platform);
        devices.iter_mut().for_each(|device| sanitizers.adapt_device(&platform, device));
        setup.oracle.iter().try_for_each(|name| project.platform(name).map(drop))?;
        // A board needs a thread, but hardly a processor.
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = setup.jobs.map_or(processors.max(platform.most_sessions().unwrap_or(0)), usize::from);
        // It fails only if there is a pool already.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).build_global();
        let mut workspace = Self {
            host: project.platform("host")?,
            devices: devices.into_iter().map(Arc::new).collect(),
            sanitizers,
            config: ConfigValues::read(&setup.config_file, &setup.config)?,
            python: Arc::new(Python::new(&project)),
            setup: setup.clone(),
            project,
            platform,
            here,
            paths,
        };
        if setup.install_tools && workspace.discover()?.iter().any(Found::may_need_python) {
            super::venv::provide(&workspace.project)?;
            workspace.python = Arc::new(Python::new(&workspace.project));
        }
        Ok(workspace)
    }

    /// The flags that the environment adds to the library's.
    pub fn tflags(&self) -> Option<String> {
        tflags(&self.setup)
    }

    /// The folder of a full run's reports.
    pub fn out(&self) -> PathBuf {
        self.setup.out.clone().unwrap_or_else(|| self.project.results_folder().join(&self.platform.name))
    }

    pub fn shown(&self, path: &Path) -> String {
        files::relative(path, &self.here)
    }

    /// Headers are read as the compiler of the project's first device finds them.
    pub fn header_compiler(&self) -> Tool {
        let device = self.devices.iter().find(|device| self.project.default_devices.first() == Some(&device.name));
        match device {
            Some(device) if self.platform.sdk().is_none() => self.platform.compiler(device),
            _ => Tool::cross_compiler(),
        }
    }

    pub fn headers(&self) -> Headers {
        Headers::new(&self.project, self.config.defines(), self.header_compiler(), self.platform.is_host())
    }

    pub fn is_in_subfolder(&self) -> bool {
        self.here != self.project.root && self.here.starts_with(&self.project.root)
    }

    /// Where the user has asked to look for testsets: by naming paths, or by standing in a subfolder that has some.
    pub fn chosen_paths(&self) -> Vec<PathBuf> {
        let here = std::slice::from_ref(&self.here);
        let has_testsets = || testset::discover(&self.project, here).is_ok_and(|below| !below.is_empty());
        if self.paths.is_empty() && self.is_in_subfolder() && has_testsets() {
            here.to_vec()
        } else {
            self.paths.clone()
        }
    }

    pub fn discover(&self) -> Result<Vec<Found>> {
        let chosen = self.chosen_paths();
        testset::discover(&self.project, if chosen.is_empty() { &self.project.testsets } else { &chosen })
    }

    /// Whether a plan with this selection has every case of the project.
    fn is_whole_project(&self, selection: &Selection) -> bool {
        let chosen = self.chosen_paths();
        let is_covered = |folder: &PathBuf| chosen.iter().any(|path| folder.starts_with(path));
        let has_all_testsets = chosen.is_empty() || self.project.testsets.iter().all(is_covered);
        has_all_testsets && selection.takes_everything()
    }

    /// Also gives the seed: the flag's, or with `--rerun-failed` the last run's.
    pub fn plan(&self, args: &SelectArgs, seed: Option<u64>) -> Result<(Plan, u64)> {
        self.plan_testsets(args, seed, None)
    }

    /// With `only`, it reads no other testsets.
    pub fn plan_testsets(
        &self,
        args: &SelectArgs,
        seed: Option<u64>,
        only: Option<Vec<String>>,
    ) -> Result<(Plan, u64)> {
        let mut selection = Selection {
            function: args.function.clone(),
            device: args.device.clone(),
            cases: (!args.cases.is_empty()).then(|| args.cases.iter().cloned().map(CaseId::from).collect()),
            whole_testsets: Vec::new(),
            cases_must_exist: !args.rerun_failed,
            sample: args.sample,
            max_samples: args.max_samples,
            overrides: args.overrides.clone(),
        };
        if let Some(earlier) = &args.earlier {
            selection.cases = Some(earlier.cases.clone());
            selection.whole_testsets = earlier.testsets.clone();
        }
        if let Some(only) = only.filter(|_| selection.cases.is_none()) {
            (selection.cases, selection.whole_testsets, selection.cases_must_exist) = (Some(Vec::new()), only, false);
        }
        let seed = seed.or(args.earlier.as_ref().map(|earlier| earlier.conditions.seed)).unwrap_or(0);
        let mut found = self.discover()?;
        if found.is_empty() {
            super::output::note("no testset.toml was found");
        }
        // A testset that was not found may be one that an index names.
        let is_found = |id: &str| found.iter().any(|found| id == found.id || id.starts_with(&format!("{}:", found.id)));
        let mut wanted = selection
            .cases
            .iter()
            .flatten()
            .map(CaseId::as_str)
            .chain(selection.whole_testsets.iter().map(String::as_str));
        let needs_indexes = !wanted.all(is_found);
        found.retain(|found| selection.may_take_from(&found.id) || (needs_indexes && found.is_python()));
        if found.iter().any(Found::is_python) {
            install::require([self.python.tool.clone()].into_iter(), self.setup.install_tools)?;
        }
        // Reading headers comes before the plan, which says what else is needed.
        let reads_headers = |found: &Found| {
            let names_some = || files::read_text(&found.path).is_ok_and(|text| text.contains("headers"));
            !found.is_python() && (!self.project.library.headers.is_empty() || names_some())
        };
        if self.setup.install_tools && found.iter().any(reads_headers) {
            let packaged = Some(self.header_compiler()).filter(|compiler| !compiler.packages.is_empty());
            install::require(packaged.into_iter(), true)?;
            install::offer_libclang(true)?;
        }
        let context = Context {
            project: &self.project,
            config: &self.config,
            python: &self.python,
            headers: &self.headers(),
            rust_references: &RustReferences::names(),
            seed,
        };
        let mut testsets = testset::load_all(found, &context);
        testsets.read.retain(|testset| selection.may_take_from(&testset.info().id));
        let unreadable = testsets.unreadable.into_iter().filter(|(id, _)| selection.may_take_from(id));
        let unreadable = unreadable.map(|(testset, diagnostic)| PlanningIssue { testset, diagnostic }).collect();
        let planner = Planner {
            platform: &self.platform,
            devices: &self.devices,
            selection: &selection,
            oracles: &self.setup.oracle,
            project: &self.project,
        };
        let mut plan = planner.plan(&testsets.read, unreadable)?;
        // A testset that is broken for now may have the very cases that a known failure is for.
        if self.is_whole_project(&selection) && plan.issues.iter().all(|issue| self.excuse(issue).is_some()) {
            let read = testsets.read.iter().map(|testset| testset.info().id.as_str());
            let ids: Vec<&str> = read.chain(plan.issues.iter().map(|issue| issue.testset.as_str())).collect();
            plan.warnings = super::unused::unmatched_known_failures(&self.project, &plan, &ids);
        }
        if let Some(shard) = args.shard {
            let (setup, library) = (&self.setup, &self.project.library);
            let reporting = setup.sanitizer_reporting == Reporting::ReportOnly;
            let flags = (
                self.config.defines(),
                &setup.oracle,
                self.sanitizers.kinds(),
                reporting,
                self.platform.counters.len(),
            );
            plan.shard = Some((shard, plan.whole((flags, &library.defines, &library.flags))));
            plan.keep_shard(shard);
        }
        Ok((plan, seed))
    }

    /// Those that the plan runs on. Without `runs_kernels`, no board is taken for the run's own.
    pub fn platforms<'a>(&'a self, plan: &'a Plan, runs_kernels: bool) -> Result<Platforms<'a>> {
        let oracles = plan.tests.iter().flat_map(Test::elsewhere);
        let own = [(&self.platform, runs_kernels), (&self.host, false)];
        Platforms::open(own.into_iter().chain(oracles.map(|oracle| (&*oracle.platform, true))), &self.project.root)
    }

    /// Gives `work` a runner for the plan. Boards are taken for that long.
    pub fn with_runner<T>(
        &self,
        (plan, programs): (&Plan, &Programs),
        options: &RunOptions,
        listener: &(dyn Fn(Event<'_>) + Sync),
        work: impl for<'r> FnOnce(&'r Runner<'r>) -> T,
    ) -> Result<T> {
        let platforms = self.platforms(plan, programs.has_work())?;
        let python = PythonReferences::new(&self.python, Cache::open(self.project.cache_folder())?, options.timeout);
        let (known_failures, suppressions) = (&self.project.known_failures, &self.project.suppressions);
        let platform = platforms.get(&self.platform.name);
        Ok(work(&Runner {
            plan,
            programs,
            platform,
            platforms: &platforms,
            settings: &self.build_settings()?,
            python: &python,
            known_failures,
            suppressions,
            options,
            listener,
        }))
    }

    pub fn run_options(&self, seed: u64, timeout: Duration, fail_fast: bool) -> RunOptions {
        let is_report_only = self.setup.sanitizer_reporting == Reporting::ReportOnly;
        RunOptions { seed, timeout, fail_fast, sanitizers: self.sanitizers.clone(), is_report_only }
    }

    pub fn excuse(&self, issue: &PlanningIssue) -> Option<&str> {
        issue.excuse(&self.project.known_failures, &self.platform.name)
    }

    /// Checks for the tools that the plan needs, and installs them if the flag says so.
    pub fn require_tools(&self, plan: &Plan, purpose: Purpose) -> Result<()> {
        let busy: Vec<&Test> = plan.tests.iter().filter(|test| test.has_work()).collect();
        let own = busy.iter().filter(|_| purpose != Purpose::Export).map(|test| (&self.platform, &test.device));
        let for_c = busy.iter().filter(|test| test.c_reference.is_some()).map(|test| (&self.host, &test.device));
        let oracles = plan.tests.iter().flat_map(Test::elsewhere).map(|oracle| (&*oracle.platform, &oracle.device));
        let will_run = purpose != Purpose::Check;
        let tools = own.chain(for_c).chain(oracles).flat_map(|(platform, device)| {
            [platform.compiler(device)].into_iter().chain(platform.tools().into_iter().filter(move |_| will_run))
        });
        let python = (will_run && busy.iter().any(|test| test.script.is_some())).then_some(&self.python);
        let tools = tools.chain(python.map(|python| python.tool.clone()));
        install::require(tools, self.setup.install_tools)?;
        python.map_or(Ok(()), |python| python.require_numpy())
    }

    pub fn build_settings(&self) -> Result<BuildSettings> {
        let prebuilt = self.setup.library.as_deref().map(existing).transpose()?;
        BuildSettings::new(
            Cache::open(self.project.cache_folder())?,
            &self.project.root,
            &self.project.library,
            prebuilt,
            self.config.defines(),
        )
    }

    /// Also gives the number of files that had to be compiled.
    pub fn build(&self, plan: &mut Plan) -> Result<(Programs, usize)> {
        let settings = self.build_settings()?;
        Ok((Programs::build(plan, &settings, &self.platform, &self.host, &self.sanitizers)?, settings.compiled()))
    }
}
