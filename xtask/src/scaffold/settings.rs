//! Drafts the settings of a project: from the commands of its own build, or else from the files of its repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use minijinja::{Value, context};

use super::RepositoryFiles;
use super::includes::{Directives, include_folders};
use super::missing_header::{Remedy, find_remedy};
use super::repository::other_folder;
use super::toml_text::{quoted, toml_list};
use crate::base::{Result, files, text};
use crate::codegen::render;
use crate::config::Sources;

/// PULP-DSP's one public header, which includes the others.
const PULP_DSP_HEADER: &str = "plp_math.h";

pub struct SettingsDrafter<'a> {
    pub root: &'a Path,
    pub all_files: &'a RepositoryFiles,
    /// The sources as a compile_commands.json has them, if the repository has one.
    pub compile_commands: Option<Vec<Sources>>,
    /// The interpreter to name in the settings.
    pub python: Option<&'a str>,
}

/// The library as it is to be written.
#[derive(Default)]
struct Library {
    /// The settings of all sources, and the groups of those that have more. The field `files` is not used.
    settings: Sources,
    patterns: Vec<String>,
    exclude: Vec<String>,
}

impl SettingsDrafter<'_> {
    /// `table` is the TOML table that the settings go into, and is empty for a file of their own.
    pub fn draft(&self, table: &str) -> Result<String> {
        let is_pulp = self.all_files.has("testset.cfg");
        let files = self.all_files.without_programs(self.root);
        let headers: Vec<PathBuf> = files.library("h").map(|path| self.root.join(path)).collect();
        let mut library = match &self.compile_commands {
            Some(groups) => self.library_of_commands(groups.clone()),
            None => self.library_of_files(&files, &headers),
        };
        let mut switch = None;
        if is_pulp {
            self.adapt_to_pulp(&files, &mut library.settings);
        } else {
            match find_remedy(self.root, self.all_files, &headers, &library.settings) {
                Some(Remedy::Folder(folder)) => library.settings.include.push(folder),
                Some(Remedy::Macro { name, header }) => {
                    library.settings.defines.push(format!("{name}=1"));
                    switch = Some(context! { name, header => text::printable(&header) });
                }
                Some(Remedy::Configure { header, template }) => text::warn(&text::printable(&format!(
                    "the library includes {header}, which its own build makes from {}; configure that build, and add \
                     the header's folder to `include`",
                    template.display()
                ))),
                None => {}
            }
        }
        let makefile = files::read_text(&self.root.join("Makefile")).unwrap_or_default();
        let makefile_names_sources = files.library("c").any(|path| makefile.contains(&*path.to_string_lossy()));
        let groups =
            library.settings.groups.iter().map(|group| self.describe(&self.patterns(&group.files), &[], group));
        let context = context! {
            table,
            python => self.python,
            from_makefile => is_pulp && makefile_names_sources && self.compile_commands.is_none(),
            library => self.describe(&library.patterns, &library.exclude, &library.settings),
            groups => groups.collect::<Value>(),
            switch,
        };
        render("crosscheck.toml", context)
    }

    /// Describes the keys of one table to the template. A key without items is absent.
    fn describe(&self, patterns: &[String], exclude: &[String], settings: &Sources) -> Value {
        let list = |items: &[String]| (!items.is_empty()).then(|| toml_list(items));
        let include: Vec<String> = settings.include.iter().map(|folder| files::way(self.root, folder)).collect();
        let define = |define: &String| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let is_plain = value.parse::<i64>().is_ok_and(|number| number.to_string() == value);
            format!("{} = {}", toml_edit::Key::new(name), if is_plain { value.to_owned() } else { quoted(value) })
        };
        let defines = text::join(settings.defines.iter().map(define), ", ");
        context! {
            sources => list(patterns),
            exclude => list(exclude),
            include => list(&include),
            headers => list(&settings.headers),
            defines => (!defines.is_empty()).then(|| format!("{{ {defines} }}")),
            flags => list(&settings.flags),
        }
    }

    /// What all groups share becomes the library's. A stub must find every header, so the library has all the folders.
    fn library_of_commands(&self, mut groups: Vec<Sources>) -> Library {
        groups.sort_by_key(|group| std::cmp::Reverse(group.files.len()));
        let shared = |of: fn(&Sources) -> &Vec<String>| -> Vec<String> {
            of(&groups[0]).iter().filter(|item| groups.iter().all(|group| of(group).contains(item))).cloned().collect()
        };
        let mut settings = Sources {
            defines: shared(|group| &group.defines),
            flags: shared(|group| &group.flags),
            ..Sources::default()
        };
        for folder in groups.iter().flat_map(|group| &group.include) {
            if !settings.include.contains(folder) {
                settings.include.push(folder.clone());
            }
        }
        let mut plain_files = Vec::new();
        for mut group in groups {
            group.defines.retain(|define| !settings.defines.contains(define));
            group.flags.retain(|flag| !settings.flags.contains(flag));
            if settings.include.starts_with(&group.include) {
                group.include.clear();
            }
            if group.include.is_empty() && group.defines.is_empty() && group.flags.is_empty() {
                plain_files.extend(group.files);
            } else {
                settings.groups.push(group);
            }
        }
        Library { patterns: self.patterns(&plain_files), exclude: Vec::new(), settings }
    }

    /// Names the sources one by one, except where they are all the C of their folder.
    fn patterns(&self, sources: &[PathBuf]) -> Vec<String> {
        let is_c = |path: &PathBuf| path.extension().is_some_and(|kind| kind == "c");
        let is_whole = |folder: &Path| {
            let beside: Vec<PathBuf> = files::entries(folder).map(|entry| entry.path()).filter(is_c).collect();
            beside.len() > 1 && beside.iter().all(|path| sources.contains(path))
        };
        let folders: BTreeSet<&Path> = sources.iter().filter_map(|source| source.parent()).collect();
        let whole: Vec<&Path> = folders.into_iter().filter(|folder| is_whole(folder)).collect();
        let is_covered =
            |source: &PathBuf| is_c(source) && source.parent().is_some_and(|folder| whole.contains(&folder));
        let mut patterns: Vec<String> = whole.iter().map(|folder| self.glob(folder, "*.c")).collect();
        patterns
            .extend(sources.iter().filter(|source| !is_covered(source)).map(|source| files::way(self.root, source)));
        patterns.sort();
        patterns
    }

    fn glob(&self, folder: &Path, wildcards: &str) -> String {
        if folder == self.root { wildcards.to_owned() } else { format!("{}/{wildcards}", self.literal(folder)) }
    }

    fn literal(&self, path: &Path) -> String {
        globset::escape(&files::way(self.root, path))
    }

    fn library_of_files(&self, files: &RepositoryFiles, headers: &[PathBuf]) -> Library {
        let tops = files.top_folders("c");
        let pattern =
            |top: &PathBuf| self.glob(&self.root.join(top), if top.as_os_str().is_empty() { "*.c" } else { "**/*.c" });
        let is_in_tops = |folder: &&Path| folder.iter().next().is_some_and(|top| tops.contains(Path::new(top)));
        let others = files.files("c").filter_map(|path| other_folder(path)).filter(is_in_tops);
        let mut excluded: BTreeSet<PathBuf> = others.map(|folder| self.root.join(folder)).collect();

        let mut sources: Vec<PathBuf> = files.library("c").map(|path| self.root.join(path)).collect();
        for source in &sources {
            let directives = Directives::of(source);
            if directives.only_includes_sources(source) {
                excluded.insert(source.clone());
            } else {
                // What a source with code of its own includes is a part of that source.
                excluded.extend(directives.included_sources(source));
            }
        }
        sources.retain(|source| !excluded.contains(source));
        Library {
            settings: Sources { include: include_folders(&sources, headers), ..Sources::default() },
            patterns: tops.iter().map(pattern).collect(),
            exclude: excluded.iter().map(|path| self.literal(path)).collect(),
        }
    }

    fn adapt_to_pulp(&self, files: &RepositoryFiles, settings: &mut Sources) {
        let include = self.root.join("include");
        if include.is_dir() {
            settings.include = vec![include];
        }
        let public = files.library("h").filter(|path| path.parent() == Some(Path::new("include")));
        settings.headers = public.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
        if settings.headers.iter().any(|header| header == PULP_DSP_HEADER) {
            settings.headers = vec![PULP_DSP_HEADER.to_owned()];
        }
        settings.defines.retain(|define| !define.starts_with("RTOS_PMSIS="));
        settings.defines.push("RTOS_PMSIS=1".to_owned());
        settings.flags.push("-O3".to_owned());
    }
}
