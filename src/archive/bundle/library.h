/* The functions of libarchive that bundles use. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "archive/bundle/bundle.h"

#define GV_LIBARCHIVE_FUNCTIONS(F)                                                                           \
    F(archive_error_string)                                                                                  \
    F(archive_entry_new)                                                                                     \
    F(archive_entry_free)                                                                                    \
    F(archive_entry_filetype)                                                                                \
    F(archive_entry_hardlink)                                                                                \
    F(archive_entry_pathname)                                                                                \
    F(archive_entry_set_mode)                                                                                \
    F(archive_entry_set_mtime)                                                                               \
    F(archive_entry_set_pathname)                                                                            \
    F(archive_entry_set_size)                                                                                \
    F(archive_read_new)                                                                                      \
    F(archive_read_support_filter_gzip)                                                                      \
    F(archive_read_support_format_tar)                                                                       \
    F(archive_read_support_format_zip)                                                                       \
    F(archive_read_set_seek_callback)                                                                        \
    F(archive_read_open)                                                                                     \
    F(archive_read_next_header)                                                                              \
    F(archive_read_data)                                                                                     \
    F(archive_read_free)                                                                                     \
    F(archive_write_new)                                                                                     \
    F(archive_write_add_filter_gzip)                                                                         \
    F(archive_write_set_format_pax_restricted)                                                               \
    F(archive_write_set_format_zip)                                                                          \
    F(archive_write_set_options)                                                                             \
    F(archive_write_set_bytes_per_block)                                                                     \
    F(archive_write_set_bytes_in_last_block)                                                                 \
    F(archive_write_open)                                                                                    \
    F(archive_write_header)                                                                                  \
    F(archive_write_data)                                                                                    \
    F(archive_write_close)                                                                                   \
    F(archive_write_free)

typedef struct gv_libarchive_functions {
#define GV_DECLARE(name) __typeof__(name) *(name);
    GV_LIBARCHIVE_FUNCTIONS(GV_DECLARE)
#undef GV_DECLARE
    /* libarchive takes names to be in the thread's encoding, so this UTF-8 locale is used around it. Where
     * the system lacks one it is 0, which uselocale ignores. */
    locale_t locale;
} gv_libarchive_functions;

/* Valid once gv_bundle_load has succeeded. */
extern gv_libarchive_functions gv_libarchive;

static inline const char *gv_libarchive_reason(struct archive *handle) {
    const char *reason = gv_libarchive.archive_error_string(handle);
    return reason ? reason : "it is damaged or cut short";
}
