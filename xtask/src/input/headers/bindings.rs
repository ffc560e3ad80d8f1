//! Has bindgen translate C headers into Rust, and reads the prototypes of the functions back from that Rust.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::rc::Rc;

use bindgen::callbacks::{DiscoveredItem, DiscoveredItemId, EnumVariantValue, IntKind, ParseCallbacks, SourceLocation};
use syn::{FnArg, ForeignItem, Item, Pat, ReturnType};

use super::rust_types::{BRAIN_FLOAT_STAND_IN, RustTypes, TypeNotes, name_in_c};
use super::{Base, Constants, Parameter, Prototype, Type};
use crate::arch::TypeWidths;
use crate::base::text;

pub struct Translation {
    pub prototypes: Vec<Prototype>,
    pub constants: Constants,
    pub files_read: Vec<PathBuf>,
}

/// What bindgen reports while it reads, and leaves out of its Rust.
#[derive(Debug, Default)]
struct Notes {
    files_read: Vec<PathBuf>,
    /// The file and the line of each function, by the function's name.
    places: HashMap<String, (PathBuf, usize)>,
    types: TypeNotes,
    constants: Constants,
}

#[derive(Debug)]
struct NoteTaker(Rc<RefCell<Notes>>);

impl ParseCallbacks for NoteTaker {
    fn include_file(&self, name: &str) {
        self.0.borrow_mut().files_read.push(name.into());
    }

    fn int_macro(&self, name: &str, value: i64) -> Option<IntKind> {
        self.0.borrow_mut().constants.insert(name.to_owned(), value);
        None
    }

    fn enum_variant_name(&self, _: Option<&str>, name: &str, value: EnumVariantValue) -> Option<String> {
        let value = match value {
            EnumVariantValue::Boolean(boolean) => boolean.into(),
            EnumVariantValue::Signed(signed) => signed,
            EnumVariantValue::Unsigned(unsigned) => unsigned as i64,
        };
        self.0.borrow_mut().constants.insert(name.to_owned(), value);
        None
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
            _ => {}
        }
    }
}

/// Gives the prototypes that the C in `code` declares. An error is in clang's words.
pub fn translate(code: &str, clang_args: &[String], widths: TypeWidths) -> Result<Translation, String> {
    let stand_in = format!("typedef unsigned short {BRAIN_FLOAT_STAND_IN};\n#define __bf16 {BRAIN_FLOAT_STAND_IN}\n");
    let (rust, mut notes) = run_bindgen(&(stand_in + code), clang_args)?;
    let file = syn::parse_file(&rust).map_err(|error| error.to_string())?;
    forget_invented_tags(&mut notes);
    let types = RustTypes::new(&file, &notes.types, widths);

    let mut prototypes = Vec::new();
    for item in &file.items {
        let Item::ForeignMod(block) = item else { continue };
        for item in &block.items {
            if let ForeignItem::Fn(function) = item {
                prototypes.push(prototype_of(&function.sig, &types, &notes));
            }
        }
    }
    // The names that C reserves for the compiler and its library would only crowd the cache.
    notes.constants.retain(|name, _| !name.starts_with('_'));
    Ok(Translation { prototypes, constants: notes.constants, files_read: notes.files_read })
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
        .prepend_enum_name(false)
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

/// bindgen reports the name of a typedef as the tag of a struct that has none. A real tag stands in the code of some
/// header. A comment may have `@struct NAME` for any struct.
fn forget_invented_tags(notes: &mut Notes) {
    let mut all_text = String::new();
    for bytes in notes.files_read.iter().flat_map(std::fs::read) {
        all_text += &text::without_c_comments(&String::from_utf8_lossy(&bytes));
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
            parameters.push(Parameter { name: name_in_c(&pattern.ident), ty: types.resolve(&typed.ty) });
        }
    }
    let returns = match &signature.output {
        ReturnType::Type(_, ty) => types.resolve(ty),
        ReturnType::Default => Type::plain(Base::Void),
    };
    Prototype { name, parameters, is_variadic: signature.variadic.is_some(), returns, file, line, is_own: true }
}
