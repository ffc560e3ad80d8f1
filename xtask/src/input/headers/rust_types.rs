//! Reads C's types back from the Rust that bindgen writes, and resolves their typedefs.

use std::collections::{HashMap, HashSet};

use syn::{Item, PointerMutability};

use super::{Base, Layout, Type};
use crate::spec::CType;

/// The name that bindgen gives each of C's numbers, and the name in C.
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

/// What the C has said of its types, and bindgen's Rust no longer shows.
#[derive(Debug, Default)]
pub struct TypeNotes {
    /// How C spells each struct and union that has a tag, such as `struct name`, by its name in Rust.
    pub spellings: HashMap<String, String>,
    pub enums: HashSet<String>,
}

/// The types that one translation declares.
pub struct RustTypes<'a> {
    aliases: HashMap<String, &'a syn::Type>,
    structs: HashMap<String, &'a syn::Fields>,
    notes: &'a TypeNotes,
}

/// Whether a struct's fields are looked at. The fields of a field are not, since a struct may lead back to itself.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    WithFields,
    WithoutFields,
}

impl<'a> RustTypes<'a> {
    pub fn new(file: &'a syn::File, notes: &'a TypeNotes) -> Self {
        let mut aliases = HashMap::new();
        let mut structs = HashMap::new();
        for item in &file.items {
            if let Item::Type(alias) = item {
                aliases.insert(alias.ident.to_string(), &*alias.ty);
            } else if let Item::Struct(declared) = item {
                structs.insert(declared.ident.to_string(), &declared.fields);
            }
        }
        Self { aliases, structs, notes }
    }

    pub fn resolve(&self, ty: &syn::Type) -> Type {
        self.resolve_to(ty, Depth::WithFields)
    }

    fn resolve_to(&self, ty: &syn::Type, depth: Depth) -> Type {
        match ty {
            syn::Type::Ptr(pointer) => {
                let target = self.resolve_to(&pointer.elem, depth);
                let is_const = matches!(pointer.mutability, PointerMutability::Const(_));
                Type { pointers: target.pointers + 1, is_const, ..target }
            }
            syn::Type::Never(_) => Type::plain(Base::Void),
            syn::Type::Path(path) => match path.path.segments.last() {
                Some(last) if last.arguments.is_none() => self.resolve_name(last.ident.to_string(), depth),
                _ => Type::plain(Base::Other),
            },
            _ => Type::plain(Base::Other),
        }
    }

    fn resolve_name(&self, name: String, depth: Depth) -> Type {
        if name == "c_void" {
            return Type::plain(Base::Void);
        }
        let known = C_NAMES.iter().find(|(rust_name, _)| *rust_name == name);
        let c_name = known.map_or(name.as_str(), |(_, c_name)| c_name);
        if CType::named(c_name).is_ok() {
            return Type::plain(Base::Number(c_name.to_owned()));
        }
        if let Some(target) = self.aliases.get(&name) {
            let mut resolved = self.resolve_to(target, depth);
            if matches!(resolved.base, Base::Named(_)) && resolved.pointers == 0 {
                // Users know a struct by the name of its typedef.
                resolved.base = Base::Named(name);
            } else {
                resolved.is_enum |= self.notes.enums.contains(&name);
            }
            return resolved;
        }
        let layout = match self.structs.get(&name) {
            Some(fields) if depth == Depth::WithFields => self.layout(fields),
            _ => Layout::Any,
        };
        let spelling = self.notes.spellings.get(&name).cloned().unwrap_or(name);
        Type { layout, ..Type::plain(Base::Named(spelling)) }
    }

    fn layout(&self, fields: &syn::Fields) -> Layout {
        let fields: Vec<&syn::Field> = fields.iter().collect();
        match fields[..] {
            // bindgen gives this one field to a struct that is only declared.
            [only] if only.ident.as_ref().is_some_and(|name| name == "_unused") => Layout::Opaque,
            [first, second] => match (self.number_name(&first.ty), self.number_name(&second.ty)) {
                (Some(first), Some(second)) if first == second => Layout::Pair(first),
                _ => Layout::Any,
            },
            _ => Layout::Any,
        }
    }

    /// The name of a field's type, if the field is a number.
    fn number_name(&self, ty: &syn::Type) -> Option<String> {
        match self.resolve_to(ty, Depth::WithoutFields) {
            Type { base: Base::Number(name), pointers: 0, .. } => Some(name),
            _ => None,
        }
    }
}
