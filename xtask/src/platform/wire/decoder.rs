//! Cuts the target's byte stream into records, and checks the digest of each.

use super::{Digest, HEADER_BYTES, Record, WORD_BYTES, WordReader, digest};
use crate::spec::MAX_CASE_BYTES;

/// `XC_RECORD_MAGIC`
const MAGIC: u32 = 0x4345_5258;

/// Takes bytes in pieces of any size, and gives whole records.
#[derive(Default)]
pub struct Decoder {
    bytes: Vec<u8>,
    /// How many of the bytes belong to records that have been given out.
    consumed: usize,
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..self.consumed);
        self.consumed = 0;
        self.bytes.extend(bytes);
    }

    /// The next record with its job's tag, once it is complete. An error's words follow "the target sent".
    pub fn next(&mut self) -> Result<Option<(u32, Record)>, &'static str> {
        let bytes = &self.bytes[self.consumed..];
        if bytes.len() < HEADER_BYTES {
            return Ok(None);
        }
        let [magic, kind, tag, payload_bytes] = WordReader(bytes).words();
        let payload_bytes = payload_bytes as usize;
        if magic != MAGIC || payload_bytes > MAX_CASE_BYTES {
            return Err("bytes that are no record");
        }
        let digest_at = HEADER_BYTES + payload_bytes.next_multiple_of(WORD_BYTES);
        let record_bytes = digest_at + size_of::<Digest>();
        if bytes.len() < record_bytes {
            return Ok(None);
        }
        if digest(&bytes[..digest_at]) != WordReader(&bytes[digest_at..]).words() {
            return Err("a record with a wrong checksum");
        }
        let payload = &bytes[HEADER_BYTES..][..payload_bytes];
        let record = Record::decode(kind, payload).ok_or("a record of an unknown kind")?;
        self.consumed += record_bytes;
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
        let mut decoder = Decoder::default();
        let mut records = Vec::new();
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
