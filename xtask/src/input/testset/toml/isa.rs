//! `kind = "isa"`

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Serde;

use super::variables::Variables;
use super::versions::read_requires;
use crate::base::{Location, Node, NodeValue, Result, Table};
use crate::config::Feature;
use crate::input::testset::expression::{Expression, Names, Scope, Template};
use crate::input::testset::{Axis, Context, TestsetInfo, Variant};
use crate::spec::stepped::{CODE_AT, DATA_AT, DATA_BYTES, Instructions, NamedState, Register, TRAPS};
use crate::spec::{Number, Point};

pub struct IsaTestset {
    pub info: Arc<TestsetInfo>,
    config: Value,
    cases: HashMap<String, WrittenCase>,
}

struct WrittenCase {
    variables: Variables,
    requires: Vec<Feature>,
    asm: Template,
    start: WrittenState,
    end: Option<WrittenState>,
}

#[derive(Default)]
struct WrittenState {
    registers: Vec<(Register, Expression)>,
    memory: Vec<(usize, Location, Contents)>,
    trap: Option<u32>,
}

enum Contents {
    Hex(Template),
    Words(Vec<Expression>),
}

impl WrittenState {
    fn read(node: &Node, names: &Names, is_end: bool) -> Result<Self> {
        let mut state = Self::default();
        for entry in &node.map()?.entries {
            match (entry.key.as_str(), Register::named(&entry.key)) {
                ("trap", _) if is_end => {
                    let is_number = matches!(entry.node.value, NodeValue::Integer(_));
                    state.trap =
                        Some(if is_number { entry.node.integer()? } else { entry.node.choice("trap", TRAPS)? });
                }
                ("memory", _) => {
                    for piece in &entry.node.map()?.entries {
                        let offset = piece
                            .key
                            .strip_prefix("0x")
                            .map_or(piece.key.parse(), |digits| usize::from_str_radix(digits, 16));
                        let contents = match &piece.node.value {
                            NodeValue::List(_) => {
                                Contents::Words(piece.node.each(|word| Expression::read(word, names))?)
                            }
                            _ => Contents::Hex(Template::read(&piece.node, names)?),
                        };
                        let offset = offset.map_err(|_| piece.key_at.error("expected an offset into `data`"))?;
                        state.memory.push((offset, piece.node.at.clone(), contents));
                    }
                }
                (_, Some(register)) if state.registers.iter().any(|(known, _)| *known == register) => {
                    return Err(entry.key_at.error(format!("{register} is named twice")));
                }
                (_, Some(register)) => state.registers.push((register, Expression::read(&entry.node, names)?)),
                (name, None) => {
                    let known = ["x0 to x31", "f0 to f31", "their ABI names", "pc", "fflags", "frm", "memory", "trap"];
                    let known = &known[..known.len() - usize::from(!is_end)];
                    return Err(entry.key_at.error(format!("unknown register `{name}`")).suggest(name, known));
                }
            }
        }
        Ok(state)
    }

    fn resolve(&self, scope: &Arc<Scope>) -> Result<NamedState> {
        let word = |written: &Expression, takes_floats: bool| match written.number(scope)? {
            Number::Float(value) if takes_floats => Ok((value as f32).to_bits()),
            number => (number.whole().filter(|whole| (-1 << 31..1 << 32).contains(whole)).map(|whole| whole as u32))
                .ok_or_else(|| {
                    written.at.error(format!("{number} does not fit 32 bits")).hint("`wrap(…)` keeps the lowest 32")
                }),
        };
        let mut state = NamedState { trap: self.trap, ..NamedState::default() };
        for (register, written) in &self.registers {
            let value = word(written, matches!(register, Register::F(_)))?;
            let most = match register {
                Register::X(0) => 0,
                Register::Fflags => 31,
                Register::Frm => 7,
                _ => u32::MAX,
            };
            if value > most {
                return Err(written.at.error(format!("{register} cannot hold {value}")));
            }
            state.registers.insert(*register, value);
        }
        for (offset, at, contents) in &self.memory {
            let bytes = match contents {
                Contents::Words(words) => {
                    words.iter().map(|one| word(one, true).map(u32::to_le_bytes)).collect::<Result<Vec<_>>>()?.concat()
                }
                Contents::Hex(digits) => hex::decode(digits.render(scope)?.split_whitespace().collect::<String>())
                    .map_err(|_| at.error("expected bytes in hexadecimal, such as \"00 1f\""))?,
            };
            if offset.saturating_add(bytes.len()) > DATA_BYTES {
                return Err(at.error(format!("this lies past the limit of {DATA_BYTES} bytes of data")));
            }
            for (offset, byte) in (*offset..).zip(bytes) {
                if let Some(other) = state.memory.insert(offset, byte).filter(|other| *other != byte) {
                    return Err(at.error(format!("data[{offset}] is named twice, as {other:02x} and as {byte:02x}")));
                }
            }
        }
        Ok(state)
    }
}

impl IsaTestset {
    pub fn read(id: &str, table: &Table, context: &Context<'_>) -> Result<Self> {
        table.only(&["format", "kind", "devices", "requires", "cases", "sweep", "derive", "trials"])?;
        let (project, config) = (context.project, Value::from(Serde(context.config.nested())));
        let devices =
            table.optional("devices", |list| list.each(|node| project.device_name(node.text()?, &node.at)))?;
        let (mut cases, mut order) = (HashMap::new(), Vec::new());
        for node in table.require("cases")?.list()? {
            // A case's own sweeps replace the file's.
            let mut case = table.clone();
            case.entries.retain(|entry| ["sweep", "derive", "trials"].contains(&entry.key.as_str()));
            case.overlay(node.table(&["name", "asm", "start", "end", "requires", "sweep", "derive", "trials"])?);
            let mut names = Names::new(context.config).and(&["device", "config", "code", "data"]);
            let written = WrittenCase {
                variables: Variables::read(&case, &mut names)?,
                requires: read_requires(&case)?,
                asm: Template::read(case.require("asm")?, &names)?,
                start: case.or_default("start", |node| WrittenState::read(node, &names, false))?,
                end: case.optional("end", |node| WrittenState::read(node, &names, true))?,
            };
            let name = case.require("name")?;
            if name.text()?.is_empty()
                || name.text()?.contains([':', '\n'])
                || cases.insert(name.string()?, written).is_some()
            {
                return Err(name.at.error("each case needs a name of its own, without a colon"));
            }
            order.push(name.string()?);
        }
        let on = |device: &String| {
            order
                .iter()
                .map(|name| Variant { device: device.clone(), version: String::new(), function: name.clone() })
                .collect::<Vec<_>>()
        };
        let variants = devices.as_ref().unwrap_or(&project.default_devices).iter().flat_map(on).collect();
        let (at, requires) = (table.require("kind")?.at.clone(), read_requires(table)?);
        Ok(Self {
            info: Arc::new(TestsetInfo { id: id.to_owned(), at, sources: Arc::default(), requires, variants }),
            config,
            cases,
        })
    }

    fn scope(&self, variant: &Variant) -> Arc<Scope> {
        Scope::new(vec![("device".into(), variant.device.as_str().into()), ("config".into(), self.config.clone())])
    }

    pub fn axes(&self, variant: &Variant) -> Result<Vec<Axis>> {
        self.cases[&variant.function].variables.axes(&self.scope(variant))
    }

    /// What one of its tests needs of the device and the platform.
    pub fn requires(&self, variant: &Variant) -> Vec<Feature> {
        [&self.info.requires[..], &self.cases[&variant.function].requires].concat()
    }

    /// `ram` is where the platform's RAM starts.
    pub fn resolve(&self, variant: &Variant, point: &Point, ram: u32) -> Result<Instructions> {
        let case = &self.cases[&variant.function];
        let addresses = vec![("code".into(), (ram + CODE_AT).into()), ("data".into(), (ram + DATA_AT).into())];
        let (scope, _) = case.variables.at(&case.variables.fix(&self.scope(variant).with(addresses))?, point)?;
        let (start, end) = (case.start.resolve(&scope)?, case.end.as_ref().map(|end| end.resolve(&scope)).transpose()?);
        let (at, first) = (case.asm.at.clone(), start.registers.get(&Register::Pc).copied().unwrap_or(ram + CODE_AT));
        if end.as_ref().is_some_and(|end| end.trap.is_none() && end.registers.get(&Register::Pc) == Some(&first)) {
            return Err((at.error("this case ends where it starts, so no instruction would run"))
                .hint("a run stops as soon as it is at `end.pc`"));
        }
        Ok(Instructions { asm: case.asm.render(&scope)?, at, start, end })
    }
}
