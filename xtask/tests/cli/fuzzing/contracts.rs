//! A kernel that is wrong only outside its contract passes, once the testset states that contract.

use super::{append, search, sum_project};
use crate::support::Project;

const TESTSET: &str = "sum/testset.toml";

#[test]
fn the_line_that_a_finding_gives_rules_it_out() {
    for (fault, line) in [
        ("if (len == 7) total++;", "[fuzz]\nlen = \"listed\""),
        ("if (len > 12) total++;", "[fuzz]\nlen = { to = 12 }"),
        ("if (len > 40) total++;", "[fuzz]\nmax_elements = 40"),
        ("if (len == 7) total++;", "where = \"len != 7\""),
        ("static int calls; total += calls++;", "[fuzz]\nrepeat = false"),
        ("total += (uintptr_t)x % 16;", "[fuzz]\noffsets = false"),
    ] {
        let project = sum_project(fault);
        search(&project).check(1, &["outside the testset"]);
        append(&project, TESTSET, line);
        search(&project).check(0, &["0 findings"]);
    }
}

#[test]
fn align_leaves_only_the_offsets_that_keep_it() {
    let project = sum_project("total += (uintptr_t)x % 8;");
    project.edit(TESTSET, r#"len = "len" }"#, r#"len = "len", align = 8 }"#);
    search(&project).check(0, &["0 findings"]);
    project.edit("sum/sum.c", "% 8", "% 16");
    search(&project).check(1, &["an offset of 4 elements"]);
}

#[test]
fn sizes_keep_the_pattern_of_their_sweep_and_its_least_value() {
    for (listed, fault) in [("[4, 8, 32]", "len & (len - 1)"), ("[6, 9, 15]", "len % 3"), ("[5, 6, 12]", "len < 5")] {
        let project = sum_project(&format!("if ({fault}) total++;"));
        project.edit(TESTSET, "[1, 5, 12]", listed);
        let warns = search(&project).check(0, &["0 findings"]).text.contains("len = { step = 1 }");
        assert_eq!(warns, fault != "len < 5");
        append(&project, TESTSET, "[fuzz]\nlen = { from = 1, step = 1 }");
        search(&project).check(1, &["is not in the sweep"]);
    }
}

#[test]
fn where_filters_a_sweep() {
    let project = Project::simple();
    append(&project, "neg/testset.toml", "where = \"len % 2 == 1\"");
    let listed =
        |flags: &str| project.run(&format!("list {flags}")).check(0, &[]).stdout.replace("neg:riscy:negate:", "");
    assert_eq!(listed(""), "len=1\nlen=3\nlen=5\n");
    assert_eq!(listed("--max-samples 2"), "len=1\nlen=5\n");
    assert_eq!(listed("--sample 1"), "len=3\n");
    assert_eq!(listed("--set len=6..9"), "len=7\nlen=9\n");
}

#[test]
fn a_wrong_contract_is_an_error_at_its_line() {
    for (line, message) in [
        ("where = \"lenn > 1\"", "unknown name `lenn`"),
        ("where = \"len > 100\"", "where"),
        ("fuzz = { lenn = [1, 2] }", "unknown key `lenn`"),
        ("fuzz = { len = [9, 2] }", "there are no values from 9 to 2"),
        ("fuzz = { len = 7 }", "a variable's limit is"),
    ] {
        let project = sum_project("");
        append(&project, TESTSET, line);
        project.run("fuzz --runs 1").check(1, &[message, "sum/testset.toml:10"]);
    }
}

#[test]
fn a_size_grows_even_if_where_rules_out_the_ends_of_its_sweep() {
    for (sweep, condition) in
        [("{ len = { from = 1, to = 33 } }", "len % 4 == 0"), ("{ len = [1, 5], n = [1, 5] }", "len == n")]
    {
        let project = sum_project("if (len > 100) total++;");
        project.edit(TESTSET, "{ len = [1, 5, 12] }", sweep);
        append(&project, TESTSET, &format!("where = '{condition}'"));
        search(&project).check(1, &["lies above the sweep"]);
    }
}
