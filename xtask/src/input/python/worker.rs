//! One Python process, and the messages to and from it. The other side is xtask/python/xc/worker.py.
//!
//! A message is the length of its JSON and the length of its raw bytes, as little-endian words, and then both parts.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::base::process::{Child, wait_for};
use crate::base::{interrupt, text};

const HEADER_BYTES: usize = 8;
const READ_BYTES: usize = 1 << 16;
/// How long a worker that has closed its socket may take to end.
const EXIT_TIME: Duration = Duration::from_secs(1);
/// The message about a worker that has ended quotes this many of its last lines.
const LOG_LINES: usize = 3;

pub struct Worker {
    child: Child,
    socket: UnixStream,
}

pub struct Reply {
    pub json: Vec<u8>,
    pub data: Vec<u8>,
}

impl Reply {
    /// Takes the reply out of the bytes that have been received, once they hold all of it.
    fn take_from(received: &mut Vec<u8>) -> Option<Self> {
        let (words, _) = received.as_chunks();
        let [json_bytes, data_bytes] = words.first_chunk()?.map(|word| u32::from_le_bytes(word) as usize);
        let data_at = HEADER_BYTES + json_bytes;
        if received.len() < data_at + data_bytes {
            return None;
        }
        let data = received.split_off(data_at);
        Some(Self { json: received[HEADER_BYTES..].to_vec(), data })
    }
}

impl Worker {
    pub fn start(interpreter: &Path, main: &Path) -> io::Result<Self> {
        let (socket, workers_socket) = UnixStream::pair()?;
        let mut command = Command::new(interpreter);
        // `-B` keeps .pyc files out of the user's tree.
        command.arg("-B").arg(main);
        // With a fixed hash seed, sets have the same order every time.
        command.env("PYTHONHASHSEED", "0");
        command.env("PYTHONIOENCODING", "utf-8:replace");
        command.env_remove("PYTHONSAFEPATH");
        // Several workers run at once, so each gets one thread.
        command.env("OPENBLAS_NUM_THREADS", "1").env("OMP_NUM_THREADS", "1");
        let child = Child::spawn_with_input(command, OwnedFd::from(workers_socket).into())?;
        Ok(Self { child, socket })
    }

    /// Sends a request and waits for its reply. After an error the worker is of no more use.
    pub fn ask(&mut self, json: &[u8], data: &[u8], limit: Duration) -> Result<Reply, String> {
        // What the worker printed for earlier requests does not belong in an error of this one.
        self.child.take_log();
        let lengths = [json.len(), data.len()].map(|length| (length as u32).to_le_bytes());
        // If the worker has gone, that shows as the end of its reply.
        let _ = self.socket.write_all(&[lengths.as_flattened(), json, data].concat());
        self.receive(limit)
    }

    fn receive(&mut self, limit: Duration) -> Result<Reply, String> {
        let deadline = Instant::now() + limit;
        let mut received = Vec::new();
        let mut buffer = [0; READ_BYTES];
        loop {
            if let Some(reply) = Reply::take_from(&mut received) {
                return Ok(reply);
            }
            if interrupt::requested() || Instant::now() > deadline {
                return Err(format!("Python gave no answer within {} s", limit.as_secs()));
            }
            let readable: Vec<_> = self.child.output().into_iter().chain([self.socket.as_fd()]).collect();
            wait_for(&readable, &[], deadline);
            self.child.read_output();
            let has_bytes = wait_for(&[self.socket.as_fd()], &[], Instant::now());
            if has_bytes {
                match self.socket.read(&mut buffer) {
                    Ok(count @ 1..) => received.extend(&buffer[..count]),
                    _ => return Err(self.describe_exit()),
                }
            }
        }
    }

    fn describe_exit(&mut self) -> String {
        let status = match self.child.wait_until(Instant::now() + EXIT_TIME, || false) {
            Some(status) => status.to_string(),
            None => "no status".to_owned(),
        };
        let last_lines = text::tail(&self.child.take_log(), LOG_LINES);
        format!("Python ended ({status}) {last_lines}").trim_end().to_owned()
    }
}
