/* Compression: whole blocks of a known size, as in Parquet pages, and streams, as in `.gz` and `.zst` files.
 */
#pragma once

#include "base/buffer.h"
#include "base/context.h"

typedef enum gv_codec {
    GV_CODEC_NONE,
    GV_CODEC_SNAPPY,
    GV_CODEC_GZIP,
    GV_CODEC_ZSTD,
    GV_CODEC_BROTLI,
    GV_CODEC_LZ4,        /* One bare block. */
    GV_CODEC_LZ4_HADOOP, /* Blocks with Hadoop's lengths before them, or one bare block. Never written. */
} gv_codec;

const char *gv_codec_name(gv_codec codec);

/* The libraries' working state, made when first needed and kept between blocks. All zeros is a new one. It
 * serves one thread at a time. */
typedef struct gv_coder {
    struct ZSTD_CCtx_s *zstd_compressor;
    struct ZSTD_DCtx_s *zstd_decompressor;
    struct libdeflate_compressor *gzip_compressor;
    struct libdeflate_decompressor *gzip_decompressor;
} gv_coder;

void gv_coder_free(gv_coder *coder);

/* Appends the compressed block to `output`. For gzip and zstd it is a whole member or frame, so blocks that
 * were compressed in parallel and written one after another make a valid file. */
gv_status gv_compress(gv_context *context, gv_coder *coder, gv_codec codec, const void *data, size_t size,
                      gv_buffer *output);
/* Fills `output` exactly, or fails with GV_DATA_ERROR. */
gv_status gv_decompress(gv_context *context, gv_coder *coder, gv_codec codec, const void *data, size_t size,
                        void *output, size_t output_size);
/* False if no block of `size` bytes can give `output_size`: a check to make before allocating that much. */
bool gv_codec_can_expand(gv_codec codec, size_t size, size_t output_size);

/* Decompresses a gzip or zstd stream of any number of members, a piece at a time. */
typedef struct gv_inflater gv_inflater;

gv_status gv_inflater_create(gv_context *context, gv_codec codec, gv_inflater **inflater);
void gv_inflater_destroy(gv_inflater *inflater);
/* Goes on until the input is used up or the output is full, and says how much of each it took. */
gv_status gv_inflater_run(gv_inflater *inflater, gv_context *context, const void *input, size_t input_size,
                          size_t *input_used, void *output, size_t output_size, size_t *output_used);
/* For when the input has ended and a run gave no output: fails if the stream was cut short. */
gv_status gv_inflater_finish(const gv_inflater *inflater, gv_context *context);
