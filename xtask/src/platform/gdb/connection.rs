//! Sends packets to a gdb server and awaits its replies, with acknowledgements, resends and deadlines.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use super::error::{GdbError, Result};
use super::packet::{Deframer, Message, frame};
use crate::base::interrupt;
use crate::base::process::wait_for;

/// A link that damages one packet this many times in a row is of no use.
const MOST_RESENDS: usize = 10;
/// The byte that asks the server to stop the running target.
const INTERRUPT: u8 = 3;

pub struct Connection {
    stream: TcpStream,
    deframer: Deframer,
    /// How long the server may take to answer.
    pub patience: Duration,
    /// Whether each packet is answered with `+` or `-`, as it is until both sides agree otherwise.
    pub acknowledges: bool,
    /// The server may ask for this packet again.
    last_sent: String,
    /// How often a packet has been repeated, either way, since the last request.
    resends: usize,
}

/// OpenOCD sends console output all the time, so it does not count as an answer.
fn is_console_output(packet: &[u8]) -> bool {
    packet.first() == Some(&b'O') && packet != b"OK"
}

impl Connection {
    pub fn new(mut stream: TcpStream, patience: Duration) -> Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(patience))?;
        stream.write_all(b"+")?;
        Ok(Self {
            stream,
            deframer: Deframer::default(),
            patience,
            acknowledges: true,
            last_sent: String::new(),
            resends: 0,
        })
    }

    pub fn send(&mut self, payload: &str) -> Result<()> {
        self.last_sent = frame(payload);
        self.resends = 0;
        Ok(self.stream.write_all(self.last_sent.as_bytes())?)
    }

    /// Asks the server to stop the running target.
    pub fn send_interrupt(&mut self) -> Result<()> {
        Ok(self.stream.write_all(&[INTERRUPT])?)
    }

    /// The next message that is not console output, or `None` at the deadline. The socket is read at least once.
    fn next_message(&mut self, deadline: Instant) -> Result<Option<Message>> {
        let mut buffer = [0; 8192];
        let mut has_looked = false;
        loop {
            while let Some(message) = self.deframer.next().map_err(GdbError::Garbled)? {
                match message {
                    Message::Packet(packet) if is_console_output(&packet) => self.acknowledge()?,
                    message => return Ok(Some(message)),
                }
            }
            if interrupt::requested() {
                return Err(GdbError::Interrupted);
            }
            if has_looked && Instant::now() > deadline {
                return Ok(None);
            }
            has_looked = true;
            if wait_for(&[self.stream.as_fd()], &[], deadline) {
                match self.stream.read(&mut buffer)? {
                    0 => return Err(GdbError::Closed),
                    count => self.deframer.push(&buffer[..count]),
                }
            }
        }
    }

    fn acknowledge(&mut self) -> Result<()> {
        if self.acknowledges {
            self.stream.write_all(b"+")?;
        }
        Ok(())
    }

    /// The answer to the last packet, or `None` at the deadline.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<Vec<u8>>> {
        while let Some(message) = self.next_message(deadline)? {
            let retry = match message {
                Message::Packet(packet) => {
                    self.acknowledge()?;
                    return Ok(Some(packet));
                }
                Message::Damaged if !self.acknowledges => {
                    return Err(GdbError::Garbled("a packet with a wrong checksum"));
                }
                Message::Damaged => "-",
                Message::Resend => &self.last_sent,
            };
            self.resends += 1;
            if self.resends > MOST_RESENDS {
                return Err(GdbError::Garbled("nothing but damaged packets, and requests to send ours again"));
            }
            self.stream.write_all(retry.as_bytes())?;
        }
        Ok(None)
    }

    /// The answer to the last packet, which must come within the server's time.
    pub fn reply(&mut self) -> Result<Vec<u8>> {
        self.receive(Instant::now() + self.patience)?.ok_or(GdbError::Silent(self.patience))
    }

    pub fn ask(&mut self, payload: &str) -> Result<Vec<u8>> {
        self.send(payload)?;
        self.reply()
    }

    /// Sends several requests at once. They must do no harm when they are repeated, since all are sent again, one by
    /// one, if the link damages any.
    pub fn ask_all(&mut self, payloads: &[String]) -> Result<Vec<Vec<u8>>> {
        // Each request is followed by its reply's acknowledgement, for a stub that waits for one.
        let acknowledgement = if self.acknowledges { "+" } else { "" };
        let text: String = payloads.iter().map(|payload| frame(payload) + acknowledgement).collect();
        self.stream.write_all(text.as_bytes())?;
        let mut replies = Vec::new();
        for _ in payloads {
            let message = self.next_message(Instant::now() + self.patience)?;
            if let Message::Packet(reply) = message.ok_or(GdbError::Silent(self.patience))? {
                replies.push(reply);
            }
        }
        if replies.len() == payloads.len() {
            return Ok(replies);
        }
        payloads.iter().map(|payload| self.ask(payload)).collect()
    }
}
