//! The shape of a spec's front matter, for `schema file-spec`.

use schemars::JsonSchema;

use crate::base::shape::{Either, OneOrMany};
use crate::spec::{Budget, Check, Declared, Risk, Scope};

/// The keys that a spec may open with. They are read one by one, so no serde type has this shape.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct FrontMatter {
    id: Option<Either<String, f64>>,
    title: Option<String>,
    agent: Option<String>,
    model: Option<String>,
    /// `AGENT`, `AGENT:MODEL` or `none`.
    reviewer: Option<String>,
    /// Who takes over, in turn: each is `AGENT` or `AGENT:MODEL`.
    escalate: Option<OneOrMany<String>>,
    risk: Option<Risk>,
    grill: Option<Declared>,
    verification: Option<OneOrMany<Either<String, Check>>>,
    depends_on: Option<OneOrMany<String>>,
    supersedes: Option<OneOrMany<String>>,
    /// The names of files in `factory/attachments/ID`.
    attachments: Option<OneOrMany<String>>,
    priority: Option<Either<i64, String>>,
    scope: Option<Scope>,
    budget: Option<Budget>,
    imported_from: Option<String>,
    /// `first` has a person approve the tests before the code is written.
    tests: Option<String>,
}
