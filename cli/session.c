/* Running statements and scripts. Rows go to standard output and everything else to standard error. */
#include "session.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 1.0
#define LONG_STATEMENT 16384
#define CLEAR_LINE "\r\033[K"

static volatile sig_atomic_t interrupted;

static struct {
    double started;
    bool shown;
} progress_line;

int shell_refuse(const char *problem, const char *subject) {
    fprintf(stderr, "gravel: %s '%s'. See gravel --help\n", problem, subject);
    return SHELL_EXIT_USAGE;
}

int shell_read_database_option(gravel_database_options *options, int option, const char *argument) {
    if (option == 'T') {
        char *end;
        long threads = strtol(argument, &end, 10);
        options->threads = (unsigned)threads;
        return threads > 0 && threads < INT_MAX && !*end
                   ? SHELL_GO_ON
                   : shell_refuse("--threads is a count, not", argument);
    }
    if (option == 'M') {
        return gravel_parse_size(argument, &options->memory_limit)
                   ? SHELL_GO_ON
                   : shell_refuse("--memory-limit is a size such as 2GB, not", argument);
    }
    fputs("See gravel --help\n", stderr);
    return SHELL_EXIT_USAGE;
}

void shell_temporary_pattern(char pattern[PATH_MAX], const char *purpose) {
    snprintf(pattern, PATH_MAX, "%s/gravel-%s-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir,
             purpose);
}

bool shell_succeeded(gravel_error *error) {
    if (error) {
        fprintf(stderr, "%s: %s\n", error->kind, error->message);
        gravel_error_free(error);
    }
    return error == NULL;
}

const char *shell_format_named(const char *name) {
    static const char *const formats[] = {"table", "csv", "json", "jsonl", NULL};
    const char *const *format = formats;
    while (*format && strcmp(*format, name) != 0) {
        format++;
    }
    return *format;
}

static void note_interrupt(int signal_number) {
    (void)signal_number;
    interrupted = true;
}

gravel_error *shell_session_open(shell_session *session, const char *path,
                                 const gravel_database_options *options, shell_extender extend) {
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt}, NULL);
    gravel_error *error = gravel_database_open(path, options, &session->database);
    error = error || !extend ? error : extend(session->database);
    return error ? error : gravel_connection_open(session->database, &session->connection);
}

void shell_session_close(shell_session *session) {
    gravel_result_free(session->last_result);
    gravel_connection_free(session->connection);
    gravel_database_free(session->database);
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool watch(void *state, const gravel_progress *progress) {
    (void)state;
    double seconds = now() - progress_line.started;
    double rows = (double)progress->rows;
    double total = (double)progress->total_rows;
    if (seconds >= QUIET_SECONDS && isatty(STDERR_FILENO)) {
        progress_line.shown = true;
        fprintf(stderr, CLEAR_LINE "%.0f rows, %.0f a second, %.0f s", rows, rows / seconds, seconds);
        if (rows > 0 && rows < total) {
            fprintf(stderr, "; %.0f%%, about %.0f s left", 100 * rows / total,
                    seconds * (total - rows) / rows);
        }
    }
    return interrupted;
}

gravel_execute_options shell_watch_start(void) {
    interrupted = false;
    progress_line.started = now();
    progress_line.shown = false;
    return (gravel_execute_options){.watch = watch};
}

double shell_watch_end(void) {
    if (progress_line.shown) {
        fputs(CLEAR_LINE, stderr);
    }
    return now() - progress_line.started;
}

static void print_summary(const gravel_result *result, double seconds) {
    uint64_t count = gravel_result_row_count(result);
    if (gravel_result_column_count(result) > 0) {
        printf("%" PRIu64 " row%s, ", count, count == 1 ? "" : "s");
    }
    const char *name;
    for (size_t i = 0; (name = gravel_result_counter(result, i, &count)); i++) {
        if (count > 0) {
            printf("%s: %" PRIu64 ", ", name, count);
        }
    }
    printf("%.1f ms\n", seconds * 1e3);
}

static bool print_result(const shell_session *session, gravel_result *result, double seconds) {
    const char *warning;
    for (size_t i = 0; (warning = gravel_result_warning(result, i)); i++) {
        fprintf(stderr, "Warning: %s\n", warning);
    }
    bool printed = session->hides_rows || gravel_result_column_count(result) == 0 ||
                   (strcmp(session->format, "table") == 0
                        ? shell_print_table(session, result)
                        : shell_succeeded(gravel_result_write(result, session->format, stdout)));
    if (printed && session->chatty) {
        print_summary(result, seconds);
    }
    if (printed && (fflush(stdout) != 0 || ferror(stdout))) {
        perror("gravel: cannot write the output");
        return false;
    }
    return printed;
}

bool shell_run_statement(shell_session *session, const char *statement) {
    gravel_result_free(session->last_result);
    session->last_result = NULL;
    gravel_execute_options options = shell_watch_start();
    gravel_result *result = NULL;
    gravel_error *error = gravel_execute(session->connection, statement, &options, &result);
    double seconds = shell_watch_end();
    bool succeeded = shell_succeeded(error) && print_result(session, result, seconds);
    if (succeeded && gravel_result_column_count(result) > 0) {
        session->last_result = result;
    } else {
        gravel_result_free(result);
    }
    return succeeded;
}

bool shell_script_add(shell_script *script, const char *text) {
    size_t length = strlen(text);
    if (script->length + length >= script->capacity) {
        size_t capacity = 2 * (script->length + length) + 1;
        char *grown = realloc(script->text, capacity);
        if (!grown) {
            perror("gravel");
            return false;
        }
        script->text = grown;
        script->capacity = capacity;
    }
    memcpy(script->text + script->length, text, length + 1);
    script->length += length;
    return true;
}

static size_t count_lines(const char *text, size_t length) {
    size_t lines = 0;
    for (size_t i = 0; i < length; i++) {
        lines += text[i] == '\n';
    }
    return lines;
}

static bool run_part(shell_session *session, shell_script *script, char *text, size_t length) {
    size_t blank = strspn(text, " \t\r\n");
    size_t line = script->lines_done + count_lines(text, blank) + 1;
    script->lines_done += count_lines(text, length);
    if (gravel_statement_is_empty(text, length)) {
        return true;
    }
    char following = text[length];
    text[length] = '\0';
    bool succeeded = shell_run_statement(session, text + blank);
    text[length] = following;
    if (!succeeded && script->origin) {
        fprintf(stderr, "Stopped at the statement on line %zu of %s\n", line, script->origin);
    }
    return succeeded;
}

bool shell_script_run(shell_session *session, shell_script *script, bool to_the_end) {
    size_t done = 0;
    bool succeeded = true;
    while (succeeded && done < script->length) {
        size_t left = script->length - done;
        size_t length = gravel_statement_length(script->text + done, left);
        if (length == 0 && !to_the_end) {
            break;
        }
        length = length > 0 ? length : left;
        succeeded = run_part(session, script, script->text + done, length);
        done += length;
    }
    if (done > 0) {
        script->length -= done;
        memmove(script->text, script->text + done, script->length + 1);
    }
    return succeeded;
}

/* Looking for a statement's end reads all of it. A long one, whose strings may hold semicolons on every line,
 * is looked at only where a line ends in one. */
static bool may_end_statement(const shell_script *script, const char *line) {
    const char *last = strrchr(line, ';');
    return last && (script->length < LONG_STATEMENT || last[1 + strspn(last + 1, " \t\r\n")] == '\0');
}

bool shell_run_file(shell_session *session, FILE *file, const char *origin) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    shell_script script = {origin};
    char *line = NULL;
    size_t capacity = 0;
    bool succeeded = true;
    for (ssize_t length; succeeded && (length = getline(&line, &capacity, file)) >= 0;) {
        if (strlen(line) != (size_t)length) {
            fprintf(stderr, "gravel: %s holds a NUL byte, so it is not UTF-8 text\n", origin);
            succeeded = false;
            break;
        }
        bool marked = !script.text && strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0;
        succeeded = shell_script_add(&script, line + (marked ? strlen(byte_order_mark) : 0)) &&
                    (!may_end_statement(&script, line) || shell_script_run(session, &script, false));
    }
    if (succeeded && ferror(file)) {
        fprintf(stderr, "gravel: cannot read %s: %s\n", origin, strerror(errno));
        succeeded = false;
    }
    succeeded = succeeded && shell_script_run(session, &script, true);
    free(script.text);
    free(line);
    return succeeded;
}
