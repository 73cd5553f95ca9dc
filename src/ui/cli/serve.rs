//! `serve` starts the HTTP server.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::console::{Console, GOOD};
use super::context::until_a_signal;
use super::flags::Unattended;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::breaker::{History, Mode};
use crate::features::loopwright::AppConfig;
use crate::features::webhook::{Receiver, Setup};
use crate::host::mask;
use crate::ui::serve;
use crate::ui::serve::{BoardServer, Options, Webhook};

const DEFAULT_PORT: u16 = 7878;
const DEFAULT_WEBHOOK_PATH: &str = "/webhooks/github";
const MAX_WEBHOOK_BYTES: u32 = 25 << 20;

/// Serve the board as a page, and the Loop Breaker API, until Ctrl-C
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory serve --port 7878")]
pub struct Args {
    /// 0 takes any free one [default: 7878]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// On any address but loopback, every caller needs a key from `breaker key` [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS", visible_alias = "bind")]
    host: Option<IpAddr>,
    /// Report loops, and never halt a run
    #[arg(long)]
    watch_only: bool,
    /// Requests a second for each key [default: 1000, or 100000 on loopback]
    #[arg(long, value_name = "N")]
    rate_limit: Option<NonZeroU32>,
    #[command(flatten)]
    hooks: Hooks,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Webhooks")]
struct Hooks {
    /// Take webhooks at /webhooks/github, signed with the secret in this variable
    #[arg(long, value_name = "NAME", conflicts_with = "app_config")]
    webhook_secret_env: Option<String>,
    /// Take them as the GitHub App that this GitHubAppConfig, outside the repository, describes
    #[arg(long, value_name = "FILE")]
    app_config: Option<PathBuf>,
    /// The remote whose forge sends them
    #[arg(long, value_name = "REMOTE", default_value = "origin")]
    remote: String,
    /// The label that turns an issue into a spec
    #[arg(long, value_name = "LABEL", default_value = "loop-factory")]
    label: String,
    #[command(flatten)]
    unattended: Unattended,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    url: String,
    board_url: Option<String>,
}

impl Hooks {
    /// The secret that webhooks are signed with. With none, none are taken.
    fn secret(&self, config: Option<&AppConfig>) -> Result<Option<String>> {
        let Some(name) = &self.webhook_secret_env else {
            return Ok(config.map(|config| config.webhook_secret.clone()));
        };
        match mask::secret_variable(name) {
            Some(secret) => Ok(Some(secret)),
            None => {
                Err(Error::usage(Code::NoSecret, format!("{name} is not set")).hint("set it to the webhook's secret"))
            }
        }
    }

    fn open(self, config: Option<AppConfig>, context: &Context) -> Result<Option<Webhook>> {
        let Some(secret) = self.secret(config.as_ref())? else { return Ok(None) };
        let mut setup = Setup {
            secret,
            app: None,
            operators: Vec::new(),
            remote: self.remote,
            label: self.label,
            options: self.unattended.options(),
        };
        let mut path = DEFAULT_WEBHOOK_PATH.to_owned();
        let mut max_bytes = MAX_WEBHOOK_BYTES;
        if let Some(config) = config {
            setup.app = Some(Arc::new(config.app));
            setup.operators = config.operators;
            path = config.listen.webhook_path.unwrap_or(path);
            max_bytes = config.max_payload_bytes.unwrap_or(max_bytes).min(MAX_WEBHOOK_BYTES);
        }
        let console = context.console;
        let receiver = Receiver::start(&context.project()?, setup, move |message| {
            console.on_stderr(|page| {
                page.line(message);
            });
        })?;
        Ok(Some(Webhook { receiver, path, max_bytes: max_bytes as usize }))
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let settings = context.breaker_settings()?;
    let config = match &args.hooks.app_config {
        Some(file) => Some(AppConfig::load(&context.cwd.join(file), &context.project()?)?),
        None => None,
    };
    let listen = config.as_ref().map(|config| &config.listen);
    let host = args.host.or(listen.and_then(|listen| listen.host)).unwrap_or(Ipv4Addr::LOCALHOST.into());
    let port = args.port.or(listen.and_then(|listen| listen.port)).unwrap_or(DEFAULT_PORT);
    let is_local = host.is_loopback();
    let options = Options {
        address: SocketAddr::new(host, port),
        mode: if args.watch_only { Mode::Watch } else { settings.mode },
        limits: settings.limits(),
        requests_per_second: args.rate_limit.map_or(if is_local { 100_000 } else { 1000 }, NonZeroU32::get),
    };
    // The breaker works outside a factory too.
    let board = if context.project().is_ok() { Some(BoardServer::open(context.factory()?)?) } else { None };
    let token = board.as_ref().map(|board| board.token.clone());
    let history = History::open(&context.cwd, settings.keep_days)?;
    let webhook = args.hooks.open(config, context)?;
    let on_listening = |address| announce(address, token, is_local, context.console);
    until_a_signal(serve::serve(options, history, board, webhook, on_listening).and(Ok(Exit::Done)))
}

fn announce(address: SocketAddr, board_token: Option<String>, is_local: bool, console: Console) {
    let url = format!("http://{address}");
    let board_url = board_token.map(|token| format!("{url}/?token={token}"));
    let output = Output { url, board_url };
    console.result(&output, |page| {
        if let Some(board_url) = &output.board_url {
            page.labelled(GOOD, "the board is at", board_url);
        }
        page.labelled(GOOD, "serving on", &output.url);
    });
    if !is_local {
        console.warn("this is plain HTTP, so put TLS in front of it; issue keys with `loop-factory breaker key`");
    }
}
