//! Cuts the target's byte stream into checked records.

use super::digest;
use crate::spec::MAX_CASE_BYTES;

const MAGIC: u32 = 0x4345_5258;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fault {
    pub kind: u32,
    pub cause: u32,
    pub pc: u32,
    pub address: u32,
    pub caller: u32,
    pub core: u32,
    pub in_setup: bool,
}

/// What a sanitizer's run time has seen.
#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    pub kind: u32,
    /// A return address.
    pub pc: u32,
    pub values: [u32; 6],
    pub text: String,
}

impl Note {
    /// Notes with the same site are one finding. Operations share calls, and registers a pc, so their values count.
    pub fn site(&self) -> [u32; 4] {
        const OPERATION: u32 = 2;
        const ABI: u32 = 4;
        match self.kind {
            OPERATION | ABI => [self.kind, self.pc, self.values[0], self.values[1]],
            _ => [self.kind, self.pc, 0, 0],
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Record {
    Ready,
    Output(Vec<u8>),
    Block(Vec<u8>),
    Digest([u32; 2]),
    Return(u64),
    /// `dead` and `noisy` have a bit for each of the counters.
    Done {
        counters: [u64; 5],
        stack: u32,
        printed: u32,
        dead: u32,
        noisy: u32,
    },
    Fault(Fault),
    Note(Note),
}

#[derive(Default)]
pub struct Decoder {
    bytes: Vec<u8>,
    at: usize,
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.at));
        self.bytes.extend(bytes);
    }

    /// The next record with its job's tag, once it is complete.
    pub fn next(&mut self) -> Result<Option<(u32, Record)>, &'static str> {
        let bytes = &self.bytes[self.at..];
        if bytes.len() < 16 {
            return Ok(None);
        }
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let long = |index: usize| u64::from(word(index)) | u64::from(word(index + 1)) << 32;
        let length = word(3) as usize;
        if word(0) != MAGIC || length > MAX_CASE_BYTES {
            return Err("bytes that are no record");
        }
        let checked = 16 + length.next_multiple_of(4);
        if bytes.len() < checked + 8 {
            return Ok(None);
        }
        if digest(&bytes[..checked]) != [word(checked / 4), word(checked / 4 + 1)] {
            return Err("a record with a wrong checksum");
        }
        let payload = || bytes[16..16 + length].to_vec();
        let record = match (word(1), length) {
            (1, 0) => Record::Ready,
            (2, _) => Record::Output(payload()),
            (3, _) => Record::Block(payload()),
            (4, 8) => Record::Digest([word(4), word(5)]),
            (5, 8) => Record::Return(long(4)),
            (6, 56) => {
                let [stack, printed, dead, noisy] = [14, 15, 16, 17].map(word);
                Record::Done { counters: [4, 6, 8, 10, 12].map(long), stack, printed, dead, noisy }
            }
            (7, 28) => {
                let [kind, cause, pc, address, caller, core, in_setup] = [4, 5, 6, 7, 8, 9, 10].map(word);
                Record::Fault(Fault { kind, cause, pc, address, caller, core, in_setup: in_setup != 0 })
            }
            (8, 32..) => {
                let text = String::from_utf8_lossy(&bytes[48..16 + length]).into_owned();
                Record::Note(Note { kind: word(4), pc: word(5), values: [6, 7, 8, 9, 10, 11].map(word), text })
            }
            _ => return Err("a record of an unknown kind"),
        };
        let tag = word(2);
        self.at += checked + 8;
        Ok(Some((tag, record)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `body` is the kind, the tag and the payload.
    fn sealed(body: &[u8]) -> Vec<u8> {
        let (head, payload) = body.split_at(8);
        let mut bytes = [&MAGIC.to_le_bytes(), head, &(payload.len() as u32).to_le_bytes(), payload].concat();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        [bytes.clone(), digest(&bytes).map(u32::to_le_bytes).concat()].concat()
    }

    fn bodies() -> Vec<Vec<u8>> {
        let body = |(kind, bytes): (u8, u8)| [kind, 0, 0, 0, 1, 0, 0, 0].into_iter().chain(0..bytes).collect();
        [(1, 0), (2, 5), (3, 64), (4, 8), (5, 8), (6, 56), (7, 28), (8, 35)].map(body).into()
    }

    fn decode(bytes: &[u8]) -> Vec<(u32, Record)> {
        let (mut decoder, mut records) = (Decoder::default(), Vec::new());
        for piece in bytes.chunks(13) {
            decoder.push(piece);
            records.extend(std::iter::from_fn(|| decoder.next().ok()?));
        }
        records
    }

    #[test]
    fn damage_ends_the_stream_and_never_changes_a_record() {
        let stream: Vec<u8> = bodies().iter().flat_map(|body| sealed(body)).collect();
        let sent = decode(&stream);
        assert_eq!(sent.len(), 8);
        let is_cut_short = |bytes: &[u8]| sent[..7].starts_with(&decode(bytes));
        for at in 0..stream.len() {
            assert!(is_cut_short(&stream[..at]));
            for bit in 0..8 {
                let mut flipped = stream.clone();
                flipped[at] ^= 1 << bit;
                assert!(is_cut_short(&flipped), "bit {bit} of byte {at}");
            }
        }
        crate::base::fuzz::mutations(&[&stream], |bytes| assert!(decode(bytes).iter().all(|one| sent.contains(one))));
    }

    #[test]
    fn any_payload_under_a_right_checksum_is_read_or_refused() {
        let bodies = bodies();
        crate::base::fuzz::mutations(&bodies.iter().map(Vec::as_slice).collect::<Vec<_>>(), |body| {
            let mut decoder = Decoder::default();
            decoder.push(&sealed(&[body, &[0; 8][body.len().min(8)..]].concat()));
            assert_ne!(decoder.next(), Ok(None));
        });
    }
}
