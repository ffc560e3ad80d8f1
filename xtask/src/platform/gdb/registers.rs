//! The remote protocol's commands for registers: `p` and `P` for one register, `g` and `G` for all at once.
//!
//! Values are the lowest 64 bits of a register, however wide it is.

use std::ops::Range;

use super::error::{GdbError, Result, is_error_reply};
use super::{GdbClient, GdbRegister};
use crate::arch::Registers;

const VALUE_BYTES: usize = size_of::<u64>();
/// The number of `mcause` among the CSRs.
const MCAUSE_CSR: u32 = 0x342;

/// Reads and writes the registers of a halted core. [`GdbClient::registers`] makes one.
pub struct RegisterAccess<'a> {
    client: &'a mut GdbClient,
    layout: &'static Registers,
}

impl<'a> RegisterAccess<'a> {
    pub(super) fn new(client: &'a mut GdbClient, layout: &'static Registers) -> Self {
        Self { client, layout }
    }

    /// The first of `names` that the server describes. OpenOCD drops the connection when asked for a register that
    /// it does not have.
    pub fn find(&self, names: &[&str]) -> Result<GdbRegister> {
        let found = names.iter().find_map(|name| self.client.description.find(name, self.layout));
        found.ok_or_else(|| GdbError::refused(format!("describe the register {}", names[0]), b""))
    }

    /// Finds a CSR by its name, or else by its number. Servers number CSRs in a row, and QEMU 7.2 leaves those
    /// of the FPU out of its description.
    pub fn find_csr(&self, name: &str, csr_number: u32) -> Result<GdbRegister> {
        if let Ok(register) = self.find(&[name]) {
            return Ok(register);
        }
        let mcause = self.find(&["mcause"])?;
        Ok(GdbRegister { number: (mcause.number + csr_number).saturating_sub(MCAUSE_CSR), bytes: self.layout.bytes })
    }

    pub fn pc(&mut self) -> Result<u32> {
        let pc = self.find(&["pc"])?;
        Ok(self.read(&[pc])?[0] as u32)
    }

    pub fn set_pc(&mut self, value: u32) -> Result<()> {
        let pc = self.find(&["pc"])?;
        self.write(&[(pc, value.into())])
    }

    pub fn read(&mut self, registers: &[GdbRegister]) -> Result<Vec<u64>> {
        let requests: Vec<String> = registers.iter().map(|register| format!("p{:x}", register.number)).collect();
        let mut replies = self.client.connection.ask_all(&requests)?;
        if lacks_command(&replies) {
            let all = self.client.connection.ask("g")?;
            replies.clear();
            for register in registers {
                replies.push(all[self.place_among_all(*register, &all)?].to_vec());
            }
        }
        let value = |reply: &Vec<u8>| parse_value(reply).ok_or_else(|| GdbError::refused("read a register", reply));
        replies.iter().map(value).collect()
    }

    /// A narrower register takes the low end of its value. A wider one is filled with ones, as a float in it must be.
    pub fn write(&mut self, values: &[(GdbRegister, u64)]) -> Result<()> {
        let mut requests = Vec::new();
        for &(register, value) in values {
            requests.push(format!("P{:x}={}", register.number, digits_with_ones(register, value)));
        }
        let replies = self.client.connection.ask_all(&requests)?;
        if lacks_command(&replies) {
            return self.write_among_all(values);
        }
        match replies.iter().find(|reply| *reply != b"OK") {
            Some(refusal) => Err(GdbError::refused("set a register", refusal)),
            None => Ok(()),
        }
    }

    /// Changes some registers by reading all and writing all back, for a server without `P`.
    fn write_among_all(&mut self, values: &[(GdbRegister, u64)]) -> Result<()> {
        let mut all = self.client.connection.ask("g")?;
        for &(register, value) in values {
            let place = self.place_among_all(register, &all)?;
            all.splice(place, digits_with_ones(register, value).into_bytes());
        }
        let all = writable_digits(&all);
        self.client.digits_after_pc = all.get(self.general_digits()..).map(str::to_owned);
        self.write_all(&all)
    }

    /// Where a register's digits stand in `all`, which is the reply to `g`.
    fn place_among_all(&self, register: GdbRegister, all: &[u8]) -> Result<Range<usize>> {
        if is_error_reply(all) {
            return Err(GdbError::refused("read the registers", all));
        }
        let start = 2 * self.client.description.bytes_before(register, self.layout);
        let end = start + 2 * register.bytes;
        if end > all.len() {
            let number = register.number;
            let request = format!("reach register {number}, since it lacks `p` or `P` and leaves it out of `g`");
            return Err(GdbError::refused(request, b""));
        }
        Ok(start..end)
    }

    /// The number of hex digits that the general registers and the pc take in `g` and `G`.
    fn general_digits(&self) -> usize {
        2 * self.layout.bytes * self.layout.count()
    }

    /// The general registers and the pc, by their numbers.
    pub fn general(&mut self) -> Result<Vec<u64>> {
        let reply = self.client.connection.ask("g")?;
        let refused = || GdbError::refused(format!("read {} registers", self.layout.count()), &reply);
        let (general, rest) = reply.split_at_checked(self.general_digits()).ok_or_else(refused)?;
        let values: Option<Vec<u64>> = general.chunks(2 * self.layout.bytes).map(parse_value).collect();
        let values = values.ok_or_else(refused)?;
        self.client.digits_after_pc = Some(writable_digits(rest));
        Ok(values)
    }

    /// Sets the general registers and the pc.
    pub fn set_general(&mut self, values: &[u64]) -> Result<()> {
        if self.client.digits_after_pc.is_none() {
            self.general()?;
        }
        let mut bytes = vec![0; values.len() * self.layout.bytes];
        for (register, value) in bytes.chunks_mut(self.layout.bytes).zip(values) {
            register.copy_from_slice(&value.to_le_bytes()[..self.layout.bytes]);
        }
        let digits = hex::encode(bytes) + self.client.digits_after_pc.as_deref().unwrap_or("");
        self.write_all(&digits)
    }

    fn write_all(&mut self, digits: &str) -> Result<()> {
        let reply = self.client.connection.ask(&format!("G{digits}"))?;
        if reply == b"OK" { Ok(()) } else { Err(GdbError::refused("set the registers", &reply)) }
    }
}

/// A server gives an empty reply to a command that it does not know.
fn lacks_command(replies: &[Vec<u8>]) -> bool {
    replies.iter().any(Vec::is_empty)
}

fn parse_value(digits: &[u8]) -> Option<u64> {
    let mut bytes = hex::decode(digits).ok().filter(|bytes| bytes.len() >= size_of::<u32>())?;
    bytes.resize(VALUE_BYTES, 0);
    Some(u64::from_le_bytes(*bytes.first_chunk()?))
}

fn digits_with_ones(register: GdbRegister, value: u64) -> String {
    let mut bytes = value.to_le_bytes().to_vec();
    bytes.resize(register.bytes, 0xff);
    hex::encode(bytes)
}

/// The reply to `g` has `x` for the digits of a register that is not available, and `G` does not take those.
fn writable_digits(reply: &[u8]) -> String {
    String::from_utf8_lossy(reply).replace('x', "0")
}
