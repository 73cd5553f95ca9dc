//! `events/<id>.jsonl`: every attempt to move a spec, allowed or refused.

use std::collections::HashSet;

use super::erased::{self, Erased};
use super::{Acceptance, Approval, Base, Event, LocalCopy, Manifest, Signal, Status, Waiver, file};
use crate::base::code::Code;
use crate::base::error::Result;
use crate::base::finding::Finding;
use crate::base::paths::ProjectPath;
use crate::base::text::Text;
use crate::config::project;
use crate::config::project::Project;
use crate::engine::{Actor, EventKind};
use crate::host::{clock, fs};
use crate::proof::Receipt;
use crate::spec;
use crate::spec::{Intent, SpecId};
use crate::store::state::State;

#[derive(Debug, Clone)]
pub struct Trace {
    pub path: ProjectPath,
    pub events: Vec<Event>,
    /// Lines that are no events. They stay in the file.
    pub findings: Vec<Finding>,
    text: Text,
    /// `None` for a trace that is no spec's.
    spec: Option<SpecId>,
    /// `None` outside git, and for a trace that is no spec's.
    copy: Option<LocalCopy>,
    /// How many of the events had been saved when it was read. The rest are held, or new.
    saved: usize,
    /// The work under way was amended, and git has undone both the edit and its event.
    pub has_undone_amendment: bool,
}

impl Trace {
    pub fn path(id: &SpecId) -> ProjectPath {
        ProjectPath::new([project::EVENTS, "/", id.as_str(), ".jsonl"].concat())
    }

    /// A spec's trace: its file, then the erased events that still count, then those that are held.
    pub fn read(project: &Project, id: &SpecId) -> Result<Self, Finding> {
        let mut trace = Self::at(project, Self::path(id))?;
        trace.spec = Some(id.clone());
        let Some(copy) = LocalCopy::of(project, id) else { return Ok(trace) };
        let saved = copy.saved_unless(&trace.text.content)?;
        let erased =
            Erased { project, id, copy: &copy, saved: &saved, trace_path: &trace.path, present: &trace.events };
        let amendment = erased.last_amendment();
        for event in erased.events()? {
            trace.take_back(event)?;
        }
        trace.has_undone_amendment =
            amendment.is_some_and(|lost| !trace.has(&lost) && lost.intent.as_ref() != trace.intent());
        trace.saved = trace.events.len();
        for event in copy.held()? {
            // A refusal stays true whatever git has done since. A move or a check was of the trace as it then was.
            let still_follows = event.parent.as_ref() == trace.events.last().map(|last| &last.id);
            if (still_follows || event.kind == EventKind::Blocked) && !trace.has(&event) {
                trace.take_back(event)?;
            }
        }
        trace.copy = Some(copy);
        Ok(trace)
    }

    /// The events of one file, and no others.
    pub fn at(project: &Project, path: ProjectPath) -> Result<Self, Finding> {
        let text = project.read_text(&path, file::MAX_BYTES)?.unwrap_or_else(|| Text::new(""));
        Ok(Self::parse(path, text))
    }

    /// A spec's waivers. It parses only a trace that mentions one, since a listing asks this of every spec.
    pub fn waivers_of(project: &Project, id: &SpecId) -> Vec<Waiver> {
        let path = Self::path(id);
        match project.read_text(&path, file::MAX_BYTES) {
            Ok(Some(text)) if text.content.contains("\"waived\"") => Self::parse(path, text).waivers(),
            _ => Vec::new(),
        }
    }

    pub fn parse(path: ProjectPath, text: Text) -> Self {
        let mut findings = Vec::new();
        if let Some(finding) = spec::conflict_marker(&text.content) {
            findings.push(finding.at(&path));
        }
        let mut events: Vec<Event> = Vec::new();
        let mut seen = HashSet::new();
        for (number, line) in (1..).zip(text.content.lines()) {
            if line.trim().is_empty() {
                continue;
            }
            let Ok(event) = serde_json::from_str::<Event>(line) else {
                let finding = Finding::warning(Code::BadRecord, number, "this line is not an event, and is skipped");
                findings.push(finding.at(&path).hint("restore it from git, or delete it"));
                continue;
            };
            if seen.insert(event.id.clone()) {
                events.push(event);
            }
        }
        // A union merge puts one branch's lines before the other's, whichever came first.
        if !is_one_chain(&events) {
            events.sort_by(|left, right| left.at.cmp(&right.at));
        }
        Self { path, saved: events.len(), events, findings, text, spec: None, copy: None, has_undone_amendment: false }
    }

    pub fn has(&self, event: &Event) -> bool {
        self.events.iter().any(|other| other.id == event.id)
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

    /// Adds an event in memory. It follows the tip that is named, else the latest, and joins any others.
    pub fn push_after(&mut self, tip: Option<&str>, mut event: Event) -> Result<()> {
        event.id = clock::random_hex(8)?;
        self.append(tip, event)
    }

    /// Adds in memory an event that was recorded before. It keeps its id and its time.
    pub fn take_back(&mut self, event: Event) -> Result<(), Finding> {
        self.append(None, event).map_err(|error| Finding::error(error.code, 1, error.message).at(&self.path))
    }

    fn append(&mut self, tip: Option<&str>, mut event: Event) -> Result<()> {
        let mut tips: Vec<String> = self.tips().into_iter().map(|tip| tip.id.clone()).collect();
        event.parent = match tips.iter().position(|id| Some(id.as_str()) == tip) {
            Some(named) => Some(tips.remove(named)),
            None => tips.pop(),
        };
        event.joins = tips;
        let line = event.to_line()?;
        let end = self.text.content.len();
        let is_unfinished = end > 0 && !self.text.content.ends_with('\n');
        let separator = if is_unfinished { "\n" } else { "" };
        self.text.splice(end..end, &format!("{separator}{line}"));
        self.events.push(event);
        Ok(())
    }

    /// Replaces the file whole, so that a kill never leaves half a line. Call it under the lock.
    pub fn save(&self, project: &Project) -> Result<()> {
        fs::write(&project.path(&self.path), self.encode())?;
        if let Some(copy) = &self.copy {
            // The act is on record. A git directory that is read-only, as in Codex's sandbox, must not fail it.
            let _ = copy.note_saved(&self.events);
        }
        Ok(())
    }

    /// Records the new events under the git directory, so that the checkout stays as it is. The next save has them.
    ///
    /// It saves them after all if one of them is an act or a run's, or if there is nowhere to hold them.
    pub fn hold(&mut self, project: &Project) -> Result<()> {
        let unsaved = self.events.get(self.saved..).unwrap_or_default();
        let may_wait = unsaved.iter().all(|event| event.kind != EventKind::Executed && event.run_id.is_none());
        if may_wait && self.copy.as_ref().is_some_and(|copy| copy.hold(unsaved).is_ok()) {
            return Ok(());
        }
        self.save(project)
    }

    /// Whether nothing is on record but what was held.
    pub fn is_new(&self) -> bool {
        self.saved == 0
    }

    pub fn encode(&self) -> Vec<u8> {
        self.text.encode()
    }

    /// The state that the spec was last seen in. `None` for one that this version does not know.
    pub fn state(&self) -> Option<State> {
        State::named(self.state_name())
    }

    /// The name of that state, as it was recorded. A spec that never moved is in the inbox.
    pub fn state_name(&self) -> &str {
        self.events.iter().rev().find_map(|event| event.to.as_deref()).unwrap_or(State::Inbox.name())
    }

    /// The events since the spec last left the inbox, newest first.
    pub fn since_dispatch(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().rev().take_while(|event| !event.leads_to(State::Inbox))
    }

    /// Those of them since its work was last started over.
    fn since_restart(&self) -> impl Iterator<Item = &Event> {
        self.since_dispatch().take_while(|event| event.signal != Signal::Restart)
    }

    /// Whether its work was started over, and no run has begun since.
    pub fn was_just_restarted(&self) -> bool {
        self.since_dispatch().take_while(|event| event.run_id.is_none()).any(|event| event.signal == Signal::Restart)
    }

    /// What people have told the agents of this work, oldest first.
    pub fn messages(&self) -> Vec<&Event> {
        let is_told = |event: &&Event| event.signal == Signal::Tell && event.actor == Actor::Human;
        let mut messages: Vec<&Event> = self.since_restart().filter(is_told).collect();
        messages.reverse();
        messages
    }

    /// Whether a person has told it anything after the message with this id.
    pub fn has_message_after(&self, heard: Option<&str>) -> bool {
        self.messages().last().is_some_and(|latest| Some(latest.id.as_str()) != heard)
    }

    /// The intent that it was dispatched with, or last amended to.
    pub fn intent(&self) -> Option<&Intent> {
        self.since_dispatch().find_map(|event| event.intent.as_ref())
    }

    pub fn base(&self) -> Option<&Base> {
        self.since_dispatch().find_map(|event| event.base.as_ref())
    }

    /// The base of the first dispatch that no person has withdrawn or reopened since.
    pub fn first_base(&self) -> Option<&Base> {
        let starts_anew = |event: &Event| event.is_executed(&Signal::Withdraw) || event.undoes_an_acceptance();
        let since_withdrawal = self.events.iter().rev().take_while(|event| !starts_anew(event));
        since_withdrawal.filter_map(|event| event.base.as_ref()).last()
    }

    /// Whether its file was put back in the inbox by hand, and no person then dispatched it from its new base.
    pub fn was_taken_again_without_a_person(&self) -> bool {
        let Some(start) = self.since_dispatch().find(|event| event.base.is_some()) else { return false };
        start.actor != Actor::Human && self.first_base().map(|base| &base.tree) != self.base().map(|base| &base.tree)
    }

    /// The latest event that undid an acceptance of it.
    pub fn reopening(&self) -> Option<&Event> {
        self.events.iter().rfind(|event| event.undoes_an_acceptance())
    }

    pub fn last_move(&self) -> Option<&Event> {
        self.events.iter().rfind(|event| event.to.is_some())
    }

    pub fn last_drop(&self) -> Option<&Event> {
        self.events.iter().rfind(|event| event.is_executed(&Signal::Drop))
    }

    /// The ids that it had before, the latest first.
    pub fn former_ids(&self) -> impl Iterator<Item = SpecId> {
        self.events.iter().rev().filter_map(|event| SpecId::parse(&event.renamed_from.as_ref()?.id).ok())
    }

    /// The reason for undoing its last acceptance, then those it was sent back for since dispatch, oldest first.
    pub fn rejections(&self) -> Vec<&str> {
        let rejected = self.since_dispatch().filter(|event| event.is_executed(&Signal::Reject)).chain(self.reopening());
        let mut reasons: Vec<&str> = rejected.filter_map(|event| event.reason.as_deref()).collect();
        reasons.reverse();
        reasons.dedup();
        reasons
    }

    /// The guards that were waived since dispatch, oldest first.
    pub fn waivers(&self) -> Vec<Waiver> {
        let mut waivers = Vec::new();
        for event in self.since_dispatch() {
            if let (Some(guard), Some(reason)) = (&event.waived, &event.reason) {
                waivers.push(Waiver { guard: guard.clone(), reason: reason.clone(), at: event.at.clone() });
            }
        }
        waivers.reverse();
        waivers
    }

    /// A rejection or a withdrawal whose move git undid, until someone acts on the spec in the knowledge of it.
    pub fn undone_objection(&self) -> Option<&Event> {
        let is_fresh_start = |event: &Event| {
            let comes_from_work = event.is_executed(&Signal::Review) && event.from != event.to;
            comes_from_work || event.is_executed(&Signal::Dispatch) || event.run_id.is_some()
        };
        let latest = self.since_dispatch().find(|event| erased::is_objection(event) || is_fresh_start(event))?;
        (erased::is_objection(latest) && latest.to.is_none()).then_some(latest)
    }

    pub fn last_dispatch(&self) -> Option<&Event> {
        self.since_dispatch().find(|event| event.is_executed(&Signal::Dispatch))
    }

    /// The latest event of the latest run, unless the spec was dispatched to the user's checkout after it.
    pub fn last_run(&self) -> Option<&Event> {
        for event in self.since_dispatch() {
            if event.run_id.is_some() {
                return Some(event);
            }
            if event.is_executed(&Signal::Dispatch) {
                return None;
            }
        }
        None
    }

    /// What cannot be read of the latest run's manifest. Without it, the candidate would be overlooked.
    pub fn damaged_run(&self, project: &Project) -> Option<Finding> {
        let path = Manifest::inside(self.last_run()?.manifest.as_deref()?);
        let finding = file::read_json::<Manifest>(project, &path).err()?;
        Some(finding.hint("restore it from git, or delete it and run the spec again"))
    }

    /// Whether it was rejected or amended after its last run began, and so has something new to work on.
    pub fn was_sent_back(&self) -> bool {
        let Some(last) = self.last_run() else { return false };
        let is_its_start = |event: &&Event| event.run_id == last.run_id && event.signal != Signal::Run;
        let start = self.since_dispatch().find(is_its_start).unwrap_or(last);
        self.since_dispatch().take_while(|event| event.id != start.id).any(Event::sends_back)
    }

    /// The latest approval of its tests that names a person. Whether this machine signed it is for the caller to ask.
    pub fn approval(&self) -> Option<&Approval> {
        self.since_restart().filter(|event| event.actor == Actor::Human).find_map(|event| event.approved.as_ref())
    }

    /// Whether its tests were approved after its last run.
    pub fn was_just_approved(&self) -> bool {
        self.since_dispatch().take_while(|event| event.run_id.is_none()).any(|event| event.approved.is_some())
    }

    /// The intent with this digest, as the spec was dispatched with it or amended to it.
    pub fn intent_with(&self, digest: &str) -> Option<&spec::Intent> {
        self.since_dispatch().filter_map(|event| event.intent.as_ref()).find(|intent| intent.digest == digest)
    }

    /// The latest rejection of the work itself.
    pub fn last_rejection(&self) -> Option<&Event> {
        self.since_dispatch().find(|event| event.rejected.is_some())
    }

    /// The same, unless an agent of a run, or a person in `try`, has worked on the candidate since.
    pub fn unheard_rejection(&self) -> Option<&Event> {
        let rejection = self.last_rejection()?;
        let mut since = self.since_dispatch().take_while(|event| event.id != rejection.id);
        let is_heard = since.any(|event| event.signal == Signal::Edit || event.answers.as_ref() == Some(&rejection.id));
        if is_heard { None } else { Some(rejection) }
    }

    /// The latest rejection of the change with this id. A withdrawal does not undo one.
    pub fn rejection_of(&self, change_id: &str) -> Option<&Event> {
        self.events.iter().rfind(|event| event.rejected.as_ref().is_some_and(|rejected| rejected.id == change_id))
    }

    /// The latest rejection, unless the spec was dispatched or put up for review after it.
    pub fn rejection_not_taken_up(&self) -> Option<&Event> {
        let takes_it_up = |event: &&Event| event.is_executed(&Signal::Dispatch) || event.is_executed(&Signal::Review);
        self.since_dispatch().take_while(|event| !takes_it_up(event)).find(|event| event.rejected.is_some())
    }

    /// What the last run's agent asked, until it is answered. The run's own move back to active answers nothing.
    pub fn open_question(&self) -> Option<&str> {
        let question = self.last_run()?.question.as_deref()?;
        let mut since_run = self.since_dispatch().take_while(|event| event.run_id.is_none());
        let is_answered = since_run.any(|event| event.sends_back() && event.actor != Actor::Automation);
        if is_answered { None } else { Some(question) }
    }

    /// The spec's manifests, prompts, rejections and undone acceptances that exist.
    pub fn record_files(&self, project: &Project, id: &SpecId) -> Vec<ProjectPath> {
        let manifests = self.events.iter().filter_map(|event| event.manifest.as_deref());
        let mut files: Vec<ProjectPath> = manifests.map(Manifest::inside).collect();
        files.extend(files_of(project, project::PROMPTS, id, &["implement", "review"]));
        files.extend(files_of(project, project::REVIEWS, id, &["rejected", "reopened"]));
        files.sort();
        files.dedup();
        files.retain(|path| project.path(path).is_file());
        files
    }

    /// The receipts of the latest time that the checks ran. Whether they still count is for a `Verdict` to say.
    pub fn last_receipts(&self, project: &Project) -> Vec<Receipt> {
        for event in self.since_dispatch() {
            if !matches!(event.signal, Signal::Verify | Signal::Run | Signal::Prove) {
                continue;
            }
            let Some(manifest) = event.manifest.as_deref().and_then(|path| Manifest::read(project, path)) else {
                break;
            };
            // A check may be red in the judge's clean checkout and green in the user's, which is all that a person needs.
            if event.signal != Signal::Prove || manifest.status == Status::Verified {
                return if manifest.receipts_in_acceptance {
                    self.accepted_receipts(project)
                } else {
                    manifest.receipts
                };
            }
        }
        Vec::new()
    }

    /// There are none if the record is gone or damaged, and the checks then run again.
    fn accepted_receipts(&self, project: &Project) -> Vec<Receipt> {
        let accepted = self.spec.as_ref().and_then(|id| Acceptance::read(project, id).ok()?);
        accepted.map_or(Vec::new(), |acceptance| acceptance.receipts)
    }

    /// The manifest whose receipts an acceptance holds too, as it is without them, and its path.
    pub fn manifest_giving_way_to(
        &self,
        project: &Project,
        acceptance: &Acceptance,
    ) -> Option<(ProjectPath, Manifest)> {
        if acceptance.receipts.is_empty() {
            return None;
        }
        let mut paths = self.events.iter().rev().filter_map(|event| event.manifest.as_deref());
        paths.find_map(|path| {
            let manifest = Manifest::read(project, path).filter(|manifest| manifest.receipts == acceptance.receipts)?;
            let emptied = Manifest { receipts: Vec::new(), receipts_in_acceptance: true, ..manifest };
            Some((Manifest::inside(path), emptied))
        })
    }

    /// The manifest of the latest judgement of its work in the user's checkout, whatever has changed there since.
    pub fn last_judgement(&self, project: &Project) -> Option<Manifest> {
        let judged = self.since_dispatch().find(|event| event.signal == Signal::Prove)?;
        Manifest::read(project, judged.manifest.as_deref()?)
    }
}

/// Whether each event follows the one before it, and no other.
fn is_one_chain(events: &[Event]) -> bool {
    events.windows(2).all(|pair| pair[1].parent.as_ref() == Some(&pair[0].id) && pair[1].joins.is_empty())
}

/// The files in a folder whose names begin `<id>.<kind>.`, for any of these kinds.
fn files_of(project: &Project, folder: &str, id: &SpecId, kinds: &[&str]) -> Vec<ProjectPath> {
    let prefixes: Vec<String> = kinds.iter().map(|kind| format!("{id}.{kind}.")).collect();
    fs::unsorted_names_in(&project.path(folder))
        .filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
        .map(|name| ProjectPath::new(format!("{folder}/{name}")))
        .collect()
}
