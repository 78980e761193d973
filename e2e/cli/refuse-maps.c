// Makes mmap fail for every file under $REFUSE_MAPS, as a FUSE mount in direct-io mode does.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *mmap64(void *address, size_t length, int protection, int flags, int file, off64_t offset) {
  const char *folder = file >= 0 ? getenv("REFUSE_MAPS") : NULL;
  char link[64], path[4096] = {0};
  if (folder && snprintf(link, sizeof link, "/proc/self/fd/%d", file) && readlink(link, path, sizeof path - 1) > 0 &&
      strncmp(path, folder, strlen(folder)) == 0) {
    errno = ENODEV;
    return MAP_FAILED;
  }
  return (void *)syscall(SYS_mmap, address, length, protection, flags, file, offset);
}

void *mmap(void *address, size_t length, int protection, int flags, int file, off_t offset) {
  return mmap64(address, length, protection, flags, file, offset);
}
