/* The command line: reading it, opening the database and doing what it asks. */
#include "shell.h"

#include <errno.h>
#include <getopt.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "convert.h"

static const char USAGE[] =
    "Usage: gravel [OPTIONS] [DATABASE]   a shell on a database's folder, or in memory\n"
    "       gravel [OPTIONS] ARCHIVE      the same on a graph archive, where it lies\n"
    "       gravel check DATABASE         verify every checksum and invariant; or an ARCHIVE's\n"
    "       gravel convert --help         between archives, and from tables\n"
    "       gravel import --help          relational tables to a graph, in the Python package\n"
    "       gravel draw [DATABASE]        print a page that draws the last result of -c or -f, or the "
    "tables\n"
    "       gravel demo [NEW_FOLDER]      make sample files, then load, query and export them\n"
    "\n"
    "  -c, --command QUERY      run these statements and exit; may be repeated\n"
    "  -f, --file FILE          run this file's statements and exit; may be repeated\n"
    "      --format FORMAT      table (the default), csv, json or jsonl\n"
    "  -r, --read-only          share the database with a process that writes to it\n"
    "      --threads COUNT      by default, one for each processor\n"
    "      --memory-limit SIZE  such as 2GB; by default, 80% of the machine's\n"
    "  -h, --help\n"
    "      --version\n"
    "\n"
    "Statements on standard input are run too. The exit status is 0, 1 for a failure, or 2 for wrong "
    "usage.\n";

/* A -c or a -f. */
typedef struct input {
    bool is_file;
    const char *argument;
} input;

typedef struct invocation {
    const char *path;
    gravel_database_options options;
    input *inputs;
    size_t input_count;
    shell_extender extend;
    shell_session session;
} invocation;

static int read_option(invocation *self, int option, const char *argument) {

    switch (option) {
    case 'c':
    case 'f':
        self->inputs[self->input_count++] = (input){option == 'f', argument};
        return SHELL_GO_ON;
    case 'F':
        self->session.format = shell_format_named(argument);
        return self->session.format ? SHELL_GO_ON
                                    : shell_refuse("--format is table, csv, json or jsonl, not", argument);
    case 'r':
        self->options.read_only = true;
        return SHELL_GO_ON;
    case 'h':
        fputs(USAGE, stdout);
        return EXIT_SUCCESS;
    case 'V':
        printf("gravel %s\n", gravel_version());
        return EXIT_SUCCESS;
    default:
        return shell_read_database_option(&self->options, option, argument);
    }
}

static int read_options(invocation *self, int count, char **arguments) {
    static const struct option options[] = {
        {"command", required_argument, NULL, 'c'},
        {"file", required_argument, NULL, 'f'},
        {"format", required_argument, NULL, 'F'},
        {"read-only", no_argument, NULL, 'r'},
        {"threads", required_argument, NULL, 'T'},
        {"memory-limit", required_argument, NULL, 'M'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    int status = SHELL_GO_ON;
    optind = 0;
    for (int option;
         status == SHELL_GO_ON && (option = getopt_long(count, arguments, "c:f:rh", options, NULL)) >= 0;) {
        status = read_option(self, option, optarg);
    }
    return status;
}

static bool open_session(invocation *self) {

    self->options.read_only = self->options.read_only || (self->path && gravel_is_archive(self->path));
    return shell_succeeded(shell_session_open(&self->session, self->path, &self->options, self->extend));
}

static bool run_input(shell_session *session, const input *given) {
    if (!given->is_file) {
        shell_script script = {0};
        bool succeeded =
            shell_script_add(&script, given->argument) && shell_script_run(session, &script, true);
        free(script.text);
        return succeeded;
    }
    if (strcmp(given->argument, "-") == 0) {
        return shell_run_file(session, stdin, "standard input");
    }
    FILE *file = fopen(given->argument, "re");
    if (!file) {
        fprintf(stderr, "gravel: cannot open %s: %s\n", given->argument, strerror(errno));
        return false;
    }
    bool succeeded = shell_run_file(session, file, given->argument);
    fclose(file);
    return succeeded;
}

static bool run_statements(invocation *self) {
    if (self->input_count == 0 && !isatty(STDIN_FILENO)) {
        self->inputs[self->input_count++] = (input){true, "-"};
    }
    bool succeeded = open_session(self) && (self->input_count > 0 || shell_interact(&self->session));
    for (size_t i = 0; succeeded && i < self->input_count; i++) {
        succeeded = run_input(&self->session, &self->inputs[i]);
    }
    if (succeeded && gravel_connection_in_transaction(self->session.connection)) {
        fputs("gravel: a transaction was left open, and has been rolled back. End it with COMMIT\n", stderr);
        return false;
    }
    return succeeded;
}

static bool check(invocation *self) {
    self->options.read_only = true;
    if (!open_session(self)) {
        return false;
    }
    gravel_execute_options options = shell_watch_start();
    gravel_error *error = gravel_check(self->session.connection, &options);
    shell_watch_end();
    return shell_succeeded(error) && printf("%s is sound\n", self->path) > 0;
}

static bool draw(invocation *self) {
    bool of_schema = self->input_count == 0;
    self->options.read_only = self->path != NULL;
    self->session.hides_rows = true;
    return (of_schema ? open_session(self) : run_statements(self)) &&
           shell_draw(&self->session, of_schema, NULL);
}

static bool demo(invocation *self) {
    char temporary[PATH_MAX];
    shell_temporary_pattern(temporary, "demo");
    const char *folder = self->path ? self->path : temporary;
    bool made = self->path ? mkdir(folder, ACCESSPERMS) == 0 : mkdtemp(temporary) != NULL;
    if (!made || chdir(folder) != 0) {
        fprintf(stderr, "gravel: cannot make the new folder %s: %s\n", folder, strerror(errno));
        return false;
    }
    self->path = "graph";
    return open_session(self) && shell_demo(&self->session) &&
           printf("\nThe files are in %s. To go on: gravel %s/graph\n", folder, folder) > 0;
}

static int dispatch(invocation *self, int count, char **words) {
    bool checks = count > 0 && strcmp(words[0], "check") == 0;
    bool demonstrates = count > 0 && strcmp(words[0], "demo") == 0;
    if (count > 0 && (strcmp(words[0], "import") == 0 || strcmp(words[0], "convert") == 0)) {
        return shell_refuse("options go after", words[0]);
    }
    bool draws = count > 0 && strcmp(words[0], "draw") == 0;
    int first = draws || checks || demonstrates;
    if (count > first + 1) {
        return shell_refuse("expected one folder, and a query after -c, but also got", words[first + 1]);
    }
    self->path = count > first ? words[first] : NULL;
    if (checks && !self->path) {
        return shell_refuse("a database's folder or an archive must follow", words[0]);
    }
    if (draws) {
        return draw(self) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (first > 0 && self->input_count > 0) {
        return shell_refuse("-c and -f do not go with", words[0]);
    }
    bool succeeded = checks ? check(self) : demonstrates ? demo(self) : run_statements(self);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int shell_main(int count, char **arguments, shell_extender extend) {
    /* The database's text is UTF-8, whatever the environment says. */
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0) {
        setlocale(LC_CTYPE, "C.UTF-8");
    }
    if (count > 1 && strcmp(arguments[1], "import") == 0) {
        fputs("gravel: import is in the `gravel` command of the Python package, with its extra `importer`. "
              "Install that, and run python -m gravel import --help\n",
              stderr);
        return SHELL_EXIT_USAGE;
    }
    if (count > 1 && strcmp(arguments[1], "convert") == 0) {
        return shell_convert(count - 1, arguments + 1, extend);
    }
    invocation self = {
        .inputs = calloc((size_t)count + 1, sizeof(input)), .extend = extend, .session.format = "table"};
    if (!self.inputs) {
        perror("gravel");
        return EXIT_FAILURE;
    }
    int status = read_options(&self, count, arguments);
    if (status == SHELL_GO_ON) {
        status = dispatch(&self, count - optind, arguments + optind);
    }
    shell_session_close(&self.session);
    free(self.inputs);
    fflush(stdout);
    return status;
}
