//! The board's page, and the routes that it reads.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::body;
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use serde::{Deserialize, Serialize};

use super::board_acts;
use super::board_server::{BoardServer, SharedBoard};
use super::breaker_page::BreakerPage;
use super::markdown;
use super::markdown::Piece;
use super::refusal::{Answer, Refusal};
use super::server::Server;
use crate::base::code::Code;
use crate::base::embedded::WEB;
use crate::base::error::{Error, Result};
use crate::base::ids::RunId;
use crate::features::architecture::{Map, diagram};
use crate::features::board::{Board, Card, FileDiff, LogPart, LogPlace, PlanCard, Running, SpecDetail, View};
use crate::features::stats::Stats;
use crate::features::{board, plan, stats};
use crate::host::mask;
use crate::store::queue::{Queue, State as Folder};

const LONG_POLL: Duration = Duration::from_secs(25);
const CARDS_IN_A_COLUMN: usize = 50;
const MOST_IN_THE_GRAPH: usize = 300;
const PAGE_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; \
    frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const MAP_POLICY: &str = "sandbox allow-scripts; frame-ancestors 'self'";

/// The query of any of the board's routes.
#[derive(Deserialize, Default)]
#[serde(default)]
struct BoardQuery {
    /// The version of the board that the page has.
    after: u64,
    find: String,
    limit: Option<usize>,
    token: Option<String>,
    /// A file of a spec's change.
    path: String,
    /// How far a log has been read.
    run_id: Option<RunId>,
    offset: u64,
}

#[derive(Serialize)]
struct Pulse {
    /// When this server started. Another counts its editions anew.
    started_ms: i64,
    version: u64,
    edition: u64,
    name: String,
    running: Vec<Running>,
    may_act: bool,
}

#[derive(Serialize)]
struct BoardPage<'b> {
    #[serde(flatten)]
    view: View<'b>,
    /// The first of the cards that need a person, and how many there are.
    needing: Vec<&'b Card>,
    needing_total: usize,
    plans: Vec<PlanCard>,
}

#[derive(Serialize)]
struct SpecPage {
    #[serde(flatten)]
    detail: SpecDetail,
    prose: Vec<Piece>,
}

#[derive(Serialize)]
struct Graph<'b> {
    cards: Vec<&'b Card>,
    total: usize,
}

pub fn routes(server: &Arc<Server>, board_server: BoardServer) -> Router<Arc<Server>> {
    let mut routes = Router::new()
        .route("/api/board", get(columns))
        .route("/api/board/pulse", get(pulse))
        .route("/api/board/specs/{id}", get(detail).post(board_acts::on_spec))
        .route("/api/board/specs/{id}/file", get(changed_file))
        .route("/api/board/specs/{id}/log", get(log))
        .route("/api/board/plans", post(board_acts::on_plan))
        .route("/api/board/plans/{id}", get(plan))
        .route("/api/board/plans/{id}/discard", post(board_acts::discard_plan))
        .route("/api/board/graph", get(graph))
        .route("/api/board/stats", get(figures))
        .route("/api/board/breaker", get(breaker))
        .route("/api/board/map", get(map))
        .route_layer(middleware::map_response(without_secrets))
        .route_layer(middleware::from_fn_with_state(Arc::clone(server), require_token));
    for name in WEB.names() {
        routes = routes.route(&format!("/{}", name.trim_start_matches("index.html")), get(async move || file(name)));
    }
    routes.layer(middleware::map_response(keep_private)).layer(Extension(Arc::new(board_server)))
}

/// One of the page's own files.
fn file(name: &str) -> Response {
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript",
    };
    let headers = [(header::CONTENT_TYPE, content_type), (header::CONTENT_SECURITY_POLICY, PAGE_POLICY)];
    (headers, WEB.text(name)).into_response()
}

/// Masks every answer of the board's routes, which is JSON or the map's page.
async fn without_secrets(response: Response) -> Response {
    let (mut head, body) = response.into_parts();
    let Ok(bytes) = body::to_bytes(body, usize::MAX).await else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let is_json = head.headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    let masked = if is_json { mask::json(text) } else { mask::code(&text).into_owned() };
    head.headers.remove(header::CONTENT_LENGTH);
    Response::from_parts(head, masked.into())
}

async fn keep_private(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// Refuses a request that lacks the token. On loopback, reading needs none.
async fn require_token(
    State(server): State<Arc<Server>>,
    board_server: SharedBoard,
    Query(query): Query<BoardQuery>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let is_open = server.options.is_local() && request.method() == Method::GET;
    if !is_open && !board_server.admits(request.headers(), query.token.as_deref()) {
        return Err(bad_token());
    }
    Ok(next.run(request).await)
}

fn bad_token() -> Refusal {
    let hint = "open the URL that `serve` printed";
    Refusal::new(StatusCode::UNAUTHORIZED, Code::ApiBadToken, "the token is missing or wrong", hint)
}

/// Answers once the board is not the one that the page has.
async fn pulse(board_server: SharedBoard, headers: HeaderMap, Query(query): Query<BoardQuery>) -> Answer<Pulse> {
    let version = board_server.next_version(query.after, LONG_POLL).await;
    let Board { name, edition, running, .. } = board_server.board().await?;
    let may_act = board_server.admits(&headers, query.token.as_deref());
    Ok(Json(Pulse { started_ms: board_server.started_ms, version, edition, name, running, may_act }))
}

async fn columns(board_server: SharedBoard, Query(query): Query<BoardQuery>) -> Result<Response, Refusal> {
    let board = board_server.board().await?;
    let most = query.limit.unwrap_or(CARDS_IN_A_COLUMN);
    let mut needing = board.needing(&query.find);
    let needing_total = needing.len();
    needing.truncate(most);
    let plans = board_server.unfinished_plans().await?;
    Ok(Json(BoardPage { view: board.view(&query.find, most), needing, needing_total, plans }).into_response())
}

async fn detail(board_server: SharedBoard, Path(id): Path<String>) -> Answer<SpecPage> {
    let detail = board_server.work(move |factory| SpecDetail::of(factory, &id)?.highlighted()).await?;
    // Markup in a secret would split it among the pieces.
    let prose = markdown::pieces(&mask::known(&detail.markdown));
    Ok(Json(SpecPage { detail, prose }))
}

async fn changed_file(
    board_server: SharedBoard,
    Path(id): Path<String>,
    Query(query): Query<BoardQuery>,
) -> Answer<FileDiff> {
    let file = board_server.work(move |factory| SpecDetail::file(factory, &id, &query.path)).await?;
    Ok(Json(file.ok_or_else(|| Error::refused(Code::Changed, "this spec has no change now").hint("look at it again"))?))
}

/// Reading a log needs the token even on loopback, since it holds the output of held-out checks.
async fn log(
    board_server: SharedBoard,
    Path(id): Path<String>,
    headers: HeaderMap,
    Query(query): Query<BoardQuery>,
) -> Answer<LogPart> {
    if !board_server.admits(&headers, query.token.as_deref()) {
        return Err(bad_token());
    }
    let place = query.run_id.map(|run_id| LogPlace { run_id, offset: query.offset });
    Ok(Json(board_server.work(move |factory| board::log(&factory.project, &id, place.as_ref())).await?))
}

async fn plan(board_server: SharedBoard, Path(id): Path<String>) -> Answer<plan::Status> {
    Ok(Json(board_server.work(move |factory| board::plan_status(factory, &id)).await?))
}

/// The open specs that wait for another, and those that they wait for.
async fn graph(board_server: SharedBoard) -> Result<Response, Refusal> {
    let board = board_server.board().await?;
    let mut linked = HashSet::new();
    for card in board.cards.iter().filter(|card| card.state != Folder::Archive && !card.depends_on.is_empty()) {
        linked.insert(&card.id);
        linked.extend(&card.depends_on);
    }
    let cards = board.cards.iter().filter(|card| linked.contains(&card.id)).take(MOST_IN_THE_GRAPH).collect();
    Ok(Json(Graph { cards, total: linked.len() }).into_response())
}

async fn figures(board_server: SharedBoard) -> Answer<Stats> {
    let mut stats = board_server.work(|factory| Ok(stats::stats(&Queue::load(&factory.project)))).await?;
    stats.specs.truncate(CARDS_IN_A_COLUMN);
    Ok(Json(stats))
}

async fn breaker(State(server): State<Arc<Server>>, board_server: SharedBoard) -> Answer<BreakerPage> {
    let page = server.writer.ask(BreakerPage::of).await?;
    Ok(Json(board_server.work(|factory| Ok(page.with_specs(&factory.project))).await?))
}

/// The page that `arch diagram` writes, with no rights on this site.
async fn map(board_server: SharedBoard) -> Result<Response, Refusal> {
    let page = board_server.work(|factory| {
        let path = Map::usual_path(&factory.project);
        diagram::page(&Map::load(&factory.project.path(&path), &path)?, false)
    });
    Ok(([(header::CONTENT_SECURITY_POLICY, MAP_POLICY)], Html(page.await?)).into_response())
}
