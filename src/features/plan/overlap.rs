//! Whether two scopes could hold the same file, even one that nobody has written yet.

use globset::Glob;

const WILDCARDS: [char; 6] = ['*', '?', '[', ']', '{', '}'];

/// The first two patterns, one of each scope, that could cover the same file.
pub fn between<'s>(one: &'s [String], other: &'s [String]) -> Option<(&'s str, &'s str)> {
    let mut pairs = one.iter().flat_map(|left| other.iter().map(move |right| (left.as_str(), right.as_str())));
    pairs.find(|(left, right)| may_meet(&parts_of(left), &parts_of(right)))
}

/// A pattern's parts between slashes. `**` stands for any folders.
fn parts_of(pattern: &str) -> Vec<&str> {
    let mut pattern = pattern.trim().trim_start_matches("./").trim_matches('/');
    // The form in which a plan writes a plain path.
    if let Some(plain) = pattern.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'))
        && !plain.contains([',', '{'])
    {
        pattern = plain;
    }
    let mut parts = Vec::new();
    if pattern.starts_with("*.") {
        parts.push("**");
    }
    for part in pattern.split('/').filter(|part| !["", "."].contains(part)) {
        // Alternatives that hold a slash may lead anywhere from here.
        if part.matches('{').count() != part.matches('}').count() {
            parts.push("**");
            break;
        }
        parts.push(part);
    }
    parts
}

fn may_meet(one: &[&str], other: &[&str]) -> bool {
    for (left, right) in one.iter().zip(other) {
        if *left == "**" || *right == "**" {
            return match (one.last(), other.last()) {
                (Some(left), Some(right)) if names_files(left) && names_files(right) => may_be_the_same(left, right),
                _ => true,
            };
        }
        if !may_be_the_same(left, right) {
            return false;
        }
    }
    // A path covers all below it.
    true
}

/// Whether a last part has an extension, and so is taken for no folder.
fn names_files(part: &str) -> bool {
    part.rfind('.').is_some_and(|dot| dot > 0)
}

fn may_be_the_same(one: &str, other: &str) -> bool {
    let matches = |glob: &str, name: &str| Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(name));
    match (one.contains(WILDCARDS), other.contains(WILDCARDS)) {
        (false, false) => one == other,
        (true, false) => matches(one, other),
        (false, true) => matches(other, one),
        (true, true) => {
            let [left, right] = [one, other].map(|glob| glob.split(WILDCARDS).next().unwrap_or(glob));
            let [left_end, right_end] = [one, other].map(|glob| glob.rsplit(WILDCARDS).next().unwrap_or(glob));
            (left.starts_with(right) || right.starts_with(left))
                && (left_end.ends_with(right_end) || right_end.ends_with(left_end))
        }
    }
}
