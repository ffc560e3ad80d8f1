//! [`Inputs`] are what a cached result depends on: everything that its tool read, or looked for and did not find.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files;

const SYSTEM_FOLDERS: [&str; 4] = ["/usr", "/lib", "/lib64", "/opt"];

/// The inputs of one compilation, link or Python result. All paths are absolute.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Inputs {
    /// These files were opened or asked about by their whole path. They need not exist.
    pub files: Vec<PathBuf>,
    pub searches: Vec<Search>,
    /// The names in these folders were listed.
    pub listings: Vec<PathBuf>,
    /// These environment variables were read.
    pub variables: Vec<String>,
}

/// A search path. Each of the names may have been looked for in each of the folders.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Search {
    pub folders: Vec<PathBuf>,
    pub names: Vec<PathBuf>,
}

impl Inputs {
    /// The files that belong to neither the system nor an installed package. `root` is the project's root.
    pub fn users_files<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.files.iter().filter(move |file| is_users_file(file, root))
    }

    /// Whether writing, making or removing `changed` can alter the result.
    pub fn depend_on(&self, changed: &Path) -> bool {
        let is_changed = |file: &PathBuf| file.file_name() == changed.file_name() && files::join(file, "") == changed;
        let is_read = self.files.iter().any(is_changed);
        let is_listed = self.listings.iter().any(|folder| changed.parent() == Some(&files::join(folder, "")));
        is_read || is_listed || self.searches.iter().any(|search| search.may_find(changed))
    }
}

fn is_users_file(file: &Path, root: &Path) -> bool {
    let is_installed = file.iter().any(|part| part == "site-packages" || part == "dist-packages");
    let is_in_system = SYSTEM_FOLDERS.iter().any(|folder| file.starts_with(folder));
    !is_installed && (file.starts_with(root) || !is_in_system)
}

impl Search {
    /// The search by which a compiler found the `included` files, given the `folders` of its include path.
    ///
    /// No compiler says where it looked in vain. But it writes a file's path as a folder followed by the name in the
    /// `#include`, and that folder is on the include path or holds the including file.
    pub fn for_included(included: &[PathBuf], folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut folders: BTreeSet<PathBuf> = folders.into_iter().collect();
        folders.extend(included.iter().filter_map(|file| file.parent()).map(Path::to_owned));
        let mut names = BTreeSet::new();
        for file in included {
            names.extend(folders.iter().filter_map(|folder| file.strip_prefix(folder).ok()).map(Path::to_owned));
        }
        Self { folders: folders.into_iter().collect(), names: names.into_iter().collect() }
    }

    fn may_find(&self, path: &Path) -> bool {
        let mut names = self.names.iter().filter(|name| name.file_name() == path.file_name());
        names.any(|name| self.folders.iter().any(|folder| files::join(folder, name) == path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_may_be_hidden_from_any_folder_that_is_searched() {
        let included = ["/p/inc/dsp/k.h", "/p/inc/config.h", "/p/inc/../common.h"].map(PathBuf::from);
        let search = Search::for_included(&included, ["/p/first/sub", "/p/inc"].map(PathBuf::from));
        let inputs = Inputs { searches: vec![search], ..Inputs::default() };
        for hiding in ["/p/inc/dsp/config.h", "/p/first/sub/dsp/k.h", "/p/first/common.h"] {
            assert!(inputs.depend_on(Path::new(hiding)), "{hiding}");
        }
        assert!(!inputs.depend_on(Path::new("/p/other/config.h")));
    }
}
