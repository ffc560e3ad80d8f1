//! Runs bindgen, and reads C's types back from the Rust that it writes.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use bindgen::callbacks::{DiscoveredItem, DiscoveredItemId, ParseCallbacks, SourceLocation};
use syn::{FnArg, ForeignItem, Item, Pat, PointerMutability, ReturnType};

use super::{Base, Layout, Parameter, Prototype, Type};
use crate::spec::CType;

const C_NAMES: &[(&str, &str)] = &[
    ("i8", "int8_t"),
    ("u8", "uint8_t"),
    ("i16", "int16_t"),
    ("u16", "uint16_t"),
    ("i32", "int32_t"),
    ("u32", "uint32_t"),
    ("i64", "int64_t"),
    ("u64", "uint64_t"),
    ("f32", "float"),
    ("f64", "double"),
    ("usize", "size_t"),
    ("isize", "ptrdiff_t"),
    ("c_char", "char"),
    ("c_schar", "signed char"),
    ("c_uchar", "unsigned char"),
    ("c_short", "short"),
    ("c_ushort", "unsigned short"),
    ("c_int", "int"),
    ("c_uint", "unsigned"),
    ("c_long", "long"),
    ("c_ulong", "unsigned long"),
    ("c_longlong", "long long"),
    ("c_ulonglong", "unsigned long long"),
];

/// What bindgen's output no longer shows.
#[derive(Debug, Default)]
struct Seen {
    files: Vec<PathBuf>,
    places: HashMap<String, (PathBuf, usize)>,
    /// `struct name`, by `name`.
    tags: HashMap<String, String>,
    enums: HashSet<String>,
}

#[derive(Debug)]
struct Observer(Rc<RefCell<Seen>>);

impl ParseCallbacks for Observer {
    fn include_file(&self, name: &str) {
        self.0.borrow_mut().files.push(name.into());
    }

    fn new_item_found(&self, _: DiscoveredItemId, item: DiscoveredItem, at: Option<&SourceLocation>) {
        let mut seen = self.0.borrow_mut();
        match (item, at) {
            (DiscoveredItem::Function { final_name }, Some(at)) => {
                seen.places.insert(final_name, (at.file_name.clone().unwrap_or_default().into(), at.line));
            }
            (DiscoveredItem::Struct { original_name: Some(tag), final_name }, _) => {
                seen.tags.insert(final_name, format!("struct {tag}"));
            }
            (DiscoveredItem::Union { original_name: Some(tag), final_name }, _) => {
                seen.tags.insert(final_name, format!("union {tag}"));
            }
            (DiscoveredItem::Enum { final_name }, _) => drop(seen.enums.insert(final_name)),
            _ => {}
        }
    }
}

struct Types<'a> {
    aliases: &'a HashMap<String, &'a syn::Type>,
    structs: &'a HashMap<String, &'a syn::Fields>,
    seen: &'a Seen,
}

impl Types<'_> {
    fn resolve(&self, ty: &syn::Type) -> Type {
        let plain = Type::plain;
        let name = match ty {
            syn::Type::Ptr(pointer) => {
                let inner = self.resolve(&pointer.elem);
                let is_const = matches!(pointer.mutability, PointerMutability::Const(_));
                return Type { pointers: inner.pointers + 1, is_const, ..inner };
            }
            syn::Type::Never(_) => return plain(Base::Void),
            syn::Type::Path(path) => match path.path.segments.last().filter(|last| last.arguments.is_none()) {
                Some(last) => last.ident.to_string(),
                None => return plain(Base::Other),
            },
            _ => return plain(Base::Other),
        };
        let in_c = C_NAMES.iter().find(|(in_rust, _)| *in_rust == name).map_or(name.as_str(), |(_, in_c)| in_c);
        match self.aliases.get(&name) {
            _ if name == "c_void" => plain(Base::Void),
            _ if CType::named(in_c).is_ok() => plain(Base::Number(in_c.to_owned())),
            Some(target) => match self.resolve(target) {
                named @ Type { base: Base::Named(_), pointers: 0, .. } => Type { base: Base::Named(name), ..named },
                resolved => Type { is_enum: resolved.is_enum || self.seen.enums.contains(&name), ..resolved },
            },
            None => Type {
                layout: self.structs.get(&name).map_or(Layout::Any, |fields| self.layout(fields)),
                ..plain(Base::Named(self.seen.tags.get(&name).cloned().unwrap_or(name)))
            },
        }
    }

    fn layout(&self, fields: &syn::Fields) -> Layout {
        match fields.iter().collect::<Vec<_>>()[..] {
            [only] if only.ident.as_ref().is_some_and(|name| name == "_unused") => Layout::Opaque,
            [first, second] => match (self.number(&first.ty), self.number(&second.ty)) {
                (Some(first), Some(second)) if first == second => Layout::Pair(first),
                _ => Layout::Any,
            },
            _ => Layout::Any,
        }
    }

    fn number(&self, ty: &syn::Type) -> Option<String> {
        // Without the structs, since one may lead back to itself.
        match (Types { aliases: self.aliases, structs: &HashMap::new(), seen: self.seen }).resolve(ty) {
            Type { base: Base::Number(name), pointers: 0, .. } => Some(name),
            _ => None,
        }
    }

    fn prototype(&self, signature: &syn::Signature, (file, line): (PathBuf, usize)) -> Prototype {
        let parameter = |input: &FnArg| {
            let FnArg::Typed(typed) = input else { return None };
            let Pat::Ident(name) = &*typed.pat else { return None };
            // bindgen appends an underscore to Rust's keywords, such as `in`.
            let name = name.ident.to_string();
            let keyword = name.strip_suffix('_').filter(|bare| syn::parse_str::<syn::Ident>(bare).is_err());
            let name = keyword.filter(|bare| !bare.is_empty()).unwrap_or(&name).to_owned();
            Some(Parameter { name, ty: self.resolve(&typed.ty) })
        };
        Prototype {
            name: signature.ident.to_string(),
            parameters: signature.inputs.iter().filter_map(parameter).collect(),
            is_variadic: signature.variadic.is_some(),
            returns: match &signature.output {
                ReturnType::Type(_, ty) => self.resolve(ty),
                ReturnType::Default => Type::plain(Base::Void),
            },
            file,
            line,
            is_own: true,
        }
    }
}

/// Also gives the files that were read. An error is in clang's words.
pub fn parse(code: &str, clang_args: &[String]) -> Result<(Vec<Prototype>, Vec<PathBuf>), String> {
    let seen = Rc::new(RefCell::new(Seen::default()));
    let generate = || {
        bindgen::builder()
            .header_contents("crosscheck-headers.h", code)
            .clang_args(clang_args)
            .detect_include_paths(false)
            .allowlist_function(".*")
            .generate_inline_functions(true)
            .generate_comments(false)
            .layout_tests(false)
            .formatter(bindgen::Formatter::None)
            .parse_callbacks(Box::new(Observer(seen.clone())))
            .generate()
            .map(|bindings| bindings.to_string())
    };
    // bindgen panics on the few declarations that it cannot translate.
    let generated = std::panic::catch_unwind(std::panic::AssertUnwindSafe(generate));
    let rust = generated.map_err(|_| "bindgen cannot translate them")?.map_err(|error| error.to_string())?;
    let (file, mut seen) = (syn::parse_file(&rust).map_err(|error| error.to_string())?, seen.take());

    // bindgen gives a struct without a tag the name of its typedef, as if that were one.
    let texts = seen.files.iter().flat_map(std::fs::read).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let texts: String = texts.collect();
    seen.tags.retain(|_, spelled| crate::base::text::find_word(&texts, spelled).is_some());
    let aliases = file.items.iter().filter_map(|item| match item {
        Item::Type(alias) => Some((alias.ident.to_string(), &*alias.ty)),
        _ => None,
    });
    let structs = file.items.iter().filter_map(|item| match item {
        Item::Struct(found) => Some((found.ident.to_string(), &found.fields)),
        _ => None,
    });
    let types = Types { aliases: &aliases.collect(), structs: &structs.collect(), seen: &seen };
    let mut prototypes = Vec::new();
    for item in &file.items {
        let Item::ForeignMod(block) = item else { continue };
        for item in &block.items {
            let ForeignItem::Fn(function) = item else { continue };
            let place = seen.places.get(&function.sig.ident.to_string()).cloned().unwrap_or_default();
            prototypes.push(types.prototype(&function.sig, place));
        }
    }
    Ok((prototypes, seen.files))
}
