//! Has some functions measured, and writes their drafts.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::observing::load_observer;
use super::{Request, Workspace, install};
use crate::base::{Diagnostic, Result, interrupt};
use crate::build::{Flavor, Target};
use crate::config::{Device, PlatformConfig, Project};
use crate::draft::{DraftedFunction, Drafter, Lab, LabTargets, RenderedDraft, Subject, render_testsets};
use crate::input::headers::Headers;
use crate::input::testset::{Context, Found};
use crate::platform::{Platforms, Subjects};
use crate::programs::BuildContext;
use crate::report::DraftProgress;

/// The platform on which functions are measured, unless the project's own is a QEMU too.
const MEASURING_PLATFORM: &str = "qemu";

/// One testset that has been written, with the names of its functions.
pub struct WrittenDraft {
    pub file: PathBuf,
    pub functions: Vec<String>,
    /// The id of the testset.
    pub(super) id: String,
    pub(super) text: String,
    /// See [`RenderedDraft::unfused`].
    pub(super) unfused: Option<String>,
}

/// Opens the workspace in which functions are measured.
pub fn open_for_drafting(request: &Request) -> Result<Workspace> {
    let workspace = Workspace::open(request)?;
    if workspace.platform.launch_for_observer().is_some() {
        return Ok(workspace);
    }
    let mut request = request.clone();
    request.setup.platform = Some(MEASURING_PLATFORM.to_owned());
    Workspace::open(&request)
}

/// Measures the members of each subject. Where they cannot be measured, each draft says why.
pub fn draft(
    workspace: &Workspace,
    headers: &Arc<Headers>,
    subjects: &[Subject],
    progress: &DraftProgress,
) -> Result<Vec<Vec<DraftedFunction>>> {
    interrupt::catch()?;
    let context = Context {
        project: &workspace.project,
        platform: &workspace.platform,
        devices: &workspace.devices,
        config: &workspace.config,
        python: &workspace.python,
        headers,
        rust_references: &[],
        seed: 0,
        fuzz_folder: None,
    };
    let builds = workspace.build_context()?;
    let platforms = Platforms::open([(&workspace.platform, true)], &[], &workspace.project.root)?;
    let half_float_device = workspace.first_device().passing_half_floats();
    let lab = open_lab(workspace, &builds, &platforms, &half_float_device);
    progress.start("measuring", subjects.iter().map(|subject| subject.family.members.len()).sum());
    let drafts =
        Drafter { context: &context, lab: lab.as_ref(), listener: &|done| progress.advance(done) }.draft(subjects);
    if interrupt::requested() { Err(Diagnostic::new("interrupted; no draft is written")) } else { Ok(drafts) }
}

/// Checks for the tools that measuring takes, and installs them if the request says so.
pub fn require_measuring_tools(workspace: &Workspace) -> Result<()> {
    let device = workspace.first_device();
    let tools = [
        workspace.platform.build_tools(device),
        workspace.host.build_tools(device),
        workspace.platform.tools(device.arch),
    ];
    install::require(tools.concat(), workspace.request.setup.install_tools)
}

fn open_lab<'a>(
    workspace: &'a Workspace,
    builds: &'a BuildContext<'a>,
    platforms: &'a Platforms<'a>,
    half_float_device: &'a Device,
) -> Result<Lab<'a>> {
    require_measuring_tools(workspace)?;
    let launch = workspace.platform.launch_for_observer().ok_or_else(|| Diagnostic::new("measuring needs QEMU"))?;
    let device = workspace.first_device();
    let targets_on = |platform: &'a PlatformConfig| -> Result<LabTargets<'a>> {
        let target_for =
            |device: &'a Device| Target::for_kernels(&builds.settings, platform, device, &Flavor::default());
        Ok(LabTargets { usual: target_for(device)?, for_half_floats: target_for(half_float_device) })
    };
    Ok(Lab {
        observer: load_observer(
            workspace,
            builds,
            launch,
            Subjects { steps: true, footprints: true, ..Subjects::BLOCKS },
        )?,
        target: targets_on(&workspace.platform)?,
        host: targets_on(&workspace.host)?,
        device: device.clone(),
        platform: platforms.get(&workspace.platform.name),
        cache: workspace.cache()?,
    })
}

/// Writes the testsets of a subject. The first is its folder's testset.toml if there is none yet. No file is replaced.
pub fn write_drafts(project: &Project, subject: &Subject, drafts: &[&DraftedFunction]) -> Result<Vec<WrittenDraft>> {
    let usual = &subject.file.path;
    let mut written = Vec::new();
    for RenderedDraft { members, text, unfused } in render_testsets(subject, drafts)? {
        let stem = if members[0].version.is_empty() { "draft" } else { &members[0].version };
        let numbered = (1..).map(|number| if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") });
        let others = numbered.map(|name| usual.with_file_name(format!("{name}.testset.toml")));
        // A folder cannot hold a testset.toml beside a testset.cfg.
        let first = (!usual.with_extension("cfg").exists()).then(|| usual.clone());
        for file in first.into_iter().chain(others) {
            if write_new(&file, &text).map_err(|error| Diagnostic::io("write", &file, error))? {
                written.push(WrittenDraft {
                    id: Found { id: String::new(), path: file.clone() }.id_under_settings(project),
                    file,
                    functions: members.iter().map(|member| member.name().to_owned()).collect(),
                    text,
                    unfused,
                });
                break;
            }
        }
    }
    Ok(written)
}

/// Gives false if the file exists already.
fn write_new(file: &Path, text: &str) -> std::io::Result<bool> {
    std::fs::create_dir_all(file.parent().unwrap_or(file))?;
    match File::create_new(file) {
        Ok(mut created) => created.write_all(text.as_bytes()).map(|()| true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}
