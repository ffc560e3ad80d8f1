//! A testset with `kind = "isa"`. Each of its `[[cases]]` runs a few instructions from a start state to an end state.

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::Value;

use super::isa_state::{Moment, WrittenState};
use super::variables::Variables;
use super::versions::{read_devices, read_requires};
use crate::arch::{Arch, RV32};
use crate::base::{Node, Result, Table};
use crate::config::Feature;
use crate::input::headers::Constants;
use crate::input::testset::expression::Template;
use crate::input::testset::language::USUAL_WIDTH;
use crate::input::testset::names::Names;
use crate::input::testset::scope::{Scope, config_value};
use crate::input::testset::{Axis, Context, TestsetInfo, Variant};
use crate::spec::Point;
use crate::spec::stepped::{CODE_AT, DATA_AT, Instructions, Register};

/// The keys that both the file and a case may have. A case's own key replaces the file's.
const VARIABLE_KEYS: &[&str] = &["sweep", "derive", "trials"];
const FILE_KEYS: &[&str] = &["format", "kind", "devices", "requires", "cases"];
const CASE_KEYS: &[&str] = &["name", "asm", "start", "end", "requires"];

pub struct IsaTestset {
    pub info: Arc<TestsetInfo>,
    config: Value,
    /// The architecture of each of the testset's devices, by the device's name.
    archs: HashMap<String, &'static Arch>,
    /// The `[[cases]]` by name. A name takes the place of the function in a [`Variant`].
    cases: HashMap<String, WrittenCase>,
}

struct WrittenCase {
    variables: Variables,
    requires: Vec<Feature>,
    asm: Template,
    start: WrittenState,
    end: Option<WrittenState>,
}

/// The width of the registers is a constant, so that a variable may have its name.
fn constants_of(arch: &Arch) -> Arc<Constants> {
    Arc::new(Constants::from([("xlen".to_owned(), arch.xlen().into())]))
}

impl WrittenCase {
    fn read(node: &Node, file: &Table, context: &Context<'_>) -> Result<Self> {
        let mut table = file.clone();
        table.entries.retain(|entry| VARIABLE_KEYS.contains(&entry.key.as_str()));
        table.overlay(node.table(&[CASE_KEYS, VARIABLE_KEYS].concat())?);
        let mut names = Names::new(context.config, &["device", "config", "code", "data"]);
        names.constants = constants_of(&RV32);
        Ok(Self {
            variables: Variables::read(&table, &mut names)?,
            requires: read_requires(&table)?,
            asm: Template::read(table.require("asm")?, &names)?,
            start: table.or_default("start", |node| WrittenState::read(node, &names, Moment::Start))?,
            end: table.optional("end", |node| WrittenState::read(node, &names, Moment::End))?,
        })
    }
}

impl IsaTestset {
    pub fn read(id: &str, table: &Table, context: &Context<'_>) -> Result<Self> {
        table.only(&[FILE_KEYS, VARIABLE_KEYS].concat())?;
        let listed_devices = read_devices(table, context.project)?;

        let mut cases = HashMap::new();
        let mut names_in_order = Vec::new();
        for node in table.require("cases")?.list()? {
            let case = WrittenCase::read(node, table, context)?;
            let name_node = node.map()?.require("name")?;
            let name = name_node.text()?;
            if name.is_empty() || name.contains([':', '\n']) || cases.contains_key(name) {
                return Err(name_node.at.error("each case needs a name of its own, without a colon"));
            }
            cases.insert(name.to_owned(), case);
            names_in_order.push(name);
        }

        let mut variants = Vec::new();
        for device in listed_devices.as_ref().unwrap_or(&context.project.default_devices) {
            for &name in &names_in_order {
                variants.push(Variant { device: device.clone(), version: String::new(), function: name.to_owned() });
            }
        }
        let archs = variants.iter().map(|variant| (variant.device.clone(), context.device_of(variant).arch)).collect();
        let info = TestsetInfo {
            id: id.to_owned(),
            at: table.require("kind")?.at.clone(),
            sources: Arc::default(),
            requires: read_requires(table)?,
            variants,
        };
        Ok(Self { info: Arc::new(info), config: config_value(context.config), archs, cases })
    }

    fn given_scope(&self, variant: &Variant) -> Arc<Scope> {
        let arch = self.archs[&variant.device];
        let bindings = vec![
            ("device".into(), variant.device.as_str().into()),
            ("config".into(), self.config.clone()),
            (USUAL_WIDTH.into(), arch.xlen().into()),
        ];
        Scope::new(bindings).with_constants(&constants_of(arch))
    }

    pub fn axes(&self, variant: &Variant) -> Result<Vec<Axis>> {
        self.cases[&variant.function].variables.axes(&self.given_scope(variant))
    }

    /// What one of the testset's tests needs of the device and the platform.
    pub fn requires(&self, variant: &Variant) -> Vec<Feature> {
        [&self.info.requires[..], &self.cases[&variant.function].requires].concat()
    }

    /// `ram` is the address at which the platform's RAM starts.
    pub fn resolve(&self, variant: &Variant, point: &Point, ram: u32) -> Result<Instructions> {
        let case = &self.cases[&variant.function];
        let code_address = ram + CODE_AT;
        let data_address = ram + DATA_AT;
        let addresses = vec![("code".into(), code_address.into()), ("data".into(), data_address.into())];
        let test_values = case.variables.of_test(&self.given_scope(variant).with(addresses))?;
        let scope = case.variables.of_case(&test_values, point)?.scope;

        let xlen = self.archs[&variant.device].xlen();
        let start = case.start.resolve(&scope, xlen)?;
        let end = case.end.as_ref().map(|end| end.resolve(&scope, xlen)).transpose()?;
        let first_pc = start.registers.get(&Register::Pc).copied().unwrap_or(code_address.into());
        if let Some(end) = &end
            && end.trap.is_none()
            && end.registers.get(&Register::Pc) == Some(&first_pc)
        {
            let error = case.asm.at.error("this case ends where it starts, so no instruction would run");
            return Err(error.hint("a run stops as soon as it is at `end.pc`"));
        }
        Ok(Instructions { asm: case.asm.render(&scope)?, at: case.asm.at.clone(), start, end })
    }
}
