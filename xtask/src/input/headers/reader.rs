//! Reads headers as the compiler of the run would find them, unless the cache knows them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Audience, Declarations, Prototypes, Type, bindings};
use crate::base::fingerprint::Fingerprints;
use crate::base::{
    Cache, Diagnostic, Inputs, Key, Memo, Result, Search, assets, files, has_include, response_files, text,
};
use crate::config::{Project, Sources};

/// Raise this number when the same headers give other declarations, so that no cache keeps the old ones.
const REVISION: u32 = 2;
/// The function whose parameter stands for a type that is looked up by its name.
const TYPE_PROBE: &str = "xc_takes_the_type";

/// The user's flags that decide what a header says. libclang gets no others.
const KEPT_FLAGS: [&str; 6] = ["-D", "-U", "-I", "-std=", "-include", "-isystem"];

/// The stubs include these first, so a user's header may rely on them.
const STANDARD_HEADERS: [&str; 3] = ["stdbool.h", "stddef.h", "stdint.h"];

/// Loads libclang, and gives its path.
pub fn require_libclang() -> Result<PathBuf> {
    static FOUND: OnceLock<Result<PathBuf>> = OnceLock::new();
    FOUND.get_or_init(load_libclang).clone()
}

fn load_libclang() -> Result<PathBuf> {
    if clang_sys::load().is_ok()
        && let Some(library) = clang_sys::get_library()
    {
        return Ok(library.path().to_owned());
    }
    let error = Diagnostic::new("reading C headers needs libclang, which was not found");
    Err(error.hint("on Debian or Ubuntu, pass --install-tools or run: sudo apt-get install libclang-dev"))
}

/// What the cache stores for one [`Query`].
#[derive(Serialize, Deserialize)]
struct Entry {
    inputs: Inputs,
    /// The fingerprint is absent where a header was saved during the run. Such an entry is not stored.
    fingerprint: Option<Key>,
    declarations: Declarations,
}

/// Which headers to read, and all that decides how they are read.
struct Query<'a> {
    headers: &'a [String],
    /// C that follows the headers.
    more_code: &'a str,
    include_folders: Vec<PathBuf>,
    /// The user's defines and flags, as arguments of clang.
    flags: Vec<String>,
    /// The compiler whose system headers are used.
    compiler: PathBuf,
}

#[derive(Clone)]
pub struct Headers {
    root: PathBuf,
    cache_folder: PathBuf,
    library: Sources,
    /// The defines that come from `--config`.
    defines: Vec<String>,
    audience: Audience,
    fingerprints: Arc<Fingerprints>,
    answers: Arc<Memo<Key, Result<Arc<Declarations>>>>,
}

impl Headers {
    pub fn new(project: &Project, defines: Vec<String>, audience: Audience) -> Self {
        Self {
            root: project.root.clone(),
            cache_folder: project.cache_folder(),
            library: project.library.clone(),
            defines,
            audience,
            fingerprints: Arc::new(Fingerprints::new(None, SystemTime::now())),
            answers: Arc::default(),
        }
    }

    /// The same headers as another device sees them. Devices that see them alike share their answers.
    pub fn for_audience(&self, audience: Audience) -> Self {
        Self { audience, ..self.clone() }
    }

    /// Reads what a testset's stub sees: the library's headers, and then the testset's `own`.
    pub fn of_testset(&self, own: &Sources) -> Result<Arc<Declarations>> {
        self.read(&self.names_of_testset(own), own)
    }

    fn names_of_testset(&self, own: &Sources) -> Vec<String> {
        [&self.library.headers[..], &own.headers].concat()
    }

    /// Gives a pointer to the type that a testset's stub knows by this name, whether or not any function takes it.
    pub fn pointer_to(&self, type_name: &str, own: &Sources) -> Result<Option<Type>> {
        let probe = format!("void {TYPE_PROBE}({type_name} *pointer);\n");
        let declarations = self.read_with(&self.names_of_testset(own), &probe, own)?;
        Ok(declarations.prototypes.get(TYPE_PROBE).and_then(|probe| Some(probe.parameters.first()?.ty.clone())))
    }

    /// Reads `headers` with the include folders, defines and flags of the library and of `own`.
    pub fn read(&self, headers: &[String], own: &Sources) -> Result<Arc<Declarations>> {
        self.read_with(headers, "", own)
    }

    fn read_with(&self, headers: &[String], more_code: &str, own: &Sources) -> Result<Arc<Declarations>> {
        if headers.is_empty() {
            return Ok(Arc::default());
        }
        let query = Query {
            headers,
            more_code,
            include_folders: [&own.include[..], &self.library.include].concat(),
            flags: self.user_flags(own),
            compiler: self.audience.compiler.require()?,
        };
        let key = self.key_of(&query);
        self.answers.get(key, || self.read_through_cache(key, &query).map(Arc::new))
    }

    fn user_flags(&self, own: &Sources) -> Vec<String> {
        let defines = self.library.defines.iter().chain(&own.defines).chain(&self.defines);
        let mut kept: Vec<String> = defines.map(|define| format!("-D{define}")).collect();
        let all_flags =
            response_files::expand(self.audience.flags.iter().chain(&self.library.flags).chain(&own.flags), &self.root)
                .words;
        let mut words = all_flags.into_iter();
        while let Some(word) = words.next() {
            if KEPT_FLAGS.contains(&word.as_str()) {
                // The flag's value is the next word.
                kept.push(word);
                kept.extend(words.next());
            } else if KEPT_FLAGS.iter().any(|flag| word.starts_with(flag)) {
                kept.push(word);
            }
        }
        kept
    }

    fn key_of(&self, query: &Query<'_>) -> Key {
        let Query { headers, more_code, include_folders, flags, compiler } = query;
        let compiler_file = compiler.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        Key::of((
            env!("CARGO_PKG_VERSION"),
            REVISION,
            self.audience.identity(),
            &self.root,
            headers,
            more_code,
            include_folders,
            flags,
            compiler,
            compiler_file,
        ))
    }

    fn read_through_cache(&self, key: Key, query: &Query<'_>) -> Result<Declarations> {
        // A project in a folder that cannot be written to still has headers to read.
        let Ok(cache) = Cache::open(self.cache_folder.clone()) else {
            return Ok(self.parse(query, None)?.declarations);
        };
        if let Some(entry) = cache.get::<Entry>(key)
            && entry.fingerprint == Some(self.fingerprints.of(&entry.inputs))
        {
            return Ok(entry.declarations);
        }
        let harness = assets::unpack_harness(&cache).ok();
        let entry = self.parse(query, harness.as_deref())?;
        if entry.fingerprint.is_some() {
            let _ = cache.put(key, &entry);
        }
        Ok(entry.declarations)
    }

    /// `harness` is the folder that holds crosscheck's own headers.
    fn parse(&self, query: &Query<'_>, harness: Option<&Path>) -> Result<Entry> {
        require_libclang()?;
        let mut system_folders = self.audience.system_folders(&query.compiler)?;
        if let Some(harness) = harness {
            system_folders.extend([harness.join("include"), harness.join("pulp")]);
        }
        let clang_args = self.clang_args(query, &system_folders);
        let translation =
            bindings::translate(&(including(query.headers) + query.more_code), &clang_args, self.audience.widths);
        let translation = translation.map_err(|words| self.clang_error(&words))?;

        let mut prototypes = Prototypes::new();
        for mut prototype in translation.prototypes {
            prototype.file = files::join(&self.root, &prototype.file);
            let holds_it = |folder: &PathBuf| prototype.file.starts_with(files::join(&self.root, folder));
            prototype.is_own = !system_folders.iter().any(holds_it);
            prototypes.insert(prototype.name.clone(), Arc::new(prototype));
        }
        let (inputs, fingerprint) = self.inputs_of(translation.files_read, &clang_args, harness);
        let declarations = Declarations { prototypes, constants: Arc::new(translation.constants) };
        Ok(Entry { fingerprint, inputs, declarations })
    }

    fn clang_args(&self, query: &Query<'_>, system_folders: &[PathBuf]) -> Vec<String> {
        let mut args = query.flags.clone();
        args.extend(self.audience.clang_args());
        args.extend(["-xc", "-w", "-nostdinc"].map(String::from));
        // bindgen leaves out a function that has no symbol. `inline` goes with `static`, since clang has stricter rules
        // for the body of an inline function that is not static.
        args.extend(["static", "inline", "__inline", "__inline__"].map(|keyword| format!("-D{keyword}=")));
        args.push(format!("-working-directory={}", self.root.display()));
        args.extend(query.include_folders.iter().map(|folder| format!("-I{}", folder.display())));
        args.extend(system_folders.iter().map(|folder| format!("-isystem{}", folder.display())));
        args
    }

    fn clang_error(&self, words: &str) -> Diagnostic {
        let root_prefix = format!("{}/", self.root.display());
        let words = words.replace("clang diagnosed error: ", "").replace(&root_prefix, "");
        Diagnostic::new(format!("libclang cannot read the headers: {}", text::head(words.trim(), 5)))
    }

    /// Gives all that the prototypes depend on, and the fingerprint of those inputs if the entry may be stored.
    fn inputs_of(&self, read: Vec<PathBuf>, clang_args: &[String], harness: Option<&Path>) -> (Inputs, Option<Key>) {
        let mut files: Vec<PathBuf> = read.into_iter().map(|file| self.root.join(file)).collect();
        files.sort();
        files.dedup();
        let user_folders = response_files::values_of("-I", clang_args);
        let system_folders = response_files::values_of("-isystem", clang_args);
        let folders = user_folders.chain(system_folders).map(|folder| self.root.join(folder));
        let mut search = Search::for_included(&files, folders);

        let asked_about = has_include::all_names(files.iter().map(|file| has_include::asked_about(file)));
        let can_be_followed = asked_about.is_some();
        search.names.extend(asked_about.into_iter().flatten());

        // The harness's folder is named by its contents, and may have been written just now.
        if let Some(harness) = harness {
            files.retain(|file| !file.starts_with(harness));
            search.folders.retain(|folder| !folder.starts_with(harness));
        }
        let inputs = Inputs { files, searches: vec![search], ..Inputs::default() };
        let fingerprint = if can_be_followed { self.fingerprints.to_store(&inputs) } else { None };
        (inputs, fingerprint)
    }
}

/// The C that includes the standard headers, and then `headers`.
fn including(headers: &[String]) -> String {
    let standard = STANDARD_HEADERS.iter().map(|header| format!("#include <{header}>\n"));
    let own = headers.iter().map(|header| format!("#include \"{header}\"\n"));
    standard.chain(own).collect()
}
