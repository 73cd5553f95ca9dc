//! The webhook route. Its signature stands in for the checks of host and key.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use serde::Serialize;

use super::refusal::Refusal;
use crate::base::code::Code;
use crate::features::webhook::{Receiver, Reception};

pub struct Webhook {
    pub receiver: Arc<Receiver>,
    pub path: String,
    pub max_bytes: usize,
}

#[derive(Serialize)]
struct Received {
    status: Reception,
}

pub fn routes(Webhook { receiver, path, max_bytes }: Webhook) -> Router {
    let handler = async move |headers: HeaderMap, body: Bytes| receive(&receiver, &headers, &body);
    Router::new().route(&path, post(handler)).layer(DefaultBodyLimit::max(max_bytes))
}

fn receive(
    receiver: &Arc<Receiver>,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<(StatusCode, Json<Received>), Refusal> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    if !receiver.is_signed(body, header("x-hub-signature-256")) {
        return Err(Refusal::new(
            StatusCode::UNAUTHORIZED,
            Code::ApiBadSignature,
            "the signature is missing or wrong",
            "give the webhook the secret that this server has",
        ));
    }
    let event = header("x-github-event").unwrap_or_default();
    let reception = receiver.receive(event, header("x-github-delivery"), body)?;
    let status = match reception {
        Reception::Accepted => StatusCode::ACCEPTED,
        Reception::Duplicate | Reception::Ignored => StatusCode::OK,
    };
    Ok((status, Json(Received { status: reception })))
}
