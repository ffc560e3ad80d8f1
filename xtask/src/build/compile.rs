//! Turns one source into one object, unless the cache has that object.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Toolchain;
use super::dependencies::Dependencies;
use super::failure::{BuildResult, Failure};
use super::history::{Fate, History, Purpose};
use super::invocation::{self, Attempt};
use super::object::Object;
use crate::base::fingerprint::Fingerprints;
use crate::base::{Cache, Inputs, Key, Memo, Result, files, verbose};
use crate::config::Sources;

/// This name is part of the key of every [`Entry`], and must change with the form of an entry.
const ENTRY_FORM: &str = "object 2";

pub type Compiled = BuildResult<Arc<Object>>;

/// The flags of one compilation, which follow the toolchain's own flags.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub include: Vec<PathBuf>,
    pub rest: Vec<String>,
}

impl Flags {
    /// The flags of a source in one of the library's groups. The group's headers and macros win.
    pub fn with_group(&self, group: &Sources) -> Self {
        let mut rest = self.rest.clone();
        rest.extend(group.defines.iter().map(|define| format!("-D{define}")));
        rest.extend(group.flags.iter().cloned());
        Self { include: [&group.include[..], &self.include].concat(), rest }
    }

    pub fn words(&self) -> Vec<String> {
        let include = self.include.iter().map(|folder| format!("-I{}", folder.display()));
        include.chain(self.rest.iter().cloned()).collect()
    }
}

/// One source, and how it is to be compiled.
pub struct Compilation<'a> {
    pub toolchain: &'a Toolchain,
    pub source: &'a Path,
    pub flags: &'a Flags,
    /// The purpose has no say in the object.
    pub purpose: Purpose<'a>,
}

/// What an object of this run was compiled from.
#[derive(Clone)]
pub struct Origin {
    pub source: PathBuf,
    pub flags: Flags,
    /// The key of the compilation's [`Entry`].
    entry: Key,
}

/// What the cache keeps of a compilation.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// The fingerprint of the outcome's inputs.
    fingerprint: Key,
    outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Object(Arc<Object>),
    Refusal { failure: Arc<Failure>, inputs: Arc<Inputs> },
}

impl Outcome {
    pub fn inputs(&self) -> &Inputs {
        match self {
            Self::Object(object) => &object.inputs,
            Self::Refusal { inputs, .. } => inputs,
        }
    }

    fn compiled(&self) -> Compiled {
        match self {
            Self::Object(object) => Ok(object.clone()),
            Self::Refusal { failure, .. } => Err(failure.clone()),
        }
    }
}

/// Does the compilations of one run, for all its toolchains. It does each compilation at most once.
pub struct Compiler {
    pub cache: Cache,
    /// Where the compiler runs, and what its messages are relative to.
    pub root: PathBuf,
    /// The start of the run.
    pub started: SystemTime,
    pub fingerprints: Fingerprints,
    pub dependencies: Dependencies,
    compiled_count: AtomicUsize,
    done: Memo<Key, Compiled>,
    /// The origin of each object, by the identity of its toolchain and its blob.
    origins: Mutex<HashMap<(Key, Key), Origin>>,
}

impl Compiler {
    pub fn new(cache: Cache, root: &Path) -> Self {
        let started = SystemTime::now();
        Self {
            fingerprints: Fingerprints::new(Some(cache.clone()), started),
            dependencies: Dependencies::new(cache.clone(), root),
            cache,
            root: root.to_owned(),
            started,
            compiled_count: 0.into(),
            done: Memo::default(),
            origins: Mutex::default(),
        }
    }

    /// How many compilations the cache could not spare.
    pub fn compiled_count(&self) -> usize {
        self.compiled_count.load(Ordering::Relaxed)
    }

    /// A file's name as messages show it.
    pub fn name_of(&self, file: &Path) -> String {
        files::relative(file, &self.root)
    }

    /// Writes generated C to the cache, under a name that is the hash of the code.
    pub fn keep_generated(&self, code: &str) -> Result<PathBuf> {
        let name = format!("generated/{}.c", Key::of_bytes(code.as_bytes()));
        self.cache.keep_text(Path::new(&name), code.as_bytes())
    }

    pub fn compile(&self, job: &Compilation<'_>) -> Compiled {
        let key = Key::of((self.recipe(job), self.fingerprints.content(job.source)));
        self.done.get(key, || {
            let object = match self.current_entry(key) {
                Some(entry) => entry.outcome.compiled()?,
                None => self.compile_and_store(job, key)?,
            };
            let origin = Origin { source: job.source.to_owned(), flags: job.flags.clone(), entry: key };
            let mut origins = self.origins.lock().unwrap_or_else(PoisonError::into_inner);
            origins.insert((job.toolchain.identity, object.blob), origin);
            Ok(object)
        })
    }

    /// A member of an archive has no origin.
    pub fn origin_of(&self, toolchain: &Toolchain, object: &Object) -> Option<Origin> {
        let origins = self.origins.lock().unwrap_or_else(PoisonError::into_inner);
        origins.get(&(toolchain.identity, object.blob)).cloned()
    }

    /// A hash of all that decides the object. There is none for a compilation that the cache does not keep.
    pub fn lasting_key(&self, origin: &Origin) -> Option<Key> {
        self.current_entry(origin.entry).map(|entry| Key::of((origin.entry, entry.fingerprint)))
    }

    /// All that decides the object, apart from the contents of files.
    pub fn recipe<'a>(&'a self, job: &Compilation<'a>) -> impl Hash + 'a {
        // The user's flags may hold relative paths. Without such flags, projects can share the harness.
        let is_harness = job.source.starts_with(self.cache.folder().join("harness"));
        let is_shared = is_harness && !job.toolchain.has_users_flags;
        let folder = if is_shared { None } else { Some(&self.root) };
        (ENTRY_FORM, job.toolchain.identity, folder, job.source, job.flags)
    }

    /// The entry under `key`, if its inputs are unchanged and its object is intact.
    fn current_entry(&self, key: Key) -> Option<Entry> {
        let entry: Entry = self.cache.get(key)?;
        if entry.fingerprint != self.fingerprints.of(entry.outcome.inputs()) {
            return None;
        }
        if let Outcome::Object(object) = &entry.outcome {
            self.cache.blob(object.blob)?;
        }
        Some(entry)
    }

    fn compile_and_store(&self, job: &Compilation<'_>, key: Key) -> Compiled {
        let history = History::of(self, job, key);
        let reason = if verbose::is_on() { Some(history.reason()) } else { None };
        self.compiled_count.fetch_add(1, Ordering::Relaxed);
        let Attempt { outcome, is_repeatable } = invocation::run(self, job, reason)?;
        let compiled = outcome.compiled();

        let fingerprint = if is_repeatable { self.fingerprints.to_store(outcome.inputs()) } else { None };
        let fate = match fingerprint {
            Some(_) => Fate::Stored,
            None if compiled.is_err() => Fate::Failed,
            None if is_repeatable => Fate::SavedDuringRun,
            None => Fate::InputsUnknown,
        };
        history.record(outcome.inputs(), fate);
        if let Some(fingerprint) = fingerprint {
            self.cache.put(key, &Entry { fingerprint, outcome })?;
        }
        compiled
    }
}
