/* The library's system calls on files, counted and made to fail. The linker sends each call named here to its
 * wrapper: see CMakeLists.txt. Removals never fail, since nothing could then be cleaned up. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    _Atomic uint64_t calls;
    _Atomic uint64_t scratch_files;
    uint64_t fail_at;  /* The call with this number fails; 0 for none. The first is 1. */
    bool disk_is_full; /* Instead, that call and all later ones fail if they need space. */
} failing_system;

static inline bool system_call_fails(bool needs_space) {
    uint64_t number = ++failing_system.calls;
    uint64_t first = failing_system.fail_at;
    bool fails =
        first > 0 && (failing_system.disk_is_full ? needs_space && number >= first : number == first);
    if (fails) {
        errno = failing_system.disk_is_full ? ENOSPC : EIO;
    }
    return fails;
}

#define WRAP(type, name, ...)                                                                                \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                  \
    type wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                               \
    type wrapped_##name(__VA_ARGS__)

#define MODE_AFTER(flags, mode)                                                                              \
    va_list rest;                                                                                            \
    va_start(rest, flags);                                                                                   \
    mode_t mode = (flags)&O_CREAT ? va_arg(rest, mode_t) : 0;                                                \
    va_end(rest)

WRAP(int, open, const char *path, int flags, ...) {
    MODE_AFTER(flags, mode);
    return system_call_fails(flags & O_CREAT) ? -1 : real_open(path, flags, mode);
}

WRAP(int, openat, int folder, const char *path, int flags, ...) {
    MODE_AFTER(flags, mode);
    return system_call_fails(flags & O_CREAT) ? -1 : real_openat(folder, path, flags, mode);
}

WRAP(int, mkostemp, char *pattern, int flags) {
    failing_system.scratch_files++;
    return system_call_fails(true) ? -1 : real_mkostemp(pattern, flags);
}

WRAP(int, mkdir, const char *path, mode_t mode) {
    return system_call_fails(true) ? -1 : real_mkdir(path, mode);
}

WRAP(ssize_t, pread, int file, void *into, size_t size, off_t offset) {
    return system_call_fails(false) ? -1 : real_pread(file, into, size, offset);
}

/* Half of the bytes go through on one call in four, as they may on a disk that is nearly full. */
WRAP(ssize_t, pwrite, int file, const void *data, size_t size, off_t offset) {
    bool is_short = failing_system.calls % 4 == 0;
    return system_call_fails(true) ? -1 : real_pwrite(file, data, is_short ? size - size / 2 : size, offset);
}

/* No real power is cut here, so a sync that succeeds has nothing to do. */
WRAP(int, fsync, int file) {
    (void)file;
    return system_call_fails(false) ? -1 : 0;
}

WRAP(int, fdatasync, int file) {
    return wrapped_fsync(file);
}

WRAP(int, rename, const char *from, const char *to) {
    return system_call_fails(false) ? -1 : real_rename(from, to);
}

WRAP(int, renameat, int from_folder, const char *from, int to_folder, const char *to) {
    return system_call_fails(false) ? -1 : real_renameat(from_folder, from, to_folder, to);
}

WRAP(int, ftruncate, int file, off_t size) {
    return system_call_fails(false) ? -1 : real_ftruncate(file, size);
}

WRAP(void *, mmap, void *place, size_t size, int protection, int flags, int file, off_t offset) {
    return file >= 0 && system_call_fails(false) ? MAP_FAILED
                                                 : real_mmap(place, size, protection, flags, file, offset);
}
