//! Who gets in: the Host and Origin checks, and bearer keys.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use super::refusal::Refusal;
use super::server::Server;
use crate::base::code::Code;
use crate::host::http;

/// Refuses requests from other sites.
///
/// A web page can reach a loopback server, by its own origin or by a name that it points here.
pub async fn check_host_and_origin(
    State(server): State<Arc<Server>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    require_own_site(request.headers(), &server)?;
    Ok(next.run(request).await)
}

fn require_own_site(headers: &HeaderMap, server: &Server) -> Result<(), Refusal> {
    // A header that is not text counts as sent, and names no site.
    let value = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = value(header::HOST).unwrap_or_default();
    if server.options.is_local() && !names_loopback(host) {
        return Err(Refusal::new(
            StatusCode::FORBIDDEN,
            Code::ApiBadHost,
            "the Host header does not name this machine",
            "use the URL that `serve` printed",
        ));
    }
    if value(header::ORIGIN).is_some_and(|origin| !is_origin_of(host, origin)) {
        return Err(Refusal::new(
            StatusCode::FORBIDDEN,
            Code::ApiBadOrigin,
            "another site's pages may not call this server",
            "call it from a program",
        ));
    }
    Ok(())
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| http::is_loopback(authority.host()))
}

fn is_origin_of(host: &str, origin: &str) -> bool {
    origin.split_once("://").is_some_and(|(_scheme, authority)| authority == host)
}

pub fn bad_key() -> Refusal {
    let hint = "send `Authorization: Bearer KEY`, with a key from `loop-factory breaker key`";
    Refusal::new(StatusCode::UNAUTHORIZED, Code::ApiBadAgentKey, "the key is missing or wrong", hint)
}

/// The key that a request carries. `None` is a caller on this machine who sent no key.
pub fn key_in(headers: &HeaderMap, server: &Server) -> Result<Option<String>, Refusal> {
    if !headers.contains_key(header::AUTHORIZATION) && server.options.is_local() {
        return Ok(None);
    }
    let key = bearer_in(headers).ok_or_else(bad_key)?;
    Ok(Some(key.to_owned()))
}

pub fn bearer_in(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key.trim())
}
