//! One board for the length of a run: its lock, its server and the connection to it.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::image::Image;
use crate::base::affinity::OneCore;
use crate::base::process::{self, Child};
use crate::base::{Diagnostic, Result, interrupt, text};
use crate::config::{Board, Reset, Words};
use crate::platform::gdb::{Client, GdbError};

const LOG_LINES: usize = 10;
/// A lab's lock may have a queue.
const ACQUIRE_TIME: Duration = Duration::from_secs(3600);
const COMMAND_TIME: Duration = Duration::from_secs(120);

pub struct Probe {
    board: Board,
    /// Where the commands run.
    folder: PathBuf,
    pub address: String,
    server: Option<Child>,
    client: Option<Client>,
    is_locked: bool,
}

impl Probe {
    /// Takes the board's lock, and connects.
    pub fn open(board: &Board, folder: &Path) -> Result<Self> {
        let (address, folder) = (board.gdb.clone(), folder.to_owned());
        let mut probe = Self { board: board.clone(), folder, address, server: None, client: None, is_locked: false };
        let locked = board.acquire.as_ref().map_or(Ok(()), |words| probe.run("acquire", words, ACQUIRE_TIME));
        // One that was interrupted may have got the lock.
        probe.is_locked = locked.is_ok() || interrupt::requested();
        locked?;
        probe.connect()?;
        Ok(probe)
    }

    fn command(&self, words: &Words) -> Command {
        let port = self.address.rsplit(':').next().unwrap_or("");
        let mut words = words.iter().map(|word| word.replace("{port}", port).replace("{gdb}", &self.address));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).current_dir(&self.folder);
        command
    }

    fn run(&self, name: &str, words: &Words, limit: Duration) -> Result<()> {
        let give_up = if name == "release" { || false } else { interrupt::requested };
        match process::run_within(self.command(words), limit, give_up) {
            Ok(finished) if finished.status.success() => Ok(()),
            Ok(finished) => Err(self.error(format!("`{name}` failed ({})", finished.status), &finished.output)),
            Err(error) => Err(self.error(format!("`{name}` failed ({error})"), "")),
        }
    }

    fn error(&self, what: impl std::fmt::Display, log: &str) -> Diagnostic {
        let log = text::indent(&text::tail(&text::printable(log), LOG_LINES), 2);
        Diagnostic::new(format!("the board at {}: {what}\n{log}", self.address).trim_end())
    }

    /// What the server has printed since the last call.
    pub fn log(&mut self) -> String {
        self.server.as_mut().map(Child::take_log).unwrap_or_default()
    }

    /// A server whose output is not read stops when the pipe is full.
    pub fn drain_log(&mut self) {
        self.server.as_mut().map(Child::read_output);
    }

    fn start_server(&mut self, words: &Words) -> std::io::Result<()> {
        if self.board.is_virtual() {
            let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
            self.address = self.board.gdb.replace("{port}", &port.to_string());
        }
        self.server = Some(Child::spawn(self.command(words))?);
        Ok(())
    }

    fn connect(&mut self) -> Result<()> {
        let patience = Duration::from_secs_f64(self.board.answer_seconds.max(0.01));
        self.disconnect();
        if let Some(words) = self.board.server.clone() {
            self.start_server(&words).map_err(|error| self.error(format!("cannot start {}: {error}", words[0]), ""))?;
        }
        let deadline = Instant::now() + patience;
        let outcome = loop {
            let (obstacle, pause) = match Client::dial(&self.address, patience).map(|to| Client::greet(to, patience)) {
                // OpenOCD hangs up on a client until it has noticed that the last one is gone.
                Ok(Err(error @ (GdbError::Broken(_) | GdbError::Closed))) => (error.to_string(), 50),
                Ok(greeted) => break greeted.map_err(|error| error.to_string()),
                Err(error) => (format!("cannot connect to the gdb server: {error}"), 5),
            };
            if self.server.as_ref().is_some_and(Child::has_ended) {
                break Err("its server ended".to_owned());
            }
            if Instant::now() > deadline || interrupt::requested() {
                break Err(obstacle);
            }
            std::thread::sleep(Duration::from_millis(pause));
            self.drain_log();
        };
        let log = self.log();
        let hint = "check `gdb` and `server` in the platform's settings, and that no other debugger is connected";
        self.client = Some(outcome.map_err(|what| self.error(what, &log).hint(hint))?);
        Ok(())
    }

    /// After an error the connection's state is unknown. The next boot starts anew, with the server if it is ours.
    pub fn disconnect(&mut self) {
        (self.client, self.server) = (None, None);
    }

    /// The next boot starts a new server, if it is ours. Any other keeps its connection.
    pub fn retire_server(&mut self) {
        if self.server.is_some() {
            self.disconnect();
        }
    }

    pub fn client(&mut self) -> Result<&mut Client, GdbError> {
        self.client.as_mut().ok_or(GdbError::Closed)
    }

    /// For work that is mostly short questions and answers.
    pub fn converse<T>(&mut self, talk: impl FnOnce(&mut Client) -> Result<T, GdbError>) -> Result<T, GdbError> {
        self.drain_log();
        let server = self.server.as_ref().filter(|_| self.board.one_core);
        let _together = server.and_then(|server| OneCore::with(server.id()));
        talk(self.client()?)
    }

    /// Resets the board and loads the program, on a new connection if the old one fails.
    pub fn boot(&mut self, image: &Image) -> Result<()> {
        if self.client.is_some() && self.load(image).is_ok() {
            return Ok(());
        }
        self.connect()?;
        self.load(image)
    }

    fn load(&mut self, image: &Image) -> Result<()> {
        let reset = self.board.reset.clone();
        if let Some(Reset::Command(words)) = &reset {
            self.run("reset", words, COMMAND_TIME)?;
        }
        let mut load = || {
            let client = self.client()?;
            if let Some(Reset::Monitor(command)) = &reset {
                client.monitor(command)?;
            }
            for (address, bytes) in &image.sections {
                client.write(*address, bytes)?;
                // QEMU says OK to a write that failed, and OpenOCD gives zeros for such a read.
                let start = &bytes[..bytes.len().min(16)];
                if client.read(*address, start.len())? != start {
                    return Err(GdbError::Refused(format!("write memory at {address:#x}"), "OK".to_owned()));
                }
            }
            client.set_register("pc", image.entry)
        };
        load().map_err(|error| {
            let log = self.log();
            let advice = if error.to_string().contains("memory") { "; check `ram`" } else { "" };
            self.error(format!("{error}{advice}"), &log)
        })
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.disconnect();
        if let Some(words) = self.board.release.as_ref().filter(|_| self.is_locked)
            && let Err(error) = self.run("release", words, COMMAND_TIME)
        {
            text::warn(&error.to_string());
        }
    }
}
