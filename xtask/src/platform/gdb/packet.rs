//! Frames the remote protocol's packets as `$payload#checksum`, and finds such packets in a stream of bytes.

/// No server's packet comes near this.
const LONGEST_PACKET: usize = 1 << 20;
/// The `#` and the two digits of the checksum.
const TRAILER_BYTES: usize = 3;
/// The byte after a `}` has this bit flipped.
const ESCAPE_BIT: u8 = 0x20;
/// The byte after a `*` is this much more than the number of times that the byte before the `*` repeats.
const RUN_LENGTH_BIAS: u8 = 29;

fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}

pub fn frame(payload: &str) -> String {
    format!("${payload}#{:02x}", checksum(payload.as_bytes()))
}

/// One thing that a server has sent.
#[derive(Debug, PartialEq)]
pub enum Message {
    /// A payload, with its escapes and runs undone.
    Packet(Vec<u8>),
    /// A packet whose checksum is wrong.
    Damaged,
    /// A `-`, which asks for our packet again.
    Resend,
}

/// Takes bytes in pieces of any size, and gives whole messages.
#[derive(Default)]
pub struct Deframer(Vec<u8>);

impl Deframer {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    /// The next whole message. A `+` is dropped, since the reply that follows it says as much.
    pub fn next(&mut self) -> Result<Option<Message>, &'static str> {
        let start = self.0.iter().position(|byte| b"$-".contains(byte)).unwrap_or(self.0.len());
        self.0.drain(..start);
        if self.0.first() == Some(&b'-') {
            self.0.remove(0);
            return Ok(Some(Message::Resend));
        }
        let trailer_at = self.0.iter().position(|byte| *byte == b'#');
        let Some(trailer_at) = trailer_at.filter(|at| at + TRAILER_BYTES <= self.0.len()) else {
            return if self.0.len() > LONGEST_PACKET { Err("a packet without an end") } else { Ok(None) };
        };
        let packet: Vec<u8> = self.0.drain(..trailer_at + TRAILER_BYTES).collect();
        let packed = &packet[1..trailer_at];
        let claimed_checksum = hex::decode(&packet[trailer_at + 1..]);
        if !claimed_checksum.is_ok_and(|claimed| claimed == [checksum(packed)]) {
            return Ok(Some(Message::Damaged));
        }
        let payload = expand(packed).ok_or("a packet with a broken escape")?;
        Ok(Some(Message::Packet(payload)))
    }
}

/// Undoes the escapes and the runs of a payload.
fn expand(packed: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(packed.len());
    let mut rest = packed.iter().copied();
    while let Some(byte) = rest.next() {
        match byte {
            b'}' => bytes.push(rest.next()? ^ ESCAPE_BIT),
            b'*' => {
                let repeats = rest.next()?.checked_sub(RUN_LENGTH_BIAS)?;
                let repeated = *bytes.last()?;
                bytes.resize(bytes.len() + usize::from(repeats), repeated);
            }
            _ => bytes.push(byte),
        }
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(stream: &str) -> Result<Option<Message>, &'static str> {
        let mut deframer = Deframer::default();
        deframer.push(stream.as_bytes());
        deframer.next()
    }

    #[test]
    fn any_bytes_are_read_or_refused() {
        crate::base::fuzz::mutations(&[b"+$OK#9a+$T05thread:01;#07", b"0* 1}]ff*~"], |bytes| {
            let sealed = [b"$", bytes, format!("#{:02x}", checksum(bytes)).as_bytes()].concat();
            for stream in [bytes, &sealed] {
                let mut deframer = Deframer::default();
                deframer.push(stream);
                let packets = std::iter::from_fn(|| deframer.next().ok()?).take(stream.len() + 1);
                assert!(packets.filter(|message| *message != Message::Resend).count() <= stream.len() / 4);
            }
        });
    }

    #[test]
    fn packets_are_checked_and_expanded() {
        assert_eq!(first("+$OK#9a+"), Ok(Some(Message::Packet("OK".into()))));
        assert_eq!(first("+$OK#9"), Ok(None));
        assert_eq!(first(&frame("0* 1}]")), Ok(Some(Message::Packet("00001}".into()))));
        assert_eq!(first("$OK#9b"), Ok(Some(Message::Damaged)));
        assert_eq!(first("+-$OK#9a"), Ok(Some(Message::Resend)));
        for broken in ["* ", "a*", "a}", "a*\x01"] {
            assert!(first(&frame(broken)).is_err(), "{broken}");
        }
    }
}
