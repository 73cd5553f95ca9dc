//! All of a file's issues, and which of them hold up which.

use std::collections::HashMap;

use super::issue::Issue;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::features::import::item::MAX_DEPENDENCIES;

/// How many parents above an issue are looked at. It also ends a circle of parents.
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub struct Tracker {
    issues: Vec<Issue>,
    /// The place of each issue in `issues`, by its id.
    places: HashMap<String, usize>,
    /// The places of each issue's children, by its id.
    children: HashMap<String, Vec<usize>>,
}

impl Tracker {
    pub fn of(lines: Vec<Issue>) -> Self {
        let mut tracker = Self::default();
        for issue in lines {
            tracker.add(issue);
        }
        let mut children: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, issue) in tracker.issues.iter().enumerate() {
            if let Some(parent) = tracker.parent_of(issue) {
                children.entry(parent.id.clone()).or_default().push(place);
            }
        }
        Self { children, ..tracker }
    }

    /// A merge can leave two lines for one issue. The one that was changed last counts.
    fn add(&mut self, issue: Issue) {
        match self.places.get(&issue.id) {
            Some(&place) if issue.updated_at < self.issues[place].updated_at => {}
            Some(&place) => self.issues[place] = issue,
            None => {
                self.places.insert(issue.id.clone(), self.issues.len());
                self.issues.push(issue);
            }
        }
    }

    pub fn issues(&self) -> &[Issue] {
        &self.issues
    }

    fn get(&self, id: &str) -> Option<&Issue> {
        self.places.get(id).map(|&place| &self.issues[place])
    }

    /// The parent that it names, else the `bd-1` of `bd-1.2`.
    pub fn parent_of(&self, issue: &Issue) -> Option<&Issue> {
        let by_id = issue.id.rsplit_once('.').map(|(parent, _)| parent);
        self.get(issue.parent.as_deref().or(by_id)?).filter(|parent| parent.id != issue.id)
    }

    /// Whether it is an open epic with issues in it. One with none is all that there is of its work.
    pub fn is_container(&self, issue: &Issue) -> bool {
        issue.is_epic && issue.skip.is_none() && self.children.contains_key(&issue.id)
    }

    /// The issue, its parent, and so on upwards.
    fn lineage<'t>(&'t self, issue: &'t Issue) -> impl Iterator<Item = &'t Issue> {
        std::iter::successors(Some(issue), |child| self.parent_of(child)).take(MAX_DEPTH + 1)
    }

    fn is_within(&self, issue: &Issue, outer: &Issue) -> bool {
        self.lineage(issue).any(|above| above.id == outer.id)
    }

    /// The ids that an issue waits for. As in Beads, what blocks an open parent blocks its children.
    pub fn blockers_of<'t>(&'t self, issue: &'t Issue) -> Result<Vec<&'t str>> {
        let mut search = Search { issue, found: Vec::new(), steps: 0 };
        for holder in self.lineage(issue).take_while(|holder| holder.skip.is_none()) {
            for id in &holder.blockers {
                search.step()?;
                let Some(blocker) = self.get(id) else {
                    search.found.push(id);
                    continue;
                };
                // A parent that waits for its own children does not make them wait for each other.
                let is_sibling = holder.id != issue.id && self.is_within(blocker, holder);
                let is_own_epic = self.is_container(blocker) && self.is_within(issue, blocker);
                if !is_sibling && !is_own_epic {
                    self.add_work_of(blocker, &mut search)?;
                }
            }
        }
        Ok(search.found)
    }

    /// Adds the blocker itself or, for an epic, the open issues in it.
    fn add_work_of<'t>(&'t self, blocker: &'t Issue, search: &mut Search<'t>) -> Result<()> {
        let mut pending = vec![blocker];
        while let Some(next) = pending.pop() {
            if !self.is_container(next) {
                search.found.push(&next.id);
                continue;
            }
            for &place in self.children.get(&next.id).into_iter().flatten().rev() {
                search.step()?;
                let child = &self.issues[place];
                if child.skip.is_none() {
                    pending.push(child);
                }
            }
        }
        Ok(())
    }
}

/// The search for one issue's blockers. Its steps are counted, since epics multiply them.
struct Search<'t> {
    issue: &'t Issue,
    found: Vec<&'t str>,
    steps: usize,
}

impl Search<'_> {
    fn step(&mut self) -> Result<()> {
        self.steps += 1;
        if self.steps <= MAX_DEPENDENCIES {
            return Ok(());
        }
        let Issue { place, id, .. } = self.issue;
        Err(Error::usage(Code::TooLarge, format!("{place}: {id} waits for more than {MAX_DEPENDENCIES} issues"))
            .hint("make it wait for fewer or smaller epics, and import again"))
    }
}
