//! Finding and reading crosscheck.toml, or its keys in a Cargo workspace.

use std::path::{Path, PathBuf};

use super::layers::Layers;
use super::tools::Tool;
use super::{Device, KnownFailure, PlatformConfig, Sources, Suppression};
use crate::base::{Diagnostic, Node, Result, SourceFile, Table, files};

const USUAL_PLATFORM: &str = "qemu";
const RESULTS: &str = "target/crosscheck";

#[derive(Debug)]
pub struct Project {
    pub root: PathBuf,
    /// Whether there are settings. Without any, the root is the path that the user gave.
    pub has_settings: bool,
    pub testsets: Vec<PathBuf>,
    /// Where a plain `versions` list runs.
    pub default_devices: Vec<String>,
    pub library: Sources,
    pub known_failures: Vec<KnownFailure>,
    pub suppressions: Vec<Suppression>,
    /// The file that holds the settings, or would.
    pub file: PathBuf,
    python: Option<Tool>,
    default_platform: Option<String>,
    devices: Layers,
    platforms: Layers,
}

impl Project {
    const KEYS: &[&str] = &[
        "format",
        "testsets",
        "platform",
        "python",
        "devices",
        "library",
        "known_failures",
        "suppressions",
        "platforms",
    ];

    /// Walks up from `folder`, which must be absolute.
    pub fn find(folder: &Path) -> Result<Self> {
        for root in folder.ancestors() {
            let own = root.join("crosscheck.toml");
            if own.is_file() {
                return Self::read(root, Some(&Table::parse(&SourceFile::read(&own, root)?)?));
            }
            if let Some((root, table)) = from_cargo(root)? {
                return Self::read(&root, Some(&table));
            }
        }
        Self::read(folder, None)
    }

    fn read(root: &Path, settings: Option<&Table>) -> Result<Self> {
        if let Some(table) = settings {
            table.check_format()?.only(Self::KEYS)?;
        }
        let get = |key: &str| settings.and_then(|table| table.get(key));
        let existing = |node: &Node| {
            let path = node.path()?;
            path.canonicalize().map_err(|error| node.at.error(format!("cannot open {}: {error}", path.display())))
        };
        // TOML lets `devices` be a list or a table, not both. The table then holds the list as `default`.
        let mut definitions = get("devices").and_then(|node| node.map().ok()).cloned();
        let default_devices = match &mut definitions {
            Some(table) => {
                let at = table.entries.iter().position(|entry| entry.key == "default");
                at.map(|at| table.entries.remove(at).node)
            }
            None => get("devices").cloned(),
        };
        let library =
            get("library").map_or(Ok(Sources::default()), |node| Sources::read(node.table(Sources::KEYS)?))?;
        let known_failures = get("known_failures").map(|node| node.each(KnownFailure::read)).transpose()?;
        let mut project = Self {
            root: root.to_owned(),
            has_settings: settings.is_some(),
            testsets: get("testsets").map_or(Ok(vec![root.to_owned()]), |node| node.each(existing))?,
            default_devices: vec!["riscy".to_owned()],
            library,
            known_failures: known_failures.unwrap_or_default(),
            suppressions: get("suppressions").map_or(Ok(Vec::new()), |node| node.each(Suppression::read))?,
            file: settings.map_or(root.join("crosscheck.toml"), |table| root.join(&table.at.file.name)),
            python: get("python").map(|node| Tool::read("Python interpreter", node)).transpose()?,
            default_platform: get("platform").map(Node::string).transpose()?,
            devices: Layers::new("device", "devices", definitions.as_ref())?,
            platforms: Layers::new("platform", "platforms", get("platforms").map(Node::map).transpose()?)?,
        };
        if let Some(list) = default_devices {
            project.default_devices = list.each(|node| project.device_name(node.text()?, &node.at))?;
        }
        if let Some(node) = get("platform") {
            project.platforms.stack(node.text()?).map_err(|error| placed(error, &node.at))?;
        }
        Ok(project)
    }

    /// Adds the flags in the text of `TFLAGS` to the library's.
    pub fn add_flags(&mut self, tflags: &str) -> Result<()> {
        let flags = shlex::split(tflags).ok_or_else(|| Diagnostic::new("TFLAGS has a quote that is not closed"))?;
        self.library.flags.extend(flags);
        Ok(())
    }

    /// Checks that a device which a file names exists.
    pub fn device_name(&self, name: &str, at: &crate::base::Location) -> Result<String> {
        self.devices.stack(name).map(|_| name.to_owned()).map_err(|error| placed(error, at))
    }

    pub fn platform_names(&self) -> Vec<&str> {
        self.platforms.names()
    }

    pub fn platform(&self, name: &str) -> Result<PlatformConfig> {
        let layers = self.platforms.stack(name)?;
        for layer in &layers {
            for entry in layer.table.entries_of("devices")? {
                self.device_name(&entry.key, &entry.key_at)?;
            }
        }
        PlatformConfig::read(name, layers)
    }

    /// The platform of a run: the flag's, else the environment's, else the project's.
    pub fn chosen_platform(&self, flag: Option<&str>) -> Result<PlatformConfig> {
        self.platform(platform_from_outside(flag).as_deref().unwrap_or(self.default_platform()))
    }

    /// Where a run that starts in `folder` would write its reports, also if its settings cannot be read.
    pub fn likely_reports_folder(folder: &Path, platform_flag: Option<&str>) -> PathBuf {
        let settings_in = |root: &Path| {
            let own = files::read_text(&root.join("crosscheck.toml")).ok().map(|text| (text, &[][..]));
            let manifest =
                files::read_text(&root.join("Cargo.toml")).ok().filter(|text| text.contains("metadata.crosscheck"));
            own.or(manifest.map(|text| (text, &["workspace", "metadata", "crosscheck"][..])))
        };
        let found = folder.ancestors().find_map(|root| Some((root, settings_in(root)?)));
        let (root, (text, keys)) = found.unwrap_or((folder, Default::default()));
        let (document, _) = toml::de::DeTable::parse_recoverable(&text);
        let table = keys.iter().try_fold(document.get_ref(), |table, key| table.get(*key)?.get_ref().as_table());
        let own = table.and_then(|table| table.get("platform")?.get_ref().as_str());
        let name = platform_from_outside(platform_flag).unwrap_or_else(|| own.unwrap_or(USUAL_PLATFORM).to_owned());
        root.join(RESULTS).join(name)
    }

    pub fn python(&self) -> Tool {
        let usual = Tool::packaged("Python interpreter", &["python3"], &["python3", "python3-numpy"]);
        match std::env::var_os("CROSSCHECK_PYTHON").filter(|name| !name.is_empty()) {
            Some(name) => Tool { candidates: vec![name.into()], packages: Vec::new(), ..usual },
            None => self.python.clone().map(|named| self.advised(named)).unwrap_or_else(|| {
                let own = self.own_venv().join("bin/python");
                if own.exists() { Tool { candidates: vec![own], ..usual } } else { usual }
            }),
        }
    }

    /// The virtual environment inside the project that `python` belongs to, to judge by its path.
    pub fn venv_of<'t>(&self, python: &'t Tool) -> Option<&'t Path> {
        let bin = python.name().parent().filter(|bin| bin.starts_with(&self.root) && bin.ends_with("bin"))?;
        bin.parent().filter(|folder| *folder != self.root)
    }

    fn advised(&self, python: Tool) -> Tool {
        let advice = self.venv_of(&python).map(|_| "pass --install-tools to make its virtual environment".to_owned());
        Tool { advice, ..python }
    }

    /// Where `--install-tools` makes a virtual environment, if the settings name no interpreter.
    pub fn own_venv(&self) -> PathBuf {
        self.results_folder().join("venv")
    }

    pub fn default_platform(&self) -> &str {
        self.default_platform.as_deref().unwrap_or(USUAL_PLATFORM)
    }

    /// Every device, as `platform` has it.
    pub fn devices(&self, platform: &PlatformConfig) -> Result<Vec<Device>> {
        self.devices.names().into_iter().map(|name| self.device(name, platform)).collect()
    }

    pub fn device(&self, name: &str, platform: &PlatformConfig) -> Result<Device> {
        platform.fit(Device::read(name, &self.devices.stack(name)?, &platform.layers)?)
    }

    /// Where runs write by default, in one folder per platform.
    pub fn results_folder(&self) -> PathBuf {
        self.root.join(RESULTS)
    }

    pub fn cache_folder(&self) -> PathBuf {
        let chosen = std::env::var_os("CROSSCHECK_CACHE").and_then(|path| std::path::absolute(path).ok());
        chosen.unwrap_or_else(|| self.results_folder().join("cache"))
    }
}

/// The platform that the flag names, or else the environment.
fn platform_from_outside(flag: Option<&str>) -> Option<String> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let from_sdk = variable("PULP_CURRENT_CONFIG_ARGS").and_then(|arguments| {
        arguments.split_whitespace().find_map(|word| word.strip_prefix("platform=").map(str::to_owned))
    });
    flag.map(str::to_owned).or(variable("TEST_PLATFORM")).or(from_sdk)
}

fn placed(error: Diagnostic, at: &crate::base::Location) -> Diagnostic {
    Diagnostic { at: error.at.or(Some(at.clone())), ..error }
}

/// `[workspace.metadata.crosscheck]` of the manifest in `folder`, or of the workspace that it belongs to.
fn from_cargo(folder: &Path) -> Result<Option<(PathBuf, Table)>> {
    let path = folder.join("Cargo.toml");
    if !path.is_file() {
        return Ok(None);
    }
    let manifest = Table::parse(&SourceFile::read(&path, folder)?)?;
    let nested = |keys: &[&str]| keys.iter().try_fold(&manifest, |table, key| table.get(key)?.map().ok());
    if let Some(table) = nested(&["workspace", "metadata", "crosscheck"]) {
        return Ok(Some((folder.to_owned(), table.clone())));
    }
    // A workspace above is met by walking on. Only one that lies elsewhere takes Cargo to find.
    if nested(&["package"]).is_none_or(|package| package.get("workspace").is_none()) {
        return Ok(None);
    }
    let metadata = cargo_metadata::MetadataCommand::new().manifest_path(&path).no_deps().exec();
    let root = metadata.map_err(|error| Diagnostic::io("read", &path, error))?.workspace_root;
    if root == folder { Ok(None) } else { from_cargo(root.as_std_path()) }
}
