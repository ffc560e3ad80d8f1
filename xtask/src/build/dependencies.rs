//! Gathers the [`Inputs`] of a compilation or a link from what the tools report.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::family::{Depfiles, DriverAnswer};
use super::{Toolchain, depfile, symbols};
use crate::base::has_include::{self, Asked};
use crate::base::process::RunOptions;
use crate::base::response_files::{self, values_of};
use crate::base::{Cache, Inputs, Key, Memo, Result, Search, verbose};

/// A run of the compiler that has ended.
pub struct CompilerRun<'a> {
    pub toolchain: &'a Toolchain,
    pub source: &'a Path,
    /// The flags that followed the toolchain's own flags.
    pub flags: &'a [String],
    pub depfiles: &'a Depfiles,
}

impl CompilerRun<'_> {
    /// The folders that a header is looked for in, apart from the folders of other headers.
    fn header_folders(&self, driver: &DriverAnswer) -> Vec<PathBuf> {
        let mut folders = driver.include_path.clone();
        folders.extend(self.source.parent().map(Path::to_owned));
        folders
    }
}

/// Whether `code` may make the assembler read a file.
pub fn mentions_assembler_include(code: &str) -> bool {
    code.contains(".incbin") || code.contains(".include")
}

fn file_mentions_assembler_include(file: &Path) -> bool {
    mentions_assembler_include(&String::from_utf8_lossy(&fs::read(file).unwrap_or_default()))
}

/// Finds inputs for one run, and asks no question twice.
pub struct Dependencies {
    cache: Cache,
    /// Where the tools run.
    root: PathBuf,
    driver_answers: Memo<Key, Result<Arc<DriverAnswer>>>,
    asked_headers: Memo<PathBuf, Asked>,
}

impl Dependencies {
    pub fn new(cache: Cache, root: &Path) -> Self {
        Self { cache, root: root.to_owned(), driver_answers: Memo::default(), asked_headers: Memo::default() }
    }

    /// Gives `None` where the inputs cannot be known, so that the result must not be cached.
    pub fn of_compilation(&self, run: &CompilerRun<'_>) -> Option<Inputs> {
        let toolchain = run.toolchain;
        let driver = self.ask_about_compilation(run)?;
        let headers = self.headers(run)?;
        let texts: Vec<&Path> = headers.iter().map(PathBuf::as_path).chain([run.source]).collect();
        if !toolchain.family.assembler_lists_inputs(toolchain)
            && texts.iter().any(|file| file_mentions_assembler_include(file))
        {
            return None;
        }

        let mut header_search = Search::for_included(&headers, run.header_folders(&driver));
        let extension = toolchain.family.conventions().precompiled_extension;
        let precompiled: Vec<_> = header_search.names.iter().map(|name| name.with_added_extension(extension)).collect();
        header_search.names.extend(precompiled);
        header_search.names.extend(self.names_asked_about(&texts)?);
        let mut searches = vec![header_search];

        let words = response_files::expand(toolchain.flags.iter().chain(run.flags), &self.root).words;
        let assembled = self.read_by_assembler(run);
        if !assembled.is_empty() {
            let folders = values_of("-I", &words).map(|folder| self.root.join(folder));
            searches.push(Search::for_included(&assembled, folders.chain([self.root.clone()])));
        }
        for search in &mut searches {
            search.folders.retain(|folder| !self.cache.holds(folder));
        }

        let mut files = headers;
        // The compiler looks for a forced include where it runs, before anywhere else.
        for option in toolchain.family.conventions().forced_include_options {
            files.extend(values_of(option, &words).map(|name| self.root.join(name)));
        }
        files.extend(assembled);
        files.push(run.source.to_owned());
        files.extend(driver.files.iter().cloned());
        Some(Inputs { files: self.outside_the_cache(files), searches, ..Inputs::default() })
    }

    /// The places where the compiler would have found a `header` that it has missed.
    pub fn search_for(&self, run: &CompilerRun<'_>, header: &Path) -> Option<Search> {
        let driver = self.ask_about_compilation(run)?;
        Some(Search { folders: run.header_folders(&driver), names: vec![header.to_owned()] })
    }

    /// `log` is what the linker has printed on standard output. Gives `None` if the log does not tell the inputs.
    pub fn of_link(&self, toolchain: &Toolchain, flags: &[String], log: &str) -> Option<Inputs> {
        let tried = toolchain.family.read_linker_log(log);
        if tried.is_empty() {
            return None;
        }
        let mut files = self.outside_the_cache(tried.iter().map(|file| self.root.join(file)));
        let members: Vec<PathBuf> = files.iter().flat_map(|file| symbols::thin_members(file)).collect();
        files.extend(members);
        let driver = self.ask_driver(toolchain, flags, toolchain.family.conventions().link_question).ok()?;
        files.extend(driver.files.iter().cloned());
        Some(Inputs { files, ..Inputs::default() })
    }

    /// The headers that the preprocessor has read. Gives `None` if the preprocessor has not listed them.
    fn headers(&self, run: &CompilerRun<'_>) -> Option<Vec<PathBuf>> {
        let is_preprocessed = run.source.extension().is_none_or(|extension| extension != "s");
        if !is_preprocessed {
            return Some(Vec::new());
        }
        let listed = depfile::prerequisites(&fs::read_to_string(&run.depfiles.preprocessor).ok()?);
        let files = listed.iter().map(|file| self.root.join(file));
        Some(files.filter(|file| *file != run.source).collect())
    }

    /// The files of `.include` and `.incbin`.
    fn read_by_assembler(&self, run: &CompilerRun<'_>) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for listed in depfile::prerequisites(&fs::read_to_string(&run.depfiles.assembler).unwrap_or_default()) {
            // The assembler also lists the name in its `.file` directive, and the compiler's temporary file.
            let is_file_directive = Some(listed.as_os_str()) == run.source.file_name();
            let file = self.root.join(listed);
            if !is_file_directive && file != run.source && !self.cache.holds(&file) {
                files.push(file);
            }
        }
        files
    }

    /// The headers that `files` ask about with `__has_include`. Gives `None` if a macro hides one of the names.
    fn names_asked_about(&self, files: &[&Path]) -> Option<Vec<PathBuf>> {
        let asked_by = |&file: &&Path| self.asked_headers.get(file.to_owned(), || has_include::asked_about(file));
        has_include::all_names(files.iter().map(asked_by))
    }

    /// The paths of the cache's own files hold a hash of their contents, so those files need no fingerprint.
    fn outside_the_cache(&self, files: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
        let distinct: BTreeSet<PathBuf> = files.into_iter().filter(|file| !self.cache.holds(file)).collect();
        distinct.into_iter().collect()
    }

    fn ask_about_compilation(&self, run: &CompilerRun<'_>) -> Option<Arc<DriverAnswer>> {
        let question = run.toolchain.family.conventions().compilation_question;
        self.ask_driver(run.toolchain, run.flags, question).ok()
    }

    fn ask_driver(&self, toolchain: &Toolchain, flags: &[String], question: &[&str]) -> Result<Arc<DriverAnswer>> {
        let key = Key::of((toolchain.identity, flags, question));
        self.driver_answers.get(key, || self.run_driver(toolchain, flags, question).map(Arc::new))
    }

    fn run_driver(&self, toolchain: &Toolchain, flags: &[String], question: &[&str]) -> Result<DriverAnswer> {
        let scratch = self.cache.scratch()?;
        let mut command = toolchain.command(&self.root, scratch.path())?;
        command.args(flags).args(question).arg("-o").arg(scratch.path().join("nothing.o"));
        let verbose =
            verbose::Context::in_scratch("asking the compiler which files it uses, for the cache", scratch.path());
        let finished = toolchain.run(command, RunOptions { is_brief: false, stdout: None, verbose })?;

        let expanded = response_files::expand(toolchain.flags.iter().chain(flags), &self.root);
        let mut answer = toolchain.family.read_driver_answer(&finished.output, &expanded.words, &self.root);
        answer.files.extend(expanded.files);
        Ok(answer)
    }
}
