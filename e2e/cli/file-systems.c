// Makes a local disk fail as network file systems do, for a process that preloads this.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_under(const char *variable, int file, char path[4096]) {
  const char *folder = file >= 0 ? getenv(variable) : NULL;
  char link[64];
  return folder && snprintf(link, sizeof link, "/proc/self/fd/%d", file) && readlink(link, path, 4095) > 0 &&
         strncmp(path, folder, strlen(folder)) == 0;
}

// FUSE in direct-io mode refuses to map a file. Under $FORBID_MAPS, even an attempt ends the process.
void *mmap64(void *address, size_t length, int protection, int flags, int file, off64_t offset) {
  char path[4096] = {0};
  if (is_under("FORBID_MAPS", file, path)) abort();
  if (is_under("REFUSE_MAPS", file, path)) {
    errno = ENODEV;
    return MAP_FAILED;
  }
  return (void *)syscall(SYS_mmap, address, length, protection, flags, file, offset);
}

void *mmap(void *address, size_t length, int protection, int flags, int file, off_t offset) {
  return mmap64(address, length, protection, flags, file, offset);
}

static int holds_lock(int file) {
  char name[64], facts[512] = {0};
  snprintf(name, sizeof name, "/proc/self/fdinfo/%d", file);
  int info = open(name, O_RDONLY);
  syscall(SYS_read, info, facts, sizeof facts - 1);
  close(info);
  return strstr(facts, "lock:") != NULL;
}

// On SMB a lock is mandatory: a read through any other descriptor fails, as flock(2) says.
ssize_t read(int file, void *buffer, size_t length) {
  char path[4096] = {0};
  if (is_under("MANDATORY_LOCKS", file, path) && !holds_lock(file)) {
    int other = open(path, O_RDONLY);
    int is_locked = flock(other, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(other);
    if (is_locked) {
      errno = EACCES;
      return -1;
    }
  }
  return syscall(SYS_read, file, buffer, length);
}
