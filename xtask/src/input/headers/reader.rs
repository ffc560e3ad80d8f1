//! Reads headers as the compiler of the run would find them, unless the cache knows them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Prototype, bindings};
use crate::arch::Arch;
use crate::base::fingerprint::Fingerprints;
use crate::base::{
    Cache, Diagnostic, Inputs, Key, Memo, Result, Search, assets, files, has_include, process, response_files, text,
};
use crate::config::tools::Tool;
use crate::config::{Project, Sources};

/// By name.
pub type Prototypes = BTreeMap<String, Arc<Prototype>>;

/// The flags of the user's that decide what a header says.
const KEPT_FLAGS: [&str; 6] = ["-D", "-U", "-I", "-std=", "-include", "-isystem"];

/// Gives libclang's path.
pub fn require_libclang() -> Result<PathBuf> {
    static FOUND: OnceLock<Result<PathBuf>> = OnceLock::new();
    let find = || match clang_sys::load().ok().and_then(|()| clang_sys::get_library()) {
        Some(library) => Ok(library.path().to_owned()),
        None => Err(Diagnostic::new("reading C headers needs libclang, which was not found")
            .hint("on Debian or Ubuntu, pass --install-tools or run: sudo apt-get install libclang-dev")),
    };
    FOUND.get_or_init(find).clone()
}

#[derive(Serialize, Deserialize)]
struct Entry {
    inputs: Inputs,
    /// It is absent where a header was saved during the run, and such an entry is not stored.
    fingerprint: Option<Key>,
    prototypes: Prototypes,
}

pub struct Headers {
    root: PathBuf,
    cache: PathBuf,
    library: Sources,
    /// Those of `--config`.
    defines: Vec<String>,
    compiler: Tool,
    /// The architecture that the headers are read for. It is absent for the host.
    cross_arch: Option<&'static Arch>,
    files: Fingerprints,
    done: Memo<Key, Result<Arc<Prototypes>>>,
}

impl Headers {
    /// `compiler` supplies the system's headers.
    pub fn new(project: &Project, defines: Vec<String>, compiler: Tool, cross_arch: Option<&'static Arch>) -> Self {
        let (root, cache, library) = (project.root.clone(), project.cache_folder(), project.library.clone());
        let files = Fingerprints::new(None, SystemTime::now());
        Self { root, cache, library, defines, compiler, cross_arch, files, done: Memo::default() }
    }

    /// What a call stub sees: the library's headers, then those of `own`.
    pub fn of_testset(&self, own: &Sources) -> Result<Arc<Prototypes>> {
        self.read(&[&self.library.headers[..], &own.headers].concat(), own)
    }

    /// With the library's include path and defines, and those of `own`.
    pub fn read(&self, headers: &[String], own: &Sources) -> Result<Arc<Prototypes>> {
        if headers.is_empty() {
            return Ok(Arc::default());
        }
        let library = &self.library;
        let include: Vec<PathBuf> = own.include.iter().chain(&library.include).cloned().collect();
        let defines = library.defines.iter().chain(&own.defines).chain(&self.defines);
        let mut args: Vec<String> = defines.map(|define| format!("-D{define}")).collect();
        let words = response_files::expand(library.flags.iter().chain(&own.flags), &self.root).words;
        let mut flags = words.iter();
        while let Some(flag) = flags.next() {
            if KEPT_FLAGS.iter().any(|kept| flag.starts_with(kept)) {
                args.push(flag.clone());
                args.extend(KEPT_FLAGS.contains(&flag.as_str()).then(|| flags.next().cloned()).flatten());
            }
        }
        let compiler = self.compiler.require()?;
        let installed = compiler.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let key = Key::of((env!("CARGO_PKG_VERSION"), &self.root, headers, &include, &args, &compiler, installed));
        self.done.get(key, || {
            // A folder that cannot be written to still has headers to read.
            let cache = Cache::open(self.cache.clone()).ok();
            let stored: Option<Entry> = cache.as_ref().and_then(|cache| cache.get(key));
            if let Some(entry) = stored.filter(|entry| entry.fingerprint == Some(self.files.of(&entry.inputs))) {
                return Ok(Arc::new(entry.prototypes));
            }
            let ours = cache.as_ref().and_then(|cache| assets::unpack_harness(cache).ok());
            let entry = self.parse(headers, &include, args, &compiler, ours.as_deref())?;
            if let Some(cache) = cache
                && entry.fingerprint.is_some()
            {
                let _ = cache.put(key, &entry);
            }
            Ok(Arc::new(entry.prototypes))
        })
    }

    fn parse(
        &self,
        headers: &[String],
        include: &[PathBuf],
        mut args: Vec<String>,
        compiler: &Path,
        ours: Option<&Path>,
    ) -> Result<Entry> {
        require_libclang()?;
        let mut system = self.system_folders(compiler)?;
        system.extend(ours.iter().flat_map(|ours| ["include", "pulp"].map(|folder| ours.join(folder))));
        // clang does not know every `-march` of GCC's, and no type depends on it.
        args.extend(self.cross_arch.map(|arch| format!("--target={}", arch.clang_triple)));
        args.extend(["-xc", "-w", "-nostdinc"].map(String::from));
        // bindgen leaves out what has no symbol.
        args.push("-Dstatic=".to_owned());
        args.push(format!("-working-directory={}", self.root.display()));
        args.extend(include.iter().map(|folder| format!("-I{}", folder.display())));
        args.extend(system.iter().map(|folder| format!("-isystem{}", folder.display())));
        // The stubs include these first, so a header may rely on them.
        let standard = ["stdbool.h", "stddef.h", "stdint.h"].map(|header| format!("#include <{header}>\n"));
        let code = standard.concat() + &text::join(headers.iter().map(|header| format!("#include \"{header}\"\n")), "");
        let (mut prototypes, read) = bindings::parse(&code, &args).map_err(|words| {
            let words = words.replace("clang diagnosed error: ", "").replace(&format!("{}/", self.root.display()), "");
            Diagnostic::new(format!("libclang cannot read the headers: {}", text::head(words.trim(), 5)))
        })?;
        for prototype in &mut prototypes {
            prototype.file = files::join(&self.root, &prototype.file);
            prototype.is_own = !system.iter().any(|folder| prototype.file.starts_with(files::join(&self.root, folder)));
        }
        let mut read: Vec<PathBuf> = read.into_iter().map(|file| self.root.join(file)).collect();
        read.sort();
        read.dedup();
        let prototypes = prototypes.into_iter().map(|one| (one.name.clone(), Arc::new(one))).collect();
        let from_flags = response_files::values_of("-I", &args).chain(response_files::values_of("-isystem", &args));
        let mut search = Search::for_included(&read, from_flags.map(|folder| self.root.join(folder)));
        let asked = has_include::all_names(read.iter().map(|file| has_include::asked_about(file)));
        let is_known = asked.is_some();
        search.names.extend(asked.into_iter().flatten());
        // The harness's folder is named by its contents, and may have been written just now.
        let is_ours = |path: &PathBuf| ours.is_some_and(|ours| path.starts_with(ours));
        read.retain(|file| !is_ours(file));
        search.folders.retain(|folder| !is_ours(folder));
        let inputs = Inputs { files: read, searches: vec![search], ..Inputs::default() };
        let fingerprint = if is_known { self.files.to_store(&inputs) } else { None };
        Ok(Entry { fingerprint, inputs, prototypes })
    }

    fn system_folders(&self, compiler: &Path) -> Result<Vec<PathBuf>> {
        let mut command = Command::new(compiler);
        command.args(if self.cross_arch.is_none() { None } else { self.compiler.libc_flag(compiler)? });
        command.args(["-E", "-v", "-xc", "/dev/null"]).env("LC_ALL", "C");
        command.env_remove("CPATH").env_remove("C_INCLUDE_PATH");
        let said = process::run(command).map_err(|error| Diagnostic::io("run", compiler, error))?.output;
        let listed = said.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
        Ok(listed.map_while(|line| line.strip_prefix(' ')).map(PathBuf::from).collect())
    }
}
