//! A [`Project`] holds the top level of the settings, and gives the devices and platforms that they define.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discovery::{SETTINGS_FILE, find_settings, guess_settings};
use super::layers::Layers;
use super::tools::Tool;
use super::{CornerSettings, Device, KnownFailure, PlatformConfig, Sources, Suppression};
use crate::base::{Diagnostic, Location, Node, Result, SourceFile, Table};

const USUAL_PLATFORM: &str = "qemu";
const USUAL_DEVICE: &str = "riscy";
const RESULTS: &str = "target/crosscheck";

/// A repository's settings. A device or a platform is checked only when it is asked for.
#[derive(Debug)]
pub struct Project {
    pub root: PathBuf,
    /// Whether there are settings. Without any, the root is the path that the user gave.
    pub has_settings: bool,
    pub testsets: Vec<PathBuf>,
    /// The devices that a plain `versions` list runs on.
    pub default_devices: Vec<String>,
    pub library: Sources,
    pub known_failures: Vec<KnownFailure>,
    pub suppressions: Vec<Suppression>,
    pub corners: CornerSettings,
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

    /// Reads the settings in `folder` or above it. `folder` must be absolute.
    pub fn find(folder: &Path) -> Result<Self> {
        match find_settings(folder)? {
            Some(settings) => Self::read(&settings.root, &settings.table),
            None => Self::without_settings(folder),
        }
    }

    fn without_settings(root: &Path) -> Result<Self> {
        let file = SourceFile { name: SETTINGS_FILE.to_owned(), folder: root.to_owned(), text: String::new() };
        let project = Self::read(root, &Table::parse(&Arc::new(file))?)?;
        Ok(Self { has_settings: false, ..project })
    }

    pub(super) fn read(root: &Path, table: &Table) -> Result<Self> {
        table.check_format()?.only(&[Self::KEYS, CornerSettings::KEYS].concat())?;
        let devices = DevicesKey::read(table);
        let mut project = Self {
            root: root.to_owned(),
            has_settings: true,
            library: table.or_default("library", Sources::read_library)?,
            known_failures: table.or_default("known_failures", |node| node.each(KnownFailure::read))?,
            testsets: table.optional("testsets", |node| node.each(existing_path))?.unwrap_or(vec![root.to_owned()]),
            default_devices: vec![USUAL_DEVICE.to_owned()],
            suppressions: table.or_default("suppressions", |node| node.each(Suppression::read))?,
            corners: CornerSettings::read(table)?,
            file: root.join(&table.at.file.name),
            python: table.optional("python", |node| Tool::read("Python interpreter", node))?,
            default_platform: table.optional("platform", Node::string)?,
            devices: Layers::new("device", "devices", devices.definitions.as_ref())?,
            platforms: Layers::new("platform", "platforms", table.optional("platforms", Node::map)?)?,
        };
        if let Some(list) = devices.default_list {
            project.default_devices = list.each(|node| project.device_name(node.text()?, &node.at))?;
        }
        if let Some(node) = table.get("platform") {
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
    pub fn device_name(&self, name: &str, at: &Location) -> Result<String> {
        self.devices.stack(name).map_err(|error| placed(error, at))?;
        Ok(name.to_owned())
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
        let guess = guess_settings(folder);
        let platform = platform_from_outside(platform_flag).or(guess.platform);
        guess.root.join(RESULTS).join(platform.as_deref().unwrap_or(USUAL_PLATFORM))
    }

    /// The interpreter that the environment names, else the settings', else our virtual environment's, else the system's.
    pub fn python(&self) -> Tool {
        let usual = Tool::packaged("Python interpreter", &["python3"], &["python3", "python3-numpy"]);
        if let Some(name) = std::env::var_os("CROSSCHECK_PYTHON").filter(|name| !name.is_empty()) {
            return Tool { candidates: vec![name.into()], packages: Vec::new(), ..usual };
        }
        if let Some(named) = &self.python {
            return self.with_venv_advice(named.clone());
        }
        let own = self.own_venv().join("bin/python");
        if own.exists() { Tool { candidates: vec![own], ..usual } } else { usual }
    }

    /// The virtual environment inside the project that `python` belongs to, to judge by its path.
    pub fn venv_of<'t>(&self, python: &'t Tool) -> Option<&'t Path> {
        let bin = python.name().parent().filter(|bin| bin.starts_with(&self.root) && bin.ends_with("bin"))?;
        bin.parent().filter(|folder| *folder != self.root)
    }

    fn with_venv_advice(&self, mut python: Tool) -> Tool {
        if self.venv_of(&python).is_some() {
            python.advice = Some("pass --install-tools to make its virtual environment".to_owned());
        }
        python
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
        let layers = self.devices.stack(name)?;
        platform.fit(Device::read(name, &layers, &platform.layers)?)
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

/// The value of the key `devices`. TOML lets that be a list or a table, not both, so a table holds the list as `default`.
struct DevicesKey {
    default_list: Option<Node>,
    definitions: Option<Table>,
}

impl DevicesKey {
    fn read(settings: &Table) -> Self {
        let node = settings.get("devices");
        let Some(Ok(table)) = node.map(Node::map) else {
            return Self { default_list: node.cloned(), definitions: None };
        };
        let mut definitions = table.clone();
        definitions.entries.retain(|entry| entry.key != "default");
        Self { default_list: table.get("default").cloned(), definitions: Some(definitions) }
    }
}

fn existing_path(node: &Node) -> Result<PathBuf> {
    let path = node.path()?;
    path.canonicalize().map_err(|error| node.at.error(format!("cannot open {}: {error}", path.display())))
}

/// The platform that the flag names, or else the environment.
fn platform_from_outside(flag: Option<&str>) -> Option<String> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(name) = flag.map(str::to_owned).or(variable("TEST_PLATFORM")) {
        return Some(name);
    }
    let sdk_arguments = variable("PULP_CURRENT_CONFIG_ARGS")?;
    let name = sdk_arguments.split_whitespace().find_map(|word| word.strip_prefix("platform="))?;
    Some(name.to_owned())
}

/// Points `error` to `at`, unless the error has a place already.
fn placed(error: Diagnostic, at: &Location) -> Diagnostic {
    Diagnostic { at: error.at.or(Some(at.clone())), ..error }
}
