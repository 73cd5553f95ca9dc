//! `check` validates the queue.

use std::mem::ManuallyDrop;

use super::Context;
use super::annotation::Annotation;
use super::console::{BAD, GOOD, Page};
use crate::base::error::{Exit, Result};
use crate::base::finding::Finding;
use crate::base::text::count;
use crate::config::project::Project;
use crate::factory::validate;
use crate::factory::validate::Report;
use crate::spec::Need;
use crate::store::queue::Queue;

/// Validate the whole queue; it runs no command from a spec
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory check --base origin/main --format github")]
pub struct Args {
    /// Also require a matching acceptance record for each spec archived since this git revision
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// `github` prints workflow annotations
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
}

impl Args {
    pub fn wants_json(&self) -> bool {
        self.format == Format::Json
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    // Freeing a large queue is wasted time just before the process ends.
    let queue = ManuallyDrop::new(Queue::load_for(Need::Intent, &project));
    let report = validate::queue(&queue, args.base.as_deref(), args.strict)?;
    let console = context.console;
    console.result(&report, |page| match args.format {
        Format::Github => annotate(page, &report, &project),
        Format::Text | Format::Json => describe(page, &report),
    });
    console.next(if report.ok { "`loop-factory scan`" } else { "follow the hints, then `loop-factory check`" });
    Ok(Exit::failed_unless(report.ok))
}

/// Prints what a validator of single files found, as `check` would but with no count of specs.
pub fn report_findings(findings: Vec<Finding>, context: &Context) -> Exit {
    let report = Report { ok: !findings.iter().any(Finding::is_error), findings, specs: 0 };
    context.console.result(&report, |page| {
        page.findings(&report.findings);
        summarise(page, &report, None);
    });
    Exit::failed_unless(report.ok)
}

pub fn describe(page: &mut Page, report: &Report) {
    page.findings(&report.findings);
    summarise(page, report, Some(report.specs));
}

/// Writes the verdict and the counts, after the number of specs if specs were examined.
fn summarise(page: &mut Page, report: &Report, specs: Option<usize>) {
    let (style, label) = if report.ok { (GOOD, "ok") } else { (BAD, "failed") };
    let errors = report.errors();
    let counts = format!("{}, {}", count(errors, "error"), count(report.findings.len() - errors, "warning"));
    match specs {
        Some(specs) => page.labelled(style, label, format!("{}: {counts}", count(specs, "spec"))),
        None => page.labelled(style, label, counts),
    };
}

/// Writes each finding as an annotation of a GitHub workflow.
fn annotate(page: &mut Page, report: &Report, project: &Project) {
    // GitHub resolves an annotation's file from the top of the repository. `check` also works outside one.
    let prefix = project.repository().map(|repository| repository.prefix_of(&project.root)).unwrap_or_default();
    for finding in &report.findings {
        let file = prefix.join(&finding.path);
        let annotation = Annotation {
            level: if finding.is_error() { "error" } else { "warning" },
            file: Some(file.as_str()),
            line: Some(finding.line),
            title: finding.code.as_str(),
            message: &format!("{}\nhint: {}", finding.message, finding.hint),
        };
        page.line(annotation.to_line());
    }
    summarise(page, report, Some(report.specs));
}
