//! Tells the output of builds, tests and tools from work, among the files that no candidate takes.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::host::git::on_disk;
use crate::proof::is_generated;

/// Folders in which nobody writes by hand.
const FOLDERS: &str = ".*cache* *_cache .hypothesis .tox .nox .eggs *.egg-info *.dist-info htmlcov .benchmarks \
    .ipynb_checkpoints .pytype .pyre __pypackages__ .nyc_output .turbo .next .nuxt .output .svelte-kit .angular .astro \
    .docusaurus .vite .vitest .yarn .pnpm-store .npm bower_components playwright-report test-results lcov-report \
    .build DerivedData *.dSYM .dart_tool .bundle vendor/bundle .yardoc .stack-work dist-newstyle _build _site zig-out \
    .terraform CMakeFiles cmake-build-* .deps .libs autom4te.cache blib cover_db .idea .vs .kotlin TestResults obj \
    bin/{Debug,Release} build/{lib,lib.*,bdist.*,temp.*,generated,intermediates,classes,tmp} \
    target/{debug,release,doc,classes,test-classes,generated-*}";
/// A folder that holds one of these was made by a tool, whatever its name.
const MARKS: [&str; 5] = ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "build.ninja", "conda-meta"];
const FILES: &str = "*.{log,pid,tmp,temp,bak,orig,rej,swp,swo,out,cache,lock,tsbuildinfo,map,min.js,min.css} *.log.* \
    *~ *.{o,obj,a,lo,la,so,dylib,dll,exe,pdb,d,gch,rlib,rmeta,pyc,pyo,pyd,class,jar,war,beam,hi,elc,mo,wasm} \
    *.so.* *.{whl,egg,gem,tgz,tar.gz,nupkg} *.{gcda,gcno,gcov,profraw,profdata,prof,pprof,cpuprofile,lcov,trx} \
    .coverage .coverage.* {coverage,cobertura}.{xml,json,txt,html,info} \
    lcov.info {junit,TEST-,nosetests,report,results,test-results}*.xml .*cache .rspec_status .testmondata* .dmypy.json \
    {package-lock,npm-shrinkwrap}.json pnpm-lock.yaml .pnp.* next-env.d.ts _version.py compile_commands.json \
    CMakeCache.txt config.status .DS_Store Thumbs.db .claude/settings.local.json";
/// What an agent's tests leave, and a person may have filled by hand.
const DATABASES: &str = "*.{db,sqlite,sqlite3}{,-journal,-wal,-shm}";
/// Folders in which a log or an object file may be what a test reads.
const FIXTURES: &str =
    "fixture fixtures __fixtures__ testdata test_data test-data golden expected snapshots __snapshots__";
/// Folders that usually hold output, and whose names a folder of sources may have too.
const USUAL_FOLDERS: &str = "build dist out output target tmp temp .tmp log logs cache caches coverage reports site";
/// The extensions of what is written by hand, even in such a folder.
const SOURCES: &str = "py pyi rs go c h cc cpp cxx hpp java kt kts scala groovy cs fs rb php pl pm swift m mm sh bash \
    zsh ps1 ts tsx mts jsx vue svelte scss sql lua ex exs erl hs ml clj dart zig r jl proto tf mk md rst adoc csv tsv \
    yaml yml toml ini ipynb";
const SOURCE_NAMES: [&str; 3] = ["Dockerfile", "Containerfile", "Justfile"];
/// How programs, libraries and core dumps begin: ELF, Mach-O and `ar`.
const COMPILED: [&[u8]; 4] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>\n"];
const OPENING_BYTES: u64 = 512;

/// The files and folders that some gitignore patterns match.
pub struct Patterns(GlobSet);

impl Patterns {
    pub fn new(patterns: &[String]) -> Self {
        let glob = |pattern: &String| {
            let pattern = pattern.trim_end_matches('/').replace('{', "\\{").replace('}', "\\}");
            pattern.strip_prefix('/').map_or_else(|| format!("**/{pattern}"), str::to_owned)
        };
        Self(compile(patterns.iter().map(glob)))
    }

    pub fn names(&self, path: &Path) -> bool {
        self.0.is_match(path)
    }

    /// Whether they name the path, or a folder above it.
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|step| self.names(step))
    }
}

fn anywhere(names: &str) -> GlobSet {
    compile(names.split_whitespace().map(|name| format!("**/{name}")))
}

/// A glob that is not valid matches nothing, so what it meant is taken for work.
fn compile(globs: impl Iterator<Item = String>) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for text in globs {
        let mut glob = GlobBuilder::new(&text);
        if let Ok(glob) = glob.literal_separator(true).backslash_escape(true).empty_alternates(true).build() {
            set.add(glob);
        }
    }
    set.build().unwrap_or_default()
}

/// Whether all that is in a folder below `root` is output.
pub fn is_tool_folder(root: &Path, folder: &Path) -> bool {
    static NAMES: LazyLock<GlobSet> = LazyLock::new(|| anywhere(FOLDERS));
    NAMES.is_match(folder) || MARKS.iter().any(|mark| root.join(folder).join(mark).exists())
}

pub fn has_output_name(path: &Path) -> bool {
    static NAMES: LazyLock<GlobSet> = LazyLock::new(|| anywhere(FILES));
    NAMES.is_match(path)
}

pub fn is_database(path: &Path) -> bool {
    static NAMES: LazyLock<GlobSet> = LazyLock::new(|| anywhere(DATABASES));
    NAMES.is_match(path)
}

pub fn is_among_fixtures(path: &Path) -> bool {
    path.parent().into_iter().flatten().any(|name| FIXTURES.split_whitespace().any(|fixtures| name == fixtures))
}

pub fn is_source(path: &Path) -> bool {
    let is_listed = |extension| SOURCES.split_whitespace().any(|source| extension == source);
    let has_source_name = SOURCE_NAMES.iter().any(|name| path.ends_with(name));
    has_source_name || (path.extension().is_some_and(is_listed) && !path.to_string_lossy().ends_with(".d.ts"))
}

/// The folder such as `build` that it lies in. Below `src`, only `dist` is taken for one.
pub fn usual_folder_of(path: &Path) -> Option<PathBuf> {
    let mut folder = PathBuf::new();
    let mut below_src = false;
    for name in path.parent()? {
        folder.push(name);
        if name == "dist" || (!below_src && USUAL_FOLDERS.split(' ').any(|usual| name == usual)) {
            return Some(folder);
        }
        below_src |= name == "src";
    }
    None
}

/// Whether a file opens as a compiler's or a generator's output does.
pub fn opens_as_output(file: &Path) -> bool {
    let Some(opening) = on_disk::opening(file, OPENING_BYTES) else { return false };
    let text = String::from_utf8_lossy(&opening);
    COMPILED.iter().any(|magic| opening.starts_with(magic)) || is_generated(&text)
}

/// The names of the TypeScript files that a script or a declaration may have been compiled from.
pub fn compiled_from(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = [".d.ts", ".js", ".mjs", ".cjs"].iter().find_map(|ending| name.strip_suffix(ending));
    let Some(stem) = stem else { return Vec::new() };
    ["ts", "tsx", "mts", "cts"].map(|extension| format!("{stem}.{extension}").into()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_glob_is_valid() {
        for names in [FOLDERS, FILES, DATABASES] {
            assert_eq!(anywhere(names).len(), names.split_whitespace().count());
        }
    }
}
