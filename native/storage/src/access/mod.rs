//! The engine's only access to the file system: `clippy.toml` forbids any other. These functions mirror `std::fs`,
//! except that after [`confine`] they refuse any path outside the served folders.

#![allow(clippy::disallowed_methods)]

pub mod served;

use std::{
    cell::Cell,
    fs::{self, File, Metadata, OpenOptions},
    io::{self, Read},
    marker::PhantomData,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use served::{Last, Served};

static SERVED: OnceLock<Served> = OnceLock::new();

thread_local! {
    static IN_OWN_FILES: Cell<bool> = const { Cell::new(false) };
}

/// Restricts the whole process to `roots`. It cannot be undone.
pub fn confine(roots: &[PathBuf]) -> io::Result<()> {
    SERVED.set(Served::new(roots)?).map_err(|_| io::Error::other("the process is confined already"))
}

pub fn is_confined() -> bool {
    SERVED.get().is_some()
}

/// A guard that lifts the confinement for this thread until it is dropped.
pub struct OwnFiles {
    before: bool,
    _this_thread: PhantomData<*const ()>,
}

/// Use it only for resources and caches, whose paths the engine builds itself. Never use it for a path that comes from
/// a client or from data.
#[must_use]
pub fn own_files() -> OwnFiles {
    OwnFiles { before: IN_OWN_FILES.replace(true), _this_thread: PhantomData }
}

impl Drop for OwnFiles {
    fn drop(&mut self) {
        IN_OWN_FILES.set(self.before);
    }
}

fn served() -> Option<&'static Served> {
    SERVED.get().filter(|_| !IN_OWN_FILES.get())
}

/// Runs `operation` on the checked path. `operation` must not follow a link in the path's last component.
fn with_checked_path<T>(path: &Path, last: Last, operation: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match served() {
        Some(served) => operation(&served.admit(path, last)?.path),
        None => operation(path),
    }
}

/// Checks and resolves a path, for a call that needs a full path. Unresolved, a path that leaves the served folders and
/// comes back through `..` would reveal what exists outside them.
fn checked_full_path(path: &Path) -> io::Result<PathBuf> {
    served().map_or(Ok(path.into()), |served| served.locate(path, Last::Target))
}

/// Lets a caller fail early or with a better message. It is not the security check: every use of the path checks again.
pub fn ensure_served(path: impl AsRef<Path>) -> io::Result<()> {
    checked_full_path(path.as_ref()).map(drop)
}

/// `flags` are those of open(2), and replace any in `options`.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn open_flagged(path: impl AsRef<Path>, options: &mut OpenOptions, flags: i32) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(options, flags | served().map_or(0, |_| libc::O_NOFOLLOW));
    with_checked_path(path.as_ref(), Last::Target, |path| {
        // Opening a pipe would wait for its other end, and could not be cancelled.
        if fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return Err(io::Error::other("it is a pipe or a device"));
        }
        options.open(path)
    })
}

pub fn open_with(path: impl AsRef<Path>, options: &mut OpenOptions) -> io::Result<File> {
    open_flagged(path, options, 0)
}

pub fn open(path: impl AsRef<Path>) -> io::Result<File> {
    open_with(path, File::options().read(true))
}

pub fn create(path: impl AsRef<Path>) -> io::Result<File> {
    open_with(path, File::options().write(true).create(true).truncate(true))
}

pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

pub fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(open(path)?)
}

/// The paths of a folder's entries, sorted by name.
pub fn list(folder: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    let folder = folder.as_ref();
    ensure_served(folder)?;
    let entries = match served() {
        // Admit a dummy child, so that the folder itself is the one that gets opened and checked.
        Some(served) => fs::read_dir(served.admit(&folder.join("any"), Last::Link)?.path.with_file_name("."))?,
        None => fs::read_dir(folder)?,
    };
    let mut names = entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

pub fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    match served() {
        Some(_) => with_checked_path(path.as_ref(), Last::Target, |path| fs::symlink_metadata(path)),
        None => fs::metadata(path),
    }
}

pub fn symlink_metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    with_checked_path(path.as_ref(), Last::Link, |path| fs::symlink_metadata(path))
}

pub fn exists(path: impl AsRef<Path>) -> bool {
    metadata(path).is_ok()
}

pub fn is_file(path: impl AsRef<Path>) -> bool {
    metadata(path).is_ok_and(|metadata| metadata.is_file())
}

pub fn is_dir(path: impl AsRef<Path>) -> bool {
    metadata(path).is_ok_and(|metadata| metadata.is_dir())
}

/// Whether a link inside the served folders points to a folder outside them. This is the only fact about the outside
/// that is ever revealed.
pub fn leads_out_to_folder(link: &Path) -> bool {
    ensure_served(link).is_err() && symlink_metadata(link).is_ok() && link.is_dir()
}

pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    fs::canonicalize(checked_full_path(path.as_ref())?)
}

pub fn available_space(folder: impl AsRef<Path>) -> io::Result<u64> {
    fs4::available_space(checked_full_path(folder.as_ref())?)
}

pub fn create_dir_all(folder: impl AsRef<Path>) -> io::Result<()> {
    let Some(served) = served() else { return fs::create_dir_all(folder) };
    let real = served.locate(folder.as_ref(), Last::Target)?;
    let missing: Vec<_> = real.ancestors().take_while(|folder| !is_dir(folder)).collect();
    missing.into_iter().rev().try_for_each(|folder| {
        let created = with_checked_path(folder, Last::Link, |folder| fs::create_dir(folder));
        if is_dir(folder) { Ok(()) } else { created }
    })
}

pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    with_checked_path(from.as_ref(), Last::Link, |from| {
        with_checked_path(to.as_ref(), Last::Link, |to| fs::rename(from, to))
    })
}

pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    with_checked_path(path.as_ref(), Last::Link, |path| fs::remove_file(path))
}

pub fn remove_dir(path: impl AsRef<Path>) -> io::Result<()> {
    with_checked_path(path.as_ref(), Last::Link, |path| fs::remove_dir(path))
}

pub fn remove_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    with_checked_path(path.as_ref(), Last::Link, |path| fs::remove_dir_all(path))
}

pub fn hard_link(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    with_checked_path(from.as_ref(), Last::Target, |from| {
        with_checked_path(to.as_ref(), Last::Link, |to| fs::hard_link(from, to))
    })
}
