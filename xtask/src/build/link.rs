//! Objects become a program, unless the cache has it.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::compile::{Object, failure};
use super::{Application, Target};
use crate::base::{Diagnostic, Finding, Inputs, Key, Result, text};

#[derive(Debug)]
pub struct Program {
    pub key: Key,
    pub elf: PathBuf,
    /// What the linker read besides the objects, as far as that is known.
    pub inputs: Arc<Inputs>,
}

pub type Linked = Result<Arc<Program>, Arc<Finding>>;

/// What the cache keeps of a link.
#[derive(Serialize, Deserialize)]
struct Entry {
    blob: Key,
    inputs: Arc<Inputs>,
    /// It is absent where the inputs are not known, and such an entry is not stored.
    fingerprint: Option<Key>,
}

impl Target<'_> {
    pub(super) fn link(&self, objects: &[&Arc<Object>], flags: &[String]) -> Linked {
        let compiler = &self.settings.compiler;
        let cache = &compiler.cache;
        let blobs: Vec<Key> = objects.iter().map(|object| object.blob).collect();
        let key = Key::of(("program", self.toolchain.identity, &compiler.root, &blobs, flags));
        let is_current = |entry: &Entry| {
            entry.fingerprint == Some(compiler.files.of(&entry.inputs)) && cache.blob(entry.blob).is_some()
        };
        let entry = match cache.get(key).filter(is_current) {
            Some(entry) => entry,
            None => self.run_linker(key, objects, flags).map_err(|error| failure(&error))??,
        };
        if self.platform.is_host() {
            cache.make_executable(entry.blob).map_err(|error| failure(&error))?;
        }
        Ok(Arc::new(Program { key: entry.blob, elf: cache.blob_path(entry.blob), inputs: entry.inputs }))
    }

    /// The outer error is the machine's, and the inner one the program's.
    fn run_linker(&self, key: Key, objects: &[&Arc<Object>], flags: &[String]) -> Result<Result<Entry, Arc<Finding>>> {
        let compiler = &self.settings.compiler;
        let cache = &compiler.cache;
        let scratch = cache.scratch()?;
        let output = scratch.path().join("program.elf");
        let log_path = scratch.path().join("linker.log");
        let log = fs::File::create(&log_path).map_err(|error| Diagnostic::io("write", &log_path, error))?;
        let libraries = self.libraries_flag(flags);
        let mut finished = self.toolchain.run_printing_to(Some(log), &compiler.root, scratch.path(), |command| {
            command.args(objects.iter().map(|object| cache.blob_path(object.blob)));
            command.args(flags).args(libraries).arg("-Wl,--verbose").arg("-o").arg(&output);
        })?;
        // An object can lack symbols. Only the SDK's own link tells whether it does.
        if let Some(sdk) = self.platform.sdk().filter(|_| finished.status.success()) {
            finished = Application::new(sdk, Some(&output), &[], 4)?.run("all")?;
        }
        if !finished.status.success() {
            return Ok(Err(compiler.complaint("the program does not link", &self.readable(finished.output, objects))));
        }
        let blob = cache.put_blob(&fs::read(&output).map_err(|error| Diagnostic::io("read", &output, error))?)?;
        let log = fs::read_to_string(&log_path).unwrap_or_default();
        let inputs = compiler.dependencies.of_link(&self.toolchain, flags, &log);
        let fingerprint = inputs.as_ref().and_then(|inputs| compiler.files.to_store(inputs));
        let entry = Entry { blob, inputs: inputs.unwrap_or_default().into(), fingerprint };
        if fingerprint.is_some() {
            cache.put(key, &entry)?;
        }
        Ok(Ok(entry))
    }

    /// The linker's complaints, with sources' names in place of the cache's, and without its noise.
    fn readable(&self, mut complaints: String, objects: &[&Arc<Object>]) -> String {
        for object in objects {
            let blob = self.settings.compiler.cache.blob_path(object.blob);
            complaints = complaints.replace(&*blob.to_string_lossy(), &object.name);
        }
        let is_noise = |line: &str| {
            ["collect2", "CC  ", "LD  "].iter().any(|noise| line.starts_with(noise))
                || line.ends_with("RWX permissions")
                || line.contains("ld: mode ")
        };
        let lines = complaints.lines().filter(|line| !is_noise(line));
        text::join(lines.map(|line| line.split_once("/ld: ").map_or(line, |(_, rest)| rest)), "\n")
    }
}
