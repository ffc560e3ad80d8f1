//! Serves the page, and nothing else, on loopback.

use std::fs;
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use xtask_wasm::{DevServer, Request};

use crate::base::{Diagnostic, Key, Result};
use crate::report::PAGE;

const FOLLOW: &str = include_str!("../../../templates/page/follow.js");
const NO_PAGE: &str =
    "<!doctype html><title>crosscheck</title><p>There is no page yet: a run has started since the last one.";

/// A page elsewhere can point a name of its own at 127.0.0.1, and would then be allowed to read this one.
fn is_meant_for_us(header: &str) -> bool {
    let mut hosts =
        header.lines().filter_map(|line| line.split_once(':')).filter(|(name, _)| name.eq_ignore_ascii_case("host"));
    hosts.all(|(_, host)| matches!(host.trim().split(':').next(), Some("127.0.0.1" | "localhost")))
}

fn answer(request: Request<'_>, is_behind: bool) -> std::io::Result<()> {
    let page = request.dist_dir.join(PAGE);
    let stamp = || Key::of(page.metadata().ok().map(|file| (file.len(), file.modified().ok()))).to_string();
    let (status, kind, body) = match request.path.split('?').next().unwrap_or("") {
        _ if !is_meant_for_us(request.header) => ("403 Forbidden", "plain", "this serves only 127.0.0.1".to_owned()),
        "/stamp" => ("200 OK", "plain", if is_behind { format!("{} running", stamp()) } else { stamp() }),
        "/" | "/report.html" => {
            let follow = format!("<script>{}</script>", FOLLOW.replace("STAMP", &stamp()));
            let html = fs::read_to_string(&page).unwrap_or_else(|_| NO_PAGE.into());
            ("200 OK", "html", html + &follow)
        }
        _ => ("404 Not Found", "plain", "not found".to_owned()),
    };
    let head =
        format!("HTTP/1.1 {status}\r\nContent-Type: text/{kind}; charset=utf-8\r\nContent-Length: {}", body.len());
    request.stream.write_all(format!("{head}\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n{body}").as_bytes())
}

/// Serves `folder`'s page from a thread for as long as the process lives, and gives its address. Port 0 is any.
pub fn serve(folder: &Path, port: u16, is_behind: Arc<AtomicBool>) -> Result<String> {
    let refused = |why: String| {
        Diagnostic::new(format!("cannot listen on port {port}: {why}")).hint("choose another with --port")
    };
    // DevServer does not tell which port it got, nor when it listens.
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|listener| listener.local_addr());
    let (address, folder) = (address.map_err(|error| refused(error.to_string()))?, folder.to_owned());
    let server = std::thread::spawn(move || {
        let server = DevServer::default().address(address.ip(), address.port()).dist_dir(folder);
        let server = server.request_handler(move |request| Ok(answer(request, is_behind.load(Ordering::Relaxed))?));
        server.start().map_err(|error| format!("{error:#}"))
    });
    while TcpStream::connect(address).is_err() {
        if server.is_finished() {
            return Err(refused(server.join().ok().and_then(Result::err).unwrap_or_default()));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(format!("http://{address}/"))
}
