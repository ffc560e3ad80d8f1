//! The remote protocol's commands for memory, breakpoints and running, with a second way for those that some servers
//! lack.

use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use super::connection::Connection;
use super::description::TargetDescription;
use super::error::{GdbError, MemoryAccess, Result, is_error_reply};
use super::registers::RegisterAccess;
use crate::arch::Arch;

/// probe-rs refuses a `qSupported` without features.
const GREETING: &str = "qSupported:swbreak+;hwbreak+";
/// Memory moves in pieces of at most this many bytes.
const LARGEST_PIECE: usize = 1024;
const SMALLEST_PIECE: usize = 16;
/// The size of a piece where the server does not say how long its packets may be.
const DEFAULT_PIECE: usize = 128;
/// The room in a packet for its command, address and length.
const PACKET_OVERHEAD: usize = 32;
/// Reading a file of the target's description stops at this length.
const LONGEST_DESCRIPTION: usize = 4 << 20;

/// A connection to a gdb server, with what the server has said of itself.
pub struct GdbClient {
    pub(super) connection: Connection,
    /// The most bytes of memory in one packet.
    piece_bytes: usize,
    pub(super) description: TargetDescription,
    /// The digits that `g` gives after the pc, which `G` needs back.
    pub(super) digits_after_pc: Option<String>,
    /// The addresses of the breakpoints that had to be set in hardware.
    hardware_breakpoints: Vec<u32>,
}

/// What a server's reply to the greeting offers.
struct ServerFeatures {
    packet_bytes: Option<usize>,
    can_skip_acknowledgements: bool,
    has_description: bool,
}

impl ServerFeatures {
    fn parse(reply: &str) -> Self {
        let packet_bytes = |feature: &str| usize::from_str_radix(feature.strip_prefix("PacketSize=")?, 16).ok();
        Self {
            packet_bytes: reply.split(';').find_map(packet_bytes),
            can_skip_acknowledgements: reply.contains("QStartNoAckMode+"),
            has_description: reply.contains("qXfer:features:read+"),
        }
    }

    /// A piece is whole words, and each word takes eight hex digits.
    fn piece_bytes(&self) -> usize {
        let Some(packet_bytes) = self.packet_bytes else { return DEFAULT_PIECE };
        let words = packet_bytes.saturating_sub(PACKET_OVERHEAD) / 8;
        (words * 4).clamp(SMALLEST_PIECE, LARGEST_PIECE)
    }
}

fn is_stop_reply(packet: &[u8]) -> bool {
    matches!(packet, [b'S' | b'T', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit())
}

impl GdbClient {
    /// Connects to the first of the host's addresses that accepts.
    pub fn dial(address: &str, patience: Duration) -> io::Result<TcpStream> {
        let mut last_error = io::Error::from(io::ErrorKind::NotFound);
        for address in address.to_socket_addrs()? {
            match TcpStream::connect_timeout(&address, patience) {
                Ok(stream) => return Ok(stream),
                Err(error) => last_error = error,
            }
        }
        Err(last_error)
    }

    /// Learns what the server can do, and leaves the target halted.
    pub fn greet(stream: TcpStream, patience: Duration) -> Result<Self> {
        let mut connection = Connection::new(stream, patience)?;
        let mut reply = connection.ask(GREETING)?;
        // QEMU reports a stop when a connection halts it.
        if is_stop_reply(&reply) {
            reply = connection.reply()?;
        }
        let features = ServerFeatures::parse(&String::from_utf8_lossy(&reply));
        if features.can_skip_acknowledgements {
            connection.acknowledges = connection.ask("QStartNoAckMode")? != b"OK";
        }
        connection.ask("?")?;

        let mut client = Self {
            connection,
            piece_bytes: features.piece_bytes(),
            description: TargetDescription::default(),
            digits_after_pc: None,
            hardware_breakpoints: Vec::new(),
        };
        // Until its description has been read, QEMU refuses `p` and `P`.
        if features.has_description {
            client.description = TargetDescription::read(|file| client.read_description_file(file))?;
        }
        Ok(client)
    }

    /// Each reply starts with `m` if more follows, and with `l` if it is the last.
    fn read_description_file(&mut self, file: &str) -> Result<String> {
        let mut text = Vec::new();
        loop {
            let request = format!("qXfer:features:read:{file}:{:x},{:x}", text.len(), self.piece_bytes * 2);
            let reply = self.connection.ask(&request)?;
            if !is_error_reply(&reply) {
                text.extend(reply.iter().skip(1));
            }
            let has_more = matches!(reply[..], [b'm', _, ..]);
            if !has_more || text.len() > LONGEST_DESCRIPTION {
                return Ok(String::from_utf8_lossy(&text).into_owned());
            }
        }
    }

    /// The registers of the halted core, which has the architecture `arch`.
    pub fn registers(&mut self, arch: &'static Arch) -> RegisterAccess<'_> {
        RegisterAccess::new(self, &arch.registers)
    }

    /// Reads memory.
    pub fn read(&mut self, address: u32, bytes: usize) -> Result<Vec<u8>> {
        let mut data = Vec::with_capacity(bytes);
        while data.len() < bytes {
            let at = address.wrapping_add(data.len() as u32);
            let count = self.piece_bytes.min(bytes - data.len());
            let reply = self.connection.ask(&format!("m{at:x},{count:x}"))?;
            match hex::decode(&reply) {
                // A server may give fewer bytes than it was asked for.
                Ok(piece) if (1..=count).contains(&piece.len()) => data.extend(piece),
                _ => return Err(GdbError::memory_refused(MemoryAccess::Read, at.into(), &reply)),
            }
        }
        Ok(data)
    }

    /// Writes memory with `M`. QEMU lacks the binary `X`, and OpenOCD reports its failure one packet late.
    pub fn write(&mut self, address: u32, data: &[u8]) -> Result<()> {
        let mut at = u64::from(address);
        for piece in data.chunks(self.piece_bytes) {
            let reply = self.connection.ask(&format!("M{at:x},{:x}:{}", piece.len(), hex::encode(piece)))?;
            if reply != b"OK" {
                return Err(GdbError::memory_refused(MemoryAccess::Write, at, &reply));
            }
            at += piece.len() as u64;
        }
        Ok(())
    }

    /// Sets a breakpoint on an uncompressed instruction. probe-rs has breakpoints in hardware only.
    pub fn set_breakpoint(&mut self, address: u32) -> Result<()> {
        let software_reply = self.connection.ask(&format!("Z0,{address:x},4"))?;
        if software_reply == b"OK" {
            return Ok(());
        }
        let hardware_reply = self.connection.ask(&format!("Z1,{address:x},4"))?;
        if hardware_reply != b"OK" {
            let reply = if hardware_reply.is_empty() { software_reply } else { hardware_reply };
            return Err(breakpoint_refused(address, &reply));
        }
        self.hardware_breakpoints.push(address);
        Ok(())
    }

    pub fn clear_breakpoint(&mut self, address: u32) -> Result<()> {
        let command = if self.hardware_breakpoints.contains(&address) { "z1" } else { "z0" };
        self.hardware_breakpoints.retain(|at| *at != address);
        let reply = self.connection.ask(&format!("{command},{address:x},4"))?;
        if reply == b"OK" { Ok(()) } else { Err(breakpoint_refused(address, &reply)) }
    }

    /// Runs one of the server's own commands. The final reply is `OK`, or the command's output.
    pub fn monitor(&mut self, command: &str) -> Result<()> {
        let reply = self.connection.ask(&format!("qRcmd,{}", hex::encode(command)))?;
        if reply.is_empty() || is_error_reply(&reply) {
            return Err(GdbError::refused(format!("run `monitor {command}`"), &reply));
        }
        Ok(())
    }

    /// Executes one instruction.
    pub fn step(&mut self) -> Result<()> {
        let reply = self.connection.ask("s")?;
        if is_stop_reply(&reply) { Ok(()) } else { Err(GdbError::refused("step", &reply)) }
    }

    /// Runs the target, and says whether it stopped by itself. At the deadline it is halted.
    pub fn run_until(&mut self, deadline: Instant) -> Result<bool> {
        self.resume()?;
        let has_stopped = self.stops_by(deadline)?;
        if !has_stopped {
            self.halt()?;
        }
        Ok(has_stopped)
    }

    /// Lets the target run, without waiting for it.
    pub fn resume(&mut self) -> Result<()> {
        self.connection.send("c")
    }

    /// Waits for the running target, and says whether it stopped before the deadline.
    pub fn stops_by(&mut self, deadline: Instant) -> Result<bool> {
        match self.connection.receive(deadline)? {
            None => Ok(false),
            Some(reply) if is_stop_reply(&reply) => Ok(true),
            Some(reply) => Err(GdbError::refused("keep the target running", &reply)),
        }
    }

    /// Stops the running target.
    pub fn halt(&mut self) -> Result<()> {
        self.connection.send_interrupt()?;
        let patience = self.connection.patience;
        if self.stops_by(Instant::now() + patience)? { Ok(()) } else { Err(GdbError::Silent(patience)) }
    }
}

fn breakpoint_refused(address: u32, reply: &[u8]) -> GdbError {
    GdbError::refused(format!("change a breakpoint at {address:#x}"), reply)
}
