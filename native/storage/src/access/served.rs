//! Checks that a path resolves to somewhere under the served folders, and pins it so that a link cannot redirect it
//! between the check and the use.

use std::{
    fs::{self, File},
    io,
    path::{self, Component, Path, PathBuf},
};

use base::failure::NotServed;

/// The same limit as Linux's.
const MAX_LINKS: u32 = 40;

/// Whether a path that ends in a link means the link's target or the link itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Last {
    Target,
    Link,
}

/// A checked path with all links resolved. Do not follow its last component, which could since have become a link.
pub struct PinnedPath {
    pub path: PathBuf,
    /// Keeps open the parent folder, whose descriptor `path` goes through.
    _parent: Option<File>,
}

pub struct Served {
    roots: Vec<PathBuf>,
}

impl Served {
    pub fn new(roots: &[PathBuf]) -> io::Result<Self> {
        Ok(Self { roots: roots.iter().map(|root| resolve(root, Last::Target)).collect::<io::Result<_>>()? })
    }

    fn contains(&self, real: &Path) -> bool {
        self.roots.iter().any(|root| real.starts_with(root))
    }

    /// Resolves `path`, which need not exist, and fails if it is outside the served folders.
    pub fn locate(&self, path: &Path, last: Last) -> io::Result<PathBuf> {
        let real = resolve(path, last)?;
        if self.contains(&real) {
            return Ok(real);
        }
        Err(NotServed { by_link: self.contains(&follow(&path::absolute(path)?, PathBuf::new(), None)?) }.error())
    }

    pub fn admit(&self, path: &Path, last: Last) -> io::Result<PinnedPath> {
        self.pin(self.locate(path, last)?)
    }

    /// Anyone with write access to a served folder could replace a parent folder with a link. So open the parent, ask
    /// the kernel for its real path, check that, and reach the file through the open descriptor.
    #[cfg(target_os = "linux")]
    fn pin(&self, real: PathBuf) -> io::Result<PinnedPath> {
        use std::os::{fd::AsRawFd, unix::fs::OpenOptionsExt};

        let Some((folder, name)) = real.parent().zip(real.file_name()) else {
            return Ok(PinnedPath { path: real, _parent: None });
        };
        let parent = File::options().read(true).custom_flags(libc::O_PATH | libc::O_DIRECTORY).open(folder)?;
        let via_descriptor = PathBuf::from(format!("/proc/self/fd/{}", parent.as_raw_fd()));
        if !self.contains(&fs::read_link(&via_descriptor)?.join(name)) {
            return Err(NotServed { by_link: true }.error());
        }
        Ok(PinnedPath { path: via_descriptor.join(name), _parent: Some(parent) })
    }

    #[cfg(not(target_os = "linux"))]
    fn pin(&self, real: PathBuf) -> io::Result<PinnedPath> {
        Ok(PinnedPath { path: real, _parent: None })
    }
}

fn resolve(path: &Path, last: Last) -> io::Result<PathBuf> {
    let (path, mut links_left) = (path::absolute(path)?, MAX_LINKS);
    match path.parent().zip(path.file_name()).filter(|_| last == Last::Link) {
        Some((folder, name)) => Ok(follow(folder, PathBuf::new(), Some(&mut links_left))?.join(name)),
        None => follow(&path, PathBuf::new(), Some(&mut links_left)),
    }
}

/// Resolves `path` starting from `current`. Without `links_left` it is purely lexical and follows no links. Unlike
/// `canonicalize` it continues past missing components, so it resolves dangling links and does not reveal what exists
/// outside.
fn follow(path: &Path, mut current: PathBuf, mut links_left: Option<&mut u32>) -> io::Result<PathBuf> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(current.pop()),
            Component::Prefix(_) | Component::RootDir => current.push(part),
            Component::Normal(name) => {
                let next = current.join(name);
                current = match links_left.as_deref_mut().and_then(|left| Some((fs::read_link(&next).ok()?, left))) {
                    Some((target, left)) => {
                        *left = left.checked_sub(1).ok_or(io::Error::other("too many levels of symbolic links"))?;
                        follow(&target, current, Some(left))?
                    }
                    None => next,
                };
            }
        }
    }
    Ok(current)
}
