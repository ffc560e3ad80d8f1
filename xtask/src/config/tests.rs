//! Settings go in as text, and a snapshot shows what they come to, or the error.

mod check;

use expect_test::expect;

use self::check::{Ask, check};

const RISCY: Ask<'_> = Ask::Device { name: "riscy", platform: "qemu" };
const RISCY_ON_GVSOC: Ask<'_> = Ask::Device { name: "riscy", platform: "gvsoc" };
const MINE: Ask<'_> = Ask::Device { name: "mine", platform: "qemu" };

#[test]
fn the_default_devices_are_a_list_or_a_key_among_the_definitions() {
    check("", Ask::Defaults, expect![[r#"["riscy"] on qemu"#]]);
    check("devices = ['ibex']\nplatform = 'host'", Ask::Defaults, expect![[r#"["ibex"] on host"#]]);
    check("[devices]\ndefault = ['mine']\nmine.extends = 'ibex'", Ask::Defaults, expect![[r#"["mine"] on qemu"#]]);
}

#[test]
fn a_mistake_at_the_top_level_is_pointed_at() {
    check(
        "platfrom = 'host'",
        Ask::Defaults,
        expect![[r#"
        error: unknown key `platfrom`
         --> settings:1:1
          |
        1 | platfrom = 'host'
          | ^^^^^^^^ did you mean `platform`?"#]],
    );
    check(
        "platform = 'qemo'",
        Ask::Defaults,
        expect![[r#"
        error: unknown platform `qemo`
         --> settings:1:12
          |
        1 | platform = 'qemo'
          |            ^^^^^^ did you mean `qemu`?"#]],
    );
    check(
        "devices = ['ibex', 'risky']",
        Ask::Defaults,
        expect![[r#"
        error: unknown device `risky`
         --> settings:1:20
          |
        1 | devices = ['ibex', 'risky']
          |                    ^^^^^^^ did you mean `riscy`?"#]],
    );
    check(
        "format = 2\nnew_key = 1",
        Ask::Defaults,
        expect![[r#"
        error: this is format 2, and this release reads format 1
         --> settings:1:10
          |
        1 | format = 2
          |          ^ update crosscheck"#]],
    );
    check(
        "devices.'a/b'.cores = 1",
        Ask::Defaults,
        expect![[r#"
        error: a device's name is made of letters, digits, `-`, `_` and `.`
         --> settings:1:9
          |
        1 | devices.'a/b'.cores = 1
          |         ^^^^^"#]],
    );
}

#[test]
fn the_project_wins_over_a_built_in_platform_and_its_platform_over_its_device() {
    check("", RISCY, expect!["rv32imafc ilp32f, 8 cores, L1 65536, stacks 16384 and 4096"]);
    check("", RISCY_ON_GVSOC, expect!["rv32imc ilp32, 8 cores, L1 53504, stacks 4096 and 1024, or rv32imcxpulpv2"]);
    check(
        "devices.riscy.stack_bytes = 2055",
        RISCY_ON_GVSOC,
        expect!["rv32imc ilp32, 8 cores, L1 55552, stacks 2048 and 1024, or rv32imcxpulpv2"],
    );
    let both = "devices.riscy.cores = 4\nplatforms.gvsoc.devices.riscy.cores = 2";
    check(both, RISCY, expect!["rv32imafc ilp32f, 4 cores, L1 65536, stacks 16384 and 4096"]);
    check(both, RISCY_ON_GVSOC, expect!["rv32imc ilp32, 2 cores, L1 60032, stacks 4096 and 1024, or rv32imcxpulpv2"]);
}

#[test]
fn a_new_march_drops_the_inherited_abi() {
    check(
        "devices.mine = { extends = 'riscy', cores = 2 }",
        MINE,
        expect!["rv32imafc ilp32f, 2 cores, L1 65536, stacks 16384 and 4096"],
    );
    check(
        "devices.mine = { extends = 'riscy', march = 'rv32gc' }",
        MINE,
        expect!["rv32gc ilp32d, 8 cores, L1 65536, stacks 16384 and 4096"],
    );
    check("devices.mine = { march = 'rv32ec' }", MINE, expect!["rv32ec ilp32e, 1 cores, L1 0, stacks 16384 and 4096"]);
    check(
        "devices.mine = { march = 'rv32imf', mabi = 'ilp32' }",
        MINE,
        expect!["rv32imf ilp32 (chosen), 1 cores, L1 0, stacks 16384 and 4096"],
    );
    check(
        "devices.riscy.march = 'rv32im_zfinx'",
        RISCY_ON_GVSOC,
        expect!["rv32im_zfinx ilp32, 8 cores, L1 53504, stacks 4096 and 1024"],
    );
}

#[test]
fn a_device_that_cannot_exist_is_refused() {
    check(
        "devices.mine.extends = 'mine'",
        MINE,
        expect![[r#"
        error: the device `mine` extends itself
         --> settings:1:24
          |
        1 | devices.mine.extends = 'mine'
          |                        ^^^^^^"#]],
    );
    check(
        "devices.mine.extends = 'ibx'",
        MINE,
        expect![[r#"
        error: unknown device `ibx`
         --> settings:1:24
          |
        1 | devices.mine.extends = 'ibx'
          |                        ^^^^^ did you mean `ibex`?"#]],
    );
    check(
        "devices.mine.march = 'rv128gc'",
        MINE,
        expect![[r#"
            error: only rv32 and rv64 devices are supported
             --> settings:1:22
              |
            1 | devices.mine.march = 'rv128gc'
              |                      ^^^^^^^^^"#]],
    );
    check(
        "devices.riscy.cores = 17",
        RISCY,
        expect![[r#"
        error: 17 is not between 1 and 16
         --> settings:1:23
          |
        1 | devices.riscy.cores = 17
          |                       ^^"#]],
    );
    check(
        "devices.riscy.stack_bytes = 65536",
        RISCY_ON_GVSOC,
        expect![[r#"
        error: the stacks of riscy need 73472 bytes of L1, and there are 65536
          lower `stack_bytes` or `team_stack_bytes` in [platforms.gvsoc.devices.riscy]"#]],
    );
}

#[test]
fn a_package_and_a_gdb_platform_belong_to_the_simulator_beside_them() {
    check(
        "platforms.mine.extends = 'qemu'",
        Ask::Platform("mine"),
        expect![[r#"
        ram 0x80000000 + 0x8000000
        qemu-system-riscv32 of ["qemu-system-misc"], 17 args
        gdb platform Some("qemu-gdb")"#]],
    );
    check(
        "platforms.qemu = { program = 'bin/sim', args = ['{elf}'] }",
        Ask::Platform("qemu"),
        expect![[r#"
        ram 0x80000000 + 0x8000000
        /project/bin/sim of [], 1 args
        gdb platform None"#]],
    );
}

#[test]
fn a_built_in_that_only_extends_gives_way_to_a_whole_definition() {
    check(
        "platforms.rtl.rules = 'my sdk/rules.mk'",
        Ask::Platform("rtl"),
        expect![[r#"
        ram 0x0 + 0x40000
        include /project/my\ sdk/rules.mk, make ["platform=rtl"]"#]],
    );
    check(
        "platforms.rtl.extends = 'host'",
        Ask::Platform("rtl"),
        expect![[r#"
        ram 0x0 + 0x10000000
        host"#]],
    );
}

#[test]
fn each_address_is_a_board() {
    let settings = "[platforms.board]\nram = { start = 0x1000, bytes = 0x8000 }\n\
                    boards = [{ gdb = ['a:1', 'a:2'] }, { gdb = 'b:1', reset = 'kick b' }, { gdb = 'c:1', reset = '' }]";
    check(
        settings,
        Ask::Platform("board"),
        expect![[r#"
        ram 0x1000 + 0x8000
        board a:1, reset Some(Monitor("reset halt"))
        board a:2, reset Some(Monitor("reset halt"))
        board b:1, reset Some(Command(["sh", "-c", "kick b"]))
        board c:1, reset None"#]],
    );
}

#[test]
fn a_platform_that_cannot_exist_is_refused() {
    check(
        "[platforms.mine]\nrepeats = 1",
        Ask::Platform("mine"),
        expect![[r#"
        error: `kind` is missing
         --> settings:1:1
          |
        1 | [platforms.mine]
          | ^^^^^^^^^^^^^^^^ start from another with `extends = "qemu"`"#]],
    );
    check(
        "platforms.host.pmp = true",
        Ask::Platform("host"),
        expect![[r#"
            error: unknown key `pmp`
             --> settings:1:16
              |
            1 | platforms.host.pmp = true
              |                ^^^ expected one of extends, kind, start, boot_seconds, counters, repeats, errors, lacks, devices, ram"#]],
    );
    check(
        "platforms.qemu.ram = { start = 8, bytes = 16 }",
        Ask::Platform("qemu"),
        expect![[r#"
        error: `start` and `bytes` must be multiples of 16, and end below 4 GiB
         --> settings:1:22
          |
        1 | platforms.qemu.ram = { start = 8, bytes = 16 }
          |                      ^^^^^^^^^^^^^^^^^^^^^^^^^"#]],
    );
    check(
        "platforms.board.gdb = 'localhost'",
        Ask::Platform("board"),
        expect![[r#"
        error: expected `host:port`, such as "127.0.0.1:3333"
         --> settings:1:23
          |
        1 | platforms.board.gdb = 'localhost'
          |                       ^^^^^^^^^^^"#]],
    );
    check(
        "platforms.board.gdb = 'localhost:{port}'",
        Ask::Platform("board"),
        expect![[r#"
        error: `{port}` needs a `server` that listens on it
         --> settings:1:23
          |
        1 | platforms.board.gdb = 'localhost:{port}'
          |                       ^^^^^^^^^^^^^^^^^^"#]],
    );
}

#[test]
fn each_platform_says_what_its_harness_is_made_of() {
    check(
        "",
        Ask::Building("host"),
        expect![[r#"
            arch/host core words team/cooperative.c ports/files.c
            headers ["include", "pulp"], buffers 0"#]],
    );
    check(
        "",
        Ask::Building("gvsoc"),
        expect![[r#"
            arch/riscv arch/bare core words team/cluster.c ports/semihosting.c
            headers ["include", "pulp"], buffers 0"#]],
    );
    check(
        "",
        Ask::Building("qemu-gdb"),
        expect![[r#"
            arch/riscv arch/bare core words team/cooperative.c ports/mailbox.c
            headers ["include", "pulp"], buffers 262144"#]],
    );
    check(
        "",
        Ask::Building("pulp-sdk"),
        expect![[r#"
            arch/riscv arch/pmsis core words team/pmsis.c ports/console.c
            headers ["include"], buffers 0"#]],
    );
}

#[test]
fn a_known_failure_matches_whole_ids_on_its_platform() {
    let settings = "known_failures = [
        { match = 'fir|dot:.*', reason = 'rounding' },
        { match = 'dot:n=1', kinds = ['trap', 'timeout'], platform = 'gvsoc', reason = 'simulator' },
    ]";
    let ids = &["fir", "fir:n=1", "dot:n=1"];
    check(
        settings,
        Ask::Known { ids, platform: "qemu" },
        expect![[r#"
        fir: [rounding for mismatch]
        fir:n=1: []
        dot:n=1: [rounding for mismatch]"#]],
    );
    check(
        settings,
        Ask::Known { ids, platform: "gvsoc" },
        expect![[r#"
        fir: [rounding for mismatch]
        fir:n=1: []
        dot:n=1: [rounding for mismatch; simulator for trap, timeout]"#]],
    );
    check(
        "known_failures = [{ match = 'a' }]",
        Ask::Defaults,
        expect![[r#"
        error: `reason` is missing
         --> settings:1:19
          |
        1 | known_failures = [{ match = 'a' }]
          |                   ^^^^^^^^^^^^^^^"#]],
    );
    check(
        "known_failures = [{ match = 'a', kinds = ['trapp'] }]",
        Ask::Defaults,
        expect![[r#"
        error: unknown finding `trapp`
         --> settings:1:43
          |
        1 | known_failures = [{ match = 'a', kinds = ['trapp'] }]
          |                                           ^^^^^^^ did you mean `trap`?"#]],
    );
}

#[test]
fn a_suppression_covers_what_matches_all_its_parts() {
    let check_entry = |keys: &str, expected| {
        check(&format!("[[suppressions]]\nreason = 'r'\n{keys}"), Ask::Suppressed, expected);
    };
    check_entry("kind = 'asan'\nfunction = 'fir'", expect!["access None in fir of src/fir.c"]);
    check_entry(
        "kind = 'operation'\nfile = './vendor/*'",
        expect![[r#"
        operation Some(Overflow) in fir_q16 of vendor/fir.c
        operation Some(ShiftAmount) in fir_q16 of vendor/fir.c"#]],
    );
    check_entry(
        "kind = 'operation'\ncheck = 'overflow'",
        expect![[r#"
        operation Some(Overflow) in fir of src/fir.c
        operation Some(Overflow) in fir_q16 of vendor/fir.c"#]],
    );
    check_entry(
        "kind = 'access'\ncheck = 'overflow'",
        expect![[r#"
        error: only the sanitizer `operation` has checks
         --> settings:4:9
          |
        4 | check = 'overflow'
          |         ^^^^^^^^^^"#]],
    );
    check_entry(
        "kind = 'access'",
        expect![[r#"
        error: a suppression needs a `function` or a `file`, or for `operation` a `check`
         --> settings:1:1
          |
        1 | [[suppressions]]
          | ^^^^^^^^^^^^^^^^"#]],
    );
}

#[test]
fn config_values_reach_expressions_and_c() {
    check(
        "n=1 n=0x10 fir.taps=[1,2] fir.name=low-pass fast=true off=null",
        Ask::Assignments,
        expect![[r#"
        {"fast":true,"fir":{"name":"low-pass","taps":[1,2]},"n":16,"off":null}
        CONFIG_FAST=1
        CONFIG_FIR_NAME="low-pass"
        CONFIG_FIR_TAPS={1,2}
        CONFIG_N=16"#]],
    );
    check(
        "{ \"fir\": { \"q-bits\": 15 } // a comment\n}",
        Ask::ConfigFile,
        expect![[r#"
        {"fir":{"q-bits":15}}
        CONFIG_FIR_Q_BITS=15"#]],
    );
}

#[test]
fn config_keys_must_not_collide() {
    check("n", Ask::Assignments, expect!["error: --config n: expected KEY=VALUE"]);
    check(
        "a.b=1 a_b=2",
        Ask::Assignments,
        expect!["error: --config a_b=2: `a.b` and `a_b` would both define CONFIG_A_B"],
    );
    check("a=1 a.b=2", Ask::Assignments, expect!["error: --config a.b=2: `a` and `a.b` cannot both have a value"]);
    check(
        "{ \"a b\": 1 }",
        Ask::ConfigFile,
        expect![[r#"
        error: the key `a b` must be words joined by dots
         --> settings:1:4
          |
        1 | { "a b": 1 }
          |    ^^^"#]],
    );
}
