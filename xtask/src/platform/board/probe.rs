//! Holds one board for the length of a run: its lock, its gdb server and the connection to that server.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::LoadableProgram;
use crate::arch::Core;
use crate::base::affinity::OneCore;
use crate::base::process::{self, Child};
use crate::base::{Diagnostic, Result, interrupt, text};
use crate::config::{Board, Reset, Words, depends_on_core, leaves_cpu_open, word_for_core};
use crate::platform::gdb::{GdbClient, GdbError, MemoryAccess};
use crate::platform::qemu;

/// An error shows this many of the last lines of a command's or a server's output.
const LOG_LINES: usize = 10;
/// A lab's lock may have a queue.
const ACQUIRE_TIME: Duration = Duration::from_secs(3600);
const COMMAND_TIME: Duration = Duration::from_secs(120);
const PAUSE_AFTER_NO_CONNECTION: Duration = Duration::from_millis(5);
const PAUSE_AFTER_HANG_UP: Duration = Duration::from_millis(50);
/// This much of each section's start is read back after loading.
const VERIFIED_BYTES: usize = 16;

/// One board. Dropping the probe stops its server and releases its lock.
pub struct Probe {
    board: Board,
    /// The folder in which the board's commands run.
    folder: PathBuf,
    /// The host and port of the gdb server.
    address: String,
    /// The server's process, where the settings say how to start one.
    server: Option<Child>,
    /// The server's command, where the core of a program has changed the one of the settings.
    server_for_core: Option<Words>,
    client: Option<GdbClient>,
    is_locked: bool,
}

/// A command that a board's settings may give.
#[derive(Clone, Copy)]
enum BoardCommand {
    Acquire,
    Reset,
    Release,
}

impl BoardCommand {
    fn key(self) -> &'static str {
        match self {
            Self::Acquire => "acquire",
            Self::Reset => "reset",
            Self::Release => "release",
        }
    }
}

impl Probe {
    /// Takes the board's lock, and connects.
    pub fn open(board: &Board, folder: &Path) -> Result<Self> {
        let mut probe = Self {
            board: board.clone(),
            folder: folder.to_owned(),
            address: board.gdb.clone(),
            server: None,
            server_for_core: None,
            client: None,
            is_locked: false,
        };
        if let Some(words) = &board.acquire
            && let Err(error) = probe.run(BoardCommand::Acquire, words)
        {
            // A command that was interrupted may have got the lock.
            probe.is_locked = interrupt::requested();
            return Err(error);
        }
        probe.is_locked = true;
        // Such a server can start only when a program says which core it needs.
        if !board.server.iter().flatten().any(|word| depends_on_core(word)) {
            probe.connect()?;
        }
        Ok(probe)
    }

    fn command(&self, words: &Words) -> Command {
        let port = self.address.rsplit(':').next().unwrap_or("");
        let mut words = words.iter().map(|word| word.replace("{port}", port).replace("{gdb}", &self.address));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).current_dir(&self.folder);
        command
    }

    fn run(&self, purpose: BoardCommand, words: &Words) -> Result<()> {
        let command = self.command(words);
        let outcome = match purpose {
            BoardCommand::Acquire => process::run_within(command, ACQUIRE_TIME, interrupt::requested),
            BoardCommand::Reset => process::run_within(command, COMMAND_TIME, interrupt::requested),
            // An interrupted run must still give its lock back.
            BoardCommand::Release => process::run_within(command, COMMAND_TIME, || false),
        };
        let key = purpose.key();
        match outcome {
            Ok(finished) if finished.status.success() => Ok(()),
            Ok(finished) => Err(self.error(&format!("`{key}` failed ({})", finished.status), &finished.output)),
            Err(error) => Err(self.error(&format!("`{key}` failed ({error})"), "")),
        }
    }

    fn error(&self, what: &str, log: &str) -> Diagnostic {
        let log = text::indent(&text::tail(&text::printable(log), LOG_LINES), 2);
        Diagnostic::new(format!("the board at {}: {what}\n{log}", self.address).trim_end())
    }

    /// What the server has printed since the last call.
    pub fn log(&mut self) -> String {
        self.server.as_mut().map(Child::take_log).unwrap_or_default()
    }

    /// A server whose output is not read stops when the pipe is full.
    pub fn drain_log(&mut self) {
        if let Some(server) = &mut self.server {
            server.read_output();
        }
    }

    fn start_server(&mut self, words: &Words) -> std::io::Result<()> {
        if self.board.is_virtual() {
            let free_port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
            self.address = self.board.gdb.replace("{port}", &free_port.to_string());
        }
        self.server = Some(Child::spawn(self.command(words))?);
        Ok(())
    }

    fn connect(&mut self) -> Result<()> {
        self.disconnect();
        if let Some(words) = self.server_for_core.clone().or(self.board.server.clone())
            && let Err(error) = self.start_server(&words)
        {
            return Err(self.error(&format!("cannot start {}: {error}", words[0]), ""));
        }
        let connected = self.wait_for_server();
        let log = self.log();
        let hint = "check `gdb` and `server` in the platform's settings, and that no other debugger is connected";
        self.client = Some(connected.map_err(|obstacle| self.error(&obstacle, &log).hint(hint))?);
        Ok(())
    }

    /// Tries to connect until the server answers or the board's `answer_seconds` are over.
    fn wait_for_server(&mut self) -> Result<GdbClient, String> {
        let patience = Duration::from_secs_f64(self.board.answer_seconds.max(0.01));
        let deadline = Instant::now() + patience;
        loop {
            let (obstacle, pause) = match GdbClient::dial(&self.address, patience) {
                Err(error) => (format!("cannot connect to the gdb server: {error}"), PAUSE_AFTER_NO_CONNECTION),
                Ok(stream) => match GdbClient::greet(stream, patience) {
                    Ok(client) => return Ok(client),
                    // OpenOCD hangs up on a client until it has noticed that the last one is gone.
                    Err(error @ (GdbError::Broken(_) | GdbError::Closed)) => (error.to_string(), PAUSE_AFTER_HANG_UP),
                    Err(error) => return Err(error.to_string()),
                },
            };
            if self.server.as_ref().is_some_and(Child::has_ended) {
                return Err("its server ended".to_owned());
            }
            if Instant::now() > deadline || interrupt::requested() {
                return Err(obstacle);
            }
            std::thread::sleep(pause);
            self.drain_log();
        }
    }

    /// After an error the connection's state is unknown. The next boot starts anew, with the server if it is ours.
    pub fn disconnect(&mut self) {
        self.client = None;
        self.server = None;
    }

    /// Makes the next boot start a new server, if the server is ours. Any other server keeps its connection.
    pub fn retire_server(&mut self) {
        if self.server.is_some() {
            self.disconnect();
        }
    }

    pub fn client(&mut self) -> Result<&mut GdbClient, GdbError> {
        self.client.as_mut().ok_or(GdbError::Closed)
    }

    /// Runs work that is mostly short questions and answers. Where the settings say `one_core`, this thread and the
    /// server share a core meanwhile. An error ends the connection.
    pub fn with_client<T>(&mut self, work: impl FnOnce(&mut GdbClient) -> Result<T, GdbError>) -> Result<T, GdbError> {
        self.drain_log();
        let shared_core = match &self.server {
            Some(server) if self.board.one_core => OneCore::with(server.id()),
            _ => None,
        };
        let outcome = work(self.client()?);
        drop(shared_core);
        if outcome.is_err() {
            self.disconnect();
        }
        outcome
    }

    /// Resets the board and loads the program, on a new connection if the old one fails.
    pub fn boot(&mut self, program: &LoadableProgram) -> Result<()> {
        let server = self.server_for(&program.core).filter(|words| Some(words) != self.board.server.as_ref());
        if server != self.server_for_core {
            self.server_for_core = server;
            self.disconnect();
        }
        if self.client.is_some() && self.reset_and_load(program).is_ok() {
            return Ok(());
        }
        self.connect()?;
        self.reset_and_load(program)
    }

    /// The command of a server that simulates this core. The server of a real chip is the same for every core.
    fn server_for(&self, core: &Core) -> Option<Words> {
        let mut words: Words = self.board.server.as_ref()?.iter().map(|word| word_for_core(word, core)).collect();
        if let Some(qemu) = self.board.server_tool.as_ref().filter(|tool| tool.is_qemu()) {
            let own = qemu.for_arch(core.isa.arch);
            if own != *qemu {
                words[0] = own.name().to_string_lossy().into_owned();
            }
            if leaves_cpu_open(&words) {
                words.extend(qemu::cpu_args(own.name(), core));
            }
        }
        Some(words)
    }

    fn reset_and_load(&mut self, program: &LoadableProgram) -> Result<()> {
        if let Some(Reset::Command(words)) = &self.board.reset {
            self.run(BoardCommand::Reset, words)?;
        }
        let arch = program.core.isa.arch;
        if let Some(client) = &mut self.client
            && let Ok(pc) = client.registers(arch).find(&["pc"])
            && pc.bytes < arch.registers.bytes
        {
            return Err(
                self.error(&format!("its core has {} bits, and the program is for {}", 8 * pc.bytes, arch.name), "")
            );
        }
        let Err(error) = self.load_through_server(program) else { return Ok(()) };
        let log = self.log();
        let advice = if matches!(error, GdbError::MemoryRefused { .. }) { "; check `ram`" } else { "" };
        Err(self.error(&format!("{error}{advice}"), &log))
    }

    fn load_through_server(&mut self, program: &LoadableProgram) -> Result<(), GdbError> {
        let client = self.client.as_mut().ok_or(GdbError::Closed)?;
        if let Some(Reset::Monitor(command)) = &self.board.reset {
            client.monitor(command)?;
        }
        for section in &program.sections {
            let address = section.address;
            client.write(address, &section.bytes)?;
            // QEMU says OK to a write that failed, and OpenOCD gives zeros for such a read.
            let start = &section.bytes[..section.bytes.len().min(VERIFIED_BYTES)];
            if client.read(address, start.len())? != start {
                return Err(GdbError::memory_refused(MemoryAccess::Write, address.into(), b"OK"));
            }
        }
        client.registers(program.core.isa.arch).set_pc(program.entry)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.disconnect();
        if self.is_locked
            && let Some(words) = &self.board.release
            && let Err(error) = self.run(BoardCommand::Release, words)
        {
            text::warn(&error.to_string());
        }
    }
}
