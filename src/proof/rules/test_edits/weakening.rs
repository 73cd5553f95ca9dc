//! Compares a file's tests before and after a change, block by block.

use std::collections::{HashMap, HashSet};

use super::patterns;
use super::patterns::{is_import, is_inline_test};
use crate::base::text;
use crate::proof::blocks::Block;
use crate::proof::rules::flag::{Doubt, FlagKind};

const MAX_DEPTH: usize = 12;

/// The first sign that `after` is anything but `before` with tests added.
pub fn find(before: &[Block<'_>], after: &[Block<'_>], indentation_counts: bool) -> Option<Doubt> {
    compare(before, after, indentation_counts, 0).err()
}

fn compare(before: &[Block<'_>], after: &[Block<'_>], indentation_counts: bool, depth: usize) -> Result<(), Doubt> {
    let is_new = match_old_blocks(before, after, indentation_counts, depth)?;
    if before.is_empty() {
        return Ok(());
    }
    let old_lines: Vec<&str> = before.iter().flat_map(|block| block.lines.iter().copied()).collect();
    let in_use = words(&old_lines);
    let assertions: HashSet<&str> =
        before.iter().map(first_word).filter(|word| word.starts_with("assert") || *word == "expect").collect();
    for (block, is_new) in after.iter().zip(is_new) {
        if is_new && !is_harmless(block, &in_use, &assertions) {
            return Err(changed(block, "can change what the existing tests do"));
        }
    }
    Ok(())
}

/// Finds each block of `before` in `after`, and says of each block of `after` whether it is new.
fn match_old_blocks(
    before: &[Block<'_>],
    after: &[Block<'_>],
    indentation_counts: bool,
    depth: usize,
) -> Result<Vec<bool>, Doubt> {
    let mut by_opening: HashMap<String, Vec<usize>> = HashMap::new();
    for (place, block) in after.iter().enumerate().rev() {
        by_opening.entry(block.opening()).or_default().push(place);
    }
    let contents: HashMap<String, usize> =
        after.iter().map(|block| block.content(indentation_counts)).zip(0..).collect();
    let mut is_new = vec![true; after.len()];

    for old in before {
        let same_opening = by_opening.get_mut(&old.opening()).and_then(Vec::pop);
        let content = old.content(indentation_counts);
        let unchanged = same_opening.filter(|&place| after[place].content(indentation_counts) == content);
        let place = if let Some(place) = unchanged.or_else(|| contents.get(&content).copied()) {
            place
        } else if is_import(old) {
            let widens = |new: &Block<'_>| is_import(new) && words(&old.lines).is_subset(&words(&new.lines));
            after.iter().position(widens).ok_or_else(|| changed(old, "was changed"))?
        } else if let Some(place) = same_opening
            && patterns::GROUP.is_match(old.header())
            && depth < MAX_DEPTH
        {
            compare(&old.children(), &after[place].children(), indentation_counts, depth + 1)?;
            place
        } else if after.iter().any(|new| new.header() == old.header()) {
            return Err(changed(old, "was changed"));
        } else {
            return Err(Doubt::new(FlagKind::TestDeleted, format!("`{}` is gone", name_of(old))));
        };
        is_new[place] = false;
    }
    Ok(is_new)
}

/// Whether a new block leaves the old ones as they were. They use the words `in_use`, and assert with `assertions`.
fn is_harmless(new: &Block<'_>, in_use: &HashSet<&str>, assertions: &HashSet<&str>) -> bool {
    if patterns::reaches_neighbours(new) {
        return false;
    }
    if is_import(new) {
        return imported(new).iter().all(|name| !in_use.contains(name));
    }
    if let Some(name) = patterns::defined_name(new.header()) {
        return !in_use.contains(name);
    }
    patterns::TEST_CALL.is_match(new.header()) || is_inline_test(new) || assertions.contains(first_word(new))
}

fn changed(block: &Block<'_>, how: &str) -> Doubt {
    Doubt::new(FlagKind::TestChanged, format!("`{}` {how}", name_of(block)))
}

fn name_of(block: &Block<'_>) -> String {
    text::shorten(block.header().trim_end_matches(['{', ':', ' ']), 80)
}

fn first_word<'t>(block: &Block<'t>) -> &'t str {
    block.header().split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default()
}

fn words<'t>(lines: &[&'t str]) -> HashSet<&'t str> {
    lines
        .iter()
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| !word.is_empty())
        .collect()
}

/// The names that an import brings in, which would hide any that the tests already use.
fn imported<'t>(block: &Block<'t>) -> HashSet<&'t str> {
    let header = block.header();
    let names = match (header.split_once(" import "), header.split_once(" from ").or(header.split_once(" = "))) {
        (Some((_, names)), _) | (_, Some((names, _))) => names,
        _ => header.rsplit([':', '.']).next().unwrap_or(header),
    };
    let mut names = words(&[&[names], &block.lines[1..]].concat());
    names.retain(|name| {
        !["import", "from", "use", "mod", "pub", "const", "let", "var", "as", "type", "self"].contains(name)
    });
    names
}
