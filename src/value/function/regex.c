/* Regular expressions, by PCRE2. Compiled patterns hold machine code, which an arena cannot free, so each
 * thread keeps its latest few under a budget of their own. That also spares a repeated query the compilation.
 */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>

#include "value/function/family.h"

enum {
    KEPT_PATTERNS = 16,
    BUDGET_MIB = 8,
    LONGEST_PATTERN = 1 << 16,
    MESSAGE_SIZE = 160,
    WHOLE_TEXT = true
};

typedef struct kept_pattern {
    gv_string source;
    char *source_copy;
    bool whole;
    pcre2_code *code;
} kept_pattern;

typedef struct regex_cache {
    gv_memory *memory;
    pcre2_general_context *allocator;
    pcre2_compile_context *compiler;
    pcre2_match_data *match;
    kept_pattern patterns[KEPT_PATTERNS];
    unsigned oldest;
} regex_cache;

static pthread_key_t cache_key;
static bool has_key;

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
    gv_memory_release(cache->memory);
    gv_free(cache);
}

static void create_key(void) {
    has_key = pthread_key_create(&cache_key, destroy_cache) == 0;
}

static regex_cache *create_cache(void) {
    gv_memory *memory = gv_memory_create(BUDGET_MIB * GV_MIB);
    if (!memory) {
        return NULL;
    }
    regex_cache *cache = gv_new(memory, regex_cache);
    if (!cache) {
        gv_memory_release(memory);
        return NULL;
    }
    cache->memory = memory;
    cache->allocator = pcre2_general_context_create(allocate, release, memory);
    cache->compiler = pcre2_compile_context_create(cache->allocator);
    cache->match = pcre2_match_data_create(1, cache->allocator);
    if (!cache->allocator || !cache->compiler || !cache->match ||
        pthread_setspecific(cache_key, cache) != 0) {
        destroy_cache(cache);
        return NULL;
    }
    return cache;
}

static regex_cache *thread_cache(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, create_key) != 0 || !has_key) {
        return NULL;
    }
    regex_cache *cache = pthread_getspecific(cache_key);
    return cache ? cache : create_cache();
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

static gv_status compile(const gv_call *call, regex_cache *cache, const gv_value *source,
                         const pcre2_code **code) {
    bool whole = call->function->variant;
    for (size_t i = 0; i < KEPT_PATTERNS; i++) {
        const kept_pattern *kept = &cache->patterns[i];
        if (kept->code && kept->whole == whole && gv_string_equal(&kept->source, &source->string)) {
            *code = kept->code;
            return GV_OK;
        }
    }
    kept_pattern *kept = &cache->patterns[cache->oldest++ % KEPT_PATTERNS];
    size_t length = source->string.length;
    forget(kept);
    if (length > LONGEST_PATTERN) {
        return gv_fail(call->context, GV_LIMIT_ERROR, "RegexTooComplex",
                       "A regular expression may have at most %d bytes; test a long list of words with IN",
                       LONGEST_PATTERN);
    }
    GV_NEED(kept->source_copy = gv_allocate(cache->memory, length));
    kept->source = gv_string_view(memcpy(kept->source_copy, gv_string_data(&source->string), length), length);
    kept->whole = whole;
    const char *pattern = without_unicode_flag(call->arena, &source->string, &length);
    GV_NEED(pattern);
    int error;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | (whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    *code = kept->code =
        pcre2_compile((PCRE2_SPTR)pattern, length, options, &error, &offset, cache->compiler);
    if (!kept->code) {
        PCRE2_UCHAR reason[MESSAGE_SIZE];
        pcre2_get_error_message(error, reason, sizeof reason);
        return gv_fail_argument(call, "the regular expression %s is malformed at offset %zu: %s",
                                gv_value_excerpt(call->context->memory, source).text, offset, reason);
    }
    /* Where there is no machine code, matching interprets the pattern. */
    pcre2_jit_compile(kept->code, PCRE2_JIT_COMPLETE);
    return GV_OK;
}

/* The interpreter's record of backtracking grows with the text, so the statement pays for it. */
static gv_status interpret(const gv_call *call, const pcre2_code *code, const gv_string *text, int *outcome) {
    pcre2_general_context *allocator = pcre2_general_context_create(allocate, release, call->context->memory);
    GV_NEED(allocator);
    pcre2_match_data *data = pcre2_match_data_create(1, allocator);
    *outcome = data ? pcre2_match(code, (PCRE2_SPTR)gv_string_data(text), text->length, 0,
                                  PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, data, NULL)
                    : PCRE2_ERROR_NOMEMORY;
    pcre2_match_data_free(data);
    pcre2_general_context_free(allocator);
    return GV_OK;
}

static gv_status run(const gv_call *call, regex_cache *cache, const pcre2_code *code, const gv_string *text,
                     bool *matches) {
    PCRE2_SPTR data = (PCRE2_SPTR)gv_string_data(text);
    int outcome = pcre2_match(code, data, text->length, 0, PCRE2_NO_UTF_CHECK, cache->match, NULL);
    if (outcome == PCRE2_ERROR_JIT_STACKLIMIT) {
        GV_TRY(interpret(call, code, text, &outcome));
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
    const pcre2_code *code;
    regex_cache *cache = thread_cache();
    GV_NEED(cache);
    GV_TRY(compile(call, cache, &arguments[1], &code));
    *result = gv_boolean(false);
    return run(call, cache, code, &arguments[0].string, &result->boolean);
}

static gv_status match_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                              gv_vector *result) {
    gv_value pattern = gv_operand_get(&arguments[1], 0);
    if (!arguments[1].constant || pattern.kind != GV_STRING ||
        arguments[0].vector.type->id != GV_TYPE_STRING) {
        return GV_STOP;
    }
    const pcre2_code *code;
    regex_cache *cache = thread_cache();
    GV_NEED(cache);
    GV_TRY(compile(call, cache, &pattern, &code) == GV_OK ? GV_OK : GV_STOP);
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_BOOLEAN), count, result));
    for (uint32_t i = 0; i < count; i++) {
        bool matches;
        GV_TRY(run(call, cache, code, &arguments[0].vector.strings[i], &matches));
        result->bytes[i] = matches;
    }
    return GV_OK;
}

static const gv_function functions[] = {
    {"=~", 2, 2, {ANYTHING, STRINGS}, BOOLEANS, match, match_kernel, .variant = WHOLE_TEXT},
    {"regexp_matches", 2, 2, {STRINGS}, BOOLEANS, match, match_kernel, .variant = !WHOLE_TEXT},
};

const gv_family gv_regex_family = {functions, GV_COUNT_OF(functions)};
