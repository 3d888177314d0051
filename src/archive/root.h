/* Where an archive is: a folder of any file system, or a plain tar file. Every file is reached through the
 * root, which refuses a path that leads outside it and remembers the version of each file that it has opened.
 * Thread-safe once open. */
#pragma once

#include "archive/archive.h"
#include "format/source.h"

typedef struct gv_archive_root gv_archive_root;

/* `location` is a folder, a descriptor in one, or a tar file. Takes the file system's options. */
gv_status gv_archive_root_open(gv_context *context, const gv_plugins *plugins, const char *location,
                               gv_options *options, gv_archive_root **root);
/* After its files. `root` may be NULL. */
void gv_archive_root_close(gv_archive_root *root);

/* A location as the catalog keeps it and messages show it: absolute, and without a password or a query. */
gv_status gv_archive_location_name(gv_arena *arena, const char *location, const char **name);

/* That name, for the root's location. */
const char *gv_archive_root_name(const gv_archive_root *root);
/* The file that the location named, or NULL if it named the whole. */
const char *gv_archive_root_descriptor(const gv_archive_root *root);
const gv_plugins *gv_archive_root_plugins(const gv_archive_root *root);

/* Appends the names of the files directly in the root, in order. There are none if it cannot be listed. */
gv_status gv_archive_root_list(gv_archive_root *root, gv_context *context, gv_arena *arena,
                               gv_entries *files);
gv_status gv_archive_root_has(gv_archive_root *root, gv_context *context, const char *path, bool *has);
/* A file that is not the version opened before is GV_IO_ERROR with detail "ArchiveChanged". */
gv_status gv_archive_root_file(gv_archive_root *root, gv_context *context, const char *path, gv_file **file);
/* Says that these files will be opened soon, so that a remote store can be asked for them all at once. */
void gv_archive_root_expect(gv_archive_root *root, gv_context *context, const gv_chunk *chunks, size_t count);
/* A small file, whole, followed by a NUL. */
gv_status gv_archive_root_load(gv_archive_root *root, gv_context *context, gv_arena *arena, const char *path,
                               const char **bytes, size_t *size);

/* Looks again at the first file that was opened, and at some of the others in turn; unless it has just
 * done so. `options` are those that it was opened with. */
gv_status gv_archive_root_has_changed(gv_archive_root *root, gv_context *context, gv_options *options,
                                      bool *changed);

/* Fails with GV_DATA_ERROR and detail "InvalidArchive", naming a file of the archive, or with NULL the whole.
 */
void gv_archive_blame(const gv_archive_root *root, gv_context *context, const char *path, const char *format,
                      ...) GV_PRINTF(4);
#define gv_archive_invalid(...) (gv_archive_blame(__VA_ARGS__), GV_FAILED)

/* Whether a text, such as a file's name, ends so. */
static inline bool gv_has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}
