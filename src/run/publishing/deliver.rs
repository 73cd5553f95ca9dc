//! The end of a run that leaves this machine: its claim, its branch and pull request, and those of its lessons.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::factory::{Request, prompt};
use crate::remote::forge::Proposal;
use crate::run::execution::attempt::Attempt;
use crate::run::planning::allowlist;
use crate::run::publishing::{Claim, Claims, RemoteHost};
use crate::run::steps::context::RunContext;
use crate::run::{RunReport, RunRequest, Runner};
use crate::spec::SpecId;
use crate::store::memory::Lesson;
use crate::store::queue::Queue;
use crate::store::record;
use crate::store::record::{Acceptance, BRANCH_PREFIX, Effort, Publication, Stage, Trace};

/// Where finished work goes.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delivery {
    pub remote: String,
    pub pull_request: bool,
    pub claim: bool,
    /// `None` is the current branch.
    pub target: Option<BranchName>,
    pub branch_prefix: Option<String>,
    pub title: Option<String>,
}

/// A delivery that has been found possible.
pub struct Publisher {
    delivery: Delivery,
    host: Arc<RemoteHost>,
    target: BranchName,
    /// Where the target was on the remote when the command began.
    target_tip: CommitId,
}

impl Publisher {
    /// Asks all that can be asked before any agent is paid.
    pub fn open(runner: &Runner<'_>, request: &RunRequest, delivery: &Delivery) -> Result<Self> {
        let (project, repository, name) =
            (&runner.environment.project, &runner.environment.repository, &delivery.remote);
        let host = match delivery.pull_request {
            true => RemoteHost::open(project, name, request.installation.clone())?,
            false => RemoteHost::for_git(project, name)?,
        };
        if let Some(forge) = &host.forge {
            if let Some((variable, allowlist)) = forge.token_variable().zip(request.options.allowlist.as_ref())
                && !allowlist.for_publishing.contains(variable)
            {
                return Err(allowlist::unlisted(format!("{variable} as a publisher's credential")));
            }
            delivery.pull_request.then(|| forge.require_access()).transpose()?;
        }
        let target = delivery.target.clone().or_else(|| repository.current_branch());
        let target =
            target.map_or_else(|| host.remote().default_branch(), |target| Ok(Some(target)))?.unwrap_or_default();
        let Some(target_tip) = host.remote().fetch_tip(&target.reference())? else {
            return Err(Error::refused(Code::Unpushed, format!("{name} has no branch `{target}` to merge into"))
                .hint("push your branch, or name another with `--target`"));
        };
        let publisher = Self { delivery: delivery.clone(), host: Arc::new(host), target, target_tip };
        publisher.require_pushed(runner, &runner.head()?).map(|()| publisher)
    }

    fn require_pushed(&self, runner: &Runner<'_>, head: &CommitId) -> Result<()> {
        let (repository, target) = (&runner.environment.repository, &self.target);
        let now = || self.host.remote().fetch_tip(&target.reference()).ok().flatten();
        if repository.is_ancestor(head, &self.target_tip) || now().is_some_and(|tip| repository.is_ancestor(head, &tip))
        {
            return Ok(());
        }
        let why =
            format!("HEAD has commits that {}/{target} lacks, and each branch would carry them", self.delivery.remote);
        Err(Error::refused(Code::Unpushed, why).hint("push them first, or name another branch with `--target`"))
    }

    pub fn token_variables(&self) -> Vec<String> {
        self.host.forge.iter().flat_map(|forge| forge.token_variables.clone()).collect()
    }

    fn branch(&self, id: &SpecId) -> BranchName {
        BranchName::new(format!(
            "{}{}",
            self.delivery.branch_prefix.clone().unwrap_or(format!("{BRANCH_PREFIX}pr.")),
            id.slug()
        ))
    }

    /// Takes the spec's claim, if claims are in use, and makes sure that its branch can be pushed.
    pub fn reserve(&self, runner: &Runner<'_>, id: &SpecId, intent: &str) -> Result<Option<Claim>> {
        let (environment, branch) = (&runner.environment, self.branch(id));
        if !environment.repository.is_branch_name(&branch) {
            return Err(Error::usage(Code::BadBranch, format!("`{branch}` cannot be a branch's name"))
                .hint("correct the prefix"));
        }
        if environment.repository.has_path(&self.target_tip, &environment.prefix.join(&Acceptance::path(id))) {
            let why = format!("it is archived on {}/{}", self.delivery.remote, self.target);
            return Err(Error::refused(Code::Claimed, why).hint("`git pull`"));
        }
        let take =
            || Claims::on(Arc::clone(&self.host), &environment.project)?.take(id, intent, environment.policy.claim.0);
        let claim = self.delivery.claim.then(take).transpose()?;
        self.host.own_tip(&branch, Publication::of(&environment.project, id.as_str()).as_ref())?;
        Ok(claim)
    }

    fn publication(
        &self,
        id: &str,
        proposal: Proposal,
        commit: Option<CommitId>,
        files: Vec<ProjectPath>,
    ) -> Publication {
        Publication {
            version: record::VERSION,
            id: id.to_owned(),
            stage: Stage::Pushing,
            remote: self.delivery.remote.clone(),
            proposal,
            commit,
            replaces: None,
            wants_pull_request: self.delivery.pull_request,
            pull_request: None,
            files,
            set_aside: false,
            left: None,
        }
    }

    fn proposal(&self, branch: BranchName, title: &str, body: &str) -> Proposal {
        // GitHub's limits are 256 and 65,536.
        Proposal {
            branch,
            target: self.target.clone(),
            title: text::shorten(title, 250),
            body: text::shorten(body, 60_000),
        }
    }

    /// Sets a spec that was begun here aside, since the merge of another runner's work would collide with it.
    pub fn give_way(&self, runner: &Runner<'_>, id: &SpecId) -> Result<()> {
        let (factory, queue) = (&runner.unattended, Queue::load(&runner.environment.project));
        let Some(entry) = queue.open_entry(id.as_str()).filter(|entry| entry.state.is_under_way()) else {
            return Ok(());
        };
        let trace = Trace::read(&factory.project, id)?;
        if trace.last_run().is_none() || Publication::of(&factory.project, id.as_str()).is_some() {
            return Ok(());
        }
        let files = [vec![entry.path.clone(), trace.path.clone()], trace.record_files(&factory.project, id)].concat();
        let proposal = self.proposal(self.branch(id), "", "");
        factory.set_aside(&mut Publication {
            stage: Stage::Elsewhere,
            ..self.publication(id.as_str(), proposal, None, files)
        })
    }
}

impl Attempt<'_> {
    /// The commit that an acceptance would make goes on the branch, so that merging it is the acceptance.
    pub fn deliver(self, publisher: &Publisher, lessons: &[Lesson], mut report: RunReport) -> RunReport {
        let (runner, id) = (self.context.runner, self.context.plan.id().clone());
        if self.candidate().commit == self.candidate().base {
            self.context.claim.iter().for_each(Claim::fail);
            report.reason += ", so there is nothing to publish";
            return report;
        }
        let published = self.context.publish(publisher, &report).and_then(|publication| {
            report.hint = publication.obstacle().hint;
            (report.branch, report.pull_request) = (Some(publication.proposal.branch), publication.pull_request);
            report.published = true;
            self.context.publish_lessons(publisher, lessons)
        });
        match published {
            Ok(()) => report,
            Err(error) if error.code == Code::ClaimLost => {
                report.ended_by(publisher.give_way(runner, &id).err().unwrap_or(error))
            }
            Err(error) => report.failed_afterwards(error),
        }
    }
}

impl RunContext<'_> {
    fn publish(&self, publisher: &Publisher, report: &RunReport) -> Result<Publication> {
        self.phase("publishing");
        let (factory, id) = (&self.runner.unattended, self.plan.id());
        let request =
            Request { reason: Some("by the merge of its branch".into()), on_merge: true, ..Request::default() };
        let ready = self.get_ready(factory, &request);
        crate::host::fs::remove(&self.workspace)?;
        let ready = ready?;
        publisher.require_pushed(self.runner, &ready.head)?;
        let locked_queue = factory.locked_queue()?;
        let guard = self.lease.guard()?;
        let (commit, acceptance, files) = locked_queue.locked_spec(id.as_str())?.commit_for_publishing(
            &self.runner.environment.repository,
            &ready,
            &request,
        )?;
        drop((guard, locked_queue));
        let effort = Effort::of(&factory.project, &Trace::read(&factory.project, id)?);
        let run = json!({"report": report, "record": ready.work.run.record, "effort": effort});
        let body = self.runner.environment.mask.apply(&prompt::pull_request(
            &factory.project,
            &self.plan.entry,
            &self.plan.text,
            &acceptance,
            &run,
        )?);
        let title = publisher.delivery.title.as_ref().unwrap_or(&self.plan.entry.spec.title);
        let mut publication = publisher.publication(
            id.as_str(),
            publisher.proposal(publisher.branch(id), title, &body),
            Some(commit),
            files,
        );
        let earlier = Publication::of(&factory.project, id.as_str());
        publication.replaces = publisher.host.own_tip(&publication.proposal.branch, earlier.as_ref())?;
        publication.pull_request = earlier.and_then(|earlier| earlier.pull_request);
        publisher.host.publish(factory, &mut publication, self.claim.as_ref()).map(|()| publication)
    }

    fn publish_lessons(&self, publisher: &Publisher, lessons: &[Lesson]) -> Result<()> {
        if lessons.is_empty() {
            return Ok(());
        }
        let (factory, repository) = (&self.runner.unattended, &self.runner.environment.repository);
        let (id, title) =
            (format!("lessons.{}.{}", self.plan.id().slug(), self.run_id), format!("Lessons from {}", self.plan.id()));
        let commit = self.memory().commit(repository, &self.runner.head()?, lessons, &title)?;
        let proposal = publisher.proposal(
            BranchName::new(format!("{BRANCH_PREFIX}{id}")),
            &title,
            &prompt::lessons(&factory.project, lessons)?,
        );
        let mut publication = publisher.publication(&id, proposal, Some(commit), Vec::new());
        publisher.host.publish(factory, &mut publication, None)?;
        crate::host::fs::remove(&publication.folder(&factory.project))?;
        lessons.iter().try_for_each(|lesson| self.memory().forget(lesson))
    }
}
