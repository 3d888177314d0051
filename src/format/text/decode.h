/* Files that are compressed whole, or are not in UTF-8. Neither can be read by range, so each is decoded once
 * into a scratch file that can. */
#pragma once

#include "io/file.h"

/* Replaces `*file` by its plain form, if its first bytes say that it is gzip or zstd. */
gv_status gv_file_inflate(gv_context *context, gv_file **file);
/* Replaces `*file` by its UTF-8 form. `encoding` is a name that iconv knows, or NULL for UTF-8 unless a byte
 * order mark says UTF-16. */
gv_status gv_file_transcode(gv_context *context, const char *encoding, gv_file **file);
