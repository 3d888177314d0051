/* Functions of strings. Positions and lengths count code points. A part of a string borrows from the whole.
 */

#include <utf8proc.h>

#include "value/function/family.h"

enum {
    TRIM_START = 1,
    TRIM_END = 2
};

enum {
    TO_LOWER,
    TO_UPPER
};

enum {
    SHARP_S = 0xdf,
    CASE_BIT = 0x20,
    LETTERS = 26
};

static gv_value part_of(const gv_string *string, size_t start, size_t end) {
    return gv_text(gv_string_view(gv_string_data(string) + start, end - start));
}

/* The offset that is `characters` after `start`, or the end. */
static size_t skip_forward(const gv_string *string, size_t start, int64_t characters) {
    const char *data = gv_string_data(string);
    for (; characters > 0 && start < string->length; characters--) {
        do {
            start++;
        } while (start < string->length && gv_is_utf8_continuation(data[start]));
    }
    return start;
}

static size_t skip_back(const gv_string *string, size_t end, int64_t characters) {
    const char *data = gv_string_data(string);
    while (characters > 0 && end > 0) {
        characters -= !gv_is_utf8_continuation(data[--end]);
    }
    return end;
}

static int32_t code_point_at(const gv_string *string, size_t offset) {
    utf8proc_int32_t code_point;
    utf8proc_iterate((const uint8_t *)gv_string_data(string) + offset,
                     (utf8proc_ssize_t)(string->length - offset), &code_point);
    return code_point;
}

static gv_status check_not_negative(const gv_call *call, const gv_value *arguments) {
    for (uint32_t i = 1; i < call->argument_count; i++) {
        if (arguments[i].integer < 0) {
            return gv_fail_range(call, "Argument %u of %s() cannot be negative", i + 1, call->function->name);
        }
    }
    return GV_OK;
}

static gv_status substring(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_string *string = &arguments[0].string;
    GV_TRY(check_not_negative(call, arguments));
    size_t start = skip_forward(string, 0, arguments[1].integer);
    *result = part_of(string, start,
                      call->argument_count > 2 ? skip_forward(string, start, arguments[2].integer)
                                               : string->length);
    return GV_OK;
}

static gv_status left(const gv_call *call, const gv_value *arguments, gv_value *result) {
    GV_TRY(check_not_negative(call, arguments));
    *result = part_of(&arguments[0].string, 0, skip_forward(&arguments[0].string, 0, arguments[1].integer));
    return GV_OK;
}

static gv_status right(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_string *string = &arguments[0].string;
    GV_TRY(check_not_negative(call, arguments));
    *result = part_of(string, skip_back(string, string->length, arguments[1].integer), string->length);
    return GV_OK;
}

/* Whether the character from `start` to `end` is among those given or, without any, is white space. */
static bool is_trimmed(const gv_call *call, const gv_value *arguments, size_t start, size_t end) {
    const char *character = gv_string_data(&arguments[0].string) + start;
    if (call->argument_count > 1) {
        return memmem(gv_string_data(&arguments[1].string), arguments[1].string.length, character,
                      end - start) != NULL;
    }
    if (end - start == 1) {
        return gv_is_ascii_space(*character);
    }
    utf8proc_category_t category = utf8proc_category(code_point_at(&arguments[0].string, start));
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

static gv_status trim(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_string *string = &arguments[0].string;
    size_t start = 0;
    size_t end = string->length;
    while ((call->function->variant & TRIM_START) && start < end &&
           is_trimmed(call, arguments, start, skip_forward(string, start, 1))) {
        start = skip_forward(string, start, 1);
    }
    while ((call->function->variant & TRIM_END) && start < end &&
           is_trimmed(call, arguments, skip_back(string, end, 1), end)) {
        end = skip_back(string, end, 1);
    }
    *result = part_of(string, start, end);
    return GV_OK;
}

static gv_status change_unicode_case(const gv_call *call, const gv_string *string, gv_string *changed) {
    bool upper = call->function->variant == TO_UPPER;
    /* No character grows by more than half. */
    uint8_t *text = gv_arena_allocate(call->arena, 2 * (size_t)string->length);
    GV_NEED(text);
    size_t length = 0;
    const uint8_t *data = (const uint8_t *)gv_string_data(string);
    const uint8_t first = upper ? 'a' : 'A';
    for (size_t next = 0, end = string->length; next < end;) {
        if (data[next] <= INT8_MAX) {
            text[length++] = data[next] ^ ((uint8_t)(data[next] - first) < LETTERS ? CASE_BIT : 0);
            next++;
            continue;
        }
        int32_t code_point = code_point_at(string, next);
        next = skip_forward(string, next, 1);
        if (upper && code_point == SHARP_S) {
            text[length++] = 'S';
            code_point = 'S';
        }
        length += (size_t)utf8proc_encode_char(
            upper ? utf8proc_toupper(code_point) : utf8proc_tolower(code_point), text + length);
    }
    GV_TRY(gv_text_check_length(call->context, length));
    *changed = gv_string_view((const char *)text, length);
    return GV_OK;
}

/* Flips the case of the ASCII letters from `first` on in eight bytes, if none is above 127. */
static uint64_t flip_letters(uint64_t word, uint64_t first) {
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    const uint64_t high = INT8_MAX + 1;
    uint64_t letters =
        (word + ones * (high - first)) & ~(word + ones * (high - first - LETTERS)) & ones * high;
    return word ^ letters / (high / CASE_BIT);
}

static gv_status change_string_case(const gv_call *call, const gv_string *string, gv_string *changed) {
    const uint64_t high_bits = 0x8080808080808080U;
    uint64_t first = call->function->variant == TO_UPPER ? 'a' : 'A';
    uint64_t seen = string->words[0] >> 32;
    changed->words[0] = flip_letters(seen, first) << 32 | string->length;
    if (string->length <= GV_STRING_INLINE) {
        seen |= string->words[1];
        changed->words[1] = flip_letters(string->words[1], first);
    } else {
        char *text = gv_arena_allocate(call->arena, string->length);
        GV_NEED(changed->pointer = text);
        for (size_t start = 0; start < string->length; start += sizeof seen) {
            uint64_t word;
            size_t offset = GV_MIN(start, string->length - sizeof word);
            memcpy(&word, string->pointer + offset, sizeof word);
            seen |= word;
            word = flip_letters(word, first);
            memcpy(text + offset, &word, sizeof word);
        }
    }
    return seen & high_bits ? change_unicode_case(call, string, changed) : GV_OK;
}

static gv_status change_case(const gv_call *call, const gv_value *arguments, gv_value *result) {
    *result = (gv_value){.kind = GV_STRING};
    return change_string_case(call, &arguments[0].string, &result->string);
}

static gv_status case_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                             gv_vector *result) {
    if (arguments[0].vector.type->id != GV_TYPE_STRING) {
        return GV_STOP;
    }
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_STRING), count, result));
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(change_string_case(call, &arguments[0].vector.strings[i], &result->strings[i]));
    }
    return GV_OK;
}

/* The offset of the first `pattern` from `start` on, or SIZE_MAX. */
static size_t find(const gv_string *string, size_t start, const gv_string *pattern) {
    const char *data = gv_string_data(string);
    const char *found =
        memmem(data + start, string->length - start, gv_string_data(pattern), pattern->length);
    return found ? (size_t)(found - data) : SIZE_MAX;
}

/* The occurrence after that at `found`. The empty string occurs around every character. */
static size_t find_next(const gv_string *string, size_t found, const gv_string *pattern) {
    return found == string->length
               ? SIZE_MAX
               : find(string, skip_forward(string, found + pattern->length, pattern->length == 0), pattern);
}

/* Searches only if the result could be too long. */
static gv_status check_replaced_length(gv_context *context, const gv_string *string, const gv_string *pattern,
                                       const gv_string *replacement) {
    uint64_t length = string->length;
    if (length + (length + 1) * replacement->length <= GV_STRING_LIMIT) {
        return GV_OK;
    }
    for (size_t found = find(string, 0, pattern); found != SIZE_MAX;
         found = find_next(string, found, pattern)) {
        length = length - pattern->length + replacement->length;
    }
    return gv_text_check_length(context, length);
}

static gv_status replace(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_string *string = &arguments[0].string;
    const gv_string *pattern = &arguments[1].string;
    const gv_string *replacement = &arguments[2].string;
    GV_TRY(check_replaced_length(call->context, string, pattern, replacement));
    gv_buffer text = gv_buffer_make(call->context->memory);
    size_t copied = 0;
    size_t found = find(string, 0, pattern);
    while (found != SIZE_MAX && !text.failed) {
        gv_buffer_append(&text, gv_string_data(string) + copied, found - copied);
        gv_buffer_append(&text, gv_string_data(replacement), replacement->length);
        copied = found + pattern->length;
        found = find_next(string, found, pattern);
    }
    gv_buffer_append(&text, gv_string_data(string) + copied, string->length - copied);
    return gv_text_finish(call->context, call->arena, &text, result);
}

/* The first of the delimiters that occurs at `offset`, or NULL. An empty one lies between characters. */
static const gv_string *delimiter_at(const gv_string *string, size_t offset, bool between,
                                     const gv_list *delimiters) {
    for (uint32_t i = 0; i < delimiters->count; i++) {
        const gv_string *delimiter = &delimiters->items[i].string;
        if (delimiter->length == 0 ? between
                                   : delimiter->length <= string->length - offset &&
                                         memcmp(gv_string_data(string) + offset, gv_string_data(delimiter),
                                                delimiter->length) == 0) {
            return delimiter;
        }
    }
    return NULL;
}

static gv_status split(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_string *string = &arguments[0].string;
    gv_list delimiters = arguments[1].kind == GV_LIST ? arguments[1].list : (gv_list){&arguments[1], 1};
    for (uint32_t i = 0; i < delimiters.count; i++) {
        if (delimiters.items[i].kind != GV_STRING) {
            return gv_fail_type(call, "The delimiters of split() must be strings, not %s",
                                gv_kind_name(delimiters.items[i].kind));
        }
    }
    GV_ARRAY(gv_value) parts = {0};
    size_t start = 0;
    for (size_t next = 0; next < string->length;) {
        const gv_string *delimiter = delimiter_at(string, next, next > start, &delimiters);
        if (delimiter) {
            GV_TRY(gv_push(call->arena, &parts, part_of(string, start, next)));
            start = next + delimiter->length;
        }
        next = delimiter ? start : skip_forward(string, next, 1);
    }
    GV_TRY(gv_push(call->arena, &parts, part_of(string, start, string->length)));
    *result = gv_list_value(parts.items, parts.count);
    return GV_OK;
}

static const gv_type *parts_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {
    (void)arguments;
    (void)count;
    return gv_type_list_of(arena, gv_type_plain(GV_TYPE_STRING));
}

static gv_status normalize(const gv_call *call, const gv_value *arguments, gv_value *result) {
    static const gv_choice forms[] = {{"NFC", UTF8PROC_COMPOSE},
                                      {"NFD", UTF8PROC_DECOMPOSE},
                                      {"NFKC", UTF8PROC_COMPOSE | UTF8PROC_COMPAT},
                                      {"NFKD", UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT},
                                      {NULL}};
    int form = UTF8PROC_COMPOSE;
    if (call->argument_count > 1) {
        GV_TRY(gv_argument_choice(call, &arguments[1], forms, &form));
    }
    const uint8_t *data = (const uint8_t *)gv_string_data(&arguments[0].string);
    utf8proc_option_t options = form | UTF8PROC_STABLE;
    utf8proc_ssize_t count = utf8proc_decompose(data, arguments[0].string.length, NULL, 0, options);
    utf8proc_int32_t *code_points = gv_arena_array(call->arena, utf8proc_int32_t, (size_t)count + 1);
    GV_NEED(count >= 0 && code_points);
    utf8proc_decompose(data, arguments[0].string.length, code_points, count, options);
    size_t length = (size_t)utf8proc_reencode(code_points, count, options);
    GV_TRY(gv_text_check_length(call->context, length));
    *result = gv_text(gv_string_view((const char *)code_points, length));
    return GV_OK;
}

#define CASE(name, direction)                                                                                \
    { name, 1, 1, {STRINGS}, STRINGS, change_case, case_kernel, .variant = (direction) }
#define TRIM(name, ends)                                                                                     \
    { name, 1, 2, {STRINGS}, STRINGS, trim, .variant = (ends) }

static const gv_function functions[] = {
    CASE("toLower", TO_LOWER),
    CASE("toUpper", TO_UPPER),
    CASE("lower", TO_LOWER),
    CASE("upper", TO_UPPER),
    TRIM("trim", TRIM_START | TRIM_END),
    TRIM("btrim", TRIM_START | TRIM_END),
    TRIM("ltrim", TRIM_START),
    TRIM("rtrim", TRIM_END),
    {"substring", 2, 3, {STRINGS, INTEGERS}, STRINGS, substring},
    {"left", 2, 2, {STRINGS, INTEGERS}, STRINGS, left},
    {"right", 2, 2, {STRINGS, INTEGERS}, STRINGS, right},
    {"replace", 3, 3, {STRINGS}, STRINGS, replace},
    {"split", 2, 2, {STRINGS, STRINGS | LISTS}, LISTS, split, NULL, parts_type},
    {"normalize", 1, 2, {STRINGS}, STRINGS, normalize},
};

const gv_family gv_string_family = {functions, GV_COUNT_OF(functions)};
