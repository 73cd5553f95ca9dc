//! `events/<id>.jsonl`: every attempt to move a spec, allowed or refused.

use std::collections::HashSet;

use super::{Base, Event, Manifest, Waiver};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::base::text::Text;
use crate::config::project;
use crate::config::project::Project;
use crate::engine::{Actor, EventKind};
use crate::host::{clock, fs};
use crate::proof::Receipt;
use crate::spec::{Intent, SpecId};

#[derive(Debug, Clone)]
pub struct Trace {
    pub path: ProjectPath,
    pub events: Vec<Event>,
    /// Lines that are no events. They stay in the file.
    pub findings: Vec<Finding>,
    text: Text,
}

impl Trace {
    pub fn path(id: &SpecId) -> ProjectPath {
        ProjectPath::new([project::EVENTS, "/", id.as_str(), ".jsonl"].concat())
    }

    pub fn read(project: &Project, id: &SpecId) -> Result<Self, Finding> {
        Self::at(project, Self::path(id))
    }

    pub fn at(project: &Project, path: ProjectPath) -> Result<Self, Finding> {
        let text = project.read_text(&path, super::MAX_BYTES)?.unwrap_or_else(|| Text::new(""));
        Ok(Self::parse(path, text))
    }

    /// Parses only a trace that mentions a waiver, since a listing asks this of every spec.
    pub fn waivers_of(project: &Project, id: &SpecId) -> Vec<Waiver> {
        let path = Self::path(id);
        let text = project.read_text(&path, super::MAX_BYTES).ok().flatten();
        let mentions_one = text.filter(|text| text.content.contains("\"waived\""));
        mentions_one.map_or_else(Vec::new, |text| Self::parse(path, text).waivers())
    }

    pub fn parse(path: ProjectPath, text: Text) -> Self {
        let mut findings = Vec::from_iter(crate::spec::conflict_marker(&text.content).map(|finding| finding.at(&path)));
        let mut events: Vec<Event> = Vec::new();
        let mut seen = HashSet::new();
        for (number, line) in (1..).zip(text.content.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            match serde_json::from_str::<Event>(line) {
                Ok(event) if seen.insert(event.id.clone()) => events.push(event),
                Ok(_) => {}
                Err(_) => {
                    let finding =
                        Finding::warning(Code::BadRecord, number, "this line is not an event, and is skipped");
                    findings.push(finding.at(&path).hint("restore it from git, or delete it"));
                }
            }
        }
        // A union merge puts one branch's lines before the other's, whichever came first.
        if events.windows(2).any(|pair| pair[1].parent.as_ref() != Some(&pair[0].id) || !pair[1].joins.is_empty()) {
            events.sort_by(|left, right| left.at.cmp(&right.at));
        }
        Self { path, events, findings, text }
    }

    /// The events that nothing follows. More than one means that two branches both added to the trace.
    pub fn tips(&self) -> Vec<&Event> {
        let followed: HashSet<&String> =
            self.events.iter().flat_map(|event| event.parent.iter().chain(&event.joins)).collect();
        self.events.iter().filter(|event| !followed.contains(&event.id)).collect()
    }

    /// Adds an event in memory.
    pub fn push(&mut self, event: Event) -> Result<()> {
        self.push_after(None, event)
    }

    /// It follows the tip that is named, else the latest, and joins any others.
    pub fn push_after(&mut self, tip: Option<&str>, mut event: Event) -> Result<()> {
        let mut tips: Vec<String> = self.tips().into_iter().map(|tip| tip.id.clone()).collect();
        tips.sort_by_key(|id| Some(id.as_str()) == tip);
        (event.id, event.parent) = (clock::random_hex(8)?, tips.pop());
        event.joins = tips;
        let line = serde_json::to_string(&event).map_err(|cause| Error::failed(Code::Io, cause.to_string()))?;
        let end = self.text.content.len();
        let unfinished = end > 0 && !self.text.content.ends_with('\n');
        self.text.splice(end..end, &format!("{}{line}\n", if unfinished { "\n" } else { "" }));
        self.events.push(event);
        Ok(())
    }

    /// Replaces the file whole, so that a kill never leaves half a line. Call it under the lock.
    pub fn save(&self, project: &Project) -> Result<()> {
        fs::write(&project.path(&self.path), self.encode())
    }

    pub fn encode(&self) -> Vec<u8> {
        self.text.encode()
    }

    /// The folder that the spec was last seen in.
    pub fn state(&self) -> Option<&str> {
        self.events.iter().rev().find_map(|event| event.to.as_deref())
    }

    /// The events since the spec last left the inbox, newest first.
    pub fn since_dispatch(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().rev().take_while(|event| event.to.as_deref() != Some("inbox"))
    }

    pub fn intent(&self) -> Option<&Intent> {
        self.since_dispatch().find_map(|event| event.intent.as_ref())
    }

    pub fn base(&self) -> Option<&Base> {
        self.since_dispatch().find_map(|event| event.base.as_ref())
    }

    /// The reasons it was sent back for since dispatch, oldest first.
    pub fn rejections(&self) -> Vec<&str> {
        let rejected =
            self.since_dispatch().filter(|event| event.kind == EventKind::Executed && event.signal == "reject");
        let mut reasons: Vec<&str> = rejected.filter_map(|event| event.reason.as_deref()).collect();
        reasons.reverse();
        reasons
    }

    pub fn waivers(&self) -> Vec<Waiver> {
        let waiver = |event: &Event| {
            Some(Waiver { guard: event.waived.clone()?, reason: event.reason.clone()?, at: event.at.clone() })
        };
        let mut waivers: Vec<Waiver> = self.since_dispatch().filter_map(waiver).collect();
        waivers.reverse();
        waivers
    }

    pub fn last_dispatch(&self) -> Option<&Event> {
        self.since_dispatch().find(|event| event.kind == EventKind::Executed && event.signal == "dispatch")
    }

    /// The latest event of the latest run, unless the spec was dispatched to the user's checkout after it.
    pub fn last_run(&self) -> Option<&Event> {
        let starts_work = |event: &&Event| {
            event.run_id.is_some() || (event.kind == EventKind::Executed && event.signal == "dispatch")
        };
        self.since_dispatch().find(starts_work).filter(|event| event.run_id.is_some())
    }

    /// What cannot be read of the latest run's manifest. Without it, the candidate would be overlooked.
    pub fn damaged_run(&self, project: &Project) -> Option<Finding> {
        let finding =
            super::read_json::<Manifest>(project, &Manifest::inside(self.last_run()?.manifest.as_deref()?)).err()?;
        Some(finding.hint("restore it from git, or delete it and run the spec again"))
    }

    /// Whether it was rejected or amended after its last run, and so has something new to work on.
    pub fn was_sent_back(&self) -> bool {
        self.last_run().is_some() && self.sendings_back().next().is_some()
    }

    fn sendings_back(&self) -> impl Iterator<Item = &Event> {
        let since_run = self.since_dispatch().take_while(|event| event.run_id.is_none());
        since_run
            .filter(|event| event.kind == EventKind::Executed && ["reject", "amend"].contains(&event.signal.as_str()))
    }

    /// The run's own move back to active answers nothing.
    pub fn open_question(&self) -> Option<&str> {
        self.last_run()?
            .question
            .as_deref()
            .filter(|_| self.sendings_back().all(|event| event.actor == Actor::Automation))
    }

    /// The spec's manifests, prompts and rejections that exist.
    pub fn record_files(&self, project: &Project, id: &SpecId) -> Vec<ProjectPath> {
        let mut files: Vec<ProjectPath> =
            self.events.iter().filter_map(|event| event.manifest.as_deref().map(Manifest::inside)).collect();
        for (folder, kinds) in [(project::PROMPTS, &["implement", "review"][..]), (project::REVIEWS, &["rejected"])] {
            let is_its = |name: &String| kinds.iter().any(|kind| name.starts_with(&format!("{id}.{kind}.")));
            files.extend(
                fs::unsorted_names_in(&project.path(folder))
                    .filter(is_its)
                    .map(|name| ProjectPath::new(format!("{folder}/{name}"))),
            );
        }
        files.sort();
        files.dedup();
        files.retain(|path| project.path(path).is_file());
        files
    }

    /// From the latest time that the checks ran. Whether they still count is for a `Verdict` to say.
    pub fn last_receipts(&self, project: &Project) -> Vec<Receipt> {
        let verified = self.since_dispatch().find(|event| ["verify", "run"].contains(&event.signal.as_str()));
        let manifest = verified.and_then(|event| event.manifest.as_deref());
        manifest.and_then(|path| Manifest::read(project, path)).map_or_else(Vec::new, |manifest| manifest.receipts)
    }
}
