/* One scanner serves both tokenizing and finding where a script's statement ends. Messages never quote the
 * text, which may hold a secret. */
#include "cypher/parse/lexer.h"

#include <utf8proc.h>

#include "cypher/statement.h"
#include "value/text.h"

typedef struct scanner {
    const char *text;
    size_t length;
    size_t at;
    const char *unfinished; /* What the text ended inside of. */
} scanner;

static char peek(const scanner *scan, size_t ahead) {
    return scan->at + ahead < scan->length ? scan->text[scan->at + ahead] : '\0';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

typedef enum character_class {
    SPACE,
    LETTER, /* Anything that may be in a word. */
    OTHER
} character_class;

static character_class classify_wide(const scanner *scan, size_t *width) {
    utf8proc_int32_t point;
    utf8proc_ssize_t taken = utf8proc_iterate((const utf8proc_uint8_t *)scan->text + scan->at,
                                              (utf8proc_ssize_t)(scan->length - scan->at), &point);
    if (taken < 1) {
        return OTHER;
    }
    enum {
        BYTE_ORDER_MARK = 0xFEFF
    };
    *width = (size_t)taken;
    utf8proc_category_t category = utf8proc_category(point);
    if ((category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP) || point == BYTE_ORDER_MARK) {
        return SPACE;
    }
    bool in_words = (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_PC) ||
                    category == UTF8PROC_CATEGORY_SC;
    return in_words ? LETTER : OTHER;
}

static character_class classify(const scanner *scan, size_t *width) {
    char c = peek(scan, 0);
    *width = 1;
    if ((unsigned char)c >= 0x80) {
        return classify_wide(scan, width);
    }
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
        return SPACE;
    }
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' ? LETTER : OTHER;
}

static void skip_class(scanner *scan, character_class wanted) {
    size_t width;
    while (classify(scan, &width) == wanted) {
        scan->at += width;
    }
}

/* Stops at the start of a comment that never ends. */
static void skip_blank(scanner *scan) {
    for (skip_class(scan, SPACE); peek(scan, 0) == '/'; skip_class(scan, SPACE)) {
        bool block = peek(scan, 1) == '*';
        if (!block && peek(scan, 1) != '/') {
            return;
        }
        const char *closer = block ? "*/" : "\n";
        const char *end =
            memmem(scan->text + scan->at + 2, scan->length - scan->at - 2, closer, strlen(closer));
        if (!end && block) {
            scan->unfinished = "comment";
            return;
        }
        scan->at = end ? (size_t)(end - scan->text) + strlen(closer) : scan->length;
    }
}

static void skip_quoted(scanner *scan) {
    char quote = scan->text[scan->at++];
    while (scan->at < scan->length) {
        char c = scan->text[scan->at++];
        bool escapes = quote == '`' ? c == '`' && peek(scan, 0) == '`' : c == '\\';
        if (escapes) {
            scan->at++;
        } else if (c == quote) {
            return;
        }
    }
    scan->at = scan->length;
    scan->unfinished = quote == '`' ? "quoted name" : "string";
}

static void skip_number(scanner *scan) {
    bool hexadecimal = peek(scan, 0) == '0' && (peek(scan, 1) | 0x20) == 'x';
    skip_class(scan, LETTER);
    if (peek(scan, 0) == '.' && is_digit(peek(scan, 1))) {
        scan->at++;
        skip_class(scan, LETTER);
    }
    bool has_sign = peek(scan, 0) == '-' || peek(scan, 0) == '+';
    if (!hexadecimal && (scan->text[scan->at - 1] | 0x20) == 'e' && has_sign && is_digit(peek(scan, 1))) {
        scan->at++;
        skip_class(scan, LETTER);
    }
}

static bool at_pair(const scanner *scan) {
    static const char pairs[][3] = {"<=", ">=", "<>", "!=", "=~", "+=", ":=", ".."};
    for (size_t i = 0; i < GV_COUNT_OF(pairs); i++) {
        if (peek(scan, 0) == pairs[i][0] && peek(scan, 1) == pairs[i][1]) {
            return true;
        }
    }
    return false;
}

/* Moves past the token that starts here. */
static gv_token_kind skip_token(scanner *scan) {
    if (scan->at == scan->length || scan->unfinished) {
        return GV_TOKEN_END;
    }
    char c = peek(scan, 0);
    if (c == '\'' || c == '"' || c == '`') {
        skip_quoted(scan);
        return c == '`' ? GV_TOKEN_QUOTED_NAME : GV_TOKEN_STRING;
    }
    if (is_digit(c) || (c == '.' && is_digit(peek(scan, 1)))) {
        skip_number(scan);
        return GV_TOKEN_NUMBER;
    }
    size_t width;
    if (classify(scan, &width) == LETTER) {
        skip_class(scan, LETTER);
        return GV_TOKEN_WORD;
    }
    scan->at += at_pair(scan) ? 2 : width;
    return GV_TOKEN_SYMBOL;
}

size_t gv_statement_length(const char *text, size_t length) {
    scanner scan = {.text = text, .length = length};
    while (true) {
        skip_blank(&scan);
        bool ends = peek(&scan, 0) == ';';
        if (skip_token(&scan) == GV_TOKEN_END) {
            return 0;
        }
        if (ends) {
            return scan.at;
        }
    }
}

bool gv_statement_is_empty(const char *text, size_t length) {
    scanner scan = {.text = text, .length = length};
    for (skip_blank(&scan); peek(&scan, 0) == ';'; skip_blank(&scan)) {
        scan.at++;
    }
    return scan.at >= length;
}

typedef struct open_brackets {
    uint32_t tokens[GV_QUERY_NESTING_LIMIT];
    uint32_t count;
} open_brackets;

static char closer_of(char opener) {
    return opener == '(' ? ')' : opener == '[' ? ']' : opener == '{' ? '}' : '\0';
}

/* Checks the last token, a symbol, and pairs it if it is a bracket. */
static gv_status take_symbol(gv_context *context, const char *text, gv_tokens *tokens, open_brackets *open) {
    uint32_t last = tokens->count - 1;
    uint32_t position = tokens->items[last].position;
    char c = text[position];
    if ((unsigned char)c >= 0x80) {
        return gv_fail_at(
            context, position, GV_SYNTAX_ERROR, "InvalidUnicodeCharacter",
            "This character is not part of Cypher. Type dashes and quotes in plain ASCII, and put "
            "backticks around an unusual name");
    }
    if (closer_of(c)) {
        if (open->count == GV_QUERY_NESTING_LIMIT) {
            return gv_fail_at(context, position, GV_LIMIT_ERROR, "NestingTooDeep",
                              "Brackets nest more than %d deep", GV_QUERY_NESTING_LIMIT);
        }
        open->tokens[open->count++] = last;
    } else if (c == ')' || c == ']' || c == '}') {
        if (open->count == 0) {
            return gv_fail_at(context, position, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                              "This '%c' closes nothing", c);
        }
        uint32_t first = open->tokens[--open->count];
        char wanted = closer_of(text[tokens->items[first].position]);
        if (c != wanted) {
            return gv_fail_at(context, position, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                              "Expected '%c' but found '%c'", wanted, c);
        }
        tokens->items[first].span = last - first;
    }
    return GV_OK;
}

gv_status gv_tokenize(gv_context *context, gv_arena *arena, const char *text, size_t length,
                      gv_tokens *tokens) {
    if (length > GV_QUERY_LENGTH_LIMIT) {
        return gv_fail(context, GV_LIMIT_ERROR, "QueryTooLong",
                       "The statement is longer than %d MiB. Pass its data as parameters, or use COPY",
                       (int)(GV_QUERY_LENGTH_LIMIT / GV_MIB));
    }
    if (!gv_is_utf8(text, length)) {
        return gv_fail(context, GV_SYNTAX_ERROR, "InvalidUnicodeCharacter",
                       "The statement is not valid UTF-8");
    }
    scanner scan = {.text = text, .length = length};
    open_brackets open;
    open.count = 0;
    gv_token token = {0};
    do {
        skip_blank(&scan);
        token.position = (uint32_t)scan.at;
        token.kind = skip_token(&scan);
        token.length = (uint32_t)scan.at - token.position;
        if (scan.unfinished) {
            return gv_fail_at(context, token.position, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                              "This %s is never closed", scan.unfinished);
        }
        GV_TRY(gv_push(arena, tokens, token));
        if (token.kind == GV_TOKEN_SYMBOL) {
            GV_TRY(take_symbol(context, text, tokens, &open));
        }
    } while (token.kind != GV_TOKEN_END);
    if (open.count > 0) {
        uint32_t position = tokens->items[open.tokens[open.count - 1]].position;
        return gv_fail_at(context, position, GV_SYNTAX_ERROR, "UnexpectedSyntax", "This '%c' is never closed",
                          text[position]);
    }
    return GV_OK;
}
