//! `serve`

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;

use serde_json::json;

use super::Context;
use super::console::GOOD;
use crate::breaker::{History, Mode};
use crate::error::{Exit, Result};
use crate::serve::{self, Options};

/// Serve the Loop Breaker API over HTTP, until Ctrl-C
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loop-factory serve --port 7878")]
pub struct Args {
    /// 0 takes any free one
    #[arg(long, value_name = "N", default_value = "7878")]
    port: u16,
    /// On any address but loopback, every caller needs a key from `breaker key`
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", visible_alias = "bind")]
    host: IpAddr,
    /// Report loops, and never halt a run
    #[arg(long)]
    watch_only: bool,
    /// Requests a second for each key [default: 1000, or 100000 on loopback]
    #[arg(long, value_name = "N")]
    rate_limit: Option<NonZeroU32>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (settings, console) = (context.breaker_settings()?, context.console);
    let is_local = args.host.is_loopback();
    let options = Options {
        address: SocketAddr::new(args.host, args.port),
        mode: if args.watch_only { Mode::Watch } else { settings.mode },
        limits: settings.limits(),
        requests_per_second: args.rate_limit.map_or(if is_local { 100_000 } else { 1000 }, NonZeroU32::get),
    };
    let listening = |address| {
        let url = format!("http://{address}");
        console.result(&json!({"url": url}), |page| _ = page.labelled(GOOD, "serving on", &url));
        if !is_local {
            console.warn("this is plain HTTP, so put TLS in front of it; issue keys with `loop-factory breaker key`");
        }
    };
    match serve::serve(options, History::open(&context.cwd, settings.keep_days)?, listening) {
        // A signal is how a server is stopped, so it needs no message.
        Err(error) if error.is_interruption() => Ok(error.exit),
        ended => ended.map(|()| Exit::Done),
    }
}
