/* Procedure signatures, as the openCypher TCK and Neo4j write them. */
#include <ctype.h>
#include <strings.h>

#include "api/procedure/procedure.h"

typedef GV_ARRAY(gv_kinds) kinds_list;

typedef struct reader {
    gv_context *context;
    gv_arena *arena;
    const char *text;
    const char *at;
} reader;

static bool is_name_byte(char byte) {
    return isalnum((uint8_t)byte) || byte == '_' || byte == '.' || (uint8_t)byte >= 0x80;
}

static void skip_space(reader *self) {
    self->at += strspn(self->at, " \t\r\n");
}

static bool accept(reader *self, const char *word) {
    skip_space(self);
    size_t length = strlen(word);
    bool found = strncasecmp(self->at, word, length) == 0 &&
                 !(is_name_byte(word[0]) && is_name_byte(self->at[length]));
    self->at += found ? length : 0;
    return found;
}

static gv_status refuse(const reader *self, const char *expected) {
    return gv_fail(self->context, GV_ARGUMENT_ERROR, "InvalidSignature",
                   "Expected %s at character %td of '%s'. A signature looks like "
                   "'my.proc(x :: INTEGER?) :: (out :: STRING?)'",
                   expected, self->at - self->text + 1, self->text);
}

static gv_status expect(reader *self, const char *symbol) {
    return accept(self, symbol) ? GV_OK : refuse(self, symbol);
}

static gv_status read_name(reader *self, const char **name) {
    skip_space(self);
    const char *start = self->at;
    while (is_name_byte(*self->at)) {
        self->at++;
    }
    *name = gv_arena_text(self->arena, start, (size_t)(self->at - start));
    GV_NEED(*name);
    return **name ? GV_OK : refuse(self, "a name");
}

/* Kinds that no one type stands for. Entities reach a procedure as maps. */
static gv_kinds accept_family(reader *self) {
    return accept(self, "NUMBER")         ? GV_NUMBER_KINDS
           : accept(self, "NODE")         ? GV_KINDS(GV_NODE)
           : accept(self, "RELATIONSHIP") ? GV_KINDS(GV_RELATIONSHIP)
           : accept(self, "PATH")         ? GV_KINDS(GV_PATH)
                                          : 0;
}

static gv_status read_type(reader *self, unsigned depth, const gv_type **type, gv_kinds *kinds) {
    const char *start = self->at;
    *type = gv_type_plain(GV_TYPE_ANY);
    *kinds = accept_family(self);
    if (!*kinds && depth < GV_NESTING_LIMIT && accept(self, "LIST") &&
        (accept(self, "?"), accept(self, "OF"))) {
        GV_TRY(read_type(self, depth + 1, type, kinds));
        *type = gv_type_list_of(self->arena, *type);
        *kinds = GV_KINDS(GV_LIST);
        GV_NEED(*type);
    } else if (!*kinds) {
        size_t used;
        self->at = start;
        skip_space(self);
        GV_TRY(gv_type_parse_standard(self->context, self->arena, self->at, strlen(self->at), &used, type));
        self->at += used;
        *kinds = GV_ALL_KINDS;
    }
    accept(self, "?");
    return GV_OK;
}

static gv_status read_fields(reader *self, gv_schema *fields, kinds_list *all_kinds) {
    GV_TRY(expect(self, "("));
    while (!accept(self, ")")) {
        gv_field field;
        gv_kinds kinds;
        GV_TRY(fields->count > 0 ? expect(self, ",") : GV_OK);
        GV_TRY(read_name(self, &field.name));
        GV_EACH (earlier, *fields) {
            if (strcmp(earlier->name, field.name) == 0) {
                return refuse(self, "a name that is not yet taken");
            }
        }
        GV_TRY(expect(self, "::"));
        GV_TRY(read_type(self, 0, &field.type, &kinds));
        GV_TRY(gv_push(self->arena, fields, field));
        GV_TRY(gv_push(self->arena, all_kinds, kinds));
    }
    return GV_OK;
}

gv_status gv_signature_parse(gv_context *context, gv_arena *arena, const char *text, gv_procedure *procedure,
                             const gv_kinds **input_kinds) {
    reader self = {context, arena, text, text};
    kinds_list kinds = {0};
    GV_TRY(read_name(&self, &procedure->name));
    GV_TRY(read_fields(&self, &procedure->inputs, &kinds));
    if (accept(&self, "::") && !accept(&self, "VOID")) {
        GV_TRY(read_fields(&self, &procedure->outputs, &kinds));
    }
    procedure->required_inputs = procedure->inputs.count;
    *input_kinds = kinds.items;
    skip_space(&self);
    return *self.at == '\0' ? GV_OK : refuse(&self, "the end");
}

static void format_fields(gv_buffer *text, const gv_schema *fields) {
    gv_buffer_append_text(text, "(");
    GV_EACH (field, *fields) {
        gv_buffer_printf(text, "%s%s :: ", field == fields->items ? "" : ", ", field->name);
        gv_type_format(text, field->type);
    }
    gv_buffer_append_text(text, ")");
}

void gv_signature_format(gv_buffer *text, const gv_procedure *procedure) {
    gv_buffer_append_text(text, procedure->name);
    format_fields(text, &procedure->inputs);
    gv_buffer_append_text(text, " :: ");
    format_fields(text, &procedure->outputs);
}
