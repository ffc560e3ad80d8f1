//! Objects become a program, unless the cache has it.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use super::compile::{Object, failure};
use super::{Application, Target};
use crate::base::{Diagnostic, Finding, Key, Result, text};

#[derive(Debug)]
pub struct Program {
    pub key: Key,
    pub elf: PathBuf,
}

pub type Linked = Result<Arc<Program>, Arc<Finding>>;

impl Target<'_> {
    pub(super) fn link(&self, objects: &[&Arc<Object>], flags: &[String]) -> Linked {
        let compiler = &self.settings.compiler;
        let cache = &compiler.cache;
        let blobs: Vec<Key> = objects.iter().map(|object| object.blob).collect();
        // Flags may name archives and scripts, whose contents count too.
        let named: Vec<_> = flags.iter().map(|flag| compiler.content_of(flag)).collect();
        let key = Key::of((self.toolchain.identity, &blobs, flags, named));
        let fresh = || -> Result<Result<Key, Arc<Finding>>> {
            let scratch = cache.scratch()?;
            let output = scratch.path().join("program.elf");
            let mut finished = self.toolchain.run(&compiler.root, scratch.path(), |command| {
                command.args(blobs.iter().map(|&blob| cache.blob_path(blob))).args(flags).arg("-o").arg(&output);
            })?;
            // An object can lack symbols. Only the SDK's own link tells whether it does.
            if let Some(sdk) = self.platform.sdk().filter(|_| finished.status.success()) {
                finished = Application::new(sdk, Some(&output), &[], 4)?.run("all")?;
            }
            if !finished.status.success() {
                let name = |log: String, object: &&Arc<Object>| {
                    log.replace(&*cache.blob_path(object.blob).to_string_lossy(), &object.name)
                };
                let log = objects.iter().fold(finished.output, name);
                let lines = log.lines().filter(|line| {
                    !["collect2", "CC  ", "LD  "].iter().any(|noise| line.starts_with(noise))
                        && !line.ends_with("RWX permissions")
                });
                let log = text::join(lines.map(|line| line.split_once("/ld: ").map_or(line, |(_, rest)| rest)), "\n");
                return Ok(Err(compiler.complaint("the program does not link", &log)));
            }
            let blob = cache.put_blob(&fs::read(&output).map_err(|error| Diagnostic::io("read", &output, error))?)?;
            cache.put(key, &blob).map(|()| Ok(blob))
        };
        let blob = match cache.get(key).filter(|&blob| cache.blob(blob).is_some()) {
            Some(blob) => blob,
            None => fresh().map_err(|error| failure(&error))??,
        };
        Ok(Arc::new(Program { key: blob, elf: cache.blob_path(blob) }))
    }
}
