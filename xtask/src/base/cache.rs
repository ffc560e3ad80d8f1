//! The cache is a folder that several runs may share, and that any of those runs may leave at any moment.
//!
//! It holds blobs, such as objects and programs, and entries, which are small records under a [`Key`]. A blob is named
//! by the hash of its bytes and an entry ends with a checksum, so damage reads as a miss.

use std::fmt;
use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Diagnostic, Result, cache_upkeep, files, interrupt};

/// The folders whose files are named by a hash of their contents, or are temporary.
const OWN_FOLDERS: [&str; 4] = ["blobs", "generated", "harness", "scratch"];
/// Backup tools skip a folder whose CACHEDIR.TAG starts with this line.
const CACHEDIR_TAG: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55\n";
const CHECKSUM_BYTES: usize = 16;
const EXECUTABLE_MODE: u32 = 0o777;

/// A hash of 128 bits, which names something in the cache or stands for a file's contents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(u128);

impl Key {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::from_hash(blake3::hash(bytes))
    }

    pub fn of_reader(reader: impl std::io::Read) -> std::io::Result<Self> {
        Ok(Self::from_hash(blake3::Hasher::new().update_reader(reader)?.finalize()))
    }

    pub fn of(value: impl Hash) -> Self {
        let mut bytes = HashedBytes(Vec::new());
        value.hash(&mut bytes);
        Self::of_bytes(&bytes.0)
    }

    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }

    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(u128::from_le_bytes(bytes))
    }

    fn from_hash(hash: blake3::Hash) -> Self {
        Self(u128::from_le_bytes(hash.as_bytes().as_chunks().0[0]))
    }
}

/// A hasher that only collects the bytes which a value's `Hash` writes.
struct HashedBytes(Vec<u8>);

impl Hasher for HashedBytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn finish(&self) -> u64 {
        0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// An open cache. Nothing is removed from its folder before `cache_upkeep::release`.
#[derive(Debug, Clone)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let cache = Self { folder };
        let tagged = cache.keep_text(Path::new("CACHEDIR.TAG"), CACHEDIR_TAG);
        tagged.map_err(|error| error.hint("CROSSCHECK_CACHE names another folder for the cache"))?;
        cache_upkeep::hold(&cache.folder)?;
        Ok(cache)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether `path` is one of the cache's own files. A project may lie within the cache's folder too.
    pub fn holds(&self, path: &Path) -> bool {
        let inner = path.strip_prefix(&self.folder);
        inner.is_ok_and(|inner| OWN_FOLDERS.iter().any(|own| inner.starts_with(own)))
    }

    /// Makes sure that the file `name` has this content, and gives its path.
    pub fn keep_text(&self, name: &Path, content: &[u8]) -> Result<PathBuf> {
        let path = self.folder.join(name);
        if fs::read(&path).ok().as_deref() != Some(content) {
            files::write_bytes(&path, content)?;
        }
        Ok(path)
    }

    /// Makes a temporary folder for a tool to write in, on the cache's own disk.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        let folder = self.folder.join("scratch");
        cache_upkeep::note_growth(&self.folder);
        let made = fs::create_dir_all(&folder).and_then(|()| tempfile::tempdir_in(&folder));
        made.map_err(|error| Diagnostic::io("write to", &folder, error))
    }

    /// Waits until no other run holds the lock of `key`, and then holds it until the file is dropped. On a file system
    /// without locks nobody waits.
    pub fn lock(&self, key: Key) -> Result<fs::File> {
        let folder = self.folder.join("locks");
        let opened = fs::create_dir_all(&folder).and_then(|()| {
            let path = folder.join(key.to_string());
            // Another user may own the file, and a reader can lock it too.
            fs::File::create(&path).or_else(|_| fs::File::open(&path))
        });
        let file = opened.map_err(|error| Diagnostic::io("write to", &folder, error))?;
        while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            if interrupt::requested() {
                return Err(Diagnostic::new("interrupted"));
            }
            std::thread::sleep(interrupt::POLL);
        }
        Ok(file)
    }

    pub fn blob_path(&self, key: Key) -> PathBuf {
        self.folder.join(format!("blobs/{key}"))
    }

    /// Stores `bytes` under their own hash, and gives that hash.
    pub fn put_blob(&self, bytes: &[u8]) -> Result<Key> {
        let key = Key::of_bytes(bytes);
        if self.blob(key).is_none() {
            cache_upkeep::note_growth(&self.folder);
            files::write_whole(&self.blob_path(key), EXECUTABLE_MODE, |out| out.write_all(bytes))?;
        }
        Ok(key)
    }

    /// Lets a blob be run. A cache that has been through a zip file has lost its mode bits.
    pub fn make_executable(&self, key: Key) -> Result<()> {
        let path = self.blob_path(key);
        if rustix::fs::access(&path, rustix::fs::Access::EXEC_OK).is_ok() {
            return Ok(());
        }
        // Only its owner could change the file's mode, but whoever shares the cache can replace it.
        let bytes = fs::read(&path).map_err(|error| Diagnostic::io("read", &path, error))?;
        files::write_whole(&path, EXECUTABLE_MODE, |out| out.write_all(&bytes))
    }

    /// The bytes of a blob, unless the blob is missing or damaged.
    pub fn blob(&self, key: Key) -> Option<Vec<u8>> {
        fs::read(self.blob_path(key)).ok().filter(|bytes| Key::of_bytes(bytes) == key)
    }

    fn entry_path(&self, key: Key) -> PathBuf {
        self.folder.join(format!("entries/{key}"))
    }

    /// Stores an entry of raw bytes.
    pub fn put_bytes(&self, key: Key, bytes: &[u8]) -> Result<()> {
        cache_upkeep::note_growth(&self.folder);
        files::write_bytes(&self.entry_path(key), [bytes, &Self::checksum(key, bytes)].concat())
    }

    /// The raw bytes of an entry, unless the entry is missing or damaged.
    pub fn bytes(&self, key: Key) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.entry_path(key)).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(CHECKSUM_BYTES)?);
        (checksum == Self::checksum(key, &bytes)).then_some(bytes)
    }

    fn checksum(key: Key, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
        (key.0 ^ Key::of_bytes(bytes).0).to_le_bytes()
    }

    /// Stores an entry as JSON.
    pub fn put(&self, key: Key, value: &impl Serialize) -> Result<()> {
        let bytes = serde_json::to_vec(value).map_err(|error| Diagnostic::io("write", &self.entry_path(key), error))?;
        self.put_bytes(key, &bytes)
    }

    /// Reads an entry that [`Self::put`] has stored.
    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        serde_json::from_slice(&self.bytes(key)?).ok()
    }
}
