//! Has Verilator build one RTL core and the test bench into a program of the host, unless the cache has that program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::base::fingerprint::Fingerprints;
use crate::base::output::note;
use crate::base::scratch::Scratch;
use crate::base::{Cache, Diagnostic, Inputs, Key, Result, Search, assets, files, process, text};
use crate::config::{RtlModel, Testbench, Wrapper};

/// The sources of the test bench, in harness-c.
const SOURCES: [&str; 4] =
    ["testbench/main.cpp", "testbench/memory.cpp", "testbench/services.cpp", "testbench/path.cpp"];
/// Verilator makes a program of this name, and lists the files that it has read in the second file.
const PROGRAM: &str = "obj_dir/Vxc_testbench";
const FILE_LIST: &str = "obj_dir/Vxc_testbench__verFiles.dat";
/// Every signal that the RTL leaves undefined is 0, so that each run is the same.
const FLAGS: &[&str] = &[
    "--cc",
    "--exe",
    "--build",
    "--top-module",
    "xc_testbench",
    "-O3",
    "--x-assign",
    "0",
    "--x-initial",
    "0",
    "--no-timing",
    "--no-MMD",
    "-Wno-fatal",
    "-Wno-lint",
    "-Wno-style",
    "-MAKEFLAGS",
    "-s VM_PARALLEL_BUILDS=1 OPT_FAST=-O2 OPT_GLOBAL=-O1",
];
const TRACING_FLAGS: [&str; 2] = ["--trace", "--trace-structs"];
/// An error shows this many lines of what Verilator has printed.
const LOG_LINES: usize = 20;

/// One model to build.
pub struct ModelOrder<'a> {
    pub model: &'a RtlModel,
    /// The folder of the model's RTL.
    pub rtl: &'a Path,
    /// Whether the model can write waveforms. Such a model is slower.
    pub traces: bool,
}

/// What the cache keeps of a model.
#[derive(Serialize, Deserialize)]
struct Entry {
    blob: Key,
    inputs: Inputs,
    fingerprint: Key,
}

impl ModelOrder<'_> {
    /// Gives the path of the program.
    pub fn build(&self, cache: &Cache) -> Result<PathBuf> {
        let unpacked = assets::unpack_harness(cache)?;
        let verilator = Testbench::verilator().require()?;
        let arguments = self.arguments(&unpacked)?;
        let key = Key::of(("model", &verilator, &arguments, std::env::var_os("VERILATOR_ROOT")));
        // Of several runs that need the model at once, one builds it and the others wait.
        let _lock = cache.lock(key)?;
        let fingerprints = Fingerprints::new(Some(cache.clone()), SystemTime::now());
        let is_current =
            |entry: &Entry| entry.fingerprint == fingerprints.of(&entry.inputs) && cache.blob(entry.blob).is_some();
        let blob = match cache.get(key).filter(is_current) {
            Some(entry) => entry.blob,
            None => {
                note(self.announcement());
                let (blob, inputs) = self.run_verilator(&verilator, &arguments, &unpacked, cache)?;
                if let Some(fingerprint) = fingerprints.to_store(&inputs) {
                    cache.put(key, &Entry { blob, inputs, fingerprint })?;
                }
                blob
            }
        };
        cache.make_executable(blob)?;
        Ok(cache.blob_path(blob))
    }

    fn announcement(&self) -> String {
        let RtlModel { name, isa, .. } = self.model;
        let floats = if isa.has("f") || isa.has("zfinx") { "" } else { ", so floats are computed in software" };
        let purpose = if self.traces { " for waveforms" } else { "" };
        format!("building the model {name}{purpose} with Verilator ({}{floats})", isa.march)
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.model.folders.iter().map(|folder| files::join(self.rtl, folder))
    }

    /// A name without a folder is looked for in the model's folders, and need not be in any.
    fn find(&self, file: &str) -> Option<PathBuf> {
        if file.contains('/') {
            return Some(files::join(self.rtl, file));
        }
        let folders = std::iter::once(self.rtl.to_owned()).chain(self.folders());
        folders.map(|folder| folder.join(file)).find(|path| path.is_file())
    }

    fn wrapper(&self, unpacked: &Path) -> PathBuf {
        match &self.model.wrapper {
            Wrapper::BuiltIn(path) => unpacked.join(path),
            Wrapper::Own(path) => path.clone(),
        }
    }

    fn arguments(&self, unpacked: &Path) -> Result<Vec<PathBuf>> {
        let model = self.model;
        let mut arguments: Vec<PathBuf> = FLAGS.iter().map(PathBuf::from).collect();
        if self.traces {
            arguments.extend(TRACING_FLAGS.map(PathBuf::from));
        }
        arguments.extend(model.flags.iter().map(PathBuf::from));
        for folder in self.folders() {
            arguments.extend(["-y".into(), folder]);
        }
        let mut sources: Vec<PathBuf> = model.files.iter().filter_map(|file| self.find(file)).collect();
        sources.push(self.wrapper(unpacked));
        if let Some(missing) = sources.iter().find(|source| !source.is_file()) {
            let error =
                model.at.error(format!("the model {} needs {}, which is no file", model.name, missing.display()));
            return Err(error.hint("`files` and `folders` are relative to `rtl`"));
        }
        arguments.extend(sources);
        arguments.push(unpacked.join("testbench/testbench.sv"));
        Ok(arguments)
    }

    /// Gives the program's blob, and what the program was made from.
    fn run_verilator(
        &self,
        verilator: &Path,
        arguments: &[PathBuf],
        unpacked: &Path,
        cache: &Cache,
    ) -> Result<(Key, Inputs)> {
        let scratch = Scratch::new()?;
        let wrapper = self.wrapper(unpacked);
        let links = Links::make(&[unpacked, self.rtl, wrapper.parent().unwrap_or(&wrapper)], scratch.path())?;
        let sources = SOURCES.map(|source| unpacked.join(source));
        let mut command = Command::new(verilator);
        command.current_dir(scratch.path()).args(arguments.iter().chain(&sources).map(|path| links.through(path)));
        command.args(["-j", &rayon::current_num_threads().to_string()]).env_remove("MAKEFLAGS");
        let finished = process::run(command).map_err(|error| Diagnostic::io("run", verilator, error))?;
        if !finished.status.success() {
            return Err(self.failure(&links.undone_in(&finished.output)));
        }
        let read = |name: &str| {
            let path = scratch.path().join(name);
            fs::read(&path).map_err(|error| Diagnostic::io("read", &path, error))
        };
        let blob = cache.put_blob(&read(PROGRAM)?)?;
        let mut files = files_read(&links.undone_in(&String::from_utf8_lossy(&read(FILE_LIST)?)), scratch.path());
        let searches = vec![Search::for_included(&files, self.folders())];
        // Verilator does not list the files of C++ that it only hands to make.
        files.extend(arguments.iter().filter(|argument| argument.is_absolute() && argument.is_file()).cloned());
        Ok((blob, Inputs { files, searches, ..Inputs::default() }))
    }

    /// Warnings about the RTL come before Verilator's first error, and may be many.
    fn failure(&self, output: &str) -> Diagnostic {
        let shown = match output.find("%Error").filter(|&at| !output[at..].starts_with("%Error: make")) {
            Some(first_error) => text::head(&output[first_error..], LOG_LINES),
            None => text::tail(output, LOG_LINES),
        };
        let shown = text::indent(&text::printable(shown.trim_end()), 2);
        let error = Diagnostic::new(format!("Verilator cannot build the model {}:\n{shown}", self.model.name));
        let missing = self.model.folders.iter().filter(|folder| !self.rtl.join(folder).is_dir());
        match text::join(missing, ", ") {
            missing if missing.is_empty() => error,
            missing => error.hint(format!("these `folders` are not in {}: {missing}", self.rtl.display())),
        }
    }
}

/// Neither Verilator nor make can take a path with a space, so they reach each folder through a link.
struct Links(Vec<(PathBuf, PathBuf)>);

impl Links {
    fn make(folders: &[&Path], scratch: &Path) -> Result<Self> {
        let mut links = Vec::new();
        for (index, &folder) in folders.iter().enumerate() {
            let link = scratch.join(format!("link-{index}"));
            std::os::unix::fs::symlink(folder, &link).map_err(|error| Diagnostic::io("write", &link, error))?;
            links.push((folder.to_owned(), link));
        }
        Ok(Self(links))
    }

    fn through(&self, argument: &Path) -> PathBuf {
        let linked = self.0.iter().find_map(|(folder, link)| Some(link.join(argument.strip_prefix(folder).ok()?)));
        linked.unwrap_or_else(|| argument.to_owned())
    }

    fn undone_in(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (folder, link) in &self.0 {
            text = text.replace(&*link.to_string_lossy(), &folder.to_string_lossy());
        }
        text
    }
}

/// Each source has a line that starts with `S`, and ends with its path in quotes. Verilator itself is among them.
fn files_read(list: &str, scratch: &Path) -> Vec<PathBuf> {
    let sources = list.lines().filter(|line| line.starts_with("S "));
    let paths = sources.filter_map(|line| line.split_once('"')?.1.strip_suffix('"'));
    paths.map(|path| scratch.join(path)).filter(|path| path.is_file()).collect()
}
