//! Register numbers, which differ between servers, from the target's description.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

/// QEMU's description uses a namespace that it does not declare, so XML parsers refuse it.
static PARTS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [r"(?s)<!--.*?-->|<(reg|xi:include)\s([^>]*)>", r#"(\w+)\s*=\s*["']([^"']*)["']"#]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Register {
    pub number: u32,
    pub bytes: usize,
}

#[derive(Default)]
pub struct Registers {
    by_name: HashMap<String, Register>,
    next: u32,
}

impl Registers {
    /// `fetch` gives a file of the description by name.
    pub fn read<E>(mut fetch: impl FnMut(&str) -> Result<String, E>) -> Result<Self, E> {
        let mut registers = Self::default();
        registers.add("target.xml", &mut fetch, 4)?;
        Ok(registers)
    }

    fn add<E>(&mut self, file: &str, fetch: &mut impl FnMut(&str) -> Result<String, E>, depth: u32) -> Result<(), E> {
        let [element, attribute] = &*PARTS;
        for found in element.captures_iter(&fetch(file)?) {
            let inside = found.get(2).map_or("", |inside| inside.as_str());
            let values: HashMap<&str, &str> =
                attribute.captures_iter(inside).map(|pair| pair.extract::<2>().1.into()).collect();
            let number = |name: &str| values.get(name).and_then(|value| value.parse::<u32>().ok());
            if let Some(file) = values.get("href").filter(|_| depth > 0) {
                self.add(file, fetch, depth - 1)?;
            } else if let Some(name) = values.get("name") {
                let bytes = (number("bitsize").unwrap_or(32) as usize / 8).min(64);
                let register = Register { number: number("regnum").unwrap_or(self.next), bytes };
                self.next = register.number.saturating_add(1);
                self.by_name.insert(name.to_lowercase(), register);
            }
        }
        Ok(())
    }

    /// The bytes that `g` gives before this register's. It has the described registers in the order of their numbers.
    pub fn bytes_before(&self, register: Register) -> usize {
        const GENERAL: u32 = 33;
        let described = self.by_name.values().filter(|other| (GENERAL..register.number).contains(&other.number));
        4 * register.number.min(GENERAL) as usize + described.map(|other| other.bytes).sum::<usize>()
    }

    /// A server without a description still has the pc where gdb expects it.
    pub fn get(&self, name: &str) -> Option<Register> {
        self.by_name.get(name).copied().or((name == "pc").then_some(Register { number: 32, bytes: 4 }))
    }
}
