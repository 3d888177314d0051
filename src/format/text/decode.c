/* Streams a file through a decoder into a scratch file, which then stands in for it. */
#include "format/text/decode.h"

#include <errno.h>
#include <iconv.h>
#include <strings.h>

#include "format/compression.h"
#include "format/text/window.h"
#include "io/scratch.h"

#define OUTPUT_STEP GV_MIB

enum {
    MAGIC_SIZE = 4
};

typedef struct decoded_file {
    gv_file file;
    gv_scratch *scratch;
    char name[];
} decoded_file;

/* Takes some of the window's text and gives some output. Taking and giving nothing asks for more input. */
typedef gv_status (*decoder)(void *state, gv_context *context, gv_window *input, char *output, size_t *given);

static gv_status read_decoded(gv_file *file, gv_context *context, const gv_range *ranges, size_t count) {
    gv_scratch *scratch = ((decoded_file *)file)->scratch;
    for (size_t i = 0; i < count; i++) {
        GV_TRY(gv_scratch_read(scratch, context, ranges[i].offset, ranges[i].size, ranges[i].into));
    }
    return GV_OK;
}

static void close_decoded(gv_file *file) {
    if (((decoded_file *)file)->scratch) {
        gv_scratch_close(((decoded_file *)file)->scratch);
    }
    gv_free(file);
}

static const gv_file_class decoded_class = {.read = read_decoded, .close = close_decoded};

static gv_status pump(gv_context *context, gv_window *input, decoder decode, void *state, char *output,
                      decoded_file *into) {
    GV_TRY(gv_window_extend(input, context));
    for (;;) {
        uint64_t before = input->offset;
        size_t given = 0;
        uint64_t place;
        GV_TRY(gv_check_interrupt(context));
        GV_TRY(decode(state, context, input, output, &given));
        if (given > 0) {
            GV_TRY(gv_scratch_write(into->scratch, context, output, given, &place));
            into->file.size += given;
        } else if (input->offset == before) {
            if (gv_window_at_end(input)) {
                return input->size == 0 ? GV_OK
                                        : gv_fail(context, GV_DATA_ERROR, "TruncatedFile",
                                                  "The file ends within a character");
            }
            GV_TRY(gv_window_extend(input, context));
        }
    }
}

static gv_status replace_by_decoded(gv_context *context, decoder decode, void *state, gv_file **file) {
    gv_status status = GV_OK;
    gv_file *original = *file;
    gv_window input = gv_window_make(original, 0, original->size, original->size);
    size_t name_size = strlen(original->name) + 1;
    char *output = gv_allocate(context->memory, OUTPUT_STEP);
    decoded_file *decoded = gv_allocate_zeroed(context->memory, sizeof(decoded_file) + name_size);
    GV_NEED_DONE(output && decoded);
    decoded->file = (gv_file){.class = &decoded_class,
                              .name = memcpy(decoded->name, original->name, name_size),
                              .version = original->version};
    GV_TRY_DONE(gv_scratch_create(context, NULL, &decoded->scratch));
    GV_TRY_DONE(pump(context, &input, decode, state, output, decoded));
    gv_file_close(original);
    *file = &decoded->file;
    decoded = NULL;
done:
    if (decoded) {
        close_decoded(&decoded->file);
    }
    gv_free(output);
    gv_window_free(&input);
    return status;
}

static gv_status read_magic(gv_context *context, gv_file *file, char *magic) {
    memset(magic, 0, MAGIC_SIZE);
    return file->size == 0 ? GV_OK : gv_file_read(file, context, 0, GV_MIN(file->size, MAGIC_SIZE), magic);
}

static gv_status name_the_file(gv_context *context, gv_status status, const gv_file *file) {
    if (status == GV_FAILED && context->error.kind == GV_DATA_ERROR) {
        gv_error_prefix(context, "%s: ", file->name);
    }
    return status;
}

static gv_status inflate_some(void *state, gv_context *context, gv_window *input, char *output,
                              size_t *given) {
    size_t taken = 0;
    GV_TRY(gv_inflater_run(state, context, input->text, input->size, &taken, output, OUTPUT_STEP, given));
    gv_window_consume(input, taken);
    return taken == 0 && *given == 0 && gv_window_at_end(input) ? gv_inflater_finish(state, context) : GV_OK;
}

gv_status gv_file_inflate(gv_context *context, gv_file **file) {
    char magic[MAGIC_SIZE];
    GV_TRY(read_magic(context, *file, magic));
    bool is_gzip = memcmp(magic, "\x1f\x8b", 2) == 0;
    if (!is_gzip && memcmp(magic, "\x28\xb5\x2f\xfd", MAGIC_SIZE) != 0 &&
        memcmp(magic, "P*M\x18", MAGIC_SIZE) != 0) {
        return GV_OK;
    }
    gv_inflater *inflater;
    GV_TRY(gv_inflater_create(context, is_gzip ? GV_CODEC_GZIP : GV_CODEC_ZSTD, &inflater));
    gv_status status = replace_by_decoded(context, inflate_some, inflater, file);
    gv_inflater_destroy(inflater);
    return name_the_file(context, status, *file);
}

static gv_status transcode_some(void *state, gv_context *context, gv_window *input, char *output,
                                size_t *given) {
    char *next = input->text;
    size_t left = input->size;
    size_t room = OUTPUT_STEP;
    bool is_invalid = iconv(state, &next, &left, &output, &room) == (size_t)-1 && errno == EILSEQ;
    gv_window_consume(input, input->size - left);
    *given = OUTPUT_STEP - room;
    if (is_invalid) {
        return gv_fail(context, GV_DATA_ERROR, "InvalidEncoding",
                       "Byte %llu is not valid in this encoding. Check the option encoding",
                       (unsigned long long)input->offset + 1);
    }
    return GV_OK;
}

gv_status gv_file_transcode(gv_context *context, const char *encoding, gv_file **file) {
    if (!encoding) {
        char magic[MAGIC_SIZE];
        GV_TRY(read_magic(context, *file, magic));
        encoding =
            memcmp(magic, "\xff\xfe", 2) == 0 || memcmp(magic, "\xfe\xff", 2) == 0 ? "UTF-16" : "UTF-8";
    }
    if (strcasecmp(encoding, "UTF-8") == 0 || strcasecmp(encoding, "UTF8") == 0) {
        return GV_OK;
    }
    iconv_t converter = iconv_open("UTF-8", strcasecmp(encoding, "latin-1") == 0 ? "latin1" : encoding);
    if (converter == (iconv_t)-1) {
        return gv_fail(
            context, GV_ARGUMENT_ERROR, "InvalidOption",
            "Unknown encoding. Use a name that `iconv -l` lists, such as 'windows-1252' or 'utf-16le'");
    }
    gv_status status = replace_by_decoded(context, transcode_some, converter, file);
    iconv_close(converter);
    return name_the_file(context, status, *file);
}
