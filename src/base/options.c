/* Taking and checking a statement's options. No message here repeats a value. */
#include "base/options.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/suggest.h"

static void remember_asked(gv_options *options, const char *name) {
    for (uint32_t i = 0; i < options->asked_count; i++) {
        if (strcmp(options->asked[i], name) == 0) {
            return;
        }
    }
    if (options->asked_count < GV_COUNT_OF(options->asked)) {
        options->asked[options->asked_count++] = name;
    }
}

const gv_option *gv_options_take(gv_options *options, const char *name) {
    if (!options) {
        return NULL;
    }
    remember_asked(options, name);
    for (uint32_t i = 0; i < options->count; i++) {
        if (strcasecmp(options->items[i].name, name) == 0) {
            options->items[i].taken = true;
            return &options->items[i];
        }
    }
    return NULL;
}

static gv_status refuse(gv_context *context, const gv_option *option, const char *expected) {
    return gv_fail_at(context, option->position, GV_ARGUMENT_ERROR, "InvalidOption", "Option '%s' must be %s",
                      option->name, expected);
}

/* The index of the option's one value in `choices`, or -1. */
static int find_choice(const gv_option *option, const char *const *choices) {
    for (int i = 0; option->value_count == 1 && choices[i]; i++) {
        if (strcasecmp(option->values[0], choices[i]) == 0) {
            return i;
        }
    }
    return -1;
}

/* Reads digits and moves `*text` past them. False if there are none or too many. */
static bool parse_digits(const char **text, uint64_t *number) {
    const char *start = *text;
    for (*number = 0; isdigit((uint8_t) * *text); ++*text) {
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **text - '0', number)) {
            return false;
        }
    }
    return *text > start;
}

gv_status gv_options_text(gv_context *context, gv_options *options, const char *name, const char **value) {
    const gv_option *option = gv_options_take(options, name);
    if (!option) {
        return GV_OK;
    }
    if (option->value_count != 1) {
        return refuse(context, option, "a single value");
    }
    *value = option->values[0];
    return GV_OK;
}

gv_status gv_options_boolean(gv_context *context, gv_options *options, const char *name, bool *value) {
    static const char *const false_then_true[] = {"false", "true", "0", "1", NULL};
    const gv_option *option = gv_options_take(options, name);
    if (!option) {
        return GV_OK;
    }
    int index = find_choice(option, false_then_true);
    if (index < 0) {
        return refuse(context, option, "true or false");
    }
    *value = index % 2 == 1;
    return GV_OK;
}

gv_status gv_options_count(gv_context *context, gv_options *options, const char *name, uint64_t *value) {
    const gv_option *option = gv_options_take(options, name);
    if (!option) {
        return GV_OK;
    }
    const char *text = option->value_count == 1 ? option->values[0] : "";
    if (!parse_digits(&text, value) || *text != '\0') {
        return refuse(context, option, "a whole number that is not negative");
    }
    return GV_OK;
}

gv_status gv_options_size(gv_context *context, gv_options *options, const char *name, uint64_t *value) {
    const gv_option *option = gv_options_take(options, name);
    if (option && (option->value_count != 1 || !gv_parse_size(option->values[0], value))) {
        return refuse(context, option, "a size such as 4096, '512MB' or '1.5GiB'");
    }
    return GV_OK;
}

gv_status gv_options_choice(gv_context *context, gv_options *options, const char *name,
                            const char *const *choices, int *value) {
    const gv_option *option = gv_options_take(options, name);
    if (!option) {
        return GV_OK;
    }
    int index = find_choice(option, choices);
    if (index >= 0) {
        *value = index;
        return GV_OK;
    }
    gv_buffer expected = gv_buffer_make(context->memory);
    for (int i = 0; choices[i]; i++) {
        const char *separator = choices[i + 1] ? ", " : " or ";
        gv_buffer_printf(&expected, "%s'%s'", i == 0 ? "" : separator, choices[i]);
    }
    gv_status status = expected.failed ? GV_NO_MEMORY : refuse(context, option, gv_buffer_text(&expected));
    gv_buffer_free(&expected);
    return status;
}

static gv_status refuse_untaken(gv_context *context, const gv_options *options, const gv_option *option) {
    gv_suggestion nearest = {.wanted = option->name};
    for (uint32_t i = 0; i < options->asked_count; i++) {
        gv_suggestion_offer(&nearest, options->asked[i]);
    }
    if (nearest.best && nearest.distance == 0) {
        return gv_fail_at(context, option->position, GV_ARGUMENT_ERROR, "InvalidOption",
                          "Option '%s' is given more than once", option->name);
    }
    gv_buffer advice = gv_buffer_make(context->memory);
    if (nearest.best) {
        gv_buffer_printf(&advice, ". Did you mean '%s'?", nearest.best);
    }
    for (uint32_t i = 0; !nearest.best && i < options->asked_count; i++) {
        gv_buffer_printf(&advice, "%s%s", i == 0 ? ". The options here are " : ", ", options->asked[i]);
    }
    gv_status status = gv_fail_at(context, option->position, GV_ARGUMENT_ERROR, "UnknownOption",
                                  "Unknown option '%s'%s", option->name, gv_buffer_text(&advice));
    gv_buffer_free(&advice);
    return status;
}

gv_status gv_options_check_all_taken(gv_context *context, const gv_options *options) {
    for (uint32_t i = 0; options && i < options->count; i++) {
        if (!options->items[i].taken) {
            return refuse_untaken(context, options, &options->items[i]);
        }
    }
    return GV_OK;
}

/* The bytes in a unit such as "B", "K", "MB" or "GiB"; 0 if it is not one. */
static uint64_t parse_unit(const char *text) {
    static const char prefixes[] = "KMGT";
    if (*text == '\0' || strcasecmp(text, "B") == 0) {
        return 1;
    }
    const char *prefix = strchr(prefixes, toupper((uint8_t)*text++));
    bool binary = strcasecmp(text, "iB") == 0;
    if (!prefix || !(binary || *text == '\0' || strcasecmp(text, "B") == 0)) {
        return 0;
    }
    uint64_t unit = 1;
    for (const char *step = prefixes; step <= prefix; step++) {
        unit *= binary ? 1024 : 1000;
    }
    return unit;
}

bool gv_parse_size(const char *text, uint64_t *size) {
    uint64_t whole;
    if (!parse_digits(&text, &whole)) {
        return false;
    }
    double fraction = 0;
    if (*text == '.') {
        const char *digits = ++text;
        uint64_t numerator;
        if (!parse_digits(&text, &numerator)) {
            return false;
        }
        for (fraction = (double)numerator; digits < text; digits++) {
            fraction /= 10;
        }
    }
    uint64_t unit = parse_unit(text + strspn(text, " "));
    gv_uint128 bytes = (gv_uint128)whole * unit + (uint64_t)llround(fraction * (double)unit);
    if (unit == 0 || bytes > UINT64_MAX) {
        return false;
    }
    *size = (uint64_t)bytes;
    return true;
}
