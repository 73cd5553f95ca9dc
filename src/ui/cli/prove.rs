//! `prove` judges a change.

use std::path::Path;

use super::annotation::Annotation;
use super::console::{BAD, DIM, GOOD, PLAIN, Page, WARN};
use super::flags::{Sandboxing, not_blank};
use super::progress::ProgressDisplay;
use super::{Context, judgement};
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::factory::{caller, prompt};
use crate::host::sandbox::Backend;
use crate::host::{env, fs};
use crate::proof::Receipt;
use crate::proof::judge::{LINKS_EXAMPLE, LINKS_VARIABLE, Links, MAX_LINKS_BYTES, Unpinned};
use crate::proof::rules::FlagKind;
use crate::run::{self, Hearing, Overrides, Proved};
use crate::store::record::Grade;

const LINES_OF_OUTPUT: usize = 8;
const MOST_NAMED: usize = 3;

/// Judge a change: is it green, do its tests hold it, and was any test weakened?
///
/// With no ID, it judges your working tree, committed or not, against the main branch. That needs no spec and no `init`,
/// and writes nothing to the repository. It exits 0 if the change is green and unflagged, 1 if a check is red, and 3 if
/// it is flagged.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loop-factory prove\n  loop-factory prove --base HEAD~1 --verify 'cargo test'\n  loop-factory prove add-login"
)]
pub struct Args {
    /// A spec, whose work is judged: its candidate, or your checkout since its dispatch
    #[arg(value_name = "ID")]
    name: Option<String>,
    /// Compare with the last commit that is shared with this git revision [default: the main branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// A check to run; repeat it for more [default: the spec's, else the regression checks, else the project's tests]
    #[arg(long, value_name = "CMD", value_parser = not_blank)]
    verify: Vec<String>,
    /// What makes a clean checkout ready to test; empty for nothing [default: the settings', else by the lockfile]
    #[arg(long, value_name = "CMD")]
    setup: Option<String>,
    /// The tests for each of the spec's criteria: JSON, as in '{"1": ["tests/test_a.py::test_x"]}', or a file of it
    /// [default: the file in LOOP_FACTORY_CRITERIA, else the last that was given]
    #[arg(long, value_name = "JSON|FILE", requires = "name")]
    criteria: Option<String>,
    /// The most faults to put into the change, to see whether a test notices [default: the settings', else 20]
    #[arg(long, value_name = "N")]
    probes: Option<u16>,
    /// Exit 3 for a change that is green but unproven
    #[arg(long)]
    strict: bool,
    /// `github` adds workflow annotations, and `markdown` suits a pull request
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    #[command(flatten)]
    sandboxing: Sandboxing,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Markdown,
}

impl Args {
    pub fn wants_json(&self) -> bool {
        self.format == Format::Json
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = context.console;
    let typed = args.criteria.or_else(|| env::var(LINKS_VARIABLE).filter(|_| args.name.is_some()));
    let links = typed.map_or(Ok(Links::Absent), |typed| read_links(&typed, &context.cwd))?;
    let overrides = Overrides { base: args.base, checks: args.verify, setup: args.setup, probes: args.probes, links };
    let display = ProgressDisplay::new(console);
    let hearing = Hearing { isolation: args.sandboxing.into(), observe: &|id, progress| display.show(id, progress) };
    let proved = run::prove(&context.cwd, caller::identify(context.actor)?, args.name.as_deref(), &overrides, hearing);
    drop(display);
    let proved = proved?;

    let markdown =
        if args.format == Format::Markdown { prompt::judgement(&proved, &proved.judged)? } else { String::new() };
    console.result(&proved, |page| match args.format {
        Format::Text | Format::Json => describe(page, &proved),
        Format::Github => annotate(page, &proved),
        Format::Markdown => _ = page.put(PLAIN, markdown),
    });
    console.next(next_step(&proved, &overrides));
    Ok(proved.exit(args.strict))
}

/// `typed` is the list itself, or its file.
fn read_links(typed: &str, cwd: &Path) -> Result<Links> {
    let refusal = |why: String| {
        Error::usage(Code::Usage, why).hint(format!("give a list such as `--criteria '{LINKS_EXAMPLE}'`"))
    };
    let is_inline = typed.trim_start().starts_with('{');
    let json = if is_inline {
        typed.to_owned()
    } else {
        let file = fs::read_text(&cwd.join(typed), MAX_LINKS_BYTES).map_err(|finding| finding.at(typed))?;
        file.ok_or_else(|| refusal(format!("{typed}: there is no such file")))?.content
    };
    match Links::parse(&json) {
        Links::Unreadable(why) => Err(refusal(format!("{}: {why}", if is_inline { "--criteria" } else { typed }))),
        links => Ok(links),
    }
}

fn describe(page: &mut Page, proved: &Proved) {
    judgement::verdict(page, &proved.judged);
    let files = text::count(proved.changed_files.len(), "file");
    let sandbox = match proved.sandbox {
        Backend::None => "no sandbox".to_owned(),
        backend => format!("sandbox {backend}"),
    };
    page.styled_line(DIM, format!("{files} changed since {}; {sandbox}", proved.against));
    for warning in &proved.warnings {
        page.labelled(WARN, "note:", warning);
    }

    page.line("");
    if let Some(failure) = &proved.setup_failure {
        page.line(failure);
    }
    // The first red check is the one to read.
    let mut lines = LINES_OF_OUTPUT;
    for receipt in &proved.receipts {
        describe_check(page, receipt, lines);
        if !receipt.passed() {
            lines = 0;
        }
    }
    if !proved.red_on_base.is_empty() {
        let named: Vec<&str> = proved.red_on_base.iter().take(MOST_NAMED).map(String::as_str).collect();
        let more = if proved.red_on_base.len() > named.len() { ", ..." } else { "" };
        page.labelled(WARN, "  red without the change too:", text::one_line(&format!("{}{more}", named.join(", "))));
    }
    let measures = &proved.judged.measures;
    if let Some(counts) = measures.probes.in_words() {
        page.styled_line(DIM, format!("  probes {counts}"));
    }
    judgement::reading_list(page, &proved.judged);
    judgement::criteria(page, &measures.criteria, false);
    judgement::witnesses(page, &proved.judged.witnesses);
}

fn describe_check(page: &mut Page, receipt: &Receipt, lines: usize) {
    let (style, label) = if receipt.passed() { (GOOD, "  green") } else { (BAD, "  red") };
    let tests = match receipt.test_report.ran {
        Some(ran) if receipt.passed() => format!(", {}", text::count(ran as usize, "test")),
        _ => String::new(),
    };
    page.put(style, label).line(format!("{}{tests}", receipt.report(lines)));
}

/// Writes only annotations and a line of the factory's own words, since a workflow obeys lines of the right shape.
fn annotate(page: &mut Page, proved: &Proved) {
    let judged = &proved.judged;
    let general = |level, title, message: &str| Annotation { level, file: None, line: None, title, message }.to_line();
    if let Some(failure) = &proved.setup_failure {
        page.line(general("error", "set-up", failure));
    }
    for receipt in proved.receipts.iter().filter(|receipt| !receipt.passed()) {
        page.line(general("error", "red check", receipt.report(LINES_OF_OUTPUT).trim_start()));
    }
    for flag in &judged.flag_details {
        let details: String = flag.details().iter().map(|(label, words)| format!("\n{label}: {words}")).collect();
        let annotation = Annotation {
            level: "warning",
            file: flag.path.as_ref().map(|path| path.as_str()),
            line: flag.line,
            title: &flag.kind.to_string(),
            message: &format!("{}{details}", flag.message),
        };
        page.line(annotation.to_line());
    }
    for Unpinned { path, line, change } in &judged.measures.unpinned {
        let message = &format!("no test failed when {change}");
        page.line(
            Annotation {
                level: "notice",
                file: Some(path.as_str()),
                line: Some(*line),
                title: "unpinned line",
                message,
            }
            .to_line(),
        );
    }
    for warning in &proved.warnings {
        page.line(general("notice", "note", warning));
    }
    let witnesses: String =
        judged.witnesses.iter().take(MOST_NAMED).map(|found| format!("\nwitness: {}", found.test)).collect();
    page.line(general("notice", &judged.grade().to_string(), &format!("{}{witnesses}", judged.summary())));
    let counts = [text::count(judged.flag_details.len(), "flag"), witness_count(judged.witnesses.len())];
    page.labelled(judgement::style_of(judged.grade()), &format!("{}:", judged.grade()), counts.join(", "));
}

fn witness_count(number: usize) -> String {
    if number == 1 { "1 witness".into() } else { format!("{number} witnesses") }
}

fn next_step(proved: &Proved, overrides: &Overrides) -> String {
    let command = proved.id.as_ref().map_or("loop-factory prove".to_owned(), |id| id.command("prove"));
    let option = |name: &str, value: &String| format!(" --{name} {}", text::shell_word(value));
    let base: String = overrides.base.iter().map(|revision| option("base", revision)).collect();
    let mut checks: String = overrides.checks.iter().map(|line| option("verify", line)).collect();
    checks.extend(overrides.setup.iter().map(|line| option("setup", line)));
    checks.extend(overrides.probes.iter().map(|most| format!(" --probes {most}")));
    let has_only_gaps = proved.judged.flags.iter().all(|kind| matches!(kind, FlagKind::Unpinned | FlagKind::Uncovered));
    let again = format!("{command}{base}{checks}");
    match (proved.judged.grade(), &proved.id) {
        (Grade::Failed, _) if proved.lacks_a_program() && proved.sandbox != Backend::None => {
            let ways_out = "add `--sandbox none` to use your own, or name another check with `--verify CMD`";
            format!("a clean checkout lacks that program; {ways_out}")
        }
        (Grade::Failed, _) if proved.lacks_a_program() => {
            format!("install that program, or name another check with `{command}{base} --verify CMD`")
        }
        (Grade::Failed, _) => format!("fix it, then `{again}`"),
        (_, None) if proved.changed_files.is_empty() => {
            format!("to judge the last commit, `{command} --base HEAD~1{checks}`")
        }
        (Grade::Unproven | Grade::Flagged, _) if has_only_gaps && !proved.judged.measures.unpinned.is_empty() => {
            format!("test the unpinned lines or remove them, then `{again}`")
        }
        (Grade::Flagged, _) if has_only_gaps => format!("give each criterion a test, then `{again} --criteria JSON`"),
        (Grade::Unproven, _) => format!("add a test that fails without the change, then `{again}`"),
        (Grade::Flagged, Some(id)) => format!("undo what is flagged, or have a person read `{}`", id.command("diff")),
        (Grade::Proven, Some(id)) => format!("`{}` or `{}`", id.command("review"), id.command("archive --accepted")),
        (Grade::Flagged, None) => {
            format!("read those places in `git diff --merge-base {}`", text::shell_word(&proved.against))
        }
        (Grade::Proven, None) => format!("for a pull request, `{again} --format markdown`"),
    }
}
