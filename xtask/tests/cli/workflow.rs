//! The GitHub workflow's own commands, and what editors and shells get.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Outcome, Project, repository, run_python, tested_binary};

/// Stands in for GitHub's runner. The `run` steps are the files' own; artifacts and caches are folders.
struct Runner {
    project: Project,
    workflow: Value,
    action: Value,
    /// What the workflow's SOURCE comes to.
    source: &'static str,
}

impl Runner {
    fn new() -> Self {
        let project = Project::simple();
        project.run("init --github").check(0, &["wrote .github/workflows/crosscheck.yml", "CROSSCHECK_GIT"]);
        project.run("init --github").check(0, &["exists already"]);
        // As if the cache had it.
        project.write(".temp/crosscheck/bin/.keep", "");
        symlink(tested_binary(), project.path(".temp/crosscheck/bin/crosscheck")).unwrap();
        let read = |name: &str| {
            let code = "import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))))";
            serde_json::from_str(&run_python(code, &[project.path(name)])).unwrap()
        };
        let (workflow, action) =
            (read(".github/workflows/crosscheck.yml"), read(".github/actions/crosscheck/action.yml"));
        Self { project, workflow, action, source: "file:///crosscheck#v1" }
    }

    fn fill(text: &Value, context: &Value) -> String {
        let plain = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        let lookup = |found: &regex::Captures| {
            context.pointer(&format!("/{}", found[1].replace('.', "/"))).map(plain).unwrap_or_default()
        };
        regex::Regex::new(r"\$\{\{ (\S+) \}\}").unwrap().replace_all(&plain(text), lookup).into_owned()
    }

    /// Gives whether every step succeeded.
    fn steps(&self, steps: &Value, context: &Value) -> bool {
        let mut is_green = true;
        for step in steps.as_array().unwrap() {
            let with = |key: &str| Self::fill(&step["with"][key], context);
            let copy = |from: &str, to: &str| {
                if self.project.path(from).exists() {
                    std::fs::create_dir_all(self.project.path(to)).unwrap();
                    self.project.copy_in(&self.project.path(from), to);
                }
            };
            match step["uses"].as_str().unwrap_or("").split('@').next().unwrap() {
                "./.github/actions/crosscheck" => {
                    let inputs = step["with"].as_object().unwrap().keys().map(|key| (key.clone(), json!(with(key))));
                    is_green &=
                        self.steps(&self.action["runs"]["steps"], &json!({ "inputs": Value::from_iter(inputs) }));
                }
                "actions/checkout" => {
                    for folder in ["target", "shards", "reports", "baseline"] {
                        let _ = std::fs::remove_dir_all(self.project.path(folder));
                    }
                }
                "actions/upload-artifact" => copy(&with("path"), &format!(".artifacts/{}", with("name"))),
                "actions/download-artifact" => {
                    let all =
                        self.project.path(".artifacts").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
                    match &all.collect::<Vec<_>>()[..] {
                        [only] => copy(&format!(".artifacts/{}", only.display()), &with("path")),
                        _ => copy(".artifacts", &with("path")),
                    }
                }
                "actions/cache/save" => copy(&with("path"), ".saved"),
                "actions/cache/restore" if with("path") == "baseline" => copy(".saved", "baseline"),
                "actions/cache" | "actions/cache/restore" => {}
                "" if step["if"] == "inputs.test == 'true'" && context["inputs"]["test"] != "true" => {}
                "" => is_green &= self.shell(step, context),
                other => panic!("no stand-in for {other}"),
            }
        }
        is_green
    }

    fn shell(&self, step: &Value, context: &Value) -> bool {
        let mut command = Command::new("bash");
        command.args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()]).current_dir(self.project.path(""));
        let added = std::fs::read_to_string(self.project.path(".path")).unwrap_or_default().replace('\n', ":");
        command.envs(self.project.env.clone()).env("PATH", added + &std::env::var("PATH").unwrap());
        for (name, path) in [
            ("RUNNER_TEMP", ".temp"),
            ("GITHUB_PATH", ".path"),
            ("GITHUB_OUTPUT", ".output"),
            ("GITHUB_STEP_SUMMARY", ".summary"),
            ("GITHUB_ACTION_PATH", ".github/actions/crosscheck"),
        ] {
            command.env(name, self.project.path(path));
        }
        command.envs(
            step["env"].as_object().into_iter().flatten().map(|(name, value)| (name, Self::fill(value, context))),
        );
        let outcome = Outcome::of(&mut command);
        println!("{}", outcome.text);
        outcome.code == 0
    }

    /// Gives whether each job is green, and the summary.
    fn push(&self, platforms: &[&str]) -> (Vec<bool>, String) {
        self.project.write(".summary", "");
        let job = |name: &str, matrix: &Value| {
            let context = json!({ "matrix": matrix, "env": { "SOURCE": self.source } });
            self.steps(&self.workflow["jobs"][name]["steps"], &context)
        };
        let mut jobs = vec![job("plan", &Value::Null)];
        let output = self.project.read(".output");
        for platform in platforms {
            let matrix = output.lines().find_map(|line| line.strip_prefix(&format!("{platform}=")));
            let matrix: Value = serde_json::from_str(matrix.unwrap()).unwrap();
            jobs.extend(matrix["include"].as_array().unwrap().iter().map(|one| job(platform, one)));
        }
        jobs.push(job("report", &Value::Null));
        (jobs, self.project.read(".summary"))
    }
}

#[test]
fn the_workflow_shards_merges_and_compares() {
    let runner = Runner::new();
    let (jobs, summary) = runner.push(&["qemu", "verilator"]);
    assert_eq!(jobs, [true; 8]);
    assert!(runner.project.read(".artifacts/reports/verilator/report.html").contains(r#""cycles":"#));
    assert!(summary.contains("no benchmarks yet") && summary.contains("gvsoc did not run"), "{summary}");
    assert!(runner.project.read(".artifacts/reports/qemu/report.html").contains(r#""passed":5"#));

    runner.project.edit("neg/kernel.c", "-a[len]", "len == 4 ? 0 : -a[len]");
    let (jobs, summary) = runner.push(&["qemu"]);
    assert_eq!(jobs, [true, true, true, false, false]);
    assert!(summary.contains("| negate") && summary.contains("| code_bytes |") && summary.contains('%'), "{summary}");
}

#[test]
fn the_workflow_runs_for_a_fork_with_one_shard() {
    let mut runner = Runner::new();
    runner.source = "";
    let matrix = &mut runner.workflow["jobs"]["plan"]["steps"][2]["run"];
    *matrix = matrix.as_str().unwrap().replace("--shards 3", "--shards 1").into();
    assert_eq!(runner.push(&["qemu"]).0, [true; 3]);
    assert!(runner.project.read(".output").contains("fallback=crosscheck-"));
    assert!(runner.project.read(".artifacts/reports/qemu/report.html").contains(r#""passed":5"#));

    let project = Project::simple();
    project.run("init --github --source https://example.invalid/crosscheck.git#v1").check(0, &[]);
    let source = "SOURCE: ${{ vars.CROSSCHECK_GIT || 'https://example.invalid/crosscheck.git#v1' }}";
    assert!(project.read(".github/workflows/crosscheck.yml").contains(source));
}

#[test]
fn the_action_works_in_a_checkout_that_git_refuses() {
    let mut runner = Runner::new();
    runner.project.shell("git init -q .");
    runner.project.env.push(("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1".into()));
    runner.project.env.push(("GIT_CONFIG_GLOBAL", "/dev/null".into()));
    runner.project.env.push(("GIT_CONFIG_SYSTEM", "/dev/null".into()));
    assert!(!runner.shell(&json!({ "run": "git ls-files" }), &Value::Null));
    assert!(runner.shell(&runner.action["runs"]["steps"][0], &json!({ "inputs": { "source": "xtask" } })));
}

#[test]
fn the_schemas_take_our_files_and_know_every_key() {
    let project = Project::simple();
    let schemas = ["testset", "settings"].map(|name| {
        project.write(name, &project.run(&format!("schema {name}")).check(0, &[]).stdout);
        serde_json::from_str::<Value>(&project.read(name)).unwrap()
    });
    let validate = "
import jsonschema, pathlib, sys, tomllib, json
own, repository = map(pathlib.Path, sys.argv[1:])
testset, settings = (jsonschema.Draft7Validator(json.loads((own / name).read_text())) for name in ['testset', 'settings'])
read = lambda path: tomllib.loads(path.read_text())
testsets = [path for folder in ['testsets', 'examples', 'xtask/tests/fixtures'] for path in (repository / folder).rglob('*testset.toml')]
for path in testsets: testset.validate(read(path))
settings.validate(read(repository / 'crosscheck.toml'))
for kind in ['devices', 'platforms']:
    settings.validate({kind: {path.stem: read(path) for path in (repository / 'target-configs' / kind).glob('*.toml')}})
print(len(testsets) > 30, testset.is_valid({'args': [{'name': 'a', 'kind': 'inptu'}]}), settings.is_valid({'libary': {}}))";
    assert_eq!(run_python(validate, &[project.path(""), repository().into()]), "True False False\n");

    // An unknown key makes crosscheck list those that it knows.
    let platform = "/properties/platforms/additionalProperties";
    for (schema, text, place) in [
        (0, "KEY", ""),
        (0, "kind = 'isa'\nKEY", ""),
        (0, "kind = 'interleave'\nKEY", ""),
        (0, "function = 'f'\nreference = { KEY }", "/properties/reference"),
        (0, "function = 'f'\nargs = [{ KEY }]", "/properties/args/items"),
        (1, "KEY", ""),
        (1, "library = { KEY }", "/properties/library"),
        (1, "devices.riscy = { KEY }", "/definitions/device"),
        (1, "platforms.qemu = { KEY }", platform),
        (1, "platform = 'verilator'\nplatforms.verilator = { KEY }", platform),
        (1, "platform = 'verilator'\nplatforms.verilator.models.ibex = { KEY }", "/definitions/model"),
        (1, "platform = 'board'\nplatforms.board = { KEY }", platform),
        (1, "platform = 'pulp-sdk'\nplatforms.pulp-sdk = { KEY }", platform),
    ] {
        project.write(["neg/testset.toml", "crosscheck.toml"][schema], text.replace("KEY", "qqqqqqqqq = 1"));
        let said = project.run("list").text;
        for key in said.split_once("expected one of ").expect(&said).1.trim().split(", ") {
            assert!(schemas[schema].pointer(&format!("{place}/properties/{key}")).is_some(), "{key} of {text}");
        }
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::bare();
    project.write("completions", &project.run("completions bash").check(0, &[]).stdout);
    let ask = r#". ./completions; COMP_WORDS=(crosscheck test --sha); COMP_CWORD=2; _crosscheck crosscheck --sha test; echo "${COMPREPLY[@]}""#;
    assert_eq!(Outcome::of(Command::new("bash").args(["-c", ask]).current_dir(project.path(""))).stdout, "--shard\n");
}
