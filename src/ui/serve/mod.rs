//! The HTTP server.

mod auth;
mod board_acts;
mod board_api;
mod board_server;
mod breaker_api;
mod breaker_page;
mod history_writer;
mod markdown;
mod rates;
mod refusal;
mod server;
mod webhook_api;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Router, middleware};
pub use board_server::BoardServer;
use history_writer::HistoryWriter;
use rates::Rates;
use refusal::Refusal;
pub use server::Options;
use server::Server;
pub use webhook_api::Webhook;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::breaker::History;
use crate::host::runtime;

const MAX_BODY_BYTES: usize = 1 << 20;

/// Serves until a signal comes.
pub fn serve(
    options: Options,
    history: History,
    board_server: Option<BoardServer>,
    webhook: Option<Webhook>,
    listening: impl FnOnce(SocketAddr),
) -> Result<()> {
    let address = options.address;
    let cannot_serve = |cause: std::io::Error| {
        Error::failed(Code::Io, format!("cannot serve on {address}: {cause}")).hint("choose another `--port`")
    };
    let server = Arc::new(Server { options, writer: HistoryWriter::start(history), rates: Rates::default() });
    let routes = routes(server, board_server, webhook);
    runtime::block_on(async {
        let listener = tokio::net::TcpListener::bind(address).await.map_err(cannot_serve)?;
        listening(listener.local_addr().map_err(cannot_serve)?);
        axum::serve(listener, routes).await.map_err(cannot_serve)
    })
}

fn routes(server: Arc<Server>, board_server: Option<BoardServer>, webhook: Option<Webhook>) -> Router {
    let mut routes = breaker_api::routes();
    if let Some(board_server) = board_server {
        routes = routes.merge(board_api::routes(&server, board_server));
    }
    let guarded = routes
        .route("/health", get(async || StatusCode::NO_CONTENT))
        .route("/openapi.json", get(openapi))
        .fallback(not_found)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(Arc::clone(&server), auth::check_host_and_origin))
        .with_state(server);
    // The webhook is added after those layers, since it has a limit and a check of its own.
    match webhook {
        Some(webhook) => guarded.merge(webhook_api::routes(webhook)),
        None => guarded,
    }
}

async fn openapi() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], include_str!("openapi.json"))
}

async fn not_found() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, Code::ApiNotFound, "there is no such route", "see /openapi.json")
}
