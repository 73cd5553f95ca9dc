//! One HTTP call. It tells a request that never left from one whose answer was lost.

use std::io::ErrorKind;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use ureq::http::Method;
use ureq::http::{HeaderMap, Request, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use super::verbose;

const MAX_ANSWER_BYTES: u64 = 16 * super::fs::MIB;

/// A URL that a secret may be sent to: HTTPS, or plain HTTP on this machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Url(String);

impl TryFrom<String> for Url {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        if !typed.parse::<Uri>().is_ok_and(|uri| may_carry_a_secret(&uri)) {
            return Err(format!("`{typed}` is not an https URL, or an http one on loopback, with no password in it"));
        }
        Ok(Self(typed.trim_end_matches('/').to_owned()))
    }
}

fn may_carry_a_secret(uri: &Uri) -> bool {
    let Some(authority) = uri.authority() else { return false };
    if authority.as_str().contains('@') {
        return false;
    }
    match uri.scheme_str() {
        Some("https") => true,
        Some("http") => is_loopback(authority.host()),
        _ => false,
    }
}

impl Url {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn join(&self, path: &str) -> Self {
        Self(format!("{}{path}", self.0))
    }

    pub fn host(&self) -> String {
        self.0.parse::<Uri>().ok().and_then(|uri| uri.host().map(str::to_lowercase)).unwrap_or_default()
    }
}

pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Text as one part of a path or a query.
pub fn encode(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    text.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

pub struct Answer {
    pub status: u16,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// Why a call has no answer.
#[derive(Debug)]
pub enum NoAnswer {
    /// The request never left, so the other side did nothing.
    Unsent(String),
    /// The request left, so the other side may have acted.
    Lost(String),
}

impl NoAnswer {
    pub fn cause(&self) -> &str {
        let (Self::Unsent(cause) | Self::Lost(cause)) = self;
        cause
    }
}

/// Makes one call. It follows no redirect, and never tries twice.
pub fn send(
    method: Method,
    url: &Url,
    headers: &[(&str, &str)],
    json: &[u8],
    time_limit: Duration,
) -> Result<Answer, NoAnswer> {
    let started = Instant::now();
    let result = exchange(method.clone(), url, headers, json, time_limit);
    tracing::debug!(
        target: verbose::HTTP,
        "{method} {}: {} after {}",
        url.as_str(),
        describe(&result),
        verbose::elapsed(started)
    );
    result
}

fn describe(result: &Result<Answer, NoAnswer>) -> String {
    match result {
        Ok(answer) => answer.status.to_string(),
        Err(NoAnswer::Unsent(cause)) => format!("not sent ({cause})"),
        Err(NoAnswer::Lost(cause)) => format!("no answer ({cause})"),
    }
}

fn exchange(
    method: Method,
    url: &Url,
    headers: &[(&str, &str)],
    json: &[u8],
    time_limit: Duration,
) -> Result<Answer, NoAnswer> {
    let mut request = Request::builder().method(method).uri(url.as_str());
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let agent = agent_for(url, time_limit);
    let unsendable = |_| NoAnswer::Unsent("a header cannot hold that token or secret".into());
    let sent = if json.is_empty() {
        agent.run(request.body(()).map_err(unsendable)?)
    } else {
        agent.run(request.header("content-type", "application/json").body(json).map_err(unsendable)?)
    };
    let (head, mut body) = sent.map_err(no_answer)?.into_parts();
    let body = body.with_config().limit(MAX_ANSWER_BYTES).read_to_vec();
    let body = body.map_err(|cause| NoAnswer::Lost(cause.to_string()))?;
    Ok(Answer { status: head.status.as_u16(), headers: head.headers, body })
}

fn agent_for(url: &Url, time_limit: Duration) -> ureq::Agent {
    let mut config = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(time_limit / 2))
        .timeout_global(Some(time_limit))
        .user_agent(concat!("loop-factory/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
    if is_loopback(&url.host()) {
        config = config.proxy(None);
    }
    config.build().new_agent()
}

fn no_answer(cause: ureq::Error) -> NoAnswer {
    use ureq::{Error, Timeout};
    let never_connected = match &cause {
        Error::Io(cause) => {
            matches!(
                cause.kind(),
                ErrorKind::ConnectionRefused | ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable
            )
        }
        Error::Timeout(stage) => matches!(stage, Timeout::Resolve | Timeout::Connect),
        other => matches!(other, Error::HostNotFound | Error::ConnectionFailed | Error::BadUri(_)),
    };
    if never_connected { NoAnswer::Unsent(cause.to_string()) } else { NoAnswer::Lost(cause.to_string()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_https_call_opens_with_a_tls_handshake() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = Url::try_from(format!("https://{}", listener.local_addr().unwrap())).unwrap();
        let server = std::thread::spawn(move || {
            let mut first = [0; 2];
            std::io::Read::read_exact(&mut listener.accept().unwrap().0, &mut first).map(|()| first).unwrap()
        });
        let cause = send(Method::GET, &url, &[], &[], Duration::from_secs(20)).err().unwrap();
        let _ = std::net::TcpStream::connect(&url.as_str()["https://".len()..]);
        assert_eq!(server.join().ok(), Some([0x16, 3]), "{cause:?}");
    }

    #[test]
    fn a_secret_travels_only_over_tls_or_loopback() {
        let is_allowed = |url: &str| Url::try_from(url.to_owned()).is_ok();
        assert!(["https://forge.example/api", "http://127.0.0.1:3000", "http://[::1]:1/"].into_iter().all(is_allowed));
        let refused =
            ["http://forge.example", "http://127.0.0.1.example", "https://a:b@forge.example", "file:///x", ""];
        assert!(!refused.into_iter().any(is_allowed));
    }
}
