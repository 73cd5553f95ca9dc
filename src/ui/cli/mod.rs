//! The command line: parse, call, print. Each command has a file, and no rules live here.

mod accept;
mod adapters;
mod adapters_output;
mod amend;
mod annotation;
mod approve;
mod arch;
mod archive;
mod assert_json;
mod backprop;
mod baseline;
mod board;
mod breaker;
mod check;
mod claims;
mod completions;
mod console;
mod context;
mod demo;
mod diff;
mod dispatch;
mod doctor;
mod drift;
mod drop;
mod flags;
mod front_matter;
mod glance;
mod grill;
mod groups;
mod hook;
mod import;
mod init;
mod instances;
mod interview;
mod interview_page;
mod judgement;
mod log;
mod loops;
mod man;
mod mcp;
mod memory;
mod moves;
mod new;
mod outcome;
mod plan;
mod progress;
mod prove;
#[cfg(test)]
mod reference;
mod reject;
mod rename;
mod reopen;
mod review;
mod run;
mod runs;
mod scan;
mod schema;
mod serve;
mod show;
mod stats;
mod team;
mod tell;
mod trial;
mod typing;
mod uninstall;
mod verify;
mod watch;
mod why;
mod withdraw;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use console::Console;
use context::Context;
use groups::Group;

use crate::agent::BuiltIn;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::base::text;
use crate::engine::Actor;
use crate::host;
use crate::host::fs;

/// Write a spec, get back a proven change. Agents claim; the factory checks.
///
/// With no command, shows the queue at a glance and the next thing to do.
#[derive(Parser)]
#[command(name = "loop-factory", bin_name = "loop-factory", version, max_term_width = groups::WIDEST_HELP)]
#[command(after_help = "Example:\n  loop-factory demo")]
struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = "Global options")]
    directory: Option<PathBuf>,
    /// Print the result as one JSON document
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Who is acting [default: LOOP_FACTORY_ACTOR, else automation under CI, else human]
    #[arg(long, value_name = "TYPE", global = true, ignore_case = true, help_heading = "Global options")]
    actor: Option<Actor>,
    /// Show each git call, process, lease, sandbox decision and HTTP call on stderr, with secrets masked
    #[arg(long, global = true, help_heading = "Global options")]
    verbose: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

impl Cli {
    /// The command line with every command built, which start-up avoids where it can.
    fn built() -> clap::Command {
        let mut command = Self::command();
        command.build();
        groups::with_grouped_help(command, GROUPS)
    }
}

/// Declares each command once, under its heading in `--help`: its name, and the module that holds its `Args` and its
/// `run`.
macro_rules! commands {
    ($($heading:literal { $($name:ident => $module:ident,)+ })+) => {
        #[derive(Subcommand)]
        #[command(defer = true)]
        enum Command {
            $($($name(Box<$module::Args>),)+)+
        }

        impl Command {
            fn run(self, context: &Context) -> Result<Exit> {
                match self {
                    $($(Self::$name(args) => $module::run(*args, context),)+)+
                }
            }
        }

        const GROUPS: &[Group] = &[$(Group { heading: $heading, variants: &[$(stringify!($name)),+] }),+];
    };
}

// Each heading starts with "Commands", by which a script that reads the help finds them.
commands! {
    "Commands for every day" {
        Prove => prove,
        Plan => plan,
        Run => run,
        Board => board,
        Show => show,
        Diff => diff,
        Accept => accept,
        Reject => reject,
    }
    "Commands to write and change specs" {
        New => new,
        Grill => grill,
        Import => import,
        Amend => amend,
        Withdraw => withdraw,
        Drop => drop,
        Rename => rename,
        Reopen => reopen,
    }
    "Commands to follow and steer a run" {
        Runs => runs,
        Tell => tell,
        Approve => approve,
        Try => trial,
    }
    "Commands for work in your own checkout" {
        Dispatch => dispatch,
        Verify => verify,
        Review => review,
        Archive => archive,
    }
    "Commands to look over the queue" {
        Scan => scan,
        Serve => serve,
        Log => log,
        Check => check,
        Watch => watch,
        Stats => stats,
    }
    "Commands to keep accepted work up to date" {
        Why => why,
        Drift => drift,
        Backprop => backprop,
        Memory => memory,
    }
    "Commands to set up" {
        Demo => demo,
        Init => init,
        Doctor => doctor,
        Baseline => baseline,
        Adapters => adapters,
        Completions => completions,
        Man => man,
        Uninstall => uninstall,
    }
    "Commands for loops of your own" {
        Loops => loops,
        Arch => arch,
        Breaker => breaker,
    }
    "Commands that other programs call" {
        Mcp => mcp,
        Hook => hook,
        Schema => schema,
        AssertJson => assert_json,
    }
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(code) = host::helper(&arguments) {
        return code.into();
    }
    let exit = parse_and_run(&arguments);
    // An agent takes a hook's exit 2 to mean "block".
    if exit == Exit::Usage && names_the_hook(&arguments) {
        return Exit::Failed.code().into();
    }
    exit.code().into()
}

/// Whether a command line is meant for `hook`, even if a flag before that is misspelt.
fn names_the_hook(arguments: &[OsString]) -> bool {
    let parsed = Cli::command().ignore_errors(true).try_get_matches_from(arguments);
    parsed.is_ok_and(|found| found.subcommand_name() == Some("hook"))
        || arguments.windows(2).any(|pair| pair[0] == "hook" && pair[1].to_str().and_then(BuiltIn::named).is_some())
}

/// Parses the arguments. Only the command that was named is built, unless all are needed for the help or a mistake.
fn parse(arguments: &[OsString]) -> Result<Cli, clap::Error> {
    if let Ok(cli) = Cli::try_parse_from(arguments) {
        return Ok(cli);
    }
    Cli::from_arg_matches(&Cli::built().try_get_matches_from(arguments)?)
}

fn parse_and_run(arguments: &[OsString]) -> Exit {
    let cli = match parse(arguments) {
        Ok(cli) => cli,
        Err(error) => return report_usage(&error, arguments.iter().any(|argument| argument == "--json")),
    };
    if cli.verbose {
        host::verbose::enable();
    }
    let implies_json = match &cli.command {
        Some(Command::Check(args)) => args.wants_json(),
        Some(Command::Prove(args)) => args.wants_json(),
        Some(Command::Scan(args)) => args.wants_json(),
        _ => false,
    };
    let console = Console { json: cli.json || implies_json };
    let exit = match run(cli, console) {
        Ok(exit) => exit,
        Err(error) => {
            console.error(&error);
            error.exit
        }
    };
    if exit == Exit::Done && console::output_was_lost() { Exit::Failed } else { exit }
}

fn run(cli: Cli, console: Console) -> Result<Exit> {
    let cwd = fs::canonical(&cli.directory.unwrap_or_else(|| ".".into()))?;
    let context = Context { cwd, actor: cli.actor, console, command_line: Cli::command };
    match cli.command {
        Some(command) => command.run(&context),
        None => glance::run(&context),
    }
}

fn report_usage(error: &clap::Error, json: bool) -> Exit {
    if json && error.use_stderr() {
        let rendered = error.to_string();
        let cause = rendered.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let usage = Error::usage(Code::Usage, text::one_line(cause)).hint("add `--help` to see the usage");
        Console { json }.error(&usage);
    } else {
        let _ = error.print();
    }
    if error.use_stderr() { Exit::Usage } else { Exit::Done }
}
