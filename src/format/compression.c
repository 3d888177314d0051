/* Each codec is one call to its library. A block decompresses to exactly its stated size, or is an error. */
#include "format/compression.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <libdeflate.h>
#include <limits.h>
#include <lz4.h>
#include <snappy-c.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* Levels at which compressing keeps up with a disk. */
enum {
    ZSTD_LEVEL = 1,
    GZIP_LEVEL = 3,
    BROTLI_LEVEL = 2,
};

/* The most output that one byte of input can stand for in each format. */
enum {
    SNAPPY_EXPANSION = 22,
    LZ4_EXPANSION = 255,
    GZIP_EXPANSION = 1032,
    ZSTD_EXPANSION = 1 << 15,
    BROTLI_EXPANSION = 1 << 22,
};

enum {
    HADOOP_HEADER_SIZE = 8,
    ZLIB_GZIP_ONLY = 16,
};

const char *gv_codec_name(gv_codec codec) {
    static const char *const names[] = {"uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4", "lz4"};
    return names[codec];
}

static gv_status damaged(gv_context *context, gv_codec codec) {
    return gv_fail(context, GV_DATA_ERROR, "InvalidCompressedData",
                   "The %s data is damaged; get a new copy of the file", gv_codec_name(codec));
}

void gv_coder_free(gv_coder *coder) {
    ZSTD_freeCCtx(coder->zstd_compressor);
    ZSTD_freeDCtx(coder->zstd_decompressor);
    libdeflate_free_compressor(coder->gzip_compressor);
    libdeflate_free_decompressor(coder->gzip_decompressor);
    *coder = (gv_coder){0};
}

/* 0 if the codec cannot take a block of this size. */
static size_t compressed_bound(gv_codec codec, size_t size) {
    switch (codec) {
    case GV_CODEC_NONE:
        return size + 1;
    case GV_CODEC_SNAPPY:
        return size > UINT32_MAX ? 0 : snappy_max_compressed_length(size);
    case GV_CODEC_GZIP:
        return libdeflate_gzip_compress_bound(NULL, size);
    case GV_CODEC_ZSTD:
        return ZSTD_compressBound(size);
    case GV_CODEC_BROTLI:
        return BrotliEncoderMaxCompressedSize(size);
    case GV_CODEC_LZ4:
        return size > LZ4_MAX_INPUT_SIZE ? 0 : (size_t)LZ4_compressBound((int)size);
    default:
        return 0;
    }
}

/* `*written` comes in as the room. With enough room, the libraries fail only for want of memory. */
static bool compress_into(gv_coder *coder, gv_codec codec, const void *data, size_t size, char *room,
                          size_t *written) {
    switch (codec) {
    case GV_CODEC_SNAPPY:
        return snappy_compress(data, size, room, written) == SNAPPY_OK;
    case GV_CODEC_GZIP:
        if (!coder->gzip_compressor) {
            coder->gzip_compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
        }
        if (!coder->gzip_compressor) {
            return false;
        }
        *written = libdeflate_gzip_compress(coder->gzip_compressor, data, size, room, *written);
        return *written > 0;
    case GV_CODEC_ZSTD:
        if (!coder->zstd_compressor) {
            coder->zstd_compressor = ZSTD_createCCtx();
        }
        if (!coder->zstd_compressor) {
            return false;
        }
        *written = ZSTD_compressCCtx(coder->zstd_compressor, room, *written, data, size, ZSTD_LEVEL);
        return !ZSTD_isError(*written);
    case GV_CODEC_BROTLI:
        return BrotliEncoderCompress(BROTLI_LEVEL, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, size, data,
                                     written, (uint8_t *)room);
    case GV_CODEC_LZ4:
        *written = (size_t)LZ4_compress_default(data, room, (int)size, (int)*written);
        return *written > 0;
    default:
        memcpy(room, data, size);
        *written = size;
        return true;
    }
}

gv_status gv_compress(gv_context *context, gv_coder *coder, gv_codec codec, const void *data, size_t size,
                      gv_buffer *output) {
    size_t written = compressed_bound(codec, size);
    if (written == 0) {
        return gv_fail(context, GV_LIMIT_ERROR, "BlockTooLarge",
                       "%s cannot compress a block of %zu bytes; choose another compression",
                       gv_codec_name(codec), size);
    }
    char *room = gv_buffer_reserve(output, written);
    GV_NEED(room && compress_into(coder, codec, size > 0 ? data : "", size, room, &written));
    output->size += written;
    return GV_OK;
}

static bool gunzip(struct libdeflate_decompressor *decompressor, const char *data, size_t size, char *output,
                   size_t output_size) {
    while (output_size > 0) {
        size_t read;
        size_t written;
        if (libdeflate_gzip_decompress_ex(decompressor, data, size, output, output_size, &read, &written) !=
            LIBDEFLATE_SUCCESS) {
            return false;
        }
        data += read;
        size -= read;
        output += written;
        output_size -= written;
    }
    return true;
}

static bool unpack_lz4(const char *data, size_t size, char *output, size_t output_size) {
    return size <= INT_MAX && output_size <= INT_MAX &&
           LZ4_decompress_safe(data, output, (int)size, (int)output_size) == (int)output_size;
}

static bool unpack_hadoop_lz4(const char *data, size_t size, char *output, size_t output_size) {
    while (size >= HADOOP_HEADER_SIZE) {
        uint32_t lengths[2];
        memcpy(lengths, data, sizeof lengths);
        size_t unpacked = __builtin_bswap32(lengths[0]);
        size_t packed = __builtin_bswap32(lengths[1]);
        data += HADOOP_HEADER_SIZE;
        size -= HADOOP_HEADER_SIZE;
        if (packed > size || unpacked > output_size || !unpack_lz4(data, packed, output, unpacked)) {
            return false;
        }
        data += packed;
        size -= packed;
        output += unpacked;
        output_size -= unpacked;
    }
    return size == 0 && output_size == 0;
}

static bool decompress_into(gv_coder *coder, gv_codec codec, const void *data, size_t size, void *output,
                            size_t output_size) {
    size_t written = output_size;
    switch (codec) {
    case GV_CODEC_SNAPPY:
        return snappy_uncompress(data, size, output, &written) == SNAPPY_OK && written == output_size;
    case GV_CODEC_GZIP:
        return gunzip(coder->gzip_decompressor, data, size, output, output_size);
    case GV_CODEC_ZSTD:
        return ZSTD_decompressDCtx(coder->zstd_decompressor, output, output_size, data, size) == output_size;
    case GV_CODEC_BROTLI:
        return BrotliDecoderDecompress(size, data, &written, output) == BROTLI_DECODER_RESULT_SUCCESS &&
               written == output_size;
    case GV_CODEC_LZ4:
        return unpack_lz4(data, size, output, output_size);
    case GV_CODEC_LZ4_HADOOP:
        return unpack_hadoop_lz4(data, size, output, output_size) ||
               unpack_lz4(data, size, output, output_size);
    default:
        memcpy(output, data, GV_MIN(size, output_size));
        return size == output_size;
    }
}

gv_status gv_decompress(gv_context *context, gv_coder *coder, gv_codec codec, const void *data, size_t size,
                        void *output, size_t output_size) {
    if (output_size == 0) {
        return GV_OK;
    }
    if (codec == GV_CODEC_GZIP && !coder->gzip_decompressor) {
        coder->gzip_decompressor = libdeflate_alloc_decompressor();
        GV_NEED(coder->gzip_decompressor);
    }
    if (codec == GV_CODEC_ZSTD && !coder->zstd_decompressor) {
        coder->zstd_decompressor = ZSTD_createDCtx();
        GV_NEED(coder->zstd_decompressor);
    }
    return decompress_into(coder, codec, data, size, output, output_size) ? GV_OK : damaged(context, codec);
}

bool gv_codec_can_expand(gv_codec codec, size_t size, size_t output_size) {
    static const size_t expansions[] = {
        1, SNAPPY_EXPANSION, GZIP_EXPANSION, ZSTD_EXPANSION, BROTLI_EXPANSION, LZ4_EXPANSION, LZ4_EXPANSION};
    return output_size <= gv_array_size(size, expansions[codec]);
}

struct gv_inflater {
    gv_codec codec;
    bool inside_member;
    z_stream gzip;
    ZSTD_DCtx *zstd;
};

gv_status gv_inflater_create(gv_context *context, gv_codec codec, gv_inflater **inflater) {
    gv_inflater *made = gv_new(context->memory, gv_inflater);
    GV_NEED(made);
    made->codec = codec;
    made->zstd = codec == GV_CODEC_ZSTD ? ZSTD_createDCtx() : NULL;
    if (codec == GV_CODEC_ZSTD ? !made->zstd
                               : inflateInit2(&made->gzip, MAX_WBITS + ZLIB_GZIP_ONLY) != Z_OK) {
        gv_free(made);
        return GV_NO_MEMORY;
    }
    *inflater = made;
    return GV_OK;
}

void gv_inflater_destroy(gv_inflater *inflater) {
    if (!inflater) {
        return;
    }
    if (inflater->zstd) {
        ZSTD_freeDCtx(inflater->zstd);
    } else {
        inflateEnd(&inflater->gzip);
    }
    gv_free(inflater);
}

/* The two steps move `pos` in both buffers, and stop at the end of a member. */
static gv_status step_zstd(gv_inflater *inflater, gv_context *context, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                           bool *member_ended) {
    size_t wanted = ZSTD_decompressStream(inflater->zstd, out, in);
    *member_ended = wanted == 0;
    return ZSTD_isError(wanted) ? damaged(context, GV_CODEC_ZSTD) : GV_OK;
}

static gv_status step_gzip(gv_inflater *inflater, gv_context *context, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                           bool *member_ended) {
    z_stream *stream = &inflater->gzip;
    uInt offered = (uInt)GV_MIN(in->size - in->pos, UINT_MAX);
    uInt room = (uInt)GV_MIN(out->size - out->pos, UINT_MAX);
    stream->next_in = (const Bytef *)in->src + in->pos;
    stream->avail_in = offered;
    stream->next_out = (Bytef *)out->dst + out->pos;
    stream->avail_out = room;
    int result = inflate(stream, Z_NO_FLUSH);
    in->pos += offered - stream->avail_in;
    out->pos += room - stream->avail_out;
    *member_ended = result == Z_STREAM_END;
    if (*member_ended) {
        result = inflateReset(stream);
    }
    GV_NEED(result != Z_MEM_ERROR);
    return result == Z_OK || result == Z_BUF_ERROR ? GV_OK : damaged(context, GV_CODEC_GZIP);
}

gv_status gv_inflater_run(gv_inflater *inflater, gv_context *context, const void *input, size_t input_size,
                          size_t *input_used, void *output, size_t output_size, size_t *output_used) {
    ZSTD_inBuffer in = {input ? input : "", input_size, 0};
    ZSTD_outBuffer out = {output, output_size, 0};
    while (out.pos < out.size && (in.pos < in.size || inflater->inside_member)) {
        size_t before = in.pos + out.pos;
        bool member_ended;
        GV_TRY((inflater->zstd ? step_zstd : step_gzip)(inflater, context, &in, &out, &member_ended));
        inflater->inside_member = !member_ended;
        if (in.pos + out.pos == before) {
            break;
        }
    }
    *input_used = in.pos;
    *output_used = out.pos;
    return GV_OK;
}

gv_status gv_inflater_finish(const gv_inflater *inflater, gv_context *context) {
    if (inflater->inside_member) {
        return gv_fail(context, GV_DATA_ERROR, "InvalidCompressedData",
                       "The %s data ends too early; the file may be truncated",
                       gv_codec_name(inflater->codec));
    }
    return GV_OK;
}
