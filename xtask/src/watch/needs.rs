//! The files that each test depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::plan::{Plan, Test};
use crate::run::Programs;
use crate::testset::Kind;

const C: &[&str] = &["c", "h", "S", "s", "inc", "ld", "a"];

#[derive(Default)]
struct Need {
    testset: String,
    files: BTreeSet<PathBuf>,
    /// Any file with one of these extensions may matter too.
    kinds: Vec<&'static str>,
}

impl Need {
    fn is_touched_by(&self, changed: &Path) -> bool {
        // A folder that has gone takes its files with it.
        self.files.iter().any(|file| file.starts_with(changed))
            || changed.extension().is_some_and(|kind| self.kinds.iter().any(|known| kind == *known))
    }
}

#[derive(Default)]
pub struct Needs {
    /// By the test's name.
    tests: BTreeMap<String, Need>,
    /// The testsets with planning issues, which almost any file may mend.
    broken: BTreeSet<String>,
}

impl Needs {
    /// Takes what a run of these tests has read. `root` is the project's.
    pub fn learn(&mut self, plan: &Plan, programs: &Programs, root: &Path) {
        for (test, built) in plan.tests.iter().zip(&programs.tests) {
            let info = test.testset.info();
            let mut need = Need { testset: info.id.clone(), ..Need::default() };
            need.files.insert(root.join(&info.at.file.name));
            need.files.extend(info.sources.files.iter().cloned());
            match built {
                Some(Ok(runnable)) => need.files.extend(runnable.read.iter().chain(&runnable.references.read).cloned()),
                // There is no program to say what went into it.
                _ if info.kind != Kind::Isa && test.has_work_of(info.kind) => need.kinds.extend(C),
                _ => {}
            }
            need.files.extend(test.script.as_deref().map(Path::to_owned));
            need.kinds.extend(test.cases.iter().any(|case| case.point.get("vector").is_some()).then_some("json"));
            // An editor saves the file that a link leads to.
            need.files.extend(need.files.clone().iter().filter_map(|file| file.canonicalize().ok()));
            self.tests.insert(test.name(), need);
        }
        self.broken.extend(plan.issues.iter().map(|issue| issue.testset.clone()));
    }

    pub fn forget(&mut self, testset: &str, keeps: impl Fn(&str) -> bool) {
        self.broken.remove(testset);
        self.tests.retain(|name, need| need.testset != testset || keeps(name));
    }

    pub fn folders(&self) -> BTreeSet<&Path> {
        self.tests.values().flat_map(|need| &need.files).filter_map(|file| file.parent()).collect()
    }

    /// A Python file that is no test's own may be a module that any of them imports.
    fn is_touched(&self, need: &Need, changed: &BTreeSet<PathBuf>) -> bool {
        let is_python = |file: &PathBuf| file.extension().is_some_and(|kind| kind == "py");
        let is_module =
            |file: &&PathBuf| is_python(file) && self.tests.values().all(|need| !need.files.contains(*file));
        changed.iter().any(|file| need.is_touched_by(file))
            || (need.files.iter().any(is_python) && changed.iter().any(|file| is_module(&file)))
    }

    pub fn testsets(&self, changed: &BTreeSet<PathBuf>) -> BTreeSet<String> {
        let may_mend = Need { kinds: [C, &["py", "json"]].concat(), ..Need::default() };
        let broken = self.broken.iter().filter(|_| changed.iter().any(|file| may_mend.is_touched_by(file)));
        let touched = self.tests.values().filter(|need| self.is_touched(need, changed));
        touched.map(|need| &need.testset).chain(broken).cloned().collect()
    }

    /// A test that is new runs too, as does one of a testset that had issues.
    pub fn affects(&self, test: &Test, changed: &BTreeSet<PathBuf>) -> bool {
        let need = self.tests.get(&test.name());
        need.is_none_or(|need| self.is_touched(need, changed) || self.broken.contains(&need.testset))
    }
}
