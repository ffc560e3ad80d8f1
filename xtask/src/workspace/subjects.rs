//! Finds the functions that are to be drafted, the header and the sources of each, and the folder of its testset.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{DeclaredFunctions, Workspace, planning};
use crate::base::{Diagnostic, Result, files, parallel, text};
use crate::build::Index;
use crate::config::{Project, Sources};
use crate::draft::{Family, Subject, Surroundings};
use crate::input::headers::{Headers, Prototypes};
use crate::input::testset::Found;
use crate::plan::{Plan, Test};
use crate::scaffold::{RepositoryFiles, is_public_folder};

/// Gives the `headers` and `include` that a testset needs, beside the library's, to see the header that the user wrote.
pub fn settings_for_header(workspace: &Workspace, written: &str) -> Result<Sources> {
    if written.contains(['"', '\n']) {
        return Err(Diagnostic::new("`#include` cannot name a header with a quote or a newline in its path"));
    }
    let library = &workspace.project.library;
    let searched = std::iter::once(&workspace.here).chain(&library.include);
    let found = searched.map(|folder| files::join(folder, written)).find(|path| path.is_file());
    let mut own = Sources::default();
    let name = match &found {
        // The header may be one of the compiler's.
        None => Path::new(written),
        Some(path) => library.include.iter().find_map(|folder| path.strip_prefix(folder).ok()).unwrap_or_else(|| {
            // A header that is not on the include path brings its own folder.
            own.include.extend(path.parent().map(Path::to_owned));
            Path::new(path.file_name().unwrap_or_default())
        }),
    };
    let name = name.display().to_string();
    if !library.headers.contains(&name) {
        own.headers.push(name);
    }
    Ok(own)
}

/// Makes the subjects of drafts.
pub struct SubjectFinder<'a> {
    workspace: &'a Workspace,
    headers: &'a Headers,
    library: Index,
    /// The repository's sources that are not the library's.
    others: OnceLock<Index>,
}

impl<'a> SubjectFinder<'a> {
    pub fn new(workspace: &'a Workspace, headers: &'a Headers) -> Self {
        Self {
            workspace,
            headers,
            library: Index::new(workspace.project.library.files.clone()),
            others: OnceLock::new(),
        }
    }

    pub fn usual_folder(&self, out: Option<&Path>) -> PathBuf {
        let project = &self.workspace.project;
        match (out, project.testsets.first()) {
            (Some(out), _) => files::join(&self.workspace.here, out),
            (None, Some(folder)) if *folder != project.root => folder.clone(),
            (None, _) => project.root.join("tests"),
        }
    }

    /// `own` has the header that declares the family. The testset goes into `folder`.
    pub fn subject(&self, family: Family, own: Sources, folder: &Path) -> Result<Subject> {
        let project = &self.workspace.project;
        let is_in_library = !defining_sources(&family, &self.library).is_empty();
        let sources = if is_in_library { Vec::new() } else { self.sources_outside_library(&family, project) };
        let from_testset = |paths: &[PathBuf]| paths.iter().map(|path| files::way(folder, path)).collect();
        let mut file = Found { id: String::new(), path: folder.join("testset.toml") };
        file.id = file.id_under_settings(project);
        Ok(Subject {
            declarations: self.headers.of_testset(&own)?,
            surroundings: Surroundings {
                sources: from_testset(&sources),
                include: from_testset(&own.include),
                headers: own.headers,
            },
            family,
            file,
        })
    }

    /// The families of all public functions that no testset calls, or of those that one `header` declares. The second
    /// list says why some headers are not read.
    pub fn untested(&self, header: Option<&str>, out: Option<&Path>) -> Result<(Vec<Subject>, Vec<String>)> {
        let workspace = self.workspace;
        let plan = if workspace.discover()?.is_empty() { Plan::default() } else { planning::plan(workspace)? };
        if let Some(issue) = plan.issues.iter().find(|issue| workspace.excuse(issue).is_none()) {
            text::warn(&format!(
                "the functions of {} count as untested, since {}",
                issue.testset,
                issue.diagnostic.summary()
            ));
        }
        let declared = match header {
            Some(header) => {
                DeclaredFunctions::of_header(self.headers, &settings_for_header(workspace, header)?, header)?
            }
            None => DeclaredFunctions::read(workspace, self.headers, &plan, &self.public_folders())?,
        };
        let tests: Vec<&Test> = plan.tests.iter().collect();
        let mut by_header: BTreeMap<&Path, Prototypes> = BTreeMap::new();
        let public_folders = self.public_folders();
        let names_its_headers = header.is_some() || !workspace.project.library.headers.is_empty();
        let is_public = |file: &Path| {
            names_its_headers
                || public_folders.is_empty()
                || public_folders.iter().any(|folder| file.starts_with(folder))
        };
        for prototype in declared.not_called_by(&tests)?.into_iter().filter(|one| is_public(&one.file)) {
            by_header.entry(&prototype.file).or_default().insert(prototype.name.clone(), prototype.clone());
        }
        let folder = self.usual_folder(out);
        let of_header = |(header, functions): (&Path, Prototypes)| -> Result<Vec<Subject>> {
            let own = self.settings_that_declare(header, &functions, &declared)?;
            let subject = |family: Family| {
                let folder = folder.join(&family.stem);
                self.subject(family, own.clone(), &folder)
            };
            Family::all_of(functions).into_iter().map(subject).collect()
        };
        let subjects: Vec<Vec<Subject>> = parallel::map(by_header, of_header).into_iter().collect::<Result<_>>()?;
        Ok((subjects.into_iter().flatten().collect(), declared.errors))
    }

    /// The folders of the headers that the library's users call. Where some folders are named as public, the others are
    /// the library's own business. A folder outside the project is another library's, unless there is no other.
    fn public_folders(&self) -> Vec<PathBuf> {
        let project = &self.workspace.project;
        let mut folders = project.library.include.clone();
        let tests: [&dyn Fn(&PathBuf) -> bool; 2] =
            [&|folder| folder.starts_with(&project.root), &|folder| is_public_folder(folder)];
        for is_preferred in tests {
            if folders.iter().any(is_preferred) {
                folders.retain(is_preferred);
            }
        }
        folders
    }

    /// The settings that let a testset see `functions`: those of their own header, unless that cannot stand alone.
    fn settings_that_declare(
        &self,
        header: &Path,
        functions: &Prototypes,
        declared: &DeclaredFunctions,
    ) -> Result<Sources> {
        let declares_all = |own: &Sources| {
            self.headers.of_testset(own).is_ok_and(|all| functions.keys().all(|name| all.prototypes.contains_key(name)))
        };
        let mut candidates = vec![Sources::default(), settings_for_header(self.workspace, &header.to_string_lossy())?];
        let through = functions.keys().filter_map(|name| declared.found_through.get(name));
        for other in BTreeSet::from_iter(through) {
            candidates.push(settings_for_header(self.workspace, other)?);
        }
        Ok(candidates.iter().find(|own| declares_all(own)).unwrap_or(&candidates[1]).clone())
    }

    fn sources_outside_library(&self, family: &Family, project: &Project) -> Vec<PathBuf> {
        let index = self.others.get_or_init(|| {
            let all = RepositoryFiles::of(&project.root);
            let sources = all.library("c").map(|path| project.root.join(path));
            Index::new(sources.filter(|path| !project.library.files.contains(path)).collect())
        });
        defining_sources(family, index)
    }
}

/// Gives those sources of `index` that seem to define a member of the family.
fn defining_sources(family: &Family, index: &Index) -> Vec<PathBuf> {
    let members = family.members.iter().map(|member| &member.prototype.name);
    let found: BTreeSet<usize> = members.flat_map(|name| index.candidates(name)).copied().collect();
    found.into_iter().map(|number| index.files[number].clone()).collect()
}
