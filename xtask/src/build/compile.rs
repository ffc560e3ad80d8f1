//! One source becomes one object, unless the cache has it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Toolchain;
use super::dependencies::{Dependencies, Depfiles};
use super::instrument::{FINDS_RETURNS, with_return_checks};
use super::symbols::Symbols;
use crate::base::fingerprint::Fingerprints;
use crate::base::{Cache, Diagnostic, Finding, FindingKind, Inputs, Key, Memo, Result, files, text};

const MESSAGE_LINES: usize = 40;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Object {
    pub blob: Key,
    /// Its source, as messages show it.
    pub name: String,
    pub symbols: Symbols,
    /// What went into the object, as far as that is known.
    pub inputs: Arc<Inputs>,
}

pub type Compiled = Result<Arc<Object>, Arc<Finding>>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub include: Vec<PathBuf>,
    pub rest: Vec<String>,
}

impl Flags {
    pub(super) fn words(&self) -> Vec<String> {
        let include = self.include.iter().map(|folder| format!("-I{}", folder.display()));
        include.chain(self.rest.iter().cloned()).collect()
    }
}

/// What the cache keeps of a compilation.
#[derive(Serialize, Deserialize)]
struct Entry {
    fingerprint: Key,
    outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
enum Outcome {
    Object(Arc<Object>),
    Refusal(Arc<Finding>, Arc<Inputs>),
}

impl Outcome {
    fn inputs(&self) -> &Inputs {
        match self {
            Self::Object(object) => &object.inputs,
            Self::Refusal(_, inputs) => inputs,
        }
    }

    fn compiled(&self) -> Compiled {
        match self {
            Self::Object(object) => Ok(object.clone()),
            Self::Refusal(finding, _) => Err(finding.clone()),
        }
    }
}

pub struct Compiler {
    pub cache: Cache,
    /// Where the compiler runs, and what its messages are relative to.
    pub root: PathBuf,
    pub compiled: AtomicUsize,
    pub(super) files: Fingerprints,
    pub(super) dependencies: Dependencies,
    done: Memo<Key, Compiled>,
}

impl Compiler {
    pub fn new(cache: Cache, root: &Path) -> Self {
        Self {
            files: Fingerprints::new(Some(cache.clone()), SystemTime::now()),
            dependencies: Dependencies::new(cache.clone(), root),
            cache,
            root: root.to_owned(),
            compiled: 0.into(),
            done: Memo::default(),
        }
    }

    pub fn compile(&self, toolchain: &Toolchain, source: &Path, flags: &Flags) -> Compiled {
        // The user's flags may hold relative paths. Without any, projects can share the harness.
        let is_shared = source.starts_with(self.cache.folder().join("harness")) && !toolchain.has_users_flags;
        let folder = (!is_shared).then_some(&self.root);
        let key = Key::of(("object", toolchain.identity, folder, source, self.files.content(source), flags));
        self.done.get(key, || {
            if let Some(entry) = self.cache.get::<Entry>(key).filter(|entry| self.is_current(entry)) {
                return entry.outcome.compiled();
            }
            let (outcome, is_repeatable) = self.run(toolchain, source, flags).map_err(|error| failure(&error))?;
            let compiled = outcome.compiled();
            if is_repeatable && let Some(fingerprint) = self.files.to_store(outcome.inputs()) {
                self.cache.put(key, &Entry { fingerprint, outcome }).map_err(|error| failure(&error))?;
            }
            compiled
        })
    }

    fn is_current(&self, entry: &Entry) -> bool {
        entry.fingerprint == self.files.of(entry.outcome.inputs())
            && entry.outcome.compiled().iter().all(|object| self.cache.blob(object.blob).is_some())
    }

    pub fn compile_text(&self, toolchain: &Toolchain, code: &str, extension: &str, flags: &Flags) -> Compiled {
        let name = format!("generated/{}.{extension}", Key::of_bytes(code.as_bytes()));
        let source = self.cache.keep_text(Path::new(&name), code.as_bytes()).map_err(|error| failure(&error))?;
        self.compile(toolchain, &source, flags)
    }

    /// Also gives whether the outcome would be the same again, as long as its inputs are.
    fn run(&self, toolchain: &Toolchain, source: &Path, flags: &Flags) -> Result<(Outcome, bool)> {
        let scratch = self.cache.scratch()?;
        let output = scratch.path().join("out.o");
        let depfiles = Depfiles::in_folder(scratch.path());
        let words = flags.words();
        self.compiled.fetch_add(1, Ordering::Relaxed);
        let compile = |file: &Path, more: &[&OsStr]| {
            toolchain.run(&self.root, scratch.path(), |command| {
                command.args(&words).args(more).arg("-c").arg(file).arg("-o").arg(&output);
            })
        };
        let listing = depfiles.flags(toolchain);
        let mut finished = compile(source, &listing)?;
        if finished.status.success()
            && flags.rest.iter().any(|flag| flag == FINDS_RETURNS)
            && let Some(checked) =
                files::read_text(source).ok().and_then(|text| with_return_checks(source, &text, &finished.output))
        {
            let copy = scratch.path().join("checked.c");
            files::write_bytes(&copy, checked)?;
            finished = compile(&copy, &["-iquote".as_ref(), source.parent().unwrap_or(&self.root).as_ref()])?;
        }
        let name = files::relative(source, &self.root);
        let inputs = self.dependencies.of_compilation(toolchain, source, &words, &depfiles);
        let are_inputs_known = inputs.is_some();
        let inputs = inputs.unwrap_or_else(|| Inputs { files: vec![source.to_owned()], ..Inputs::default() });
        if !finished.status.success() {
            let what = if self.cache.holds(source) { "the generated code" } else { &name };
            let finding = self.complaint(&format!("{what} does not compile"), &finished.output);
            let is_repeatable = are_inputs_known && is_error_in_the_code(&finished.output);
            return Ok((Outcome::Refusal(finding, inputs.into()), is_repeatable));
        }
        let bytes = fs::read(&output).map_err(|error| Diagnostic::io("read the object of", source, error))?;
        Ok((Outcome::Object(self.keep_object(name, &bytes, inputs)?), are_inputs_known))
    }

    pub fn keep_object(&self, name: String, bytes: &[u8], inputs: Inputs) -> Result<Arc<Object>> {
        let symbols =
            Symbols::read(bytes).map_err(|error| Diagnostic::io("read the symbols of", Path::new(&name), error))?;
        Ok(Arc::new(Object { blob: self.cache.put_blob(bytes)?, name, symbols, inputs: inputs.into() }))
    }

    /// A finding in the tool's own words, placed at its first error.
    pub fn complaint(&self, message: &str, output: &str) -> Arc<Finding> {
        let output = output.replace(&format!("{}/", self.root.display()), "");
        let first_error = output.lines().find_map(|line| {
            let (place, _) = line.split_once(" error: ").or(line.split_once(" Error: "))?;
            let mut parts = place.split(':');
            Some(crate::base::SourceLine::new(parts.next()?, parts.next()?.parse().ok()?))
        });
        // The generated code names its parts with `#line`, as in "the call of f". Those are not files.
        let first_error =
            first_error.filter(|place| !place.file.starts_with("the ") || self.root.join(&place.file).exists());
        let finding = Finding::new(FindingKind::Build, message).with_detail(&text::head(&output, MESSAGE_LINES));
        Arc::new(Finding { source: first_error, ..finding })
    }
}

/// A missing header, a full disk and a killed compiler are no such error, and may be gone the next time.
fn is_error_in_the_code(output: &str) -> bool {
    let passing = ["fatal error", "internal compiler", "No space left", "File too large", "Disk quota", "terminated"];
    output.contains(" error: ") && !passing.iter().any(|words| output.contains(words))
}

pub fn failure(error: &Diagnostic) -> Arc<Finding> {
    Arc::new(Finding::new(FindingKind::Build, error.summary()))
}
