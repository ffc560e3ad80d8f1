//! The keys of a drafted testset as a tree. The sheets of several versions merge into one where expressions can tell
//! the versions apart.

use super::family::condition_among;
use crate::base::text;
use crate::scaffold::quoted;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// TOML that must be the same in all versions.
    Fixed(String),
    /// An expression, which may be a plain number or a boolean.
    Expression(String),
    /// A text that may hold `{{ … }}`.
    Template(String),
    /// The values of a sweep that does no harm with more values.
    Sizes(Vec<i64>),
    List(Vec<Value>),
    Table(Vec<Line>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    pub key: String,
    pub value: Value,
    pub comment: String,
    /// Whether a version may lack the line, because the testset's own rules leave it out of that version.
    pub is_optional: bool,
}

impl Line {
    pub fn new(key: &str, value: Value) -> Self {
        Self { key: key.to_owned(), value, comment: String::new(), is_optional: false }
    }

    /// A line whose value is a string.
    pub fn text(key: &str, text: &str) -> Self {
        Self::new(key, Value::Fixed(quoted(text)))
    }

    pub fn expression(key: &str, expression: impl ToString) -> Self {
        Self::new(key, Value::Expression(expression.to_string()))
    }

    pub fn comment(self, comment: &str) -> Self {
        Self { comment: comment.to_owned(), ..self }
    }

    pub fn optional(self, is_optional: bool) -> Self {
        Self { is_optional, ..self }
    }

    fn to_toml(&self) -> String {
        format!("{} = {}", toml_edit::Key::new(&self.key), self.value.to_toml())
    }

    /// The line in a file, with its comment and its line break.
    pub fn render(&self) -> String {
        let comment = if self.comment.is_empty() { String::new() } else { format!("  # {}", self.comment) };
        format!("{}{comment}\n", self.to_toml())
    }
}

impl Value {
    pub fn lines(&self) -> &[Line] {
        if let Self::Table(lines) = self { lines } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.lines().iter().find(|line| line.key == key).map(|line| &line.value)
    }

    pub fn to_toml(&self) -> String {
        match self {
            Self::Fixed(toml) => toml.clone(),
            Self::Expression(code) if is_literal(code) => code.clone(),
            Self::Expression(text) | Self::Template(text) => quoted(text),
            Self::Sizes(values) => format!("[{}]", text::join(values, ", ")),
            Self::List(items) => format!("[{}]", text::join(items.iter().map(Self::to_toml), ", ")),
            Self::Table(lines) if lines.is_empty() => "{}".to_owned(),
            Self::Table(lines) => format!("{{ {} }}", text::join(lines.iter().map(Line::to_toml), ", ")),
        }
    }

    /// Gives one value that means to each version what its own value means, if there is such a value.
    pub fn merge(by_version: &[(&str, &Self)]) -> Option<Self> {
        let (_, first) = by_version[0];
        if by_version.iter().all(|(_, value)| *value == first) {
            return Some(first.clone());
        }
        if by_version.iter().any(|(_, value)| std::mem::discriminant(*value) != std::mem::discriminant(first)) {
            return None;
        }
        match first {
            Self::Fixed(_) => None,
            Self::Expression(_) => Some(Self::Expression(conditional(by_version, str::to_owned))),
            Self::Template(_) if by_version.iter().any(|(_, value)| value.code().contains('{')) => None,
            Self::Template(_) => {
                Some(Self::Template(format!("{{{{ {} }}}}", conditional(by_version, |text| format!("'{text}'")))))
            }
            Self::Sizes(_) => {
                let mut all: Vec<i64> = by_version.iter().flat_map(|(_, value)| value.sizes()).copied().collect();
                all.sort_unstable();
                all.dedup();
                Some(Self::Sizes(all))
            }
            Self::List(items) => {
                (0..items.len()).map(|index| merge_items(by_version, index)).collect::<Option<_>>().map(Self::List)
            }
            Self::Table(_) => merge_tables(by_version).map(Self::Table),
        }
    }

    fn code(&self) -> &str {
        if let Self::Expression(code) | Self::Template(code) = self { code } else { "" }
    }

    fn sizes(&self) -> &[i64] {
        if let Self::Sizes(values) = self { values } else { &[] }
    }
}

fn is_literal(code: &str) -> bool {
    let is_number = code.parse::<i64>().is_ok() || (code.contains(['.', 'e']) && code.parse::<f64>().is_ok());
    is_number || code == "true" || code == "false"
}

/// An expression that gives each version its own code, as in `1e-4 if float else 0`.
fn conditional(by_version: &[(&str, &Value)], spell: impl Fn(&str) -> String) -> String {
    let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
    for (version, value) in by_version {
        match groups.iter_mut().find(|(code, _)| *code == value.code()) {
            Some((_, versions)) => versions.push(version),
            None => groups.push((value.code(), vec![version])),
        }
    }
    let mut left: Vec<&str> = by_version.iter().map(|(version, _)| *version).collect();
    groups.sort_by_key(|(_, versions)| condition_among(versions, &left).map(|condition| condition.len()));
    let mut expression = String::new();
    for (code, versions) in groups {
        let code = if code.contains(" if ") { format!("({code})") } else { spell(code) };
        match condition_among(&versions, &left) {
            Some(condition) => expression += &format!("{code} if {condition} else "),
            None => expression += &code,
        }
        left.retain(|version| !versions.contains(version));
    }
    expression
}

fn merge_items(by_version: &[(&str, &Value)], index: usize) -> Option<Value> {
    let item = |list: &'_ Value| if let Value::List(items) = list { items.get(index).cloned() } else { None };
    let items: Vec<(&str, Value)> =
        by_version.iter().map(|(version, list)| Some((*version, item(list)?))).collect::<Option<_>>()?;
    Value::merge(&Vec::from_iter(items.iter().map(|(version, item)| (*version, item))))
}

/// What a key means to a version that leaves it out, where that can be written.
fn default_of(key: &str, version: &str) -> Option<Value> {
    Some(match key {
        "tolerance" => Value::Table(Vec::new()),
        "abs" | "rel" => Value::Expression("0".to_owned()),
        "saturate" => Value::Expression("false".to_owned()),
        "shift" => Value::Template("sum".to_owned()),
        "rounding" => Value::Template("floor".to_owned()),
        "standard" => Value::Template(if version.ends_with("parallel") { "any_order" } else { "normal" }.to_owned()),
        _ => return None,
    })
}

/// A line that only some versions have follows the line that it follows in those.
fn merge_tables(by_version: &[(&str, &Value)]) -> Option<Vec<Line>> {
    let mut merged: Vec<Line> = Vec::new();
    // The longest tables go first, since they tell the order of the lines that only some versions have.
    let mut tables: Vec<&Value> = by_version.iter().map(|(_, table)| *table).collect();
    tables.sort_by_key(|table| std::cmp::Reverse(table.lines().len()));
    for table in tables {
        let mut next = 0;
        for line in table.lines() {
            match merged.iter().position(|known| known.key == line.key) {
                Some(position) if position < next => return None,
                Some(position) => next = position,
                None => merged.insert(next, line.clone()),
            }
            next += 1;
        }
    }
    for line in &mut merged {
        let mut values = Vec::new();
        for (version, table) in by_version {
            match table.get(&line.key).cloned() {
                Some(value) => values.push((*version, value)),
                None if line.is_optional => {}
                None => values.push((*version, default_of(&line.key, version)?)),
            }
        }
        line.value = Value::merge(&Vec::from_iter(values.iter().map(|(version, value)| (*version, value))))?;
    }
    Some(merged)
}
