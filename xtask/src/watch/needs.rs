//! The files that each test depends on.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::Inputs;
use crate::plan::{Plan, Test};
use crate::reference::InputsByScript;
use crate::run::Programs;
use crate::testset::Kind;

const C: &[&str] = &["c", "h", "S", "s", "inc", "ld", "a"];

fn real_file(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.is_file())
}

#[derive(Default)]
struct Need {
    testset: String,
    files: BTreeSet<PathBuf>,
    /// What the compiler, the linker and Python have read or looked for.
    inputs: Vec<Arc<Inputs>>,
    /// Any file with one of these extensions may matter too.
    kinds: Vec<&'static str>,
}

impl Need {
    fn is_touched_by(&self, changed: &Path) -> bool {
        // A folder that has gone takes its files with it.
        self.files.iter().any(|file| file.starts_with(changed))
            || self.inputs.iter().any(|inputs| inputs.depend_on(changed))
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
    pub fn learn(&mut self, plan: &Plan, programs: &Programs, python: &InputsByScript, root: &Path) {
        let mut real_paths: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
        for (test, built) in plan.tests.iter().zip(&programs.tests) {
            let info = test.testset.info();
            let mut need = Need { testset: info.id.clone(), ..Need::default() };
            need.files.insert(root.join(&info.at.file.name));
            need.files.extend(info.sources.files.iter().cloned());
            match built {
                Some(Ok(runnable)) => {
                    need.inputs.extend(runnable.inputs.iter().chain(&runnable.references.inputs).cloned())
                }
                // There is no program to say what went into it.
                _ if info.kind != Kind::Isa && test.has_work_of(info.kind) => need.kinds.extend(C),
                _ => {}
            }
            if let Some(script) = test.script.as_deref() {
                need.files.insert(script.to_owned());
                need.inputs.extend(python.get(script).into_iter().flatten().cloned());
            }
            need.kinds.extend(test.cases.iter().any(|case| case.point.get("vector").is_some()).then_some("json"));
            // An editor saves the file that a link leads to.
            let read = need.inputs.iter().flat_map(|inputs| inputs.users_files(root));
            let targets: Vec<PathBuf> = (need.files.iter().chain(read))
                .filter_map(|file| real_paths.entry(file.clone()).or_insert_with(|| real_file(file)).clone())
                .collect();
            need.files.extend(targets);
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
