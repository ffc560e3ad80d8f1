//! The words of encoded jobs, with the names that harness-c/core/protocol.h gives them.

use std::time::Duration;

use expect_test::{Expect, expect};

use super::{Foreseen, Job};
use crate::codegen::StubId;
use crate::platform::testing::riscy_on_qemu;
use crate::platform::wire::WordReader;
use crate::spec::{BlockLayout, Layout, Poison, Space};
use crate::stimulus::{Load, Pattern, StartState};

const TAG: u32 = 7;
const REPEATS: u32 = 2;

/// Reads a job as the harness does, and writes down each word in hex beside its name.
struct Listing<'a> {
    reader: WordReader<'a>,
    text: String,
}

impl Listing<'_> {
    fn line<const COUNT: usize>(&mut self, title: &str, names: [&str; COUNT]) -> [u32; COUNT] {
        let words: [u32; COUNT] = self.reader.words();
        let fields: Vec<String> = names.iter().zip(words).map(|(name, word)| format!("{name}={word:x}")).collect();
        self.text += &format!("{title:10} {}\n", fields.join(" "));
        words
    }

    fn job(&mut self) {
        let [_, body_bytes, ..] = self.line("header", ["magic", "bytes_after", "tag", "memory"]);
        assert_eq!(body_bytes as usize, self.reader.0.len());
        let [_, _, calls, _, slots, blocks, ..] =
            self.line("xc_job", ["stub[0]", "stub[1]", "calls", "repeats", "slots", "blocks", "cores", "flags"]);
        let [.., extents, _, _, _] =
            self.line("", ["main_used", "l1_used", "l1_bytes", "fill", "extents", "poison", "step_limit", "vlen"]);
        for _ in 0..slots {
            self.line("slot", ["low", "high"]);
        }
        for _ in 0..blocks {
            self.line("xc_block", ["place", "bytes"]);
        }
        for _ in 0..extents {
            self.line("xc_extent", ["place", "bytes", "argument"]);
        }
        for _ in 0..calls {
            self.call(blocks);
        }
        assert!(self.reader.0.is_empty());
    }

    fn call(&mut self, blocks: u32) {
        let [loads] = self.line("call", ["loads"]);
        for _ in 0..loads {
            let [_, bytes, _, keep, set] = self.line("  xc_load", ["place", "bytes", "seed", "keep", "set"]);
            if keep == u32::MAX && set == u32::MAX {
                let words: Vec<String> =
                    (0..bytes.div_ceil(4)).map(|_| format!("{:08x}", self.reader.word())).collect();
                self.text += &format!("{:10} {}\n", "", words.join(" "));
            }
        }
        for _ in 0..blocks {
            self.line("  digest", ["mixed", "sum"]);
        }
    }
}

/// Encodes a job that foresees no change in any block. `adjust` sets the job's other fields.
fn check(start: &StartState, adjust: impl FnOnce(&mut Job<'_>), expected: Expect) {
    let (_, device) = riscy_on_qemu();
    let mut foreseen: Vec<Vec<Vec<u8>>> = Vec::new();
    for call in 0..start.loads.len() {
        foreseen.push(start.before(call, foreseen.last().map_or(&[], Vec::as_slice)));
    }
    let mut job = Job {
        vlen: None,
        device: &device,
        stub: StubId([0xaaaa, 0xbbbb]),
        start,
        foreseen: Foreseen::all(foreseen),
        has_setup: false,
        is_inline: false,
        timeout: Duration::ZERO,
        fill: Job::FILL,
        poison: Poison::Positive,
        is_sanitized: false,
        extras: Default::default(),
        is_counted: true,
        inputs: Vec::new(),
        is_spread: false,
    };
    adjust(&mut job);
    let encoded = job.encode(TAG, REPEATS);
    let mut listing = Listing { reader: WordReader(&encoded), text: String::new() };
    listing.job();
    expected.assert_eq(&listing.text);
}

/// A state of one call with an argument for each block. An array is its block but for a word at each end, and the
/// bytes of a block count up from 0.
fn arrays(blocks: &[(Space, usize)]) -> StartState {
    let mut layout = Layout::default();
    let mut loads = Vec::new();
    for (index, &(space, bytes)) in blocks.iter().enumerate() {
        let used = if space == Space::L1 { &mut layout.l1_bytes } else { &mut layout.main_bytes };
        layout.blocks.push(BlockLayout { space, offset: *used, bytes, members: vec![(index, 4..bytes - 4)] });
        *used += bytes;
        loads.push(Load { block: index, at: 0, bytes: (0..bytes as u8).collect(), patterns: Vec::new() });
    }
    StartState { layout, scalars: vec![0; blocks.len()], loads: vec![loads] }
}

#[test]
fn a_slot_holds_an_arrays_place_or_a_scalars_bits() {
    let mut start = arrays(&[(Space::Main, 16)]);
    start.scalars.push(0x1122_3344_5566_7788);
    check(
        &start,
        |_| {},
        expect![[r#"
            header     magic=424f4a58 bytes_after=88 tag=7 memory=98
            xc_job     stub[0]=aaaa stub[1]=bbbb calls=1 repeats=2 slots=2 blocks=1 cores=8 flags=0
                       main_used=10 l1_used=0 l1_bytes=10000 fill=5eedc0de extents=0 poison=5ca1ab1e step_limit=0 vlen=0
            slot       low=4 high=0
            slot       low=55667788 high=11223344
            xc_block   place=0 bytes=10
            call       loads=1
              xc_load  place=0 bytes=10 seed=0 keep=ffffffff set=ffffffff
                       03020100 07060504 0b0a0908 0f0e0d0c
              digest   mixed=4b8713e8 sum=ddefe28c
        "#]],
    );
}

#[test]
fn the_whole_words_of_a_long_pattern_do_not_travel() {
    let mut start = arrays(&[(Space::Main, 64)]);
    let pattern = Pattern { seed: 1, keep: 0x0f0f_0f0f, set: 0x1010_1010 };
    let load = &mut start.loads[0][0];
    pattern.fill(&mut load.bytes, 2..58);
    load.patterns.push((2..58, pattern));
    check(
        &start,
        |_| {},
        expect![[r#"
            header     magic=424f4a58 bytes_after=a4 tag=7 memory=e4
            xc_job     stub[0]=aaaa stub[1]=bbbb calls=1 repeats=2 slots=1 blocks=1 cores=8 flags=0
                       main_used=40 l1_used=0 l1_bytes=10000 fill=5eedc0de extents=0 poison=5ca1ab1e step_limit=0 vlen=0
            slot       low=4 high=0
            xc_block   place=0 bytes=40
            call       loads=3
              xc_load  place=0 bytes=4 seed=0 keep=ffffffff set=ffffffff
                       10100100
              xc_load  place=4 bytes=34 seed=9e3779ba keep=f0f0f0f set=10101010
              xc_load  place=38 bytes=8 seed=0 keep=ffffffff set=ffffffff
                       3b3a161e 3f3e3d3c
              digest   mixed=fb633a1c sum=e74364e5
        "#]],
    );
}

#[test]
fn a_pattern_that_is_short_or_not_there_travels_as_bytes() {
    let mut start = arrays(&[(Space::Main, 16), (Space::Main, 48)]);
    let loads = &mut start.loads[0];
    loads[0].bytes.fill(0);
    loads[0].patterns.push((0..16, Pattern::ZERO));
    loads[1].patterns.push((0..48, Pattern::ZERO));
    check(
        &start,
        |_| {},
        expect![[r#"
            header     magic=424f4a58 bytes_after=dc tag=7 memory=11c
            xc_job     stub[0]=aaaa stub[1]=bbbb calls=1 repeats=2 slots=2 blocks=2 cores=8 flags=0
                       main_used=40 l1_used=0 l1_bytes=10000 fill=5eedc0de extents=0 poison=5ca1ab1e step_limit=0 vlen=0
            slot       low=4 high=0
            slot       low=14 high=0
            xc_block   place=0 bytes=10
            xc_block   place=10 bytes=30
            call       loads=2
              xc_load  place=0 bytes=10 seed=0 keep=ffffffff set=ffffffff
                       00000000 00000000 00000000 00000000
              xc_load  place=10 bytes=30 seed=0 keep=ffffffff set=ffffffff
                       03020100 07060504 0b0a0908 0f0e0d0c 13121110 17161514 1b1a1918 1f1e1d1c 23222120 27262524 2b2a2928 2f2e2d2c
              digest   mixed=c2dd9bec sum=7282c4d5
              digest   mixed=212f2a83 sum=476c6044
        "#]],
    );
}

#[test]
fn a_place_in_l1_has_the_top_bit() {
    check(
        &arrays(&[(Space::Main, 12), (Space::L1, 12), (Space::L1, 16)]),
        |_| {},
        expect![[r#"
            header     magic=424f4a58 bytes_after=f0 tag=7 memory=fc
            xc_job     stub[0]=aaaa stub[1]=bbbb calls=1 repeats=2 slots=3 blocks=3 cores=8 flags=0
                       main_used=c l1_used=1c l1_bytes=10000 fill=5eedc0de extents=0 poison=5ca1ab1e step_limit=0 vlen=0
            slot       low=4 high=0
            slot       low=80000004 high=0
            slot       low=80000010 high=0
            xc_block   place=0 bytes=c
            xc_block   place=80000000 bytes=c
            xc_block   place=8000000c bytes=10
            call       loads=3
              xc_load  place=0 bytes=c seed=0 keep=ffffffff set=ffffffff
                       03020100 07060504 0b0a0908
              xc_load  place=80000000 bytes=c seed=0 keep=ffffffff set=ffffffff
                       03020100 07060504 0b0a0908
              xc_load  place=8000000c bytes=10 seed=0 keep=ffffffff set=ffffffff
                       03020100 07060504 0b0a0908 0f0e0d0c
              digest   mixed=9dba7ebe sum=9268cea4
              digest   mixed=9dba7ebe sum=9268cea4
              digest   mixed=4b8713e8 sum=ddefe28c
        "#]],
    );
}

#[test]
fn each_call_has_its_own_loads_and_digests() {
    let mut start = arrays(&[(Space::Main, 16)]);
    start.loads.push(vec![Load { block: 0, at: 4, bytes: vec![0xff; 6], patterns: Vec::new() }]);
    start.loads.push(Vec::new());
    check(
        &start,
        |_| {},
        expect![[r#"
            header     magic=424f4a58 bytes_after=b4 tag=7 memory=c4
            xc_job     stub[0]=aaaa stub[1]=bbbb calls=3 repeats=2 slots=1 blocks=1 cores=8 flags=0
                       main_used=10 l1_used=0 l1_bytes=10000 fill=5eedc0de extents=0 poison=5ca1ab1e step_limit=0 vlen=0
            slot       low=4 high=0
            xc_block   place=0 bytes=10
            call       loads=1
              xc_load  place=0 bytes=10 seed=0 keep=ffffffff set=ffffffff
                       03020100 07060504 0b0a0908 0f0e0d0c
              digest   mixed=4b8713e8 sum=ddefe28c
            call       loads=1
              xc_load  place=4 bytes=6 seed=0 keep=ffffffff set=ffffffff
                       ffffffff 0000ffff
              digest   mixed=4af6f428 sum=5d6b51d5
            call       loads=0
              digest   mixed=4af6f428 sum=5d6b51d5
        "#]],
    );
}

#[test]
fn a_setup_is_only_a_flag() {
    check(
        &arrays(&[]),
        |job| job.has_setup = true,
        expect![[r#"
            header     magic=424f4a58 bytes_after=44 tag=7 memory=44
            xc_job     stub[0]=aaaa stub[1]=bbbb calls=1 repeats=2 slots=0 blocks=0 cores=8 flags=1
                       main_used=0 l1_used=0 l1_bytes=10000 fill=5eedc0de extents=0 poison=5ca1ab1e step_limit=0 vlen=0
            call       loads=0
        "#]],
    );
}

#[test]
fn a_sanitized_job_lists_its_arrays() {
    check(
        &arrays(&[(Space::Main, 12), (Space::L1, 16)]),
        |job| job.is_sanitized = true,
        expect![[r#"
            header     magic=424f4a58 bytes_after=d0 tag=7 memory=dc
            xc_job     stub[0]=aaaa stub[1]=bbbb calls=1 repeats=2 slots=2 blocks=2 cores=8 flags=2
                       main_used=c l1_used=10 l1_bytes=10000 fill=5eedc0de extents=2 poison=5ca1ab1e step_limit=0 vlen=0
            slot       low=4 high=0
            slot       low=80000004 high=0
            xc_block   place=0 bytes=c
            xc_block   place=80000000 bytes=10
            xc_extent  place=4 bytes=4 argument=0
            xc_extent  place=80000004 bytes=8 argument=1
            call       loads=2
              xc_load  place=0 bytes=c seed=0 keep=ffffffff set=ffffffff
                       03020100 07060504 0b0a0908
              xc_load  place=80000000 bytes=10 seed=0 keep=ffffffff set=ffffffff
                       03020100 07060504 0b0a0908 0f0e0d0c
              digest   mixed=9dba7ebe sum=9268cea4
              digest   mixed=4b8713e8 sum=ddefe28c
        "#]],
    );
}
