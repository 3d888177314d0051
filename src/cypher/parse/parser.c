/* Reading keywords, symbols, names and types, and saying what was expected. */
#include "cypher/parse/parser.h"

#include "base/stack.h"

enum {
    QUOTED_TOKEN_LIMIT = 40
};

const gv_token *gv_parser_match(const gv_parser *parser, const gv_token *token, const char *phrase) {
    while (token->kind == GV_TOKEN_WORD || token->kind == GV_TOKEN_SYMBOL) {
        const char *text = parser->text + token->position;
        for (uint32_t i = 0; i < token->length; i++) {
            char c = text[i] >= 'a' && text[i] <= 'z' ? (char)(text[i] - 'a' + 'A') : text[i];
            if (c != *phrase || c == '\0') {
                return NULL;
            }
            phrase++;
        }
        token++;
        if (*phrase != ' ') {
            return *phrase == '\0' ? token : NULL;
        }
        phrase++;
    }
    return NULL;
}

bool gv_parser_at(const gv_parser *parser, const char *phrase) {
    return gv_parser_match(parser, parser->token, phrase) != NULL;
}

bool gv_parser_accept(gv_parser *parser, const char *phrase) {
    const gv_token *after = gv_parser_match(parser, parser->token, phrase);
    if (after) {
        parser->token = after;
    }
    return after != NULL;
}

/* Strings and numbers are never quoted: a misplaced one may be a secret. */
void gv_parser_report(gv_parser *parser, const char *expected) {
    const gv_token *token = parser->token;
    const char *found = token->kind == GV_TOKEN_END          ? "the end of the statement"
                        : token->kind == GV_TOKEN_STRING     ? "a string"
                        : token->kind == GV_TOKEN_NUMBER     ? "a number"
                        : parser->secret                     ? "something else"
                        : token->length > QUOTED_TOKEN_LIMIT ? "a name"
                                                             : NULL;
    if (found) {
        gv_error_set(parser->context, token->position, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                     "Expected %s but found %s", expected, found);
    } else {
        gv_error_set(parser->context, token->position, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                     "Expected %s but found '%.*s'", expected, (int)token->length,
                     parser->text + token->position);
    }
}

gv_status gv_parser_expect(gv_parser *parser, const char *phrase) {
    if (gv_parser_accept(parser, phrase)) {
        return GV_OK;
    }
    const char *quoted = gv_arena_printf(parser->arena, "'%s'", phrase);
    GV_NEED(quoted);
    return gv_parser_unexpected(parser, quoted);
}

gv_status gv_parser_descend(gv_parser *parser) {
    if (++parser->depth > gv_stack_limit(GV_QUERY_NESTING_LIMIT)) {
        return gv_fail_at(parser->context, parser->token->position, GV_LIMIT_ERROR, "NestingTooDeep",
                          "The statement nests more than %u deep. Name some of its parts with WITH%s",
                          gv_stack_limit(GV_QUERY_NESTING_LIMIT), gv_stack_advice());
    }
    return GV_OK;
}

const char *gv_parser_text_since(gv_parser *parser, const gv_token *first) {
    const gv_token *last = parser->token - 1;
    return gv_arena_text(parser->arena, parser->text + first->position,
                         last->position + last->length - first->position);
}

gv_status gv_parse_name(gv_parser *parser, const char *what, const char **name) {
    const gv_token *token = parser->token;
    if (!gv_token_is_name(token)) {
        return gv_parser_unexpected(parser, what);
    }
    const char *text = parser->text + token->position;
    char *copy = gv_arena_text(parser->arena, text, token->length);
    GV_NEED(copy);
    if (token->kind == GV_TOKEN_QUOTED_NAME) {
        if (memchr(text, '\0', token->length)) {
            return gv_parser_fail(parser, "InvalidUnicodeCharacter", "A name cannot hold a NUL character");
        }
        size_t length = 0;
        for (uint32_t i = 1; i + 1 < token->length; i += text[i] == '`' ? 2 : 1) {
            copy[length++] = text[i];
        }
        copy[length] = '\0';
    }
    parser->token++;
    *name = copy;
    return GV_OK;
}

gv_status gv_parse_dotted_name(gv_parser *parser, const char *what, const char **name) {
    GV_TRY(gv_parse_name(parser, what, name));
    uint32_t depth = parser->depth;
    while (gv_parser_accept(parser, ".")) {
        const char *part;
        GV_TRY(gv_parser_descend(parser));
        GV_TRY(gv_parse_name(parser, what, &part));
        GV_NEED(*name = gv_arena_printf(parser->arena, "%s.%s", *name, part));
    }
    parser->depth = depth;
    return GV_OK;
}

gv_status gv_parse_type(gv_parser *parser, const gv_type **type) {
    if (parser->token->kind != GV_TOKEN_WORD) {
        return gv_parser_unexpected(parser, "a type");
    }
    uint32_t start = parser->token->position;
    size_t used;
    gv_status status = gv_type_parse(parser->context, parser->arena, parser->text + start,
                                     parser->length - start, &used, type);
    if (status != GV_OK) {
        parser->context->error.position = start;
        return status;
    }
    while (parser->token->kind != GV_TOKEN_END && parser->token->position < start + used) {
        parser->token++;
    }
    return GV_OK;
}
