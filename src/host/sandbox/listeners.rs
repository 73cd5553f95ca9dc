//! The TCP ports on which this machine listens.
//!
//! Landlock and Seatbelt filter by port, and cannot tell a test's own server from another. So that a test may listen on
//! a port of the system's choosing and connect to it, they shut those that are in use when the command starts.

use std::collections::BTreeSet;
#[cfg(target_os = "linux")]
use std::ops::RangeInclusive;

/// `None` if that cannot be told.
#[cfg(target_os = "linux")]
pub fn ports() -> Option<BTreeSet<u16>> {
    let mut table = std::fs::read_to_string("/proc/net/tcp").ok()?;
    // It is absent where IPv6 is off.
    table += &std::fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    let port_of = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, "0A", ..] => u16::from_str_radix(local.rsplit(':').next()?, 16).ok(),
        _ => None,
    };
    Some(table.lines().filter_map(port_of).collect())
}

#[cfg(not(target_os = "linux"))]
pub fn ports() -> Option<BTreeSet<u16>> {
    let listed = std::process::Command::new("/usr/sbin/netstat").args(["-an", "-p", "tcp"]).output().ok()?;
    let table = String::from_utf8_lossy(&listed.stdout);
    let port_of = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, local, _, "LISTEN", ..] => local.rsplit('.').next()?.parse().ok(),
        _ => None,
    };
    table.contains("Local Address").then(|| table.lines().filter_map(port_of).collect())
}

/// The ports among which the system chooses for a server that asks for port 0.
#[cfg(target_os = "linux")]
pub fn of_the_system_s_choosing() -> Option<RangeInclusive<u16>> {
    let range = std::fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").ok()?;
    let (first, last) = range.trim().split_once(char::is_whitespace)?;
    Some(first.parse().ok()?..=last.trim().parse().ok()?)
}
