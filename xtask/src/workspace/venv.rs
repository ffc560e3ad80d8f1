//! The virtual environment that `--install-tools` makes for Python testsets.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::install;
use crate::base::output::note;
use crate::base::{Diagnostic, Result, files, process, text};
use crate::config::Project;
use crate::config::tools::Tool;

/// Five of PULP-DSP's references raise under numpy 2's rules for mixing types, and two import PyWavelets. numpy 1 has
/// no wheel for Python 3.13, but numpy 2.1 has, and can follow the old rules.
const PACKAGES: [&str; 4] = [
    "numpy<2; python_version<'3.13'",
    "numpy<2.2; python_version=='3.13'",
    "numpy; python_version>'3.13'",
    "PyWavelets",
];
/// Python runs this line of a `.pth` file when it starts.
const OLD_RULES: &str = "import os; os.environ.setdefault('NPY_PROMOTION_STATE', 'legacy')\n";
/// The last minor version of Python 3 for which a numpy with the old rules has a wheel.
const LAST_FIT_MINOR: u32 = 13;

fn minor_version(python: &Path) -> Option<u32> {
    process::first_line(python, &["-c", "import sys; print(sys.version_info.minor)"]).ok()?.parse().ok()
}

/// Gives the `usual` interpreter, unless that is too new and an older one is installed.
fn fittest_interpreter(usual: PathBuf) -> PathBuf {
    let is_fit = |python: &Path| minor_version(python).is_some_and(|minor| minor <= LAST_FIT_MINOR);
    if is_fit(&usual) {
        return usual;
    }
    let mut older = (9..=LAST_FIT_MINOR).rev().filter_map(|minor| which::which(format!("python3.{minor}")).ok());
    older.find(|python| is_fit(python)).unwrap_or_else(|| {
        text::warn("only numpy 2 installs under this Python, and references that were written for numpy 1 may fail");
        usual
    })
}

/// Makes the environment in `folder`. Commands are shown as they would be typed in `root`.
pub fn make(folder: &Path, root: &Path) -> Result<()> {
    let python = Tool::packaged("Python interpreter", &["python3"], &["python3", "python3-venv"]);
    install::require([python.clone()], true)?;
    let existed = folder.exists();
    let made = create(&python, folder, root).and_then(|()| fill(folder, root));
    // The next run would take half an environment for a whole one.
    if made.is_err() && !existed {
        let _ = std::fs::remove_dir_all(folder);
    }
    made
}

fn create(python: &Tool, folder: &Path, root: &Path) -> Result<()> {
    let interpreter = fittest_interpreter(python.require()?);
    let attempt = || run(&interpreter, &["-m", "venv", &files::relative(folder, root)], root);
    let Err(error) = attempt() else { return Ok(()) };
    // Debian packages the venv module apart from Python.
    match install::apt_install(&python.packages) {
        Ok(()) => attempt(),
        Err(_) => Err(error),
    }
}

fn fill(folder: &Path, root: &Path) -> Result<()> {
    files::write_bytes(&folder.join(".gitignore"), "*\n")?;
    for version in std::fs::read_dir(folder.join("lib")).into_iter().flatten().flatten() {
        files::write_bytes(&version.path().join("site-packages/crosscheck_numpy_rules.pth"), OLD_RULES)?;
    }
    let args = [&["-m", "pip", "install", "--quiet"][..], &PACKAGES].concat();
    run(&folder.join("bin/python"), &args, root)
}

fn run(program: &Path, args: &[&str], root: &Path) -> Result<()> {
    let words = text::join(args.iter().map(|arg| text::shell_word(arg)), " ");
    note(format!("$ {} {words}", files::relative(program, root)));
    let mut command = Command::new(program);
    command.args(args).current_dir(root);
    let finished = process::run(command).map_err(|error| Diagnostic::io("run", program, error))?;
    if !finished.status.success() {
        return Err(Diagnostic::new(format!("that failed:\n{}", text::tail(&finished.output, 10))));
    }
    Ok(())
}

/// Makes the environment that the settings name if it is missing, as it is in a fresh checkout. Where they name no
/// interpreter and the usual one lacks numpy, this makes an environment under target/.
pub fn provide(project: &Project) -> Result<()> {
    let tool = project.python();
    let is_usual = !tool.packages.is_empty();
    match tool.find() {
        None => project.venv_of(&tool).map_or(Ok(()), |folder| make(folder, &project.root)),
        Some(python) if is_usual && !has_numpy(&python) => make(&project.own_venv(), &project.root),
        Some(_) => Ok(()),
    }
}

fn has_numpy(python: &Path) -> bool {
    process::first_line(python, &["-c", "import numpy; print('yes')"]).is_ok_and(|said| said == "yes")
}
