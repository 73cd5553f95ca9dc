//! The webhook route. Its signature stands in for the checks of host and key.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::json;

use super::refusal::Refusal;
use crate::base::code::Code;
use crate::features::webhook::{Receiver, Reception};

pub struct Webhook {
    pub receiver: Arc<Receiver>,
    pub path: String,
    pub max_bytes: usize,
}

pub fn routes(Webhook { receiver, path, max_bytes }: Webhook) -> Router {
    let receive = async move |headers: HeaderMap, body: Bytes| {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        if !receiver.is_signed(&body, header("x-hub-signature-256")) {
            let hint = "give the webhook the secret that this server has";
            return Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                Code::ApiBadSignature,
                "the signature is missing or wrong",
                hint,
            ));
        }
        let reception =
            receiver.receive(header("x-github-event").unwrap_or_default(), header("x-github-delivery"), &body)?;
        let status = if reception == Reception::Accepted { StatusCode::ACCEPTED } else { StatusCode::OK };
        Ok((status, Json(json!({"status": reception}))))
    };
    Router::new().route(&path, post(receive)).layer(DefaultBodyLimit::max(max_bytes))
}
