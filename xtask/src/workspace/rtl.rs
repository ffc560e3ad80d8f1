//! Finds the RTL of a model, fetches it under `--install-tools`, and has the model built.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Workspace, install};
use crate::base::output::note;
use crate::base::{Cache, Diagnostic, Key, Result, files, interrupt, process, text};
use crate::build::ModelOrder;
use crate::config::tools::Tool;
use crate::config::{Device, PlatformConfig, RtlModel, RtlPackage, RtlSource};
use crate::platform::ModelProgram;

/// pip checks the wheel's hash, and only unpacks the wheel. No code of the package runs.
const PIP_INSTALL: [&str; 10] = [
    "-m",
    "pip",
    "install",
    "--quiet",
    "--disable-pip-version-check",
    "--require-hashes",
    "--no-deps",
    "--no-compile",
    "--only-binary=:all:",
    "--target=unpacked",
];
/// An error shows this many of the last lines that pip has printed.
const LOG_LINES: usize = 10;

/// Gives the programs that simulate the RTL cores among `sites`.
pub fn provide_models(workspace: &Workspace, sites: &[(&PlatformConfig, &Device)]) -> Result<Vec<ModelProgram>> {
    let mut programs: Vec<ModelProgram> = Vec::new();
    for &(platform, device) in sites {
        let Some(model) = platform.rtl_model(device) else { continue };
        if programs.iter().any(|known| known.platform == platform.name && known.model == model.name) {
            continue;
        }
        let traces = workspace.request.run.waves && platform.name == workspace.platform.name;
        let rtl = rtl_folder(workspace, platform, model)?;
        // Ctrl-C must also end the compilers that Verilator starts.
        interrupt::catch()?;
        let path = ModelOrder { model, rtl: &rtl, traces }.build(&workspace.cache()?)?;
        programs.push(ModelProgram { platform: platform.name.clone(), model: model.name.clone(), path });
    }
    Ok(programs)
}

pub fn rtl_folder(workspace: &Workspace, platform: &PlatformConfig, model: &RtlModel) -> Result<PathBuf> {
    let package = match &model.rtl {
        RtlSource::Folder { path, .. } if path.is_dir() => return Ok(path.clone()),
        RtlSource::Folder { path, at } => return Err(at.error(format!("{} is no folder", path.display()))),
        RtlSource::Package(package) => package,
    };
    let cache = workspace.cache()?;
    let key = Key::of(package);
    let unpacked = cache.folder().join(format!("rtl/{}-{key}", package.name));
    let _lock = cache.lock(key)?;
    if !unpacked.exists() {
        if !workspace.request.setup.install_tools {
            let table = format!("[platforms.{}.models.{}]", platform.name, model.name);
            let hint = format!(
                "pass --install-tools to fetch {} {} from PyPI, or name a checkout with `rtl` in {table}",
                package.name, package.version
            );
            return Err(Diagnostic::new(format!("the RTL of the model {} was not found", model.name)).hint(hint));
        }
        fetch(package, &unpacked, &cache)?;
    }
    Ok(unpacked.join(&package.folder))
}

/// The folder `unpacked` appears whole or not at all.
fn fetch(package: &RtlPackage, unpacked: &Path, cache: &Cache) -> Result<()> {
    let RtlPackage { name, version, sha256, .. } = package;
    let python = python_with_pip()?;
    note(format!("fetching {name} {version} with pip"));
    let scratch = cache.scratch()?;
    files::write_bytes(&scratch.path().join("wanted.txt"), format!("{name}=={version} --hash=sha256:{sha256}\n"))?;
    let mut command = Command::new(&python);
    command.args(PIP_INSTALL).arg("--requirement=wanted.txt").current_dir(scratch.path());
    let finished = process::run(command).map_err(|error| Diagnostic::io("run", &python, error))?;
    if !finished.status.success() {
        let said = text::tail(finished.output.trim_end(), LOG_LINES);
        return Err(Diagnostic::new(format!("pip cannot fetch {name} {version}:\n{said}")));
    }
    let folder = std::fs::create_dir_all(unpacked.parent().unwrap_or(unpacked));
    let moved = folder.and_then(|()| std::fs::rename(scratch.path().join("unpacked"), unpacked));
    moved.map_err(|error| Diagnostic::io("write", unpacked, error))
}

fn python_with_pip() -> Result<PathBuf> {
    let tool = Tool::packaged("Python interpreter", &["python3"], &["python3", "python3-pip"]);
    install::require([tool.clone()], true)?;
    let python = tool.require()?;
    // Debian packages pip apart from Python.
    if !process::first_line(&python, &["-m", "pip", "--version"]).is_ok_and(|said| said.starts_with("pip ")) {
        install::apt_install(&tool.packages)?;
    }
    Ok(python)
}
