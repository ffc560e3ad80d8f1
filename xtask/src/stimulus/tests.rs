//! The seeded streams, pinned.
//!
//! THESE VALUES MAY NEVER CHANGE. Users are promised that a seed gives the same input bytes in every release, so that
//! a failure can be reproduced from its seed and its case id. If a snapshot here differs, the code is wrong: do not
//! update the snapshot. A new element type or kind of data gets a new test.

mod check;

use expect_test::expect;

use self::check::{Input, check, point};
use crate::spec::builder::{array, c_type};
use crate::spec::{Array, ArrayRole, CaseSpec, Data, Edges, Number, Param, Point};

const INTEGER_TYPES: [&str; 8] =
    ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"];
const FLOAT_TYPES: [&str; 2] = ["float", "double"];

fn range(low: i128, high: i128, edges: Edges) -> Data {
    Data::Random { low: Number::Integer(low), high: Number::Integer(high), edges }
}

/// A scalar, and short and long arrays, of each type. From 16 elements on, edge values are placed differently.
fn of_each_type(type_names: &[&str], data_of: impl Fn(&str) -> Data) -> Input {
    let mut spec = CaseSpec::empty();
    for type_name in type_names {
        spec = spec.with_scalar(type_name, c_type(type_name), data_of(type_name));
        for len in [3, 15, 16, 1001] {
            let input = Array { data: data_of(type_name), ..array(ArrayRole::Input, type_name, len) };
            spec = spec.with_array(&format!("{type_name}[{len}]"), input);
        }
    }
    Input::of(spec)
}

fn one_input(name: &str) -> CaseSpec {
    CaseSpec::empty().with_array(name, array(ArrayRole::Input, "int16_t", 4))
}

#[test]
fn streams_depend_on_the_seed_the_function_the_point_and_the_name() {
    let usual = || Input { shows_all: true, ..Input::of(one_input("a")) };
    let inputs = [
        usual(),
        Input { seed: 0, ..usual() },
        Input { seed: u64::MAX, ..usual() },
        Input { function: "dsp_add_i16_parallel", ..usual() },
        Input { point: Point::default(), ..usual() },
        Input { point: point(&[("len", Param::Integer(4)), ("trial", Param::Integer(1))]), ..usual() },
        Input { spec: one_input("b").with_array("a", array(ArrayRole::Input, "int16_t", 4)), ..usual() },
    ];
    check(
        inputs,
        expect![[r#"
        seed 1 of dsp_add_i16:len=4
          a = [-22086, -8886, -7640, 14057]
          block 0: guard 189c9b9d9619111c, 272 bytes #654457a813349979
          Python seed: 4271160827
          registers: 04d16494f52c0eda… #345ad58008851e3c
          memory: c28b808fa87a268c… #d64ca2ef3919e89a
        seed 0 of dsp_add_i16:len=4
          a = [-941, 15532, -21862, 28992]
          block 0: guard 1a941a97901f9315, 272 bytes #9e732314222de95e
          Python seed: 2155996963
          registers: eb7d4b6a8a727ecf… #c77657d9751c4215
          memory: f03d3e3277ef8bef… #e54c8a50e2bb2af0
        seed 18446744073709551615 of dsp_add_i16:len=4
          a = [-28722, 967, -31538, -21162]
          block 0: guard 199e111b91119899, 272 bytes #612d5c15f36d42d0
          Python seed: 1934634347
          registers: 46faf7b868b9ca12… #879c7951e90c6148
          memory: 2151bca8c55e4076… #c18a08c2f3d53c48
        seed 1 of dsp_add_i16_parallel:len=4
          a = [23754, 29443, 0, -9376]
          block 0: guard 1a121c169c101294, 272 bytes #088a62833be37d2a
          Python seed: 1443769127
          registers: d3828f8d437c04b3… #dd0c89ffe07e4600
          memory: 3a85280ea4d243ba… #cc4e9f347dd9ddde
        seed 1 of dsp_add_i16:
          a = [0, -31530, -9579, 32767]
          block 0: guard 11979694191d9f12, 272 bytes #6a75d00a673a1113
          Python seed: 1044218309
          registers: 74eb8e0ff0ca9e29… #40d8b40a7e9b8126
          memory: c8da4bb9970f81e2… #a72476ec39e0e0d7
        seed 1 of dsp_add_i16:len=4,trial=1
          a = [-30257, -5342, 2006, 27945]
          block 0: guard 181c1d9a92139598, 272 bytes #ded2cbf76b8042c8
          Python seed: 1270350583
          registers: 13ac103307b80b69… #e3f3d53b9ea946f8
          memory: cad6aa8f7d4fe15e… #8279377df7b890d5
        seed 1 of dsp_add_i16:len=4
          b = [21401, -32768, 27642, -20170]
          a = [-22086, -8886, -7640, 14057]
          block 0: guard 1d90951a151d1c99, 272 bytes #35f2829a1f53495e
          block 1: guard 28acabada629212c, 272 bytes #8d7c238c50ee3503
          Python seed: 4271160827
          registers: 04d16494f52c0eda… #345ad58008851e3c
          memory: c28b808fa87a268c… #d64ca2ef3919e89a
    "#]],
    );
}

/// The text of a point is both part of a case id and part of the streams' key.
#[test]
fn points_print_as_in_a_case_id() {
    let list = |items: &[Param]| Param::List(items.into());
    let of_values = |values: &[Param]| {
        let named: Vec<(&str, Param)> = ["a", "b", "c", "d", "e"].into_iter().zip(values.iter().cloned()).collect();
        Input { point: point(&named), ..Input::of(one_input("x")) }
    };
    let inputs = [
        of_values(&[0, -7, 1 << 70].map(Param::Integer)),
        of_values(&[1.0, -0.0, 0.1, 1e-7, 1e21].map(Param::Float)),
        of_values(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e15, 0.0001].map(Param::Float)),
        of_values(&[true, false].map(Param::Boolean)),
        of_values(&["-O2", "", "two words", "é"].map(|text| Param::Text(text.into()))),
        of_values(&[list(&[]), list(&[Param::Integer(1), Param::Float(2.0), list(&[Param::Text("x".into())])])]),
    ];
    check(
        inputs,
        expect![[r#"
        seed 1 of dsp_add_i16:a=0,b=-7,c=1180591620717411303424
          x = [-16353, -32768, 21332, 9071]
        seed 1 of dsp_add_i16:a=1.0,b=-0.0,c=0.1,d=1e-7,e=1e21
          x = [-910, 17465, -25566, 0]
        seed 1 of dsp_add_i16:a=inf,b=-inf,c=NaN,d=1000000000000000.0,e=0.0001
          x = [28354, 7364, 18347, 22573]
        seed 1 of dsp_add_i16:a=true,b=false
          x = [11255, -30685, 32388, -17624]
        seed 1 of dsp_add_i16:a=-O2,b=,c=two words,d=é
          x = [-24214, 30263, 26521, -13384]
        seed 1 of dsp_add_i16:a=[],b=[1 2.0 [x]]
          x = [24856, -22244, -24134, 0]
    "#]],
    );
}

#[test]
fn every_type_without_a_range() {
    let type_names = [&INTEGER_TYPES[..], &FLOAT_TYPES, &["bool", "long"]].concat();
    check(
        [of_each_type(&type_names, |name| Data::any(c_type(name)))],
        expect![[r#"
        seed 1 of dsp_add_i16:len=4
          int8_t = -84
          int8_t[3] = [-117, 18, 115]
          int8_t[15] = [17, -128, …] #a3c6a4f7837fabf4
          int8_t[16] = [-84, -31, …] #dcc01498db8d5aec
          int8_t[1001] = [-10, 78, …] #068f842d1b20bfa3
          uint8_t = 83
          uint8_t[3] = [197, 255, 0]
          uint8_t[15] = [68, 39, …] #a91988d4433de79b
          uint8_t[16] = [125, 122, …] #6238e7afc5c34916
          uint8_t[1001] = [69, 51, …] #3984bfdfb381d55d
          int16_t = -5939
          int16_t[3] = [-31980, 17282, 6865]
          int16_t[15] = [-30554, -32768, …] #1ac8ac1786b9a41f
          int16_t[16] = [-27834, 3700, …] #9f113bfca168fde8
          int16_t[1001] = [6339, -10717, …] #df6e6bfe7cf10e96
          uint16_t = 39513
          uint16_t[3] = [50752, 27538, 10889]
          uint16_t[15] = [283, 65535, …] #9656bd26d01b54d1
          uint16_t[16] = [65535, 13692, …] #19a651e23c1c6bc9
          uint16_t[1001] = [5707, 8184, …] #4d5903bfbdc595b5
          int32_t = -133709186
          int32_t[3] = [2147483647, 847263926, -2077854143]
          int32_t[15] = [-1431688575, 441656382, …] #1ecf5661b9af1f73
          int32_t[16] = [0, 1565478474, …] #b9bd579c91f46bfb
          int32_t[1001] = [140051838, -1275533927, …] #fec434b34a1207ea
          uint32_t = 2714689677
          uint32_t[3] = [2863440943, 3172026937, 0]
          uint32_t[15] = [2415354381, 0, …] #2733a9c3949889b4
          uint32_t[16] = [640866095, 3940561966, …] #0a6d2e755ee80633
          uint32_t[1001] = [845292932, 539094875, …] #1789522ab673696c
          int64_t = -5547838194366077581
          int64_t[3] = [9223372036854775807, 8842529195322932548, 8938530720778874643]
          int64_t[15] = [-2467381896679950928, -8374054960794252966, …] #9fa695114b5aa80b
          int64_t[16] = [0, 1019577991716175041, …] #7195031fb11b3309
          int64_t[1001] = [-2765167646679787466, -2352036295164956245, …] #c252148cb3554210
          uint64_t = 18446744073709551615
          uint64_t[3] = [17225602247937254250, 7987702566068795674, 8830449937295499751]
          uint64_t[15] = [7179856233498923767, 3358816295830742131, …] #c248470b00cad9e9
          uint64_t[16] = [4801274486594426598, 13857527772430474885, …] #ae4483cff818384d
          uint64_t[1001] = [18446744073709551615, 583840789171397344, …] #0485491d4aefb770
          float = -0.55518496
          float[3] = [1.0, 0.76300645, 0.53983086]
          float[15] = [0.46234804, -0.26761448, …] #e314e12ddc91253b
          float[16] = [-0.57211155, -0.8002227, …] #c85121d17f9961ae
          float[1001] = [0.34562787, -0.22633699, …] #1d07064415de4c99
          double = -0.6773573091207588
          double[3] = [-0.0694855781607926, 0.7043989887843403, 0.8701282039108522]
          double[15] = [-0.33183116735879614, 0.794464946353215, …] #5663a1e1e0eb670a
          double[16] = [1.0, 0.2931955484865316, …] #36cb79180d84ef38
          double[1001] = [-0.470193730118877, -0.07761289806126137, …] #8e0c1a3269792dc8
          bool = 1
          bool[3] = [1, 0, 0]
          bool[15] = [1, 1, …] #22fadb35f398becc
          bool[16] = [1, 1, …] #91810ebfc06f54c1
          bool[1001] = [0, 0, …] #b01c24317449f664
          long = -2113999472
          long[3] = [1774742778, 393156531, -650193599]
          long[15] = [-1864882740, -107525125, …] #bbdd5b87e6b0dc39
          long[16] = [-788544396, -2147483648, …] #b62f729c52f0da6a
          long[1001] = [446716864, 940509138, …] #4e5c76475c41776f
    "#]],
    );
}

#[test]
fn every_type_with_a_range() {
    let type_names = [&INTEGER_TYPES[..], &FLOAT_TYPES].concat();
    let data_of = |name: &str| range(if name.starts_with('u') { 3 } else { -50 }, 100, Edges::Ends);
    check(
        [of_each_type(&type_names, data_of)],
        expect![[r#"
        seed 1 of dsp_add_i16:len=4
          int8_t = 35
          int8_t[3] = [100, 57, -34]
          int8_t[15] = [51, 51, …] #b176b65eac5e0e3a
          int8_t[16] = [92, 11, …] #5e1a172a64bc9a33
          int8_t[1001] = [1, -50, …] #d11124e9a95994ab
          uint8_t = 68
          uint8_t[3] = [100, 40, 45]
          uint8_t[15] = [94, 96, …] #abb72493198f24d5
          uint8_t[16] = [66, 57, …] #ca5de089b2481d91
          uint8_t[1001] = [44, 100, …] #933f955eaeb4d9f7
          int16_t = -24
          int16_t[3] = [17, 38, 73]
          int16_t[15] = [93, -39, …] #f6b6b75ad7a1bff4
          int16_t[16] = [-50, 31, …] #74c9c41a4a97a7c1
          int16_t[1001] = [-17, 51, …] #f4a03fa38bfb823f
          uint16_t = 65
          uint16_t[3] = [27, 23, 22]
          uint16_t[15] = [100, 61, …] #e83bb060c52a737c
          uint16_t[16] = [55, 57, …] #fee7ff74ebd0cc26
          uint16_t[1001] = [77, 91, …] #79ea16bbc79e0d44
          int32_t = 6
          int32_t[3] = [-21, -36, 30]
          int32_t[15] = [-35, -27, …] #80d62d8132eca3eb
          int32_t[16] = [-50, 24, …] #b1cb2572a98e2314
          int32_t[1001] = [56, -40, …] #f981019d187915b9
          uint32_t = 100
          uint32_t[3] = [100, 97, 46]
          uint32_t[15] = [12, 62, …] #5f0ec8d3e60a728e
          uint32_t[16] = [92, 3, …] #fd3ac00043f609d2
          uint32_t[1001] = [100, 42, …] #9f61fe0079f31880
          int64_t = 55
          int64_t[3] = [100, 22, 23]
          int64_t[15] = [80, 32, …] #be8fdb7ee283eea5
          int64_t[16] = [0, -42, …] #02d8185cc0eb31e6
          int64_t[1001] = [78, 81, …] #a4b50d1d0cbf4e82
          uint64_t = 100
          uint64_t[3] = [94, 45, 49]
          uint64_t[15] = [41, 20, …] #2c42952ad538e68f
          uint64_t[16] = [28, 76, …] #377162b0d26daddb
          uint64_t[1001] = [100, 6, …] #b4b03b6f9dc77dea
          float = -16.63887
          float[3] = [100.0, 82.22549, 65.48731]
          float[15] = [59.6761, 4.928913, …] #759e96b3d417fe74
          float[16] = [-17.908365, -35.0167, …] #2eab1d0ec46d04b0
          float[1001] = [50.922092, 8.024726, …] #bd46fc43edaff33c
          double = -25.801798184056903
          double[3] = [19.788581637940556, 77.82992415882552, 90.25961529331391]
          double[15] = [0.11266244809029047, 84.58487097649112, …] #c4c26f0d689f5c97
          double[16] = [100.0, 46.989666136489866, …] #91e8e12ffd270dfa
          double[1001] = [-10.264529758915774, 19.179032645405393, …] #aeabc4489821f2f0
    "#]],
    );
}

#[test]
fn ranges_without_edge_values_and_with_fractions() {
    let fractions = Data::Random { low: Number::Float(0.1), high: Number::Float(0.7), edges: Edges::Ends };
    let inputs = [
        of_each_type(&["int16_t", "int32_t", "float"], |_| range(-0x8000, 0x7fff, Edges::None)),
        of_each_type(&FLOAT_TYPES, |_| fractions.clone()),
    ];
    check(
        inputs,
        expect![[r#"
        seed 1 of dsp_add_i16:len=4
          int16_t = -5939
          int16_t[3] = [-31980, 17282, 6865]
          int16_t[15] = [-30554, 23529, …] #625e331ed193be48
          int16_t[16] = [-27834, 3700, …] #6786e530f129e2eb
          int16_t[1001] = [6339, -10717, …] #75ff909265788de0
          int32_t = -8414
          int32_t[3] = [-19840, -26273, 2169]
          int32_t[15] = [-26029, -22400, …] #afa1d801c059b8bf
          int32_t[16] = [-8881, -507, …] #711159e64af5b87e
          int32_t[1001] = [13304, -28038, …] #20d994315f0bac7a
          float = -18192.523
          float[3] = [27740.266, 25001.314, 17688.406]
          float[15] = [15149.489, -8769.558, …] #a1b105915c78038b
          float[16] = [-18747.164, -26221.797, …] #30e16aa830134006
          float[1001] = [11324.861, -7416.997, …] #245d10ca954caa86
        seed 1 of dsp_add_i16:len=4
          float = 0.23344451
          float[3] = [0.1, 0.6289019, 0.56194925]
          float[15] = [0.5387044, 0.31971565, …] #f446ece52649f91d
          float[16] = [0.22836654, 0.1599332, …] #df100ba473c17d1c
          float[1001] = [0.50368834, 0.3320989, …] #48847012d1a40341
          double = 0.19679280726377235
          double[3] = [0.3791543265517622, 0.6113196966353021, 0.6610384611732556]
          double[15] = [0.30045064979236114, 0.6383394839059645, …] #04d6df25f0d9cd64
          double[16] = [0.6150319869217793, 0.7, …] #013230f6cbae288c
          double[1001] = [0.2589418809643369, 0.37671613058162157, …] #e58a9ff09a10cead
    "#]],
    );
}

#[test]
fn special_floats() {
    let of_seed = |seed| Input { seed, ..of_each_type(&FLOAT_TYPES, |_| range(-1, 1, Edges::Special)) };
    check(
        [1, 2, 3].map(of_seed),
        expect![[r#"
        seed 1 of dsp_add_i16:len=4
          float = -1.1754944e-38
          float[3] = [-1.1754942e-38, 0.76300645, NaN]
          float[15] = [0.46234804, -0.26761448, …] #3c54c3b24f05e84a
          float[16] = [-0.57211155, -0.8002227, …] #4498d87ab2cab80b
          float[1001] = [0.34562787, inf, …] #e1a24e40c365ca78
          double = 0.0
          double[3] = [-0.0694855781607926, 0.7043989887843403, -0.0]
          double[15] = [-0.33183116735879614, 0.794464946353215, …] #e119aa7b032d98d4
          double[16] = [1.0, NaN, …] #1e98db4e694a0724
          double[1001] = [-0.470193730118877, -0.07761289806126137, …] #cb168377cfe2e446
        seed 2 of dsp_add_i16:len=4
          float = 3.4028235e38
          float[3] = [-1e-45, 0.27222243, -0.20514075]
          float[15] = [0.3278286, -1.0, …] #42e803aec9f48537
          float[16] = [0.0, -0.3291183, …] #549798d2c444b1d9
          float[1001] = [0.2565945, -0.22654389, …] #e6af78e0d643f98b
          double = -1.3373341389526233e-308
          double[3] = [1.0, 0.348965555865721, 1.430549723416871e-308]
          double[15] = [-0.7181334195500297, -0.1755629505569385, …] #6a5694b85e5ad9fb
          double[16] = [0.2522306664302645, -0.7645287645361298, …] #02c58fa90ae5d3c1
          double[1001] = [-0.23300501650268024, 0.24008770622856868, …] #866ddd72addca06c
        seed 3 of dsp_add_i16:len=4
          float = -inf
          float[3] = [1.0, 0.0, -0.8649632]
          float[15] = [0.30890262, 0.98599464, …] #19c2a779253cf1d6
          float[16] = [1.0, 0.5564961, …] #25d6f458c7cd7378
          float[1001] = [-0.08307686, 0.0, …] #a794fa6b4905ee3b
          double = -inf
          double[3] = [-2.2250738585072014e-308, 0.0, 0.4268358137733246]
          double[15] = [-0.7304033956699245, 0.8744588792976093, …] #5ece10ef2bf75468
          double[16] = [0.858945851418645, -0.0, …] #68972f9aaea10567
          double[1001] = [-0.7730305773749451, -0.4090453951844757, …] #7e0cbfe1dac4ac0d
    "#]],
    );
}

#[test]
fn only_per_call_arrays_are_loaded_again() {
    let per_call = |role| Array { per_call: true, ..array(role, "uint8_t", 2) };
    let spec = one_input("once")
        .with_array("random", per_call(ArrayRole::Input))
        .with_array("given", Array { data: Data::Bytes([1, 2, 3, 4, 5, 6].into()), ..per_call(ArrayRole::Input) })
        .with_array("same", Array { data: Data::Bytes([1, 2].into()), ..per_call(ArrayRole::Input) })
        .with_array("out", per_call(ArrayRole::Output))
        .with_calls(3);
    check(
        [Input::of(spec)],
        expect![[r#"
        seed 1 of dsp_add_i16:len=4
          once = [2833, -32768, -30431, -4259]
          once = []
          once = []
          random = [10, 41]
          random = [52, 169]
          random = [148, 255]
          given = [1, 2]
          given = [3, 4]
          given = [5, 6]
          same = [1, 2]
          same = [1, 2]
          same = [1, 2]
          out = [162, 47]
          out = [40, 185]
          out = [49, 48]
    "#]],
    );
}

#[test]
fn outputs_and_guards_hold_patterns() {
    let mut of_every_type = CaseSpec::empty();
    for type_name in INTEGER_TYPES.into_iter().chain(FLOAT_TYPES) {
        of_every_type = of_every_type.with_array(type_name, array(ArrayRole::Output, type_name, 3));
    }
    let placed = one_input("in")
        .with_array("over_in", Array { alias: Some(0), offset: 2, ..array(ArrayRole::Output, "int16_t", 5) })
        .with_array("unaligned", Array { offset: 17, ..array(ArrayRole::Scratch, "uint8_t", 6) })
        .with_array("sevens", Array { data: Data::Repeat(7), ..array(ArrayRole::Output, "int32_t", 2) })
        .with_array("empty", array(ArrayRole::Output, "float", 0));
    check(
        [of_every_type, placed].map(|spec| Input { shows_all: true, ..Input::of(spec) }),
        expect![[r#"
        seed 1 of dsp_add_i16:len=4
          int8_t = [57, 51, 41]
          uint8_t = [175, 190, 162]
          int16_t = [-19415, -21208, 16053]
          uint16_t = [9265, 48170, 41785]
          int32_t = [631257121, -1548309579, 565159341]
          uint32_t = [2730176163, 548512819, 3207176504]
          int64_t = [2532326172330305446, 4590052717547594294, -4889863848633653066]
          uint64_t = [11539258737469042727, 4373339107187309367, 4125058873938226854]
          float = [542309900000000.0, -48172487000000.0, 3935196200000.0]
          double = [5.899861760392859e107, -3.8949313249204023e90, -9.460490587856152e111]
          block 0: guard 93169b129b9c9390, 272 bytes #2c71a2ce10efae58
          block 1: guard afaf2c26a7a525a4, 272 bytes #029ad3b6f0148342
          block 2: guard bcb53d313a3f34bf, 272 bytes #a9bb7d01cb57a924
          block 3: guard 4f4bc1434745c941, 272 bytes #96a5e2f41f514adb
          block 4: guard db53d75ad35d5f59, 272 bytes #22df4548eb120a10
          block 5: guard 636b6de063e8636e, 272 bytes #e2bf385b8fe2c5b9
          block 6: guard 18901a1995139097, 288 bytes #be09de5917cccdf7
          block 7: guard 26ad2eaf2c26272d, 288 bytes #b7df84f8898724ba
          block 8: guard 3eb534b034323c3e, 272 bytes #50f7514a762edd26
          block 9: guard 4bccc7cbcb414d4a, 288 bytes #c58ecdfba91c7beb
          Python seed: 4271160827
          registers: 04d16494f52c0eda… #345ad58008851e3c
          memory: c28b808fa87a268c… #d64ca2ef3919e89a
        seed 1 of dsp_add_i16:len=4
          in = [7340, 0, 15589, -23195]
          over_in = [15589, -23195, -18143, 9131, -17367]
          unaligned = [53, 187, 182, 164, 56, 49]
          sevens = [7, 7]
          empty = []
          block 0: guard 9196919b99189819, 272 bytes #756d671c2e7a980c
          block 1: guard 2322ae25a32b24a4, 288 bytes #05b77dab6a5d5401
          block 2: guard b6b13d38bc37b4b6, 272 bytes #7fdb546141547eea
          block 3: guard 454fce43c9c1c4c1, 256 bytes #d0aed574cb3e459a
          Python seed: 4271160827
          registers: 04d16494f52c0eda… #345ad58008851e3c
          memory: c28b808fa87a268c… #d64ca2ef3919e89a
    "#]],
    );
}
