//! Follows docs/tutorial.md from its first step to its last, in one folder.

use super::page::Page;
use crate::support::Project;

const TESTSET: &str = "tests/dot/testset.toml";

#[test]
fn tutorial() {
    // A newcomer's cache is empty.
    let mut project = Project::bare();
    project.env.retain(|(name, _)| *name != "CROSSCHECK_CACHE");
    let mut page = Page::open("docs/tutorial.md", project);
    page.save(&["include/dot.h", "src/dot.c"]);

    page.console("init", &[0, 0, 0]);
    page.console("new", &[0]);
    assert_eq!(page.take("draft"), page.project.read(TESTSET));
    page.console("draft-passes", &[0]);

    page.patch("exact-reference", TESTSET);
    page.console("failure", &[1]);
    page.console("shrink", &[1]);
    page.console("reproducer-fails", &[1]);

    page.patch("fix", "src/dot.c");
    page.console("fixed", &[0, 0]);
    page.patch("wider-sweep", TESTSET);
    page.project.run("test").check(0, &["compiled 0 files"]);
    page.console("wider-sweep-passes", &[0, 0]);

    page.console("workflow", &[0]);
    let workflow = page.project.read(".github/workflows/crosscheck.yml");
    assert!(workflow.contains("https://example.com/crosscheck.git"));
    page.console("shards", &[0, 0, 0, 0]);
    assert!(page.project.path("reports/junit.xml").is_file());
}
