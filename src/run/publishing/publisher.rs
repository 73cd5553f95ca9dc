//! One command's way to a remote: it reserves specs there, and publishes their commits and their lessons.

use std::sync::Arc;

use super::claim::{Claim, Claims};
use super::push::{self, Begun};
use super::remote_host::RemoteHost;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId, RunId};
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::factory::{Factory, prompt};
use crate::host::fs;
use crate::remote::forge::{Forge, Proposal};
use crate::run::checkouts::RunEnvironment;
use crate::run::planning::allowlist::{Allowlist, unlisted};
use crate::run::planning::options::Delivery;
use crate::run::planning::request::RunRequest;
use crate::run::planning::stack;
use crate::spec::{Spec, SpecId};
use crate::store::memory::{Lesson, Memory};
use crate::store::queue::Queue;
use crate::store::record::{self, Acceptance, BRANCH_PREFIX, Publication, Stage, Trace};

/// GitHub's limits are 256 and 65,536.
const MAX_TITLE_CHARS: usize = 250;
const MAX_BODY_CHARS: usize = 60_000;

/// A delivery that has been found possible.
pub struct Publisher<'a> {
    environment: &'a RunEnvironment,
    /// The factory as automation.
    factory: &'a Factory,
    delivery: &'a Delivery,
    host: Arc<RemoteHost>,
    target: BranchName,
    /// Where the target was on the remote when the command began.
    target_tip: CommitId,
}

impl<'a> Publisher<'a> {
    /// Asks all that can be asked before any agent is paid.
    pub fn open(
        environment: &'a RunEnvironment,
        factory: &'a Factory,
        request: &RunRequest,
        delivery: &'a Delivery,
    ) -> Result<Self> {
        let name = &delivery.remote;
        let host = if delivery.pull_request {
            RemoteHost::open(&environment.project, name, request.installation.clone())?
        } else {
            RemoteHost::for_git(&environment.project, name)?
        };
        if let Some(forge) = &host.forge {
            require_listed_token(forge, request.options.allowlist.as_ref())?;
            if delivery.pull_request {
                forge.require_access()?;
            }
        }
        let mut target = delivery.target.clone();
        if target.is_none() {
            target = environment.repository.current_branch()?;
        }
        if target.is_none() {
            target = host.remote().default_branch()?;
        }
        let no_target = |target: &str| {
            Error::refused(Code::Unpushed, format!("{name} has no branch `{target}` to merge into"))
                .hint("push your branch, or name another with `--target`")
        };
        let target = target.ok_or_else(|| no_target(""))?;
        let target_tip = host.remote().fetch_tip(&target.reference())?.ok_or_else(|| no_target(target.as_str()))?;
        let publisher = Self { environment, factory, delivery, host: Arc::new(host), target, target_tip };
        publisher.require_pushed(&stack::require_head(&environment.repository)?)?;
        Ok(publisher)
    }

    /// Fails if the target lacks this commit of the user's, which a published branch would then carry.
    pub fn require_pushed(&self, head: &CommitId) -> Result<()> {
        let repository = &self.environment.repository;
        if repository.is_ancestor(head, &self.target_tip)? {
            return Ok(());
        }
        if let Ok(Some(tip_now)) = self.host.remote().fetch_tip(&self.target.reference())
            && repository.is_ancestor(head, &tip_now)?
        {
            return Ok(());
        }
        let why = format!(
            "HEAD has commits that {}/{} lacks, and each branch would carry them",
            self.delivery.remote, self.target
        );
        Err(Error::refused(Code::Unpushed, why).hint("push them first, or name another branch with `--target`"))
    }

    /// The variables that may hold the forge's token, which no command of a run gets.
    pub fn token_variables(&self) -> &[String] {
        self.host.forge.as_ref().map_or(&[], |forge| &forge.token_variables)
    }

    fn branch(&self, id: &SpecId) -> BranchName {
        match &self.delivery.branch_prefix {
            Some(prefix) => BranchName::new(format!("{prefix}{}", id.slug())),
            None => BranchName::new(format!("{BRANCH_PREFIX}pr.{}", id.slug())),
        }
    }

    /// Takes the spec's claim, if claims are in use, and makes sure that its branch can be pushed.
    pub fn reserve(&self, spec: &Spec) -> Result<Option<Claim>> {
        let RunEnvironment { project, repository, prefix, policy, .. } = self.environment;
        let id = &spec.id;
        let branch = self.branch(id);
        if !repository.is_branch_name(&branch)? {
            return Err(Error::usage(Code::BadBranch, format!("`{branch}` cannot be a branch's name"))
                .hint("correct the prefix"));
        }
        if repository.has_path(&self.target_tip, &prefix.join(&Acceptance::path(id))) {
            let why = format!("it is archived on {}/{}", self.delivery.remote, self.target);
            return Err(Error::refused(Code::Claimed, why).hint("`git pull`"));
        }
        let mut claim = None;
        if self.delivery.claim {
            let claims = Claims::on(Arc::clone(&self.host), project)?;
            claim = Some(claims.take(id, &spec.intent().digest, policy.claim.0)?);
        }
        self.host.own_tip(&branch, Publication::of(project, id.as_str()).as_ref())?;
        Ok(claim)
    }

    /// A spec's publication, with all that the remote must be asked for it.
    pub fn draft(&self, spec: &Spec) -> Result<Publication> {
        let title = self.delivery.title.as_ref().unwrap_or(&spec.title);
        let mut publication = self.publication(spec.id.as_str(), self.branch(&spec.id), title, "");
        let earlier = Publication::of(&self.factory.project, spec.id.as_str());
        publication.replaces = self.host.own_tip(&publication.proposal.branch, earlier.as_ref())?;
        publication.pull_request = earlier.and_then(|earlier| earlier.pull_request);
        Ok(publication)
    }

    /// Puts a draft on record. `files` are the spec and its records, which leave the checkout once it is sent.
    pub fn begin(
        &self,
        mut draft: Publication,
        commit: CommitId,
        files: Vec<ProjectPath>,
        body: &str,
    ) -> Result<Begun> {
        draft.files = files;
        draft.proposal.body = text::shorten(body, MAX_BODY_CHARS);
        push::begin(&self.factory.project, draft, commit)
    }

    /// Puts a spec's commit on its branch.
    pub fn send(&self, begun: Begun, claim: Option<&Claim>) -> Result<Publication> {
        push::send(&self.host, self.factory, begun, claim)
    }

    /// Puts a run's lessons on one branch of their own, and forgets their proposals here.
    pub fn publish_lessons(
        &self,
        memory: &Memory<'_>,
        spec: &SpecId,
        run_id: &RunId,
        lessons: &[Lesson],
    ) -> Result<()> {
        if lessons.is_empty() {
            return Ok(());
        }
        let RunEnvironment { project, repository, .. } = self.environment;
        let id = format!("lessons.{}.{run_id}", spec.slug());
        let title = format!("Lessons from {spec}");
        let commit = memory.commit(repository, &stack::require_head(repository)?, lessons, &title)?;
        let branch = BranchName::new(format!("{BRANCH_PREFIX}{id}"));
        let draft = self.publication(&id, branch, &title, &prompt::lessons(project, lessons)?);
        let publication = self.send(push::begin(project, draft, commit)?, None)?;
        fs::remove(&publication.folder(project))?;
        for lesson in lessons {
            memory.forget(lesson)?;
        }
        Ok(())
    }

    /// Sets a spec that was begun here aside, since the merge of another runner's work would collide with it.
    pub fn give_way(&self, id: &SpecId) -> Result<()> {
        let project = &self.factory.project;
        let queue = Queue::load(project);
        let Some(entry) = queue.open_entry(id.as_str()).filter(|entry| entry.state.is_under_way()) else {
            return Ok(());
        };
        let trace = Trace::read(project, id)?;
        if trace.last_run().is_none() || Publication::of(project, id.as_str()).is_some() {
            return Ok(());
        }
        let mut publication = self.publication(id.as_str(), self.branch(id), "", "");
        publication.stage = Stage::Elsewhere;
        publication.files = vec![entry.path.clone(), trace.path.clone()];
        publication.files.extend(entry.companions(project, &trace));
        self.factory.set_aside(&mut publication)
    }

    /// A publication that has not begun.
    fn publication(&self, id: &str, branch: BranchName, title: &str, body: &str) -> Publication {
        let proposal = Proposal {
            branch,
            target: self.target.clone(),
            title: text::shorten(title, MAX_TITLE_CHARS),
            body: text::shorten(body, MAX_BODY_CHARS),
        };
        Publication {
            version: record::VERSION,
            id: id.to_owned(),
            stage: Stage::Pushing,
            remote: self.delivery.remote.clone(),
            proposal,
            commit: None,
            replaces: None,
            wants_pull_request: self.delivery.pull_request,
            pull_request: None,
            files: Vec::new(),
            set_aside: false,
            left: None,
        }
    }
}

fn require_listed_token(forge: &Forge, allowlist: Option<&Allowlist>) -> Result<()> {
    if let Some(allowlist) = allowlist
        && let Some(variable) = forge.token_variable()
        && !allowlist.for_publishing.contains(variable)
    {
        return Err(unlisted(format!("{variable} as a publisher's credential")));
    }
    Ok(())
}
