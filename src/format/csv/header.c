/* From a header to columns. Names are made distinct, and those of Neo4j's import tool, such as
 * `id:ID(Person)` and `tags:string[]`, give roles and types. */
#include <strings.h>

#include "format/csv/source.h"
#include "format/names.h"
#include "value/text.h"

/* Keys go first, in this order, since that is where COPY looks for them. */
typedef enum role {
    START_KEY,
    END_KEY,
    NODE_KEY,
    PROPERTY,
    IGNORED
} role;

typedef struct heading {
    gv_csv_cell name;
    role role;
    const gv_type *type; /* NULL to guess it. */
    gv_csv_quotes quotes;
    bool is_array;
} heading;

static const struct {
    const char *word;
    const char *default_name;
    role role;
} roles[] = {{"ID", "id", NODE_KEY},       {"START_ID", "start_id", START_KEY}, {"END_ID", "end_id", END_KEY},
             {"LABEL", "label", PROPERTY}, {"TYPE", "type", PROPERTY},          {"IGNORE", "", IGNORED}};

static const struct {
    const char *word;
    gv_type_id id;
} types[] = {{"int", GV_TYPE_INT64},         {"long", GV_TYPE_INT64},
             {"short", GV_TYPE_INT64},       {"byte", GV_TYPE_INT64},
             {"float", GV_TYPE_FLOAT64},     {"double", GV_TYPE_FLOAT64},
             {"boolean", GV_TYPE_BOOLEAN},   {"string", GV_TYPE_STRING},
             {"char", GV_TYPE_STRING},       {"point", GV_TYPE_STRING},
             {"date", GV_TYPE_DATE},         {"localtime", GV_TYPE_LOCAL_TIME},
             {"time", GV_TYPE_TIME},         {"localdatetime", GV_TYPE_LOCAL_DATETIME},
             {"datetime", GV_TYPE_DATETIME}, {"duration", GV_TYPE_DURATION}};

/* The length without options such as `{id-type:long}`. A time zone would change the values, so it is not
 * passed over: such a column keeps its whole heading. */
static size_t without_options(const char *text, size_t length) {
    const char *options = length > 0 && text[length - 1] == '}' ? memrchr(text, '{', length) : NULL;
    size_t before = options ? (size_t)(options - text) : length;
    return memmem(text + before, length - before, "timezone", strlen("timezone")) ? length : before;
}

static void read_annotation(heading *head) {
    const char *text = head->name.text;
    size_t length = without_options(text, head->name.length);
    bool has_text_ids = memmem(text + length, head->name.length - length, "string", strlen("string"));
    const char *group = length > 0 && text[length - 1] == ')' ? memrchr(text, '(', length) : NULL;
    bool is_array = length > 2 && memcmp(text + length - 2, "[]", 2) == 0;
    length = group ? (size_t)(group - text) : is_array ? length - 2 : length;
    const char *colon = memrchr(text, ':', length);
    if (!colon) {
        return;
    }
    size_t name_length = (size_t)(colon - text);
    size_t word_length = length - name_length - 1;
    for (size_t i = 0; i < GV_COUNT_OF(roles); i++) {
        if (strlen(roles[i].word) == word_length && memcmp(colon + 1, roles[i].word, word_length) == 0) {
            head->role = roles[i].role;
            head->type = has_text_ids ? gv_type_plain(GV_TYPE_STRING) : NULL;
            head->name.text = name_length > 0 ? text : roles[i].default_name;
            head->name.length = name_length > 0 ? name_length : strlen(roles[i].default_name);
        }
    }
    for (size_t i = 0; i < GV_COUNT_OF(types) && !group; i++) {
        if (strlen(types[i].word) == word_length && strncasecmp(colon + 1, types[i].word, word_length) == 0) {
            head->type = gv_type_plain(types[i].id);
            head->is_array = is_array;
            head->name.length = name_length;
        }
    }
}

static gv_status read_heading(const gv_csv_source *self, gv_context *context, gv_csv_cell cell,
                              heading *head) {
    if (!gv_is_utf8(cell.text, cell.length) || memchr(cell.text, '\0', cell.length)) {
        return gv_fail(
            context, GV_DATA_ERROR, "InvalidEncoding",
            "The header is not UTF-8 text. Name the file's encoding, as in encoding='windows-1252'");
    }
    if (!cell.is_quoted || self->settings.dialect.quotes_all) {
        gv_csv_trim(&cell);
    }
    head->name = cell;
    head->quotes = cell.is_quoted ? GV_CSV_ALL_QUOTES_COUNT : GV_CSV_UNFORCED_QUOTES_COUNT;
    if (self->settings.typed_header) {
        read_annotation(head);
    }
    return GV_OK;
}

static gv_status add_column(gv_csv_source *self, gv_name_table *names, const heading *head, uint32_t field) {
    gv_arena *arena = &self->arena;
    const char *name = head->name.length > 0 ? gv_arena_text(arena, head->name.text, head->name.length)
                                             : gv_arena_printf(arena, "f%u", field);
    while (name && gv_name_table_find(names, name, strlen(name)) != GV_NO_COLUMN) {
        name = gv_arena_printf(arena, "%s_%u", name, field);
    }
    GV_NEED(name);
    const gv_type *type = head->type;
    if (head->is_array) {
        GV_NEED(type = gv_type_list_of(arena, type));
    }
    self->columns[names->schema.count] =
        (gv_csv_column){.field = field,
                        .quotes = head->quotes,
                        .is_nameless = head->name.length == 0 && self->source.has_names,
                        .array_delimiter = head->is_array ? self->settings.array_delimiter : '\0'};
    return gv_name_table_add(names, arena, name, strlen(name), type);
}

static bool is_inferred(const gv_csv_settings *settings, const char *name) {
    const gv_option *listed = settings->inferred_columns;
    for (uint32_t i = 0; listed && i < listed->value_count; i++) {
        if (strcasecmp(listed->values[i], name) == 0) {
            return !settings->all_text;
        }
    }
    return !listed && !settings->all_text;
}

/* The expected type wins over the header's, and either over a guess. */
static gv_status choose_types(gv_csv_source *self, const gv_schema *expected) {
    gv_schema *schema = &self->source.schema;
    bool by_name = false;
    GV_EACH (column, *schema) {
        by_name =
            by_name || (self->source.has_names && gv_schema_match(expected, column->name) != GV_NO_COLUMN);
    }
    /* A relationship's two keys go by position, so they have no names. */
    uint32_t key_count = 0;
    while (expected && key_count < expected->count &&
           (!expected->items[key_count].name || !*expected->items[key_count].name)) {
        key_count++;
    }
    for (uint32_t i = 0; i < schema->count; i++) {
        gv_field *column = &schema->items[i];
        uint32_t match = by_name && i >= key_count ? gv_schema_match_near(expected, column->name, i) : i;
        const gv_type *type = expected && match < expected->count ? expected->items[match].type : NULL;
        if (type && type->id != GV_TYPE_ANY && type->id != GV_TYPE_NULL && !self->columns[i].is_nameless) {
            GV_NEED(column->type = gv_type_copy(&self->arena, type));
        } else if (!column->type) {
            column->type = gv_type_plain(GV_TYPE_STRING);
            self->guesses[i] = is_inferred(&self->settings, column->name) ? GV_GUESS_NOTHING : 0;
        }
        const gv_kinds spelled =
            GV_NUMBER_KINDS | GV_KINDS(GV_DATE) | GV_KINDS(GV_LOCAL_DATETIME) | GV_KINDS(GV_DATETIME);
        if (gv_type_kinds(column->type) & spelled) {
            self->guesses[i] = GV_GUESS_DECLARED;
            self->columns[i].quotes = GV_CSV_NO_QUOTES_COUNT;
        }
    }
    return GV_OK;
}

gv_status gv_csv_define_columns(gv_csv_source *self, gv_context *context, const gv_csv_cell *header,
                                const gv_schema *expected) {
    gv_csv_dialect *dialect = &self->settings.dialect;
    heading *headings = gv_arena_zeros(&self->arena, heading, dialect->width);
    self->columns = gv_arena_zeros(&self->arena, gv_csv_column, dialect->width);
    self->guesses = gv_arena_zeros(&self->arena, gv_guess, dialect->width);
    GV_NEED(headings && self->columns && self->guesses);
    self->source.has_names = header != NULL;
    self->source.guesses = self->guesses;
    dialect->least_width = 1;
    for (uint32_t i = 0; i < dialect->width; i++) {
        headings[i].role = PROPERTY;
        if (header) {
            GV_TRY(read_heading(self, context, header[i], &headings[i]));
        }
        if (!self->settings.pads_rows && (!header || header[i].length > 0)) {
            dialect->least_width = i + 1;
        }
    }
    gv_name_table names = {0};
    for (role next = START_KEY; next <= PROPERTY; next++) {
        for (uint32_t i = 0; i < dialect->width; i++) {
            GV_TRY(headings[i].role == next ? add_column(self, &names, &headings[i], i) : GV_OK);
        }
    }
    self->source.schema = names.schema;
    return choose_types(self, expected);
}
