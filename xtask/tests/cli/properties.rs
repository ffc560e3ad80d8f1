//! Seeded properties of whole runs.

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;

use crate::support::{Project, timeless};

/// It keeps a static, uses the heap, prints, and by its length is wrong, overruns or traps.
const KERNEL: &str = "#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
void negate(const int32_t *a, int32_t *out, uint32_t len) {
    static int calls;
    int32_t *volatile heap = malloc(len);
    if (len % 29 == 0) __builtin_trap();
    if (len % 5 == 0) printf(\"%d\", (int)a[0]);
    for (uint32_t k = 0; k < len + (len % 31 == 0); k++) out[k] = -a[k % len] + calls + (len % 7 == 0 && a[k % len] & 1);
    calls += heap != 0;
}";

#[test]
fn results_depend_on_no_order_job_count_batch_or_shard() {
    let project = Project::simple();
    project.write("neg/kernel.c", KERNEL);
    project.edit("neg/testset.toml", "to = 5", "to = 90");
    project.edit("neg/testset.toml", "\"len\"\nsweep", "\"len * 20000\"\nsweep");
    let results = |args: &str| -> BTreeMap<String, Value> {
        let report = timeless(project.test(&format!("--seed 7 {args}")).report());
        let entry = |case: &Value| {
            let mut case = case.clone();
            case["sample"] = Value::Null;
            (case["id"].to_string(), case)
        };
        report["cases"].as_array().unwrap().iter().map(entry).collect()
    };
    let model = results("-j 1");
    for status in ["passed", "failed", "crashed"] {
        assert!(model.values().any(|case| case["status"] == status));
    }
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..4 {
        let mut lengths: Vec<u32> = (1..=90).collect();
        lengths.sort_by_cached_key(|_| random.next_u32());
        let order = lengths.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        let jobs = 1 + random.next_u32() % 5;
        let shards = 1 + random.next_u32() % 4;
        let shard = |index| results(&format!("-j {jobs} --set len={order} --shard {index}/{shards}"));
        assert_eq!((1..=shards).flat_map(shard).collect::<BTreeMap<_, _>>(), model, "{jobs} jobs, {shards} shards");
    }
}

/// Answers with the file `stream`, whatever it is asked.
const REPLAY: &str = "cat \"$STREAM\" >records";

#[test]
fn no_damage_to_a_failing_case_s_records_makes_it_pass() {
    let mut project = Project::simple();
    project.env.push(("STREAM", project.path("stream").display().to_string()));
    project.write("crosscheck.toml", "[platforms.qemu]\nprogram = './simulator'\nversion_args = []\n");
    let status = || project.test("--sample 4").statuses("");
    let record = || {
        project.script("simulator", "[ -e records ] || exit 1\nmv records real; mkfifo records\nqemu-system-riscv32 \"$@\" &\ncat <records >\"$STREAM\" &\ntail -c +1 -s 0.01 -F \"$STREAM\" >real");
        let _ = std::fs::remove_file(project.path("stream"));
        let recorded = status();
        project.script("simulator", REPLAY);
        assert_eq!(status(), recorded, "a replay should be as good as the run");
        (recorded, std::fs::read(project.path("stream")).unwrap())
    };
    let (passed, right) = record();
    for end in [24, right.len() / 2, right.len() - 1] {
        project.write("stream", &right[..end]);
        assert_eq!(status(), "error");
    }
    project.edit("neg/kernel.c", "-a[len]", "-a[len] + (len == 2)");
    let (failed, wrong) = record();
    assert_eq!([passed, failed], ["passed", "failed"]);

    let starts: Vec<usize> =
        (0..wrong.len()).filter(|&at| wrong[at..].starts_with(b"XREC")).chain([wrong.len()]).collect();
    let mut damaged: Vec<Vec<u8>> = Vec::new();
    for record in starts.windows(2) {
        damaged.push([&wrong[..record[0]], &wrong[record[1]..]].concat());
        damaged.push([&wrong[..record[1]], &wrong[record[0]..]].concat());
    }
    // Without the wrong block and its digest.
    damaged.extend(starts.windows(3).map(|two| [&wrong[..two[0]], &wrong[two[2]..]].concat()));
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..12 {
        let mut bytes = wrong.clone();
        let at = random.next_u32() as usize % wrong.len();
        bytes[at] ^= 1 << (random.next_u32() % 8);
        damaged.extend([bytes, wrong[..at].to_vec()]);
    }
    assert!(starts.len() > 6);
    for bytes in damaged {
        project.write("stream", &bytes);
        assert!(["error", "failed"].contains(&status().as_str()), "{}", hex::encode(bytes));
    }
}
