//! One way in which a test got weaker, and how it is put to the user.

use std::ops::Range;

use crate::base::text;
use crate::proof::code::{Item, Kind, Node, Role};
use crate::proof::rules::flag::{Doubt, FlagKind};
use crate::proof::rules::test_file::TestFile;

/// Code of more bytes than this is quoted only where it differs.
const LONGEST_WHOLE: usize = 200;

/// An item, with the file that it is in.
#[derive(Clone, Copy)]
pub struct Located<'f> {
    pub file: &'f TestFile,
    pub place: usize,
}

impl<'f> Located<'f> {
    pub fn item(self) -> &'f Item {
        self.file.item(self.place)
    }

    /// How a message names it. One that has no name of its own goes by its group's.
    pub fn title(self) -> String {
        let places = [self.place].into_iter().chain(self.file.outline.groups_around(self.place));
        let mut names = places.map(|place| self.file.item(place).name.as_str());
        match names.find(|name| !["", "it", "specify"].contains(name)) {
            Some(name) => format!("`{}`", text::shorten(&text::one_line(name), 80)),
            None => "the file".to_owned(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Harm {
    Assertion,
    Case,
    /// A statement that gives assertions their input or their expected value.
    Input,
    Mark,
    Wrapped,
    Leaves,
    Skips,
    Mocks,
    Swallows,
    Reassigns(String),
    Redefined,
    /// A runner no longer finds it, for this reason.
    Hidden(String),
}

pub struct Finding {
    pub harm: Harm,
    pub old: Option<Range<usize>>,
    pub new: Option<Range<usize>>,
    /// In the new version.
    pub line: usize,
}

impl Finding {
    pub fn changed(harm: Harm, old: &Node, new: &Node) -> Self {
        let (old_span, new_span, line) = difference(old, new);
        Self { harm, old: Some(old_span), new: Some(new_span), line }
    }

    pub fn removed(harm: Harm, old: &Node, line: usize) -> Self {
        Self { harm, old: Some(old.span.clone()), new: None, line }
    }

    pub fn added(harm: Harm, new: &Node) -> Self {
        Self { harm, old: None, new: Some(new.span.clone()), line: new.line }
    }

    pub fn gone(test: Located<'_>) -> Doubt {
        if test.item().kind == Kind::Script {
            return Doubt::new(FlagKind::TestDeleted, format!("the assertions of {} are gone", test.title()));
        }
        Doubt::new(FlagKind::TestDeleted, format!("{} is gone, or is no longer a test", test.title()))
    }

    /// `judged` is the new version of the file that the doubt is about. What is now in another file has no line there.
    pub fn doubt(&self, old: Located<'_>, new: Located<'_>, judged: &TestFile) -> Doubt {
        let name = old.title();
        let fate = if self.new.is_some() { "changed" } else { "is gone" };
        let (kind, mut reason) = match &self.harm {
            Harm::Assertion => (FlagKind::TestChanged, format!("an assertion in {name} {fate}")),
            Harm::Case => (FlagKind::TestChanged, format!("a case of {name} {fate}")),
            Harm::Input if old.item().kind == Kind::Variable => {
                (FlagKind::TestChanged, format!("{name}, which tests use, {fate}"))
            }
            Harm::Input => (FlagKind::TestChanged, format!("an input or expected value in {name} {fate}")),
            Harm::Mark if self.old.is_none() => {
                (FlagKind::TestChanged, format!("a new mark changes what {name} checks"))
            }
            Harm::Mark => (FlagKind::TestChanged, format!("a mark on or around {name} {fate}")),
            Harm::Wrapped => (FlagKind::TestChanged, format!("an assertion in {name} may no longer run, or fail")),
            Harm::Leaves => (FlagKind::TestChanged, format!("{name} can now end before its assertions")),
            Harm::Skips => (FlagKind::TestSkipped, format!("{name} can now be skipped")),
            Harm::Mocks => (FlagKind::TestChanged, format!("{name} now runs with a new mock")),
            Harm::Swallows => (FlagKind::TestChanged, format!("{name} now ignores failures")),
            Harm::Reassigns(path) => (FlagKind::TestChanged, format!("`{path}`, which {name} uses, gets a new value")),
            Harm::Redefined => (FlagKind::TestChanged, format!("{name} is replaced by a later definition")),
            Harm::Hidden(why) => (FlagKind::TestDeleted, format!("{name} no longer runs: {why}")),
        };
        let is_here = new.file.outline.path == judged.outline.path;
        if !is_here {
            reason.push_str(&format!(" (now in {})", new.file.outline.path));
        }
        Doubt {
            line: is_here.then_some(self.line),
            before: self.old.as_ref().map(|span| old.file.quote(span)),
            after: self.new.as_ref().map(|span| new.file.quote(span)),
            ..Doubt::new(kind, reason)
        }
    }
}

/// The part of each node that is worth showing, and the line of the new one's.
fn difference<'n>(mut old: &'n Node, mut new: &'n Node) -> (Range<usize>, Range<usize>, usize) {
    loop {
        let same = |(one, other): &(&Node, &Node)| one.digest == other.digest;
        let start = old.children.iter().zip(&new.children).take_while(same).count();
        let (old_rest, new_rest) = (&old.children[start..], &new.children[start..]);
        let end = old_rest.iter().rev().zip(new_rest.iter().rev()).take_while(same).count();
        let is_long = old.span.len().max(new.span.len()) > LONGEST_WHOLE;
        let is_inside =
            |part: &Node, whole: &Node| whole.span.start <= part.span.start && part.span.end <= whole.span.end;
        let is_narrowed = is_long && old.kind == new.kind && old_rest.iter().all(|part| is_inside(part, old));
        match (&old_rest[..old_rest.len() - end], &new_rest[..new_rest.len() - end]) {
            ([one], [other]) if is_narrowed && one.role == other.role && one.role != Role::Token => {
                old = one;
                new = other;
            }
            _ if is_narrowed && start + end > 0 => {
                // An entry that was added or taken out is shown with the one before it.
                let from = start.saturating_sub(1);
                let span = |node: &Node| {
                    let last = (node.children.len() - end).max(from + 1) - 1;
                    node.children[from].span.start..node.children[last].span.end
                };
                return (span(old), span(new), new.children[from].line);
            }
            _ => return (old.span.clone(), new.span.clone(), new.line),
        }
    }
}
