//! One spec file, and the state that its folder gives it.

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Severity;
use crate::base::paths::ProjectPath;
use crate::base::text::{Text, file_name};
use crate::config::project::{DROPPED, Project};
use crate::spec;
use crate::spec::{Intent, Need, Spec};
use crate::store::attachments;
use crate::store::record::{Acceptance, Trace};
use crate::store::state::State;

#[derive(Debug, Clone)]
pub struct Entry {
    pub path: ProjectPath,
    pub state: State,
    pub spec: Spec,
}

impl Entry {
    /// Reads a spec. `None` if the file is gone; one that cannot be read has that among its findings.
    pub fn read(project: &Project, path: ProjectPath, state: State) -> Option<Self> {
        Self::read_for(Need::Everything, project, path, state)
    }

    pub(super) fn read_for(need: Need, project: &Project, path: ProjectPath, state: State) -> Option<Self> {
        let need = if need == Need::Readiness && state != State::Inbox { Need::Heading } else { need };
        let mut spec = match project.read_text(&path, spec::MAX_BYTES) {
            Ok(text) => Spec::parse_for(need, &text?.content, stem(&path)),
            Err(finding) => Spec::unreadable(stem(&path), finding),
        };
        if spec.has_later_parts()
            && let Some(recorded) = recorded_intent(project, &spec, state)
        {
            spec.cover_only(&recorded);
        }
        if need != Need::Heading || state != State::Archive {
            attachments::take_digests(&project.root, &mut spec);
        }
        for finding in &mut spec.findings {
            finding.path = path.to_string();
            if is_too_late_for(&finding.code, state) {
                finding.severity = Severity::Warning;
            }
        }
        Some(Self { path, state, spec })
    }

    pub fn file_name(&self) -> &str {
        file_name(&self.path)
    }

    pub fn stem(&self) -> &str {
        stem(&self.path)
    }

    pub fn is_dropped(&self) -> bool {
        self.path.strip_prefix(DROPPED).is_some_and(|below| below.starts_with('/'))
    }

    /// Fails for a spec that will not be done.
    pub fn require_not_dropped(&self) -> Result<&Self> {
        if !self.is_dropped() {
            return Ok(self);
        }
        let id = &self.spec.id;
        Err(Error::refused(Code::Dropped, format!("{id} was dropped"))
            .hint(format!("run `{}` to take it up again", id.command("reopen --reason TEXT"))))
    }

    pub fn text(&self, project: &Project) -> Result<Text> {
        project.read_text(&self.path, spec::MAX_BYTES)?.ok_or_else(|| {
            Error::usage(Code::NoSuchSpec, format!("{} has just been moved", self.path)).hint("run the command again")
        })
    }

    /// The records and attachments that are committed with it, besides its trace.
    pub fn companions(&self, project: &Project, trace: &Trace) -> Vec<ProjectPath> {
        let mut files = trace.record_files(project, &self.spec.id);
        files.extend(attachments::sound_paths(&self.spec));
        files
    }

    /// The intent of all that its file and attachments say now, whatever an earlier record covered.
    pub fn whole_intent(&self, project: &Project) -> Result<Intent> {
        Ok(attachments::parse_with(&project.root, &self.text(project)?.content, self.stem()).intent())
    }

    /// Fails if the file has an error, since its fields may then not be what was meant.
    pub fn require_valid(&self) -> Result<&Self> {
        match self.spec.first_error() {
            Some(finding) => Err(finding.clone().into()),
            None => Ok(self),
        }
    }

    /// Fails also if work on it would go without a restriction or an attachment that was typed.
    pub fn require_fit_to_start(&self) -> Result<&Self> {
        match self.require_not_dropped()?.require_valid()?.spec.obstacle_to_work() {
            Some(finding) => Err(Error::refused(finding.code.clone(), finding.located()).hint(&finding.hint)),
            None => Ok(self),
        }
    }
}

/// The intent that a spec is held to. A record that cannot be read is for `check` to report.
fn recorded_intent(project: &Project, spec: &Spec, state: State) -> Option<Intent> {
    match state {
        State::Inbox => None,
        State::Active | State::Review => Trace::read(project, &spec.id).ok()?.intent().cloned(),
        State::Archive => Acceptance::read(project, &spec.id).ok()??.intent,
    }
}

/// Whether a fault would only have kept a spec from getting to this state, and so is no error any more.
fn is_too_late_for(code: &Code, state: State) -> bool {
    match code {
        Code::MisplacedKey | Code::BadAttachment => state == State::Archive,
        Code::UnreadSpec => state != State::Inbox,
        _ => false,
    }
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
