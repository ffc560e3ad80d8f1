//! Runs the binary as a user does, in a project of the test's own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const KERNEL: &str = "#include <stdint.h>
void negate(const int32_t *a, int32_t *out, uint32_t len) { while (len--) out[len] = -a[len]; }
";
pub const TESTSET: &str = r#"function = "negate"
sources = ["kernel.c"]
reference = { c = "expected", sources = ["reference.c"] }
ops = "len"
sweep = { len = { from = 1, to = 5 } }
args = [
    { name = "a", kind = "input", type = "int32_t", len = "len", range = [1, 1000] },
    { name = "out", kind = "output", type = "int32_t", len = "len" },
    { name = "len", kind = "scalar", type = "uint32_t", value = "len" },
]
"#;

/// The kernel of [`Project::scalar`], which returns `result`.
pub fn triple(result: &str) -> String {
    format!("int triple(int x) {{ return {result}; }}\n")
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The binary that the tests run: the one that cargo has just built, unless CROSSCHECK_TESTED_BINARY names another.
pub fn tested_binary() -> String {
    std::env::var("CROSSCHECK_TESTED_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_crosscheck").to_owned())
}

/// Debian's numpy is for Debian's interpreter, which need not be the first on PATH.
fn python() -> String {
    static FOUND: LazyLock<String> = LazyLock::new(|| {
        let has_numpy = |python: &&str| {
            Command::new(python).args(["-c", "import numpy"]).output().is_ok_and(|run| run.status.success())
        };
        ["/usr/bin/python3", "python3"].into_iter().find(has_numpy).expect("the tests need numpy").to_owned()
    });
    FOUND.clone()
}

pub struct Project {
    folder: TempDir,
    pub env: Vec<(&'static str, String)>,
}

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    /// Both streams, with runs of spaces collapsed so that checks do not depend on column widths.
    pub text: String,
}

impl Project {
    pub fn bare() -> Self {
        let folder = tempfile::Builder::new().prefix("a prøject ").tempdir().unwrap();
        Self {
            folder,
            env: vec![
                ("CROSSCHECK_CACHE", format!("{}/cache", env!("CARGO_TARGET_TMPDIR"))),
                ("CROSSCHECK_PYTHON", python()),
            ],
        }
    }

    pub fn new() -> Self {
        let project = Self::bare();
        project.write("crosscheck.toml", "");
        project
    }

    /// With one right testset of five cases, in `neg/`.
    pub fn simple() -> Self {
        let project = Self::new();
        project.add_simple("neg");
        project
    }

    /// With a testset of three cases for `int triple(int x)`, whose first lines are `settings`. triple.c is right.
    pub fn scalar(settings: &str) -> Self {
        let project = Self::new();
        let testset = r#"function = "triple"
reference = { c = 'expected', sources = ['expected.c'] }
sweep = { n = [1, 2, 3] }
args = [{ name = "x", kind = "scalar", type = "int", value = "n" }]
returns = { type = "int" }"#;
        project.write("testset.toml", format!("{settings}\n{testset}"));
        project.write("triple.c", triple("3 * x"));
        project.write("expected.c", triple("3 * x").replace("triple", "expected"));
        project
    }

    /// Runs a line in the project's folder. `$CC` compiles for the device riscy.
    #[track_caller]
    pub fn shell(&self, line: &str) {
        let compiler = "riscv64-unknown-elf-gcc -march=rv32imafc -mabi=ilp32f";
        Outcome::of(Command::new("sh").args(["-ec", line]).env("CC", compiler).current_dir(self.path("")))
            .check(0, &[]);
    }

    pub fn add_simple(&self, folder: &str) {
        self.write(&format!("{folder}/testset.toml"), TESTSET);
        self.write(&format!("{folder}/kernel.c"), KERNEL);
        self.write(&format!("{folder}/reference.c"), KERNEL.replace("negate", "expected"));
    }

    pub fn fixture(name: &str) -> Self {
        let project = Self::new();
        project.copy_in(&repository().join("xtask/tests/fixtures").join(name), "");
        project
    }

    /// A copy of this repository's own testsets.
    pub fn samples() -> Self {
        let project = Self::new();
        project.copy_in(&repository().join("testsets"), "testsets");
        project.copy_in(&repository().join("crosscheck.toml"), "crosscheck.toml");
        project
    }

    pub fn copy_in(&self, from: &Path, to: &str) {
        assert!(Command::new("cp").arg("-rT").arg(from).arg(self.path(to)).status().unwrap().success());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn script(&self, name: &str, body: &str) {
        // Written by another process: a file that this one holds open while a thread forks cannot be executed.
        self.write("script.tmp", format!("#!/bin/sh\n{body}\n"));
        assert!(
            Command::new("install")
                .arg("-D")
                .args([self.path("script.tmp"), self.path(name)])
                .status()
                .unwrap()
                .success()
        );
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{from:?} is not in {name}");
        self.write(name, text.replace(from, to));
    }

    /// `file:line` of the first line that holds `part`.
    pub fn line_of(&self, name: &str, part: &str) -> String {
        format!("{name}:{}", self.read(name).lines().position(|line| line.contains(part)).unwrap() + 1)
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = self.program(&tested_binary());
        command.args(shlex::split(args).unwrap());
        command
    }

    /// Any program, in the project's folder and with the project's environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path(""));
        for name in ["CARGO_MANIFEST_DIR", "TEST_PLATFORM", "PULP_CURRENT_CONFIG_ARGS", "GITHUB_ACTIONS", "TFLAGS"] {
            command.env_remove(name);
        }
        command.envs(self.env.clone());
        command
    }

    pub fn run(&self, args: &str) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    /// `test`, with the report on standard output.
    pub fn test(&self, args: &str) -> Outcome {
        self.run(&format!("test --format json {args}"))
    }

    /// Whether any process works in the project's `tmp` folder.
    pub fn has_children(&self) -> bool {
        let folders =
            fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read_link(entry.path().join("cwd")));
        folders.into_iter().any(|folder| folder.starts_with(self.path("tmp")))
    }

    /// Makes simulators work in the project's `tmp` folder.
    pub fn with_own_tmp(mut self) -> Self {
        fs::create_dir(self.path("tmp")).unwrap();
        self.env.push(("TMPDIR", self.path("tmp").display().to_string()));
        self
    }
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let text = format!("{stderr}{stdout}").split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        Self { code: output.status.code().unwrap(), stdout, text }
    }

    #[track_caller]
    pub fn check(&self, code: i32, parts: &[&str]) -> &Self {
        let shown: String = self.text.chars().take(6000).collect();
        assert_eq!(self.code, code, "{shown}");
        for part in parts {
            assert!(self.text.contains(part), "{part:?} is missing from:\n{shown}");
        }
        self
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no report in:\n{}", self.text))
    }

    /// The report's cases whose ids hold `part`, with or without their vector length.
    pub fn cases(&self, part: &str) -> Vec<Value> {
        let all = self.report()["cases"].as_array().unwrap().clone();
        static VLEN: LazyLock<regex::Regex> = LazyLock::new(|| regex::Regex::new(r"vlen=\d+,").unwrap());
        let has_part = |id: &str| id.contains(part) || VLEN.replace(id, "").contains(part);
        all.into_iter().filter(|case| has_part(case["id"].as_str().unwrap())).collect()
    }

    /// Their statuses, joined by spaces.
    pub fn statuses(&self, part: &str) -> String {
        self.cases(part).iter().map(|case| case["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    /// Checks the first finding of the first such case, and gives it.
    #[track_caller]
    pub fn finds(&self, part: &str, kind: &str, words: &str) -> Value {
        let case = self.cases(part).into_iter().next().unwrap_or_else(|| panic!("no case {part} in:\n{}", self.text));
        let finding = case["findings"][0].clone();
        let text =
            format!("{} {}", finding["message"].as_str().unwrap_or(""), finding["detail"].as_str().unwrap_or(""));
        assert!(finding["kind"] == kind && text.contains(words), "expected {kind} with {words:?} in {case}");
        finding
    }
}

/// A command that goes on until it is dropped. Both of its streams go to a file.
pub struct Running {
    pub child: std::process::Child,
    log: tempfile::NamedTempFile,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        command.stdout(log.as_file().try_clone().unwrap()).stderr(log.as_file().try_clone().unwrap());
        Self { child: command.spawn().unwrap(), log }
    }

    pub fn said(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    /// Asks the page's server, and gives the whole answer.
    pub fn get(&self, path: &str, host: &str) -> String {
        use std::io::Write;
        eventually(|| self.said().split_once("serving http://").is_some_and(|(_, rest)| rest.contains('/')));
        let said = self.said();
        let address = said.split("http://").nth(1).unwrap().split('/').next().unwrap();
        assert!(address.starts_with("127.0.0.1:"));
        let mut stream = std::net::TcpStream::connect(address).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n").as_bytes()).unwrap();
        std::io::read_to_string(stream).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A report without what differs between two runs of the same cases.
pub fn timeless(mut report: Value) -> Value {
    report["cases"].as_array_mut().unwrap().iter_mut().for_each(|case| case["seconds"] = Value::Null);
    report
}

/// Runs Python with Debian's modules, and gives what it prints.
pub fn run_python(code: &str, args: &[PathBuf]) -> String {
    Outcome::of(Command::new(python()).args(["-c", code]).args(args)).check(0, &[]).stdout.clone()
}
