//! The HTTP server.

mod auth;
mod board_api;
mod board_server;
mod breaker_api;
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
use axum::routing::get;
use axum::{Router, middleware};
pub use board_server::BoardServer;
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
    let cannot = |cause: std::io::Error| {
        Error::failed(Code::Io, format!("cannot serve on {address}: {cause}")).hint("choose another `--port`")
    };
    let server = Arc::new(Server {
        options,
        writer: history_writer::HistoryWriter::start(history),
        rates: rates::Rates::default(),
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
