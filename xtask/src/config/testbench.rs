//! Reads the settings of a platform whose cores are RTL, which Verilator translates and our test bench runs.

use std::path::PathBuf;

use super::layers::{Layer, Layers, flatten, is_built_in};
use super::tools::Tool;
use crate::arch::{Isa, RV32};
use crate::base::{Key, Location, Node, NodeValue, Result, Table};

const MOST_WAIT_STATES: u32 = 1000;
/// Every core that can run the harness has these extensions, whether or not its `march` names them.
const ALWAYS_THERE: [&str; 3] = ["zicsr", "zifencei", "zicntr"];

/// The test bench's memory, and the cores that the test bench can hold.
#[derive(Debug, Clone)]
pub struct Testbench {
    pub wait_states: WaitStates,
    pub models: Vec<RtlModel>,
}

/// The cycles by which the memory delays each answer.
#[derive(Debug, Clone, Copy, Default, Hash)]
pub struct WaitStates {
    pub fetch: u32,
    pub data: u32,
}

/// One core in one configuration.
#[derive(Debug, Clone)]
pub struct RtlModel {
    pub name: String,
    pub at: Location,
    /// The instructions that the core has.
    pub isa: Isa,
    pub wrapper: Wrapper,
    pub rtl: RtlSource,
    /// The files that Verilator reads first, in this order. Each is a path from the folder of the RTL, or a name.
    pub files: Vec<String>,
    /// Verilator looks for modules and included files in these folders, which are relative to that of the RTL.
    pub folders: Vec<String>,
    pub flags: Vec<String>,
}

/// The file with the module `xc_core`.
#[derive(Debug, Clone)]
pub enum Wrapper {
    /// The path is relative to target-configs.
    BuiltIn(PathBuf),
    Own(PathBuf),
}

/// Where the RTL of a model comes from.
#[derive(Debug, Clone)]
pub enum RtlSource {
    Folder { path: PathBuf, at: Location },
    Package(RtlPackage),
}

/// A wheel on PyPI that holds RTL.
#[derive(Debug, Clone, Hash)]
pub struct RtlPackage {
    pub name: String,
    pub version: String,
    pub sha256: String,
    /// The folder of the RTL within the wheel.
    pub folder: String,
}

impl Testbench {
    pub(super) const KEYS: &[&str] = &["ram", "wait_states", "models"];
    /// RAM must end below the page that the test bench keeps for itself.
    pub(super) const OWN_PAGE: u32 = 0xffff_f000;

    /// `table` is merged from `layers`. A model is merged key by key, so a project can change one key of a built-in.
    pub(super) fn read(table: &Table, layers: &[Layer]) -> Result<Self> {
        let tables = Layers::nested("model", "models", layers)?;
        let read_model = |name: &str| RtlModel::read(name, &tables.stack(name)?);
        Ok(Self {
            wait_states: table.or_default("wait_states", WaitStates::read)?,
            models: tables.names().into_iter().map(read_model).collect::<Result<_>>()?,
        })
    }

    pub fn model(&self, name: &str) -> Option<&RtlModel> {
        self.models.iter().find(|model| model.name == name)
    }

    pub fn verilator() -> Tool {
        Tool::packaged("simulator", &["verilator"], &["verilator"])
    }

    /// Verilator comes first, and then the programs that it starts.
    pub(super) fn tools() -> Vec<Tool> {
        let compiler = Tool::packaged("C++ compiler", &["g++"], &["g++"]);
        vec![Self::verilator(), compiler, Tool::packaged("build tool", &["make"], &["make"])]
    }

    /// A key that is equal for two test benches with the same settings, wherever their RTL lies.
    pub(super) fn identity(&self) -> Key {
        let models = self.models.iter().map(|model| (&model.name, &model.files, &model.folders, &model.flags));
        Key::of((self.wait_states, Vec::from_iter(models)))
    }
}

impl WaitStates {
    /// Reads one number for both buses, or a table with a number for each.
    fn read(node: &Node) -> Result<Self> {
        let number = |node: &Node| node.integer_in(0..=MOST_WAIT_STATES);
        if let NodeValue::Table(_) = node.value {
            let table = node.table(&["fetch", "data"])?;
            return Ok(Self { fetch: table.or_default("fetch", number)?, data: table.or_default("data", number)? });
        }
        let both = number(node)?;
        Ok(Self { fetch: both, data: both })
    }
}

impl RtlModel {
    const KEYS: &[&str] = &["extends", "march", "wrapper", "rtl", "package", "files", "folders", "flags"];

    fn read(name: &str, layers: &[Layer]) -> Result<Self> {
        let table = flatten(&layers[0].table, layers[1..].iter().map(|layer| &layer.table));
        table.only(Self::KEYS)?;
        let march = table.require("march")?;
        let Some(isa) = Isa::parse(march.text()?).filter(|isa| *isa.arch == RV32) else {
            return Err(march.at.error("the test bench holds only RV32 cores, so this must start with `rv32`"));
        };
        let wrapper = table.require("wrapper")?;
        Ok(Self {
            name: name.to_owned(),
            at: table.at.clone(),
            isa,
            wrapper: if is_built_in(wrapper) {
                Wrapper::BuiltIn(wrapper.path()?)
            } else {
                Wrapper::Own(wrapper.path()?)
            },
            rtl: RtlSource::read(&table)?,
            files: table.or_default("files", Node::strings)?,
            folders: table.or_default("folders", Node::strings)?,
            flags: table.or_default("flags", Node::strings)?,
        })
    }

    /// Whether the core can run code that is built for `isa`.
    pub(super) fn runs(&self, isa: &Isa) -> bool {
        let is_there = |extension: &String| self.isa.has(extension) || ALWAYS_THERE.contains(&extension.as_str());
        isa.arch == self.isa.arch && isa.extensions.iter().all(is_there)
    }
}

impl RtlSource {
    /// A folder takes the place of a package.
    fn read(table: &Table) -> Result<Self> {
        if let (None, Some(package)) = (table.get("rtl"), table.get("package")) {
            return Ok(Self::Package(RtlPackage::read(package)?));
        }
        let folder =
            table.require("rtl").map_err(|error| error.hint("add `rtl = \"FOLDER\"`, for the core's checkout"))?;
        Ok(Self::Folder { path: folder.path()?, at: folder.at.clone() })
    }
}

impl RtlPackage {
    fn read(node: &Node) -> Result<Self> {
        let table = node.table(&["name", "version", "sha256", "folder"])?;
        // These words go into a file of requirements for pip, and into the name of a folder.
        let word = |key: &str| {
            let node = table.require(key)?;
            let word = node.string()?;
            let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            if !is_plain || !word.starts_with(|c: char| c.is_ascii_alphanumeric()) {
                return Err(node.at.error(format!("a package's `{key}` is made of letters, digits, `-`, `_` and `.`")));
            }
            Ok(word)
        };
        Ok(Self {
            name: word("name")?,
            version: word("version")?,
            sha256: word("sha256")?,
            folder: table.require("folder")?.string()?,
        })
    }
}
