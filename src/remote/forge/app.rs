//! A GitHub App: its key signs a short-lived JWT, which buys a token for one repository.

use std::sync::{Arc, Mutex, PoisonError};

use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::*;
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::json;

use super::client::Client;
use super::kind::Kind;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::host::clock;
use crate::host::http::{Method, Url};

/// How long before its end a token is no longer used, since a push can take minutes.
const MARGIN_SECONDS: i64 = 300;

#[derive(Debug)]
pub struct App {
    id: String,
    key: RsaKeyPair,
    pub api: Url,
    token_seconds: i64,
}

/// An App as one account has installed it.
pub struct Installation {
    pub(super) app: Arc<App>,
    id: u64,
    cached: Mutex<Option<CachedToken>>,
}

struct CachedToken {
    token: String,
    /// The second until which it is used.
    until: i64,
}

/// The forge's answer to a request for a token.
#[derive(Deserialize)]
struct Granted {
    token: String,
    expires_at: String,
}

impl App {
    /// Reads an App with its key. `None` unless the key is an RSA one in PEM form.
    pub fn new(id: String, pem: &str, api: Url, token_seconds: u32) -> Option<Self> {
        // A key that went through a one-line setting has `\n` for its line ends.
        let key = match PrivateKeyDer::from_pem_slice(pem.replace("\\n", "\n").as_bytes()).ok()? {
            PrivateKeyDer::Pkcs1(der) => RsaKeyPair::from_der(der.secret_pkcs1_der()),
            other => RsaKeyPair::from_pkcs8(other.secret_der()),
        };
        Some(Self { id, key: key.ok()?, api, token_seconds: token_seconds.into() })
    }

    /// A signed JWT, dated a minute back against a slow clock, and inside GitHub's limit of ten minutes.
    fn jwt(&self, now: i64) -> Result<String> {
        let parts = [json!({"alg": "RS256", "typ": "JWT"}), json!({"iat": now - 60, "exp": now + 540, "iss": self.id})];
        let message = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        let signed =
            self.key.sign(&RSA_PKCS1_SHA256, &aws_lc_rs::rand::SystemRandom::new(), message.as_bytes(), &mut signature);
        signed.map_err(|_| Error::failed(Code::BadAppKey, "the App's key cannot sign").hint("generate a new key"))?;
        Ok(format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

impl Installation {
    pub fn new(app: Arc<App>, id: u64) -> Self {
        Self { app, id, cached: Mutex::default() }
    }

    /// A token for the repository: the last one while it is fresh, else a new one.
    pub(super) fn token(&self, repository: &str) -> Result<String> {
        let mut cached = self.cached.lock().unwrap_or_else(PoisonError::into_inner);
        let now = clock::now_ms() / 1000;
        if let Some(cached) = cached.as_ref()
            && now < cached.until
        {
            return Ok(cached.token.clone());
        }
        let Granted { token, expires_at } = self.request_token(repository, now)?;
        let expiry = expires_at.parse::<jiff::Timestamp>().map_or(now, |time| time.as_second());
        let until = (expiry - MARGIN_SECONDS).min(now + self.app.token_seconds);
        *cached = Some(CachedToken { token: token.clone(), until });
        Ok(token)
    }

    fn request_token(&self, repository: &str, now: i64) -> Result<Granted> {
        let wanted = json!({
            "repositories": [repository.rsplit('/').next()],
            "permissions": {"contents": "write", "pull_requests": "write", "issues": "write", "metadata": "read"},
        });
        let path = format!("/app/installations/{}/access_tokens", self.id);
        let client = Client { kind: Kind::Github, api: &self.app.api, token: self.app.jwt(now)? };
        // A token that was made and lost leaves nothing to reconcile.
        client.call(Method::POST, &path, Some(&wanted)).map_err(|error| match error.exit {
            Exit::UnknownEffect => Error::failed(Code::Forge, error.message).hint("try again"),
            _ => error,
        })
    }
}

impl std::fmt::Debug for Installation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "installation {}", self.id)
    }
}
