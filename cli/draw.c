/* Writing a picture of a result or of the schema. */
#include <errno.h>
#include <string.h>

#include "session.h"

static bool write_page(const char *page, const char *path) {
    FILE *file = path ? fopen(path, "we") : stdout;
    bool written = file && fputs(page, file) >= 0;
    if (file && (path ? fclose(file) : fflush(file)) != 0) {
        written = false;
    }
    if (!written) {
        fprintf(stderr, "gravel: cannot write %s: %s\n", path ? path : "the output", strerror(errno));
    }
    return written;
}

bool shell_draw(shell_session *session, bool of_schema, const char *path) {
    if (!of_schema && !session->last_result) {
        fputs("gravel: there is nothing to draw, because the last statement gave no result\n", stderr);
        return false;
    }
    gravel_arena *arena = gravel_arena_create(session->database);
    if (!arena) {
        fputs("gravel: out of memory\n", stderr);
        return false;
    }
    const char *page;
    gravel_error *error = of_schema
                              ? gravel_connection_draw_schema(session->connection, arena, &page)
                              : gravel_result_draw(session->last_result, GRAVEL_DRAWING_LIMIT, arena, &page);
    bool succeeded = shell_succeeded(error) && write_page(page, path);
    gravel_arena_free(arena);
    return succeeded;
}
