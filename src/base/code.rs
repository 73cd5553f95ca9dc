//! The code of every error and finding. Programs read them, so the text of one never changes.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

/// Declares each code once: its variant, and its text.
macro_rules! codes {
    ($($variant:ident = $text:literal,)*) => {
        /// What kind of thing went wrong.
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub enum Code {
            $($variant,)*
            /// The id of a guard in a user's definition. Whatever it spells, it is no other code.
            Guard(String),
        }

        impl Code {
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Guard(id) => id,
                }
            }
        }
    };
}

codes! {
    Actor = "actor",
    Adapter = "adapter",
    AdapterDrift = "adapter-drift",
    Agent = "agent",
    AgentFailed = "agent-failed",
    Agents = "agents",
    AmbiguousSpec = "ambiguous-spec",
    ApiBadAgentKey = "bad_agent_key",
    ApiBadHost = "bad_host",
    ApiBadOrigin = "bad_origin",
    ApiBadRequest = "bad_request",
    ApiBadSignature = "bad_signature",
    ApiBadToken = "bad_token",
    ApiKeysFromCli = "keys_from_cli",
    ApiNotFound = "not_found",
    ApiRateLimited = "rate_limited",
    ApiTooLarge = "too_large",
    ArchiveWithoutAcceptance = "archive-without-acceptance",
    ArchivedWithoutRecord = "archived-without-record",
    BadAppKey = "bad-app-key",
    BadAttachment = "bad-attachment",
    BadBranch = "bad-branch",
    BadCheck = "bad-check",
    BadClaim = "bad-claim",
    BadEncoding = "bad-encoding",
    BadEvent = "bad-event",
    BadFrontMatter = "bad-front-matter",
    BadHoldout = "bad-holdout",
    BadId = "bad-id",
    BadLesson = "bad-lesson",
    BadMap = "bad-map",
    BadPlan = "bad-plan",
    BadRecord = "bad-record",
    BadSettings = "bad-settings",
    BadSource = "bad-source",
    BadStep = "bad-step",
    BadTemplate = "bad-template",
    BadTrigger = "bad-trigger",
    BadValue = "bad-value",
    BadYaml = "bad-yaml",
    BaseRed = "base-red",
    BranchSwitched = "branch-switched",
    BranchTaken = "branch-taken",
    Budget = "budget",
    Cache = "cache",
    Cancelled = "cancelled",
    CannotEdit = "cannot-edit",
    CannotHonour = "cannot-honour",
    Changed = "changed",
    CheckedOut = "checked-out",
    ChecksGreen = "checks-green",
    ClaimLost = "claim-lost",
    Claimed = "claimed",
    Clock = "clock",
    Conflict = "conflict",
    ConflictMarker = "conflict-marker",
    CutAtComment = "cut-at-comment",
    DeadEnd = "dead-end",
    Demo = "demo",
    DependenciesMet = "dependencies-met",
    DependencyCycle = "dependency-cycle",
    DiskFull = "disk-full",
    DuplicateId = "duplicate-id",
    DuplicateKey = "duplicate-key",
    EffectUnknown = "effect-unknown",
    EmptyTitle = "empty-title",
    Factory = "factory",
    Failed = "failed",
    Feedback = "feedback",
    FileSystem = "file-system",
    Forge = "forge",
    ForgeDenied = "forge-denied",
    ForgeNotFound = "forge-not-found",
    ForgeRejected = "forge-rejected",
    Forked = "forked",
    ForkedTrace = "forked-trace",
    GateFailed = "gate-failed",
    GateUnverified = "gate-unverified",
    Gh = "gh",
    Git = "git",
    Grilled = "grilled",
    Halted = "halted",
    HandEdits = "hand-edits",
    HasCheck = "has-check",
    HasCriteria = "has-criteria",
    HeadMoved = "head-moved",
    HumanOnly = "human-only",
    InTheWay = "in-the-way",
    InUse = "in-use",
    IntentChanged = "intent-changed",
    IntentUnchanged = "intent-unchanged",
    Internal = "internal",
    Interrupted = "interrupted",
    Io = "io",
    LeaseLost = "lease-lost",
    Limit = "limit",
    Limited = "limited",
    LocalEdits = "local-edits",
    Login = "login",
    MayAccept = "may-accept",
    Mcp = "mcp",
    MemoryFull = "memory-full",
    MisplacedKey = "misplaced-key",
    Moved = "moved",
    NameTaken = "name-taken",
    NearMissKey = "near-miss-key",
    NeedsAgent = "needs-agent",
    NeedsHuman = "needs-human",
    NeedsQuotes = "needs-quotes",
    NewerFormat = "newer-format",
    NoAgent = "no-agent",
    NoCandidate = "no-candidate",
    NoClaim = "no-claim",
    NoCommit = "no-commit",
    NoFactory = "no-factory",
    NoForge = "no-forge",
    NoGit = "no-git",
    NoHome = "no-home",
    NoOwner = "no-owner",
    NoQuestion = "no-question",
    NoRegression = "no-regression",
    NoRepository = "no-repository",
    NoSandbox = "no-sandbox",
    NoSecret = "no-secret",
    NoSuchInstance = "no-such-instance",
    NoSuchLesson = "no-such-lesson",
    NoSuchLoop = "no-such-loop",
    NoSuchPath = "no-such-path",
    NoSuchPlan = "no-such-plan",
    NoSuchProgram = "no-such-program",
    NoSuchRemote = "no-such-remote",
    NoSuchRevision = "no-such-revision",
    NoSuchRun = "no-such-run",
    NoSuchSchema = "no-such-schema",
    NoSuchSide = "no-such-side",
    NoSuchSpec = "no-such-spec",
    NoTerminal = "no-terminal",
    NoToken = "no-token",
    NotAnAnswer = "not-an-answer",
    NotDispatched = "not-dispatched",
    NotGranted = "not-granted",
    NotRunning = "not-running",
    NotStarted = "not-started",
    NotStopped = "not-stopped",
    NothingToImport = "nothing-to-import",
    OpenFence = "open-fence",
    Overruled = "overruled",
    Platform = "platform",
    Policy = "policy",
    Published = "published",
    PushRefused = "push-refused",
    Queue = "queue",
    ReasonGiven = "reason-given",
    Rehearsal = "rehearsal",
    Repository = "repository",
    Reverted = "reverted",
    ReviewLimit = "review-limit",
    Running = "running",
    Sandbox = "sandbox",
    Schema = "schema",
    Scope = "scope",
    Settled = "settled",
    SetupFailed = "setup-failed",
    SharedWrite = "shared-write",
    SigningKey = "signing-key",
    SpawnableLoops = "spawnable-loops",
    StaleCopy = "stale-copy",
    Status = "status",
    Stopped = "stopped",
    StraySpec = "stray-spec",
    Taken = "taken",
    TooLarge = "too-large",
    TotalBudget = "total-budget",
    Tried = "tried",
    Trigger = "trigger",
    UnfitHost = "unfit-host",
    UnknownAgent = "unknown-agent",
    UnknownDependency = "unknown-dependency",
    UnknownGuard = "unknown-guard",
    UnknownQuestion = "unknown-question",
    UnknownState = "unknown-state",
    UnknownSupersedes = "unknown-supersedes",
    UnknownSystem = "unknown-system",
    Unlisted = "unlisted",
    UnmergedWork = "unmerged-work",
    Unmet = "unmet",
    UnnamedFailures = "unnamed-failures",
    Unpushed = "unpushed",
    UnreachableState = "unreachable-state",
    UnreadSpec = "unread-spec",
    Unreadable = "unreadable",
    UnrecordedMove = "unrecorded-move",
    UntrustedFile = "untrusted-file",
    UnusedSystem = "unused-system",
    Usage = "usage",
    WrongBase = "wrong-base",
    WrongDigest = "wrong-digest",
    WrongState = "wrong-state",
}

impl Code {
    /// The guards that this program judges by their ids.
    const BUILT_IN_GUARDS: [Self; 10] = [
        Self::Grilled,
        Self::HasCriteria,
        Self::HasCheck,
        Self::DependenciesMet,
        Self::IntentUnchanged,
        Self::ReasonGiven,
        Self::MayAccept,
        Self::Scope,
        Self::ChecksGreen,
        Self::HumanOnly,
    ];

    /// The code of a refusal by the guard with this id.
    pub fn of_guard(id: &str) -> Self {
        let built_in = Self::BUILT_IN_GUARDS.into_iter().find(|code| code.as_str() == id);
        built_in.unwrap_or_else(|| Self::Guard(id.to_owned()))
    }

    /// Whether something was asked for by a name that nothing has.
    pub fn is_not_found(&self) -> bool {
        matches!(
            self,
            Self::NoSuchInstance
                | Self::NoSuchLesson
                | Self::NoSuchLoop
                | Self::NoSuchPath
                | Self::NoSuchProgram
                | Self::NoSuchRemote
                | Self::NoSuchRevision
                | Self::NoSuchRun
                | Self::NoSuchSchema
                | Self::NoSuchSide
                | Self::NoSuchSpec
        )
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Any string, since a later version and a user's guards bring codes of their own.
impl JsonSchema for Code {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// Tests spell a code as users see it.
#[cfg(test)]
impl PartialEq<&str> for Code {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == *text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_s_guard_is_reported_by_its_id_and_is_never_taken_for_another_code() {
        let guard = Code::of_guard("limited");
        assert_eq!(serde_json::to_string(&guard).unwrap(), "\"limited\"");
        assert_ne!(guard, Code::Limited);
        assert!(!Code::of_guard("no-such-spec").is_not_found());
        assert_eq!(Code::of_guard("may-accept"), Code::MayAccept);
    }
}
