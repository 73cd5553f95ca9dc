//! Calls to a forge's API: its rate limits are waited out, and a write is never sent twice on a guess.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::host::http::{Answer, Method, NoAnswer, Url};
use crate::host::process::Abort;
use crate::host::{clock, http};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_TRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(5 * 60);
const MAX_PAGES: usize = 200;

pub struct Client<'a> {
    pub api: &'a Url,
    pub token: String,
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
            // Only the link's query is taken, so that the token goes nowhere else.
            match next_query(&answer).filter(|_| found.is_none()) {
                Some(query) => path = format!("{}?{query}", path.split('?').next().unwrap_or_default()),
                None => return Ok(found),
            }
        }
        Err(Error::failed(Code::Forge, format!("the forge lists more than {MAX_PAGES} pages"))
            .hint("look there by hand"))
    }

    fn send(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Answer> {
        let (bearer, body) = (format!("Bearer {}", self.token), body.map(Value::to_string).unwrap_or_default());
        let headers = [
            ("authorization", bearer.as_str()),
            ("accept", "application/vnd.github+json"),
            ("x-github-api-version", "2022-11-28"),
        ];
        let mut tries = 0;
        loop {
            tries += 1;
            let backoff = Duration::from_millis(250 << tries);
            let (wait, error) =
                match http::send(method.clone(), &self.api.join(path), &headers, body.as_bytes(), TIME_LIMIT) {
                    Ok(answer) if (200..300).contains(&answer.status) => return Ok(answer),
                    Ok(answer) => match rate_limit(&answer) {
                        Some(wait) => (wait, rate_limit_error(wait)),
                        None if answer.status < 500 => return Err(refusal(&answer)),
                        None if method == Method::GET => (backoff, refusal(&answer)),
                        None => return Err(Error::unknown_effect(&refusal(&answer).message)),
                    },
                    Err(NoAnswer::Lost(cause)) if method != Method::GET => {
                        return Err(Error::unknown_effect(&format!("the forge's answer was lost: {cause}")));
                    }
                    Err(no_answer) => {
                        let why = format!("cannot reach {}: {}", self.api.host(), no_answer.cause());
                        (backoff, Error::failed(Code::Forge, why).hint("try again when it is back"))
                    }
                };
            if tries == MAX_TRIES || wait > LONGEST_WAIT {
                return Err(error);
            }
            Abort::default().sleep(wait)?;
        }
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

/// In GitHub's order: `retry-after`, then the time of the reset, then a minute.
fn rate_limit(answer: &Answer) -> Option<Duration> {
    let number = |name| answer.header(name)?.parse::<u64>().ok();
    let until_reset = || {
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0))?;
        Some(reset.saturating_sub(clock::now_ms().unsigned_abs() / 1000).saturating_add(1))
    };
    let unstated = || (answer.status == 429 || error_text(answer).contains("rate limit")).then_some(60);
    let seconds = number("retry-after").or_else(until_reset).or_else(unstated);
    seconds.filter(|_| matches!(answer.status, 403 | 429)).map(Duration::from_secs)
}

fn rate_limit_error(wait: Duration) -> Error {
    Error::new(Exit::Budget, Code::Limited, format!("the forge's rate limit holds for {}", text::duration(wait)))
        .hint("try again after that")
}

fn error_text(answer: &Answer) -> String {
    let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    let details = body["errors"].as_array().into_iter().flatten().filter_map(|error| error["message"].as_str());
    text::shorten(
        &text::one_line(&body["message"].as_str().into_iter().chain(details).collect::<Vec<_>>().join(": ")),
        300,
    )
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
