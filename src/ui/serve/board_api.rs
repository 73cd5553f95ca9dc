//! The board's page, and the routes that it reads and acts through.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Json, Router, middleware};
use serde_json::{Value, json};

use super::board_server::{BoardServer, Wanted};
use super::markdown;
use super::refusal::Refusal;
use super::server::Server;
use crate::base::code::Code;
use crate::base::embedded::WEB;
use crate::base::error::{Error, Result};
use crate::breaker::Caller;
use crate::features::architecture::{Map, diagram};
use crate::features::board::{Board, Card, SpecDetail};
use crate::features::{board, stats};
use crate::store::queue::{Queue, State as Folder};

const LONG_POLL: Duration = Duration::from_secs(25);
const CARDS_IN_A_COLUMN: usize = 50;
const MOST_IN_THE_GRAPH: usize = 300;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; \
    frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

type Visited = Extension<Arc<BoardServer>>;
type Answer = Result<Json<Value>, Refusal>;

pub fn routes(server: &Arc<Server>, board_server: BoardServer) -> Router<Arc<Server>> {
    let mut routes = Router::new()
        .route("/api/board", get(columns))
        .route("/api/board/pulse", get(pulse))
        .route("/api/board/specs/{id}", get(detail).post(act))
        .route("/api/board/graph", get(graph))
        .route("/api/board/stats", get(figures))
        .route("/api/board/breaker", get(breaker))
        .route("/api/board/map", get(map))
        .route_layer(middleware::from_fn_with_state(Arc::clone(server), require_token));
    for name in WEB.names() {
        let kind = match name.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css",
            Some("svg") => "image/svg+xml",
            _ => "text/javascript",
        };
        let file =
            async move || ([(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY)], WEB.text(name));
        routes = routes.route(&format!("/{}", name.trim_start_matches("index.html")), get(file));
    }
    routes.layer(middleware::map_response(keep_private)).layer(Extension(Arc::new(board_server)))
}

async fn keep_private(mut response: Response) -> Response {
    let headers = [
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// On loopback, reading needs none.
async fn require_token(
    State(server): State<Arc<Server>>,
    board_server: Visited,
    Query(wanted): Query<Wanted>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let is_open = server.options.is_local() && request.method() == Method::GET;
    if !is_open && !board_server.admits(request.headers(), &wanted) {
        return Err(Refusal::new(
            StatusCode::UNAUTHORIZED,
            Code::ApiBadToken,
            "the token is missing or wrong",
            "open the URL that `serve` printed",
        ));
    }
    Ok(next.run(request).await)
}

/// Answers once the board is not the one that the page has.
async fn pulse(board_server: Visited, headers: HeaderMap, Query(wanted): Query<Wanted>) -> Answer {
    let mut feed = board_server.feed();
    let _ = tokio::time::timeout(LONG_POLL, feed.wait_for(|(version, _)| *version != wanted.after)).await;
    let version = feed.borrow().0;
    let Board { name, edition, running, .. } = &board_server.board().await?;
    Ok(Json(
        json!({"version": version, "edition": edition, "name": name, "running": running, "may_act": board_server.admits(&headers, &wanted)}),
    ))
}

async fn columns(board_server: Visited, Query(wanted): Query<Wanted>) -> Answer {
    Ok(Json(json!(board_server.board().await?.view(&wanted.find, wanted.limit.unwrap_or(CARDS_IN_A_COLUMN)))))
}

async fn detail(board_server: Visited, Path(id): Path<String>) -> Answer {
    let detail = board_server.work(move |factory| SpecDetail::of(factory, &id)).await?;
    let mut answer = json!(detail);
    answer["prose"] = json!(markdown::pieces(&detail.markdown));
    Ok(Json(answer))
}

async fn act(board_server: Visited, Path(id): Path<String>, body: Bytes) -> Answer {
    let action = serde_json::from_slice(&body).map_err(|cause| {
        Error::usage(Code::ApiBadRequest, format!("this is not an act: {cause}"))
            .hint("send `act`: answer, dispatch, accept or reject")
    })?;
    Ok(Json(
        json!({"message": board_server.work(move |factory| board::perform(factory, &id, action, &|_, _| {})).await?}),
    ))
}

/// The open specs that wait for another, and those that they wait for.
async fn graph(board_server: Visited) -> Answer {
    let board = board_server.board().await?;
    let waiting = board.cards.iter().filter(|card| card.state != Folder::Archive && !card.depends_on.is_empty());
    let linked: std::collections::HashSet<_> =
        waiting.flat_map(|card| card.depends_on.iter().chain([&card.id])).collect();
    let cards: Vec<&Card> =
        board.cards.iter().filter(|card| linked.contains(&card.id)).take(MOST_IN_THE_GRAPH).collect();
    Ok(Json(json!({"cards": cards, "total": linked.len()})))
}

async fn figures(board_server: Visited) -> Answer {
    let mut stats = board_server.work(|factory| Ok(stats::stats(&Queue::load(&factory.project)))).await?;
    stats.specs.truncate(CARDS_IN_A_COLUMN);
    Ok(Json(json!(stats)))
}

async fn breaker(State(server): State<Arc<Server>>) -> Answer {
    let report = server.writer.ask(|history| {
        let names = history.run_names(Caller::LOCAL, 200)?;
        let mut runs = names.iter().map(|name| history.status(Caller::LOCAL, name)).collect::<Result<Vec<_>>>()?;
        runs.retain(|run| !run.loops.is_empty());
        Ok(json!({"week": history.week(Caller::LOCAL)?, "runs": runs}))
    });
    Ok(Json(report.await?))
}

/// The page that `arch diagram` writes, with no rights on this site.
async fn map(board_server: Visited) -> Result<Response, Refusal> {
    let page = board_server.work(|factory| {
        let path = Map::usual_path(&factory.project);
        diagram::page(&Map::load(&factory.project.path(&path), &path)?, false)
    });
    Ok(([(header::CONTENT_SECURITY_POLICY, "sandbox allow-scripts; frame-ancestors 'self'")], Html(page.await?))
        .into_response())
}
