//! Calls to a forge's API: its rate limits are waited out, and a write is never sent twice on a guess.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::kind::Kind;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::host::http::{Answer, Method, NoAnswer, Url};
use crate::host::process::Abort;
use crate::host::{clock, http, mask};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_TRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(5 * 60);
const MAX_PAGES: usize = 200;

pub struct Client<'a> {
    pub kind: Kind,
    pub api: &'a Url,
    pub token: String,
}

/// A failure after which the same call may be sent again.
struct Retry {
    wait: Duration,
    /// What to report if it is not.
    error: Error,
}

impl Client<'_> {
    pub fn call<T: DeserializeOwned>(&self, method: Method, path: &str, body: Option<&Value>) -> Result<T> {
        read(&self.send(&method, path, body)?, &method)
    }

    /// The first item that is wanted, from as many pages as that takes.
    pub fn find<T: DeserializeOwned>(&self, path: &str, wanted: impl Fn(&T) -> bool) -> Result<Option<T>> {
        let mut path = path.to_owned();
        for _ in 0..MAX_PAGES {
            let answer = self.send(&Method::GET, &path, None)?;
            let found = read::<Vec<T>>(&answer, &Method::GET)?.into_iter().find(&wanted);
            if found.is_some() {
                return Ok(found);
            }
            // Only the link's query is taken, so that the token goes nowhere else.
            let Some(query) = next_query(&answer) else { return Ok(None) };
            path = format!("{}?{query}", path.split('?').next().unwrap_or_default());
        }
        Err(Error::failed(Code::Forge, format!("the forge lists more than {MAX_PAGES} pages"))
            .hint("look there by hand"))
    }

    /// Sends a call until it succeeds, for as long as trying again is safe.
    fn send(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Answer> {
        mask::learn(&self.token);
        let bearer = format!("Bearer {}", self.token);
        let body = body.map(|body| mask::json(body.to_string())).unwrap_or_default();
        let mut headers = vec![("authorization", bearer.as_str())];
        if self.kind != Kind::Gitlab {
            headers.extend([("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")]);
        }
        let mut tries = 0;
        loop {
            tries += 1;
            let backoff = Duration::from_millis(250 << tries);
            let retry = match http::send(method.clone(), &self.api.join(path), &headers, body.as_bytes(), TIME_LIMIT) {
                Ok(answer) if (200..300).contains(&answer.status) => return Ok(answer),
                Ok(answer) => retry_after_refusal(&answer, method, backoff)?,
                Err(NoAnswer::Lost(cause)) if method != Method::GET => {
                    return Err(Error::unknown_effect(&format!("the forge's answer was lost: {cause}")));
                }
                Err(no_answer) => {
                    let why = format!("cannot reach {}: {}", self.api.host(), no_answer.cause());
                    Retry { wait: backoff, error: Error::failed(Code::Forge, why).hint("try again when it is back") }
                }
            };
            if tries == MAX_TRIES || retry.wait > LONGEST_WAIT {
                return Err(retry.error);
            }
            Abort::default().sleep(retry.wait)?;
        }
    }
}

/// Asks a host, with no token, whether it has Gitea's API. One that wants a login first, or is down, may have.
pub fn may_be_gitea(api: &Url) -> bool {
    let Ok(answer) = http::send(Method::GET, &api.join("/version"), &[], &[], TIME_LIMIT) else { return true };
    let is_another_forge = ["x-gitlab-meta", "x-github-request-id"].iter().any(|name| answer.header(name).is_some());
    !is_another_forge && !matches!(answer.status, 404 | 410)
}

/// Fails unless the refusal is a rate limit, or a server's fault on a read.
fn retry_after_refusal(answer: &Answer, method: &Method, backoff: Duration) -> Result<Retry> {
    if let Some(wait) = rate_limit(answer) {
        return Ok(Retry { wait, error: rate_limit_error(wait) });
    }
    let error = refusal(answer);
    if answer.status < 500 {
        Err(error)
    } else if method == Method::GET {
        Ok(Retry { wait: backoff, error })
    } else {
        Err(Error::unknown_effect(&error.message))
    }
}

fn read<T: DeserializeOwned>(answer: &Answer, method: &Method) -> Result<T> {
    serde_json::from_slice(&answer.body).map_err(|cause| {
        let why = format!("the forge's answer cannot be read: {cause}");
        match *method {
            Method::GET => {
                Error::failed(Code::Forge, why).hint("check `kind` and `api` under `[[forge]]` in host policy")
            }
            _ => Error::unknown_effect(&why),
        }
    })
}

fn next_query(answer: &Answer) -> Option<&str> {
    let link = answer.header("link")?.split(',').find(|link| link.contains("rel=\"next\""))?;
    Some(link.split_once('>')?.0.split_once('?')?.1)
}

/// How long a rate limit holds. In GitHub's order: `retry-after`, then the time of the reset, then a minute.
fn rate_limit(answer: &Answer) -> Option<Duration> {
    if !matches!(answer.status, 403 | 429) {
        return None;
    }
    let number = |name| answer.header(name)?.parse::<u64>().ok();
    if let Some(seconds) = number("retry-after") {
        return Some(Duration::from_secs(seconds));
    }
    if let Some(reset) = number("x-ratelimit-reset")
        && number("x-ratelimit-remaining") == Some(0)
    {
        let now = clock::now_ms().unsigned_abs() / 1000;
        return Some(Duration::from_secs(reset.saturating_sub(now).saturating_add(1)));
    }
    let is_limited = answer.status == 429 || error_text(answer).contains("rate limit");
    is_limited.then_some(Duration::from_secs(60))
}

fn rate_limit_error(wait: Duration) -> Error {
    Error::new(Exit::Budget, Code::Limited, format!("the forge's rate limit holds for {}", text::duration(wait)))
        .hint("try again after that")
}

/// The messages in an error's body, as one short line. A body in any other form has none.
fn error_text(answer: &Answer) -> String {
    let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    let mut messages = Vec::new();
    for key in ["message", "error", "error_description"] {
        match &body[key] {
            Value::Null => {}
            Value::String(message) => messages.push(message.clone()),
            // GitLab lists its complaints, or gives them field by field.
            several => messages.push(several.to_string()),
        }
    }
    if let Some(errors) = body["errors"].as_array() {
        messages.extend(errors.iter().filter_map(|error| error["message"].as_str()).map(str::to_owned));
    }
    text::shorten(&text::one_line(&messages.join(": ")), 300)
}

fn refusal(answer: &Answer) -> Error {
    let (code, hint) = match answer.status {
        301 | 302 | 307 | 308 => (Code::Forge, "the repository has moved: correct the remote's URL"),
        401 | 403 => (Code::ForgeDenied, "use a token that may push and open pull requests"),
        404 => (Code::ForgeNotFound, "check the remote's URL, and that the token can see the repository"),
        409 | 422 => (Code::ForgeRejected, "mend what the forge reports"),
        _ => (Code::Forge, "try again later"),
    };
    Error::failed(code, format!("the forge answered {}: {}", answer.status, error_text(answer))).hint(hint)
}
