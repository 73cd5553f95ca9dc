//! `serve`

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::Context;
use super::console::GOOD;
use super::context::until_a_signal;
use super::flags::Unattended;
use crate::base::code::Code;
use crate::base::error::{Error, Exit, Result};
use crate::breaker::{History, Mode};
use crate::features::loopwright::AppConfig;
use crate::features::webhook::{Receiver, Setup};
use crate::host::env;
use crate::ui::serve;
use crate::ui::serve::{BoardServer, Options, Webhook};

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

impl Hooks {
    fn open(self, config: Option<AppConfig>, context: &Context) -> Result<Option<Webhook>> {
        const MAX_BYTES: u32 = 25 << 20;
        let unset = |name: &String| {
            Error::usage(Code::NoSecret, format!("{name} is not set")).hint("set it to the webhook's secret")
        };
        let plain =
            self.webhook_secret_env.as_ref().map(|name| env::var(name).ok_or_else(|| unset(name))).transpose()?;
        let Some(secret) = plain.or(config.as_ref().map(|config| config.webhook_secret.clone())) else {
            return Ok(None);
        };
        let path =
            config.as_ref().and_then(|config| config.listen.webhook_path.clone()).unwrap_or("/webhooks/github".into());
        let max_bytes =
            config.as_ref().and_then(|config| config.max_payload_bytes).unwrap_or(MAX_BYTES).min(MAX_BYTES) as usize;
        let (app, operators) = config.map(|config| (Some(Arc::new(config.app)), config.operators)).unwrap_or_default();
        let setup = Setup {
            secret,
            app,
            operators,
            remote: self.remote,
            label: self.label,
            options: self.unattended.options(),
        };
        let console = context.console;
        let receiver =
            Receiver::start(&context.project()?, setup, move |told| console.aside(|page| _ = page.line(told)))?;
        Ok(Some(Webhook { receiver, path, max_bytes }))
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (settings, console) = (context.breaker_settings()?, context.console);
    let config = args
        .hooks
        .app_config
        .as_ref()
        .map(|file| AppConfig::load(&context.cwd.join(file), &context.project()?))
        .transpose()?;
    let listen = config.as_ref().map(|config| &config.listen);
    let host = args.host.or(listen.and_then(|listen| listen.host)).unwrap_or(Ipv4Addr::LOCALHOST.into());
    let (port, is_local) = (args.port.or(listen.and_then(|listen| listen.port)).unwrap_or(7878), host.is_loopback());
    let options = Options {
        address: SocketAddr::new(host, port),
        mode: if args.watch_only { Mode::Watch } else { settings.mode },
        limits: settings.limits(),
        requests_per_second: args.rate_limit.map_or(if is_local { 100_000 } else { 1000 }, NonZeroU32::get),
    };
    // The breaker works outside a factory too.
    let board_server = context.project().ok().map(|_| BoardServer::open(context.factory()?)).transpose()?;
    let token = board_server.as_ref().map(|board_server| board_server.token.clone());
    let listening = |address| {
        let url = format!("http://{address}");
        let board_url = token.map(|token| format!("{url}/?token={token}"));
        console.result(&json!({"url": url, "board_url": board_url}), |page| {
            board_url.iter().for_each(|board_url| _ = page.labelled(GOOD, "the board is at", board_url));
            page.labelled(GOOD, "serving on", &url);
        });
        if !is_local {
            console.warn("this is plain HTTP, so put TLS in front of it; issue keys with `loop-factory breaker key`");
        }
    };
    let (history, webhook) = (History::open(&context.cwd, settings.keep_days)?, args.hooks.open(config, context)?);
    until_a_signal(serve::serve(options, history, board_server, webhook, listening).map(|()| Exit::Done))
}
