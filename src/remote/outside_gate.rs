//! An outside gate: an HTTP service whose verdict counts only if it is signed, fresh, and about exactly this question.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::ids::{CommitId, RunId, TreeId};
use crate::base::{signature, text};
use crate::host::http::{Method, Url};
use crate::host::process::Abort;
use crate::host::{clock, env, http, mask};
use crate::spec::TimeLimit;

const HEADER: &str = "x-loop-factory-signature";
const FRESH_MS: u64 = 5 * 60 * 1000;
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Where a gate is, and how to talk to it. Only host policy or a registry can describe one.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub url: Url,
    /// The variable that holds the secret which both sides sign with.
    pub secret_env: String,
    /// One that holds a bearer token.
    pub token_env: Option<String>,
    /// How long a verdict may stay pending.
    pub wait: Option<TimeLimit>,
}

/// A gate that a run must ask.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OutsideGate {
    /// What the service calls it.
    pub id: String,
    pub endpoint: Endpoint,
    /// Whether its refusal stops the work. Otherwise it can only flag.
    pub required: bool,
}

/// What a verdict must repeat.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    pub gate: String,
    pub run_id: RunId,
    pub fence: u64,
    pub tree: TreeId,
    pub nonce: String,
}

/// What is sent to a gate.
#[derive(Serialize)]
pub struct Question<'a> {
    #[serde(flatten)]
    pub binding: Binding,
    pub spec: &'a str,
    pub intent: &'a str,
    pub base: &'a CommitId,
    /// The diff from the base to the tree.
    pub patch: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Ruling")]
pub enum GateOutcome {
    Pass,
    Fail,
    Pending,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct GateVerdict {
    #[serde(flatten)]
    pub binding: Binding,
    pub verdict: GateOutcome,
    #[serde(default)]
    pub message: String,
    pub issued_at: String,
}

impl Endpoint {
    pub fn secret(&self) -> Result<String> {
        mask::secret_variable(&self.secret_env).ok_or_else(|| {
            Error::refused(
                Code::NoSecret,
                format!("{} is not set, so a gate's verdict cannot be trusted", self.secret_env),
            )
            .hint("set it to the secret that the gate signs with")
        })
    }

    /// The variables that hold its secrets.
    pub fn variables(&self) -> impl Iterator<Item = &String> {
        self.token_env.iter().chain([&self.secret_env])
    }
}

impl OutsideGate {
    /// Asks until the verdict is no longer pending. Each time has a nonce of its own.
    pub fn ask(&self, mut question: Question<'_>, abort: &Abort) -> Result<GateVerdict> {
        let secret = self.endpoint.secret()?;
        let started = Instant::now();
        let longest_wait = self.endpoint.wait.map_or(Duration::from_secs(600), |wait| wait.0);
        let mut pause = Duration::from_millis(500);
        loop {
            question.binding.nonce = clock::random_hex(16)?;
            let verdict = self.ask_once(&question, &secret)?;
            if verdict.verdict != GateOutcome::Pending {
                return Ok(verdict);
            }
            if started.elapsed() > longest_wait {
                return Err(self.unverified("it is still pending"));
            }
            abort.sleep(pause)?;
            pause = (pause * 2).min(Duration::from_secs(15));
        }
    }

    fn ask_once(&self, question: &Question<'_>, secret: &str) -> Result<GateVerdict> {
        let body = serde_json::json!(question).to_string().into_bytes();
        let signed = signature::header(secret, &body);
        let bearer = self.endpoint.token_env.as_deref().and_then(env::var).map(|token| format!("Bearer {token}"));
        let mut headers = Vec::new();
        if let Some(bearer) = &bearer {
            headers.push(("authorization", bearer.as_str()));
        }
        headers.push((HEADER, signed.as_str()));
        let answer = http::send(Method::POST, &self.endpoint.url, &headers, &body, TIME_LIMIT)
            .map_err(|no_answer| self.unverified(no_answer.cause()))?;
        if !(200..300).contains(&answer.status) {
            return Err(self.unverified(&format!("it answered {}", answer.status)));
        }
        authenticate(&answer.body, answer.header(HEADER), secret, &question.binding, clock::now_ms())
            .map_err(|why| self.unverified(why))
    }

    fn unverified(&self, why: &str) -> Error {
        Error::refused(Code::GateUnverified, format!("the gate {} gave no verdict that counts: {why}", self.id))
            .hint("mend the gate, then run the spec again")
    }
}

/// Reads a verdict if it is signed, fresh and about what was asked. Otherwise says why not.
fn authenticate(
    body: &[u8],
    header: Option<&str>,
    secret: &str,
    asked: &Binding,
    now_ms: i64,
) -> Result<GateVerdict, &'static str> {
    if !signature::verify_header(secret, body, header) {
        return Err("its signature is missing or wrong");
    }
    let verdict: GateVerdict = serde_json::from_slice(body).map_err(|_| "it is not in the form of a verdict")?;
    if verdict.binding != *asked {
        return Err("it is for another gate, run, fence, tree or request");
    }
    let issued = verdict.issued_at.parse::<jiff::Timestamp>().map_err(|_| "`issued_at` is not a time")?;
    if issued.as_millisecond().abs_diff(now_ms) > FRESH_MS {
        return Err("it is stale");
    }
    Ok(GateVerdict { message: text::shorten(&verdict.message, 4000), ..verdict })
}
