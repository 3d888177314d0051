/* One file of a dataset, with the source over it. The source stays open, but among many files the file itself
 * is open only while it is in use. */
#pragma once

#include <pthread.h>

#include "format/format.h"
#include "io/mirror.h"

/* What all members of a dataset share. */
typedef struct gv_member_settings {
    const gv_formats *formats;
    const gv_format *format; /* NULL to tell by each file. */
    const char *encoding;
    gv_mirror *mirror;
    bool keeps_files_open;
} gv_member_settings;

typedef struct gv_member {
    gv_file file; /* Stands in for the real one. */
    const gv_member_settings *settings;
    gv_file_system *system;
    const char *path;
    const gv_format *format;
    gv_source *source;
    bool is_compressed;
    gv_mirrored *mirrored;

    pthread_mutex_t lock; /* Guards the next two. */
    gv_file *opened;
    size_t users;
} gv_member;

/* Needs `settings`, `system` and `path`. The member must be closed even if this fails. */
gv_status gv_member_open(gv_member *member, gv_context *context, gv_options *options,
                         const gv_schema *expected);
void gv_member_close(gv_member *member);

/* After the source's `start`, begins to fetch what it will read first, and says how many bytes. */
uint64_t gv_member_prefetch(gv_member *member, const gv_context *context);

/* Once the file is next opened, it stays so until there has been a release for each reservation. */
void gv_member_reserve(gv_member *member, size_t count);
void gv_member_release(gv_member *member, size_t count);
