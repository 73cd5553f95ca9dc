//! The shape of `src/`: imports point down through the layers, and no folder has a cycle among what it holds.
//!
//! A name is followed through every re-export to the file that defines it. Unit tests keep to the layers too, but
//! may close a cycle, since they import the module that they test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree, Visibility};

/// Lowest first. Each may import only those before it.
const LAYERS: [&str; 14] = [
    "base", "host", "spec", "engine", "breaker", "remote", "config", "agent", "proof", "store", "factory", "run",
    "features", "ui",
];
/// They stand above every layer.
const ENTRY_POINTS: [&str; 3] = ["lib", "main", "fuzz"];

/// The segments of a path. A module's are those after `crate`.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    /// What each `use` brings in, by the name that it gives.
    imports: BTreeMap<String, Segments>,
    mentions: Vec<Mention>,
}

struct Mention {
    path: Segments,
    /// A re-export and a test are held to the layers alone.
    counts_for_cycles: bool,
}

struct Sources(BTreeMap<Segments, Module>);

impl Sources {
    /// Each file is its path below `src/`, and its text.
    fn parse<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut modules = BTreeMap::new();
        for (path, text) in files {
            let name = path.trim_end_matches(".rs").trim_end_matches("/mod");
            let file = syn::parse_file(text).unwrap_or_else(|error| panic!("{path}: {error}"));
            let mut module = Module::default();
            for item in &file.items {
                module.read(item, name.ends_with("/tests"));
            }
            modules.insert(name.split('/').map(str::to_owned).collect(), module);
        }
        Self(modules)
    }

    /// The module that a path names or that defines its item, and whether it names an item.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<(Segments, bool)> {
        let mut here = from.to_vec();
        for (place, segment) in path.iter().enumerate() {
            let child = [here.as_slice(), std::slice::from_ref(segment)].concat();
            let import = self.0.get(&here).and_then(|module| module.imports.get(segment));
            if segment == "crate" {
                here.clear();
            } else if segment == "super" {
                here.pop();
            } else if segment == "self" {
                continue;
            } else if self.0.contains_key(&child) {
                here = child;
            } else if let Some(import) = import.filter(|import| import[0] != *segment) {
                return self.resolve(&here, &[import.as_slice(), &path[place + 1..]].concat());
            } else {
                // A first segment that is none of those is another crate's, or a local name.
                return (place > 0).then_some((here, true));
            }
        }
        Some((here, false))
    }

    fn upward_imports(&self) -> BTreeSet<String> {
        let layer = |module: &[String]| LAYERS.iter().position(|layer| module.first().is_some_and(|top| top == layer));
        let mut faults = BTreeSet::new();
        for (name, module) in &self.0 {
            let Some(own_layer) = layer(name) else {
                if !ENTRY_POINTS.contains(&name[0].as_str()) {
                    faults.insert(format!("{} is in no layer", name.join("/")));
                }
                continue;
            };
            for mention in &module.mentions {
                if let Some((target, _)) = self.resolve(name, &mention.path)
                    && layer(&target) > Some(own_layer)
                {
                    faults.insert(format!("{} imports {}", name.join("/"), target.join("/")));
                }
            }
        }
        faults
    }

    /// Among the files and folders of one folder, and its own `mod.rs`: what each uses, with one reason.
    fn uses_among_siblings(&self) -> BTreeMap<Segments, BTreeMap<Segments, String>> {
        let mut uses: BTreeMap<Segments, BTreeMap<Segments, String>> = BTreeMap::new();
        for (name, module) in &self.0 {
            for mention in module.mentions.iter().filter(|mention| mention.counts_for_cycles) {
                let Some((target, true)) = self.resolve(name, &mention.path) else { continue };
                if target == *name {
                    continue;
                }
                let shared = name.iter().zip(&target).take_while(|(left, right)| left == right).count();
                let sibling = |module: &[String]| {
                    let own = module.get(shared).map_or("mod", String::as_str);
                    [&module[..shared], &[own.to_owned()]].concat()
                };
                let reason = format!("{} uses {}", name.join("/"), mention.path.join("::"));
                uses.entry(sibling(name)).or_default().entry(sibling(&target)).or_insert(reason);
            }
        }
        uses
    }

    /// Each use that leads back to where it started.
    fn cycles(&self) -> BTreeSet<String> {
        let uses = self.uses_among_siblings();
        let reaches = |start: &Segments, goal: &Segments| {
            let mut seen = BTreeSet::new();
            let mut waiting = vec![start];
            while let Some(next) = waiting.pop() {
                if seen.insert(next) {
                    waiting.extend(uses.get(next).into_iter().flat_map(BTreeMap::keys));
                }
            }
            seen.contains(goal)
        };
        let mut faults = BTreeSet::new();
        for (user, used) in &uses {
            for (target, reason) in used {
                if reaches(target, user) {
                    faults.insert(reason.clone());
                }
            }
        }
        faults
    }
}

impl Module {
    fn read(&mut self, item: &Item, in_test: bool) {
        let tokens = item.to_token_stream();
        let in_test = in_test || tokens.to_string().contains("# [cfg (test)] mod ");
        match item {
            Item::Use(import) => {
                let is_private = matches!(import.vis, Visibility::Inherited);
                self.read_use(&import.tree, Vec::new(), is_private && !in_test);
            }
            _ => {
                let is_inline_module = matches!(item, Item::Mod(_));
                for mut path in paths_in(tokens) {
                    if is_inline_module && path[0] == "super" {
                        path[0] = "self".to_owned();
                    }
                    self.mentions.push(Mention { path, counts_for_cycles: !in_test });
                }
            }
        }
    }

    fn read_use(&mut self, tree: &UseTree, mut path: Segments, counts_for_cycles: bool) {
        match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.read_use(&step.tree, path, counts_for_cycles);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.read_use(tree, path.clone(), counts_for_cycles);
                }
                return;
            }
            UseTree::Glob(_) => path.push("*".to_owned()),
            UseTree::Name(name) => {
                if name.ident != "self" {
                    path.push(name.ident.to_string());
                }
                self.imports.insert(path[path.len() - 1].clone(), path.clone());
            }
            UseTree::Rename(renamed) => {
                path.push(renamed.ident.to_string());
                self.imports.insert(renamed.rename.to_string(), path.clone());
            }
        }
        self.mentions.push(Mention { path, counts_for_cycles });
    }
}

/// Each `a::b`, in macros too. For `a::{b, c}`, both of its paths.
fn paths_in(tokens: TokenStream) -> Vec<Segments> {
    let mut paths = Vec::new();
    let mut current = Segments::new();
    let mut colons = 0;
    for token in tokens {
        match token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => {
                colons += 1;
                continue;
            }
            TokenTree::Ident(name) if colons == 2 => current.push(name.to_string()),
            TokenTree::Ident(name) => paths.push(std::mem::replace(&mut current, vec![name.to_string()])),
            TokenTree::Group(group) if colons == 2 => {
                for name in group.stream().into_iter().filter(|token| matches!(token, TokenTree::Ident(_))) {
                    paths.push([current.as_slice(), &[name.to_string()]].concat());
                }
            }
            TokenTree::Group(group) => paths.extend(paths_in(group.stream())),
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
        colons = 0;
    }
    paths.push(current);
    paths.retain(|path| path.len() > 1);
    paths
}

fn own_sources() -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            files.push((name, std::fs::read_to_string(&path).unwrap()));
        }
    }
    let sources = Sources::parse(files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
    for layer in LAYERS {
        assert!(sources.0.contains_key(&vec![layer.to_owned()]), "src/{layer} is missing");
    }
    sources
}

fn lines(faults: BTreeSet<String>) -> String {
    Vec::from_iter(faults).join("\n")
}

#[test]
fn no_import_points_up() {
    let faults = lines(own_sources().upward_imports());
    assert!(faults.is_empty(), "move what is imported down, or its user up:\n{faults}");
}

#[test]
fn no_folder_has_a_cycle() {
    let faults = lines(own_sources().cycles());
    assert!(faults.is_empty(), "these uses go round in a circle:\n{faults}");
}

#[test]
fn an_import_that_points_up_is_found_however_it_is_spelt() {
    for text in [
        "use crate::ui::Page;",
        "pub use crate::{base::own::Own, ui::Page as Other};",
        "use super::ui::*;",
        "fn f() { use crate::{ui}; }",
        "fn f() { println!(\"{}\", crate::ui::Page); }",
        "#[cfg(test)] mod tests { use crate::ui::Page; }",
    ] {
        let sources =
            Sources::parse([("base/mod.rs", text), ("base/own.rs", ""), ("ui/mod.rs", "use crate::base::own::Own;")]);
        assert_eq!(lines(sources.upward_imports()), "base imports ui", "{text}");
    }
    assert_eq!(lines(Sources::parse([("stray.rs", "")]).upward_imports()), "stray is in no layer");
}

#[test]
fn a_cycle_is_found_through_a_re_export_and_between_folders() {
    let cycles_with = |second: &str| {
        let sources = Sources::parse([
            ("run/mod.rs", "mod first; mod second; pub use first::First; pub use second::inner::Second;"),
            ("run/first.rs", "use super::Second;"),
            ("run/second/mod.rs", "pub mod inner;"),
            ("run/second/inner.rs", second),
        ]);
        lines(sources.cycles())
    };
    assert_eq!(cycles_with("pub struct Second;"), "");
    assert_eq!(
        cycles_with("use crate::run; fn f() -> run::First {}"),
        "run/first uses super::Second\nrun/second/inner uses run::First"
    );
}
