/* An archive's folder packed into one zip or tar file, by libarchive. */
#pragma once

#include "format/source.h"

typedef enum gv_bundle_kind {
    GV_NO_BUNDLE,
    GV_BUNDLE_ZIP,
    GV_BUNDLE_TAR,
    GV_BUNDLE_TAR_GZIP,
} gv_bundle_kind;

/* By the end of its name. */
gv_bundle_kind gv_bundle_kind_of(const char *location);

/* libarchive is loaded on first use: linking it would bring libxml2 and ICU into every start of every
 * program. Thread-safe. */
gv_status gv_bundle_load(gv_context *context);

/* Writes members one after another, on the thread of the context that opened it. */
typedef struct gv_packer gv_packer;

/* Borrows `output`, which the caller commits after the finish. */
gv_status gv_packer_open(gv_context *context, gv_bundle_kind kind, gv_output *output, gv_packer **packer);
/* `*member` takes exactly `size` bytes, and needs neither a commit nor a close. */
gv_status gv_packer_add(gv_packer *packer, const char *path, uint64_t size, gv_output **member);
gv_status gv_packer_finish(gv_packer *packer);
void gv_packer_close(gv_packer *packer);

/* A bundle's files in a new local folder. */
typedef struct gv_unpacked {
    char *folder;
    const char *root; /* The folder or, if all the files are in one inside it, that one. */
} gv_unpacked;

/* Takes the file system's options. A member that is a link or a device, or whose path leads outside the
 * folder, is refused. `unpacked` starts as zeros, borrows `arena`, and is removed whatever the result. */
gv_status gv_bundle_unpack(gv_context *context, gv_arena *arena, const gv_plugins *plugins,
                           const char *location, gv_options *options, const char *scratch_folder,
                           gv_unpacked *unpacked);
void gv_unpacked_remove(gv_unpacked *unpacked);
