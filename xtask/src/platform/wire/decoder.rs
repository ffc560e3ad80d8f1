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
    use expect_test::{Expect, expect};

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
        [(1, 0), (2, 5), (3, 64), (4, 8), (5, 8), (6, 64), (7, 32), (8, 35)].map(body).into()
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

    /// A record of the job with the tag 1.
    fn record(kind: u32, words: &[u32], text: &str) -> Vec<u8> {
        let mut body: Vec<u8> = [kind, 1].iter().chain(words).flat_map(|word| word.to_le_bytes()).collect();
        body.extend(text.as_bytes());
        sealed(&body)
    }

    /// Shows what a new decoder makes of each stream.
    fn check(streams: &[Vec<u8>], expected: Expect) {
        let mut shown = String::new();
        for stream in streams {
            let mut decoder = Decoder::default();
            decoder.push(stream);
            shown += &match decoder.next() {
                Ok(Some((tag, record))) => format!("job {tag}: {record:?}\n"),
                Ok(None) => "incomplete\n".to_owned(),
                Err(what) => format!("the target sent {what}\n"),
            };
        }
        expected.assert_eq(&shown);
    }

    #[test]
    fn each_kind_of_record_has_its_fields() {
        check(
            &[
                record(1, &[], ""),
                record(2, &[], "abcde"),
                record(3, &[0x0403_0201], ""),
                record(4, &[1, 2], ""),
                record(5, &[5, 1], ""),
                record(6, &[1, 1, 2, 0, 3, 0, 4, 0, 5, 0, 64, 9, 0b100, 0b1, 0, 2], ""),
                record(7, &[1, 5, 100, 200, 300, 2, 1, 1], ""),
                record(8, &[2, 100, 1, 2, 3, 4, 5, 6], "a.c"),
            ],
            expect![[r#"
                job 1: Ready
                job 1: Output([97, 98, 99, 100, 101])
                job 1: Block([1, 2, 3, 4])
                job 1: Digest([1, 2])
                job 1: Return(4294967301)
                job 1: Done(CaseSummary { counters: [4294967297, 2, 3, 4, 5], stack_bytes: 64, printed_bytes: 9, dead: CounterSet(4), noisy: CounterSet(1), rounding_modes: [0, 2] })
                job 1: Fault(Fault { kind: Trap { cause: 5, address: 4294967496 }, pc: 100, caller: 300, core: 2, in_setup: true })
                job 1: Note(Note { kind: Operation, pc: 100, values: [1, 2, 3, 4, 5, 6], text: "a.c" })
            "#]],
        );
    }

    #[test]
    fn a_fault_or_a_note_of_an_unknown_kind_is_still_a_record() {
        check(
            &[record(7, &[99, 0, 0, 0, 0, 0, 0, 0], ""), record(8, &[99, 0, 0, 0, 0, 0, 0, 0], "")],
            expect![[r#"
            job 1: Fault(Fault { kind: BadJob, pc: 0, caller: 0, core: 0, in_setup: false })
            job 1: Note(Note { kind: Unknown(99), pc: 0, values: [0, 0, 0, 0, 0, 0], text: "" })
        "#]],
        );
    }

    #[test]
    fn a_payload_must_suit_its_kind() {
        check(
            &[
                record(0, &[], ""),
                record(9, &[], ""),
                record(1, &[0], ""),
                record(7, &[1; 6], ""),
                record(8, &[1; 7], ""),
            ],
            expect![[r#"
                the target sent a record of an unknown kind
                the target sent a record of an unknown kind
                the target sent a record of an unknown kind
                the target sent a record of an unknown kind
                the target sent a record of an unknown kind
            "#]],
        );
    }

    #[test]
    fn a_record_must_be_whole_and_unchanged() {
        let whole = record(5, &[5, 1], "");
        let mut changed = whole.clone();
        changed[HEADER_BYTES] ^= 1;
        check(
            &[whole[..whole.len() - 1].to_vec(), changed, b"Segmentation fault".to_vec()],
            expect![[r#"
            incomplete
            the target sent a record with a wrong checksum
            the target sent bytes that are no record
        "#]],
        );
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
