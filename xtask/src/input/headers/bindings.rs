//! Has bindgen translate C headers into Rust, and reads the prototypes of the functions back from that Rust.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::rc::Rc;

use bindgen::callbacks::{DiscoveredItem, DiscoveredItemId, ParseCallbacks, SourceLocation};
use syn::{FnArg, ForeignItem, Item, Pat, ReturnType};

use super::rust_types::{RustTypes, TypeNotes};
use super::{Base, Parameter, Prototype, Type};
use crate::base::text;

pub struct Translation {
    pub prototypes: Vec<Prototype>,
    pub files_read: Vec<PathBuf>,
}

/// What bindgen reports while it reads, and leaves out of its Rust.
#[derive(Debug, Default)]
struct Notes {
    files_read: Vec<PathBuf>,
    /// The file and the line of each function, by the function's name.
    places: HashMap<String, (PathBuf, usize)>,
    types: TypeNotes,
}

#[derive(Debug)]
struct NoteTaker(Rc<RefCell<Notes>>);

impl ParseCallbacks for NoteTaker {
    fn include_file(&self, name: &str) {
        self.0.borrow_mut().files_read.push(name.into());
    }

    fn new_item_found(&self, _: DiscoveredItemId, item: DiscoveredItem, at: Option<&SourceLocation>) {
        let mut notes = self.0.borrow_mut();
        match (item, at) {
            (DiscoveredItem::Function { final_name }, Some(at)) => {
                let file = at.file_name.clone().unwrap_or_default();
                notes.places.insert(final_name, (file.into(), at.line));
            }
            (DiscoveredItem::Struct { original_name: Some(tag), final_name }, _) => {
                notes.types.spellings.insert(final_name, format!("struct {tag}"));
            }
            (DiscoveredItem::Union { original_name: Some(tag), final_name }, _) => {
                notes.types.spellings.insert(final_name, format!("union {tag}"));
            }
            (DiscoveredItem::Enum { final_name }, _) => {
                notes.types.enums.insert(final_name);
            }
            _ => {}
        }
    }
}

/// Gives the prototypes that the C in `code` declares. An error is in clang's words.
pub fn translate(code: &str, clang_args: &[String]) -> Result<Translation, String> {
    let (rust, mut notes) = run_bindgen(code, clang_args)?;
    let file = syn::parse_file(&rust).map_err(|error| error.to_string())?;
    forget_invented_tags(&mut notes);
    let types = RustTypes::new(&file, &notes.types);

    let mut prototypes = Vec::new();
    for item in &file.items {
        let Item::ForeignMod(block) = item else { continue };
        for item in &block.items {
            if let ForeignItem::Fn(function) = item {
                prototypes.push(prototype_of(&function.sig, &types, &notes));
            }
        }
    }
    Ok(Translation { prototypes, files_read: notes.files_read })
}

fn run_bindgen(code: &str, clang_args: &[String]) -> Result<(String, Notes), String> {
    let notes = Rc::new(RefCell::new(Notes::default()));
    let builder = bindgen::builder()
        .header_contents("crosscheck-headers.h", code)
        .clang_args(clang_args)
        .detect_include_paths(false)
        .allowlist_function(".*")
        .generate_inline_functions(true)
        .generate_comments(false)
        .layout_tests(false)
        .formatter(bindgen::Formatter::None)
        .parse_callbacks(Box::new(NoteTaker(notes.clone())));
    // bindgen panics on the few declarations that it cannot translate.
    let outcome = catch_unwind(AssertUnwindSafe(|| builder.generate().map(|bindings| bindings.to_string())));
    match outcome {
        Ok(Ok(rust)) => Ok((rust, notes.take())),
        Ok(Err(error)) => Err(error.to_string()),
        Err(_) => Err("bindgen cannot translate them".to_owned()),
    }
}

/// bindgen reports the name of a typedef as the tag of a struct that has none. A real tag stands in some header.
fn forget_invented_tags(notes: &mut Notes) {
    let mut all_text = String::new();
    for bytes in notes.files_read.iter().flat_map(std::fs::read) {
        all_text += &String::from_utf8_lossy(&bytes);
    }
    notes.types.spellings.retain(|_, spelling| text::find_word(&all_text, spelling).is_some());
}

fn prototype_of(signature: &syn::Signature, types: &RustTypes<'_>, notes: &Notes) -> Prototype {
    let name = signature.ident.to_string();
    let (file, line) = notes.places.get(&name).cloned().unwrap_or_default();
    let mut parameters = Vec::new();
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input
            && let Pat::Ident(pattern) = &*typed.pat
        {
            parameters.push(Parameter { name: name_in_c(pattern.ident.to_string()), ty: types.resolve(&typed.ty) });
        }
    }
    let returns = match &signature.output {
        ReturnType::Type(_, ty) => types.resolve(ty),
        ReturnType::Default => Type::plain(Base::Void),
    };
    Prototype { name, parameters, is_variadic: signature.variadic.is_some(), returns, file, line, is_own: true }
}

/// bindgen appends an underscore to a name that is one of Rust's keywords, such as `in`.
fn name_in_c(name_in_rust: String) -> String {
    match name_in_rust.strip_suffix('_') {
        Some(bare) if !bare.is_empty() && syn::parse_str::<syn::Ident>(bare).is_err() => bare.to_owned(),
        _ => name_in_rust,
    }
}
