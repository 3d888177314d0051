/* The values of strings, numbers, booleans and null. */
#include <math.h>
#include <utf8proc.h>

#include "cypher/parse/parser.h"
#include "value/text.h"

enum {
    NOT_A_DIGIT = 99,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED_POINT = 0x10000,
};

static unsigned digit_value(char c) {
    if (c >= '0' && c <= '9') {
        return (unsigned)(c - '0');
    }
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (unsigned)((c | 0x20) - 'a' + 10) : NOT_A_DIGIT;
}

/* Reads \uXXXX or \UXXXXXXXX. The string's closing quote stops it from running off the end. */
static bool read_code_unit(const char **at, uint32_t *unit) {
    const char *text = *at;
    if (text[0] != '\\' || (text[1] | 0x20) != 'u') {
        return false;
    }
    unsigned digits = text[1] == 'u' ? 4 : 8;
    *unit = 0;
    for (unsigned i = 0; i < digits; i++) {
        unsigned digit = digit_value(text[2 + i]);
        if (digit == NOT_A_DIGIT) {
            return false;
        }
        *unit = *unit << 4 | digit;
    }
    *at += 2 + digits;
    return true;
}

static bool read_code_point(const char **at, uint32_t *point) {
    if (!read_code_unit(at, point)) {
        return false;
    }
    if (*point >> SURROGATE_BITS == HIGH_SURROGATE >> SURROGATE_BITS) {
        uint32_t low;
        if (!read_code_unit(at, &low) || low >> SURROGATE_BITS != LOW_SURROGATE >> SURROGATE_BITS) {
            return false;
        }
        *point = FIRST_PAIRED_POINT + ((*point - HIGH_SURROGATE) << SURROGATE_BITS) + (low - LOW_SURROGATE);
    }
    return *point <= INT32_MAX && utf8proc_codepoint_valid((utf8proc_int32_t)*point);
}

/* A backslash that starts no escape stays, as regular expressions want. */
gv_status gv_parse_string(gv_parser *parser, gv_value *value) {
    static const char escapes[] = "\\'\"`bfnrt";
    static const char meanings[] = "\\'\"`\b\f\n\r\t";
    const char *at = parser->text + parser->token->position + 1;
    const char *end = at + parser->token->length - 2;
    char *text = gv_arena_allocate(parser->arena, parser->token->length);
    GV_NEED(text);
    size_t length = 0;
    while (at < end) {
        const char *escape = *at == '\\' ? memchr(escapes, at[1], sizeof escapes - 1) : NULL;
        if (escape) {
            text[length++] = meanings[escape - escapes];
            at += 2;
        } else if (*at == '\\' && (at[1] | 0x20) == 'u') {
            uint32_t position = (uint32_t)(at - parser->text);
            uint32_t point;
            if (!read_code_point(&at, &point)) {
                return gv_fail_at(
                    parser->context, position, GV_SYNTAX_ERROR, "InvalidUnicodeLiteral",
                    "This is not a character's \\uXXXX or \\UXXXXXXXX. Write \\\\ for a backslash");
            }
            length +=
                (size_t)utf8proc_encode_char((utf8proc_int32_t)point, (utf8proc_uint8_t *)text + length);
        } else {
            text[length++] = *at++;
        }
    }
    *value = gv_text(gv_string_view(text, length));
    parser->token++;
    return GV_OK;
}

static gv_status invalid_number(gv_parser *parser) {
    return gv_parser_fail(parser, "InvalidNumberLiteral",
                          "This is not a number. A name that starts with a digit needs backticks");
}

static bool all_digits(const char *text, size_t length, unsigned base) {
    for (size_t i = 0; i < length; i++) {
        if (digit_value(text[i]) >= base) {
            return false;
        }
    }
    return length > 0;
}

static gv_status read_integer(gv_parser *parser, const char *digits, size_t length, unsigned base,
                              bool negative, gv_value *value) {
    if (!all_digits(digits, length, base)) {
        return invalid_number(parser);
    }
    gv_int128 magnitude = 0;
    for (size_t i = 0; i < length; i++) {
        magnitude = magnitude * base + digit_value(digits[i]);
        if (magnitude > (gv_int128)INT64_MAX + negative) {
            return gv_parser_fail(
                parser, "IntegerOverflow",
                "This integer does not fit in 64 bits. Write it as a float, or CAST a string to "
                "DECIMAL(38, 0)");
        }
    }
    *value = gv_integer((int64_t)(negative ? -magnitude : magnitude));
    return GV_OK;
}

static gv_status read_float(gv_parser *parser, const char *text, size_t length, bool negative,
                            gv_value *value) {
    double real = 0;
    size_t exponent = 0;
    while (exponent < length && (text[exponent] == '.' || digit_value(text[exponent]) < 10)) {
        exponent++;
    }
    if (exponent < length) {
        size_t digits = exponent + 1;
        digits += digits < length && (text[digits] == '-' || text[digits] == '+');
        if ((text[exponent] | 0x20) != 'e' || !all_digits(text + digits, length - digits, 10)) {
            return invalid_number(parser);
        }
    }
    if (!gv_parse_float(text, length, &real) || isinf(real)) {
        return gv_parser_fail(parser, "FloatingPointOverflow", "This number is out of a float's range");
    }
    *value = gv_float(negative ? -real : real);
    return GV_OK;
}

gv_status gv_parse_numeral(gv_parser *parser, bool negative, gv_value *value) {
    const char *text = parser->text + parser->token->position;
    size_t length = parser->token->length;
    int prefix = length > 1 && text[0] == '0' ? text[1] | 0x20 : 0;
    if (prefix == 'x' || prefix == 'o') {
        GV_TRY(read_integer(parser, text + 2, length - 2, prefix == 'x' ? 16 : 8, negative, value));
    } else if (!all_digits(text, length, 10)) {
        GV_TRY(read_float(parser, text, length, negative, value));
    } else if (prefix) {
        return gv_parser_fail(parser, "InvalidNumberLiteral",
                              "A leading zero is ambiguous. Leave it out, or start an octal number with 0o");
    } else {
        GV_TRY(read_integer(parser, text, length, 10, negative, value));
    }
    parser->token++;
    return GV_OK;
}

bool gv_parser_at_literal(const gv_parser *parser) {
    const gv_token *token = parser->token;
    if (token->kind == GV_TOKEN_SYMBOL) {
        return gv_parser_at(parser, "-") && token[1].kind == GV_TOKEN_NUMBER;
    }
    return token->kind == GV_TOKEN_STRING || token->kind == GV_TOKEN_NUMBER || gv_parser_at(parser, "NULL") ||
           gv_parser_at(parser, "TRUE") || gv_parser_at(parser, "FALSE");
}

gv_status gv_parse_literal(gv_parser *parser, gv_expression **result) {
    GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_LITERAL));
    gv_value *value = &(*result)->value;
    bool negative = gv_parser_accept(parser, "-");
    if (parser->token->kind == GV_TOKEN_NUMBER) {
        return gv_parse_numeral(parser, negative, value);
    }
    if (parser->token->kind == GV_TOKEN_STRING) {
        return gv_parse_string(parser, value);
    }
    *value = gv_parser_at(parser, "NULL") ? gv_null() : gv_boolean(gv_parser_at(parser, "TRUE"));
    parser->token++;
    return GV_OK;
}
