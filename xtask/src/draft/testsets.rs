//! Renders the drafts of a family's members as the files of their testsets.

use minijinja::context;

use super::describe::describe;
use super::job::{DraftedFunction, Subject};
use super::sheet::{Line, Value};
use crate::base::{Result, text};
use crate::codegen::render;
use crate::scaffold::toml_list;

const UNFUSED: &str = "-ffp-contract=off";

/// What the testset must name itself, because the project's library does not. Paths start at the testset's folder.
#[derive(Clone, Default)]
pub struct Surroundings {
    pub sources: Vec<String>,
    pub include: Vec<String>,
    pub headers: Vec<String>,
}

/// The text of one testset.
pub struct RenderedDraft<'d> {
    pub members: Vec<&'d DraftedFunction>,
    pub text: String,
    /// The same testset, but built without fused multiply-adds, so that its floats round as they do on the host.
    pub unfused: Option<String>,
}

/// Renders as few testsets as can hold the `drafts` of a subject's members.
pub fn render_testsets<'d>(subject: &Subject, drafts: &[&'d DraftedFunction]) -> Result<Vec<RenderedDraft<'d>>> {
    let sheets: Vec<Value> = drafts.iter().map(|draft| describe(&draft.model, &draft.version)).collect();
    let merge = |group: &[usize]| {
        let by_version = Vec::from_iter(group.iter().map(|&at| (drafts[at].version.as_str(), &sheets[at])));
        Value::merge(&by_version)
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in 0..drafts.len() {
        match groups.iter_mut().find(|group| merge(&[group, &[index][..]].concat()).is_some()) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let mut testsets = Vec::new();
    for group in groups {
        let members: Vec<&DraftedFunction> = group.iter().map(|&at| drafts[at]).collect();
        let mut versions: Vec<String> = members.iter().map(|member| member.version.clone()).collect();
        versions.retain(|version| !version.is_empty());
        let head = Head {
            prototype: members[0].model.prototype.to_string(),
            review: review_of(&members),
            function: &subject.family.stem,
            versions,
            surroundings: &subject.surroundings,
            is_unfused: false,
        };
        let sheet = merge(&group).unwrap_or_else(|| sheets[group[0]].clone());
        let text = render_sheet(&head, &sheet)?;
        let unfused = render_sheet(&Head { is_unfused: true, ..head }, &sheet)?;
        // A function of integers may compute in floats too.
        let may_fuse = members.iter().any(|member| !member.has_exact_reference());
        testsets.push(RenderedDraft { members, text, unfused: may_fuse.then_some(unfused) });
    }
    Ok(testsets)
}

/// Each note of some members once, with the versions that it is about unless it is about all.
pub fn review_of(members: &[&DraftedFunction]) -> Vec<String> {
    let mut notes: Vec<(String, Vec<&str>)> = Vec::new();
    for member in members {
        for note in member.review() {
            match notes.iter_mut().find(|(known, _)| *known == note) {
                Some((_, versions)) => versions.push(&member.version),
                None => notes.push((note, vec![&member.version])),
            }
        }
    }
    let with_versions = |(note, versions): (String, Vec<&str>)| {
        if versions.len() == members.len() { note } else { format!("{}: {note}", versions.join(", ")) }
    };
    notes.into_iter().map(with_versions).collect()
}

/// The head of a file: what it is drafted from, and what it tests.
pub struct Head<'a> {
    pub prototype: String,
    pub review: Vec<String>,
    pub function: &'a str,
    pub versions: Vec<String>,
    pub surroundings: &'a Surroundings,
    /// Whether the testset forbids fused multiply-adds.
    pub is_unfused: bool,
}

pub fn render_sheet(head: &Head<'_>, sheet: &Value) -> Result<String> {
    let Surroundings { sources, include, headers } = head.surroundings;
    let mut top = vec![Line::text("function", head.function)];
    for (key, items) in [("versions", &head.versions), ("sources", sources), ("include", include), ("headers", headers)]
    {
        if !items.is_empty() {
            top.push(Line::new(key, Value::Fixed(toml_list(items))));
        }
    }
    if head.is_unfused {
        let flags = Line::new("flags", Value::Fixed(toml_list(&[UNFUSED.to_owned()])));
        top.push(flags.comment("with fused multiply-adds, the results drift away from the host's"));
    }
    let lines_of = |key: &str| sheet.get(key).map_or(&[][..], Value::lines);
    top.extend(lines_of("top").iter().cloned());
    let rendered = |lines: &[Line]| lines.iter().map(Line::render).collect::<String>();
    let context = context! {
        prototype => head.prototype.as_str(),
        review => head.review.iter().map(|note| text::printable(note).replace('\n', " ")).collect::<minijinja::Value>(),
        top => rendered(&top),
        reference => sheet.get("reference").map(Value::to_toml),
        is_exact => sheet.get("reference").is_some_and(|reference| reference.get("exact").is_some()),
        is_on_host => sheet.get("reference").is_some_and(|reference| reference.get("platform").is_some()),
        sweep => rendered(lines_of("sweep")),
        derive => rendered(lines_of("derive")),
        fuzz => rendered(lines_of("fuzz")),
        args => lines_of("args").iter().map(|arg| render_argument(arg.value.lines())).collect::<minijinja::Value>(),
        returns => sheet.get("returns").map(|returns| rendered(returns.lines())),
    };
    render("testset.toml", context)
}

/// The fields and the parameters of a struct get tables of their own, with a line for each.
fn render_argument(lines: &[Line]) -> String {
    let (tables, plain): (Vec<&Line>, Vec<&Line>) =
        lines.iter().partition(|line| ["fields", "params"].contains(&line.key.as_str()));
    let mut rendered: String = plain.into_iter().map(Line::render).collect();
    for table in tables {
        rendered += &format!("[args.{}]\n", table.key);
        rendered.extend(table.value.lines().iter().map(Line::render));
    }
    rendered
}
