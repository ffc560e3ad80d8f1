//! report.html, in a real Chromium, and its server.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{KERNEL, Project, Running};

/// What fixtures/probe.js sees on the page in `folder`.
fn browse(project: &Project, folder: &str, flags: &[&str]) -> Value {
    let page = project.read(&format!("{folder}/report.html"));
    let dom = rendered(project, &format!("{page}<script>{}</script>", include_str!("../fixtures/probe.js")), flags);
    let seen = dom.split_once("<p id=\"seen\">").unwrap_or_else(|| panic!("{dom}")).1;
    serde_json::from_slice(&hex::decode(seen.split('<').next().unwrap()).unwrap()).unwrap()
}

/// The document as it stands after the scripts of `page` have run.
fn rendered(project: &Project, page: &str, flags: &[&str]) -> String {
    project.write("probed.html", page);
    let browser = which::which("chromium").or(which::which("google-chrome")).expect("the tests need Chromium");
    let mut command = Command::new(browser);
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --dump-dom";
    command
        .args(quiet.split_whitespace())
        .args(flags)
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", project.path(".browser").display())).arg(project.path("probed.html"));
    let output = command.output().unwrap();
    assert!(!output.stdout.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_page_shows_failures_and_costs_and_keeps_text_as_text() {
    let project = Project::samples();
    let select = "testsets/dsp/dot -f 'dot_(i16|f32)' -d riscy";
    project.run(&format!("test {select} --out old")).check(0, &[]);
    let markup = "</script><img src=x onerror=alert(1)><!-- /*DATA*/";
    let wrong = format!(
        "#include <stdio.h>\nfloat wrong_f32(const float *a, float *b, int n) {{ puts(\"{markup}\");
        for (int k = 0; k < n; k++) b[k] = a[k] + a[k] + (k == 5); return 0; }}"
    );
    project.write("w/wrong.c", wrong);
    let testset = r#"function = "wrong_f32"
sources = ["wrong.c"]
reference = { exact = "add", inputs = ["a", "a"] }
sweep = { len = [7, 9] }
args = [{ name = "a", kind = "input", type = "float", len = "len" },
        { name = "b", kind = "output", type = "float", len = "len", tolerance = { abs = 0.1 } },
        { name = "n", kind = "scalar", type = "int", value = "len" }]"#;
    project.write("w/testset.toml", testset);
    project.edit("crosscheck.toml", "-O2", "-O1");
    project
        .run(&format!("test w {} --out new", select.replace("dot_(i16|f32)", "dot_i16|f32")))
        .check(1, &["2 failed"]);
    project.run("report new --baseline old/bench.csv").check(0, &["new/report.html"]);

    let seen = browse(&project, "new", &["--window-size=500,900", "--blink-settings=preferredColorScheme=0"]);
    let first = &seen["first"];
    let text = first["text"].as_str().unwrap();
    assert!(
        text.contains(markup) && text.contains("first bad index: 5") && text.contains("1 more case like it"),
        "{text}"
    );
    for (name, value) in [("injected", 0), ("unplaced", 0), ("failures", 1), ("wrong", 1), ("bands", 7)] {
        assert_eq!(first[name], value, "{name}");
    }
    assert_eq!((&first["charts"], &first["overflows"]), (&json!([1, 2, 1]), &json!(false)));
    assert!(first["cells"].as_array().unwrap().contains(&json!("✗ 2")));
    assert!(first["baseline"].as_str().unwrap().contains("rows paired with old/bench.csv"));
    assert_eq!((&seen["searched"]["cases"], &seen["filtered"]["cases"]), (&json!("5 cases"), &json!("2 cases")));
    let light = browse(&project, "new", &["--blink-settings=preferredColorScheme=1"]);
    assert_ne!(light["first"]["background"], first["background"]);
}

#[test]
fn the_search_is_exact_and_the_keyboard_gets_around() {
    let project = Project::simple();
    let versions: Vec<String> = (0..14).map(|number| format!("i{number}")).chain(["i99_parallel".into()]).collect();
    let kernel = |version: &String| {
        KERNEL.replace("negate", &format!("negate_{version}")).replace("-a[len]", "len == 15 ? 4321 : -a[len]")
    };
    project.write("neg/kernel.c", versions.iter().map(kernel).collect::<String>());
    let reference =
        |version: &String| KERNEL.replace("negate", &format!("expected_{}", version.replace("_parallel", "")));
    project.write("neg/reference.c", versions.iter().map(reference).collect::<String>());
    project.edit("neg/testset.toml", "ops =", &format!("versions = {versions:?}\nops ="));
    project.edit("neg/testset.toml", "{ from = 1, to = 5 }", "[1, 16], cores = { values = [3, 6], when = 'parallel' }");
    project.edit("neg/testset.toml", "\n]", "\n{ name = 'cores', kind = 'parallel', value = 'cores' }]");
    project.run("test --out out").check(1, &["16 passed, 16 failed"]);
    let mut rows: Vec<String> = project.read("out/bench.csv").lines().map(str::to_owned).collect();
    for (row, instructions) in rows[1..].iter_mut().zip(["5000", "9"]) {
        let mut cells: Vec<&str> = row.split(',').collect();
        cells[4] = instructions;
        *row = cells.join(",");
    }
    project.write("old.csv", rows.join("\n"));
    project.run("report out --baseline old.csv").check(0, &[]);
    let searches = ["len=1", "len=", "neg:riscy:negate_i1:len=1", "mismatch", "4321 out[15]"];
    project.write(
        "out/report.html",
        format!("{}<script>window.searches = {searches:?}</script>", project.read("out/report.html")),
    );

    let seen = browse(&project, "out", &["--window-size=500,900"]);
    for (search, [total, passed, failed]) in
        searches.iter().zip([[16, 16, 0], [32, 16, 16], [1, 1, 0], [16, 0, 16], [16, 0, 16]])
    {
        assert_eq!(
            seen["found"][search],
            json!([format!("{total} total"), format!("{passed} passed"), format!("{failed} failed")]),
            "{search}"
        );
    }
    assert!(seen["time"].as_str().unwrap().starts_with("20"));
    let signs: Vec<char> =
        seen["changes"].as_array().unwrap().iter().filter_map(|tag| tag.as_str()?.chars().next()).collect();
    assert_eq!(signs, ['+', '-']);
    assert_eq!((&seen["idealStartsWithItsSeries"], &seen["namesStay"]), (&json!([true]), &json!([true, true])));
    assert_eq!((&seen["tabsToFinding"], &seen["focus"]), (&json!(7), &json!({ "moved": true, "kept": true })));
}

#[test]
fn twenty_thousand_cases_make_a_small_document() {
    let project = Project::simple();
    project.edit("neg/testset.toml", "ops =", "trials = 4000\nops =");
    project.edit("neg/kernel.c", "-a[len]", "len == 3 ? 0 : -a[len]");
    project.run("test --platform host").check(1, &["12000 passed, 8000 failed"]);
    project.run("report").check(0, &["target/crosscheck/host/report.html"]);
    let seen = browse(&project, "target/crosscheck/host", &[]);
    assert_eq!((&seen["first"]["cases"], &seen["filtered"]["cases"]), (&json!("20,000 cases"), &json!("8,000 cases")));
    assert!(seen["first"]["elements"].as_u64().unwrap() < 1000);
}

#[test]
fn the_server_has_the_page_and_nothing_else() {
    let project = Project::simple();
    project.run("report").check(2, &["there is no report", "run `test` first"]);
    project.run("test --out out").check(0, &[]);
    let server = Running::start(project.command("report out --serve --port 0"));
    assert!(server.get("/", "127.0.0.1:8000").contains(r#""passed":5"#));
    let absolute = project.path("crosscheck.toml").display().to_string().replace(' ', "%20");
    for path in ["/../crosscheck.toml", "/%2e%2e/crosscheck.toml", "/report.json", &absolute] {
        assert!(server.get(path, "localhost").starts_with("HTTP/1.1 404"), "{path}");
    }
    assert!(server.get("/", "elsewhere.invalid").starts_with("HTTP/1.1 403"));
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    project.run(&format!("report out --serve --port {port}")).check(2, &["cannot listen", "--port"]);
}

/// The served page is opened from a file, where it reaches no server.
#[test]
fn a_page_keeps_its_focus_through_a_reload_and_says_when_its_server_is_gone() {
    let project = Project::simple();
    project.run("test").check(0, &[]);
    let server = Running::start(project.command("report --serve --port 0"));
    let served = server.get("/", "localhost");
    let page = served.split_once("\r\n\r\n").unwrap().1;
    let reloads_once = r##"<script>
        const cell = document.querySelector("#grid td button");
        if (sessionStorage.reloaded) document.body.dataset.kept = document.activeElement === cell;
        else { sessionStorage.reloaded = true; cell.focus(); cell.dispatchEvent(new Event("focusin", { bubbles: true })); location.reload(); }
        </script>"##;
    let dom = rendered(&project, &format!("{page}{reloads_once}"), &["--virtual-time-budget=3000"]);
    assert!(dom.contains(r#"data-kept="true""#), "{dom}");
    assert!(dom.contains(r#"class="other">stopped; last run "#), "{dom}");
}

#[test]
fn the_page_names_a_corner_and_counts_the_corner_runs() {
    let project = Project::simple();
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (len == 2 && a[0] + a[1] + a[2] == 3)");
    project.run("test").check(1, &[]);
    project.run("report").check(0, &[]);
    let dom = rendered(&project, &project.read("target/crosscheck/qemu/report.html"), &[]);
    let body = dom.split("<script").next().unwrap();
    for part in ["With a = all 1 (corner <code>least</code>)", "Inputs: <code>a[2] = 1</code>", " corner runs in "] {
        assert!(body.contains(part), "{part} is missing from {body}");
    }
}

#[test]
fn the_page_marks_the_source_and_keeps_it_as_text() {
    let project = Project::scalar("sources = ['triple.c']");
    let markup = "/* </script><img src=x> */";
    let kernel =
        format!("volatile int seen;\nint triple(int x) {{ {markup}\nif (x > 9)\nseen = x;\nreturn 3 * x;\n}}\n");
    project.write("triple.c", kernel);
    project.run("test --coverage --no-corners --out run").check(0, &[]);
    // The report holds the source as it was run.
    project.write("triple.c", "");
    project.run("report run").check(0, &[]);
    let seen = browse(&project, "run", &["--window-size=500,900"]);
    let rows = json!([
        ["", "1volatile int seen;"],
        ["", format!("2int triple(int x) {{ {markup}")],
        ["other", "33×if (x > 9) ← never goes to line 4"],
        ["bad", "40×seen = x; ← not reached"],
        ["good", "53×return 3 * x;"],
        ["good", "63×}"],
    ]);
    assert_eq!(seen["source"], rows);
    assert_eq!((&seen["first"]["injected"], &seen["first"]["overflows"]), (&json!(0), &json!(false)));
}

#[test]
fn the_page_shows_the_mutants_that_were_not_caught_until_the_next_run() {
    let project = Project::scalar("sources = ['triple.c']");
    let line = "return x < 4 ? 3 * x : x; /* </script><img src=x> */";
    project.write("triple.c", format!("int triple(int x) {{\n{line}\n}}\n"));
    project.run("mutate --out run").check(0, &["2 survived"]);
    project.run("report run").check(0, &[]);
    let seen = browse(&project, "run", &["--window-size=500,900"]);
    let rows = seen["source"].as_array().unwrap();
    assert_eq!((rows.len(), &rows[1]), (5, &json!(["", format!("2{line}")])));
    let survivor = format!("survived{} ← `<` becomes `<=`a search of", line.replace("x < 4", "x <= 4"));
    assert!(rows[2][0] == "bad" && rows[2][1].as_str().unwrap().starts_with(&survivor), "{rows:?}");
    assert_eq!((&seen["first"]["injected"], &seen["first"]["overflows"]), (&json!(0), &json!(false)));

    project.run("test --out run").check(0, &[]);
    assert!(!project.path("run/mutants.json").exists());
}

#[test]
fn the_page_plots_each_race() {
    let project = crate::race::racing();
    project.run("test --out out").check(1, &[]);
    project.run("report out").check(0, &[]);
    let dom = rendered(&project, &project.read("out/report.html"), &[]);
    let races = dom.split_once("<section id=\"races\">").unwrap().1.split_once("</section>").unwrap().0;
    assert_eq!(races.matches("<polyline").count(), 3, "{races}");
    assert!(races.contains("k_setup: 1.425 at 100") && races.contains("faster from n=11"), "{races}");
    assert!(!races.contains("NaN"), "{races}");
}
