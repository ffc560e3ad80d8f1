//! `bench view`, `compare` and `score`, run as a user runs them.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::support::{Outcome, Project};

const HEADER: &str = "name,device,dimension,cycles,instructions,ipc,imiss,ld_stall,tcdm_cont,ops,mpc";

impl Project {
    fn with(old: &[&str], new: &[&str]) -> Self {
        let project = Self::new();
        project.csv("old.csv", old);
        project.csv("new.csv", new);
        project
    }

    fn csv(&self, name: &str, rows: &[&str]) {
        self.write(name, format!("{HEADER}\n{}\n", rows.join("\n")));
    }

    fn result(&self, name: &str, instructions: u32, age_seconds: u64) {
        self.csv(name, &[&format!("dot,riscy,len=1,,{instructions},,,,,,")]);
        let file = File::options().write(true).open(self.path(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(age_seconds)).unwrap();
    }

    fn bench(&self, args: &str) -> Outcome {
        self.run(&format!("bench {args}"))
    }
}

#[test]
fn view_shows_counters_and_ratios() {
    let project = Project::with(&["dot,riscy,len=8,200,100,0.5,3,0,1,8,0.04", "add,ibex,len=2,0,7,,,,,2,"], &[]);
    project
        .bench("view old.csv")
        .check(0, &["dot riscy len=8 200 100 3 0 1 8 0.500 0.040\n", "add ibex len=2 0 7 2\n"]);
    project.bench("view -b old.csv -f ^d").check(0, &["dot riscy", "1 row\n"]);
    project.bench("view old.csv -d ibex").check(0, &["add ibex", "1 row\n"]);
    project.bench("view old.csv -f fft").check(4, &["0 rows"]);
}

#[test]
fn compare_shows_changes_unpaired_rows_and_the_mean() {
    let project = Project::with(
        &["a,riscy,n=1,,100,,,,,,", "b,riscy,n=1,,100,,,,,,", "gone,riscy,n=1,,5,,,,,,", "z,riscy,,,0,,,,,,"],
        &["b,riscy,n=1,,50,,,,,,", "a,riscy,n=1,,800,,,,,,", "a,ibex,n=1,,9,,,,,,", "z,riscy,,,4,,,,,,"],
    );
    project.bench("compare old.csv new.csv").check(
        0,
        &[
            "a riscy n=1 100 -> 800 (+700.00%)",
            "b riscy n=1 100 -> 50 (-50.00%)",
            "z riscy 0 -> 4 (from zero)",
            "new row: a on ibex (n=1)",
            "vanished row: gone on riscy (n=1)",
            "3 rows paired, 1 new, 1 vanished",
            "geometric mean of instructions: +100.00% over 2 rows",
        ],
    );
}

#[test]
fn rows_with_one_key_pair_in_file_order() {
    let project =
        Project::with(&["a,r,,10,,,,,,,", "a,r,,20,,,,,,,", "a,r,,30,,,,,,,"], &["a,r,,11,,,,,,,", "a,r,,20,,,,,,,"]);
    project.bench("compare old.csv new.csv").check(0, &["10 -> 11 (+10.00%)", "20 (same)", "0 new, 1 vanished"]);
}

#[test]
fn the_gate_prefers_cycles_and_allows_its_limit() {
    let project = Project::with(&["a,r,,100,100,,,,,,"], &["a,r,,107,900,,,,,,"]);
    project.bench("compare old.csv new.csv --fail-above 7").check(0, &["0 of 1 row rose by more than 7%"]);
    project.bench("compare old.csv new.csv --fail-above 6.9%").check(3, &["regression: a on r: cycles 100 -> 107"]);
    project.bench("compare old.csv new.csv --fail-above nan").check(2, &["expected a number"]);
}

#[test]
fn the_gate_uses_instructions_only_where_both_lack_cycles() {
    let gate = |old, new| Project::with(old, new).bench("compare old.csv new.csv --fail-above 5");
    gate(&["a,r,,,100,,,,,,"], &["a,r,,,110,,,,,,"]).check(3, &["instructions 100 -> 110 (+10.00%)"]);
    gate(&["a,r,,,0,,,,,,"], &["a,r,,,1,,,,,,"]).check(3, &["from zero"]);
    gate(&["a,r,,,0,,,,,,"], &["a,r,,,0,,,,,,"]).check(0, &["0 (same)"]);
    gate(&["a,r,,150,100,,,,,,"], &["a,r,,,100,,,,,,"]).check(2, &["150 -> absent", "cannot judge 1 of"]);
    gate(&["a,r,,,,,,,,,"], &["a,r,,,,,,,,,"]).check(2, &["not comparable: a on r"]);
    gate(&["a,r,,1,,,,,,,"], &["b,r,,1,,,,,,,"]).check(4, &["0 rows paired"]);
}

#[test]
fn score_weighs_and_clamps_gains() {
    let project = Project::with(
        &["a,r,,100,1,,10,0,0,,", "b,r,,100,1,,0,0,0,,", "c,r,,5,1,,,,,,"],
        &["a,r,,50,1,,40,2,0,,", "b,r,,90,1,,0,0,0,,", "c,r,,5,1,,,,,,"],
    );
    let expected = ["a r -0.500", "b r +0.300", "c r +0.000", "total score: -0.200 over 3 rows"];
    project.bench("score -o old.csv -n new.csv").check(0, &expected);
    project.bench("score old.csv new.csv -f none").check(4, &["0 rows paired"]);
    Project::with(&["a,r,,,1,,,,,,"], &["a,r,,,2,,,,,,"])
        .bench("score old.csv new.csv")
        .check(2, &["nothing to score"]);
}

#[test]
fn markdown_is_a_table_with_escaped_cells() {
    let project = Project::with(&["a,r,op=x|y,10,,,,,,,"], &["a,r,op=x|y,20,,,,,,,"]);
    let table = "| name | device | dimension | cycles |\n| --- | --- | --- | ---: |\n| a | r | op=x\\|y | 10 -> 20 (+100.00%) |";
    project.bench("compare old.csv new.csv --format markdown").check(0, &[table]);
}

#[test]
fn the_default_file_is_the_newest_full_run() {
    let project = Project::new();
    project.bench("view").check(2, &["found no bench*.csv"]);
    project.result("bench_2024-01-01_10:00:00.csv", 1, 50);
    project.bench("view").check(0, &["file: bench_2024-01-01_10:00:00.csv"]);
    project.result("target/crosscheck/qemu/bench.csv", 2, 40);
    project.result("target/crosscheck/qemu/case/bench.csv", 3, 0);
    project.bench("view").check(0, &["qemu/bench.csv", "len=1 2\n"]);
    project.result("old.csv", 2, 0);
    project.bench("compare old.csv").check(0, &["old: old.csv", "qemu/bench.csv", "2 (same)"]);
}

#[test]
fn a_run_is_not_compared_with_its_own_copy() {
    let project = Project::new();
    let [latest, dated, earlier] = ["bench.csv", "bench_2024-01-02_10-00-00.csv", "bench_2024-01-01_10-00-00.csv"]
        .map(|name| format!("target/crosscheck/qemu/{name}"));
    project.result(&latest, 7, 10);
    project.result(&dated, 7, 10);
    project.bench(&format!("compare {latest}")).check(2, &["found no other"]);
    project.bench(&format!("compare {dated}")).check(2, &["found no other"]);
    project.result(&earlier, 7, 90);
    project.bench(&format!("compare {latest}")).check(0, &[&earlier, "7 (same)"]);
    project.bench(&format!("compare {earlier}")).check(0, &["7 (same)"]);
}

#[test]
fn files_saved_by_spreadsheets_give_the_same_row() {
    let project = Project::new();
    for text in [
        "\u{feff}name,device,dimension,cycles\r\n'-dot,riscy,m=1; n=2,12345\r\n",
        "Results\n\nName;Device;Dimension;Cycles;IPC\n;;;;\n-dot;riscy;\"m=1; n=2\";12.345;0,5\n",
        "note\tCYCLES\tdimension\tdevice\tname\nok\t12 345,00\tm=1; n=2\triscy\t-dot\n",
        "\"name\",\"device\",\"dimension\",\"cycles\",ipc\n\"-dot\",\"riscy\",\"m=1; n=2\",\"12,345\",0.5\n",
    ] {
        project.write("saved.csv", text);
        project.bench("view saved.csv").check(0, &["\n-dot riscy m=1; n=2 12345\n", "1 row\n"]);
    }
}

#[test]
fn a_bad_file_is_refused_with_its_place() {
    let project = Project::new();
    for (row, message) in [
        ("a,r,,1.234,,,,,,,", "bad.csv:4: cycles \"1.234\" could be a fraction or thousands"),
        ("a,r,,-5,,,,,,,", "bad.csv:4: cycles \"-5\" is not a count"),
        ("a,r,,1,NaN,,,,,,", "bad.csv:4: instructions \"NaN\" is not a count"),
        ("a,r,,1.23E+11,,,,,,,", "bad.csv:4: cycles \"1.23E+11\" is not a count"),
        ("a,r,,12", "bad.csv:4: the row that starts with \"a\" has 4 cells"),
        ("a,r,,1,2,0,5,0,0,0,2,0,5", "has 13 cells, and the header has 11"),
        (",r,,1,,,,,,,", "bad.csv:4: a row needs a name"),
    ] {
        project.write("bad.csv", format!("{HEADER}\r\nok,r,,1,,,,,,,\r\n\r\n{row}\r\n"));
        project.bench("view bad.csv").check(2, &[message]);
    }
    project.write("bad.csv", "name,device,dimension,cycles,Cycles\n");
    project.bench("view bad.csv").check(2, &["bad.csv:1: two columns are named `cycles`"]);
    project.write("bad.csv", "");
    project.bench("view bad.csv").check(2, &["bad.csv is not a benchmark file"]);
    project.write("bad.csv", b"\xff\xfen\0");
    project.bench("view bad.csv").check(2, &["bad.csv is not UTF-8"]);
    project.bench("view missing.csv").check(2, &["cannot read missing.csv"]);
}

#[test]
fn compare_shows_a_kernel_that_was_slowed_down() {
    let project = Project::simple();
    project.run("test").check(0, &[]);
    project.write("old.csv", project.read("target/crosscheck/qemu/bench.csv"));
    project.run("test").check(0, &[]);
    project.bench("compare old.csv --fail-above 0").check(0, &["target/crosscheck/qemu/bench"]);
    project.edit("neg/kernel.c", "{ while", "{ __asm__(\"nop; nop; nop; nop\"); while");
    project.run("test").check(0, &[]);
    project.bench("compare old.csv --fail-above 5").check(3, &["instructions", "len=1"]);
}

#[test]
fn the_copy_of_a_benchmark_is_named_by_the_local_time() {
    let mut project = Project::simple();
    project.env.push(("TZ", "EAST-13:30".to_owned()));
    let name_for_now = || Outcome::of(project.program("date").arg("+bench_%F_%H-%M-%S.csv")).stdout.trim().to_owned();
    let before = name_for_now();
    project.run("test").check(0, &[]);
    let after = name_for_now();
    let files = std::fs::read_dir(project.path("target/crosscheck/qemu")).unwrap().flatten();
    let names: Vec<String> = files.map(|file| file.file_name().into_string().unwrap()).collect();
    assert!(names.iter().any(|name| (&before..=&after).contains(&name)), "{names:?} has none from {before} to {after}");
}
