//! `schema` prints the JSON Schemas of files and of outputs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Serialize;

use super::Context;
use super::console::GOOD;
use super::front_matter::FrontMatter;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::shape::Either;
use crate::base::suggest;
use crate::config::{policy, settings};
use crate::factory::{catalog, validate};
use crate::features::{
    architecture, backprop, board, demo, diff, doctor, drift, import, loops, plan, replay, stats, verify_since,
};
use crate::host::fs;
use crate::run::publishing;
use crate::run::status::clean::Cleaned;
use crate::store::{memory, record};
use crate::{breaker, factory, proof, run};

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

#[derive(Serialize, JsonSchema)]
struct NamesOutput<'a> {
    schemas: Vec<&'a str>,
}

/// The schema of what this program writes.
fn written<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

/// The schema of what a person types, where a key that has a default may be left out.
fn typed<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>()
}

type MakeSchema = fn() -> Schema;

/// Every schema, by its names. Commands that print the same document share a line.
const SCHEMAS: &[(&str, MakeSchema)] = &[
    ("file-spec", typed::<FrontMatter>),
    ("file-settings", typed::<settings::Settings>),
    ("file-policy", typed::<policy::Policy>),
    ("file-loop", typed::<catalog::Loop>),
    ("file-known-failures", typed::<proof::KnownFailures>),
    ("file-event", written::<record::Event>),
    ("file-manifest", written::<record::Manifest>),
    ("file-acceptance", written::<record::Acceptance>),
    ("file-rejection", written::<record::Rejection<'_>>),
    ("error", written::<crate::base::error::ErrorOutput<'_>>),
    ("glance", written::<super::glance::Output>),
    ("init", written::<super::adapters_output::InitOutput<'_>>),
    ("new", written::<factory::Summary<'_>>),
    ("import", written::<import::Imported>),
    ("tell", written::<run::Told>),
    ("plan", written::<Either<plan::Status, super::interview::Discarded<'_>>>),
    ("grill", written::<Either<plan::Grilled, super::interview::Discarded<'_>>>),
    ("scan", written::<Either<Vec<factory::Summary<'_>>, super::scan::MatrixOutput<'_>>>),
    ("board", written::<board::View<'_>>),
    ("show", written::<factory::Detail<'_>>),
    ("log loops-trace", written::<Vec<record::Event>>),
    ("run loops-run runs-resume", written::<Either<run::Runs, run::Preview>>),
    ("runs runs-list", written::<super::runs::ListOutput<'_>>),
    ("runs-show", written::<super::runs::ShowOutput<'_>>),
    ("runs-logs", written::<super::runs::LogsOutput<'_>>),
    ("runs-cancel", written::<super::runs::CancelOutput<'_>>),
    ("runs-reconcile", written::<super::runs::ReconcileOutput<'_>>),
    ("runs-claims", written::<super::claims::ListOutput<'_>>),
    ("runs-release", written::<publishing::Terms>),
    ("runs-clean", written::<Cleaned>),
    ("diff", written::<diff::Diff>),
    ("approve", written::<run::Approved>),
    ("try", written::<super::trial::Output<'_>>),
    ("dispatch", written::<factory::Dispatches>),
    ("verify", written::<Either<run::Checked, verify_since::VerifiedSince>>),
    ("prove", written::<run::Proved>),
    ("review", written::<Either<factory::InReview, run::Reviewed>>),
    ("reject withdraw amend", written::<factory::Moved>),
    ("drop", written::<Either<factory::housekeeping::Dropped, super::drop::ListOutput<'_>>>),
    ("rename", written::<factory::housekeeping::Renamed>),
    ("reopen", written::<factory::housekeeping::Reopened>),
    ("uninstall", written::<crate::features::housekeeping::Removal>),
    ("archive accept", written::<run::Accepted>),
    ("drift", written::<drift::Drift<'_>>),
    ("why", written::<drift::Why<'_>>),
    ("backprop", written::<backprop::Backprop>),
    ("stats", written::<stats::Stats>),
    ("memory memory-list", written::<super::memory::ListOutput<'_>>),
    ("memory-accept", written::<memory::Lesson>),
    ("memory-reject", written::<super::memory::RejectOutput<'_>>),
    ("memory-prune", written::<super::memory::PruneOutput<'_>>),
    ("loops-list", written::<Vec<catalog::Loop>>),
    ("loops-show", written::<catalog::Loop>),
    ("loops-prompt", written::<super::loops::PromptOutput<'_>>),
    ("loops-diagram", written::<super::instances::MermaidOutput<'_>>),
    (
        "loops-start loops-fire loops-signal loops-suspend loops-resume loops-cancel loops-keep",
        written::<loops::Instance>,
    ),
    ("loops-status", written::<Either<loops::Instance, super::instances::StatusOutput<'_>>>),
    ("loops-report", written::<super::instances::ReportOutput<'_>>),
    ("check loops-validate arch-validate arch-lint", written::<validate::Report>),
    ("arch-init", written::<super::arch::InitOutput<'_>>),
    ("arch-diagram", written::<Either<super::instances::MermaidOutput<'_>, super::arch::HtmlOutput<'_>>>),
    ("arch-sync", written::<architecture::sync::Synced>),
    ("arch-schedule arch-fire", written::<super::arch::FiringsOutput<'_>>),
    ("breaker-check", written::<breaker::Ruling>),
    ("breaker-status", written::<Either<breaker::Status, super::breaker::ListOutput<'_>>>),
    ("breaker-report", written::<breaker::Week>),
    ("breaker-reset", written::<super::breaker::ResetOutput<'_>>),
    ("breaker-replay", written::<replay::Replayed>),
    ("breaker-key", written::<Either<super::breaker::KeyOutput<'_>, super::breaker::RevokeOutput>>),
    ("serve", written::<super::serve::Output>),
    ("adapters-install adapters-uninstall", written::<super::adapters_output::InstallOutput<'_>>),
    ("adapters-status", written::<super::adapters_output::StatusOutput<'_>>),
    ("watch", written::<Either<validate::Report, run::Runs>>),
    ("doctor", written::<doctor::Diagnosis>),
    ("baseline", written::<super::baseline::Output<'_>>),
    ("demo", written::<demo::Played>),
    ("completions", written::<super::completions::Output<'_>>),
    ("man", written::<super::man::Output<'_>>),
];

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let schemas = by_name();
    if let Some(name) = &args.name {
        let make = schemas.get(name.as_str()).ok_or_else(|| no_such_schema(name, &schemas))?;
        let schema = titled(name, *make);
        context.console.result(&schema, |page| {
            page.line(format!("{:#}", schema.as_value()));
        });
        return Ok(Exit::Done);
    }
    if let Some(folder) = &args.output {
        for (name, make) in &schemas {
            let path = context.cwd.join(folder).join(format!("{name}.schema.json"));
            fs::write(&path, record::to_json(&titled(name, *make))?)?;
        }
    }
    context.console.result(&NamesOutput { schemas: schemas.keys().copied().collect() }, |page| {
        if let Some(folder) = &args.output {
            page.labelled(GOOD, "wrote", format!("{} schemas to {}", schemas.len(), folder.display()));
            return;
        }
        for name in schemas.keys() {
            page.line(name);
        }
    });
    Ok(Exit::Done)
}

fn by_name() -> BTreeMap<&'static str, MakeSchema> {
    let mut schemas = BTreeMap::new();
    for &(names, make) in SCHEMAS {
        for name in names.split(' ') {
            schemas.insert(name, make);
        }
    }
    schemas
}

fn titled(name: &str, make: MakeSchema) -> Schema {
    let mut schema = make();
    schema.insert("title".into(), format!("loop-factory {name}").into());
    schema.remove("description");
    schema
}

fn no_such_schema(name: &str, schemas: &BTreeMap<&str, MakeSchema>) -> Error {
    let hint = match suggest::most_like(name, schemas.keys().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "list them with `loop-factory schema`".into(),
    };
    Error::usage(Code::NoSuchSchema, format!("no schema is named `{name}`")).hint(hint)
}
