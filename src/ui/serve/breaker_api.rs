//! The routes of the Loop Breaker API.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::extract::rejection::BytesRejection;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde::Serialize;
use serde_json::{Map, Value};

use super::auth;
use super::refusal::Refusal;
use super::server::Server;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::breaker::{Caller, History, Request};

const KEYS_PER_SECOND: u32 = 10;
/// The name under which requests for keys are counted. A key is trimmed, so none can have it.
const KEY_ISSUER: &str = " keys";

type Body = Result<Bytes, BytesRejection>;
type Answer = Result<Response, Refusal>;

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Job {
    CheckStep,
    LoopStatus,
    WeeklyReport,
}

/// The answer to any job.
#[derive(Serialize)]
struct JobAnswer<Understood, Outcome, Usage> {
    job: Job,
    /// The request, as the server read it.
    understood: Understood,
    outcome: Outcome,
    usage: Usage,
}

#[derive(Serialize)]
struct StatusRequest {
    run_id: String,
}

#[derive(Serialize)]
struct ReportRequest {}

#[derive(Serialize)]
struct IssuedKey {
    api_key: String,
}

/// A request that is within the rate limit, and whose body is a JSON object. Its key is yet to be looked up.
struct Admitted {
    key: Option<String>,
    body: Value,
}

pub fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/api/run/check_step", post(check_step))
        .route("/api/run/loop_status", post(loop_status))
        .route("/api/run/weekly_report", post(weekly_report))
        .route("/api/key", post(issue_key))
}

async fn check_step(State(server): State<Arc<Server>>, headers: HeaderMap, body: Body) -> Answer {
    let Admitted { key, body } = admit(&server, &headers, body)?;
    let request = Request::read(&body, server.options.limits)?;
    let understood = request.understood();
    let mode = server.options.mode;
    run_job(&server, Job::CheckStep, key, understood, move |history, caller| history.check(caller, &request, mode))
        .await
}

async fn loop_status(State(server): State<Arc<Server>>, headers: HeaderMap, body: Body) -> Answer {
    let Admitted { key, body } = admit(&server, &headers, body)?;
    let run_id = Request::name(&body, "run_id")?;
    let understood = StatusRequest { run_id: run_id.clone() };
    run_job(&server, Job::LoopStatus, key, understood, move |history, caller| history.status(caller, &run_id)).await
}

async fn weekly_report(State(server): State<Arc<Server>>, headers: HeaderMap, body: Body) -> Answer {
    let Admitted { key, .. } = admit(&server, &headers, body)?;
    run_job(&server, Job::WeeklyReport, key, ReportRequest {}, History::week).await
}

async fn issue_key(State(server): State<Arc<Server>>) -> Answer {
    if !server.options.is_local() {
        return Err(Refusal::new(
            StatusCode::FORBIDDEN,
            Code::ApiKeysFromCli,
            "this server issues no keys",
            "run `loop-factory breaker key` on it",
        ));
    }
    server.rates.admit(KEY_ISSUER, KEYS_PER_SECOND)?;
    let api_key = server.writer.ask(History::issue_key).await?;
    Ok(Json(IssuedKey { api_key }).into_response())
}

fn admit(server: &Server, headers: &HeaderMap, body: Body) -> Result<Admitted, Refusal> {
    let key = auth::key_in(headers, server)?;
    server.rates.admit(key.as_deref().unwrap_or_default(), server.options.requests_per_second)?;
    let bytes = body.map_err(|rejection| unreadable_body(rejection.status()))?;
    Ok(Admitted { key, body: parse_object(&bytes)? })
}

fn unreadable_body(status: StatusCode) -> Refusal {
    if status == StatusCode::PAYLOAD_TOO_LARGE {
        let hint = "send the start of long arguments and errors";
        return Refusal::new(status, Code::ApiTooLarge, "the body is larger than 1 MiB", hint);
    }
    Refusal::new(status, Code::ApiBadRequest, "the body could not be read", "send it again")
}

/// Parses a body that must be a JSON object. An empty body is an empty object.
fn parse_object(bytes: &[u8]) -> Result<Value> {
    if bytes.is_empty() {
        return Ok(Value::Object(Map::new()));
    }
    let why = match serde_json::from_slice::<Value>(bytes) {
        Ok(body) if body.is_object() => return Ok(body),
        Ok(_) => "the body is not an object".to_owned(),
        Err(cause) => format!("the body is not JSON: {cause}"),
    };
    Err(Error::usage(Code::ApiBadRequest, why).hint("send one JSON object"))
}

/// Does a job's work on the history, as the caller whose key this is.
async fn run_job<Outcome: Serialize + Send + 'static>(
    server: &Server,
    job: Job,
    key: Option<String>,
    understood: impl Serialize,
    work: impl FnOnce(&History, Caller) -> Result<Outcome> + Send + 'static,
) -> Answer {
    let done = server.writer.ask(move |history| {
        let caller = match key {
            Some(key) => history.caller_with(&key)?,
            None => Some(Caller::LOCAL),
        };
        // A wrong key is no error here, since an error would undo the whole batch.
        let Some(caller) = caller else { return Ok(None) };
        let outcome = work(history, caller)?;
        Ok(Some((outcome, history.usage(caller)?)))
    });
    let (outcome, usage) = done.await?.ok_or_else(auth::bad_key)?;
    Ok(Json(JobAnswer { job, understood, outcome, usage }).into_response())
}
