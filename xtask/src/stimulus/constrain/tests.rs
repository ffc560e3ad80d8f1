//! Any values come out with their properties, within their range, and stay as they are a second time.

use super::constrain;
use crate::spec::{Constraints, Edges, Element, End, Number, Point, Property};
use crate::stimulus::{Streams, random};

const SIDE: usize = 4;

fn has(property: Property, values: &[f64]) -> bool {
    let at = |row: usize, column: usize| values[row * SIDE + column];
    let mut below = (0..SIDE).flat_map(|row| (0..row).map(move |column| (row, column)));
    let others = |row: usize| (0..SIDE).map(|column| at(row, column).abs()).sum::<f64>();
    let dominant = |row: usize| (0..SIDE).find(|&column| 2.0 * at(row, column).abs() > others(row));
    match property {
        Property::Sorted => values.is_sorted(),
        Property::Descending => values.iter().rev().is_sorted(),
        Property::NonZero => !values.contains(&0.0),
        Property::Distinct => (0..values.len()).all(|index| !values[..index].contains(&values[index])),
        Property::Permutation => (-8..8).all(|value| values.contains(&value.into())),
        Property::Symmetric => below.all(|(row, column)| at(row, column) == at(column, row)),
        Property::UpperTriangular => below.all(|(row, column)| at(row, column) == 0.0),
        Property::LowerTriangular => below.all(|(row, column)| at(column, row) == 0.0),
        Property::WellConditioned => (0..SIDE).all(|column| (0..SIDE).any(|row| dominant(row) == Some(column))),
        Property::PositiveDefinite => {
            has(Property::Symmetric, values) && (0..SIDE).all(|row| dominant(row) == Some(row) && at(row, row) > 0.0)
        }
    }
}

fn check(properties: &[Property], element: Element, ends: [i128; 2]) {
    let ends = ends.map(Number::Integer);
    let constraints = Constraints { properties: properties.to_vec(), ends: ends.map(End::fixed) };
    for round in 0..60 {
        let mut bytes = vec![0; SIDE * SIDE * element.bytes()];
        let mut rng = Streams::new(round, "f", &Point::default()).stream("x", 0);
        let drawn = [ends, [ends[0]; 2], [ends[1]; 2], [0, 0].map(Number::Integer), [-120, 120].map(Number::Integer)];
        random::fill(&mut rng, element, drawn[round as usize % drawn.len()], Edges::Ends, &mut bytes);
        constrain(&constraints, element, |_| unreachable!(), &mut bytes);

        let values: Vec<f64> = element.load_all(&bytes).map(|bits| element.to_f64(bits)).collect();
        assert!(properties.iter().all(|&property| has(property, &values)), "{properties:?}: {values:?}");
        assert!(values.iter().all(|value| (ends[0].to_f64()..=ends[1].to_f64()).contains(value)), "{values:?}");
        let mut again = bytes.clone();
        constrain(&constraints, element, |_| unreachable!(), &mut again);
        assert_eq!(again, bytes, "{properties:?}: {values:?}");
    }
}

#[test]
fn every_pair_of_properties_that_go_together_holds() {
    let all = Property::NAMED.iter().map(|(_, property)| *property).filter(|one| *one != Property::Permutation);
    for one in all.clone() {
        for other in all.clone().filter(|other| one.goes_with(*other)) {
            check(&[one, other], Element::F32, [-1, 1]);
            check(&[one, other], Element::F64, [0, 3]);
            check(&[one, other], Element::I8, [-100, 15]);
            check(&[one, other], Element::I32, [0, 16]);
        }
    }
    check(&[Property::Permutation], Element::I16, [-8, 7]);
    check(&[Property::Distinct, Property::NonZero], Element::I16, [-16, 0]);
}
