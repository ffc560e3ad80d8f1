//! Serves the page, and nothing else, on loopback.
//!
//! A served page asks for `/stamp` again and again, and reloads itself when the stamp changes.

use std::fs;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use xtask_wasm::{DevServer, Request};

use crate::base::{Diagnostic, Key, Result};
use crate::report::PAGE;

const FOLLOW_SCRIPT: &str = include_str!("../../../templates/page/follow.js");
const NO_PAGE: &str =
    "<!doctype html><title>crosscheck</title><p>There is no page yet: a run has started since the last one.";
const CONNECT_INTERVAL: Duration = Duration::from_millis(5);

/// Serves `folder`'s page from a thread for as long as the process lives, and gives its address. Port 0 is any port.
///
/// `is_behind` says that a run is under way whose results the page does not have yet.
pub fn serve(folder: &Path, port: u16, is_behind: Arc<AtomicBool>) -> Result<String> {
    let refused = |why: String| {
        Diagnostic::new(format!("cannot listen on port {port}: {why}")).hint("choose another with --port")
    };
    // DevServer does not tell which port it got, nor when it listens.
    let address = free_address(port).map_err(|error| refused(error.to_string()))?;
    let folder = folder.to_owned();
    let server = std::thread::spawn(move || run_server(address, folder, is_behind));
    while TcpStream::connect(address).is_err() {
        if server.is_finished() {
            let why = match server.join() {
                Ok(Err(why)) => why,
                _ => String::new(),
            };
            return Err(refused(why));
        }
        std::thread::sleep(CONNECT_INTERVAL);
    }
    Ok(format!("http://{address}/"))
}

fn free_address(port: u16) -> io::Result<SocketAddr> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))?.local_addr()
}

fn run_server(address: SocketAddr, folder: PathBuf, is_behind: Arc<AtomicBool>) -> Result<(), String> {
    let server = DevServer::default().address(address.ip(), address.port()).dist_dir(folder);
    let server = server.request_handler(move |request| {
        let response = respond(&request, is_behind.load(Ordering::Relaxed));
        Ok(request.stream.write_all(response.to_http().as_bytes())?)
    });
    server.start().map_err(|error| format!("{error:#}"))
}

struct Response {
    status: &'static str,
    content_type: &'static str,
    body: String,
}

impl Response {
    fn plain(status: &'static str, body: impl Into<String>) -> Self {
        Self { status, content_type: "text/plain", body: body.into() }
    }

    fn to_http(&self) -> String {
        let Self { status, content_type, body } = self;
        let length = body.len();
        format!(
            "HTTP/1.1 {status}\r\nContent-Type: {content_type}; charset=utf-8\r\nContent-Length: {length}\r\n\
             Cache-Control: no-store\r\nConnection: close\r\n\r\n{body}"
        )
    }
}

fn respond(request: &Request<'_>, is_behind: bool) -> Response {
    if !is_meant_for_us(request.header) {
        return Response::plain("403 Forbidden", "this serves only 127.0.0.1");
    }
    let page = request.dist_dir.join(PAGE);
    let path_without_query = request.path.split('?').next().unwrap_or("");
    match path_without_query {
        "/stamp" if is_behind => Response::plain("200 OK", format!("{} running", stamp(&page))),
        "/stamp" => Response::plain("200 OK", stamp(&page)),
        "/" | "/report.html" => {
            let script = FOLLOW_SCRIPT.replace("STAMP", &stamp(&page));
            let html = fs::read_to_string(&page).unwrap_or_else(|_| NO_PAGE.into());
            Response { status: "200 OK", content_type: "text/html", body: format!("{html}<script>{script}</script>") }
        }
        _ => Response::plain("404 Not Found", "not found"),
    }
}

/// A word that changes whenever the page's file does.
fn stamp(page: &Path) -> String {
    let size_and_time = page.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    Key::of(size_and_time).to_string()
}

/// A page elsewhere can point a name of its own at 127.0.0.1, and would then be allowed to read our page.
fn is_meant_for_us(header: &str) -> bool {
    let is_loopback = |host: &str| matches!(host.trim().split(':').next(), Some("127.0.0.1" | "localhost"));
    let fields = header.lines().filter_map(|line| line.split_once(':'));
    fields.filter(|(name, _)| name.eq_ignore_ascii_case("host")).all(|(_, host)| is_loopback(host))
}
