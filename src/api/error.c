/* Errors as callers see them. They come from malloc, since they must be made when the budget is spent and may
 * outlive it. */
#include "api/error.h"

#include <stdarg.h>
#include <stdlib.h>

#include "api/secret.h"

enum {
    EXCERPT_REACH = 60, /* Characters shown on either side of the place. */
    EXCERPT_SIZE = 2 * EXCERPT_REACH * 4 + EXCERPT_REACH + 32,
    MESSAGE_SIZE = GV_MESSAGE_SIZE + EXCERPT_SIZE + 64,
};

static const char RUNTIME[] = "runtime";

gravel_error *gv_error_no_memory(void) {
    static gravel_error no_memory = {"MemoryError", RUNTIME, "OutOfMemory", "Out of memory"};
    return &no_memory;
}

gravel_error *gv_error_copy(const gravel_error *error) {
    size_t size = strlen(error->message) + 1;
    gravel_error *copy = malloc(sizeof *copy + size);
    if (!copy) {
        return gv_error_no_memory();
    }
    *copy = *error;
    copy->message = memcpy(copy + 1, error->message, size);
    return copy;
}

gravel_error *gravel_error_create(const char *message) {
    return gv_error_copy(&(gravel_error){"CallbackError", RUNTIME, "CallbackFailed", message});
}

void gravel_error_free(gravel_error *error) {
    if (error != gv_error_no_memory()) {
        free(error);
    }
}

gravel_error *gv_error_usage(const char *detail, const char *format, ...) {
    char message[GV_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return gv_error_copy(&(gravel_error){gv_error_kind_name(GV_USAGE_ERROR), RUNTIME, detail, message});
}

static bool starts_character(char byte) {
    return ((uint8_t)byte & 0xC0) != 0x80;
}

static void locate(gravel_error *error, const char *query, const char *place) {
    error->line = 1;
    error->column = 1;
    for (const char *at = query; at < place; at++) {
        error->line += *at == '\n';
        error->column = *at == '\n' ? 1 : error->column + starts_character(*at);
    }
}

/* The line around `place`, and a caret under it. */
static void write_excerpt(char excerpt[EXCERPT_SIZE], const char *query, const char *place) {
    const char *start = place;
    int before = 0;
    while (start > query && start[-1] != '\n' && before < EXCERPT_REACH &&
           place - start < 4 * EXCERPT_REACH) {
        before += starts_character(*--start);
    }
    const char *end = place;
    for (int after = 0; *end && *end != '\n' && *end != '\r' && end - place < 4 * EXCERPT_REACH; end++) {
        if (starts_character(*end) && ++after > EXCERPT_REACH) {
            break;
        }
    }
    snprintf(excerpt, EXCERPT_SIZE, "\n  %.*s\n  %*s^", (int)(end - start), start, before, "");
    for (char *tab = excerpt; (tab = strchr(tab, '\t'));) {
        *tab = ' ';
    }
}

gravel_error *gv_error_export(const gv_context *context, gv_status status, const char *query,
                              bool compiling) {
    if (status == GV_OK) {
        return NULL;
    }
    char message[MESSAGE_SIZE];
    gravel_error error = *gv_error_no_memory();
    error.message = message;
    if (status == GV_NO_MEMORY) {
        snprintf(
            message, sizeof message,
            "Out of memory, with a limit of %zu MiB. Raise memory_limit, free results that are no longer "
            "needed, or stream a large result",
            gv_memory_limit(context->memory) / GV_MIB);
        return gv_error_copy(&error);
    }
    const gv_error *cause = &context->error;
    error = (gravel_error){gv_error_kind_name(cause->kind), compiling ? "compile time" : RUNTIME,
                           cause->detail, cause->message};
    size_t length = query ? strlen(query) : 0;
    if (query && cause->position <= length) {
        char excerpt[EXCERPT_SIZE] = "";
        locate(&error, query, query + cause->position);
        if (!gv_text_is_secret(query, length)) {
            write_excerpt(excerpt, query, query + cause->position);
        }
        snprintf(message, sizeof message, "%s (line %u, column %u)%s", cause->message, error.line,
                 error.column, excerpt);
        error.message = message;
    }
    return gv_error_copy(&error);
}

gv_status gv_error_import(gv_context *context, gravel_error *error, gv_error_kind kind, const char *subject) {
    if (!error) {
        return GV_OK;
    }
    if (error == gv_error_no_memory()) {
        return GV_NO_MEMORY;
    }
    gv_error_set(context, GV_NO_POSITION, kind, error->detail, "%s: %s", subject, error->message);
    gravel_error_free(error);
    return GV_FAILED;
}
