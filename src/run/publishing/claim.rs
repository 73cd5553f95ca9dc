//! Claims: one ref a spec on a shared remote, moved only by compare-and-swap, so that many machines share one queue.
//!
//! Clocks decide only when a silent runner is given up on. That it publishes nothing afterwards rests on the swap.

use std::sync::mpsc::{RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::refusals;
use super::remote_host::RemoteHost;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{BranchName, CommitId};
use crate::base::text;
use crate::config::project::Project;
use crate::host::git::{Author, Remote, Repository, Swap, Swapped};
use crate::host::{clock, fs};
use crate::spec::SpecId;
use crate::store::record;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ClaimState {
    Running,
    Published,
    /// It needs a person, so no other runner pays for it again.
    Failed,
    Released,
}

/// The message of the commit that a claim's ref points to.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    version: u32,
    pub id: String,
    pub owner: String,
    pub fence: u64,
    pub intent: String,
    pub state: ClaimState,
    /// When it runs out. Only a running claim does.
    pub expires_ms: Option<i64>,
    pub branch: Option<BranchName>,
}

impl Terms {
    /// Why this owner may not take it, if there is a reason. Its own runs on one machine are kept apart by their leases.
    fn obstacle(&self, owner: &str, intent: &str, now_ms: i64) -> Option<String> {
        let other = &self.owner;
        match self.state {
            _ if other == owner => None,
            ClaimState::Running if self.expires_ms.is_none_or(|end| now_ms < end) => {
                Some(format!("{other} is running it"))
            }
            ClaimState::Published => {
                Some(format!("{other} published it as {}", self.branch.as_ref().map_or("", BranchName::as_str)))
            }
            ClaimState::Failed if self.intent == intent => Some(format!("{other} tried it, and it needs a person")),
            ClaimState::Running | ClaimState::Failed | ClaimState::Released => None,
        }
    }
}

/// A claim as the remote has it.
struct Posted {
    commit: CommitId,
    terms: Terms,
}

/// One project's claims on one remote.
#[derive(Clone)]
pub struct Claims {
    repository: Repository,
    host: Arc<RemoteHost>,
    namespace: String,
}

impl Claims {
    pub fn on(host: Arc<RemoteHost>, project: &Project) -> Result<Self> {
        let repository = project.repository()?;
        let prefix = repository.prefix_of(&project.root).as_str().to_owned();
        let folder = if prefix.is_empty() { prefix } else { format!("in.{}/", &text::sha256(prefix)[..8]) };
        Ok(Self { repository, host, namespace: format!("refs/loop-factory/claims/{folder}") })
    }

    fn reference(&self, id: &SpecId) -> String {
        format!("{}{}", self.namespace, id.slug())
    }

    fn read(&self, reference: &str) -> Result<Option<Posted>> {
        let Some(commit) = self.host.remote().fetch_tip(reference)? else { return Ok(None) };
        let terms = serde_json::from_str::<Terms>(&self.repository.message_of(&commit)?).ok();
        let terms = terms.filter(|terms| terms.version <= VERSION).ok_or_else(|| {
            Error::refused(Code::BadClaim, format!("{reference} is no claim that this version reads"))
                .hint("upgrade loop-factory, or delete that ref on the remote")
        })?;
        Ok(Some(Posted { commit, terms }))
    }

    pub fn list(&self) -> Result<Vec<Result<Terms>>> {
        let mut claims = Vec::new();
        for (name, _) in self.host.remote().list(&[&format!("{}*", self.namespace)])? {
            // A deeper name belongs to a project in another folder.
            if name.strip_prefix(&self.namespace).is_none_or(|id| id.contains('/')) {
                continue;
            }
            match self.read(&name) {
                Ok(Some(posted)) => claims.push(Ok(posted.terms)),
                Ok(None) => {}
                Err(error) => claims.push(Err(error)),
            }
        }
        Ok(claims)
    }

    fn commit(&self, terms: &Terms) -> Result<CommitId> {
        self.repository.commit(&self.repository.empty_tree()?, &[], &record::to_json(terms)?, Author::Factory)
    }

    /// Posts new terms. Gives their commit, or `None` if the ref was no longer at `from`.
    fn swap(&self, reference: &str, from: Option<&CommitId>, terms: &Terms) -> Result<Option<CommitId>> {
        let to = self.commit(terms)?;
        // A claim is read afresh each time, so a push of one leaves nothing to reconcile.
        let swapped = self.host.remote().swap(&[Swap { reference, from, to: &to }]);
        let swapped = swapped.map_err(refusals::of_claim)?;
        Ok(matches!(swapped, Swapped::Done).then_some(to))
    }

    /// Names this clone, by its user and an id of its own.
    fn owner(&self) -> Result<String> {
        let path = self.repository.state_dir().join("clone-id");
        let user = self.repository.user()?.map_or("a runner".into(), |(name, _)| name);
        fs::create(&path, format!("{user} ({})", clock::random_hex(4)?))?;
        Ok(fs::read_text(&path, fs::MIB)?.map(|text| text.content).unwrap_or_default())
    }

    pub fn take(&self, id: &SpecId, intent: &str, term: Duration) -> Result<Claim> {
        let reference = self.reference(id);
        let owner = self.owner()?;
        let taken = |why: String| {
            let release = format!("loop-factory runs release {}", text::shell_word(id.as_str()));
            Error::refused(Code::Claimed, why).hint(format!("see `loop-factory runs claims`; `{release}` frees it"))
        };
        let posted = self.read(&reference)?;
        let before = posted.as_ref().map(|posted| &posted.terms);
        if let Some(why) = before.and_then(|terms| terms.obstacle(&owner, intent, clock::now_ms())) {
            return Err(taken(why));
        }
        let mut terms = Terms {
            version: VERSION,
            id: id.to_string(),
            owner,
            fence: before.map_or(0, |terms| terms.fence).saturating_add(1),
            intent: intent.to_owned(),
            state: ClaimState::Running,
            expires_ms: Some(clock::now_ms() + term.as_millis() as i64),
            branch: before.and_then(|terms| terms.branch.clone()),
        };
        // What was published stays so while its owner revises it, so that a crash lets nobody publish it twice.
        if before.is_some_and(|terms| terms.state == ClaimState::Published) {
            terms.state = ClaimState::Published;
            terms.expires_ms = None;
        }
        let commit = self.swap(&reference, posted.as_ref().map(|posted| &posted.commit), &terms)?;
        let commit = commit.ok_or_else(|| taken("another runner has just taken it".into()))?;
        let fence = terms.fence;
        let held = Mutex::new(Posted { commit, terms });
        let hold = Arc::new(Hold { claims: self.clone(), reference, held, lost: OnceLock::new() });
        let (renewing, dropped) = mpsc::channel();
        let renewed = Arc::clone(&hold);
        std::thread::spawn(move || {
            while dropped.recv_timeout(term / 3) == Err(RecvTimeoutError::Timeout) {
                // A remote that cannot be reached is tried again; the swap decides in the end.
                let _ = renewed.change(ClaimState::Running, Some(clock::now_ms() + term.as_millis() as i64));
            }
        });
        Ok(Claim { hold, fence, _renewing: renewing })
    }

    /// Frees a spec whoever has it. A runner that is still at work can then publish nothing.
    pub fn release(&self, id: &SpecId) -> Result<Terms> {
        let reference = self.reference(id);
        let none =
            || Error::refused(Code::NoClaim, format!("{id} has no claim")).hint("see `loop-factory runs claims`");
        let posted = self.read(&reference)?.ok_or_else(none)?;
        let terms = Terms { state: ClaimState::Released, expires_ms: None, ..posted.terms };
        let moved = || Error::refused(Code::Claimed, "its claim has just changed").hint("run the command again");
        self.swap(&reference, Some(&posted.commit), &terms)?.ok_or_else(moved)?;
        Ok(terms)
    }
}

/// What a claim shares with the thread that renews it.
struct Hold {
    claims: Claims,
    reference: String,
    held: Mutex<Posted>,
    lost: OnceLock<Error>,
}

impl Hold {
    fn held(&self) -> MutexGuard<'_, Posted> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lose(&self) -> Error {
        let lost =
            || Error::refused(Code::ClaimLost, "its claim ran out or was released, so this runner publishes nothing");
        self.lost.get_or_init(|| lost().hint("see `loop-factory runs claims`")).clone()
    }

    /// Changes a running claim, and leaves any other as it is.
    fn change(&self, state: ClaimState, expires_ms: Option<i64>) -> Result<()> {
        let mut held = self.held();
        if held.terms.state == ClaimState::Running && self.lost.get().is_none() {
            let terms = Terms { state, expires_ms, ..held.terms.clone() };
            let commit = self.claims.swap(&self.reference, Some(&held.commit), &terms)?.ok_or_else(|| self.lose())?;
            *held = Posted { commit, terms };
        }
        Ok(())
    }
}

/// This runner's claim on a spec. It is renewed until it ends. If it is dropped while running, it is released.
pub struct Claim {
    hold: Arc<Hold>,
    pub fence: u64,
    _renewing: Sender<()>,
}

impl Claim {
    pub fn loss(&self) -> impl Fn() -> Option<Error> + use<> {
        let hold = Arc::clone(&self.hold);
        move || hold.lost.get().cloned()
    }

    /// Marks the spec as needing a person. If that cannot be said, the claim runs out by itself.
    pub fn fail(&self) {
        let _ = self.hold.change(ClaimState::Failed, None);
    }

    pub(super) fn publish(&self, remote: &Remote, branch: Swap<'_>) -> Result<Swapped> {
        let hold = &self.hold;
        let mut held = hold.held();
        let name = branch.reference.strip_prefix("refs/heads/").map(BranchName::new);
        let terms = Terms { state: ClaimState::Published, expires_ms: None, branch: name, ..held.terms.clone() };
        let to = hold.claims.commit(&terms)?;
        match remote.swap(&[Swap { reference: &hold.reference, from: Some(&held.commit), to: &to }, branch])? {
            Swapped::Overtaken(reference) if reference == hold.reference => Err(hold.lose()),
            Swapped::Done => {
                *held = Posted { commit: to, terms };
                Ok(Swapped::Done)
            }
            overtaken => Ok(overtaken),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = self.hold.change(ClaimState::Released, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_running_claim_expires_and_only_a_failed_one_yields_to_a_new_intent() {
        let is_free = |state, intent, now_ms| {
            let terms = Terms {
                version: 1,
                id: "a".into(),
                owner: "one".into(),
                fence: 1,
                intent: "old".into(),
                state,
                expires_ms: Some(10),
                branch: None,
            };
            terms.obstacle("two", intent, now_ms).is_none()
        };
        let cases = |state| [is_free(state, "old", 9), is_free(state, "old", 10), is_free(state, "new", 9)];
        assert_eq!(cases(ClaimState::Running), [false, true, false]);
        assert_eq!(cases(ClaimState::Published), [false, false, false]);
        assert_eq!(cases(ClaimState::Failed), [false, false, true]);
        assert_eq!(cases(ClaimState::Released), [true, true, true]);
    }
}
