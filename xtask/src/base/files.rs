//! Reads users' files, writes ours whole or not at all, and computes with paths.

use std::fs::{self, DirEntry, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use super::{Diagnostic, Result, scratch};

/// The largest settings, testset or vector file.
pub const MAX_TEXT_BYTES: u64 = 256 << 20;

/// Reads UTF-8 text, without its byte order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let too_large = || io::Error::other(format!("it is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20));
    if file.metadata()?.len() > MAX_TEXT_BYTES {
        return Err(too_large());
    }
    let text = io::read_to_string(file.take(MAX_TEXT_BYTES))?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

/// The text of a source that a [`super::SourceLine`] names. A compiler takes any bytes, and the text is only shown.
/// A file that has gone is empty.
pub fn source_text(root: &Path, name: &str) -> String {
    let bytes = std::fs::read(root.join(name)).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// The entries of a folder that can be read. A missing folder has none.
pub fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Writes beside `path` and renames, so that a reader or a crash never meets half a file.
pub fn write_whole(path: &Path, mode: u32, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write_and_rename(path, mode, write).map_err(|error| Diagnostic::io("write", path, error))
}

fn write_and_rename(path: &Path, mode: u32, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let permissions = Permissions::from_mode(mode);
    let file = tempfile::Builder::new().prefix(&scratch::prefix()).permissions(permissions).tempfile_in(folder)?;
    // The lock tells other runs that the temporary file is not abandoned.
    let _ = file.as_file().try_lock();
    let mut buffered = BufWriter::new(file.as_file());
    write(&mut buffered)?;
    buffered.flush()?;
    drop(buffered);
    file.persist(path)?;
    Ok(())
}

pub fn write_bytes(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_whole(path, 0o666, |out| out.write_all(bytes.as_ref()))
}

/// `path` as seen from `root`, or whole if it lies elsewhere.
pub fn relative(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}

/// Joins and drops `.` and `..`, without looking at the disk.
pub fn join(folder: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut joined = PathBuf::new();
    for component in folder.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                if !joined.pop() {
                    joined.push(component);
                }
            }
            other => joined.push(other),
        }
    }
    joined
}

/// The relative path that leads from `folder` to `path`. Both must be absolute.
pub fn way(folder: &Path, path: &Path) -> String {
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".to_owned() } else { way.display().to_string() }
}
