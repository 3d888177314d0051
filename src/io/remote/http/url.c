/* The encoding is the canonical one of AWS signatures, so that what is sent is what was signed. */
#include "io/remote/http/url.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define MARK "://"
#define UNRESERVED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"

gv_url gv_url_split(const char *url) {
    const char *mark = strstr(url, MARK);
    gv_url parts = {.user = mark ? mark + strlen(MARK) : url};
    parts.path = parts.user + strcspn(parts.user, "/?#");
    parts.query = parts.path + strcspn(parts.path, "?#");
    const char *at = memrchr(parts.user, '@', (size_t)(parts.path - parts.user));
    parts.host = at ? at + 1 : parts.user;
    return parts;
}

bool gv_url_has_scheme(const char *url, const char *scheme) {
    size_t length = strlen(scheme);
    return strncasecmp(url, scheme, length) == 0 && strncmp(url + length, MARK, strlen(MARK)) == 0;
}

static bool same_span(const char *first, const char *first_end, const char *second, const char *second_end) {
    return first_end - first == second_end - second &&
           strncasecmp(first, second, (size_t)(first_end - first)) == 0;
}

bool gv_url_same_origin(const char *first, const char *second) {
    gv_url one = gv_url_split(first);
    gv_url other = gv_url_split(second);
    return same_span(first, one.user, second, other.user) &&
           same_span(one.host, one.path, other.host, other.path);
}

char *gv_url_without_secrets(gv_arena *arena, const char *url) {
    gv_url parts = gv_url_split(url);
    return gv_arena_printf(arena, "%.*s%.*s", (int)(parts.user - url), url, (int)(parts.query - parts.host),
                           parts.host);
}

char *gv_url_encode(gv_arena *arena, const char *text, const char *kept) {
    static const char digits[] = "0123456789ABCDEF";
    char *encoded = gv_arena_allocate(arena, strlen("%XX") * strlen(text) + 1);
    if (!encoded) {
        return NULL;
    }
    char *end = encoded;
    for (; *text; text++) {
        if (strchr(UNRESERVED, *text) || strchr(kept, *text)) {
            *end++ = *text;
        } else {
            *end++ = '%';
            *end++ = digits[(uint8_t)*text / 16];
            *end++ = digits[(uint8_t)*text % 16];
        }
    }
    *end = '\0';
    return encoded;
}

void gv_url_decode(char *text) {
    char *end = text;
    for (; *text; text++) {
        if (*text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2])) {
            *end++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else {
            *end++ = *text == '+' ? ' ' : *text;
        }
    }
    *end = '\0';
}

static int compare_names(const void *first, const void *second) {
    return strcmp(((const gv_pair *)first)->name, ((const gv_pair *)second)->name);
}

size_t gv_pairs_sort(gv_pair *pairs) {
    size_t count = 0;
    while (pairs[count].name) {
        count++;
    }
    qsort(pairs, count, sizeof *pairs, compare_names);
    return count;
}

char *gv_url_query(gv_arena *arena, gv_pair *parameters) {
    char *query = gv_arena_text(arena, "", 0);
    size_t count = gv_pairs_sort(parameters);
    for (size_t i = 0; query && i < count; i++) {
        const char *value = gv_url_encode(arena, parameters[i].value, "");
        query = value
                    ? gv_arena_printf(arena, "%s%s%s=%s", query, i > 0 ? "&" : "", parameters[i].name, value)
                    : NULL;
    }
    return query;
}

char *gv_text_from_buffer(gv_arena *arena, gv_buffer *buffer) {
    const char *contents = gv_buffer_text(buffer);
    char *text = buffer->failed ? NULL : gv_arena_text(arena, contents, buffer->size);
    gv_buffer_free(buffer);
    return text;
}
