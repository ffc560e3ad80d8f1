//! The commands of the gdb remote protocol, with a second way for those that some servers lack.

use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use super::connection::{Connection, GdbError, Result};
use super::registers::{Register, Registers};
use crate::base::text;

/// Memory moves in pieces of at most this many bytes.
const PIECE: usize = 1024;
/// probe-rs refuses a `qSupported` without features.
const GREETING: &str = "qSupported:swbreak+;hwbreak+";
/// The hex digits of x0 to x31 and the pc.
const GENERAL_DIGITS: usize = 33 * 8;

pub struct Client {
    connection: Connection,
    piece: usize,
    registers: Registers,
    /// What `g` gives after the pc, which `G` needs back.
    beyond_general: Option<String>,
    /// The addresses of the breakpoints that had to be set in hardware.
    hardware_breakpoints: Vec<u32>,
}

fn refused(what: impl Into<String>, reply: &[u8]) -> GdbError {
    let words = reply.strip_prefix(b"E.").unwrap_or(reply);
    GdbError::Refused(what.into(), text::printable(&String::from_utf8_lossy(&words[..words.len().min(200)])))
}

/// An error is `E` with two digits, or `E.` with words.
fn is_error(reply: &[u8]) -> bool {
    matches!(reply, [b'E', _, _] | [b'E', b'.', ..])
}

fn is_stop(packet: &[u8]) -> bool {
    matches!(packet, [b'S' | b'T', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit())
}

impl Client {
    pub fn dial(address: &str, patience: Duration) -> io::Result<TcpStream> {
        let mut attempts = address.to_socket_addrs()?.map(|address| TcpStream::connect_timeout(&address, patience));
        attempts
            .try_fold(io::ErrorKind::NotFound.into(), |_, attempt| attempt.map_or_else(Ok, Err))
            .map_or_else(Ok, Err)
    }

    /// Leaves the target halted.
    pub fn greet(stream: TcpStream, patience: Duration) -> Result<Self> {
        let mut client = Self {
            connection: Connection::new(stream, patience)?,
            piece: PIECE,
            registers: Registers::default(),
            beyond_general: None,
            hardware_breakpoints: Vec::new(),
        };
        let mut features = client.ask(GREETING)?;
        // QEMU reports a stop when a connection halts it.
        if is_stop(&features) {
            features = client.connection.reply()?;
        }
        let features = String::from_utf8_lossy(&features).into_owned();
        let size = features
            .split(';')
            .find_map(|feature| usize::from_str_radix(feature.strip_prefix("PacketSize=")?, 16).ok());
        client.piece = size.map_or(128, |size| (size.saturating_sub(32) / 8 * 4).clamp(16, PIECE));
        if features.contains("QStartNoAckMode+") {
            client.connection.acknowledges = client.ask("QStartNoAckMode")? != b"OK";
        }
        client.ask("?")?;
        // Until this has been read, QEMU refuses `p` and `P`.
        if features.contains("qXfer:features:read+") {
            client.registers = Registers::read(|file| client.description(file))?;
        }
        Ok(client)
    }

    fn description(&mut self, file: &str) -> Result<String> {
        let mut text = Vec::new();
        loop {
            let reply = self.ask(&format!("qXfer:features:read:{file}:{:x},{:x}", text.len(), self.piece * 2))?;
            if !is_error(&reply) {
                text.extend(reply.iter().skip(1));
            }
            if reply.first() != Some(&b'm') || reply.len() == 1 || text.len() > 4 << 20 {
                return Ok(String::from_utf8_lossy(&text).into_owned());
            }
        }
    }

    fn ask(&mut self, payload: &str) -> Result<Vec<u8>> {
        self.connection.ask(payload)
    }

    fn order(&mut self, payload: &str, what: impl FnOnce() -> String) -> Result<()> {
        let reply = self.ask(payload)?;
        if reply == b"OK" { Ok(()) } else { Err(refused(what(), &reply)) }
    }

    pub fn read(&mut self, address: u32, bytes: usize) -> Result<Vec<u8>> {
        let mut data = Vec::with_capacity(bytes);
        while data.len() < bytes {
            let at = address.wrapping_add(data.len() as u32);
            let count = self.piece.min(bytes - data.len());
            let reply = self.ask(&format!("m{at:x},{count:x}"))?;
            // A server may give fewer bytes than it was asked for.
            let piece = hex::decode(&reply).ok().filter(|piece| (1..=count).contains(&piece.len()));
            data.extend(piece.ok_or_else(|| refused(format!("read memory at {at:#x}"), &reply))?);
        }
        Ok(data)
    }

    /// Not with `X`: QEMU lacks it, and OpenOCD reports its failure one packet late.
    pub fn write(&mut self, address: u32, data: &[u8]) -> Result<()> {
        for (at, piece) in (u64::from(address)..).step_by(self.piece).zip(data.chunks(self.piece)) {
            let packet = format!("M{at:x},{:x}:{}", piece.len(), hex::encode(piece));
            self.order(&packet, || format!("write memory at {at:#x}"))?;
        }
        Ok(())
    }

    /// OpenOCD drops the connection when asked for a register that it does not have.
    fn known(&self, name: &str) -> Result<Register> {
        self.registers.get(name).ok_or_else(|| refused(format!("describe the register {name}"), b""))
    }

    /// The lowest 32 bits of a register.
    pub fn register(&mut self, name: &str) -> Result<u32> {
        Ok(self.words(&[self.known(name)?])?[0])
    }

    pub fn set_register(&mut self, name: &str, value: u32) -> Result<()> {
        self.set_words(&[(self.known(name)?, value)])
    }

    /// The first of `names` that the server describes.
    pub fn find(&self, names: &[&str]) -> Result<Register> {
        names.iter().find_map(|name| self.registers.get(name)).map_or_else(|| self.known(names[0]), Ok)
    }

    /// Servers number CSRs in a row, and QEMU 7.2 leaves those of the FPU out of its description.
    pub fn csr(&self, name: &str, number: u32) -> Result<Register> {
        let by_number =
            |mcause: Register| Register { number: (mcause.number + number).saturating_sub(0x342), bytes: 4 };
        self.known(name).or_else(|_| self.known("mcause").map(by_number))
    }

    /// The lowest 32 bits of each.
    pub fn words(&mut self, registers: &[Register]) -> Result<Vec<u32>> {
        let requests: Vec<String> = registers.iter().map(|register| format!("p{:x}", register.number)).collect();
        let mut replies = self.connection.ask_all(&requests)?;
        // An empty reply means that the server lacks the packet.
        if replies.iter().any(Vec::is_empty) {
            let all = self.ask("g")?;
            replies = Vec::new();
            for register in registers {
                replies.push(all[self.place_among_all(*register, &all)?].to_vec());
            }
        }
        let word = |reply: &Vec<u8>| {
            hex::decode(reply)
                .ok()
                .and_then(|bytes| Some(u32::from_le_bytes(*bytes.first_chunk()?)))
                .ok_or_else(|| refused("read a register", reply))
        };
        replies.iter().map(word).collect()
    }

    /// A wider register is filled with ones, as a float in it must be.
    pub fn set_words(&mut self, values: &[(Register, u32)]) -> Result<()> {
        let digits = |register: &Register, value: &u32| {
            hex::encode(value.to_le_bytes()) + &"ff".repeat(register.bytes.saturating_sub(4))
        };
        let request =
            |(register, value): &(Register, u32)| format!("P{:x}={}", register.number, digits(register, value));
        let replies = self.connection.ask_all(&values.iter().map(request).collect::<Vec<_>>())?;
        if !replies.iter().any(Vec::is_empty) {
            let refusal = replies.iter().find(|reply| *reply != b"OK");
            return refusal.map_or(Ok(()), |reply| Err(refused("set a register", reply)));
        }
        let mut all = self.ask("g")?;
        for (register, value) in values {
            all.splice(self.place_among_all(*register, &all)?, digits(register, value).into_bytes());
        }
        let all = String::from_utf8_lossy(&all).replace('x', "0");
        self.beyond_general = all.get(GENERAL_DIGITS..).map(str::to_owned);
        self.order(&format!("G{all}"), || "set the registers".to_owned())
    }

    /// Where a register's digits stand in `all`, which is the reply to `g`.
    fn place_among_all(&self, register: Register, all: &[u8]) -> Result<std::ops::Range<usize>> {
        let start = 2 * self.registers.bytes_before(register);
        let place = start..start + 2 * register.bytes;
        if is_error(all) {
            return Err(refused("read the registers", all));
        }
        if place.end > all.len() {
            let what =
                format!("reach register {}, since it lacks `p` or `P` and leaves it out of `g`", register.number);
            return Err(refused(what, b""));
        }
        Ok(place)
    }

    /// x0 to x31, then the pc.
    pub fn general(&mut self) -> Result<[u32; 33]> {
        let reply = self.ask("g")?;
        let bytes = reply
            .get(..GENERAL_DIGITS)
            .and_then(|digits| hex::decode(digits).ok())
            .ok_or_else(|| refused("read 33 registers", &reply))?;
        self.beyond_general = Some(String::from_utf8_lossy(&reply[GENERAL_DIGITS..]).replace('x', "0"));
        Ok(std::array::from_fn(|at| u32::from_le_bytes(bytes.as_chunks().0[at])))
    }

    pub fn set_general(&mut self, values: &[u32; 33]) -> Result<()> {
        if self.beyond_general.is_none() {
            self.general()?;
        }
        let packet = format!(
            "G{}{}",
            hex::encode(values.map(u32::to_le_bytes).as_flattened()),
            self.beyond_general.as_deref().unwrap_or("")
        );
        self.order(&packet, || "set the registers".to_owned())
    }

    pub fn step(&mut self) -> Result<()> {
        let reply = self.ask("s")?;
        if is_stop(&reply) { Ok(()) } else { Err(refused("step", &reply)) }
    }

    /// Runs the target until it stops. At the deadline it is halted, and this gives false.
    pub fn run_until(&mut self, deadline: Instant) -> Result<bool> {
        self.resume()?;
        if self.stops_by(deadline)? { Ok(true) } else { self.halt().map(|()| false) }
    }

    /// On an uncompressed instruction. probe-rs has breakpoints in hardware only.
    pub fn breakpoint(&mut self, address: u32, is_set: bool) -> Result<()> {
        let what = || format!("change a breakpoint at {address:#x}");
        if !is_set {
            let is_in_hardware = self.hardware_breakpoints.extract_if(.., |at| *at == address).count() > 0;
            return self.order(&format!("z{},{address:x},4", u8::from(is_in_hardware)), what);
        }
        let in_software = self.ask(&format!("Z0,{address:x},4"))?;
        if in_software == b"OK" {
            return Ok(());
        }
        let in_hardware = self.ask(&format!("Z1,{address:x},4"))?;
        if in_hardware != b"OK" {
            return Err(refused(what(), if in_hardware.is_empty() { &in_software } else { &in_hardware }));
        }
        self.hardware_breakpoints.push(address);
        Ok(())
    }

    /// The final reply is `OK`, or the command's output.
    pub fn monitor(&mut self, command: &str) -> Result<()> {
        let reply = self.ask(&format!("qRcmd,{}", hex::encode(command)))?;
        let is_refusal = reply.is_empty() || is_error(&reply);
        if is_refusal { Err(refused(format!("run `monitor {command}`"), &reply)) } else { Ok(()) }
    }

    pub fn resume(&mut self) -> Result<()> {
        self.connection.send("c")
    }

    /// Whether the running target stopped before the deadline.
    pub fn stops_by(&mut self, deadline: Instant) -> Result<bool> {
        match self.connection.receive(deadline)? {
            Some(reply) if !is_stop(&reply) => Err(refused("keep the target running", &reply)),
            reply => Ok(reply.is_some()),
        }
    }

    /// Stops the running target.
    pub fn halt(&mut self) -> Result<()> {
        self.connection.send_interrupt()?;
        let patience = self.connection.patience;
        if self.stops_by(Instant::now() + patience)? { Ok(()) } else { Err(GdbError::Silent(patience)) }
    }
}
