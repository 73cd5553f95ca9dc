//! `schema`

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::json;

use super::Context;
use super::console::GOOD;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::finding::Finding;
use crate::base::shape::{Either, OneOrMany};
use crate::base::suggest;
use crate::config::{policy, settings};
use crate::factory::{catalog, grill, validate};
use crate::features::{adapters, architecture, backprop, board, demo, doctor, drift, import, loops, replay, stats};
use crate::host::fs;
use crate::run::publishing;
use crate::run::status::history::{Cleaned, Listed};
use crate::store::{memory, record};
use crate::{breaker, factory, proof, run, spec};

/// Print the JSON Schema of a file, or of a command's --json output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory schema file-settings\n  loop-factory schema runs-list")]
pub struct Args {
    /// `file-` and a kind of file, a command's words joined by `-`, or `error` [default: list the names]
    name: Option<String>,
    /// Write them all to this folder
    #[arg(long, value_name = "DIR", conflicts_with = "name")]
    output: Option<PathBuf>,
}

/// An object that a command puts together as it prints. After a `+`, another type's keys are among its own.
macro_rules! object {
    ($name:ident { $($key:ident: $kind:ty),* $(; + $more:ty)? }) => {
        #[derive(JsonSchema)]
        #[schemars(inline)]
        #[expect(dead_code, reason = "only its schema is used")]
        struct $name { $($key: $kind,)* $(#[schemars(flatten)] more: $more)? }
    };
}

object!(Failed { error: Error });
object!(Glance { inbox: usize, ready: usize, active: usize, review: usize, next: String });
object!(Initialised { adapters: Vec<adapters::Plan>; + factory::Initialised });
object!(Job { id: String, agent: String });
object!(Matrix { include: Vec<Job> });
object!(RunList { runs: Vec<Listed> });
object!(Log { id: String, run_id: String, log: String });
object!(Cancelled { id: String, run_id: String, cancelled: bool });
object!(Publications { publications: Vec<publishing::Reconciled> });
object!(Claims { claims: Vec<publishing::Terms> });
object!(Diff { id: String, from: String, to: String, files: Vec<String>, patch: String, truncated: bool });
object!(Tried { exit_code: Option<i32>; + run::Trial });
object!(VerifiedSince { ok: bool, specs: Vec<factory::Verified>, unverifiable: Vec<String> });
object!(Lessons { lessons: Vec<memory::Lesson> });
object!(LessonRejected { id: String, rejected: bool });
object!(Pruned { pruned: Vec<String> });
object!(Prompt { id: String, agent: String, prompt: String });
object!(Mermaid { mermaid: String });
object!(Html { html: String });
object!(Instances { instances: Vec<loops::Instance> });
object!(Definitions { definitions: Vec<loops::Report> });
object!(Created { path: String, created: bool });
object!(Synced { ok: bool, files: Vec<adapters::Planned> });
object!(Firings { firings: Vec<architecture::schedule::Firing> });
object!(Watched { runs: Vec<breaker::Status> });
object!(Reset { run_id: String, halted: bool });
object!(Key { api_key: String });
object!(Revoked { revoked: bool });
object!(Serving { url: String, board_url: Option<String> });
object!(Installed { dry_run: bool, adapters: Vec<adapters::Plan> });
object!(Adapters { ok: bool, findings: Vec<Finding>, adapters: Vec<adapters::Plan> });
object!(Baseline { path: String, known_failures: Vec<String> });
object!(Script { script: String });
object!(Written { path: String });
object!(FrontMatter {
    id: Option<Either<String, f64>>, title: Option<String>, agent: Option<String>, risk: Option<spec::Risk>,
    grill: Option<spec::Declared>, verification: Option<OneOrMany<Either<String, spec::Check>>>,
    depends_on: Option<OneOrMany<String>>, supersedes: Option<OneOrMany<String>>, priority: Option<Either<i64, String>>,
    scope: Option<spec::Scope>, budget: Option<spec::Budget>, imported_from: Option<String>
});

fn written<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

fn typed<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>()
}

type Make = fn() -> Schema;

/// Commands that print the same document share a line.
const SCHEMAS: &[(&str, Make)] = &[
    ("file-spec", typed::<FrontMatter>),
    ("file-settings", typed::<settings::Settings>),
    ("file-policy", typed::<policy::Policy>),
    ("file-loop", typed::<catalog::Loop>),
    ("file-known-failures", typed::<proof::KnownFailures>),
    ("file-event", written::<record::Event>),
    ("file-manifest", written::<record::Manifest>),
    ("file-acceptance", written::<record::Acceptance>),
    ("file-rejection", written::<record::Rejection<'_>>),
    ("error", written::<Failed>),
    ("glance", written::<Glance>),
    ("init", written::<Initialised>),
    ("new", written::<factory::Summary<'_>>),
    ("import", written::<import::Imported>),
    ("grill", written::<grill::Status>),
    ("scan", written::<Either<Vec<factory::Summary<'_>>, Matrix>>),
    ("board", written::<board::View<'_>>),
    ("show", written::<factory::Detail<'_>>),
    ("log loops-trace", written::<Vec<record::Event>>),
    ("run loops-run runs-resume", written::<Either<run::Runs, run::Preview>>),
    ("runs runs-list", written::<RunList>),
    ("runs-show", written::<Listed>),
    ("runs-logs", written::<Log>),
    ("runs-cancel", written::<Cancelled>),
    ("runs-reconcile", written::<Publications>),
    ("runs-claims", written::<Claims>),
    ("runs-release", written::<publishing::Terms>),
    ("runs-clean", written::<Cleaned>),
    ("diff", written::<Diff>),
    ("try", written::<Tried>),
    ("dispatch", written::<factory::Dispatches>),
    ("verify", written::<Either<run::Checked, VerifiedSince>>),
    ("review", written::<Either<factory::InReview, run::Reviewed>>),
    ("reject withdraw amend", written::<factory::Moved>),
    ("archive", written::<run::Accepted>),
    ("drift", written::<drift::Drift<'_>>),
    ("why", written::<drift::Why<'_>>),
    ("backprop", written::<backprop::Backprop>),
    ("stats", written::<stats::Stats>),
    ("memory memory-list", written::<Lessons>),
    ("memory-accept", written::<memory::Lesson>),
    ("memory-reject", written::<LessonRejected>),
    ("memory-prune", written::<Pruned>),
    ("loops-list", written::<Vec<catalog::Loop>>),
    ("loops-show", written::<catalog::Loop>),
    ("loops-prompt", written::<Prompt>),
    ("loops-diagram", written::<Mermaid>),
    (
        "loops-start loops-fire loops-signal loops-suspend loops-resume loops-cancel loops-keep",
        written::<loops::Instance>,
    ),
    ("loops-status", written::<Either<loops::Instance, Instances>>),
    ("loops-report", written::<Definitions>),
    ("check loops-validate arch-validate arch-lint", written::<validate::Report>),
    ("arch-init", written::<Created>),
    ("arch-diagram", written::<Either<Mermaid, Html>>),
    ("arch-sync", written::<Synced>),
    ("arch-schedule arch-fire", written::<Firings>),
    ("breaker-check", written::<breaker::Ruling>),
    ("breaker-status", written::<Either<breaker::Status, Watched>>),
    ("breaker-report", written::<breaker::Week>),
    ("breaker-reset", written::<Reset>),
    ("breaker-replay", written::<replay::Replayed>),
    ("breaker-key", written::<Either<Key, Revoked>>),
    ("serve", written::<Serving>),
    ("adapters-install adapters-uninstall", written::<Installed>),
    ("adapters-status", written::<Adapters>),
    ("watch", written::<Either<validate::Report, run::Runs>>),
    ("doctor", written::<doctor::Diagnosis>),
    ("baseline", written::<Baseline>),
    ("demo", written::<demo::Played>),
    ("completions", written::<Script>),
    ("man", written::<Written>),
];

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let all: BTreeMap<&str, Make> =
        SCHEMAS.iter().flat_map(|(names, make)| names.split(' ').map(move |name| (name, *make))).collect();
    let titled = |name: &str, make: &Make| {
        let mut schema = make();
        schema.insert("title".into(), format!("loop-factory {name}").into());
        schema.remove("description");
        schema
    };
    let console = context.console;
    if let Some(name) = &args.name {
        let nearest = || suggest::most_like(name, all.keys().copied()).map(|name| format!("did you mean `{name}`?"));
        let unknown = || {
            Error::usage(Code::NoSuchSchema, format!("no schema is named `{name}`"))
                .hint(nearest().unwrap_or("list them with `loop-factory schema`".into()))
        };
        let schema = titled(name, all.get(name.as_str()).ok_or_else(unknown)?);
        console.result(&schema, |page| _ = page.line(format!("{:#}", schema.as_value())));
        return Ok(Exit::Done);
    }
    for (folder, (name, make)) in args.output.iter().flat_map(|folder| all.iter().map(move |each| (folder, each))) {
        fs::write(
            &context.cwd.join(folder).join(format!("{name}.schema.json")),
            record::to_json(&titled(name, make))?,
        )?;
    }
    console.result(&json!({"schemas": all.keys().collect::<Vec<_>>()}), |page| match &args.output {
        Some(folder) => _ = page.labelled(GOOD, "wrote", format!("{} schemas to {}", all.len(), folder.display())),
        None => all.keys().for_each(|name| _ = page.line(name)),
    });
    Ok(Exit::Done)
}
