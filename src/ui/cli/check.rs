//! `check`

use super::Context;
use super::console::{BAD, GOOD, Page};
use crate::base::error::{Exit, Result};
use crate::base::finding::Finding;
use crate::base::text::count;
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
    let queue = std::mem::ManuallyDrop::new(Queue::load_for(Need::Intent, &project));
    let report = validate::queue(&queue, args.base.as_deref(), args.strict)?;
    let console = context.console;
    console.result(&report, |page| {
        if args.format == Format::Github {
            // GitHub resolves an annotation's file from the top of the repository.
            let prefix = project.repository().map(|repository| repository.prefix_of(&project.root)).unwrap_or_default();
            report.findings.iter().for_each(|finding| _ = page.line(annotation(finding, prefix.as_str())));
            return summarise(page, &report);
        }
        describe(page, &report);
    });
    console.next(if report.ok { "`loop-factory scan`" } else { "follow the hints, then `loop-factory check`" });
    Ok(Exit::failed_unless(report.ok))
}

pub fn describe(page: &mut Page, report: &Report) {
    report.findings.iter().for_each(|finding| _ = page.finding(finding));
    summarise(page, report);
}

fn summarise(page: &mut Page, report: &Report) {
    let (style, label) = if report.ok { (GOOD, "ok") } else { (BAD, "failed") };
    let warnings = count(report.findings.len() - report.errors(), "warning");
    page.labelled(
        style,
        label,
        format!("{}: {}, {warnings}", count(report.specs, "spec"), count(report.errors(), "error")),
    );
}

fn annotation(finding: &Finding, prefix: &str) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let file = escape(&format!("{prefix}{}", finding.path)).replace(':', "%3A").replace(',', "%2C");
    let level = if finding.is_error() { "error" } else { "warning" };
    let message = escape(&format!("{}\nhint: {}", finding.message, finding.hint));
    format!("::{level} file={file},line={},title={}::{message}", finding.line, finding.code)
}

/// For the validators of a single file.
pub fn report_findings(findings: &[Finding], context: &Context) -> Exit {
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    context.console.result(&serde_json::json!({"ok": errors == 0, "findings": findings}), |page| {
        findings.iter().for_each(|finding| _ = page.finding(finding));
        let (style, label) = if errors == 0 { (GOOD, "ok") } else { (BAD, "failed") };
        page.labelled(
            style,
            label,
            format!("{}, {}", count(errors, "error"), count(findings.len() - errors, "warning")),
        );
    });
    Exit::failed_unless(errors == 0)
}
