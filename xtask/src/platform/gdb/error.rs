//! What can go wrong between the client and a gdb server.

use std::time::Duration;
use std::{fmt, io};

use crate::base::text;

/// An error quotes this much of a reply.
const QUOTED_BYTES: usize = 200;

pub type Result<T> = std::result::Result<T, GdbError>;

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
    #[error("the gdb server could not {request} (it said `{reply}`)")]
    Refused { request: String, reply: String },
    #[error("the gdb server could not {access} memory at {address:#x} (it said `{reply}`)")]
    MemoryRefused { access: MemoryAccess, address: u64, reply: String },
    #[error("interrupted")]
    Interrupted,
}

#[derive(Debug, Clone, Copy)]
pub enum MemoryAccess {
    Read,
    Write,
}

impl fmt::Display for MemoryAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
        })
    }
}

impl GdbError {
    /// The words of `request` follow "could not".
    pub fn refused(request: impl Into<String>, reply: &[u8]) -> Self {
        Self::Refused { request: request.into(), reply: quote(reply) }
    }

    pub fn memory_refused(access: MemoryAccess, address: u64, reply: &[u8]) -> Self {
        Self::MemoryRefused { access, address, reply: quote(reply) }
    }
}

fn quote(reply: &[u8]) -> String {
    let words = reply.strip_prefix(b"E.").unwrap_or(reply);
    text::printable(&String::from_utf8_lossy(&words[..words.len().min(QUOTED_BYTES)]))
}

/// An error reply is `E` with two digits, or `E.` with words.
pub fn is_error_reply(reply: &[u8]) -> bool {
    matches!(reply, [b'E', _, _] | [b'E', b'.', ..])
}
