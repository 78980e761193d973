//! Whether a path leads to somewhere under the served folders, and a name for that place which cannot be turned
//! elsewhere between the check and the use.

use std::{
    error, fmt,
    fs::{self, File},
    io,
    path::{self, Component, Path, PathBuf},
};

/// As in Linux.
const MOST_LINKS: u32 = 40;

/// The cause inside the error for a path that is refused.
#[derive(Debug)]
pub struct NotServed {
    pub by_link: bool,
}

impl NotServed {
    pub fn behind(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }

    /// What lies outside is not there, so a sidecar next to a served file is merely missing. A link out is a fault.
    fn error(self) -> io::Error {
        io::Error::new(if self.by_link { io::ErrorKind::PermissionDenied } else { io::ErrorKind::NotFound }, self)
    }
}

impl fmt::Display for NotServed {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let how = if self.by_link { "a link leads" } else { "it is" };
        write!(formatter, "{how} outside the served folders")
    }
}

impl error::Error for NotServed {}

/// What a path means when its last part is a link.
#[derive(Clone, Copy, PartialEq)]
pub enum Last {
    Target,
    Link,
}

/// A way to a file that has no link left on it. Its last part must not be followed, since it may become one.
pub struct Admitted {
    pub path: PathBuf,
    /// The folder that `path` goes through.
    _held: Option<File>,
}

pub struct Served {
    roots: Vec<PathBuf>,
}

impl Served {
    pub fn new(roots: &[PathBuf]) -> io::Result<Self> {
        Ok(Self { roots: roots.iter().map(|root| resolve(root, Last::Target)).collect::<io::Result<_>>()? })
    }

    fn holds(&self, real: &Path) -> bool {
        self.roots.iter().any(|root| real.starts_with(root))
    }

    /// Where `path` leads, whether or not anything is there yet.
    pub fn locate(&self, path: &Path, last: Last) -> io::Result<PathBuf> {
        let real = resolve(path, last)?;
        if self.holds(&real) {
            return Ok(real);
        }
        Err(NotServed { by_link: self.holds(&follow(&path::absolute(path)?, PathBuf::new(), None)?) }.error())
    }

    pub fn admit(&self, path: &Path, last: Last) -> io::Result<Admitted> {
        self.hold(self.locate(path, last)?)
    }

    /// Someone who may write in a served folder could swap a folder on the way for a link. So the last folder is
    /// opened, the system is asked where it is, and the file is reached through that descriptor.
    #[cfg(target_os = "linux")]
    fn hold(&self, real: PathBuf) -> io::Result<Admitted> {
        use std::os::{fd::AsRawFd, unix::fs::OpenOptionsExt};

        let Some((folder, name)) = real.parent().zip(real.file_name()) else {
            return Ok(Admitted { path: real, _held: None });
        };
        let held = File::options().read(true).custom_flags(libc::O_PATH | libc::O_DIRECTORY).open(folder)?;
        let through = PathBuf::from(format!("/proc/self/fd/{}", held.as_raw_fd()));
        if !self.holds(&fs::read_link(&through)?.join(name)) {
            return Err(NotServed { by_link: true }.error());
        }
        Ok(Admitted { path: through.join(name), _held: Some(held) })
    }

    #[cfg(not(target_os = "linux"))]
    fn hold(&self, real: PathBuf) -> io::Result<Admitted> {
        Ok(Admitted { path: real, _held: None })
    }
}

fn resolve(path: &Path, last: Last) -> io::Result<PathBuf> {
    let (path, mut links_left) = (path::absolute(path)?, MOST_LINKS);
    match path.parent().zip(path.file_name()).filter(|_| last == Last::Link) {
        Some((folder, name)) => Ok(follow(folder, PathBuf::new(), Some(&mut links_left))?.join(name)),
        None => follow(&path, PathBuf::new(), Some(&mut links_left)),
    }
}

/// Goes along `path` from `place`; by its spelling alone, without `links_left`. Unlike `canonicalize` it carries on
/// past what is missing, so it sees where a dangling link points, and tells nobody what exists outside.
fn follow(path: &Path, mut place: PathBuf, mut links_left: Option<&mut u32>) -> io::Result<PathBuf> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(place.pop()),
            Component::Prefix(_) | Component::RootDir => place.push(part),
            Component::Normal(name) => {
                let next = place.join(name);
                place = match links_left.as_deref_mut().and_then(|left| Some((fs::read_link(&next).ok()?, left))) {
                    Some((target, left)) => {
                        *left = left.checked_sub(1).ok_or(io::Error::other("too many levels of symbolic links"))?;
                        follow(&target, place, Some(left))?
                    }
                    None => next,
                };
            }
        }
    }
    Ok(place)
}
