//! The list `[[args]]` as a whole, and all that one argument may say of another.

use std::sync::Arc;

use super::args::{Form, Place, WrittenArg};
use super::case::Case;
use crate::base::{Location, Node, Result};
use crate::input::testset::expression::flag_or;
use crate::input::testset::names::Names;
use crate::spec::{Arg, ArgKind, Count};

/// Reads the arguments. `names` comes to know the scalars among them.
pub fn read_all(list: &Node, names: &mut Names) -> Result<Vec<WrittenArg>> {
    for node in list.list()? {
        let table = node.map()?;
        let text = |key: &str| table.get(key).and_then(|node| node.text().ok());
        if let (Some(name), Some("scalar" | "fix_point")) = (text("name"), text("kind"))
            && !names.contains(name)
        {
            names.scalar_args.push(name.to_owned());
        }
    }
    let args = list.each(|node| WrittenArg::read(node.map()?, names))?;
    for (index, arg) in args.iter().enumerate() {
        if args[..index].iter().any(|earlier| earlier.name == arg.name) {
            return Err(arg.at.error(format!("there are two arguments named `{}`", arg.name)));
        }
    }
    for arg in with_fields(&args) {
        buffer_owner(arg, &args)?;
    }
    Ok(args)
}

/// The arguments, and the fields that the testset has named in them.
pub fn with_fields(args: &[WrittenArg]) -> Vec<&WrittenArg> {
    let mut all = Vec::new();
    for arg in args {
        all.push(arg);
        if let Form::Struct(whole) = &arg.form {
            all.extend(with_fields(&whole.fields));
            all.extend(whole.init.iter().flat_map(|init| with_fields(&init.params)));
        }
    }
    all
}

/// Finds the array that an `alias` or a `points_to` at `at` names.
pub fn find_array<'a>(args: &'a [WrittenArg], name: &str, at: &Location) -> Result<&'a WrittenArg> {
    let mut arrays = with_fields(args);
    arrays.retain(|arg| matches!(arg.form, Form::Array(_)));
    if let Some(array) = arrays.iter().find(|arg| *arg.name == *name) {
        return Ok(array);
    }
    let error = at.error(format!("there is no array named `{name}`"));
    Err(error.suggest(name, arrays.iter().map(|arg| &*arg.name)))
}

/// The array at the end of an argument's chain of aliases. Without an alias, that is the argument itself.
fn buffer_owner<'a>(arg: &'a WrittenArg, args: &'a [WrittenArg]) -> Result<&'a WrittenArg> {
    let mut chain = vec![arg];
    while let Form::Array(array) = &chain[chain.len() - 1].form
        && let Some(alias) = &array.alias
    {
        let next = find_array(args, &alias.name, &alias.at)?;
        if chain.iter().any(|earlier| earlier.name == next.name) {
            return Err(arg.at.error(format!("`{}` aliases itself", arg.name)));
        }
        chain.push(next);
    }
    Ok(chain[chain.len() - 1])
}

/// The arguments of one case so far.
#[derive(Default)]
pub struct ArgList<'w> {
    pub args: Vec<Arg>,
    /// The index of each argument that the testset has written, with what it has written.
    written: Vec<(usize, &'w WrittenArg)>,
}

impl<'w> ArgList<'w> {
    /// Resolves the arguments of one case. `function_at` is where the testset names its function.
    pub fn resolve(all: &'w [WrittenArg], case: &Case<'_>, function_at: &Location) -> Result<Vec<Arg>> {
        let mut passed_names = Vec::with_capacity(all.len());
        let mut placed = Vec::with_capacity(all.len());
        for arg in all.iter().filter(|arg| arg.belongs_to(case.variant)) {
            if arg.is_returned() {
                placed.push((arg, Place::Returned));
            } else if flag_or(&arg.in_function, true, case.scope)? {
                placed.push((arg, Place::Parameter(passed_names.len())));
                passed_names.push(&*arg.name);
            } else {
                placed.push((arg, Place::Nowhere));
            }
        }
        case.declared.check_count(&passed_names, function_at)?;
        let mut list = Self::default();
        for (arg, place) in placed {
            arg.resolve(case, place, &mut list)?;
        }
        list.link(all, case)?;
        Ok(list.args)
    }

    /// Adds an argument, and gives its index. The testset has not `written` a field that it does not name.
    pub fn push(&mut self, arg: Arg, written: Option<&'w WrittenArg>) -> usize {
        let index = self.args.len();
        self.args.push(arg);
        self.written.extend(written.map(|written| (index, written)));
        index
    }

    /// Resolves the keys by which an argument names another.
    fn link(&mut self, all: &[WrittenArg], case: &Case<'_>) -> Result<()> {
        for &(index, written) in &self.written {
            let Form::Array(written_array) = &written.form else { continue };
            let alias = match &written_array.alias {
                Some(_) => index_of(&self.args, &buffer_owner(written, all)?.name),
                None => None,
            };
            let len_from = match &written_array.len_from {
                Some(counter) if counter.is("return") => Some(Count::Returned),
                Some(counter) => Some(Count::Output(counter.index_or_suggest(&self.args, &["return"])?)),
                None => None,
            };
            if let ArgKind::Array(array) = &mut self.args[index].kind {
                array.alias = alias;
                array.len_from = len_from;
            }
        }
        for &(index, written) in &self.written {
            let Some(values) = written.values() else { continue };
            if let Some(source) = written.range_args().iter().find(|name| is_dependent(all, name)) {
                let message = format!("this range depends on `{source}`, whose own range depends on an argument");
                return Err(written.at.error(message));
            }
            values.apply(index, &mut self.args, case.scope)?;
        }
        Ok(())
    }
}

fn is_dependent(all: &[WrittenArg], name: &str) -> bool {
    all.iter().any(|arg| *arg.name == *name && !arg.range_args().is_empty())
}

pub fn index_of(args: &[Arg], name: &Arc<str>) -> Option<usize> {
    args.iter().position(|arg| arg.name == *name)
}
