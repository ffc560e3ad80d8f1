//! Seeded evidence that the bounds hold every correct result, and few wrong ones.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::float_sum::FloatSum;
use super::operands::{Bounded, Operand};
use super::{float, integer};
use crate::spec::{Element, Exact, FloatFormat, Op, Rounding, Shift};

fn exact(op: Op, any_order: bool) -> Exact {
    Exact { any_order, ..Exact::new(op, [0, 1]) }
}

/// The first output of inputs with these bits. Integers give a result of the type `out`.
fn first_output(exact: &Exact, element: Element, bits: &[Vec<u64>; 2], shift: u32, out: Element) -> Bounded {
    let bytes = bits.each_ref().map(|bits| element.pack(bits));
    let operands = bytes.each_ref().map(|bytes| Operand { element, bytes });
    let mut outputs = Vec::new();
    match element.float_format() {
        Some(format) => float::evaluate(exact, operands, element, format, &mut |_, output| outputs.push(output)),
        None => integer::evaluate(exact, operands, shift, out, &mut |_, output| outputs.push(output)),
    }
    outputs[0]
}

/// A kernel's arithmetic in one float type.
#[derive(Clone, Copy)]
struct Machine {
    element: Element,
    fuses: bool,
}

type Pair = (f64, f64);

impl Machine {
    fn round(self, value: f64) -> f64 {
        self.element.to_f64(self.element.nearest(value))
    }

    fn add(self, a: f64, b: f64) -> f64 {
        self.round(a + b)
    }

    fn chain<'a>(self, start: f64, pairs: impl IntoIterator<Item = &'a Pair>) -> f64 {
        pairs.into_iter().fold(start, |sum, &(a, b)| match (self.fuses, self.element) {
            (false, _) => self.add(sum, self.round(a * b)),
            (true, Element::F32) => (a as f32).mul_add(b as f32, sum as f32).into(),
            (true, _) => a.mul_add(b, sum),
        })
    }

    /// The sum of the products in each of the `normal` orders.
    fn normal_orders(self, pairs: &[Pair]) -> Vec<f64> {
        let mut results = vec![self.chain(0.0, pairs)];
        for width in [2, 4] {
            let (whole, leftovers) = pairs.split_at(pairs.len() / width * width);
            results.extend(self.joins(self.lanes(pairs, width)));
            let mut lanes = self.lanes(whole, width);
            results.extend(self.joins(lanes).map(|sum| self.chain(sum, leftovers)));
            lanes[0] = self.chain(lanes[0], leftovers);
            results.extend(self.joins(lanes));

            results.push(self.groups(pairs, width));
            results.push(self.chain(self.groups(whole, width), leftovers));
        }
        results
    }

    fn lanes(self, pairs: &[Pair], width: usize) -> [f64; 4] {
        let mut lanes = [0.0; 4];
        for (index, pair) in pairs.iter().enumerate() {
            lanes[index % width] = self.chain(lanes[index % width], [pair]);
        }
        lanes
    }

    fn joins(self, [a, b, c, d]: [f64; 4]) -> [f64; 3] {
        let add = |a, b| self.add(a, b);
        [add(add(add(a, b), c), d), add(add(a, b), add(c, d)), add(add(a, c), add(b, d))]
    }

    fn groups(self, pairs: &[Pair], width: usize) -> f64 {
        pairs.chunks(width).fold(0.0, |sum, group| self.add(sum, self.chain(0.0, group)))
    }

    fn pairwise(self, pairs: &[Pair]) -> f64 {
        let (left, right) = pairs.split_at(pairs.len() / 2);
        if left.is_empty() { self.chain(0.0, right) } else { self.add(self.pairwise(left), self.pairwise(right)) }
    }
}

fn uniform(rng: &mut ChaCha8Rng) -> f64 {
    rng.next_u64() as i64 as f64 / 2f64.powi(63)
}

/// Draws a value. The styles are ordinary values, wide ranges, cancellation, subnormals, overflow, near ties and
/// specials.
fn value(rng: &mut ChaCha8Rng, element: Element, style: u32) -> f64 {
    let format = element.float_format().unwrap();
    let top = format.greatest_exponent();
    let precision = format.precision();
    let pick = rng.next_u32();
    let value = match style {
        0 => uniform(rng),
        1 => uniform(rng) * 2f64.powi(pick as i32 % 30),
        2 => (1.0 + uniform(rng) * 1e-6) * if pick.is_multiple_of(2) { 1.0 } else { -1.0 },
        3 => uniform(rng) * 2f64.powi(-top / [1, 2][pick as usize % 2] - 3),
        4 => uniform(rng) * 2f64.powi([top, top / 2 + 1, 0][pick as usize % 3]),
        5 => [1.0, 0.0, 0.999 * 2f64.powi(-precision), 0.999 * 2f64.powi(-precision)][pick as usize % 4],
        _ => {
            [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0].get(pick as usize % 40).copied().unwrap_or(uniform(rng))
        }
    };
    element.to_f64(element.nearest(value))
}

fn bounds(op: Op, any_order: bool, element: Element, pairs: &[Pair]) -> Bounded {
    let bits = [
        pairs.iter().map(|pair| element.nearest(pair.0)).collect(),
        pairs.iter().map(|pair| element.nearest(pair.1)).collect(),
    ];
    first_output(&exact(op, any_order), element, &bits, 0, element)
}

#[test]
fn no_correct_kernel_fails() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for round in 0..12_000u32 {
        let element = if round % 5 == 0 { Element::F64 } else { Element::F32 };
        let op = [Op::Dot, Op::Sum, Op::Mean][round as usize % 3];
        let count = 1 + rng.next_u32() as usize % 23;
        let mut draw = |is_one: bool| if is_one { 1.0 } else { value(&mut rng, element, round % 7) };
        let mut pairs: Vec<Pair> = (0..count).map(|_| (draw(false), draw(op != Op::Dot))).collect();
        let [normal, any] = [false, true].map(|any_order| bounds(op, any_order, element, &pairs));
        assert!(normal.bounds.admits(element, normal.nominal), "{pairs:?}");
        for machine in [false, true].map(|fuses| Machine { element, fuses }) {
            let holds = |bounded: &Bounded, sum: f64| {
                let results = match op {
                    Op::Mean => [sum / count as f64, sum * machine.round(1.0 / count as f64)],
                    _ => [sum; 2],
                };
                results.iter().all(|result| bounded.bounds.admits(element, element.nearest(*result)))
            };
            let original = pairs.clone();
            for sum in machine.normal_orders(&pairs) {
                assert!(holds(&normal, sum) && holds(&any, sum), "{op:?} {pairs:?}: {sum} is outside {normal:?}");
            }
            for at in 1..count {
                pairs.swap(at, rng.next_u32() as usize % (at + 1));
            }
            assert!(
                holds(&any, machine.chain(0.0, &pairs)) && holds(&any, machine.pairwise(&pairs)),
                "{op:?} {pairs:?}"
            );
            pairs = original;
        }
    }
}

#[test]
fn wrong_kernels_fail() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    for (element, any_order) in [(Element::F32, false), (Element::F32, true), (Element::F64, false)] {
        let machine = Machine { element, fuses: false };
        let mut caught = [0; 3];
        let cut = |value: f64, bits: u32| f64::from_bits(value.to_bits() & !0 << (53 - bits));
        for _ in 0..300 {
            let pairs: Vec<Pair> =
                (0..16).map(|_| (value(&mut rng, element, 0), value(&mut rng, element, 0))).collect();
            let lossy = pairs.iter().fold(0.0, |sum, pair| cut(machine.chain(sum, [pair]), element.bits() / 2));
            let short: Vec<Pair> = pairs.iter().map(|(a, b)| (cut(*a, 11), cut(*b, 11))).collect();
            let bounded = bounds(Op::Dot, any_order, element, &pairs);
            for (count, wrong) in
                caught.iter_mut().zip([machine.chain(0.0, &pairs[1..]), lossy, machine.chain(0.0, &short)])
            {
                *count += u32::from(!bounded.bounds.admits(element, element.nearest(wrong)));
            }
        }
        assert!(caught.iter().all(|count| *count >= 280), "{caught:?}");
    }
}

#[test]
fn the_fast_path_agrees_with_big_integers() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    for round in 0..3000 {
        let mut draw = || value(&mut rng, Element::F32, round % 5);
        let pairs: Vec<Pair> = (0..1 + round % 19).map(|_| (draw(), draw())).collect();
        let sum = FloatSum::new(&exact(Op::Dot, false), Element::F32, FloatFormat::Binary32, pairs.len());
        let slow = sum.in_big_integers(pairs.iter().copied());
        let fast = bounds(Op::Dot, false, Element::F32, &pairs);
        assert_eq!(Element::F32.rank(fast.nominal), Element::F32.rank(slow.nominal), "{pairs:?}");
        let gap = (slow.bounds.low - fast.bounds.low) + (fast.bounds.high - slow.bounds.high);
        assert!((0..=1 + (slow.bounds.high - slow.bounds.low) / 100_000).contains(&gap), "{pairs:?}");
    }
}

#[test]
fn the_published_example_comes_out_bit_for_bit() {
    let bits = [vec![0x3dcc_cccd, 0x3e4c_cccd, 0x3e99_999a], vec![0x3f80_0000, 0x4040_0000, 0x40e0_0000]];
    let Bounded { nominal, bounds, .. } = first_output(&exact(Op::Dot, false), Element::F32, &bits, 0, Element::F32);
    assert_eq!((nominal, bounds.low, bounds.high), (0x4033_3334, 0x4033_3332, 0x4033_3336));
}

#[test]
fn any_shift_holds_every_grouping() {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    for round in 0..4000u32 {
        let rounding = [Rounding::Floor, Rounding::Nearest][round as usize % 2];
        let shift = 1 + round % 15;
        let rules = Exact {
            rounding: Some(rounding),
            shift: Shift::Any,
            accumulator: Some(Element::I32),
            ..exact(Op::Dot, false)
        };
        let bits = [(); 2].map(|()| {
            (0..round % 13).map(|_| u64::from((rng.next_u32() as i16 >> (round % 3 * 3)) as u16)).collect::<Vec<_>>()
        });
        let products: Vec<i32> =
            bits[0].iter().zip(&bits[1]).map(|(a, b)| i32::from(*a as i16) * i32::from(*b as i16)).collect();
        let bounds = first_output(&rules, Element::I16, &bits, shift, Element::I32).bounds;
        assert!(bounds.high - bounds.low <= products.len() as i128);
        for width in [1, 2, 4, 99] {
            let half = i32::from(rounding == Rounding::Nearest) << shift >> 1;
            let groups = products
                .chunks(width)
                .map(|group| group.iter().fold(half, |sum, next| sum.wrapping_add(*next)) >> shift);
            assert!(
                bounds.admits(Element::I32, groups.fold(0, i32::wrapping_add) as u32 as u64),
                "{products:?} >> {shift}"
            );
        }
    }
}

#[test]
fn wide_integers_do_not_overflow() {
    let rules = Exact { saturate: true, ..exact(Op::Dot, false) };
    let nominal = |shift| first_output(&rules, Element::U64, &[vec![!0; 4], vec![!0; 4]], shift, Element::U64).nominal;
    assert_eq!((nominal(0), nominal(100)), (u64::MAX, (1 << 30) - 1));
}
