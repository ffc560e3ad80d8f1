//! One source becomes one object, unless the cache has it.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::Toolchain;
use super::instrument::{FINDS_RETURNS, with_return_checks};
use super::symbols::Symbols;
use crate::base::fingerprint::{Fingerprints, read_depfile};
use crate::base::{Cache, Diagnostic, Finding, FindingKind, Key, Memo, Result, files, text};

const MESSAGE_LINES: usize = 40;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Object {
    pub blob: Key,
    /// Its source, as messages show it.
    pub name: String,
    pub symbols: Symbols,
}

pub type Compiled = Result<Arc<Object>, Arc<Finding>>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub include: Vec<PathBuf>,
    pub rest: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    read: Vec<PathBuf>,
    fingerprint: Key,
    outcome: Compiled,
}

pub struct Compiler {
    pub cache: Cache,
    /// Where the compiler runs, and what its messages are relative to.
    pub root: PathBuf,
    pub compiled: AtomicUsize,
    files: Fingerprints,
    done: Memo<Key, Compiled>,
    /// The files behind each object.
    read: Mutex<HashMap<Key, Vec<PathBuf>>>,
}

impl Compiler {
    pub fn new(cache: Cache, root: &Path) -> Self {
        Self {
            cache,
            root: root.to_owned(),
            compiled: 0.into(),
            files: Fingerprints::new(),
            done: Memo::default(),
            read: Mutex::default(),
        }
    }

    pub fn compile(&self, toolchain: &Toolchain, source: &Path, flags: &Flags) -> Compiled {
        // The user's flags may hold relative paths. The harness's do not, so projects can share it.
        let folder = (!source.starts_with(self.cache.folder().join("harness"))).then_some(&self.root);
        let key = Key::of((toolchain.identity, folder, source, self.files.content(source), flags));
        self.done.get(key, || {
            let search: Vec<PathBuf> =
                source.parent().map(Path::to_owned).into_iter().chain(flags.include.clone()).collect();
            let is_current = |entry: &Entry| {
                entry.fingerprint == self.files.of(&entry.read, &search)
                    && entry.outcome.iter().all(|object| self.cache.blob(object.blob).is_some())
            };
            let fresh = || {
                let (outcome, read) = self.run(toolchain, source, flags)?;
                self.note_read(&outcome, &read);
                let changed =
                    |file: &PathBuf| !file.starts_with(self.cache.folder()) && self.files.changed_during_run(file);
                if !read.is_empty() && !read.iter().any(changed) {
                    self.cache.put(
                        key,
                        &Entry { fingerprint: self.files.of(&read, &search), read, outcome: outcome.clone() },
                    )?;
                }
                Ok(outcome)
            };
            match self.cache.get(key).filter(is_current) {
                Some(entry) => {
                    self.note_read(&entry.outcome, &entry.read);
                    entry.outcome
                }
                None => fresh().unwrap_or_else(|error| Err(failure(&error))),
            }
        })
    }

    fn note_read(&self, outcome: &Compiled, read: &[PathBuf]) {
        let Ok(object) = outcome else { return };
        let own = read.iter().filter(|file| !file.starts_with(self.cache.folder()));
        let own = own.filter(|file| file.starts_with(&self.root) || !file.starts_with("/usr"));
        let own: Vec<PathBuf> = own.map(|file| files::join(&self.root, file)).collect();
        self.read.lock().unwrap_or_else(PoisonError::into_inner).entry(object.blob).or_default().extend(own);
    }

    /// The user's files that went into an object.
    pub fn read_for(&self, object: &Object) -> Vec<PathBuf> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner).get(&object.blob).cloned().unwrap_or_default()
    }

    pub fn content_of(&self, path: &str) -> Option<Key> {
        self.files.content(&self.root.join(path))
    }

    pub fn compile_text(&self, toolchain: &Toolchain, code: &str, extension: &str, flags: &Flags) -> Compiled {
        let name = format!("generated/{}.{extension}", Key::of_bytes(code.as_bytes()));
        let source = self.cache.keep_text(Path::new(&name), code.as_bytes()).map_err(|error| failure(&error))?;
        self.compile(toolchain, &source, flags)
    }

    /// Gives the files that were read too, or none if the outcome might not be the same another time.
    fn run(&self, toolchain: &Toolchain, source: &Path, flags: &Flags) -> Result<(Compiled, Vec<PathBuf>)> {
        let scratch = self.cache.scratch()?;
        let (output, depfile) = (scratch.path().join("out.o"), scratch.path().join("out.d"));
        self.compiled.fetch_add(1, Ordering::Relaxed);
        let compile = |file: &Path, more: &[&OsStr]| {
            toolchain.run(&self.root, scratch.path(), |command| {
                for folder in &flags.include {
                    command.arg("-I").arg(folder);
                }
                command.args(&flags.rest).args(more).arg("-c").arg(file).arg("-o").arg(&output);
            })
        };
        let mut finished =
            compile(source, &["-MD".as_ref(), "-MT".as_ref(), "object".as_ref(), "-MF".as_ref(), depfile.as_ref()])?;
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
        let listed = read_depfile(&fs::read_to_string(&depfile).unwrap_or_default());
        let mut read: Vec<PathBuf> = listed.into_iter().map(|file| self.root.join(file)).collect();
        if !finished.status.success() {
            // A missing header, a full disk and a killed compiler are all fatal errors.
            if finished.output.contains("fatal error")
                || !finished.output.contains(" error: ")
                || finished.output.contains("internal compiler")
                || ["No space left", "File too large", "Disk quota", "terminated"]
                    .iter()
                    .any(|words| finished.output.contains(words))
            {
                read.clear();
            }
            let what = if source.starts_with(self.cache.folder()) { "the generated code" } else { &name };
            return Ok((Err(self.complaint(&format!("{what} does not compile"), &finished.output)), read));
        }
        // Plain assembly is not preprocessed, so it gets no list.
        read.push(source.to_owned());
        let bytes = fs::read(&output).map_err(|error| Diagnostic::io("read the object of", source, error))?;
        Ok((Ok(self.keep_object(name, &bytes)?), read))
    }

    pub fn keep_object(&self, name: String, bytes: &[u8]) -> Result<Arc<Object>> {
        let symbols =
            Symbols::read(bytes).map_err(|error| Diagnostic::io("read the symbols of", Path::new(&name), error))?;
        Ok(Arc::new(Object { blob: self.cache.put_blob(bytes)?, name, symbols }))
    }

    /// A finding in the tool's own words, placed at its first error.
    pub fn complaint(&self, message: &str, output: &str) -> Arc<Finding> {
        let output = output.replace(&format!("{}/", self.root.display()), "");
        let first_error = output.lines().find_map(|line| {
            let (place, _) = line.split_once(" error: ").or(line.split_once(" Error: "))?;
            let mut parts = place.split(':');
            Some(format!("{}:{}", parts.next()?, parts.next()?.parse::<u32>().ok()?))
        });
        let finding = Finding::new(FindingKind::Build, message).with_detail(&text::head(&output, MESSAGE_LINES));
        Arc::new(Finding { source: first_error, ..finding })
    }
}

pub fn failure(error: &Diagnostic) -> Arc<Finding> {
    Arc::new(Finding::new(FindingKind::Build, error.summary()))
}
