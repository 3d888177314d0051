/* A nameless temporary file for work that does not fit in memory. Thread-safe; gone when closed or on a
 * crash. */
#pragma once

#include "base/context.h"

typedef struct gv_scratch gv_scratch;

/* A NULL `folder` means the system's temporary folder. */
gv_status gv_scratch_create(gv_context *context, const char *folder, gv_scratch **scratch);
void gv_scratch_close(gv_scratch *scratch);
/* How many bytes are free where it is; 0 if that is not known. */
uint64_t gv_scratch_room(const gv_scratch *scratch);

/* Appends, and says where the bytes went. */
gv_status gv_scratch_write(gv_scratch *scratch, gv_context *context, const void *data, size_t size,
                           uint64_t *offset);
/* Writes at a place of the caller's choosing, in a file that is never appended to. */
gv_status gv_scratch_write_at(gv_scratch *scratch, gv_context *context, uint64_t offset, const void *data,
                              size_t size);
/* Maps the first `size` bytes, which need not exist yet, read-only and until gv_scratch_unmap. */
gv_status gv_scratch_map(gv_scratch *scratch, gv_context *context, uint64_t size, const uint8_t **bytes);
void gv_scratch_unmap(const uint8_t *bytes, uint64_t size);
gv_status gv_scratch_read(gv_scratch *scratch, gv_context *context, uint64_t offset, size_t size, void *into);
