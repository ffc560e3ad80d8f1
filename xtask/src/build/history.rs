//! Remembers earlier compilations, so that `-v` can say why a source is compiled.
//!
//! An object's key is a hash, so a miss in the cache does not tell what has changed. Each compilation therefore leaves
//! notes under ever vaguer keys, and the most exact note that exists gives the reason. The notes are entries of their
//! own, which a run that compiles nothing neither reads nor writes.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::compile::{Compilation, Compiler};
use crate::base::{Inputs, Key};

/// What a source is compiled for. A source rightly has different flags for different purposes, so only within one
/// purpose have its flags changed.
#[derive(Clone, Copy, Hash)]
pub struct Purpose<'a> {
    /// A key of the platform's name, the device's name and the instrumentation.
    pub target: Key,
    /// The target as `-v` names it.
    pub target_title: &'a str,
    /// The testset whose settings the flags come from, if any.
    pub testset: Option<&'a str>,
}

/// Whether the cache has kept the outcome of a compilation, and why not.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Fate {
    Stored,
    /// The compiler has failed, for a cause that may pass.
    Failed,
    InputsUnknown,
    /// An input was saved during the run, so the compiler may have seen that input as it was before.
    SavedDuringRun,
}

/// Why a source is compiled. A file is named as messages show it.
pub enum Reason {
    NeverCompiled,
    NeverCompiledThisWay,
    SourceChanged,
    FlagsChanged,
    CompilerChanged,
    InputChanged(String),
    InputAppeared(String),
    InputGone(String),
    /// Nothing has changed since a compilation that had this fate.
    NotInCache(Fate),
    NeedsReturnChecks,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NeverCompiled => f.write_str("it has not been compiled before"),
            Self::NeverCompiledThisWay => {
                f.write_str("it has not been compiled with this compiler and these flags before")
            }
            Self::SourceChanged => f.write_str("it has changed"),
            Self::FlagsChanged => f.write_str("its flags have changed"),
            Self::CompilerChanged => f.write_str("the compiler has changed"),
            Self::InputChanged(file) => write!(f, "{file} has changed"),
            Self::InputAppeared(file) => write!(f, "a header now exists that was missing: {file}"),
            Self::InputGone(file) => write!(f, "{file} no longer exists"),
            Self::NotInCache(Fate::Stored) => f.write_str("the cache no longer has its object"),
            Self::NotInCache(Fate::Failed) => f.write_str("it did not compile the last time"),
            Self::NotInCache(Fate::InputsUnknown) => f.write_str("the files that it reads cannot be followed"),
            Self::NotInCache(Fate::SavedDuringRun) => f.write_str("a file that it reads was saved during the last run"),
            Self::NeedsReturnChecks => f.write_str("a function in it needs a check for a missing return"),
        }
    }
}

/// The note on the last compilation of the same text, with the same compiler and flags.
#[derive(Serialize, Deserialize)]
struct SameText {
    inputs: Inputs,
    /// The hash of each input that existed.
    hashes: BTreeMap<PathBuf, Key>,
    fate: Fate,
}

/// The note on the last compilation of the same file, with the same compiler and flags.
#[derive(Serialize, Deserialize)]
struct SameFlags {
    content: Option<Key>,
}

/// The note on the last compilation of the same file for the same [`Purpose`].
#[derive(Serialize, Deserialize)]
struct SamePurpose {
    installation: Key,
    flags: Key,
    run_started: SystemTime,
}

/// The notes on one compilation, by their keys.
pub struct History<'a> {
    compiler: &'a Compiler,
    job: &'a Compilation<'a>,
    same_text: Key,
    same_flags: Key,
    same_purpose: Key,
    /// The note under this key says only that the file has been compiled.
    same_file: Key,
}

impl<'a> History<'a> {
    /// `entry` is the key that the cache keeps the outcome of `job` under.
    pub fn of(compiler: &'a Compiler, job: &'a Compilation<'a>, entry: Key) -> Self {
        let source = job.source;
        Self {
            compiler,
            job,
            same_text: Key::of(("compiled text", entry)),
            same_flags: Key::of(("compiled with flags", compiler.recipe(job))),
            same_purpose: Key::of(("compiled for purpose", &compiler.root, source, job.purpose)),
            same_file: Key::of(("compiled file", source)),
        }
    }

    /// Leaves the notes on a compilation that has ended. A note that cannot be written costs only a reason.
    pub fn record(&self, inputs: &Inputs, fate: Fate) {
        let cache = &self.compiler.cache;
        let hashes = self.compiler.fingerprints.by_file(inputs);
        let _ = cache.put(self.same_text, &SameText { inputs: inputs.clone(), hashes, fate });
        let _ = cache.put(self.same_flags, &SameFlags { content: self.content() });
        let _ = cache.put(self.same_purpose, &self.present_purpose());
        let _ = cache.put(self.same_file, &true);
    }

    /// Why the cache has no current outcome.
    pub fn reason(&self) -> Reason {
        let cache = &self.compiler.cache;
        let same_text: Option<SameText> = cache.get(self.same_text);
        if let Some(reason) = same_text.as_ref().and_then(|last| self.changed_input(last)) {
            return reason;
        }
        let same_flags: Option<SameFlags> = cache.get(self.same_flags);
        if same_flags.as_ref().is_some_and(|last| last.content != self.content()) {
            return Reason::SourceChanged;
        }
        if let Some(last) = same_text {
            return Reason::NotInCache(last.fate);
        }
        if same_flags.is_some() {
            return Reason::NotInCache(Fate::Stored);
        }
        if let Some(reason) = cache.get(self.same_purpose).and_then(|last| self.changed_setup(&last)) {
            return reason;
        }
        if cache.get(self.same_file) == Some(true) { Reason::NeverCompiledThisWay } else { Reason::NeverCompiled }
    }

    fn content(&self) -> Option<Key> {
        self.compiler.fingerprints.content(self.job.source)
    }

    fn present_purpose(&self) -> SamePurpose {
        let toolchain = self.job.toolchain;
        let flags = Key::of((&toolchain.flags, self.job.flags));
        SamePurpose { installation: toolchain.installation, flags, run_started: self.compiler.started }
    }

    /// Names the first input that differs from what the `last` compilation saw.
    fn changed_input(&self, last: &SameText) -> Option<Reason> {
        let present = self.compiler.fingerprints.by_file(&last.inputs);
        for (file, last_hash) in &last.hashes {
            match present.get(file) {
                None => return Some(Reason::InputGone(self.compiler.name_of(file))),
                Some(hash) if hash != last_hash => return Some(Reason::InputChanged(self.compiler.name_of(file))),
                Some(_) => {}
            }
        }
        let appeared = present.keys().find(|file| !last.hashes.contains_key(*file))?;
        Some(Reason::InputAppeared(self.compiler.name_of(appeared)))
    }

    fn changed_setup(&self, last: &SamePurpose) -> Option<Reason> {
        let present = self.present_purpose();
        if last.run_started == present.run_started {
            // This run needs the source in both ways.
            None
        } else if last.installation != present.installation {
            Some(Reason::CompilerChanged)
        } else if last.flags != present.flags {
            Some(Reason::FlagsChanged)
        } else {
            Some(Reason::NotInCache(Fate::Stored))
        }
    }
}
