//! The source keeps the shape that docs/architecture.md describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

use crate::support::repository;

/// The stages in the order of the map in docs/architecture.md.
fn stages() -> Vec<String> {
    let page = std::fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Stage")).skip(2);
    table.map_while(|line| line.split('`').nth(1)).map(str::to_owned).collect()
}

/// Every file of the stages, by its path under xtask/src, without its unit tests.
fn sources() -> BTreeMap<String, String> {
    let folder = repository().join("xtask/src");
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&folder) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&folder).unwrap().to_str().unwrap().to_owned();
        let is_of_a_stage = path.is_file() && name != "lib.rs" && name != "main.rs";
        if is_of_a_stage && !name.ends_with("tests.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            sources.insert(name, code.to_owned());
        }
    }
    sources
}

fn stage_of(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

fn without_comments(code: &str) -> String {
    Regex::new("//.*").unwrap().replace_all(code, "").into_owned()
}

/// The files of the chosen stages whose code matches `pattern`.
fn files_with(pattern: &str, is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let mut sources = sources();
    sources.retain(|file, code| is_chosen(stage_of(file)) && pattern.is_match(&without_comments(code)));
    sources.into_keys().collect()
}

/// The stages after `stage` that its `code` names.
fn later_stages_in(order: &[String], stage: &str, code: &str) -> Vec<String> {
    assert!(!code.contains("crate::{") && !code.contains("super::super"), "{stage} should import by `crate::STAGE`");
    let is_named = |later: &&String| [":", ";"].iter().any(|end| code.contains(&format!("crate::{later}{end}")));
    order.iter().skip_while(|known| *known != stage).skip(1).filter(is_named).cloned().collect()
}

#[test]
fn no_stage_uses_a_later_one() {
    let order = stages();
    assert_eq!(later_stages_in(&order, "plan", "use crate::base::Key; use crate::exec::Executor;"), ["exec"]);

    let sources = sources();
    for (file, code) in &sources {
        let later = later_stages_in(&order, stage_of(file), code);
        assert!(later.is_empty(), "{file} uses {later:?}");
    }
    let found: BTreeSet<&str> = sources.keys().map(|file| stage_of(file)).collect();
    assert_eq!(found, order.iter().map(String::as_str).collect());
}

/// The files of a folder by their stems, each with the siblings that it imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// A file imports a sibling by the sibling's name, or by a name that mod.rs takes from that sibling.
fn imports(files: &BTreeMap<String, String>) -> Imports {
    let word = Regex::new(r"\w+").unwrap();
    let mut homes: BTreeMap<&str, &str> = files.keys().map(|stem| (stem.as_str(), stem.as_str())).collect();
    for export in Regex::new(r"use (\w+)::([^;]+);").unwrap().captures_iter(&files["mod"]) {
        let (_, [stem, names]) = export.extract();
        homes.extend(word.find_iter(names).map(|name| (name.as_str(), stem)));
    }
    let import = Regex::new(r"super::(\{[^}]*\}|\w+)").unwrap();
    let mut imports = Imports::new();
    for (stem, code) in files {
        let code = without_comments(code);
        let names = import.captures_iter(&code).flat_map(|found| word.find_iter(found.extract::<1>().1[0]));
        let siblings = names.filter_map(|name| homes.get(name.as_str())).filter(|home| **home != stem);
        imports.insert(stem.clone(), siblings.map(|home| (*home).to_owned()).collect());
    }
    imports
}

/// Takes away the files that import nothing that is left, until only circles and what imports those remain.
fn in_circles(mut imports: Imports) -> Vec<String> {
    loop {
        let left: BTreeSet<String> = imports.keys().cloned().collect();
        imports.retain(|_, siblings| !siblings.is_disjoint(&left));
        if imports.len() == left.len() {
            return imports.into_keys().collect();
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let example =
        [("mod", "pub use a::Apple;"), ("a", "use super::b::pear;"), ("b", "use super::{Apple, c};"), ("c", "")];
    let example = example.map(|(stem, code)| (stem.to_owned(), code.to_owned()));
    assert_eq!(in_circles(imports(&example.into())), ["a", "b"]);

    for stage in ["exec", "drivers", "workspace", "watch", "cli"] {
        let mut files = BTreeMap::new();
        for (file, code) in sources().into_iter().filter(|(file, _)| stage_of(file) == stage) {
            files.insert(Path::new(&file).file_stem().unwrap().to_str().unwrap().to_owned(), code);
        }
        assert_eq!(in_circles(imports(&files)), [""; 0], "in {stage}");
    }
}

#[test]
fn the_executor_knows_no_plan() {
    let of_a_plan = r"\b(Plan|BuiltPlan|BuiltTest|Test|KernelTest|Case)\b";
    assert_ne!(files_with(of_a_plan, |stage| stage == "drivers"), [""; 0]);
    assert_eq!(files_with(of_a_plan, |stage| stage == "exec"), [""; 0]);
}

#[test]
fn a_status_is_given_in_one_place() {
    let gives_a_status =
        r"\bstatus: (if|status_of|Status::(Passed|Failed|Crashed|TimedOut|Error|KnownFailure))|\.status = [^s]";
    assert_eq!(files_with(gives_a_status, |_| true), ["exec/verdict.rs"]);
}

#[test]
fn only_config_and_platform_ask_for_the_kind_of_platform() {
    let asks = r"PlatformKind|\.(is_host|sdk|launch|mailbox_bytes)\(\)";
    assert_ne!(files_with(asks, |stage| stage == "config"), [""; 0]);
    assert_eq!(files_with(asks, |stage| stage != "config" && stage != "platform"), [""; 0]);
}

#[test]
fn only_the_command_line_knows_its_parser() {
    assert_ne!(files_with(r"\bclap\b", |stage| stage == "cli"), [""; 0]);
    assert_eq!(files_with(r"\bclap\b", |stage| stage != "cli"), [""; 0]);
}

/// rustfmt moves a long snapshot of one line onto the next line, where `UPDATE_EXPECT` cannot find it.
#[test]
fn every_snapshot_can_be_updated() {
    let starts_on_next_line = Regex::new(r"expect!\[+\n").unwrap();
    assert!(starts_on_next_line.is_match("expect![\n\"a long line\"\n]"));
    for entry in walkdir::WalkDir::new(repository().join("xtask/src")).into_iter().flatten() {
        let code = std::fs::read_to_string(entry.path()).unwrap_or_default();
        assert!(!starts_on_next_line.is_match(&code), "end each snapshot in {entry:?} with a newline");
    }
}
