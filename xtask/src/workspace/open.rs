//! Finds the project that a request is about, and reads its settings, its platform and its devices.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Request, SearchKind, Setup, venv};
use crate::base::{Cache, Diagnostic, Result, files};
use crate::build::BuildSettings;
use crate::config::tools::Tool;
use crate::config::{ConfigValues, Device, PlatformConfig, Project, Sanitizers};
use crate::input::headers::{Audience, Headers};
use crate::input::python::Python;
use crate::input::testset::{self, Found};
use crate::plan::{Planner, PlanningIssue, RunPlatforms};
use crate::programs::BuildContext;

const THREAD_STACK_BYTES: usize = 8 << 20;

/// A request, with everything that it names looked up.
pub struct Workspace {
    pub request: Request,
    pub project: Project,
    /// The platform that runs the kernels under test.
    pub platform: PlatformConfig,
    /// The platform that runs C references.
    pub host: PlatformConfig,
    /// The project's devices, as `platform` has them.
    pub devices: Vec<Arc<Device>>,
    pub config: ConfigValues,
    pub sanitizers: Sanitizers,
    pub python: Arc<Python>,
    /// The current folder.
    pub here: PathBuf,
    /// The request's paths, made absolute.
    paths: Vec<PathBuf>,
}

impl Workspace {
    pub fn open(request: &Request) -> Result<Self> {
        let setup = &request.setup;
        let here = current_folder()?;
        let paths: Vec<PathBuf> = request.paths.iter().map(|path| existing(path)).collect::<Result<_>>()?;
        let mut project = Project::find(shared_folder(&paths, &here))?;
        project.add_flags(setup.tflags.as_deref().unwrap_or(""))?;
        check_one_project(&project, &paths)?;

        let mut platform = project.chosen_platform(setup.platform.as_deref())?;
        let sanitizers = Sanitizers::on(&setup.sanitizers, &platform, !setup.libraries.is_empty())?;
        let mut devices = project.devices(&platform)?;
        sanitizers.adapt_platform(&mut platform);
        for device in &mut devices {
            sanitizers.adapt_device(&platform, device);
        }
        if request.run.no_counters {
            platform.counters.clear();
            platform.repeats = 0;
        }
        // A misspelt oracle is an error even if no case comes to use it.
        for name in &setup.oracles {
            project.platform(name)?;
        }
        start_threads(setup, &platform);

        let mut workspace = Self {
            request: request.clone(),
            host: project.platform("host")?,
            devices: devices.into_iter().map(Arc::new).collect(),
            sanitizers,
            config: ConfigValues::read(&setup.config_files, &setup.config)?,
            python: Arc::new(Python::new(&project)),
            project,
            platform,
            here,
            paths,
        };
        if setup.install_tools && workspace.discover()?.iter().any(Found::may_need_python) {
            venv::provide(&workspace.project)?;
            workspace.python = Arc::new(Python::new(&workspace.project));
        }
        Ok(workspace)
    }

    /// The folder of a full run's reports.
    pub fn out(&self) -> PathBuf {
        self.request.setup.out.clone().unwrap_or_else(|| self.project.results_folder().join(&self.platform.name))
    }

    /// The folder of all that `fuzz` writes: its reports, its findings and its corpus.
    pub fn fuzz_folder(&self) -> PathBuf {
        self.out().join("fuzz")
    }

    /// A path as the user would type it in the current folder.
    pub fn shown(&self, path: &Path) -> String {
        files::relative(path, &self.here)
    }

    pub fn cache(&self) -> Result<Cache> {
        Cache::open(self.project.cache_folder())
    }

    /// The device on which a plain list of versions runs first.
    pub fn first_device(&self) -> &Arc<Device> {
        let is_first = |device: &&Arc<Device>| self.project.default_devices.first() == Some(&device.name);
        self.devices.iter().find(is_first).unwrap_or(&self.devices[0])
    }

    /// The compilers that supply the system's headers for `device`.
    pub fn header_compilers(&self, device: &Device) -> Vec<Tool> {
        let compiler = self.platform.header_compiler(device);
        if compiler.is_clang() { vec![compiler, Tool::cross_compiler()] } else { vec![compiler] }
    }

    /// The headers as the first device sees them.
    pub fn headers(&self) -> Arc<Headers> {
        let audience = Audience::of(&self.platform, self.first_device());
        Arc::new(Headers::new(&self.project, self.config.defines(), audience))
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

    /// Lists the files of the testsets under the chosen paths, or else under the project's.
    pub fn discover(&self) -> Result<Vec<Found>> {
        let chosen = self.chosen_paths();
        testset::discover(&self.project, if chosen.is_empty() { &self.project.testsets } else { &chosen })
    }

    pub fn planner(&self) -> Planner<'_> {
        let oracles = &self.request.setup.oracles;
        let platforms = RunPlatforms { platform: &self.platform, oracles, project: &self.project };
        Planner { platforms, devices: &self.devices, corners: &self.request.run.corners }
    }

    pub fn build_context(&self) -> Result<BuildContext<'_>> {
        let Project { root, library, .. } = &self.project;
        let prebuilt = self.request.setup.libraries.iter().map(|path| existing(path)).collect::<Result<_>>()?;
        let settings = BuildSettings::new(self.cache()?, root, library, prebuilt, self.config.defines())?;
        Ok(BuildContext {
            settings,
            platform: &self.platform,
            host: &self.host,
            sanitizers: &self.sanitizers,
            measures_coverage: self.request.run.coverage,
            // Without a sanitizer, a team may be real, and its cores would send at once.
            sends_comparisons: self.request.run.search == Some(SearchKind::Fuzz) && self.sanitizers.is_on(),
        })
    }

    /// The project's reason for accepting a planning issue, if a known failure covers it.
    pub fn excuse(&self, issue: &PlanningIssue) -> Option<&str> {
        issue.excuse(&self.project.known_failures, &self.platform.name)
    }

    pub fn excuses_all(&self, issues: &[PlanningIssue]) -> bool {
        issues.iter().all(|issue| self.excuse(issue).is_some())
    }
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| Diagnostic::io("open", Path::new("."), error))
}

/// What [`Workspace::out`] would give, for a request whose workspace cannot be opened.
pub fn likely_out(request: &Request) -> PathBuf {
    if let Some(out) = &request.setup.out {
        return out.clone();
    }
    let here = current_folder().unwrap_or_default();
    let absolute = |path: &PathBuf| existing(path).unwrap_or(files::join(&here, path));
    let paths: Vec<PathBuf> = request.paths.iter().map(absolute).collect();
    Project::likely_reports_folder(shared_folder(&paths, &here), request.setup.platform.as_deref())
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

/// Of several paths, none may lie in a project of its own, whose settings would be ignored.
fn check_one_project(project: &Project, paths: &[PathBuf]) -> Result<()> {
    if paths.len() < 2 {
        return Ok(());
    }
    for folder in paths.iter().filter_map(|path| folder_of(path)) {
        let own = Project::find(folder)?;
        if own.has_settings && own.root != project.root {
            let message = format!("{} belongs to another project than the other paths", folder.display());
            return Err(Diagnostic::new(message).hint("run one project at a time"));
        }
    }
    Ok(())
}

fn start_threads(setup: &Setup, platform: &PlatformConfig) {
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    // A board needs a thread, but hardly a processor.
    let usual = processors.max(platform.most_sessions().unwrap_or(0));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(setup.jobs.unwrap_or(usual)).stack_size(THREAD_STACK_BYTES);
    // This fails only if an earlier workspace has started the threads already.
    let _ = pool.build_global();
}
