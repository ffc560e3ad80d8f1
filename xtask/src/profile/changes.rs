//! Pairs the lines of two profiles, and gives those whose counts differ. An edit moves lines, so their texts decide.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::model::{LineCost, Unit};

/// A line counts as an edit of another if their texts are this much alike, on a scale from 0 to 1.
const LEAST_LIKENESS: f64 = 0.5;

/// One line, as the two profiles have it. A line that has not run in one of them is absent there.
#[derive(Clone, Copy)]
pub struct Change<'p> {
    pub old: Option<&'p LineCost>,
    pub new: Option<&'p LineCost>,
}

impl Change<'_> {
    pub fn counts(&self, unit: Unit) -> [u64; 2] {
        [self.old, self.new].map(|line| line.map_or(0, |line| line.own().of(unit)))
    }

    pub fn difference(&self, unit: Unit) -> i128 {
        let [old, new] = self.counts(unit);
        i128::from(new) - i128::from(old)
    }
}

/// The old and the new lines that have no partner yet, each in their order.
#[derive(Default)]
struct Unpaired<'p> {
    old: Vec<&'p LineCost>,
    new: Vec<&'p LineCost>,
}

/// The greatest change comes first.
pub fn changes<'p>(old: &'p [LineCost], new: &'p [LineCost], unit: Unit) -> Vec<Change<'p>> {
    let mut all = Vec::new();
    let mut left = Unpaired { old: old.iter().collect(), new: new.iter().collect() };
    left = left.pair_within(|line| line.function.clone(), same_text, &mut all);
    // A line may have moved past others, or into another function.
    let text = |line: &LineCost| String::from_iter(without_spaces(line));
    left = left.pair_within(|line| (line.function.clone(), text(line)), same_text, &mut all);
    left = left.pair_within(text, same_text_of_substance, &mut all);
    left = left.pair_within(|line| line.function.clone(), alike_text, &mut all);

    all.extend(left.old.into_iter().map(|line| Change { old: Some(line), new: None }));
    all.extend(left.new.into_iter().map(|line| Change { old: None, new: Some(line) }));
    all.retain(|change| change.difference(unit) != 0);
    all.sort_by_key(|change| {
        let place = change.new.or(change.old).map(|line| (line.source.clone(), line.function.clone()));
        (Reverse((change.difference(unit).abs(), change.difference(unit))), place)
    });
    all
}

/// A formatter changes the spaces of a line.
fn without_spaces(line: &LineCost) -> impl Iterator<Item = char> {
    line.text.chars().filter(|c| !c.is_whitespace())
}

/// Of several lines with one text, the one with the same count is the likelier partner.
fn same_text(old: &LineCost, new: &LineCost) -> Option<f64> {
    let is_same = without_spaces(old).eq(without_spaces(new));
    is_same.then_some(if old.instructions == new.instructions { 1.5 } else { 1.0 })
}

/// A lone brace of one function says nothing about that of another.
fn same_text_of_substance(old: &LineCost, _: &LineCost) -> Option<f64> {
    old.text.chars().any(char::is_alphanumeric).then_some(1.0)
}

/// A line that was rewritten where it stands is the same line too.
fn alike_text(old: &LineCost, new: &LineCost) -> Option<f64> {
    let likeness = strsim::sorensen_dice(&old.text, &new.text);
    (likeness >= LEAST_LIKENESS || old.source == new.source).then_some(1.0 + likeness)
}

impl<'p> Unpaired<'p> {
    /// Pairs lines that have the same `group`, in their order and for the greatest sum of `worth`. Gives what is left.
    fn pair_within<Group: Ord>(
        self,
        group: impl Fn(&LineCost) -> Group,
        worth: fn(&LineCost, &LineCost) -> Option<f64>,
        pairs: &mut Vec<Change<'p>>,
    ) -> Self {
        let mut groups: BTreeMap<Group, Self> = BTreeMap::new();
        for line in self.old {
            groups.entry(group(line)).or_default().old.push(line);
        }
        for line in self.new {
            groups.entry(group(line)).or_default().new.push(line);
        }
        let mut left = Self::default();
        for Change { old, new } in groups.values().flat_map(|lines| lines.align(worth)) {
            if old.is_some() && new.is_some() {
                pairs.push(Change { old, new });
            } else {
                left.old.extend(old);
                left.new.extend(new);
            }
        }
        left.old.sort_by_key(|line| &line.source);
        left.new.sort_by_key(|line| &line.source);
        left
    }

    /// Finds the common subsequence of the greatest worth. Every line comes once, with its partner or alone.
    fn align(&self, worth: fn(&LineCost, &LineCost) -> Option<f64>) -> Vec<Change<'p>> {
        let Self { old, new } = self;
        // `best[i][j]` is the greatest worth of the lines from `old[i]` and `new[j]` on.
        let mut best = vec![vec![0.0; new.len() + 1]; old.len() + 1];
        let if_paired =
            |best: &[Vec<f64>], i: usize, j: usize| Some(worth(old.get(i)?, new.get(j)?)? + best[i + 1][j + 1]);
        for i in (0..old.len()).rev() {
            for j in (0..new.len()).rev() {
                best[i][j] = if_paired(&best, i, j).unwrap_or(0.0).max(best[i + 1][j]).max(best[i][j + 1]);
            }
        }
        let mut aligned = Vec::new();
        let (mut i, mut j) = (0, 0);
        while i < old.len() || j < new.len() {
            let change = if if_paired(&best, i, j) == Some(best[i][j]) {
                Change { old: Some(old[i]), new: Some(new[j]) }
            } else if i < old.len() && best[i + 1][j] == best[i][j] {
                Change { old: Some(old[i]), new: None }
            } else {
                Change { old: None, new: Some(new[j]) }
            };
            i += usize::from(change.old.is_some());
            j += usize::from(change.new.is_some());
            aligned.push(change);
        }
        aligned
    }
}

#[cfg(test)]
mod tests {
    use super::{LineCost, Unit, changes};
    use crate::base::{SourceLine, text};

    /// Each line is a function's name, a count and a text. Gives each change with the numbers of its lines.
    fn check(old: &[(&str, u64, &str)], new: &[(&str, u64, &str)]) -> String {
        let lines = |all: &[(&str, u64, &str)]| {
            Vec::from_iter(all.iter().enumerate().map(|(index, &(function, instructions, text))| LineCost {
                function: function.to_owned(),
                source: Some(SourceLine::new("k.c", index + 1)),
                text: text.to_owned(),
                instructions,
                cycles: None,
                with_callees: Default::default(),
            }))
        };
        let number =
            |line: Option<&LineCost>| line.map_or("-".to_owned(), |line| line.source.clone().unwrap().line.to_string());
        let (old, new) = (lines(old), lines(new));
        let all = changes(&old, &new, Unit::Instructions);
        text::join(
            all.iter()
                .map(|one| format!("{}>{} {:+}", number(one.old), number(one.new), one.difference(Unit::Instructions))),
            ", ",
        )
    }

    #[test]
    fn a_line_keeps_its_partner_when_it_is_moved_formatted_or_edited() {
        let old = [("f", 5, "a = x[i];"), ("f", 7, "sum += a * b;"), ("f", 1, "}")];
        assert_eq!(
            check(&old, &[("f", 2, "int unit = 1;"), old[0], ("f", 9, "\tsum+=a*b;"), old[2]]),
            "->1 +2, 2>3 +2"
        );
        assert_eq!(check(&old, &[old[1], ("f", 6, "a = x[i];"), old[2]]), "1>2 +1");
        assert_eq!(check(&old, &[("g", 8, "sum += a * b;"), ("g", 3, "}"), old[0]]), "->2 +3, 2>1 +1, 3>- -1");
        assert_eq!(check(&old, &[("f", 1, "{"), old[0], ("f", 70, "sum += a * b / c;"), old[2]]), "2>3 +63, ->1 +1");
        assert_eq!(check(&old, &[old[0], ("f", 4, "mac(&total);"), old[2]]), "2>2 -3");
    }

    #[test]
    fn lines_with_one_text_are_told_apart_by_their_order_and_counts() {
        let step = |count| ("f", count, "addi a0, a0, 1");
        assert_eq!(check(&[step(1), step(50)], &[step(1), step(8), step(50)]), "->2 +8");
        assert_eq!(check(&[step(1), ("f", 1, "ret"), step(50)], &[("f", 1, "ret"), step(60)]), "3>2 +10, 1>- -1");
    }
}
