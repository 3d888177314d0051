/* Each CREATE ... TABLE goes through the Cypher parser, without the WITH clause that says where other engines
 * find its files. */
#include "archive/read/definitions.h"

#include <strings.h>

#include "cypher/parse/lexer.h"
#include "cypher/statement.h"

typedef struct statement_text {
    const char *text;
    size_t length;
    gv_tokens tokens;
} statement_text;

static bool has_word_at(const statement_text *source, uint32_t index, const char *word) {
    const gv_token *token = &source->tokens.items[GV_MIN(index, source->tokens.count - 1)];
    return token->kind == GV_TOKEN_WORD && token->length == strlen(word) &&
           strncasecmp(source->text + token->position, word, token->length) == 0;
}

/* The index of the token after the list of columns. */
static uint32_t after_columns(const gv_tokens *tokens) {
    for (uint32_t i = 0; i < tokens->count; i++) {
        if (tokens->items[i].span > 0) {
            return i + tokens->items[i].span + 1;
        }
    }
    return tokens->count - 1;
}

static gv_status take_storage(gv_arena *arena, const statement_text *source, uint32_t with,
                              gv_definitions *definitions) {
    for (uint32_t i = with; i + 2 < source->tokens.count && !definitions->storage; i++) {
        const gv_token *value = &source->tokens.items[i + 2];
        if (has_word_at(source, i, "storage") && value->kind == GV_TOKEN_STRING) {
            const char *path = gv_arena_text(arena, source->text + value->position + 1, value->length - 2);
            GV_NEED(path);
            const char *slash = strrchr(path, '/');
            definitions->storage = slash ? slash + 1 : path;
        }
    }
    return GV_OK;
}

/* GV_STOP if it is not a definition. */
static gv_status take_statement(gv_context *context, gv_arena *arena, statement_text *source,
                                gv_definitions *definitions) {
    GV_TRY(gv_tokenize(context, arena, source->text, source->length, &source->tokens));
    if (!has_word_at(source, 0, "CREATE") || !has_word_at(source, 2, "TABLE")) {
        return GV_STOP;
    }
    uint32_t with = after_columns(&source->tokens);
    if (has_word_at(source, with, "WITH")) {
        GV_TRY(take_storage(arena, source, with, definitions));
        source->length = source->tokens.items[with].position;
    }
    gv_statement *statement;
    GV_TRY(gv_parse(context, arena, source->text, source->length, &statement));
    if (statement->kind != GV_STATEMENT_DEFINE || statement->definition.kind > GV_CREATE_REL_TABLE) {
        return GV_STOP;
    }
    return statement->definition.kind == GV_CREATE_NODE_TABLE
               ? gv_push(arena, &definitions->nodes, statement->definition)
               : gv_push(arena, &definitions->rels, statement->definition);
}

gv_status gv_definitions_read(gv_archive_root *root, gv_context *context, gv_arena *arena, const char *path,
                              gv_archive *archive, gv_definitions *definitions) {
    const char *text;
    size_t left;
    unsigned number = 0;
    unsigned ignored = 0;
    GV_TRY(gv_archive_root_load(root, context, arena, path, &text, &left));
    while (left > 0) {
        size_t length = gv_statement_length(text, left);
        length = length > 0 ? length : left;
        if (!gv_statement_is_empty(text, length)) {
            number++;
            gv_status status = take_statement(context, arena, &(statement_text){text, length}, definitions);
            if (status == GV_FAILED) {
                gv_error cause = context->error;
                return gv_archive_invalid(root, context, path, "statement %u: %s", number, cause.message);
            }
            GV_NEED(status != GV_NO_MEMORY);
            ignored += status == GV_STOP;
        }
        text += length;
        left -= length;
    }
    if (ignored == 0) {
        return GV_OK;
    }
    const char *warning =
        gv_arena_printf(arena, "%u of the statements in %s define no table, and were not run", ignored, path);
    GV_NEED(warning);
    return gv_push(arena, &archive->warnings, warning);
}
