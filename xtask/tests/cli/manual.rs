//! Runs every block of code in the README and in docs/. A block that no test takes fails its page's test.

use std::collections::VecDeque;
use std::process::Command;

use crate::support::{Outcome, Project, Running, eventually, repository};

struct Page {
    blocks: VecDeque<String>,
    project: Project,
}

fn blocks(name: &str) -> VecDeque<String> {
    let text = std::fs::read_to_string(repository().join(name)).unwrap();
    text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1.to_owned()).collect()
}

impl Page {
    fn open(name: &str, project: Project) -> Self {
        project.script(".bin/crosscheck", &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_crosscheck")));
        // tools/check-install runs the real `cargo install`.
        project.script(".bin/cargo", "[ $1 = install ] && exit\nshift\nexec crosscheck \"$@\"");
        Self { blocks: blocks(name), project }
    }

    fn next(&mut self) -> String {
        self.blocks.pop_front().expect("the page has another block")
    }

    fn command(&mut self) -> Command {
        let mut command = Command::new("sh");
        command.args(["-ec", &self.next()]).current_dir(self.project.path("")).envs(self.project.env.clone());
        command.env("PATH", format!("{}:{}", self.project.path(".bin").display(), std::env::var("PATH").unwrap()));
        command.env_remove("CARGO_MANIFEST_DIR").env_remove("GITHUB_ACTIONS");
        command
    }

    #[track_caller]
    fn shell(&mut self, parts: &[&str]) {
        Outcome::of(&mut self.command()).check(0, parts);
    }

    /// Writes the next block to a file, and runs crosscheck.
    #[track_caller]
    fn file(&mut self, name: &str, args: &str, parts: &[&str]) {
        let block = self.next();
        self.project.write(name, block);
        self.project.run(args).check(0, parts);
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.blocks.is_empty(), "no test runs {:?}", self.blocks);
    }
}

#[test]
fn every_page_with_code_is_tested_and_every_link_leads_somewhere() {
    let docs = std::fs::read_dir(repository().join("docs")).unwrap().map(|file| file.unwrap().file_name());
    let pages = docs.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md"));
    let link = regex::Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    for page in pages.chain(["README.md".to_owned()]) {
        assert!(blocks(&page).is_empty() || include_str!("manual.rs").contains(&format!("open(\"{page}\"")), "{page}");
        let path = repository().join(&page);
        for (_, [file, anchor]) in
            link.captures_iter(&std::fs::read_to_string(&path).unwrap()).map(|found| found.extract())
        {
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let text = String::from_utf8_lossy(&std::fs::read(target).expect(file)).to_lowercase().replace(' ', "-");
            assert!(anchor.is_empty() || text.contains(&format!("#-{anchor}\n")), "{page}: {file}#{anchor}");
        }
    }
}

#[test]
fn readme() {
    let mut page = Page::open("README.md", Project::simple());
    page.project.script("tools/test", "");
    page.shell(&["5 passed"]);
    for name in ["add/add.c", "add/testset.toml"] {
        let block = page.next();
        page.project.write(name, block);
    }
    let shown = page.next();
    let (command, output) = shown.split_once('\n').unwrap();
    let said = page.project.run(command.strip_prefix("$ cargo xtask ").unwrap()).check(1, &[]).stdout.clone();
    assert!(said.contains(&output.replace("cargo xtask", "crosscheck")), "{said}");
}

#[test]
fn getting_started() {
    let mut page = Page::open("docs/getting-started.md", Project::bare());
    for folder in ["src", "include"] {
        page.project.copy_in(&repository().join("testsets/dsp").join(folder), folder);
    }
    page.shell(&[]);
    page.shell(&[
        "dsp_conv_i8",
        "wrote tests/dsp_dot/testset.toml",
        "160 passed",
        "wrote target/crosscheck/qemu/report.html",
    ]);
    page.blocks[0] = format!("exec {} --port 0", page.blocks[0].trim());
    let watch = Running::start(page.command());
    eventually(|| watch.get("/", "localhost").contains(r#""passed":160"#));
    page.shell(&[]);
    let source = |name: &str| std::fs::read_to_string(repository().join(name)).unwrap();
    assert_eq!(page.next(), source("xtask/src/main.rs"));
    assert_eq!(page.next(), source("examples/plugin/xtask/src/main.rs"));
}

#[test]
fn ci() {
    let mut page = Page::open("docs/ci.md", Project::simple());
    page.shell(&["5 passed"]);
    page.shell(&[r#"{"include":[{"platform":"qemu""#]);
    std::fs::remove_dir_all(page.project.path("shards")).unwrap();
    let job = page.next();
    page.project.write("shard.sbatch", job);
    let array = r#"count=$(sed -n 's/^#SBATCH --array=1-//p' "$2")
        for id in $(seq $count); do SLURM_ARRAY_TASK_ID=$id SLURM_ARRAY_TASK_COUNT=$count sh "$2"; done"#;
    page.project.script(".bin/sbatch", array);
    page.shell(&["5 passed"]);
}

#[test]
fn testsets() {
    let mut page = Page::open("docs/testsets.md", Project::fixture("manual"));
    page.file("scale/testset.toml", "test scale", &["16 passed"]);
    let (head, sweeps) = (page.project.read("head.toml"), page.next());
    page.project.write("sweeps/testset.toml", head + &sweeps);
    page.project.run("test sweeps").check(0, &["30 passed"]);
    let state = page.next().replacen("\n\n", &format!("\n{}", page.project.read("fir/head.toml")), 1);
    page.project.write("fir/testset.toml", state);
    page.project.run("test fir").check(0, &["1 passed"]);
    page.file("odd/testset.toml", "test odd", &["1 passed"]);
}

#[test]
fn settings() {
    let mut page = Page::open("docs/settings.md", Project::simple());
    page.project.edit("neg/testset.toml", "sources = [\"kernel.c\"]", "");
    page.project.write("src/new/kernel.c", page.project.read("neg/kernel.c"));
    page.project.write("src/old/kernel.c", page.project.read("neg/kernel.c"));
    page.project.write("include/dsp.h", "");
    page.project.write("Makefile", "SOURCES = src/new/kernel.c");
    page.file("crosscheck.toml", "test", &["5 passed"]);
    page.project.add_simple("neg");
    page.project.edit("neg/testset.toml", "negate", "dsp_power_q8");
    page.project.edit("neg/kernel.c", "negate", "dsp_power_q8");
    page.project.edit("neg/kernel.c", "{ while", "{ len -= len == 3; while");
    page.file("crosscheck.toml", "test", &["4 passed, 1 known failure"]);
    page.project.add_simple("neg");
    page.project.edit("neg/testset.toml", "ops =", "devices = ['mine']\nops =");
    page.project.script(".bin/riscv32-unknown-elf-gcc", "exec riscv64-unknown-elf-gcc \"$@\"");
    page.project
        .env
        .push(("PATH", format!("{}:{}", page.project.path(".bin").display(), std::env::var("PATH").unwrap())));
    page.file("crosscheck.toml", "test --format json", &["5 passed", "-march=rv32imac"]);
}

#[test]
fn platforms() {
    let mut page = Page::open("docs/platforms.md", Project::simple());
    page.file("crosscheck.toml", "check --platform board", &["built 1 of 1"]);
    page.file("crosscheck.toml", "list --platform pulp-sdk", &["len=5"]);
    page.file("crosscheck.toml", "test --platform qemu-small", &["5 passed"]);
}

#[test]
fn references_and_sanitizers() {
    let mut page = Page::open("docs/references.md", Project::fixture("manual"));
    page.file("golden/dot.json", "test golden", &["1 passed"]);
    let mut page = Page::open("docs/sanitizers.md", Project::simple());
    page.project.edit("neg/testset.toml", "negate", "conv_valid_i32");
    page.project.edit("neg/kernel.c", "negate", "conv_valid_i32");
    page.project.edit("neg/kernel.c", "{ while", "{ (void)((const volatile int32_t *)a)[len]; while");
    page.project.run("test --sanitizer access").check(1, &["5 failed"]);
    page.file("crosscheck.toml", "test --sanitizer access", &["5 passed"]);
}

#[test]
fn instruction_and_interleaving_tests() {
    Page::open("docs/instruction-tests.md", Project::new()).file("testset.toml", "test", &["3 passed"]);
    let mut page = Page::open("docs/interleaving.md", Project::new());
    page.project.copy_in(&repository().join("testsets/interleave/counter.c"), "counter.c");
    page.file("testset.toml", "test", &["2 passed"]);
}

#[test]
fn benchmark_files() {
    let mut page = Page::open("docs/benchmark-files.md", Project::simple());
    page.shell(&["negate"]);
    page.project.write("old.csv", "name;device;dimension;cycles\nf;d;;1\nf;d;;2\nf;d;;1.234\n");
    let error = page.next();
    page.project.run("bench view old.csv").check(2, &[&error]);
}

/// On a tree of our own in PULP-DSP's form. It installs numpy from the package index.
#[test]
fn pulp_dsp() {
    let mut page = Page::open("docs/pulp-dsp.md", Project::fixture("pulp"));
    std::fs::remove_file(page.project.path("crosscheck.toml")).unwrap();
    page.project.env.retain(|(name, _)| *name != "CROSSCHECK_PYTHON");
    // Recording failures exits with 1.
    page.blocks[0] = page.blocks[0].replace("--write-known-failures", "--write-known-failures || [ $? = 1 ]");
    page.shell(&["pip install", " passed"]);
}
