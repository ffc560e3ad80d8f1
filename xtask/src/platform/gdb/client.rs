//! One connection to a gdb server. It uses only packets that OpenOCD and QEMU treat alike.

use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use super::packet::{Deframer, frame};
use super::registers::{Register, Registers};
use crate::base::process::wait_for;
use crate::base::{interrupt, text};

/// Memory moves in pieces of at most this many bytes.
const PIECE: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum GdbError {
    #[error("the connection to the gdb server broke ({0})")]
    Broken(#[from] io::Error),
    #[error("the gdb server closed the connection")]
    Closed,
    #[error("the gdb server did not answer within {} s", .0.as_secs_f64())]
    Silent(Duration),
    #[error("the gdb server sent {0}")]
    Garbled(&'static str),
    #[error("the gdb server could not {0} (it said `{1}`)")]
    Refused(String, String),
    #[error("interrupted")]
    Interrupted,
}

type Result<T> = std::result::Result<T, GdbError>;

pub struct Client {
    stream: TcpStream,
    deframer: Deframer,
    patience: Duration,
    acknowledges: bool,
    piece: usize,
    registers: Registers,
    /// What `g` gives after the pc, which `G` needs back.
    beyond_general: Option<String>,
}

fn refused(what: impl Into<String>, reply: &[u8]) -> GdbError {
    GdbError::Refused(what.into(), text::printable(&String::from_utf8_lossy(&reply[..reply.len().min(40)])))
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
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(patience))?;
        let (deframer, registers) = (Deframer::default(), Registers::default());
        let mut client =
            Self { stream, deframer, patience, acknowledges: true, piece: PIECE, registers, beyond_general: None };
        client.stream.write_all(b"+")?;
        let mut features = client.ask("qSupported")?;
        // QEMU reports a stop when a connection halts it.
        if is_stop(&features) {
            features = client.reply()?;
        }
        let features = String::from_utf8_lossy(&features).into_owned();
        let size = features
            .split(';')
            .find_map(|feature| usize::from_str_radix(feature.strip_prefix("PacketSize=")?, 16).ok());
        client.piece = size.map_or(128, |size| (size.saturating_sub(32) / 8 * 4).clamp(16, PIECE));
        if features.contains("QStartNoAckMode+") {
            client.acknowledges = client.ask("QStartNoAckMode")? != b"OK";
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
            text.extend(reply.iter().skip(1));
            if reply.first() != Some(&b'm') || reply.len() == 1 || text.len() > 4 << 20 {
                return Ok(String::from_utf8_lossy(&text).into_owned());
            }
        }
    }

    fn send(&mut self, payload: &str) -> Result<()> {
        Ok(self.stream.write_all(frame(payload).as_bytes())?)
    }

    /// The next packet that is not console output. OpenOCD sends such packets all the time, so the deadline is total.
    fn receive(&mut self, deadline: Instant) -> Result<Option<Vec<u8>>> {
        let mut buffer = [0; 8192];
        let mut has_looked = false;
        loop {
            while let Some(packet) = self.deframer.next().map_err(GdbError::Garbled)? {
                if self.acknowledges {
                    self.stream.write_all(b"+")?;
                }
                if packet.first() != Some(&b'O') || packet == b"OK" {
                    return Ok(Some(packet));
                }
            }
            if interrupt::requested() {
                return Err(GdbError::Interrupted);
            }
            if std::mem::replace(&mut has_looked, true) && Instant::now() > deadline {
                return Ok(None);
            }
            if wait_for(&[self.stream.as_fd()], &[], deadline) {
                match self.stream.read(&mut buffer)? {
                    0 => return Err(GdbError::Closed),
                    count => self.deframer.push(&buffer[..count]),
                }
            }
        }
    }

    fn reply(&mut self) -> Result<Vec<u8>> {
        self.receive(Instant::now() + self.patience)?.ok_or(GdbError::Silent(self.patience))
    }

    fn ask(&mut self, payload: &str) -> Result<Vec<u8>> {
        self.send(payload)?;
        self.reply()
    }

    fn order(&mut self, payload: &str, what: impl FnOnce() -> String) -> Result<()> {
        let reply = self.ask(payload)?;
        if reply == b"OK" { Ok(()) } else { Err(refused(what(), &reply)) }
    }

    fn fetch(&mut self, payload: &str, bytes: usize, what: impl FnOnce() -> String) -> Result<Vec<u8>> {
        let reply = self.ask(payload)?;
        hex::decode(&reply).ok().filter(|data| data.len() == bytes).ok_or_else(|| refused(what(), &reply))
    }

    pub fn read(&mut self, address: u32, bytes: usize) -> Result<Vec<u8>> {
        let mut data = Vec::with_capacity(bytes);
        while data.len() < bytes {
            let (at, count) = (address.wrapping_add(data.len() as u32), self.piece.min(bytes - data.len()));
            data.extend(self.fetch(&format!("m{at:x},{count:x}"), count, || format!("read memory at {at:#x}"))?);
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

    pub fn register(&mut self, name: &str) -> Result<u64> {
        let Register { number, bytes } = self.known(name)?;
        let data = self.fetch(&format!("p{number:x}"), bytes, || format!("read {name}"))?;
        Ok(data.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte)))
    }

    pub fn set_register(&mut self, name: &str, value: u64) -> Result<()> {
        let Register { number, bytes } = self.known(name)?;
        let digits = hex::encode(&value.to_le_bytes()[..bytes.min(8)]);
        self.order(&format!("P{number:x}={digits}"), || format!("set {name}"))
    }

    /// Sends several requests at once. Each is followed by its reply's acknowledgement, for a stub that waits for one.
    fn ask_all(&mut self, payloads: &[String]) -> Result<Vec<Vec<u8>>> {
        let acknowledges = std::mem::replace(&mut self.acknowledges, false);
        let text: String =
            payloads.iter().map(|payload| frame(payload) + if acknowledges { "+" } else { "" }).collect();
        let replies = self
            .stream
            .write_all(text.as_bytes())
            .map_err(GdbError::from)
            .and_then(|()| payloads.iter().map(|_| self.reply()).collect());
        self.acknowledges = acknowledges;
        replies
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
        let replies =
            self.ask_all(&registers.iter().map(|register| format!("p{:x}", register.number)).collect::<Vec<_>>())?;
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
        let packet = |(register, value): &(Register, u32)| {
            format!(
                "P{:x}={}{}",
                register.number,
                hex::encode(value.to_le_bytes()),
                "ff".repeat(register.bytes.saturating_sub(4))
            )
        };
        let replies = self.ask_all(&values.iter().map(packet).collect::<Vec<_>>())?;
        replies.iter().find(|reply| *reply != b"OK").map_or(Ok(()), |reply| Err(refused("set a register", reply)))
    }

    /// x0 to x31, then the pc.
    pub fn general(&mut self) -> Result<[u32; 33]> {
        let reply = self.ask("g")?;
        let bytes = reply
            .get(..33 * 8)
            .and_then(|digits| hex::decode(digits).ok())
            .ok_or_else(|| refused("read 33 registers", &reply))?;
        self.beyond_general = Some(String::from_utf8_lossy(&reply[33 * 8..]).replace('x', "0"));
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

    /// On an uncompressed instruction.
    pub fn breakpoint(&mut self, address: u32, is_set: bool) -> Result<()> {
        let letter = if is_set { 'Z' } else { 'z' };
        self.order(&format!("{letter}0,{address:x},4"), || format!("change a breakpoint at {address:#x}"))
    }

    /// The final reply is `OK`, or the command's output.
    pub fn monitor(&mut self, command: &str) -> Result<()> {
        let reply = self.ask(&format!("qRcmd,{}", hex::encode(command)))?;
        let is_refusal = reply.is_empty() || (reply.len() == 3 && reply[0] == b'E');
        if is_refusal { Err(refused(format!("run `monitor {command}`"), &reply)) } else { Ok(()) }
    }

    pub fn resume(&mut self) -> Result<()> {
        self.send("c")
    }

    /// Whether the running target stopped before the deadline.
    pub fn stops_by(&mut self, deadline: Instant) -> Result<bool> {
        match self.receive(deadline)? {
            Some(reply) if !is_stop(&reply) => Err(refused("keep the target running", &reply)),
            reply => Ok(reply.is_some()),
        }
    }

    /// Stops the running target.
    pub fn halt(&mut self) -> Result<()> {
        self.stream.write_all(&[3])?;
        if self.stops_by(Instant::now() + self.patience)? { Ok(()) } else { Err(GdbError::Silent(self.patience)) }
    }
}
