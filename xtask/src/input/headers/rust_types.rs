//! Reads C's types back from the Rust that bindgen writes, and resolves their typedefs.

use std::collections::HashMap;

use syn::{Expr, ExprLit, ImplItem, Item, Lit, PointerMutability, ReturnType};

use super::{Base, Field, Layout, Type};
use crate::arch::TypeWidths;
use crate::spec::CType;

/// bindgen cannot translate `__bf16`, so headers are read with a typedef of this name in its place.
pub const BRAIN_FLOAT_STAND_IN: &str = "xc_brain_float";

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
    ("__BindgenFloat16", "_Float16"),
    (BRAIN_FLOAT_STAND_IN, "__bf16"),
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

/// A struct is read with its fields only if it lies within at most this many others.
const MOST_NESTING: usize = 4;

/// The names that bindgen changes besides Rust's keywords.
const RESERVED_BY_BINDGEN: &[&str] = &["alignof", "offsetof", "sizeof", "proc", "pure", "gen", "str", "bool"];

/// What the C has said of its types, and bindgen's Rust no longer shows.
#[derive(Debug, Default)]
pub struct TypeNotes {
    /// How C spells each struct and union that has a tag, such as `struct name`, by its name in Rust.
    pub spellings: HashMap<String, String>,
}

/// A struct or a union as bindgen has written it.
#[derive(Default)]
struct Record<'a> {
    fields: Vec<&'a syn::Field>,
    /// bindgen gives each bit-field a method that reads it.
    bit_fields: Vec<(String, &'a syn::Type)>,
    is_union: bool,
}

/// The types that one translation declares.
pub struct RustTypes<'a> {
    aliases: HashMap<String, &'a syn::Type>,
    records: HashMap<String, Record<'a>>,
    /// The names of each enum's constants.
    enumerators: HashMap<String, Vec<String>>,
    notes: &'a TypeNotes,
    widths: TypeWidths,
}

/// bindgen appends an underscore to a name that means something in Rust, such as `in` or `f32`.
pub fn name_in_c(name_in_rust: &syn::Ident) -> String {
    let name = name_in_rust.to_string();
    let is_reserved = |bare: &str| {
        let is_number = C_NAMES.iter().any(|(rust_name, _)| *rust_name == bare && !bare.starts_with("c_"));
        is_number || RESERVED_BY_BINDGEN.contains(&bare) || syn::parse_str::<syn::Ident>(bare).is_err()
    };
    match name.strip_suffix('_') {
        Some(bare) if !bare.is_empty() && is_reserved(bare) => bare.to_owned(),
        _ => name,
    }
}

fn last_name(ty: &syn::Type) -> Option<String> {
    let syn::Type::Path(path) = ty else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

/// The name and the type of a bit-field, if this item is the method that reads one.
fn bit_field(item: &ImplItem) -> Option<(String, &syn::Type)> {
    let ImplItem::Fn(method) = item else { return None };
    let ReturnType::Type(_, ty) = &method.sig.output else { return None };
    let takes_only_self = method.sig.inputs.len() == 1 && method.sig.receiver().is_some();
    takes_only_self.then(|| (name_in_c(&method.sig.ident), &**ty))
}

impl<'a> RustTypes<'a> {
    pub fn new(file: &'a syn::File, notes: &'a TypeNotes, widths: TypeWidths) -> Self {
        let mut types =
            Self { aliases: HashMap::new(), records: HashMap::new(), enumerators: HashMap::new(), notes, widths };
        for item in &file.items {
            types.add(item);
        }
        types
    }

    fn add(&mut self, item: &'a Item) {
        match item {
            Item::Type(alias) => drop(self.aliases.insert(alias.ident.to_string(), &alias.ty)),
            Item::Struct(declared) => {
                self.records.entry(declared.ident.to_string()).or_default().fields.extend(&declared.fields);
            }
            Item::Union(declared) => {
                let record = self.records.entry(declared.ident.to_string()).or_default();
                record.fields.extend(&declared.fields.named);
                record.is_union = true;
            }
            Item::Impl(block) => {
                if let Some(record) = last_name(&block.self_ty).and_then(|name| self.records.get_mut(&name)) {
                    record.bit_fields.extend(block.items.iter().filter_map(bit_field));
                }
            }
            Item::Const(constant) => {
                if let Some(name) = last_name(&constant.ty) {
                    self.enumerators.entry(name).or_default().push(name_in_c(&constant.ident));
                }
            }
            _ => {}
        }
    }

    pub fn resolve(&self, ty: &syn::Type) -> Type {
        self.resolve_within(ty, &[])
    }

    /// `outer` names the structs among whose fields the type stands.
    fn resolve_within(&self, ty: &syn::Type, outer: &[&str]) -> Type {
        match ty {
            syn::Type::Ptr(pointer) => {
                // A pointer to rows of numbers, as in `float m[3][3]`, counts as a pointer to those numbers.
                let (element, row_len) = self.without_dimensions(&pointer.elem);
                let mut target = self.resolve_within(element, outer);
                if row_len.is_some() {
                    let has_numbers = target.pointers == 0 && target.number().is_some();
                    target =
                        if has_numbers { Type { layout: Layout::Rows, ..target } } else { Type::plain(Base::Other) };
                }
                let is_const = matches!(pointer.mutability, PointerMutability::Const(_));
                Type { pointers: target.pointers + 1, is_const, ..target }
            }
            syn::Type::Never(_) => Type::plain(Base::Void),
            syn::Type::Path(path) => match path.path.segments.last() {
                Some(last) if last.arguments.is_none() => self.resolve_name(last.ident.to_string(), outer),
                _ => Type::plain(Base::Other),
            },
            _ => Type::plain(Base::Other),
        }
    }

    /// The type of an array's elements, and their number in all dimensions. Any other type stays as it is.
    fn without_dimensions<'t>(&'t self, ty: &'t syn::Type) -> (&'t syn::Type, Option<usize>) {
        if let syn::Type::Array(array) = ty
            && let Expr::Lit(ExprLit { lit: Lit::Int(len), .. }) = &array.len
        {
            let (element, inner_len) = self.without_dimensions(&array.elem);
            return (element, Some(len.base10_parse().unwrap_or(0_usize).saturating_mul(inner_len.unwrap_or(1))));
        }
        let behind_typedef = last_name(ty).and_then(|name| self.aliases.get(&name));
        let array = behind_typedef.map(|target| self.without_dimensions(target)).filter(|(_, len)| len.is_some());
        array.unwrap_or((ty, None))
    }

    fn resolve_name(&self, name: String, outer: &[&str]) -> Type {
        if name == "c_void" {
            return Type::plain(Base::Void);
        }
        let known = C_NAMES.iter().find(|(rust_name, _)| *rust_name == name);
        let c_name = known.map_or(name.as_str(), |(_, c_name)| c_name);
        if CType::named(c_name).is_ok() {
            return Type { widths: self.widths, ..Type::plain(Base::Number(c_name.to_owned())) };
        }
        if let Some(target) = self.aliases.get(&name) {
            let mut resolved = self.resolve_within(target, outer);
            if matches!(resolved.base, Base::Named(_)) && resolved.pointers == 0 {
                // Users know a struct by the name of its typedef.
                resolved.base = Base::Named(name);
            } else if let Some(enumerators) = self.enumerators.get(&name) {
                resolved.enumerators = enumerators.as_slice().into();
            }
            return resolved;
        }
        let spelling = self.notes.spellings.get(&name).unwrap_or(&name).clone();
        let mut resolved = Type { origin: name.clone(), widths: self.widths, ..Type::plain(Base::Named(spelling)) };
        if let Some(record) = self.records.get(&name)
            && outer.len() <= MOST_NESTING
            && !outer.contains(&name.as_str())
        {
            resolved.fields = self.fields(record, &[outer, &[&name]].concat()).into();
            resolved.layout = layout(record, &resolved.fields);
        }
        resolved
    }

    /// The fields of a member without a name count as those of its parent, as they do in C.
    fn fields(&self, record: &Record<'_>, outer: &[&str]) -> Vec<Field> {
        let field = |name: String, ty: &syn::Type, is_bit_field: bool| {
            let (element, array_len) = self.without_dimensions(ty);
            let ty = self.resolve_within(element, outer);
            Field { name, ty, array_len, is_bit_field, is_in_union: record.is_union }
        };
        let mut fields = Vec::new();
        for declared in &record.fields {
            let name = declared.ident.as_ref().map(name_in_c).unwrap_or_default();
            let is_invented = ["__bindgen", "_bindgen", "_bitfield_", "_unused", "_address"]
                .iter()
                .any(|start| name.starts_with(start));
            let has_no_size = last_name(&declared.ty).is_some_and(|name| name == "__IncompleteArrayField");
            if name.starts_with("__bindgen_anon") {
                let inner = self.resolve_within(&declared.ty, outer).fields;
                fields.extend(
                    inner.iter().map(|one| Field { is_in_union: one.is_in_union || record.is_union, ..one.clone() }),
                );
            } else if !is_invented && !has_no_size {
                fields.push(field(name, &declared.ty, false));
            }
        }
        fields.extend(record.bit_fields.iter().map(|(name, ty)| field(name.clone(), ty, true)));
        fields
    }
}

fn layout(record: &Record<'_>, fields: &[Field]) -> Layout {
    match (&record.fields[..], fields) {
        // bindgen gives this one field to a struct that is only declared.
        ([only], _) if only.ident.as_ref().is_some_and(|name| name == "_unused") => Layout::Opaque,
        ([_, _], [first, second]) if !record.is_union && record.bit_fields.is_empty() => {
            match (first.number(), second.number()) {
                (Some(first), Some(second)) if first == second => Layout::Pair(first.name.to_owned()),
                _ => Layout::Any,
            }
        }
        _ => Layout::Any,
    }
}
