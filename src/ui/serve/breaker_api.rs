//! The Loop Breaker API.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::extract::rejection::BytesRejection;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde::Serialize;
use serde_json::{Value, json};

use super::auth;
use super::refusal::Refusal;
use super::server::Server;
use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::breaker::{Caller, History, Request};

const KEYS_PER_SECOND: u32 = 10;

type Body = Result<Bytes, BytesRejection>;
type Answer = Result<Response, Refusal>;

pub fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/api/run/check_step", post(check_step))
        .route("/api/run/loop_status", post(loop_status))
        .route("/api/run/weekly_report", post(weekly_report))
        .route("/api/key", post(issue_key))
}

async fn check_step(State(server): State<Arc<Server>>, headers: HeaderMap, body: Body) -> Answer {
    let (key, body) = admit(&server, &headers, body)?;
    let (request, mode) = (Request::read(&body, server.options.limits)?, server.options.mode);
    job(&server, "check_step", key, request.understood(), move |history, caller| history.check(caller, &request, mode))
        .await
}

async fn loop_status(State(server): State<Arc<Server>>, headers: HeaderMap, body: Body) -> Answer {
    let (key, body) = admit(&server, &headers, body)?;
    let run_id = Request::name(&body, "run_id")?;
    job(&server, "loop_status", key, json!({"run_id": run_id}), move |history, caller| history.status(caller, &run_id))
        .await
}

async fn weekly_report(State(server): State<Arc<Server>>, headers: HeaderMap, body: Body) -> Answer {
    let (key, _) = admit(&server, &headers, body)?;
    job(&server, "weekly_report", key, json!({}), History::week).await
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
    server.rates.admit(" keys", KEYS_PER_SECOND)?;
    Ok(Json(json!({"api_key": server.writer.ask(History::issue_key).await?})).into_response())
}

fn admit(server: &Server, headers: &HeaderMap, body: Body) -> Result<(Option<String>, Value), Refusal> {
    let key = auth::key_in(headers, server)?;
    server.rates.admit(key.as_deref().unwrap_or_default(), server.options.requests_per_second)?;
    let bytes = body.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => Refusal::new(
            status,
            Code::ApiTooLarge,
            "the body is larger than 1 MiB",
            "send the start of long arguments and errors",
        ),
        status => Refusal::new(status, Code::ApiBadRequest, "the body could not be read", "send it again"),
    })?;
    let bad = |why: String| Error::usage(Code::ApiBadRequest, why).hint("send one JSON object");
    let body = if bytes.is_empty() {
        json!({})
    } else {
        serde_json::from_slice(&bytes).map_err(|cause| bad(format!("the body is not JSON: {cause}")))?
    };
    if body.is_object() { Ok((key, body)) } else { Err(bad("the body is not an object".into()).into()) }
}

async fn job<T: Serialize + Send + 'static>(
    server: &Server,
    job: &'static str,
    key: Option<String>,
    understood: Value,
    work: impl FnOnce(&History, Caller) -> Result<T> + Send + 'static,
) -> Answer {
    #[derive(Serialize)]
    struct Done<T, U> {
        job: &'static str,
        understood: Value,
        outcome: T,
        usage: U,
    }
    let done = server.writer.ask(move |history| {
        let caller = key.map_or(Ok(Some(Caller::LOCAL)), |key| history.caller_with(&key))?;
        caller.map(|caller| Ok((work(history, caller)?, history.usage(caller)?))).transpose()
    });
    let (outcome, usage) = done.await?.ok_or_else(auth::bad_key)?;
    Ok(Json(Done { job, understood, outcome, usage }).into_response())
}
