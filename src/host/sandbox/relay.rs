//! Carries chosen loopback ports into a sandbox that has no network, through Unix sockets.
//!
//! A copy of this binary runs on each side, for as long as the command that it wraps.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::{io, thread};

use crate::host::supervisor;

pub const MODE: &str = "__relay";

#[derive(Debug, Clone, Copy)]
pub enum Side {
    Host,
    Sandbox,
}

/// The words to put before a command.
pub(super) fn command(helper: &Path, side: Side, sockets: &Path, ports: &[u16]) -> [OsString; 5] {
    let ports: Vec<String> = ports.iter().map(u16::to_string).collect();
    [helper.into(), MODE.into(), format!("{side:?}").into(), sockets.into(), ports.join(",").into()]
}

/// Relays the ports for as long as the command runs, and gives its exit code.
pub fn main(arguments: &[OsString]) -> u8 {
    let [side, sockets, ports, program, arguments @ ..] = arguments else { return 126 };
    let side = if side == "Host" { Side::Host } else { Side::Sandbox };
    let ended = start_relays(side, Path::new(sockets), &ports.to_string_lossy())
        .and_then(|_open_folder| Command::new(program).args(arguments).status());
    match ended {
        Ok(status) => status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8,
        Err(cause) => supervisor::cannot_start(program, &cause),
    }
}

/// Serves each port on a thread of its own. Gives the sockets' folder, which must stay open while they serve.
fn start_relays(side: Side, sockets: &Path, ports: &str) -> io::Result<File> {
    let folder = File::open(sockets)?;
    for port in ports.split(',').filter_map(|port| port.parse::<u16>().ok()) {
        // Through the descriptor, since the folder's own path may be too long for a socket.
        let socket = format!("/proc/self/fd/{}/{port}", folder.as_raw_fd());
        let address = (Ipv4Addr::LOCALHOST, port);
        match side {
            Side::Host => {
                let listener = UnixListener::bind(socket)?;
                serve::<UnixStream, TcpStream>(move || Ok(listener.accept()?.0), move || TcpStream::connect(address));
            }
            Side::Sandbox => {
                let listener = TcpListener::bind(address)?;
                serve::<TcpStream, UnixStream>(move || Ok(listener.accept()?.0), move || UnixStream::connect(&socket));
            }
        }
    }
    Ok(folder)
}

/// Joins each connection that it accepts to a new one on the far side.
fn serve<Near, Far>(
    accept: impl Fn() -> io::Result<Near> + Send + 'static,
    connect: impl Fn() -> io::Result<Far> + Send + 'static,
) where
    Near: AsFd + Send + Sync + 'static,
    Far: AsFd + Send + Sync + 'static,
    for<'a> &'a Near: Read + Write,
    for<'a> &'a Far: Read + Write,
{
    thread::spawn(move || {
        while let Ok(near) = accept() {
            let Ok(far) = connect() else { continue };
            thread::spawn(move || {
                thread::scope(|scope| {
                    scope.spawn(|| copy_and_close::<&Near, &Far>(&near, &far));
                    copy_and_close::<&Far, &Near>(&far, &near);
                });
            });
        }
    });
}

fn copy_and_close<From: Read, To: Write + AsFd>(mut from: From, mut to: To) {
    let _ = io::copy(&mut from, &mut to);
    let _ = rustix::net::shutdown(to, rustix::net::Shutdown::Write);
}
