//! Fetching with the system's `curl`, which already knows the machine's proxies and certificates.

use std::{
    io::{self, Write},
    path::Path,
    process::{self, Command, Stdio},
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    thread,
    time::Duration,
};

use base::failure::{Failure, FailureCode, Result};
use storage::access;

use super::env_var;
use crate::files::MAX_FILE_BYTES;

/// The seconds to wait before each further try, unless the server names a time. They are those of `huggingface_hub`.
const RETRY_SECONDS: [u64; 5] = [1, 2, 4, 8, 8];
/// The Hub limits requests in windows of five minutes.
const MAX_WAIT_SECONDS: u64 = 300;

pub struct Response {
    pub status: u16,
    /// The raw headers of every response, including redirects.
    headers: String,
    pub body: Vec<u8>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut fields = self.headers.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    fn seconds_to_wait(&self) -> Option<u64> {
        let until_reset = || self.header("ratelimit")?.split(';').find_map(|part| part.trim().strip_prefix("t="));
        self.header("retry-after").or_else(until_reset)?.parse().ok()
    }
}

pub fn is_on(name: &str) -> bool {
    env_var(name).is_some_and(|value| ["1", "on", "yes", "true"].iter().any(|on| value.eq_ignore_ascii_case(on)))
}

#[derive(Clone, Copy)]
pub enum Method {
    Get,
    Head,
}

/// `what` names the tokenizer in messages. curl does not send `token` to another host after a redirect.
pub fn request(method: Method, what: &str, address: &str, token: Option<&str>) -> Result<Response> {
    // A server must not download: that would write outside the served folders, and use its owner's Hub token.
    if access::is_confined() {
        let message = format!("{what}: there is no such tokenizer on this machine, and a server downloads nothing.");
        let hint = "Download it to the cache first: run any command with that tokenizer in a terminal. Then try again.";
        return Err(Failure::new(FailureCode::NotServed, message, hint));
    }
    if let Some(switch) = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].into_iter().find(|name| is_on(name)) {
        let message = format!("{what}: there is no such tokenizer on this machine, and {switch} forbids a download.");
        return Err(Failure::new(
            FailureCode::NotFound,
            message,
            format!("Unset {switch}, or give the tokenizer's file."),
        ));
    }
    let (mut waits, mut waited) = (RETRY_SECONDS.into_iter(), 0);
    loop {
        let response = run_curl(method, address, token).map_err(|cause| failed(what, &cause))?;
        let wait = match response.status {
            200 | 401 | 403 | 404 => return Ok(response),
            429 => waits.next().map(|usual| response.seconds_to_wait().unwrap_or(usual)),
            408 | 500 | 502..=504 => waits.next(),
            _ => None,
        };
        let Some(wait) = wait.filter(|&wait| wait <= MAX_WAIT_SECONDS - waited) else {
            return Err(failed(what, &format!("the server answered {}", response.status)));
        };
        waited += wait;
        thread::sleep(Duration::from_secs(wait));
    }
}

fn failed(what: &str, cause: &str) -> Failure {
    let message = format!("{what} is not a file, and could not be downloaded: {}.", cause.trim().trim_end_matches('.'));
    Failure::new(FailureCode::Unreadable, message, "Check the name and the network, or give the tokenizer's file.")
}

fn run_curl(method: Method, address: &str, token: Option<&str>) -> std::result::Result<Response, String> {
    #[expect(clippy::disallowed_methods, reason = "`request` refuses a confined engine")]
    let run = || -> io::Result<_> {
        let mut curl = Command::new("curl")
            .args(["--disable", "--silent", "--show-error", "--include", "--location", "--globoff"])
            .args(["--proto", "=http,https", "--connect-timeout", "15", "--speed-limit", "1", "--speed-time", "60"])
            .args(["--max-filesize", &MAX_FILE_BYTES.to_string(), "--header", "@-", "--url", address])
            .args(matches!(method, Method::Head).then_some("--head"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        // Pass the token on stdin, since every user of the machine can read a process's arguments.
        if let Some((mut input, token)) = curl.stdin.take().zip(token) {
            writeln!(input, "Authorization: Bearer {token}")?;
        }
        curl.wait_with_output()
    };
    let output = run().map_err(|error| format!("curl did not run ({error})"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let (mut rest, mut headers, mut status) = (&output.stdout[..], String::new(), 0);
    while let Some(end) = rest.starts_with(b"HTTP/").then(|| memchr::memmem::find(rest, b"\r\n\r\n")).flatten() {
        let hop = String::from_utf8_lossy(&rest[..end + 2]);
        status = hop.split_whitespace().nth(1).and_then(|code| code.parse().ok()).unwrap_or(0);
        headers += &hop;
        rest = &rest[end + 4..];
    }
    Ok(Response { status, headers, body: rest.into() })
}

/// Writes a cache file atomically, since other programs read the cache.
pub fn store(path: &Path, content: &[u8]) -> Result<()> {
    static SERIAL: AtomicU32 = AtomicU32::new(0);
    let draft = path.with_extension(format!("{}-{}.incomplete", process::id(), SERIAL.fetch_add(1, Relaxed)));
    let write = || {
        access::create_dir_all(path.parent().unwrap_or(path))?;
        let mut file = access::create(&draft)?;
        file.write_all(content)?;
        storage::sync(&file)?;
        access::rename(&draft, path)
    };
    write().map_err(|error| {
        let _ = access::remove_file(&draft);
        Failure::writing(path, &error)
            .with_hint("Point HF_HOME or TIKTOKEN_CACHE_DIR at a folder that you can write to.")
    })
}
