//! A page of the manual, with a project in which its blocks are saved and run.

use std::collections::BTreeMap;
use std::process::Command;

use regex::Regex;

use crate::support::{Outcome, Project, repository, tested_binary};

/// The release of the cross compiler that gave the instruction counts in the manual.
const COMPILER_OF_THE_MANUAL: &str = "12.2.0";

pub struct Page {
    path: &'static str,
    /// The blocks that the test has not taken yet, by name.
    blocks: BTreeMap<String, String>,
    pub project: Project,
}

/// The fenced blocks of a Markdown text, by name.
pub fn blocks(markdown: &str) -> BTreeMap<String, String> {
    let mut blocks = BTreeMap::new();
    for block in markdown.split("```").skip(1).step_by(2) {
        let (info, text) = block.split_once('\n').unwrap();
        let Some((_language, name)) = info.split_once(' ') else {
            panic!("a block needs a name after its language:\n{block}");
        };
        let earlier = blocks.insert(name.to_owned(), text.to_owned());
        assert!(earlier.is_none(), "two blocks have the name {name}");
    }
    blocks
}

impl Page {
    pub fn open(path: &'static str, project: Project) -> Self {
        let markdown = std::fs::read_to_string(repository().join(path)).unwrap();
        let page = Self { path, blocks: blocks(&markdown), project };
        page.install_commands();
        page
    }

    /// Goes on in another project, for an example that does not build on the earlier ones.
    pub fn move_to(&mut self, project: Project) {
        self.project = project;
        self.install_commands();
    }

    fn install_commands(&self) {
        self.project.script(".bin/crosscheck", &format!("exec '{}' \"$@\"", tested_binary()));
        // tools/install-from-git runs the real `cargo install`.
        let cargo = r#"[ $1 = install ] && exit
            shift
            CARGO_MANIFEST_DIR=$PWD exec crosscheck "$@""#;
        self.project.script(".bin/cargo", cargo);
    }

    /// A PATH on which the project's `.bin` folder comes first.
    pub fn search_path(&self) -> String {
        format!("{}:{}", self.project.path(".bin").display(), std::env::var("PATH").unwrap())
    }

    /// The command that runs a shell script in the project's folder.
    pub fn command(&self, script: &str) -> Command {
        let mut command = self.project.program("sh");
        command.args(["-ec", script]);
        command.env("PATH", self.search_path());
        command
    }

    /// Gives a block's text. Each block can be taken once.
    #[track_caller]
    pub fn take(&mut self, name: &str) -> String {
        let Some(block) = self.blocks.remove(name) else {
            panic!("{} has no block {name}, or the test has taken it already", self.path);
        };
        block
    }

    /// Saves the blocks that are named after their files.
    #[track_caller]
    pub fn save(&mut self, files: &[&str]) {
        for file in files {
            self.save_as(file, file);
        }
    }

    #[track_caller]
    pub fn save_as(&mut self, name: &str, file: &str) {
        let block = self.take(name);
        self.project.write(file, block);
    }

    /// Applies a `diff` block of one hunk to a file.
    #[track_caller]
    pub fn patch(&mut self, name: &str, file: &str) {
        let mut old = String::new();
        let mut new = String::new();
        for line in self.take(name).split_inclusive('\n') {
            let (sign, text) = line.split_at(1);
            if sign != "+" {
                old += text;
            }
            if sign != "-" {
                new += text;
            }
        }
        self.project.edit(file, &old, &new);
    }

    /// Runs an `sh` block, which must succeed and print all of `parts`.
    #[track_caller]
    pub fn shell(&mut self, name: &str, parts: &[&str]) {
        let script = self.take(name);
        Outcome::of(&mut self.command(&script)).check(0, parts);
    }

    /// Runs the `$` lines of a `console` block. They must print the other lines, and exit with `exit_codes`.
    #[track_caller]
    pub fn console(&mut self, name: &str, exit_codes: &[i32]) {
        // A kernel's instructions decide how many corner runs it gets.
        self.check_console(name, exit_codes, without_corner_counts);
    }

    /// As [`Self::console`], for an output with instruction counts. Other compilers give other numbers, so with
    /// those only the words are compared.
    #[track_caller]
    pub fn console_with_counts(&mut self, name: &str, exit_codes: &[i32]) {
        self.check_console(name, exit_codes, without_numbers);
    }

    /// As [`Self::console`], for an output that follows the machine code. Other compilers make other code, so with
    /// those only the first and the last line of the output are compared.
    #[track_caller]
    pub fn console_of_machine_code(&mut self, name: &str, exit_codes: &[i32]) {
        self.check_console(name, exit_codes, first_and_last_words);
    }

    /// `with_other_compiler` gives what is compared of an output where the compiler is not the manual's.
    #[track_caller]
    fn check_console(&mut self, name: &str, exit_codes: &[i32], with_other_compiler: fn(&str) -> String) {
        let shown = self.take(name);
        let real = self.replay(&shown, exit_codes);
        let simplify = if self.has_compiler_of_the_manual() { without_what_varies } else { with_other_compiler };
        self.assert_same(name, &shown, &real, simplify);
    }

    fn has_compiler_of_the_manual(&self) -> bool {
        let version = Outcome::of(&mut self.command("riscv64-unknown-elf-gcc -dumpfullversion"));
        version.stdout.trim() == COMPILER_OF_THE_MANUAL
    }

    /// Runs the commands of a `console` block, and gives the block as it really is.
    #[track_caller]
    fn replay(&self, shown: &str, exit_codes: &[i32]) -> String {
        let mut real = String::new();
        let mut real_codes = Vec::new();
        for line in shown.lines().filter_map(|line| line.strip_prefix("$ ")) {
            let outcome = Outcome::of(&mut self.command(&format!("exec 2>&1\n{line}")));
            real += &format!("$ {line}\n{}", without_progress(&outcome.stdout));
            real_codes.push(outcome.code);
        }
        assert_eq!(real_codes, exit_codes, "{}:\n{real}", self.path);
        real
    }

    /// With `UPDATE_EXPECT` set, a block that differs is rewritten in its page.
    #[track_caller]
    fn assert_same(&self, name: &str, shown: &str, real: &str, simplify: fn(&str) -> String) {
        if simplify(shown) == simplify(real) {
            return;
        }
        let page = repository().join(self.path);
        let markdown = std::fs::read_to_string(&page).unwrap();
        let block = |text: &str| format!(" {name}\n{text}```");
        let can_update = std::env::var_os("UPDATE_EXPECT").is_some() && markdown.contains(&block(shown));
        assert!(can_update, "{name} in {} shows:\n{shown}\nbut really is:\n{real}", self.path);
        std::fs::write(page, markdown.replace(&block(shown), &block(real))).unwrap();
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert!(self.blocks.is_empty(), "no test takes {:?} in {}", self.blocks.keys(), self.path);
        }
    }
}

/// Takes out the progress lines, which `fuzz` and `mutate` print only if they take some seconds. The last progress line
/// of `fuzz` is part of its summary. A model is fetched and built only if the cache lacks it.
fn without_progress(output: &str) -> String {
    let output = &Regex::new(r"(?m)^(building the model|fetching pythondata).*\n").unwrap().replace_all(output, "");
    let progress = Regex::new(r"(?m)^(\d+ of \d+ mutants are judged|\d+ runs? in .* findings?)\n(searched )?").unwrap();
    let kept = |found: &regex::Captures| if found.get(2).is_some() { found[0].to_owned() } else { String::new() };
    progress.replace_all(output, kept).into_owned()
}

/// Takes out the seconds, the number of compiled files, which depends on what the cache holds, and the addresses of
/// code, which move with the size of the harness.
fn without_what_varies(output: &str) -> String {
    let effort = Regex::new(r"compiled \d+ files?, took [\d.]+ s").unwrap();
    let output = effort.replace_all(output, "compiled some files, took some time");
    let output = Regex::new(r"(took|in) [\d.]+ s(, \d+ a second)?;").unwrap().replace_all(&output, "$1 some time;");
    Regex::new(r"\b800[0-9a-f]{5}\b").unwrap().replace_all(&output, "address").into_owned()
}

fn without_corner_counts(output: &str) -> String {
    Regex::new(r"\d+ corner runs").unwrap().replace_all(&without_what_varies(output), "some corner runs").into_owned()
}

/// Also takes out the spaces before each number, since the width of a column follows its numbers.
fn without_numbers(output: &str) -> String {
    let number = Regex::new(r" *[-+]?\d[\d.]*").unwrap();
    number.replace_all(&without_what_varies(output), " N").into_owned()
}

fn first_and_last_words(output: &str) -> String {
    let lines: Vec<&str> = output.lines().filter(|line| !line.starts_with("$ ")).collect();
    without_numbers(&format!("{:?} {:?}", lines.first(), lines.last()))
}

#[test]
#[should_panic(expected = "no test takes")]
fn a_block_that_no_test_takes_is_a_failure() {
    drop(Page::open("README.md", Project::bare()));
}

#[test]
#[should_panic(expected = "but really is")]
fn an_output_that_differs_is_a_failure() {
    let mut page = Page::open("README.md", Project::bare());
    page.blocks = blocks("```console greeting\n$ echo hello\ngoodbye\n```");
    page.console("greeting", &[0]);
}
