//! One spec file, and the state that its folder gives it.

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::finding::Severity;
use crate::base::paths::ProjectPath;
use crate::base::text::{Text, file_name};
use crate::config::project::Project;
use crate::spec;
use crate::spec::{Need, Spec};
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
        for finding in &mut spec.findings {
            finding.path = path.to_string();
            // No more work starts on an archived spec.
            if state == State::Archive && finding.code == Code::MisplacedKey {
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

    pub fn text(&self, project: &Project) -> Result<Text> {
        project.read_text(&self.path, spec::MAX_BYTES)?.ok_or_else(|| {
            Error::usage(Code::NoSuchSpec, format!("{} has just been moved", self.path)).hint("run the command again")
        })
    }

    /// Fails if the file has an error, since its fields may then not be what was meant.
    pub fn require_valid(&self) -> Result<&Self> {
        match self.spec.first_error() {
            Some(finding) => Err(finding.clone().into()),
            None => Ok(self),
        }
    }

    /// Fails also if work on it would go without a restriction that was typed.
    pub fn require_fit_to_start(&self) -> Result<&Self> {
        match self.require_valid()?.spec.misplaced_key() {
            Some(finding) => Err(Error::refused(finding.code.clone(), finding.located()).hint(&finding.hint)),
            None => Ok(self),
        }
    }
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
