//! The user stories in a feature's `spec.md`.

use std::sync::LazyLock;

use regex::Regex;

use crate::features::import::criteria;
use crate::features::import::markdown::Section;

/// A heading such as `User Story 2 - Share it (Priority: P1)`, in any language.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"^(?<words>[^0-9:]*?)[\s-]*";
    let label = r"(?<number>[0-9]{1,3})(?<part>[a-z]\b|\.[0-9]{1,3})?";
    Regex::new(&format!(r"{words}{label}[\s\-–—:：.]*(?<rest>.*)")).expect("the pattern is valid")
});
static PRIORITY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[(（](?:Priority:\s*(?<any>[^()]*)|(?:[^()（）:：]*[:：]\s*)?(?<ranked>P[0-9]))[)）]")
        .expect("the pattern is valid")
});

pub struct Story {
    pub number: u32,
    /// Its number with the part that a story which was added later has, as in `2b`.
    pub label: String,
    pub title: String,
    pub priority: Option<String>,
    pub scenarios: Vec<String>,
}

/// The sections that are called stories. Where none is, as in another language, those with a number and a priority.
pub fn all_in(sections: &[Section<'_>]) -> Vec<Story> {
    let in_english = stories_where(sections, |words, _| matches!(words, "user story" | "us"));
    if !in_english.is_empty() {
        return in_english;
    }
    stories_where(sections, |words, story| !words.is_empty() && story.priority.is_some())
}

/// `is_story` is given the words before the heading's number, in lower case.
fn stories_where(sections: &[Section<'_>], is_story: impl Fn(&str, &Story) -> bool) -> Vec<Story> {
    let mut stories = Vec::new();
    let mut rest = sections;
    while let Some((section, later)) = rest.split_first() {
        rest = later;
        let Some((words, story)) = read_heading(&section.heading) else { continue };
        if is_story(&words, &story) {
            let is_part = |other: &&Section<'_>| other.level > section.level && !opens_story(other, &is_story);
            let (below, after) = later.split_at(later.iter().take_while(is_part).count());
            stories.push(Story { scenarios: scenarios_of(section, below), ..story });
            rest = after;
        }
    }
    stories
}

fn opens_story(section: &Section<'_>, is_story: impl Fn(&str, &Story) -> bool) -> bool {
    read_heading(&section.heading).is_some_and(|(words, story)| is_story(&words, &story))
}

fn read_heading(heading: &str) -> Option<(String, Story)> {
    let parts = HEADING.captures(heading)?;
    let number = parts["number"].parse().ok()?;
    let mut title = &parts["rest"];
    let mut priority = None;
    if let Some(mark) = PRIORITY.captures(title) {
        priority = mark.name("any").or(mark.name("ranked")).map(|found| found.as_str().trim().to_owned());
        title = &title[..mark.get_match().start()];
    }
    let label = format!("{number}{}", parts.name("part").map_or("", |part| part.as_str()));
    let words = parts["words"].trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    Some((words, Story { number, label, title: title.trim().to_owned(), priority, scenarios: Vec::new() }))
}

/// The items after its "Acceptance Scenarios" label or heading, else all of its own items.
fn scenarios_of(story: &Section<'_>, below: &[Section<'_>]) -> Vec<String> {
    let mut found = criteria::after_label(story, &["acceptance"]);
    found.extend(below.iter().filter(|section| section.is_named(&["acceptance"])).flat_map(Section::items));
    if found.is_empty() {
        found = story.items();
    }
    found.retain(|item| !item.contains("[expected outcome]"));
    found.iter().map(|item| item.replace("**", "")).collect()
}
