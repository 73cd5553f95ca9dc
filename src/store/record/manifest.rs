//! `runs/`: one manifest each time a spec is handed to an agent or has its checks run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{RunRecord, SignedJudgement, file};
use crate::agent::Agent;
use crate::base::error::Result;
use crate::base::ids::RunId;
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::config::project;
use crate::config::project::Project;
use crate::host::{clock, fs};
use crate::proof::Receipt;
use crate::spec::Spec;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Dispatched,
    Running,
    /// The agent ended without an error. That says nothing of its work.
    Executed,
    Verified,
    Failed,
    Interrupted,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub id: String,
    pub title: String,
    pub agent: Option<String>,
    pub command: Vec<String>,
    pub created_at: String,
    pub updated_at: String,
    pub prompt_path: Option<ProjectPath>,
    pub spec_path: ProjectPath,
    pub spec_sha256: String,
    pub status: Status,
    pub version: u32,
    pub run_id: RunId,
    pub intent: String,
    pub receipts: Vec<Receipt>,
    /// The spec was accepted on its receipts, which have moved to the acceptance record.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub receipts_in_acceptance: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunRecord>,
    /// For work in the user's checkout that was judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judgement: Option<SignedJudgement>,
}

impl Manifest {
    pub fn name_agent(&mut self, agent: &Agent) {
        self.agent = Some(agent.name.clone());
        self.command = agent.command();
    }

    pub fn new(spec: &Spec, spec_path: &ProjectPath, spec_bytes: &[u8], status: Status) -> Result<Self> {
        let now = clock::now();
        Ok(Self {
            id: spec.id.to_string(),
            title: spec.title.clone(),
            agent: None,
            command: Vec::new(),
            created_at: now.clone(),
            updated_at: now,
            prompt_path: None,
            spec_path: spec_path.to_owned(),
            spec_sha256: text::sha256(spec_bytes),
            status,
            version: file::VERSION,
            run_id: clock::new_run_id()?,
            intent: spec.intent().digest,
            receipts: Vec::new(),
            receipts_in_acceptance: false,
            run: None,
            judgement: None,
        })
    }

    /// Writes it as a new file, and returns that file's path.
    pub fn create(&self, project: &Project) -> Result<ProjectPath> {
        file::create_timed(project, |time| format!("{}/{time}.{}.json", project::RUNS, self.id), self)
    }

    pub fn update(&mut self, project: &Project, path: &str, status: Status) -> Result<()> {
        self.status = status;
        self.updated_at = clock::now();
        self.write(project, path)
    }

    pub fn write(&self, project: &Project, path: &str) -> Result<()> {
        fs::write(&project.path(&Self::inside(path)), file::to_json(self)?)
    }

    pub fn has_receipts(&self) -> bool {
        self.receipts_in_acceptance || !self.receipts.is_empty()
    }

    /// A path from a trace, kept within the folder of manifests.
    pub fn inside(path: &str) -> ProjectPath {
        ProjectPath::new(format!("{}/{}", project::RUNS, text::file_name(path)))
    }

    /// Reads the manifest that a trace names. `None` if it is gone or damaged: the checks then run again.
    pub fn read(project: &Project, path: &str) -> Option<Self> {
        file::read_json(project, &Self::inside(path)).ok()?
    }
}
