//! Reading a mapped file that someone has truncated raises SIGBUS, which no panic guard catches. The handler here
//! names the file and exits with code 2, in the same form as every other failure.
#![allow(unsafe_code)]

use std::{
    path::Path,
    ptr,
    sync::atomic::{AtomicPtr, Ordering::SeqCst},
};

/// Beyond this many live mappings, the message no longer names the file.
const MAX_WATCHED: usize = 1024;

#[cfg_attr(not(unix), allow(dead_code))]
struct WatchedRange {
    addresses: std::ops::Range<usize>,
    name: String,
}

/// A signal handler cannot take a lock, so ownership is the only synchronization: whoever swaps a pointer out of its
/// slot owns it.
static WATCHED: [AtomicPtr<WatchedRange>; MAX_WATCHED] = [const { AtomicPtr::new(ptr::null_mut()) }; MAX_WATCHED];

pub(super) struct SigbusWatch(&'static AtomicPtr<WatchedRange>);

impl SigbusWatch {
    pub(super) fn new(bytes: &[u8], path: &Path) -> Option<Self> {
        let start = bytes.as_ptr() as usize;
        let name = path.display().to_string().replace(char::is_control, "?");
        let watched = Box::into_raw(Box::new(WatchedRange { addresses: start..start + bytes.len(), name }));
        let slot = WATCHED.iter().find(|slot| slot.compare_exchange(ptr::null_mut(), watched, SeqCst, SeqCst).is_ok());
        if slot.is_none() {
            // SAFETY: the pointer came from `Box::into_raw` above and was never shared.
            drop(unsafe { Box::from_raw(watched) });
        }
        slot.map(Self)
    }
}

impl Drop for SigbusWatch {
    fn drop(&mut self) {
        let watched = self.0.swap(ptr::null_mut(), SeqCst);
        if !watched.is_null() {
            // SAFETY: slots hold only pointers from `Box::into_raw`, and the swap made this one ours alone.
            drop(unsafe { Box::from_raw(watched) });
        }
    }
}

/// Installs the handler for the whole process. Windows needs none: it refuses to truncate a mapped file.
pub fn exit_on_bus_error() {
    #[cfg(unix)]
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO calls for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = report as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGBUS, &action, ptr::null_mut());
    }
}

#[cfg(unix)]
extern "C" fn report(_signal: libc::c_int, info: *mut libc::siginfo_t, _context: *mut libc::c_void) {
    static REPORTING: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    // SAFETY: only `pause`, `write` and `_exit` are called, all safe in a handler. The kernel passes a valid `info`.
    // Each pointer is swapped out of its slot before it is read, so nobody else can free it.
    unsafe {
        // All workers hit the fault at about the same time. Only the first prints the message.
        while REPORTING.swap(true, SeqCst) {
            libc::pause();
        }
        let address = (*info).si_addr() as usize;
        let name = WATCHED
            .iter()
            .filter_map(|slot| slot.swap(ptr::null_mut(), SeqCst).as_ref())
            .find(|watched| watched.addresses.contains(&address))
            .map_or("An open file", |watched| &watched.name);
        let cause = ": the file was truncated, or its drive failed, while it was being read.\n";
        let hint = "  Wait until nothing is writing to it, then open it again.\n";
        for part in ["error[file-changed] ", name, cause, hint] {
            libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len());
        }
        libc::_exit(2);
    }
}
