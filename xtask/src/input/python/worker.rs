//! One Python process. The other side is xtask/python/xc/worker.py.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::base::process::{Child, wait_for};
use crate::base::{interrupt, text};

pub struct Worker {
    child: Child,
    socket: UnixStream,
}

/// JSON, and raw bytes.
pub type Message = (Vec<u8>, Vec<u8>);

impl Worker {
    pub fn start(interpreter: &Path, main: &Path) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = Command::new(interpreter);
        // No .pyc files in the user's tree, sets in the same order every time, and one thread a worker.
        command.arg("-B").arg(main).env("PYTHONHASHSEED", "0").env("PYTHONIOENCODING", "utf-8:replace");
        command.env("OPENBLAS_NUM_THREADS", "1").env("OMP_NUM_THREADS", "1").env_remove("PYTHONSAFEPATH");
        Ok(Self { child: Child::spawn_with_input(command, OwnedFd::from(theirs).into())?, socket })
    }

    /// After an error the worker is of no more use.
    pub fn ask(&mut self, json: &[u8], data: &[u8], limit: Duration) -> Result<Message, String> {
        let lengths = [json.len(), data.len()].map(|length| (length as u32).to_le_bytes());
        self.child.take_log();
        // A worker that has gone shows below, as the end of its answer.
        let _ = self.socket.write_all(&[lengths.as_flattened(), json, data].concat());
        let (deadline, mut reply, mut buffer) = (Instant::now() + limit, Vec::new(), [0; 1 << 16]);
        loop {
            if let [json, data, ..] = reply.as_chunks::<4>().0 {
                let [json, data] = [json, data].map(|length| u32::from_le_bytes(*length) as usize);
                if reply.len() >= 8 + json + data {
                    return Ok((reply[8..8 + json].to_vec(), reply.split_off(8 + json)));
                }
            }
            if interrupt::requested() || Instant::now() > deadline {
                return Err(format!("Python gave no answer within {} s", limit.as_secs()));
            }
            let readable: Vec<_> = self.child.output().into_iter().chain([self.socket.as_fd()]).collect();
            wait_for(&readable, &[], deadline);
            self.child.read_output();
            if wait_for(&[self.socket.as_fd()], &[], Instant::now()) {
                match self.socket.read(&mut buffer) {
                    Ok(count @ 1..) => reply.extend(&buffer[..count]),
                    _ => return Err(self.last_words()),
                }
            }
        }
    }

    fn last_words(&mut self) -> String {
        let status = self.child.wait_until(Instant::now() + Duration::from_secs(1), || false);
        let status = status.map_or("no status".to_owned(), |status| status.to_string());
        format!("Python ended ({status}) {}", text::tail(&self.child.take_log(), 3)).trim_end().to_owned()
    }
}
