//! Packets to and from a gdb server: acknowledgements, resends and deadlines.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use super::packet::{Deframer, Message, frame};
use crate::base::interrupt;
use crate::base::process::wait_for;

/// A link that damages one packet this many times in a row is of no use.
const MOST_RESENDS: usize = 10;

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

pub type Result<T> = std::result::Result<T, GdbError>;

pub struct Connection {
    stream: TcpStream,
    deframer: Deframer,
    /// How long the server may take to answer.
    pub patience: Duration,
    pub acknowledges: bool,
    /// The server may ask for this packet again.
    last_sent: String,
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
        Ok(self.stream.write_all(&[3])?)
    }

    /// `None` at the deadline.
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

    fn acknowledge(&mut self) -> Result<()> {
        if self.acknowledges {
            self.stream.write_all(b"+")?;
        }
        Ok(())
    }

    /// The answer to the last packet, or `None` at the deadline.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<Vec<u8>>> {
        while let Some(message) = self.next_message(deadline)? {
            let again = match message {
                Message::Packet(packet) => return self.acknowledge().map(|()| Some(packet)),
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
            self.stream.write_all(again.as_bytes())?;
        }
        Ok(None)
    }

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
        // Each is followed by its reply's acknowledgement, for a stub that waits for one.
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
