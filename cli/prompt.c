/* The interactive prompt, by libedit. A whole statement is one entry of the history, and one that may hold a
 * credential is never entered. */
#include <ctype.h>
#include <errno.h>
#include <histedit.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "completion.h"
#include "session.h"

enum {
    HISTORY_ENTRIES = 1000,
    ROWS_SHOWN = 100,
    LONGEST_WORD = 32,
};

static const char HELP[] =
    "End a statement with a semicolon. Tab completes, Ctrl-R searches, Ctrl-C cancels.\n"
    "  .format table|csv|json|jsonl   how to show rows\n"
    "  .rows N                        the most rows in a table; 0 for all\n"
    "  .tables                        the same as SHOW TABLES;\n"
    "  .draw FILE                     write a page that draws the last result\n"
    "  .draw_schema FILE              write a page that draws the tables\n"
    "  .quit                          the same as Ctrl-D\n";

typedef struct prompt {
    shell_session *session;
    shell_script script;
    History *history;
    char history_path[PATH_MAX]; /* Empty if none is kept. */
} prompt;

static prompt *prompt_of(EditLine *editor) {
    prompt *self;
    el_get(editor, EL_CLIENTDATA, &self);
    return self;
}

static const char *prompt_text(EditLine *editor) {
    const prompt *self = prompt_of(editor);
    return self->script.length > 0                                       ? "   ...> "
           : gravel_connection_in_transaction(self->session->connection) ? "gravel*> "
                                                                         : "gravel> ";
}

static bool continues_character(char byte) {
    return ((uint8_t)byte & 0xC0) == 0x80;
}

/* Replaces the prefix with what all the words start with, or lists them if that would add nothing. */
static unsigned char apply(EditLine *editor, const shell_completions *found) {
    char *first = found->words[0];
    const char *last = found->words[found->count - 1];
    size_t shared = 0;
    while (first[shared] && first[shared] == last[shared]) {
        shared++;
    }
    while (continues_character(first[shared])) {
        shared--;
    }
    if (found->count > 1 && shared <= found->prefix_length) {
        for (size_t i = 0; i < found->count; i++) {
            printf("%s%s%s", i == 0 ? "\n" : "", found->words[i], i + 1 == found->count ? "\n" : "  ");
        }
        return CC_REDISPLAY;
    }
    int characters = 0;
    for (size_t i = 0; i < found->prefix_length; i++) {
        characters += !continues_character(found->prefix[i]);
    }
    first[shared] = '\0';
    el_deletestr(editor, characters);
    el_insertstr(editor, first);
    return CC_REFRESH;
}

static unsigned char complete(EditLine *editor, int key) {
    (void)key;
    const LineInfo *line = el_line(editor);
    const char *start = line->cursor;
    while (start > line->buffer &&
           (isalnum((uint8_t)start[-1]) || start[-1] == '_' || (uint8_t)start[-1] >= 0x80)) {
        start--;
    }
    char before = start > line->buffer ? start[-1] : ' ';
    if (start == line->cursor && before != ':' && before != '.') {
        el_insertstr(editor, "  ");
        return CC_REFRESH;
    }
    shell_completions found = {start, (size_t)(line->cursor - start)};
    shell_complete(prompt_of(editor)->session->connection, before, &found);
    unsigned char outcome = found.count > 0 ? apply(editor, &found) : CC_ERROR;
    shell_completions_free(&found);
    return outcome;
}

static void remember(prompt *self, const char *text, size_t length) {
    while (length > 0 && isspace((uint8_t)text[length - 1])) {
        length--;
    }
    char *entry = gravel_statement_is_secret(text, length) ? NULL : strndup(text, length);
    HistEvent event;
    if (entry && history(self->history, &event, H_ENTER, entry) >= 0 && self->history_path[0]) {
        history(self->history, &event, H_SAVE, self->history_path);
    }
    free(entry);
}

static void draw_to(shell_session *session, bool of_schema, const char *rest_of_line) {
    const char *start = rest_of_line + strspn(rest_of_line, " \t");
    size_t length = strlen(start);
    while (length > 0 && isspace((uint8_t)start[length - 1])) {
        length--;
    }
    char *path = length > 0 ? strndup(start, length) : NULL;
    if (!path) {
        fputs("gravel: name a file to write, such as graph.html\n", stderr);
    } else if (shell_draw(session, of_schema, path)) {
        printf("Wrote %s\n", path);
    }
    free(path);
}

/* False if it ends the session. */
static bool run_command(shell_session *session, const char *line) {
    char name[LONGEST_WORD] = "";
    char argument[LONGEST_WORD] = "";
    sscanf(line, ".%31[a-z_] %31[a-z0-9]", name, argument);
    if (strcmp(name, "format") == 0 && shell_format_named(argument)) {
        session->format = shell_format_named(argument);
    } else if (strcmp(name, "rows") == 0 && isdigit((uint8_t)argument[0])) {
        session->row_limit = strtoull(argument, NULL, 10);
    } else if (strcmp(name, "tables") == 0) {
        shell_run_statement(session, "SHOW TABLES");
    } else if (strcmp(name, "draw") == 0 || strcmp(name, "draw_schema") == 0) {
        draw_to(session, strcmp(name, "draw") != 0, line + 1 + strlen(name));
    } else if (strcmp(name, "quit") == 0 || strcmp(name, "exit") == 0) {
        return false;
    } else {
        fputs(HELP, stdout);
    }
    return true;
}

static bool take_line(prompt *self, const char *line) {
    shell_script *script = &self->script;
    if (script->length == 0 && line[0] == '.') {
        remember(self, line, strlen(line));
        return run_command(self->session, line);
    }
    if (!shell_script_add(script, line)) {
        return false;
    }
    if (gravel_statement_length(script->text, script->length) > 0) {
        remember(self, script->text, script->length);
    }
    if (!shell_script_run(self->session, script, false) ||
        gravel_statement_is_empty(script->text, script->length)) {
        script->length = 0;
    }
    return true;
}

static void start_history(prompt *self) {
    const char *chosen = getenv("GRAVEL_HISTORY");
    const char *home = getenv("HOME");
    if (chosen || home) {
        snprintf(self->history_path, PATH_MAX, "%s%s", chosen ? chosen : home,
                 chosen ? "" : "/.gravel_history");
    }
    HistEvent event;
    history(self->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(self->history, &event, H_SETUNIQUE, 1);
    history(self->history, &event, H_LOAD, self->history_path);
}

static void read_lines(prompt *self, EditLine *editor) {
    el_set(editor, EL_CLIENTDATA, self);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_PROMPT, prompt_text);
    el_set(editor, EL_HIST, history, self->history);
    el_set(editor, EL_ADDFN, "complete", "Complete a word", complete);
    el_set(editor, EL_BIND, "^I", "complete", NULL);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_source(editor, NULL);
    for (bool more = true; more;) {
        int length;
        const char *line = el_gets(editor, &length);
        if (line) {
            more = take_line(self, line);
        } else {
            more = length < 0 && errno == EINTR;
            self->script.length = 0;
            putchar('\n');
        }
    }
}

bool shell_interact(shell_session *session) {
    prompt self = {.session = session, .history = history_init()};
    EditLine *editor = self.history ? el_init("gravel", stdin, stdout, stderr) : NULL;
    if (editor) {
        session->chatty = true;
        session->row_limit = ROWS_SHOWN;
        printf("Gravel %s. Type .help for help.\n", gravel_version());
        start_history(&self);
        read_lines(&self, editor);
        el_end(editor);
    } else {
        fputs("gravel: cannot start the line editor\n", stderr);
    }
    if (self.history) {
        history_end(self.history);
    }
    free(self.script.text);
    return editor != NULL;
}
