//! Where each package manager keeps what a lockfile names. A layout that is not known here costs only a download.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use base64::prelude::*;
use serde_json::Value;

use crate::host::{env, fs};
use crate::proof::language::facts::Cached;
use crate::proof::language::manifest::Format;

pub const PNPM_HOME: &str = ".local/share/pnpm";
pub const YARN_1_CACHE: &str = ".cache/yarn";

pub fn of_lockfile(name: &str, text: &str) -> Vec<Cached> {
    match name {
        "pnpm-lock.yaml" => of_pnpm(text),
        "yarn.lock" if text.contains("__metadata:") => of_modern_yarn(text),
        "yarn.lock" => of_yarn_1(text),
        "bun.lock" => of_bun(text),
        _ => of_npm(text),
    }
}

/// Each `sha512-…` in a text, in hexadecimal.
fn digests_in(text: &str) -> impl Iterator<Item = String> {
    text.split("sha512-").skip(1).filter_map(|rest| {
        let digest = BASE64_STANDARD.decode(rest.split_inclusive("==").next()?).ok()?;
        (digest.len() == 64).then(|| hex::encode(digest))
    })
}

/// An archive is stored under the digest that the lockfile gives.
fn of_npm(lockfile: &str) -> Vec<Cached> {
    let archive =
        |digest: String| format!("_cacache/content-v2/sha512/{}/{}/{}", &digest[..2], &digest[2..4], &digest[4..]);
    Cached::among(env::folder("npm_config_cache", ".npm"), ".npm", digests_in(lockfile).map(archive))
}

/// pnpm 10 keeps a list of each archive's files under the archive's digest, and each file under its own.
fn of_pnpm(lockfile: &str) -> Vec<Cached> {
    let homes = [
        env::var("PNPM_HOME").map(PathBuf::from),
        env::folder("XDG_DATA_HOME", ".local/share").map(|data| data.join("pnpm")),
        env::home().map(|home| home.join("Library/pnpm")),
    ];
    let Some(store) = first_folder(homes.map(|home| Some(home?.join("store/v10")))) else { return Vec::new() };
    let wanted: HashSet<String> = digests_in(lockfile).map(|digest| digest[..64].to_owned()).collect();
    let mut paths = BTreeSet::new();
    for start in BTreeSet::from_iter(wanted.iter().map(|digest| &digest[..2])) {
        for name in fs::names_in(&store.join("index").join(start)) {
            if !name.split_once('-').is_some_and(|(rest, _)| wanted.contains(&format!("{start}{rest}"))) {
                continue;
            }
            let list = format!("index/{start}/{name}");
            for digest in fs::read_nofollow(&store, &list, 64 * fs::MIB).iter().flat_map(|text| digests_in(text)) {
                let file = format!("files/{}/{}", &digest[..2], &digest[2..]);
                paths.extend([format!("{file}-exec"), file]);
            }
            paths.insert(list);
        }
    }
    Cached::among(Some(store), &format!("{PNPM_HOME}/store/v10"), paths)
}

/// A package's folder is named `npm-NAME-VERSION-SHA1-integrity`, and its address in the lockfile ends in `#SHA1`.
fn of_yarn_1(lockfile: &str) -> Vec<Cached> {
    let caches = [
        env::var("YARN_CACHE_FOLDER").map(PathBuf::from),
        env::folder("XDG_CACHE_HOME", ".cache").map(|caches| caches.join("yarn")),
        env::home().map(|home| home.join("Library/Caches/Yarn")),
        // Where root's is.
        Some("/usr/local/share/.cache/yarn".into()),
    ];
    let wanted: HashSet<&str> = lockfile.lines().filter_map(|line| line.rsplit_once('#')?.1.get(..40)).collect();
    let is_wanted = |name: &str| name.rsplit('-').take(2).any(|part| wanted.contains(part));
    named_in(first_folder(caches.map(|cache| Some(cache?.join("v6")))), &format!("{YARN_1_CACHE}/v6"), is_wanted)
}

/// The archive of `@scope/name@npm:1.0.0` is named `@scope-name-npm-1.0.0-HASH-KEY.zip`.
fn of_modern_yarn(lockfile: &str) -> Vec<Cached> {
    let resolutions = lockfile.lines().filter_map(|line| line.trim().strip_prefix("resolution: \"")?.strip_suffix('"'));
    let wanted: HashSet<String> =
        resolutions.map(|resolution| resolution.replace("@npm:", "-npm-").replace('/', "-")).collect();
    let is_wanted = |name: &str| name.rsplitn(3, '-').last().is_some_and(|package| wanted.contains(package));
    let global = env::folder("YARN_GLOBAL_FOLDER", ".yarn/berry");
    named_in(global.map(|global| global.join("cache")), ".yarn/berry/cache", is_wanted)
}

/// A package's folder is named `NAME@VERSION@@…`, with a digest in place of whatever follows the version's numbers.
fn of_bun(lockfile: &str) -> Vec<Cached> {
    const IN_HOME: &str = ".bun/install/cache";
    let Some(cache) = env::folder("BUN_INSTALL_CACHE_DIR", IN_HOME) else { return Vec::new() };
    let lock = Format::Json.parse(lockfile).unwrap_or(Value::Null);
    let packages = lock["packages"].as_object().into_iter().flat_map(|packages| packages.values());
    let wanted: HashSet<&str> = packages.filter_map(|package| release_of(package[0].as_str()?)).collect();

    let mut paths = Vec::new();
    for name in fs::names_in(&cache) {
        if name.starts_with('@') {
            paths.extend(fs::names_in(&cache.join(&name)).iter().map(|inner| format!("{name}/{inner}")));
        } else {
            paths.push(name);
        }
    }
    paths.retain(|path| release_of(path).is_some_and(|release| wanted.contains(release)));
    Cached::among(Some(cache), IN_HOME, paths)
}

/// `@scope/name@1.0.0` of `@scope/name@1.0.0-beta`.
fn release_of(package: &str) -> Option<&str> {
    let (at, _) = package.match_indices('@').find(|(at, _)| *at > 0)?;
    let numbers = package[at + 1..].split(['-', '+', '@']).next()?;
    Some(&package[..at + 1 + numbers.len()])
}

fn first_folder(places: impl IntoIterator<Item = Option<PathBuf>>) -> Option<PathBuf> {
    places.into_iter().flatten().find(|place| place.is_absolute() && place.is_dir())
}

fn named_in(cache: Option<PathBuf>, in_home: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Cached> {
    let names = cache.iter().map(Path::new).flat_map(fs::names_in).filter(|name| is_wanted(name));
    Cached::among(cache.clone(), in_home, names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_digests_are_taken_from_a_lockfile() {
        let digest = BASE64_STANDARD.encode([0xab; 64]);
        let text = format!("{{integrity: sha512-{digest}}}\r\nsha512-YQ== sha512-é== \"sha512-{digest}\" sha512-");
        assert_eq!(Vec::from_iter(digests_in(&text)), ["ab".repeat(64), "ab".repeat(64)]);
    }

    #[test]
    fn a_package_and_its_folder_in_bun_s_cache_have_one_release() {
        for (package, release) in [
            ("is-number@7.0.0", Some("is-number@7.0.0")),
            ("is-number@7.0.0@@registry.test@@@1", Some("is-number@7.0.0")),
            ("@a/b-c@1.0.0-4049f5e8@@@1", Some("@a/b-c@1.0.0")),
            ("@a/b", None),
            ("", None),
        ] {
            assert_eq!(release_of(package), release);
        }
    }
}
