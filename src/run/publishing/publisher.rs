//! One command's way to a remote: it reserves specs there, and publishes their commits and their lessons.

use std::sync::Arc;

use super::claim::{Claim, Claims};
use super::push::{self, Begun};
use super::remote_host::RemoteHost;
use super::target::Target;
use super::{branches, refusals};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId, RunId};
use crate::base::paths::ProjectPath;
use crate::base::text;
use crate::config::publish_rules::PublishRules;
use crate::factory::{Factory, prompt};
use crate::host::fs;
use crate::host::git::Swap;
use crate::remote::forge::{Forge, Proposal, PullState};
use crate::run::checkouts::RunEnvironment;
use crate::run::planning::allowlist::{Allowlist, unlisted};
use crate::run::planning::options::Delivery;
use crate::run::planning::request::RunRequest;
use crate::run::planning::stack;
use crate::spec::{Spec, SpecId};
use crate::store::memory::{Lesson, Memory};
use crate::store::queue::Queue;
use crate::store::record::{self, Acceptance, Publication, Stage, Trace};

/// GitLab takes 255 in a title, and GitHub 65,536 in a body.
const MAX_TITLE_CHARS: usize = 250;
const MAX_BODY_CHARS: usize = 60_000;

/// A delivery that has been found possible.
pub struct Publisher<'a> {
    environment: &'a RunEnvironment,
    /// The factory as automation.
    factory: &'a Factory,
    delivery: &'a Delivery,
    host: Arc<RemoteHost>,
    target: Target,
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
        let mut upstream = None;
        if let Some(forge) = &host.forge {
            require_listed_token(forge, request.options.allowlist.as_ref())?;
            if delivery.pull_request {
                upstream = ask_forge(forge, &environment.settings.publish)?;
            }
        }
        let target = Target::find(&environment.repository, &host, delivery.target.clone(), upstream)?;
        let publisher = Self { environment, factory, delivery, host: Arc::new(host), target };
        publisher.require_pushed(&stack::require_head(&environment.repository)?)?;
        publisher.require_safe_pattern()?;
        Ok(publisher)
    }

    /// Fails if the target lacks this commit of the user's, which a published branch would then carry.
    pub fn require_pushed(&self, head: &CommitId) -> Result<()> {
        self.target.require_holds(&self.environment.repository, &self.host, head)
    }

    fn rules(&self) -> &PublishRules {
        &self.environment.settings.publish
    }

    /// Fails if some id would make the pattern name the remote's default branch.
    fn require_safe_pattern(&self) -> Result<()> {
        if let Some(pattern) = &self.rules().branch
            && let Some(base) = self.host.authorise(&self.target.remote).default_branch()?
            && pattern.id_in(base.as_str()).is_some()
        {
            let why = format!("`publish.branch` could name {base}, the default branch of {}", self.target.remote.name);
            return Err(Error::usage(Code::BadBranch, why).hint("begin the pattern with a folder of its own"));
        }
        Ok(())
    }

    /// The variables that may hold the forge's token, which no command of a run gets.
    pub fn token_variables(&self) -> &[String] {
        self.host.forge.as_ref().map_or(&[], |forge| &forge.token_variables)
    }

    /// The branch of a spec that has none yet.
    fn new_branch(&self, id: &SpecId) -> BranchName {
        match &self.delivery.branch_prefix {
            Some(prefix) => BranchName::new(format!("{prefix}{}", id.slug())),
            None => branches::of_spec(self.rules().branch.as_ref(), id),
        }
    }

    /// The branch that a spec goes to. One that it was published on stays its own, whatever the settings now say.
    fn branch(&self, id: &SpecId, earlier: Option<&Publication>) -> Result<BranchName> {
        let new = self.new_branch(id);
        let older = match earlier {
            Some(earlier) => earlier.proposal.branch.clone(),
            // Another clone may have published it before the project had a pattern.
            None if self.delivery.branch_prefix.is_none() => branches::of_spec(None, id),
            None => return Ok(new),
        };
        let is_still_there = older != new && self.host.remote().tip(&older.reference())?.is_some();
        Ok(if is_still_there { older } else { new })
    }

    /// Fails unless the name of a spec's first branch is valid, and is not that of a branch of the user's.
    fn require_free_name(&self, branch: &BranchName) -> Result<()> {
        let repository = &self.environment.repository;
        let way_out = "give the spec another id, or change `publish.branch`";
        if !repository.is_branch_name(branch)? {
            return Err(Error::usage(Code::BadBranch, format!("`{branch}` cannot be a branch's name"))
                .hint("correct the prefix"));
        }
        if *branch == self.target.branch {
            return Err(Error::usage(Code::BadBranch, format!("{branch} is the branch to merge into")).hint(way_out));
        }
        if !branch.as_str().starts_with(record::BRANCH_PREFIX) && repository.branch_tip(branch).is_some() {
            return Err(Error::refused(Code::BranchTaken, format!("you have a branch {branch} of your own"))
                .hint(format!("rename that, or {way_out}")));
        }
        Ok(())
    }

    /// Takes the spec's claim, if claims are in use, and makes sure that its branch can be pushed.
    pub fn reserve(&self, spec: &Spec) -> Result<Option<Claim>> {
        let RunEnvironment { project, repository, prefix, policy, .. } = self.environment;
        let id = &spec.id;
        if Publication::of(project, id.as_str()).is_none() {
            self.require_free_name(&self.new_branch(id))?;
        }
        if repository.has_path(&self.target.tip, &prefix.join(&Acceptance::path(id))) {
            return Err(Error::refused(Code::Claimed, format!("it is archived on {}", self.target)).hint("`git pull`"));
        }
        let mut claim = None;
        if self.delivery.claim {
            let claims = Claims::on(Arc::clone(&self.host), project)?;
            claim = Some(claims.take(id, &spec.intent().digest, policy.claim.0)?);
        }
        let draft = self.draft(spec)?;
        if self.rules().preflight {
            self.try_push(&draft)?;
        }
        Ok(claim)
    }

    /// Fails if the remote would refuse the draft's branch. HEAD stands in for the work, which is yet to be done.
    fn try_push(&self, draft: &Publication) -> Result<()> {
        let Publication { remote, proposal: Proposal { branch, .. }, replaces, .. } = draft;
        let head = stack::require_head(&self.environment.repository)?;
        let swap = Swap { reference: &branch.reference(), from: replaces.as_ref(), to: &head };
        match self.host.remote().objection_to(swap)? {
            None => Ok(()),
            Some(words) if replaces.is_some() => Err(refusals::of_update(remote, branch, &words)),
            Some(words) => Err(refusals::of_new_branch(remote, branch, &words)),
        }
    }

    /// A spec's publication, with all that the remote must be asked for it.
    pub fn draft(&self, spec: &Spec) -> Result<Publication> {
        let title = self.delivery.title.as_ref().unwrap_or(&spec.title);
        let earlier = Publication::of(&self.factory.project, spec.id.as_str());
        let mut draft = self.publication(spec.id.as_str(), self.branch(&spec.id, earlier.as_ref())?, title, "");
        draft.replaces = self.host.own_tip(&draft.proposal.branch, earlier.as_ref())?;
        // An open pull request is updated in the repository where it is.
        if let Some(Publication { proposal, pull_request: Some(pull), .. }) = earlier
            && pull.state == PullState::Open
            && draft.replaces.is_some()
        {
            draft.proposal.upstream = proposal.upstream;
            draft.pull_request = Some(pull);
        }
        Ok(draft)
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
    pub fn send(&self, id: &SpecId, begun: Begun, claim: Option<&Claim>) -> Result<Publication> {
        let sent = push::send(&self.host, self.factory, begun, claim, |failure| refusals::of_work(id, failure));
        // Another runner would pay for the same work, and be refused in the same way.
        if let (Err(error), Some(claim)) = (&sent, claim)
            && error.code == Code::PushRefused
        {
            claim.fail();
        }
        sent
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
        let branch = branches::of_lessons(self.rules().branch.as_ref(), spec, run_id);
        let draft = self.publication(&id, branch, &title, &prompt::lessons(project, lessons)?);
        let begun = push::begin(project, draft, commit)?;
        let publication = push::send(&self.host, self.factory, begun, None, |failure| failure)?;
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
        let mut publication = self.publication(id.as_str(), self.new_branch(id), "", "");
        publication.stage = Stage::Elsewhere;
        publication.files = vec![entry.path.clone(), trace.path.clone()];
        publication.files.extend(entry.companions(project, &trace));
        self.factory.set_aside(&mut publication)
    }

    /// A publication that has not begun.
    fn publication(&self, id: &str, branch: BranchName, title: &str, body: &str) -> Publication {
        let proposal = Proposal {
            branch,
            target: self.target.branch.clone(),
            upstream: self.target.upstream.clone(),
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

/// Fails if the token could publish nothing. Gives the repository that pull requests go to, if that is another.
fn ask_forge(forge: &Forge, rules: &PublishRules) -> Result<Option<String>> {
    let standing = forge.pulls()?.standing()?;
    if let Some(obstacle) = standing.obstacle.filter(|_| rules.preflight) {
        return Err(obstacle);
    }
    Ok(standing.parent.filter(|_| rules.upstream && !forge.is_confined_to_its_repository()))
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
