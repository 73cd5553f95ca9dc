//! Verify: runs a spec's checks in the user's checkout, and records the receipts.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Factory, LockedSpec};
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::TreeId;
use crate::config::project::Project;
use crate::engine::EventKind;
use crate::proof::{CheckRunner, Place, Receipt, SigningKey, Subject, Suite, Verdict};
use crate::spec::{Check, Spec, SpecId};
use crate::store::queue::Entry;
use crate::store::record::{Manifest, Signal, Status, Trace};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Verified {
    pub id: SpecId,
    pub ok: bool,
    /// Whether a person judges it against `criteria`.
    pub manual: bool,
    pub criteria: Vec<String>,
    pub receipts: Vec<Receipt>,
}

impl Verified {
    /// A result that holds the receipts of the last time that the checks ran.
    pub fn as_recorded(project: &Project, spec: &Spec, ok: bool) -> Result<Self> {
        Ok(Self::new(spec, ok, Trace::read(project, &spec.id)?.last_receipts(project)))
    }

    fn new(spec: &Spec, ok: bool, receipts: Vec<Receipt>) -> Self {
        let manual = spec.verification.is_manual();
        Self { id: spec.id.clone(), ok, manual, criteria: spec.criteria.clone(), receipts }
    }
}

/// Runs a spec's checks on the checkout's present tree, and signs their receipts with the key.
pub type TreeChecker<'a> = &'a mut dyn FnMut(&TreeId, &SigningKey) -> Result<Vec<Receipt>>;

impl Factory {
    pub fn verify(&self, entry: &Entry, starting: &mut dyn FnMut(&Check)) -> Result<Verified> {
        let checks = self.suite(&entry.spec)?.checks();
        self.verify_with(entry, &mut |tree, key| self.check_in_place(&entry.spec, &checks, tree, key, starting))
    }

    pub fn verify_with(&self, entry: &Entry, check_tree: TreeChecker<'_>) -> Result<Verified> {
        let spec = &entry.require_valid()?.spec;
        if spec.verification.is_missing() {
            return Err(Error::refused(Code::HasCheck, format!("cannot verify {}: it has no check", spec.id))
                .hint(format!("add one under `verification` in {}", entry.path)));
        }
        let mut receipts = Vec::new();
        if !self.suite(spec)?.checks().is_empty() {
            let tree = self.project.snapshot(&self.project.repository()?)?;
            receipts = check_tree(&tree, &SigningKey::load_or_create()?)?;
            let locked_queue = self.locked_queue()?;
            let mut locked_spec = locked_queue.locked_spec(spec.id.as_str())?;
            self.record_receipts(&mut locked_spec, &receipts)?;
            locked_spec.save()?;
        }
        let ok = receipts.iter().all(Receipt::passed);
        Ok(Verified::new(spec, ok, receipts))
    }

    /// The last receipts, green or red, if they are for exactly the present code.
    pub fn current_receipts(&self, spec: &Spec, trace: &Trace) -> Result<Option<Vec<Receipt>>> {
        let receipts = trace.last_receipts(&self.project);
        let repository = self.project.repository()?;
        let Some(key) = SigningKey::load() else { return Ok(None) };
        if receipts.is_empty() || !repository.tree_tells_all() {
            return Ok(None);
        }
        let subject = Subject::of(spec, &self.project.snapshot(&repository)?);
        if Verdict::of(&receipts, &self.suite(spec)?.checks(), &subject, &key) == Verdict::Unknown {
            return Ok(None);
        }
        Ok(Some(receipts))
    }

    pub fn suite(&self, spec: &Spec) -> Result<Suite> {
        Suite::of(Some(spec), &self.settings, &self.project)
    }

    pub fn check_in_place(
        &self,
        spec: &Spec,
        checks: &[Check],
        tree: &TreeId,
        key: &SigningKey,
        starting: &mut dyn FnMut(&Check),
    ) -> Result<Vec<Receipt>> {
        let runner = CheckRunner {
            directory: &self.project.root,
            subject: Subject::of(spec, tree),
            key,
            default_timeout: self.settings.check_timeout.0,
            place: Place::InPlace,
            launch: &Ok,
            variable: &crate::host::env::var,
        };
        runner.run_all(&self.suite(spec)?, checks, starting)
    }

    /// Writes a manifest of the receipts. Its event is held, since an acceptance may yet be refused by them.
    pub fn record_receipts(&self, locked_spec: &mut LockedSpec<'_>, receipts: &[Receipt]) -> Result<()> {
        let passed = receipts.iter().filter(|receipt| receipt.passed()).count();
        let status = if passed == receipts.len() { Status::Verified } else { Status::Failed };
        let bytes = locked_spec.entry.text(&self.project)?.encode();
        let mut manifest = Manifest::new(&locked_spec.entry.spec, &locked_spec.entry.path, &bytes, status)?;
        manifest.receipts = receipts.to_vec();
        let mut event = locked_spec.event(EventKind::Signal, Signal::Verify);
        event.message = Some(format!("{passed} of {} checks passed", receipts.len()));
        event.manifest = Some(manifest.create(&self.project)?);
        locked_spec.hold(event)
    }
}
