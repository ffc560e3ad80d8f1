//! The link to an RTL core in our test bench. The other side is harness-c/testbench.
//!
//! The test bench reads and writes the same pipes as any simulator. It also says where a core hangs.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::link::{Hang, Link, Termination};
use super::pipes::Pipes;
use super::wire::WordReader;
use crate::base::scratch::Scratch;
use crate::base::{Diagnostic, Result};
use crate::code::Image;
use crate::config::{PlatformConfig, Testbench};

/// The symbols among `XC_OPTIONS` in harness-c/testbench/testbench.h.
const SYMBOLS: [&str; 12] = [
    "xc_harness_end",
    "xc_libraries_start",
    "xc_libraries_end",
    "xc_code_start",
    "xc_code_end",
    "xc_tag",
    "xc_stacks_paint",
    "xc_console_finish",
    "xc_call_starts",
    "xc_call_has_ended",
    "xc_meter_start",
    "xc_meter_stop",
];
/// How long the test bench may take to say where its core is.
const HANG_TIME: Duration = Duration::from_secs(2);
const HANG_BYTES: usize = 16;

/// The program of the host that simulates one model of one platform.
#[derive(Debug, Clone)]
pub struct ModelProgram {
    pub platform: String,
    pub model: String,
    pub path: PathBuf,
}

/// A waveform to write.
pub struct Waves {
    /// The path must be absolute.
    pub path: PathBuf,
    /// Whether the waveform shows the first cycles after the reset, and not the calls.
    pub is_of_boot: bool,
}

/// What one boot of the test bench is for.
pub struct TestbenchBoot<'a> {
    pub platform: &'a PlatformConfig,
    pub testbench: &'a Testbench,
    pub model: &'a ModelProgram,
    pub elf: &'a Path,
    /// Whether the test bench sends the path of each case, with its cycles.
    pub sends_path: bool,
    pub waves: Option<Waves>,
}

pub struct TestbenchLink(Pipes<'static>);

impl TestbenchBoot<'_> {
    pub fn start(&self) -> Result<TestbenchLink> {
        let folder = Scratch::new()?;
        let link = |name: &str, target: &Path| {
            let path = folder.path().join(name);
            symlink(target, &path).map_err(|error| Diagnostic::io("write", &path, error))
        };
        link("program.elf", self.elf)?;
        if let Some(waves) = &self.waves {
            link("waves.vcd", &waves.path)?;
        }
        let executable = &self.model.path;
        let started = Pipes::spawn(None, executable, &self.options()?, self.sends_path, folder);
        started.map(TestbenchLink).map_err(|error| Diagnostic::io("start", executable, error))
    }

    fn options(&self) -> Result<Vec<String>> {
        let mut options = vec![
            ("ram_start", self.platform.ram.start),
            ("ram_bytes", self.platform.ram.bytes),
            ("fetch_wait_states", self.testbench.wait_states.fetch),
            ("data_wait_states", self.testbench.wait_states.data),
            ("path", self.sends_path.into()),
            ("waves", self.waves.as_ref().is_some_and(|waves| !waves.is_of_boot).into()),
            ("waves_of_boot", self.waves.as_ref().is_some_and(|waves| waves.is_of_boot).into()),
        ];
        let image = Image::read(self.elf)?;
        image.harness_symbol("xc_harness_end")?;
        options.extend(SYMBOLS.into_iter().filter_map(|name| Some((name, image.symbol(name)?))));
        Ok(options.into_iter().map(|(name, value)| format!("{name}={value}")).collect())
    }
}

impl Link for TestbenchLink {
    fn submit(&mut self, job: Vec<u8>) {
        self.0.submit(job);
    }

    fn exchange(&mut self, deadline: Instant) -> Result<Vec<u8>, Termination> {
        self.0.exchange(deadline)
    }

    fn observed(&mut self) -> Vec<u8> {
        self.0.observed()
    }

    fn find_hang(&mut self) -> Option<Hang> {
        let bytes: [u8; HANG_BYTES] = self.0.last_words("hang", HANG_TIME)?.try_into().ok()?;
        let mut reader = WordReader(&bytes);
        let [pc, caller] = reader.words();
        Some(Hang { pc, caller: Some(caller), cycles: Some(reader.double_word()) })
    }

    fn log(&mut self) -> String {
        self.0.log()
    }
}
