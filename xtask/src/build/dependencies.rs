//! Gathers the [`Inputs`] of a compilation or a link from what the tools report.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Toolchain, depfile, symbols};
use crate::base::has_include::{self, Asked};
use crate::base::response_files::{self, values_of};
use crate::base::{Cache, Inputs, Key, Memo, Result, Search};

/// What the compiler's driver says about one list of flags.
#[derive(Default)]
struct Driver {
    /// The include path, also the folders on it that do not exist.
    include_path: Vec<PathBuf>,
    /// The programs that the driver starts, its specs, and the files that the flags name.
    files: Vec<PathBuf>,
}

/// The dependency files of one compilation.
pub struct Depfiles {
    preprocessor: PathBuf,
    assembler: PathBuf,
}

impl Depfiles {
    pub fn in_folder(folder: &Path) -> Self {
        Self { preprocessor: folder.join("preprocessor.d"), assembler: folder.join("assembler.d") }
    }

    /// The flags that make a compilation write these files.
    pub fn flags(&self, toolchain: &Toolchain) -> Vec<&OsStr> {
        let word = OsStr::new;
        if !has_gnu_assembler(toolchain) {
            return vec![word("-MD"), word("-MF"), self.preprocessor.as_ref()];
        }
        // Passed straight to the preprocessor, -MD wins over a -MMD or -MF among the user's flags.
        let mut flags = vec![word("-Xpreprocessor"), word("-MD"), word("-Xpreprocessor"), self.preprocessor.as_ref()];
        flags.extend([word("-Xassembler"), word("--MD"), word("-Xassembler"), self.assembler.as_ref()]);
        // GCC would name a system header by where its link leads, and the link may change.
        flags.extend(toolchain.accepted("-fno-canonical-system-headers").map(word));
        flags
    }
}

fn has_gnu_assembler(toolchain: &Toolchain) -> bool {
    toolchain.accepted("-Wa,--MD,probe.d").is_some()
}

/// Whether `code` may make the assembler read a file.
pub fn mentions_assembler_include(code: &str) -> bool {
    code.contains(".incbin") || code.contains(".include")
}

pub struct Dependencies {
    cache: Cache,
    /// Where the tools run.
    root: PathBuf,
    drivers: Memo<Key, Result<Arc<Driver>>>,
    asked: Memo<PathBuf, Asked>,
}

impl Dependencies {
    pub fn new(cache: Cache, root: &Path) -> Self {
        Self { cache, root: root.to_owned(), drivers: Memo::default(), asked: Memo::default() }
    }

    /// `None` where the inputs cannot be known, so that the result must not be cached.
    pub fn of_compilation(
        &self,
        toolchain: &Toolchain,
        source: &Path,
        flags: &[String],
        depfiles: &Depfiles,
    ) -> Option<Inputs> {
        let question = ["-v", "-w", "-c", "-xassembler-with-cpp", "/dev/null"];
        let driver = self.ask_driver(toolchain, flags, &question).ok()?;
        let listed = |depfile: &Path| fs::read_to_string(depfile).map(|text| depfile::prerequisites(&text));
        let is_preprocessed = source.extension().is_none_or(|kind| kind != "s");
        let headers = if is_preprocessed { listed(&depfiles.preprocessor).ok()? } else { Vec::new() };
        let headers: Vec<PathBuf> =
            headers.iter().map(|file| self.root.join(file)).filter(|file| file != source).collect();

        let beside_source = source.parent().map(Path::to_owned);
        let mut search = Search::for_included(&headers, driver.include_path.iter().cloned().chain(beside_source));
        // GCC takes a precompiled header in place of the header itself.
        let precompiled: Vec<PathBuf> = search.names.iter().map(|name| name.with_added_extension("gch")).collect();
        search.names.extend(precompiled);
        let read = || headers.iter().map(PathBuf::as_path).chain([source]);
        let asked = read().map(|file| self.asked.get(file.to_owned(), || has_include::asked_about(file)));
        search.names.extend(has_include::all_names(asked)?);
        let has_include_directive =
            |file: &Path| mentions_assembler_include(&String::from_utf8_lossy(&fs::read(file).unwrap_or_default()));
        if !has_gnu_assembler(toolchain) && read().any(has_include_directive) {
            return None;
        }
        let mut files = headers;
        // The compiler looks for the file of `-include` or `-imacros` where it runs, before anywhere else.
        let words = response_files::expand(toolchain.flags.iter().chain(flags), &self.root).words;
        for option in ["-include", "-imacros"] {
            files.extend(values_of(option, &words).map(|name| self.root.join(name)));
        }
        let mut searches = vec![search];

        // The assembler also lists the name in its `.file` directive, and the compiler's temporary file.
        let assembled: Vec<PathBuf> = (listed(&depfiles.assembler).unwrap_or_default().iter())
            .filter(|file| Some(file.as_os_str()) != source.file_name())
            .map(|file| self.root.join(file))
            .filter(|file| file != source && !self.cache.holds(file))
            .collect();
        if !assembled.is_empty() {
            let folders = values_of("-I", &words).map(|folder| self.root.join(folder));
            searches.push(Search::for_included(&assembled, folders.chain([self.root.clone()])));
        }

        files.extend(assembled);
        files.push(source.to_owned());
        files.extend(driver.files.iter().cloned());
        for search in &mut searches {
            search.folders.retain(|folder| !self.cache.holds(folder));
        }
        Some(Inputs { files: self.outside_the_cache(files), searches, ..Inputs::default() })
    }

    /// `log` is what the linker printed under `--verbose`. Only GNU ld's tells the inputs.
    pub fn of_link(&self, toolchain: &Toolchain, flags: &[String], log: &str) -> Option<Inputs> {
        let mut files: Vec<PathBuf> = depfile::tried_by_linker(log).iter().map(|file| self.root.join(file)).collect();
        if files.is_empty() {
            return None;
        }
        files = self.outside_the_cache(files);
        let members: Vec<PathBuf> = files.iter().flat_map(|file| symbols::thin_members(file)).collect();
        files.extend(members);
        files.extend(self.ask_driver(toolchain, flags, &["-v", "-print-prog-name=ld"]).ok()?.files.iter().cloned());
        Some(Inputs { files, ..Inputs::default() })
    }

    /// The paths of the cache's own files hold a hash of their contents, so those need no fingerprint.
    fn outside_the_cache(&self, files: Vec<PathBuf>) -> Vec<PathBuf> {
        let distinct: BTreeSet<PathBuf> = files.into_iter().filter(|file| !self.cache.holds(file)).collect();
        distinct.into_iter().collect()
    }

    fn ask_driver(&self, toolchain: &Toolchain, flags: &[String], question: &[&str]) -> Result<Arc<Driver>> {
        self.drivers.get(Key::of((toolchain.identity, flags, question)), || {
            let scratch = self.cache.scratch()?;
            let output = scratch.path().join("nothing.o");
            let finished = toolchain.run(&self.root, scratch.path(), |command| {
                command.args(flags).args(question).arg("-o").arg(&output);
            })?;
            let mut driver = self.read_answer(&finished.output);
            let expanded = response_files::expand(toolchain.flags.iter().chain(flags), &self.root);
            driver.files.extend(expanded.files);
            // No tool reports the file of a flag such as `-fplugin=FILE`.
            let options = expanded.words.iter().filter(|word| word.starts_with("-f") || word.starts_with("--"));
            let named = options.filter_map(|word| word.split_once('=')).map(|(_, value)| self.root.join(value));
            driver.files.extend(named.filter(|path| path.is_file()));
            Ok(Arc::new(driver))
        })
    }

    fn read_answer(&self, answer: &str) -> Driver {
        let mut driver = Driver::default();
        let mut is_in_search_list = false;
        for line in answer.lines() {
            if line.ends_with("search starts here:") || line == "End of search list." {
                is_in_search_list = line.starts_with('#');
            } else if is_in_search_list {
                driver.include_path.push(self.root.join(line.trim_start()));
            } else if let Some(folder) = line.strip_prefix("ignoring nonexistent directory \"") {
                driver.include_path.push(self.root.join(folder.trim_end_matches('"')));
            } else if let Some(specs) = line.strip_prefix("Reading specs from ") {
                driver.files.push(self.root.join(specs));
            } else if line.starts_with(' ') || line.ends_with("ld") {
                // This is a command that the driver starts, or its answer to `-print-prog-name`.
                let program = shlex::Shlex::new(line).next().unwrap_or_default();
                driver.files.extend(which::which_in(program, std::env::var_os("PATH"), &self.root));
            }
        }
        driver
    }
}
