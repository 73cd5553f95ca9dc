//! The HTTP server.

mod auth;
mod board_api;
mod breaker_api;
mod history_writer;
mod markdown;
mod webhook_api;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
pub use board_api::BoardServer;
pub use webhook_api::Webhook;

use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::breaker::{History, Limits, Mode};
use crate::host::runtime;

const MAX_BODY_BYTES: usize = 1 << 20;

pub struct Options {
    pub address: SocketAddr,
    pub mode: Mode,
    pub limits: Limits,
    pub requests_per_second: u32,
}

struct Server {
    options: Options,
    writer: history_writer::HistoryWriter,
    rates: auth::Rates,
}

impl Options {
    /// Anywhere else, every caller needs a key.
    pub fn is_local(&self) -> bool {
        self.address.ip().is_loopback()
    }
}

/// Serves until a signal comes.
pub fn serve(
    options: Options,
    history: History,
    board_server: Option<BoardServer>,
    webhook: Option<Webhook>,
    listening: impl FnOnce(SocketAddr),
) -> Result<()> {
    let address = options.address;
    let cannot = |cause: std::io::Error| {
        Error::failed(Code::Io, format!("cannot serve on {address}: {cause}")).hint("choose another `--port`")
    };
    let server = Arc::new(Server {
        options,
        writer: history_writer::HistoryWriter::start(history),
        rates: auth::Rates::default(),
    });
    let routes = Router::new()
        .merge(breaker_api::routes())
        .merge(board_server.map(|board_server| board_api::routes(&server, board_server)).unwrap_or_default())
        .route("/health", get(async || StatusCode::NO_CONTENT))
        .route(
            "/openapi.json",
            get(async || ([(header::CONTENT_TYPE, "application/json")], include_str!("openapi.json"))),
        )
        .fallback(async || {
            Refusal::new(StatusCode::NOT_FOUND, Code::ApiNotFound, "there is no such route", "see /openapi.json")
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(Arc::clone(&server), auth::check_host_and_origin))
        .with_state(server)
        .merge(webhook.map(webhook_api::routes).unwrap_or_default());
    runtime::block_on(async {
        let listener = tokio::net::TcpListener::bind(address).await.map_err(cannot)?;
        listening(listener.local_addr().map_err(cannot)?);
        axum::serve(listener, routes).await.map_err(cannot)
    })
}

/// An error, with its status.
#[derive(Clone)]
struct Refusal(StatusCode, Error);

impl Refusal {
    fn new(status: StatusCode, code: Code, message: &str, hint: &str) -> Self {
        Self(status, Error::refused(code, message).hint(hint))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.exit {
            Exit::Usage if error.code.is_not_found() => StatusCode::NOT_FOUND,
            Exit::Usage => StatusCode::BAD_REQUEST,
            Exit::Refused => StatusCode::CONFLICT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = Json(self.1.document());
        match self.0 {
            StatusCode::TOO_MANY_REQUESTS => (self.0, [(header::RETRY_AFTER, "1")], body).into_response(),
            StatusCode::UNAUTHORIZED => (self.0, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response(),
            status => (status, body).into_response(),
        }
    }
}
