//! What holds for all pages: each has a test, the README lists it, and its links lead somewhere.

use std::fs;
use std::path::Path;

use regex::Regex;

use super::page::blocks;
use crate::support::repository;

/// The paths of the pages, from the repository's root.
fn pages() -> Vec<String> {
    let mut pages = vec!["README.md".to_owned()];
    for file in fs::read_dir(repository().join("docs")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".md") {
            pages.push(format!("docs/{name}"));
        }
    }
    pages
}

fn read(page: &str) -> String {
    fs::read_to_string(repository().join(page)).unwrap()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let prose: String = text.split("```").step_by(2).collect();
    let punctuation = Regex::new(r"[^\w -]").unwrap();
    let mut anchors = Vec::new();
    for heading in prose.lines().filter(|line| line.starts_with('#')) {
        let words = punctuation.replace_all(heading, "");
        anchors.push(words.trim().to_lowercase().replace(' ', "-"));
    }
    anchors
}

#[test]
fn every_page_with_code_has_a_test() {
    let tests =
        [include_str!("pages.rs"), include_str!("costs.rs"), include_str!("recipes.rs"), include_str!("tutorial.rs")]
            .concat();
    for page in pages() {
        let is_opened = tests.contains(&format!("Page::open(\"{page}\""));
        assert!(is_opened || blocks(&read(&page)).is_empty(), "no test opens {page}");
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for page in pages().iter().filter(|page| *page != "README.md") {
        assert!(readme.contains(&format!("]({page}) |")), "the README's table lacks {page}");
    }
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    for page in pages() {
        let path = repository().join(&page);
        for found in link.captures_iter(&read(&page)) {
            let (_, [file, anchor]) = found.extract();
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.is_file(), "{page}: there is no {file}");
            if !anchor.is_empty() {
                assert!(anchors(&target).contains(&anchor.to_owned()), "{page}: there is no {file}#{anchor}");
            }
        }
    }
}
