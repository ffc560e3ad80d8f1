//! The files that each test depends on, as its last run has shown them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::Inputs;
use crate::plan::{TestInfo, TestKind};
use crate::programs::{BuiltPlan, BuiltTest};
use crate::reference::InputsByScript;

/// The extensions of the files that a build may read.
const BUILD_EXTENSIONS: &[&str] = &["c", "h", "S", "s", "inc", "ld", "a"];

fn real_file(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.is_file())
}

/// What one test depends on.
#[derive(Default)]
struct Need {
    testset: String,
    files: BTreeSet<PathBuf>,
    /// What the compiler, the linker and Python have read or looked for.
    inputs: Vec<Arc<Inputs>>,
    /// Any file with one of these extensions may matter too.
    extensions: Vec<&'static str>,
}

impl Need {
    fn of(built: &BuiltTest<'_>, python: &InputsByScript, root: &Path) -> Self {
        let test = built.test;
        let testset = &test.info.testset;
        let mut need = Self { testset: testset.id.clone(), ..Self::default() };
        need.files.insert(root.join(&testset.at.file.name));
        need.files.extend(testset.sources.files.iter().cloned());
        let reads_sources = test.has_work() && !matches!(test.kind, TestKind::Instructions(_));
        match built.kernel() {
            Some(_) => need.inputs.extend(built.inputs().into_iter().cloned()),
            // There is no kernel's program to say what went into it.
            None if reads_sources => need.extensions.extend(BUILD_EXTENSIONS),
            None => {}
        }
        if let Some(script) = test.as_kernel().and_then(|kernel| kernel.python_reference.as_deref()) {
            need.files.insert(script.to_owned());
            need.inputs.extend(python.get(script).into_iter().flatten().cloned());
        }
        if test.cases.iter().any(|case| case.point.get("vector").is_some()) {
            need.extensions.push("json");
        }
        need
    }

    fn is_touched_by(&self, changed: &Path) -> bool {
        // A folder that has gone takes its files with it.
        self.files.iter().any(|file| file.starts_with(changed))
            || self.inputs.iter().any(|inputs| inputs.depend_on(changed))
            || changed.extension().is_some_and(|kind| self.extensions.iter().any(|known| kind == *known))
    }
}

#[derive(Default)]
pub struct Needs {
    /// Each test's needs, by the test's name.
    tests: BTreeMap<String, Need>,
    /// The testsets with planning issues, which almost any file may mend.
    broken: BTreeSet<String>,
}

impl Needs {
    /// Takes what a run of these tests has read. `root` is the project's.
    pub fn learn(&mut self, plan: &BuiltPlan<'_>, python: &InputsByScript, root: &Path) {
        let mut real_paths: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
        for built in &plan.tests {
            let mut need = Need::of(built, python, root);
            // An editor saves the file that a link leads to.
            let read = need.inputs.iter().flat_map(|inputs| inputs.users_files(root));
            let targets: Vec<PathBuf> = (need.files.iter().chain(read))
                .filter_map(|file| real_paths.entry(file.clone()).or_insert_with(|| real_file(file)).clone())
                .collect();
            need.files.extend(targets);
            self.tests.insert(built.test.info.name(), need);
        }
        self.broken.extend(plan.issues.iter().map(|issue| issue.testset.clone()));
    }

    /// Forgets the tests of a testset, but for those whose names `keeps` accepts.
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

    /// Gives the ids of the testsets that the changed files may affect.
    pub fn testsets(&self, changed: &BTreeSet<PathBuf>) -> BTreeSet<String> {
        let may_mend = Need { extensions: [BUILD_EXTENSIONS, &["py", "json"]].concat(), ..Need::default() };
        let touched = self.tests.values().filter(|need| self.is_touched(need, changed));
        let mut testsets: BTreeSet<String> = touched.map(|need| need.testset.clone()).collect();
        if changed.iter().any(|file| may_mend.is_touched_by(file)) {
            testsets.extend(self.broken.iter().cloned());
        }
        testsets
    }

    /// A test that is new runs too, as does one of a testset that had issues.
    pub fn affects(&self, test: &TestInfo, changed: &BTreeSet<PathBuf>) -> bool {
        let need = self.tests.get(&test.name());
        need.is_none_or(|need| self.is_touched(need, changed) || self.broken.contains(&need.testset))
    }
}
