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

/// `python3`, unless that is too new and an older one is installed.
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
    let run = |program: &Path, args: &[&str]| {
        let words = text::join(args.iter().map(|arg| text::shell_word(arg)), " ");
        note(format!("$ {} {words}", files::relative(program, root)));
        let mut command = Command::new(program);
        command.args(args).current_dir(root);
        match process::run(command).map_err(|error| Diagnostic::io("run", program, error))? {
            finished if finished.status.success() => Ok(()),
            finished => Err(Diagnostic::new(format!("that failed:\n{}", text::tail(&finished.output, 10)))),
        }
    };
    let interpreter = fittest_interpreter(python.require()?);
    let existed = folder.exists();
    let create = || run(&interpreter, &["-m", "venv", &files::relative(folder, root)]);
    let fill = || {
        // Debian packages the venv module apart from Python.
        create().or_else(|error| install::apt_install(&python.packages).map_err(|_| error).and_then(|()| create()))?;
        files::write_bytes(&folder.join(".gitignore"), "*\n")?;
        for version in std::fs::read_dir(folder.join("lib")).into_iter().flatten().flatten() {
            files::write_bytes(&version.path().join("site-packages/crosscheck_numpy_rules.pth"), OLD_RULES)?;
        }
        run(&folder.join("bin/python"), &[&["-m", "pip", "install", "--quiet"][..], &PACKAGES].concat())
    };
    // The next run would take half an environment for a whole one.
    fill().inspect_err(|_| drop((!existed).then(|| std::fs::remove_dir_all(folder))))
}

/// Makes the environment that the settings name if it is missing, as it is in a fresh checkout. Where they name no
/// interpreter and the usual one lacks numpy, it makes one under target/.
pub fn provide(project: &Project) -> Result<()> {
    let tool = project.python();
    let folder = match tool.find() {
        None => project.venv_of(&tool).map(Path::to_owned),
        Some(python) if !tool.packages.is_empty() => {
            let has_numpy =
                process::first_line(&python, &["-c", "import numpy; print('yes')"]).is_ok_and(|said| said == "yes");
            (!has_numpy).then(|| project.own_venv())
        }
        _ => None,
    };
    folder.map_or(Ok(()), |folder| make(&folder, &project.root))
}
