/* The parsers that are too small for a target each. The input's first byte chooses one. */
#include <stdlib.h>

#include "base/options.h"
#include "format/dataset/hive.h"
#include "fuzz.h"
#include "io/remote/http/url.h"
#include "io/remote/service/azure.h"
#include "io/remote/service/profile.h"
#include "value/cast.h"
#include "value/serial.h"
#include "value/temporal/tzif.h"
#include "value/text.h"

enum {
    SETTING_SIZE = 1024
};

typedef struct sample {
    gv_context context;
    gv_arena arena;
    const uint8_t *bytes;
    size_t size;
    char *text; /* A copy, with a NUL and padding after it. */
} sample;

static gv_status parse_zone(sample *input) {
    static const int64_t instants[] = {-31557014167219200, -1, 1616893200, 4102444800, 31556889864403199};
    gv_tzif history;
    if (gv_tzif_parse(input->bytes, input->size, &history)) {
        for (size_t i = 0; i < GV_COUNT_OF(instants); i++) {
            gv_tzif_offset(&history, instants[i]);
        }
    }
    return GV_OK;
}

static void require_type_reads_back(sample *input, const gv_type *type) {
    gv_buffer text = gv_buffer_make(input->context.memory);
    gv_type_format(&text, type);
    size_t used;
    const gv_type *again;
    if (gv_type_parse(&input->context, &input->arena, text.data, text.size, &used, &again) != GV_OK ||
        !gv_type_equal(type, again)) {
        abort();
    }
    gv_buffer_free(&text);
}

/* A type, a separator, and the text of a value of that type. */
static gv_status parse_typed_text(sample *input) {
    if (!gv_is_utf8(input->text, input->size) || strlen(input->text) < input->size) {
        return GV_OK;
    }
    size_t used;
    const gv_type *type;
    GV_TRY(gv_type_parse(&input->context, &input->arena, input->text, input->size, &used, &type));
    require_type_reads_back(input, type);
    used += used < input->size;
    gv_value text = gv_text(gv_string_view(input->text + used, input->size - used));
    gv_value value;
    GV_TRY(gv_value_cast(&input->context, &input->arena, &text, type, &value));
    gv_value_excerpt(input->context.memory, &value);
    return GV_OK;
}

static gravel_error *yield_nothing(void *state, const gravel_value *arguments, size_t count,
                                   gravel_rows *rows) {
    (void)state, (void)arguments, (void)count, (void)rows;
    return NULL;
}

static gv_status parse_signature(sample *input) {
    gravel_database *database = fuzz_open();
    gravel_error_free(gravel_register_procedure(database, &(gravel_procedure){input->text, yield_nothing}));
    gravel_database_free(database);
    return GV_OK;
}

static gv_status parse_location(sample *input) {
    gv_hive_pairs pairs = {0};
    GV_TRY(gv_hive_parse(&input->arena, input->text, &pairs));
    gv_url_without_secrets(&input->arena, input->text);
    gv_url_same_origin(input->text, "http://127.0.0.1/a");
    gv_url_decode(input->text);
    return GV_OK;
}

static gv_status parse_size(sample *input) {
    uint64_t size;
    gv_parse_size(input->text, &size);
    return GV_OK;
}

static gv_status parse_profile(sample *input) {
    fuzz_write_file("profiles", input->bytes, input->size);
    setenv("AWS_CONFIG_FILE", "profiles", true);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "", true);
    gv_profile profile;
    return gv_profile_read(&input->context, &input->arena, "default", &profile);
}

/* setenv would keep a copy of every input. */
static gv_status parse_connection_string(sample *input) {
    static char setting[SETTING_SIZE];
    snprintf(setting, sizeof setting, "AZURE_STORAGE_CONNECTION_STRING=%s", input->text);
    putenv(setting);
    gv_service service = {.root = "az://container", .kind = GV_CREDENTIALS_DEFAULT};
    gv_credentials found;
    return gv_azure_find_credentials(&service, &input->context, &input->arena, &found);
}

/* As one task of a query passes it to the next. */
static gv_status parse_serial_value(sample *input) {
    const uint8_t *bytes = (const uint8_t *)input->text;
    gv_value value;
    GV_TRY(gv_value_read(&input->context, &input->arena, &(gv_cursor){bytes, bytes + input->size}, &value));
    gv_value_excerpt(input->context.memory, &value);
    return GV_OK;
}

void fuzz_small(const uint8_t *data, size_t size) {
    static gv_status (*const parsers[])(sample *) = {
        parse_zone, parse_typed_text, parse_signature,         parse_location,
        parse_size, parse_profile,    parse_connection_string, parse_serial_value,
    };
    static gv_memory *memory;
    memory = memory ? memory : gv_memory_create(FUZZ_MEMORY_LIMIT);
    if (size == 0) {
        return;
    }
    sample input = {{.memory = memory}, gv_arena_make(memory), data + 1, size - 1};
    input.text = gv_arena_text(&input.arena, (const char *)input.bytes, input.size);
    gv_status ignored = parsers[data[0] % GV_COUNT_OF(parsers)](&input);
    (void)ignored;
    gv_arena_free(&input.arena);
}
