/* Regular expressions, by PCRE2. Each place in a query keeps its latest few patterns, at the statement's
 * expense. A pattern is interpreted until it has been used enough to repay turning it into machine code. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/finalizer.h"
#include "value/function/family.h"

enum {
    KEPT_PATTERNS = 16,
    /* Matching this much text takes the interpreter about as long as making machine code does. */
    INTERPRETED_BYTES = 2048,
    LONGEST_PATTERN = 1 << 16,
    MESSAGE_SIZE = 160,
    WHOLE_TEXT = true
};

typedef struct kept_pattern {
    gv_string source;
    char *source_copy;
    pcre2_code *code;
    uint64_t bytes_matched;
    /* PCRE2 maps machine code by itself, so a block of its size, never touched, charges it to the budget. */
    void *ballast;
} kept_pattern;

typedef struct regex_cache {
    pcre2_general_context *allocator;
    pcre2_compile_context *compiler;
    pcre2_match_data *match;
    kept_pattern patterns[KEPT_PATTERNS];
    unsigned oldest;
} regex_cache;

static void *allocate(size_t size, void *memory) {
    return gv_allocate(memory, size);
}

static void release(void *block, void *memory) {
    (void)memory;
    gv_free(block);
}

static void forget(kept_pattern *pattern) {
    pcre2_code_free(pattern->code);
    gv_free(pattern->source_copy);
    gv_free(pattern->ballast);
    *pattern = (kept_pattern){0};
}

static void destroy_cache(void *state) {
    regex_cache *cache = state;
    for (size_t i = 0; i < KEPT_PATTERNS; i++) {
        forget(&cache->patterns[i]);
    }
    pcre2_match_data_free(cache->match);
    pcre2_compile_context_free(cache->compiler);
    pcre2_general_context_free(cache->allocator);
}

static gv_status prepare_cache(const gv_call *call) {
    if (*call->cache) {
        return GV_OK;
    }
    regex_cache *cache = gv_arena_finalized(call->cache_arena, sizeof *cache, destroy_cache);
    GV_NEED(cache);
    GV_NEED(cache->allocator = pcre2_general_context_create(allocate, release, call->context->memory));
    GV_NEED(cache->compiler = pcre2_compile_context_create(cache->allocator));
    GV_NEED(cache->match = pcre2_match_data_create(1, cache->allocator));
    *call->cache = cache;
    return GV_OK;
}

/* Neo4j's patterns often start with (?iu), where the u asks for what PCRE2 does anyway. NULL if memory is
 * refused. */
static const char *without_unicode_flag(gv_arena *arena, const gv_string *source, size_t *length) {
    char *text = gv_arena_text(arena, gv_string_data(source), source->length);
    *length = source->length;
    char *flag =
        text && strncmp(text, "(?", 2) == 0 ? memchr(text, 'u', 2 + strspn(text + 2, "imsxu")) : NULL;
    if (flag) {
        memmove(flag, flag + 1, --*length - (size_t)(flag - text));
    }
    return text;
}

static gv_status compile(const gv_call *call, const gv_value *source, kept_pattern *kept) {
    const regex_cache *cache = *call->cache;
    bool whole = call->function->variant;
    size_t length = source->string.length;
    forget(kept);
    if (length > LONGEST_PATTERN) {
        return gv_fail(call->context, GV_LIMIT_ERROR, "RegexTooComplex",
                       "A regular expression may have at most %d bytes; test a long list of words with IN",
                       LONGEST_PATTERN);
    }
    GV_NEED(kept->source_copy = gv_allocate(call->context->memory, length));
    kept->source = gv_string_view(memcpy(kept->source_copy, gv_string_data(&source->string), length), length);
    const char *pattern = without_unicode_flag(call->arena, &source->string, &length);
    GV_NEED(pattern);
    int error;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | (whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    kept->code = pcre2_compile((PCRE2_SPTR)pattern, length, options, &error, &offset, cache->compiler);
    if (!kept->code) {
        GV_NEED(error != PCRE2_ERROR_HEAP_FAILED);
        PCRE2_UCHAR reason[MESSAGE_SIZE];
        pcre2_get_error_message(error, reason, sizeof reason);
        return gv_fail_argument(call, "The regular expression %s is malformed at offset %zu: %s",
                                gv_value_excerpt(call->context->memory, source).text, offset, reason);
    }
    return GV_OK;
}

static gv_status find_pattern(const gv_call *call, const gv_value *source, kept_pattern **found) {
    GV_TRY(prepare_cache(call));
    regex_cache *cache = *call->cache;
    for (*found = cache->patterns; *found != cache->patterns + KEPT_PATTERNS; ++*found) {
        if ((*found)->code && gv_string_equal(&(*found)->source, &source->string)) {
            return GV_OK;
        }
    }
    *found = &cache->patterns[cache->oldest++ % KEPT_PATTERNS];
    return compile(call, source, *found);
}

/* Where the system allows no machine code, matching goes on interpreting the pattern. */
static gv_status make_machine_code(const gv_call *call, kept_pattern *pattern) {
    size_t size = 0;
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_JITSIZE, &size);
    GV_NEED(pattern->ballast = gv_allocate(call->context->memory, size));
    return GV_OK;
}

static gv_status run(const gv_call *call, kept_pattern *pattern, const gv_string *text, bool *matches) {
    const regex_cache *cache = *call->cache;
    pattern->bytes_matched += text->length + 1;
    if (!pattern->ballast && pattern->bytes_matched > INTERPRETED_BYTES) {
        GV_TRY(make_machine_code(call, pattern));
    }
    PCRE2_SPTR data = (PCRE2_SPTR)gv_string_data(text);
    int outcome = pcre2_match(pattern->code, data, text->length, 0, PCRE2_NO_UTF_CHECK, cache->match, NULL);
    if (outcome == PCRE2_ERROR_JIT_STACKLIMIT) {
        outcome = pcre2_match(pattern->code, data, text->length, 0, PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT,
                              cache->match, NULL);
    }
    GV_NEED(outcome != PCRE2_ERROR_NOMEMORY);
    *matches = outcome >= 0;
    if (outcome < PCRE2_ERROR_NOMATCH) {
        return gv_fail(call->context, GV_LIMIT_ERROR, "RegexTooComplex",
                       "A regular expression backtracks too much on a text of %u bytes; avoid nested "
                       "repetition such as (a+)*",
                       text->length);
    }
    return GV_OK;
}

static gv_status match(const gv_call *call, const gv_value *arguments, gv_value *result) {
    if (arguments[0].kind != GV_STRING) {
        *result = gv_null();
        return GV_OK;
    }
    kept_pattern *pattern;
    GV_TRY(find_pattern(call, &arguments[1], &pattern));
    *result = gv_boolean(false);
    return run(call, pattern, &arguments[0].string, &result->boolean);
}

static gv_status match_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                              gv_vector *result) {
    gv_value source = gv_operand_get(&arguments[1], 0);
    if (!arguments[1].constant || source.kind != GV_STRING ||
        arguments[0].vector.type->id != GV_TYPE_STRING) {
        return GV_STOP;
    }
    kept_pattern *pattern;
    gv_status status = find_pattern(call, &source, &pattern);
    GV_TRY(status == GV_FAILED ? GV_STOP : status);
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_BOOLEAN), count, result));
    for (uint32_t i = 0; i < count; i++) {
        bool matches;
        GV_TRY(run(call, pattern, &arguments[0].vector.strings[i], &matches));
        result->bytes[i] = matches;
    }
    return GV_OK;
}

static const gv_function functions[] = {
    {"=~", 2, 2, {ANYTHING, STRINGS}, BOOLEANS, match, match_kernel, .variant = WHOLE_TEXT},
    {"regexp_matches", 2, 2, {STRINGS}, BOOLEANS, match, match_kernel, .variant = !WHOLE_TEXT},
};

const gv_family gv_regex_family = {functions, GV_COUNT_OF(functions)};
