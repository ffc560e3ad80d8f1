//! The stages depend on each other one way, in the order of the map in docs/architecture.md.

use std::collections::BTreeSet;

use crate::support::repository;

/// The stages after `stage` that its `code` names.
fn upstream_uses<'a>(order: &[&'a str], stage: &str, code: &str) -> Vec<&'a str> {
    assert!(!code.contains("crate::{") && !code.contains("super::super"), "{stage} should import by `crate::STAGE`");
    let later = order.iter().skip_while(|known| **known != stage).skip(1);
    later.copied().filter(|later| [":", ";"].iter().any(|end| code.contains(&format!("crate::{later}{end}")))).collect()
}

#[test]
fn no_stage_uses_a_later_one() {
    let page = std::fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Stage")).skip(2);
    let order: Vec<&str> = table.map_while(|line| line.split('`').nth(1)).collect();
    assert_eq!(upstream_uses(&order, "plan", "use crate::base::Key; use crate::run::Event;"), ["run"]);

    let (source, mut found) = (repository().join("xtask/src"), BTreeSet::new());
    for file in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let first = file.path().strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let stage = first.trim_end_matches(".rs").to_owned();
        if stage != "lib" && stage != "main" {
            let uses = upstream_uses(&order, &stage, &std::fs::read_to_string(file.path()).unwrap());
            assert!(uses.is_empty(), "{} uses {uses:?}", file.path().display());
            found.insert(stage);
        }
    }
    assert_eq!(found, order.into_iter().map(str::to_owned).collect());
}
