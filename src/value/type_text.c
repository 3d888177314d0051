/* The names of types: Gravel's own, which it prints, and those of Kuzu, NeuG, SQL and Neo4j, which it also
 * reads. */
#include <ctype.h>
#include <strings.h>

#include "base/suggest.h"
#include "value/number.h"
#include "value/text.h"

enum {
    SECOND_DIGITS_LIMIT = 9,
    NAME_SIZE = 64
};

typedef struct type_name {
    const char *name;
    gv_type_id id;
    const gv_type *type; /* If not the plain one. */
} type_name;

#define TIMESTAMP(digits, in_utc)                                                                            \
    GV_TYPE_TIMESTAMP, &(const gv_type) {                                                                    \
        .id = GV_TYPE_TIMESTAMP, .scale = (digits), .utc = (in_utc)                                          \
    }

/* The first name of each type is the one that is printed. */
static const type_name names[] = {
    {"BOOLEAN", GV_TYPE_BOOLEAN},
    {"BOOL", GV_TYPE_BOOLEAN},
    {"INT8", GV_TYPE_INT8},
    {"TINYINT", GV_TYPE_INT8},
    {"INT16", GV_TYPE_INT16},
    {"SMALLINT", GV_TYPE_INT16},
    {"INT32", GV_TYPE_INT32},
    {"INT", GV_TYPE_INT32},
    {"INT64", GV_TYPE_INT64},
    {"INTEGER", GV_TYPE_INT64},
    {"SIGNED INTEGER", GV_TYPE_INT64},
    {"BIGINT", GV_TYPE_INT64},
    {"LONG", GV_TYPE_INT64},
    {"SERIAL", GV_TYPE_INT64},
    {"UINT8", GV_TYPE_UINT8},
    {"UINT16", GV_TYPE_UINT16},
    {"UINT32", GV_TYPE_UINT32},
    {"UINT64", GV_TYPE_UINT64},
    {"DECIMAL", GV_TYPE_DECIMAL64},
    {"NUMERIC", GV_TYPE_DECIMAL64},
    {"INT128", GV_TYPE_DECIMAL128},
    {"UINT128", GV_TYPE_DECIMAL128},
    {"FLOAT16", GV_TYPE_FLOAT16},
    {"FLOAT", GV_TYPE_FLOAT32},
    {"FLOAT32", GV_TYPE_FLOAT32},
    {"FLOAT4", GV_TYPE_FLOAT32},
    {"REAL", GV_TYPE_FLOAT32},
    {"DOUBLE", GV_TYPE_FLOAT64},
    {"DOUBLE PRECISION", GV_TYPE_FLOAT64},
    {"FLOAT64", GV_TYPE_FLOAT64},
    {"FLOAT8", GV_TYPE_FLOAT64},
    {"STRING", GV_TYPE_STRING},
    {"VARCHAR", GV_TYPE_STRING},
    {"TEXT", GV_TYPE_STRING},
    {"BLOB", GV_TYPE_BYTES},
    {"BYTES", GV_TYPE_BYTES},
    {"BYTEA", GV_TYPE_BYTES},
    {"BINARY", GV_TYPE_BYTES},
    {"UUID", GV_TYPE_UUID},
    {"DATE", GV_TYPE_DATE},
    {"LOCAL TIME", GV_TYPE_LOCAL_TIME},
    {"LOCALTIME", GV_TYPE_LOCAL_TIME},
    {"TIME WITHOUT TIME ZONE", GV_TYPE_LOCAL_TIME},
    {"ZONED TIME", GV_TYPE_TIME},
    {"TIME", GV_TYPE_TIME},
    {"TIME WITH TIME ZONE", GV_TYPE_TIME},
    {"TIMESTAMP", GV_TYPE_TIMESTAMP},
    {"TIMESTAMP_US", GV_TYPE_TIMESTAMP},
    {"TIMESTAMP_SEC", TIMESTAMP(0, false)},
    {"TIMESTAMP_S", TIMESTAMP(0, false)},
    {"TIMESTAMP_MS", TIMESTAMP(3, false)},
    {"TIMESTAMP_NS", TIMESTAMP(9, false)},
    {"TIMESTAMP_TZ", TIMESTAMP(6, true)},
    {"TIMESTAMPTZ", TIMESTAMP(6, true)},
    {"LOCAL DATETIME", GV_TYPE_LOCAL_DATETIME},
    {"LOCALDATETIME", GV_TYPE_LOCAL_DATETIME},
    {"TIMESTAMP WITHOUT TIME ZONE", GV_TYPE_LOCAL_DATETIME},
    {"ZONED DATETIME", GV_TYPE_DATETIME},
    {"DATETIME", GV_TYPE_DATETIME},
    {"TIMESTAMP WITH TIME ZONE", GV_TYPE_DATETIME},
    {"DURATION", GV_TYPE_DURATION},
    {"INTERVAL", GV_TYPE_DURATION},
    {"LIST", GV_TYPE_LIST},
    {"ARRAY", GV_TYPE_LIST},
    {"STRUCT", GV_TYPE_STRUCT},
    {"MAP", GV_TYPE_MAP},
    {"NODE", GV_TYPE_NODE},
    {"VERTEX", GV_TYPE_NODE},
    {"RELATIONSHIP", GV_TYPE_RELATIONSHIP},
    {"REL", GV_TYPE_RELATIONSHIP},
    {"EDGE", GV_TYPE_RELATIONSHIP},
    {"PATH", GV_TYPE_PATH},
    {"NULL", GV_TYPE_NULL},
    {"ANY", GV_TYPE_ANY},
    {"ANY VALUE", GV_TYPE_ANY},
    {"NUMBER", GV_TYPE_ANY},
    {"UNION", GV_TYPE_ANY},
};

static const gv_type *named_type(const type_name *name) {
    return name->type ? name->type : gv_type_plain(name->id);
}

/* Prints a type without fields, by a name of its own or else by its family's name and a number. */
static void format_simple(gv_buffer *text, const gv_type *type) {
    const char *family = NULL;
    for (size_t i = 0; i < GV_COUNT_OF(names); i++) {
        const gv_type *named = named_type(&names[i]);
        if (gv_type_equal(named, type)) {
            gv_buffer_append_text(text, names[i].name);
            return;
        }
        if (!family && named->id == type->id && named->utc == type->utc) {
            family = names[i].name;
        }
    }
    gv_buffer_printf(text, "%s(%u)", family ? family : "ANY",
                     type->id == GV_TYPE_BYTES ? type->length : type->scale);
}

static void format_fields(gv_buffer *text, const gv_type *type) {
    gv_buffer_append_text(text, type->id == GV_TYPE_STRUCT ? "STRUCT(" : "MAP(");
    for (uint32_t i = 0; i < type->field_count; i++) {
        gv_buffer_append_text(text, i > 0 ? ", " : "");
        if (type->id == GV_TYPE_STRUCT) {
            gv_name_format(text, type->fields[i].name, strlen(type->fields[i].name));
            gv_buffer_append_byte(text, ' ');
        }
        gv_type_format(text, type->fields[i].type);
    }
    gv_buffer_append_byte(text, ')');
}

void gv_type_format(gv_buffer *text, const gv_type *type) {
    switch (type->id) {
    case GV_TYPE_DECIMAL64:
    case GV_TYPE_DECIMAL128:
        gv_buffer_printf(text, "DECIMAL(%u, %u)", type->precision, type->scale);
        break;
    case GV_TYPE_LIST:
        gv_type_format(text, type->fields[0].type);
        /* With no precision, zero prints as nothing. */
        gv_buffer_printf(text, "[%.0u]", type->length);
        break;
    case GV_TYPE_STRUCT:
    case GV_TYPE_MAP:
        format_fields(text, type);
        break;
    default:
        format_simple(text, type);
    }
}

typedef struct type_parser {
    gv_context *context;
    gv_arena *arena;
    const char *next; /* Just after the last thing taken. */
    const char *end;
    bool standard;
} type_parser;

static gv_status parse_type(type_parser *parser, unsigned depth, const gv_type **type);

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || (signed char)character < 0;
}

static const char *skip_space(const type_parser *parser, const char *next) {
    while (next < parser->end && gv_is_ascii_space(*next)) {
        next++;
    }
    return next;
}

static const char *skip_word(const type_parser *parser, const char *next) {
    while (next < parser->end && is_word_character(*next)) {
        next++;
    }
    return next;
}

static bool accept(type_parser *parser, char symbol) {
    const char *next = skip_space(parser, parser->next);
    if (next == parser->end || *next != symbol) {
        return false;
    }
    parser->next = next + 1;
    return true;
}

static gv_status fail_expecting(type_parser *parser, const char *what) {
    return gv_fail(parser->context, GV_SYNTAX_ERROR, "UnexpectedSyntax", "Expected %s in this type", what);
}

static gv_status expect(type_parser *parser, char symbol) {
    return accept(parser, symbol) ? GV_OK : fail_expecting(parser, (char[]){'\'', symbol, '\'', 0});
}

/* Where the words end, if they come next; otherwise NULL. */
static const char *match_words(const type_parser *parser, const char *words) {
    const char *next = parser->next;
    while (*words) {
        size_t length = strcspn(words, " ");
        const char *start = skip_space(parser, next);
        next = skip_word(parser, start);
        if ((size_t)(next - start) != length || strncasecmp(start, words, length) != 0) {
            return NULL;
        }
        words += length + (words[length] == ' ');
    }
    return next;
}

static gv_status parse_count(type_parser *parser, uint32_t least, uint32_t most, uint32_t *count) {
    const char *start = skip_space(parser, parser->next);
    parser->next = skip_word(parser, start);
    int64_t number;
    if (!gv_parse_integer(start, (size_t)(parser->next - start), &number) || number < least ||
        number > most) {
        return gv_fail(parser->context, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                       "Expected a number from %u to %u in this type", least, most);
    }
    *count = (uint32_t)number;
    return GV_OK;
}

static gv_status fail_unknown_name(type_parser *parser) {
    const char *start = skip_space(parser, parser->next);
    size_t length = (size_t)(skip_word(parser, start) - start);
    char word[NAME_SIZE] = "";
    for (size_t i = 0; i < length && i + 1 < sizeof word && (signed char)start[i] > 0; i++) {
        word[i] = (char)toupper(start[i]);
    }
    if (!word[0]) {
        return gv_fail(parser->context, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                       "Expected a type, such as INT64 or STRING");
    }
    gv_suggestion suggestion = {.wanted = word};
    for (size_t i = 0; i < GV_COUNT_OF(names); i++) {
        gv_suggestion_offer(&suggestion, names[i].name);
    }
    return gv_fail(parser->context, GV_SYNTAX_ERROR, "UnknownType", "There is no type %s; try %s", word,
                   suggestion.best ? suggestion.best : "INT64, DOUBLE, STRING, DATE or ANY");
}

/* Takes the longest name that comes next. */
static gv_status parse_name(type_parser *parser, const type_name **name) {
    const char *longest = NULL;
    for (size_t i = 0; i < GV_COUNT_OF(names); i++) {
        const char *end = match_words(parser, names[i].name);
        if (end && (!longest || end > longest)) {
            longest = end;
            *name = &names[i];
        }
    }
    if (!longest) {
        return fail_unknown_name(parser);
    }
    parser->next = longest;
    return GV_OK;
}

static gv_status parse_field_name(type_parser *parser, const char **name) {
    if (!accept(parser, '`')) {
        const char *start = skip_space(parser, parser->next);
        parser->next = skip_word(parser, start);
        GV_NEED(*name = gv_arena_text(parser->arena, start, (size_t)(parser->next - start)));
        return **name ? GV_OK : fail_expecting(parser, "the name of a field");
    }
    GV_ARRAY(char) text = {0};
    for (; parser->next < parser->end; parser->next++) {
        if (*parser->next == '`' && (++parser->next == parser->end || *parser->next != '`')) {
            GV_TRY(gv_push(parser->arena, &text, '\0'));
            *name = text.items;
            return GV_OK;
        }
        GV_TRY(gv_push(parser->arena, &text, *parser->next));
    }
    return fail_expecting(parser, "a closing backtick");
}

static gv_status parse_struct(type_parser *parser, unsigned depth, char close, gv_type *type) {
    gv_schema fields = {0};
    while (!accept(parser, close)) {
        gv_field field;
        if (fields.count > 0) {
            GV_TRY(expect(parser, ','));
        }
        GV_TRY(parse_field_name(parser, &field.name));
        if (gv_type_field(type, field.name, strlen(field.name), 0)) {
            return gv_fail(parser->context, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                           "The field '%s' is named twice", field.name);
        }
        accept(parser, ':');
        GV_TRY(parse_type(parser, depth + 1, &field.type));
        GV_TRY(gv_push(parser->arena, &fields, field));
        type->fields = fields.items;
        type->field_count = fields.count;
    }
    return GV_OK;
}

/* The item of a LIST, or the key and value of a MAP. */
static gv_status parse_contents(type_parser *parser, unsigned depth, gv_type *type) {
    gv_field *fields = gv_arena_copy(parser->arena, type->fields, type->field_count * sizeof *fields);
    GV_NEED(fields);
    type->fields = fields;
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (i > 0) {
            GV_TRY(expect(parser, ','));
        }
        GV_TRY(parse_type(parser, depth + 1, &fields[i].type));
    }
    return GV_OK;
}

static gv_status parse_decimal(type_parser *parser, gv_type *type) {
    uint32_t precision;
    uint32_t scale = 0;
    GV_TRY(parse_count(parser, 1, GV_DECIMAL_DIGITS, &precision));
    if (accept(parser, ',')) {
        GV_TRY(parse_count(parser, 0, precision, &scale));
    }
    const gv_type *decimal = gv_type_decimal(parser->arena, precision, scale);
    GV_NEED(decimal);
    *type = *decimal;
    return GV_OK;
}

/* What follows an opening bracket, with the closing one. */
static gv_status parse_parameters(type_parser *parser, unsigned depth, char close, gv_type *type) {
    uint32_t count = 0;
    switch (type->id) {
    case GV_TYPE_STRUCT:
        return parse_struct(parser, depth, close, type);
    case GV_TYPE_ANY:
        return parse_struct(parser, depth, close, &(gv_type){.id = GV_TYPE_STRUCT});
    case GV_TYPE_LIST:
    case GV_TYPE_MAP:
        GV_TRY(parse_contents(parser, depth, type));
        break;
    case GV_TYPE_DECIMAL64:
        GV_TRY(parse_decimal(parser, type));
        break;
    case GV_TYPE_STRING:
    case GV_TYPE_BYTES:
        GV_TRY(parse_count(parser, 1, INT32_MAX, &count));
        type->length = type->id == GV_TYPE_BYTES ? count : 0;
        break;
    case GV_TYPE_LOCAL_TIME:
    case GV_TYPE_TIMESTAMP:
        GV_TRY(parse_count(parser, 0, SECOND_DIGITS_LIMIT, &count));
        if (count % 3 != 0) {
            return fail_expecting(parser, "0, 3, 6 or 9 digits");
        }
        type->scale = (uint8_t)count;
        break;
    default:
        return fail_expecting(parser, "no parameters");
    }
    return expect(parser, close);
}

static gv_status parse_base(type_parser *parser, unsigned depth, gv_type *type) {
    const type_name *name = NULL;
    GV_TRY(parse_name(parser, &name));
    *type = *named_type(name);
    if (parser->standard && (strcmp(name->name, "INT") == 0 || strcmp(name->name, "FLOAT") == 0)) {
        type->id = type->id == GV_TYPE_INT32 ? GV_TYPE_INT64 : GV_TYPE_FLOAT64;
    }
    accept(parser, '?');
    if (type->id == GV_TYPE_LIST && match_words(parser, "OF")) {
        parser->next = match_words(parser, "OF");
        return parse_contents(parser, depth, type);
    }
    if (type->id >= GV_TYPE_LIST && type->id <= GV_TYPE_MAP && accept(parser, '<')) {
        return parse_parameters(parser, depth, '>', type);
    }
    return accept(parser, '(') ? parse_parameters(parser, depth, ')', type) : GV_OK;
}

static gv_status check_depth(type_parser *parser, unsigned depth) {
    return depth <= GV_NESTING_LIMIT ? GV_OK
                                     : gv_fail(parser->context, GV_LIMIT_ERROR, "NestingTooDeep",
                                               "A type may nest at most %d deep", GV_NESTING_LIMIT);
}

static unsigned height(const gv_type *type) {
    unsigned most = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        unsigned below = height(type->fields[i].type) + 1;
        most = GV_MAX(most, below);
    }
    return most;
}

static gv_status parse_type(type_parser *parser, unsigned depth, const gv_type **type) {
    gv_type parsed;
    GV_TRY(check_depth(parser, depth));
    GV_TRY(parse_base(parser, depth, &parsed));
    for (;;) {
        const gv_type *plain = gv_type_plain(parsed.id);
        GV_NEED(*type = gv_type_equal(&parsed, plain) ? plain
                                                      : gv_arena_copy(parser->arena, &parsed, sizeof parsed));
        accept(parser, '?');
        if (!accept(parser, '[')) {
            return GV_OK;
        }
        const gv_type *list = gv_type_list_of(parser->arena, *type);
        GV_NEED(list);
        GV_TRY(check_depth(parser, depth + height(list)));
        parsed = *list;
        if (!accept(parser, ']')) {
            GV_TRY(parse_count(parser, 1, INT32_MAX, &parsed.length));
            GV_TRY(expect(parser, ']'));
        }
    }
}

static gv_status parse(type_parser parser, size_t *used, const gv_type **type) {
    const char *start = parser.next;
    gv_status status = parse_type(&parser, 0, type);
    *used = (size_t)(parser.next - start);
    return status;
}

gv_status gv_type_parse(gv_context *context, gv_arena *arena, const char *text, size_t length, size_t *used,
                        const gv_type **type) {
    return parse((type_parser){context, arena, text, text + length, false}, used, type);
}

gv_status gv_type_parse_standard(gv_context *context, gv_arena *arena, const char *text, size_t length,
                                 size_t *used, const gv_type **type) {
    return parse((type_parser){context, arena, text, text + length, true}, used, type);
}
