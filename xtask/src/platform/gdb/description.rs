//! Reads the numbers and widths of registers, which differ between servers, from the target's XML description.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::arch::Registers;

// QEMU's description uses a namespace that it does not declare, so XML parsers refuse it.
static ELEMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<!--.*?-->|<(?:reg|xi:include)\s([^>]*)>").expect("the pattern is valid"));
static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(\w+)\s*=\s*["']([^"']*)["']"#).expect("the pattern is valid"));

/// How deep the files of a description may include each other.
const DEEPEST_INCLUDE: u32 = 4;
const WIDEST_REGISTER_BYTES: usize = 64;

/// A register as one server knows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct GdbRegister {
    pub number: u32,
    pub bytes: usize,
}

/// A `<reg>` element.
#[derive(Clone, Copy)]
struct DescribedRegister {
    number: u32,
    bytes: Option<usize>,
}

impl DescribedRegister {
    /// A register without a stated width is as wide as a general register.
    fn resolve(self, layout: &Registers) -> GdbRegister {
        GdbRegister { number: self.number, bytes: self.bytes.unwrap_or(layout.bytes) }
    }
}

/// The registers that a server describes. The default is a server without a description.
#[derive(Default)]
pub struct TargetDescription {
    by_name: HashMap<String, DescribedRegister>,
    /// The number of the next register that states none.
    next_number: u32,
}

impl TargetDescription {
    /// `fetch` gives a file of the description by name.
    pub fn read<E>(mut fetch: impl FnMut(&str) -> Result<String, E>) -> Result<Self, E> {
        let mut description = Self::default();
        description.add_file("target.xml", &mut fetch, 0)?;
        Ok(description)
    }

    fn add_file<E>(
        &mut self,
        file: &str,
        fetch: &mut impl FnMut(&str) -> Result<String, E>,
        depth: u32,
    ) -> Result<(), E> {
        let text = fetch(file)?;
        for element in ELEMENT.captures_iter(&text) {
            // A comment matches too, so that the elements within it do not.
            let Some(inside) = element.get(1) else { continue };
            let attributes = parse_attributes(inside.as_str());
            if depth < DEEPEST_INCLUDE
                && let Some(included) = attributes.get("href")
            {
                self.add_file(included, fetch, depth + 1)?;
            } else if let Some(name) = attributes.get("name") {
                self.add_register(name, &attributes);
            }
        }
        Ok(())
    }

    fn add_register(&mut self, name: &str, attributes: &HashMap<&str, &str>) {
        let integer = |key: &str| attributes.get(key)?.parse::<u32>().ok();
        let number = integer("regnum").unwrap_or(self.next_number);
        let bytes = integer("bitsize").map(|bits| (bits as usize / 8).min(WIDEST_REGISTER_BYTES));
        self.next_number = number.saturating_add(1);
        self.by_name.insert(name.to_lowercase(), DescribedRegister { number, bytes });
    }

    /// A server without a description still has the pc where gdb expects it.
    pub fn find(&self, name: &str, layout: &Registers) -> Option<GdbRegister> {
        match self.by_name.get(name) {
            Some(described) => Some(described.resolve(layout)),
            None if name == "pc" => Some(GdbRegister { number: layout.pc as u32, bytes: layout.bytes }),
            None => None,
        }
    }

    /// The number of bytes before this register's in the reply to `g`. That reply has the general registers, and then
    /// the other described registers in the order of their numbers.
    pub fn bytes_before(&self, register: GdbRegister, layout: &Registers) -> usize {
        let general_count = layout.count() as u32;
        let mut bytes = layout.bytes * register.number.min(general_count) as usize;
        for other in self.by_name.values() {
            if (general_count..register.number).contains(&other.number) {
                bytes += other.resolve(layout).bytes;
            }
        }
        bytes
    }
}

fn parse_attributes(text: &str) -> HashMap<&str, &str> {
    let mut attributes = HashMap::new();
    for found in ATTRIBUTE.captures_iter(text) {
        let (_, [key, value]) = found.extract();
        attributes.insert(key, value);
    }
    attributes
}
