/* Taking URLs apart and putting them together. Functions that return text give NULL when out of memory. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* A query parameter or a header. An array of them ends at the first without a name. */
typedef struct gv_pair {
    const char *name;
    const char *value;
} gv_pair;

/* Pointers into a URL. Each part ends where the next begins. */
typedef struct gv_url {
    const char *user; /* Just after "://"; empty, or ends with '@'. */
    const char *host; /* With its port. */
    const char *path;
    const char *query; /* From the '?' or the '#'. */
} gv_url;

gv_url gv_url_split(const char *url);
bool gv_url_has_scheme(const char *url, const char *scheme);
/* Whether the scheme, the host and the port are written the same. */
bool gv_url_same_origin(const char *first, const char *second);
/* Without the user, the password and the query, where secrets may be. */
char *gv_url_without_secrets(gv_arena *arena, const char *url);

/* Percent-encodes all but letters, digits, "-._~" and the characters of `kept`. */
char *gv_url_encode(gv_arena *arena, const char *text, const char *kept);
/* In place, with '+' for a space. */
void gv_url_decode(char *text);

/* Sorts by name, as signatures require, and returns how many there are. */
size_t gv_pairs_sort(gv_pair *pairs);
/* Sorts the parameters and writes them encoded, as "a=1&b=". */
char *gv_url_query(gv_arena *arena, gv_pair *parameters);

/* Frees the buffer and returns its text. */
char *gv_text_from_buffer(gv_arena *arena, gv_buffer *buffer);
