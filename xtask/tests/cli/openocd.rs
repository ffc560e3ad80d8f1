//! A scripted peer that stands before QEMU's gdb stub, and behaves as OpenOCD does where the two differ.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Default)]
pub struct Script {
    /// The connection breaks at this `c` packet, counted from 1.
    pub drops_at: Option<usize>,
    pub reads_zeros: bool,
    /// A register with these digits reads as one more.
    pub corrupts: Option<&'static str>,
    /// It refuses a bare `qSupported`, and has breakpoints in hardware only.
    pub is_probe_rs: bool,
    /// It answers `m` with at most 6 bytes, and lacks `p` and `P`.
    pub is_minimal: bool,
    /// It keeps acknowledgements on, and takes every seventh packet for a damaged one.
    pub asks_for_resends: bool,
    /// It answers packets that start so with an error in words.
    pub refuses: Option<&'static str>,
    pub connections: AtomicUsize,
    pub resumes: AtomicUsize,
    pub resets: AtomicUsize,
    pub bytes_read: AtomicUsize,
    pub is_running: AtomicBool,
}

pub struct Peer {
    pub address: String,
    pub script: Arc<Script>,
    qemu: Child,
}

fn send(stream: &Mutex<TcpStream>, payload: &str) {
    let sum = payload.bytes().fold(0u8, u8::wrapping_add);
    let _ = stream.lock().unwrap().write_all(format!("${payload}#{sum:02x}").as_bytes());
}

/// Payloads, and "\x03" for an interrupt.
fn packets(stream: TcpStream) -> impl Iterator<Item = String> {
    let mut bytes = std::io::BufReader::new(stream).bytes().map_while(Result::ok);
    std::iter::from_fn(move || {
        if bytes.find(|byte| matches!(byte, b'$' | 3))? == 3 {
            return Some("\x03".to_owned());
        }
        let payload = bytes.by_ref().take_while(|byte| *byte != b'#').map(char::from).collect();
        bytes.nth(1).map(|_| payload)
    })
}

fn serve(client: TcpStream, qemu: &str, script: &Arc<Script>) {
    let mut qemu = std::iter::repeat_with(|| TcpStream::connect(qemu)).find_map(Result::ok).unwrap();
    [&client, &qemu].iter().for_each(|stream| stream.set_nodelay(true).unwrap());
    let [to_client, to_qemu] = [&client, &qemu].map(|stream| Mutex::new(stream.try_clone().unwrap()));
    let (replies, is_over, asked) =
        (packets(qemu.try_clone().unwrap()), AtomicBool::new(false), Mutex::new(String::new()));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for reply in replies {
                script.is_running.store(false, Relaxed);
                let _ = to_qemu.lock().unwrap().write_all(b"+");
                match asked.lock().unwrap().as_str() {
                    "qSupported" if reply.starts_with('T') => {}
                    "qSupported" if script.asks_for_resends => send(&to_client, "PacketSize=4000;qXfer:features:read+"),
                    "qSupported" => send(&to_client, "PacketSize=4000;qXfer:features:read+;QStartNoAckMode+"),
                    // Its output is the final reply.
                    "reset" => send(&to_client, &hex::encode("halted\n")),
                    "g" if script.corrupts.is_some() => {
                        send(&to_client, &reply.replace(script.corrupts.unwrap(), "35120000"))
                    }
                    "m" if script.reads_zeros => send(&to_client, &"0".repeat(reply.len())),
                    "m" if script.is_minimal => send(&to_client, &reply[..reply.len().min(12)]),
                    "m" => send(&to_client, &reply.replace("0000", "0* ")),
                    _ => send(&to_client, &reply),
                }
            }
        });
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                std::thread::sleep(Duration::from_millis(20));
                if script.is_running.load(Relaxed) {
                    send(&to_client, "O");
                }
            }
        });
        for (number, packet) in packets(client.try_clone().unwrap()).enumerate() {
            if script.asks_for_resends && number % 7 == 3 && packet != "\x03" {
                to_client.lock().unwrap().write_all(b"-").unwrap();
                continue;
            }
            let is_reset = packet == format!("qRcmd,{}", hex::encode("reset halt"));
            *asked.lock().unwrap() = (if is_reset {
                "reset"
            } else if packet.starts_with("qSupported") {
                "qSupported"
            } else if packet.starts_with('m') {
                "m"
            } else {
                &packet
            })
            .to_owned();
            let register =
                packet.strip_prefix(['p', 'P']).map(|rest| u32::from_str_radix(rest.split('=').next().unwrap(), 16));
            match packet.as_str() {
                "\x03" => qemu.write_all(&[3]).unwrap(),
                "qSupported" if script.is_probe_rs => break,
                _ if script.is_probe_rs && (packet.starts_with("Z0") || packet.starts_with("z0")) => {
                    send(&to_client, "")
                }
                _ if script.is_minimal && register.is_some() => send(&to_client, ""),
                _ if script.refuses.is_some_and(|start| packet.starts_with(start)) => {
                    send(&to_client, "E.the core is locked")
                }
                "QStartNoAckMode" => send(&to_client, "OK"),
                "c" if script.drops_at == Some(script.resumes.fetch_add(1, Relaxed) + 1) => break,
                _ if register.is_some_and(|number| number.unwrap() > 4096) || packet.starts_with('X') => break,
                _ if is_reset => {
                    script.resets.fetch_add(1, Relaxed);
                    send(&to_client, &format!("O{}", hex::encode("JTAG tap: found\n")));
                    send(&to_qemu, &format!("qRcmd,{}", hex::encode("system_reset")));
                }
                _ => {
                    let length = packet
                        .strip_prefix('m')
                        .and_then(|rest| usize::from_str_radix(rest.split(',').nth(1)?, 16).ok());
                    script.bytes_read.fetch_add(length.unwrap_or(0), Relaxed);
                    script.is_running.store(packet == "c", Relaxed);
                    send(&to_qemu, &packet);
                }
            }
        }
        is_over.store(true, Relaxed);
        [&client, &qemu].iter().for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    });
}

impl Peer {
    pub fn start(script: Script) -> Self {
        let [listener, free] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [address, stub] = [&listener, &free].map(|socket| socket.local_addr().unwrap().to_string());
        drop(free);
        let flags =
            format!("-M virt -bios none -nodefaults -display none -icount shift=0 -S -gdb tcp:{stub},nodelay=on");
        let qemu = Command::new("qemu-system-riscv32").args(flags.split(' ')).spawn().unwrap();
        let script = Arc::new(script);
        let shared = script.clone();
        std::thread::spawn(move || {
            // OpenOCD turns a client away until it has noticed that the last one is gone.
            for client in listener.incoming().flatten().step_by(2) {
                shared.connections.fetch_add(1, Relaxed);
                serve(client, &stub, &shared);
            }
        });
        Self { address, script, qemu }
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.qemu.kill().unwrap();
        self.qemu.wait().unwrap();
    }
}
