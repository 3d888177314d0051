/* A conversion is an EXPORT DATABASE. A database is opened and an archive is mounted; anything else is first
 * loaded into a temporary database, on disk so that it may be larger than memory. */
#include "convert.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    OPEN_FOLDER_LIMIT = 16,
    MAPPED_SHARE = 4, /* Of the memory limit, left for mapped files, which the engine does not count. */
};

static const char USAGE[] =
    "Usage: gravel convert SOURCE TARGET --to FORMAT [OPTIONS]\n"
    "\n"
    "SOURCE is an archive, a database, a file of edges, a folder of tables, a DuckDB file or an SQL dump.\n"
    "TARGET is a folder, or a file that ends in .zip, .tar or .tar.gz.\n"
    "\n"
    "      --to FORMAT          parquet, graphar, icebug or graph-std\n"
    "      --shard-size SIZE    such as 1GB\n"
    "      --overwrite          replace all that is in TARGET\n"
    "      --with OPTIONS       more options of EXPORT DATABASE, such as \"file_type='csv'\"\n"
    "      --read-with OPTIONS  options for reading SOURCE, such as \"header=false\"\n"
    "      --nodes FILE         the nodes of a file of edges, with the key first\n"
    "      --ends TYPE=FROM,TO  the tables that a table of edges joins; may be repeated\n"
    "      --threads COUNT\n"
    "      --memory-limit SIZE\n";

typedef struct request {
    shell_conversion conversion;
    const char *target;
    const char *format;
    uint64_t shard_size;
    bool overwrites;
    const char *with;
    const char **ends;
    gravel_database_options options;
    shell_extender extend;
    char temporary[PATH_MAX]; /* Empty if there is none. */
} request;

static char *format_text(const char *format, va_list arguments) {
    char *text;
    return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

gravel_error *shell_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = format_text(format, arguments);
    va_end(arguments);
    gravel_error *error = gravel_error_create(message ? message : strerror(ENOMEM));
    free(message);
    if (strcmp(error->kind, "CallbackError") == 0) {
        error->kind = "gravel";
    }
    return error;
}

gravel_error *shell_execute_on(shell_session *session, const char *location, gravel_result **result,
                               const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *statement = format_text(format, arguments);
    va_end(arguments);
    if (!statement) {
        return gravel_error_create(strerror(ENOMEM));
    }
    gravel_parameter parameter = {"location", gravel_string(location, strlen(location))};
    gravel_execute_options options = shell_watch_start();
    gravel_result *own = NULL;
    options.parameters = &parameter;
    options.parameter_count = 1;
    gravel_error *error = gravel_execute(session->connection, statement, &options, result ? result : &own);
    shell_watch_end();
    for (size_t i = 0; own && gravel_result_warning(own, i); i++) {
        fprintf(stderr, "Warning: %s\n", gravel_result_warning(own, i));
    }
    gravel_result_free(own);
    free(statement);
    return error;
}

static bool is_format(const char *name) {
    return strcmp(name, "parquet") == 0 || strcmp(name, "graphar") == 0 || strcmp(name, "icebug") == 0 ||
           strcmp(name, "graph-std") == 0;
}

static int read_option(request *self, int option, const char *argument) {
    switch (option) {
    case 't':
        self->format = argument;
        return is_format(argument)
                   ? SHELL_GO_ON
                   : shell_refuse("--to is parquet, graphar, icebug or graph-std, not", argument);
    case 's':
        return gravel_parse_size(argument, &self->shard_size) && self->shard_size > 0
                   ? SHELL_GO_ON
                   : shell_refuse("--shard-size is a size such as 1GB, not", argument);
    case 'o':
        self->overwrites = true;
        return SHELL_GO_ON;
    case 'w':
        self->with = argument;
        return SHELL_GO_ON;
    case 'r':
        self->conversion.read_with = argument;
        return SHELL_GO_ON;
    case 'n':
        self->conversion.nodes = argument;
        return SHELL_GO_ON;
    case 'e':
        *self->ends++ = argument;
        return strchr(argument, '=') && strchr(strchr(argument, '='), ',')
                   ? SHELL_GO_ON
                   : shell_refuse("--ends is TYPE=FROM,TO, not", argument);
    case 'h':
        fputs(USAGE, stdout);
        return EXIT_SUCCESS;
    default:
        return shell_read_database_option(&self->options, option, argument);
    }
}

static int read_arguments(request *self, int count, char **arguments) {
    static const struct option options[] = {
        {"to", required_argument, NULL, 't'},
        {"shard-size", required_argument, NULL, 's'},
        {"overwrite", no_argument, NULL, 'o'},
        {"with", required_argument, NULL, 'w'},
        {"read-with", required_argument, NULL, 'r'},
        {"nodes", required_argument, NULL, 'n'},
        {"ends", required_argument, NULL, 'e'},
        {"threads", required_argument, NULL, 'T'},
        {"memory-limit", required_argument, NULL, 'M'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    int status = SHELL_GO_ON;
    optind = 0;
    for (int option;
         status == SHELL_GO_ON && (option = getopt_long(count, arguments, "h", options, NULL)) >= 0;) {
        status = read_option(self, option, optarg);
    }
    if (status == SHELL_GO_ON && (count - optind != 2 || !self->format)) {
        fputs(USAGE, stderr);
        return SHELL_EXIT_USAGE;
    }
    if (status == SHELL_GO_ON) {
        self->conversion.source = arguments[optind];
        self->target = arguments[optind + 1];
    }
    return status;
}

static bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    return length > strlen(suffix) && strcasecmp(text + length - strlen(suffix), suffix) == 0;
}

static bool holds(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX && access(path, F_OK) == 0;
}

/* The export would refuse it too, but only after the load. */
static gravel_error *check_target(const request *self) {
    const int dots = 2;
    int entries = 0;
    DIR *folder = self->overwrites || strcasestr(self->with, "overwrite") ? NULL : opendir(self->target);
    while (folder && entries <= dots && readdir(folder)) {
        entries++;
    }
    if (folder) {
        closedir(folder);
    }
    return entries > dots ? shell_error("The folder '%s' is not empty. Choose another, or add --overwrite to "
                                        "replace all that is in it",
                                        self->target)
                          : NULL;
}

static gravel_error *open_temporary(request *self) {
    char pattern[PATH_MAX];
    shell_temporary_pattern(pattern, "convert");
    if (!mkdtemp(pattern)) {
        return shell_error("Cannot make the folder %s: %s", pattern, strerror(errno));
    }
    memcpy(self->temporary, pattern, sizeof pattern);
    return shell_session_open(&self->conversion.session, pattern, &self->options, self->extend);
}

/* This gives back the memory of the load before the export takes its own. */
static gravel_error *reopen_temporary(request *self) {
    shell_session *session = &self->conversion.session;
    shell_session_close(session);
    *session = (shell_session){0};
    return shell_session_open(session, self->temporary, &self->options, self->extend);
}

static gravel_error *take_archive(request *self, const char *verb) {
    shell_conversion *conversion = &self->conversion;
    bool has_options = *conversion->read_with;
    return shell_execute_on(&conversion->session, conversion->source, NULL, "%s $location %s%s%s", verb,
                            has_options ? "(" : "", conversion->read_with, has_options ? ")" : "");
}

/* Options for a table's file are unknown to a mount, which checks them before it looks for an archive. */
static bool rules_out_archive(const gravel_error *error) {
    return error &&
           (strcmp(error->detail, "NotAnArchive") == 0 || strcmp(error->detail, "UnknownOption") == 0);
}

static gravel_error *take_tables(request *self) {
    const char *source = self->conversion.source;
    if (access(source, R_OK) == 0 && (ends_with(source, ".duckdb") || ends_with(source, ".sql"))) {
        return shell_error(
            "DuckDB files and SQL dumps are read by the `gravel` command of the Python package, with its "
            "extra `duckdb`. Install that, and run python -m gravel convert");
    }
    gravel_error *error = shell_load_tables(&self->conversion);
    return error ? error : reopen_temporary(self);
}

/* Only an import brings along the indexes and the defaults, which only the format parquet can keep. Whether a
 * URL is an archive is found by trying. */
static gravel_error *open_source(request *self) {
    shell_conversion *conversion = &self->conversion;
    const char *source = conversion->source;
    bool wants_tables = conversion->nodes || *conversion->ends;
    if (holds(source, "manifest") && !wants_tables) {
        self->options.read_only = true;
        return shell_session_open(&conversion->session, source, &self->options, self->extend);
    }
    bool is_packed = ends_with(source, ".zip") || ends_with(source, ".tar.gz") || ends_with(source, ".tgz");
    bool is_bundle = is_packed || ends_with(source, ".tar");
    bool is_in_doubt = !is_bundle && strstr(source, "://");
    bool is_archive = is_bundle || (!is_in_doubt && gravel_is_archive(source));
    if (wants_tables && (is_archive || holds(source, "manifest"))) {
        return shell_error("--nodes and --ends are for tables, and the source is a whole graph");
    }
    gravel_error *error = open_temporary(self);
    if (!error && (is_archive || (is_in_doubt && !wants_tables))) {
        error = take_archive(self,
                             is_packed || strcmp(self->format, "parquet") == 0 ? "IMPORT DATABASE" : "MOUNT");
        if (is_archive || !rules_out_archive(error)) {
            return error;
        }
        gravel_error_free(error);
        error = NULL;
    }
    return error ? error : take_tables(self);
}

static gravel_error *convert(request *self) {
    char sharding[sizeof ", shard_size=18446744073709551615"] = "";
    if (self->shard_size > 0) {
        snprintf(sharding, sizeof sharding, ", shard_size=%llu", (unsigned long long)self->shard_size);
    }
    self->options.memory_limit -= self->options.memory_limit / MAPPED_SHARE;
    gravel_error *error = check_target(self);
    error = error ? error : open_source(self);
    return error ? error
                 : shell_execute_on(&self->conversion.session, self->target, NULL,
                                    "EXPORT DATABASE $location (format='%s'%s%s%s%s)", self->format, sharding,
                                    self->overwrites ? ", overwrite=true" : "", *self->with ? ", " : "",
                                    self->with);
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *walk) {
    (void)found, (void)kind, (void)walk;
    return remove(path);
}

int shell_convert(int count, char **arguments, shell_extender extend) {
    const char **ends = calloc((size_t)count + 1, sizeof *ends);
    request self = {{.read_with = "", .ends = ends}, .with = "", .ends = ends, .extend = extend};
    if (!ends) {
        perror("gravel");
        return EXIT_FAILURE;
    }
    int status = read_arguments(&self, count, arguments);
    if (status == SHELL_GO_ON) {
        status = shell_succeeded(convert(&self)) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    shell_session_close(&self.conversion.session);
    if (self.temporary[0]) {
        nftw(self.temporary, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS);
    }
    free(ends);
    fflush(stdout);
    return status;
}
