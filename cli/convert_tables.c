/* Tables as a source of a conversion. A file's name says whether it holds nodes or edges, and names its
 * table; a table of nodes has its key first, and one of edges has the keys of its ends. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "convert.h"

enum {
    NAME_SIZE = NAME_MAX + sizeof "_rel"
};

typedef struct table {
    char path[PATH_MAX];
    char name[NAME_SIZE];
    bool of_edges;
} table;

typedef struct loader {
    shell_conversion *conversion;
    const char *comma; /* Between other options and those for reading. */
    table *tables;     /* Those of nodes come first. */
    size_t count;
    size_t node_count;
} loader;

static void put_name(FILE *text, const char *name, size_t length) {
    fputc('`', text);
    for (size_t i = 0; i < length; i++) {
        fprintf(text, name[i] == '`' ? "`%c" : "%c", name[i]);
    }
    fputc('`', text);
}

static void put_string(FILE *text, const char *string) {
    fputc('\'', text);
    for (; *string; string++) {
        fprintf(text, *string == '\'' || *string == '\\' ? "\\%c" : "%c", *string);
    }
    fputc('\'', text);
}

/* A statement being put together. */
typedef struct statement {
    FILE *text;
    char *bytes;
    size_t size;
} statement;

static gravel_error *begin_copy(statement *self, const char *name) {
    self->text = open_memstream(&self->bytes, &self->size);
    if (!self->text) {
        return gravel_error_create(strerror(errno));
    }
    fputs("COPY ", self->text);
    put_name(self->text, name, strlen(name));
    fputs(" FROM ", self->text);
    return NULL;
}

static gravel_error *run(const loader *self, statement *built, const char *location) {
    gravel_error *error = fclose(built->text) != 0 ? gravel_error_create(strerror(errno))
                                                   : shell_execute_on(&self->conversion->session, location,
                                                                      NULL, "%s", built->bytes);
    free(built->bytes);
    return error;
}

static void put_source(const loader *self, FILE *text, const char *before) {
    fprintf(text, *self->comma ? "%s$location (%s) " : "%s$location %s", before, self->conversion->read_with);
}

/* The first rows of a table of edges, and which of its columns are the ends. */
typedef struct edge_file {
    const char *path;
    gravel_result *sample;
    size_t ends[2];
    bool as_text; /* The two columns differ in kind, so a key might be 7 in one and '7' in the other. */
} edge_file;

static size_t find_column(const gravel_result *result, const char *const *names) {
    for (; *names; names++) {
        for (size_t i = 0; i < gravel_result_column_count(result); i++) {
            if (strcasecmp(gravel_result_column_name(result, i), *names) == 0) {
                return i;
            }
        }
    }
    return SIZE_MAX;
}

static gravel_error *inspect_edges(const loader *self, edge_file *file) {
    static const char *const sources[] = {"source", "src", "from", NULL};
    static const char *const targets[] = {"target", "destination", "dest", "dst", "to", NULL};
    const char *options = self->conversion->read_with;
    gravel_error *error = shell_execute_on(&self->conversion->session, file->path, &file->sample,
                                           "LOAD FROM $location %s%s%s RETURN * LIMIT 1", *options ? "(" : "",
                                           options, *options ? ")" : "");
    if (error || gravel_result_column_count(file->sample) < 2) {
        return error ? error : shell_error("A table of edges needs two columns, for the keys of their ends");
    }
    size_t source = find_column(file->sample, sources);
    size_t target = find_column(file->sample, targets);
    bool are_named = source != SIZE_MAX && target != SIZE_MAX;
    file->ends[0] = are_named ? source : 0;
    file->ends[1] = are_named ? target : 1;
    if (gravel_result_row_count(file->sample) > 0) {
        gravel_value keys[] = {gravel_result_value(file->sample, 0, file->ends[0]),
                               gravel_result_value(file->sample, 0, file->ends[1])};
        file->as_text =
            (gravel_value_kind(&keys[0]) == GRAVEL_STRING) != (gravel_value_kind(&keys[1]) == GRAVEL_STRING);
    }
    return NULL;
}

static void put_column(FILE *text, const edge_file *file, size_t column) {
    const char *name = gravel_result_column_name(file->sample, column);
    put_name(text, name, strlen(name));
}

/* They are numbered in the order of their keys, which makes both the files and a look-up by key small. */
static gravel_error *load_nodes_of_edges(const loader *self, const edge_file *file, const char *name) {
    statement copy;
    gravel_error *error = begin_copy(&copy, name);
    if (error) {
        return error;
    }
    for (int end = 0; end < 2; end++) {
        put_source(self, copy.text, end == 0 ? "(CALL { LOAD FROM " : " UNION LOAD FROM ");
        fputs(file->as_text ? "RETURN DISTINCT toString(" : "RETURN DISTINCT (", copy.text);
        put_column(copy.text, file, file->ends[end]);
        fputs(") AS id", copy.text);
    }
    fputs(" } RETURN id ORDER BY id)", copy.text);
    return run(self, &copy, file->path);
}

static void put_reordered(const loader *self, FILE *text, const edge_file *file) {
    put_source(self, text, "(LOAD FROM ");
    for (int end = 0; end < 2; end++) {
        fputs(end == 0 ? "RETURN " : ", ", text);
        put_column(text, file, file->ends[end]);
    }
    for (size_t i = 0; i < gravel_result_column_count(file->sample); i++) {
        if (i != file->ends[0] && i != file->ends[1]) {
            fputs(", ", text);
            put_column(text, file, i);
        }
    }
    fputs(") (", text);
}

static gravel_error *copy_edges(const loader *self, const edge_file *file, const char *type,
                                const char *const ends[2]) {
    statement copy;
    gravel_error *error = begin_copy(&copy, type);
    if (error) {
        return error;
    }
    if (file->ends[0] == 0 && file->ends[1] == 1) {
        fprintf(copy.text, "$location (%s%s", self->conversion->read_with, self->comma);
    } else {
        put_reordered(self, copy.text, file);
    }
    fputs("from=", copy.text);
    put_string(copy.text, ends[0]);
    fputs(", to=", copy.text);
    put_string(copy.text, ends[1]);
    fputc(')', copy.text);
    return run(self, &copy, file->path);
}

static bool starts_with(const char *text, const char *start, char next) {
    return strncmp(text, start, strlen(start)) == 0 && text[strlen(start)] == next;
}

/* Leaves NULL those that neither an option nor there being only one table of nodes decides. */
static void find_ends(const loader *self, const char *type, const char *ends[2]) {
    ends[0] = ends[1] = self->node_count == 1 ? self->tables[0].name : NULL;
    for (const char *const *given = self->conversion->ends; *given; given++) {
        if (!starts_with(*given, type, '=')) {
            continue;
        }
        const char *from = *given + strlen(type) + 1;
        const char *to = strrchr(*given, ',') + 1;
        ends[0] = ends[1] = NULL;
        for (const table *nodes = self->tables; nodes < self->tables + self->node_count; nodes++) {
            ends[0] = starts_with(from, nodes->name, ',') ? nodes->name : ends[0];
            ends[1] = strcmp(to, nodes->name) == 0 ? nodes->name : ends[1];
        }
    }
}

static gravel_error *load_edges(const loader *self, const table *edges) {
    const char *ends[2] = {"nodes", "nodes"};
    edge_file file = {edges->path};
    if (self->node_count > 0) {
        find_ends(self, edges->name, ends);
    } else if (self->count > 1) {
        return shell_error(
            "There are several tables of edges, and none of nodes. Add one, such as nodes.csv");
    }
    if (!ends[0] || !ends[1]) {
        return shell_error("Say which tables of nodes the edges %s join, as in --ends %s=%s,%s", edges->name,
                           edges->name, self->tables[0].name, self->tables[self->node_count - 1].name);
    }
    gravel_error *error = inspect_edges(self, &file);
    error = error || self->node_count > 0 ? error : load_nodes_of_edges(self, &file, ends[0]);
    error = error ? error : copy_edges(self, &file, edges->name, ends);
    gravel_result_free(file.sample);
    return error;
}

static gravel_error *load_nodes(const loader *self, const table *nodes) {
    statement copy;
    gravel_error *error = begin_copy(&copy, nodes->name);
    if (error) {
        return error;
    }
    put_source(self, copy.text, "");
    return run(self, &copy, nodes->path);
}

/* Takes `nodes`, `nodes_NAME` and `NAME-v` before any suffixes, and their like for edges. */
static bool classify(const char *file, table *found) {
    static const char *const roles[] = {"nodes", "edges", "vertex", "edge", "vertices"};
    int length = (int)strcspn(file, ".");
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        int role = (int)strlen(roles[i]);
        found->of_edges = roles[i][0] == 'e';
        if (strncasecmp(file, roles[i], (size_t)role) == 0 &&
            (length == role || (file[role] == '_' && length > role + 1))) {
            int skipped = length == role ? 0 : role + 1;
            return snprintf(found->name, NAME_SIZE, "%.*s", length - skipped, file + skipped) > 0;
        }
    }
    if (length <= 2 || file[length - 2] != '-' || !strchr("ve", file[length - 1])) {
        return false;
    }
    found->of_edges = file[length - 1] == 'e';
    return snprintf(found->name, NAME_SIZE, "%.*s%s", length - 2, file, found->of_edges ? "_rel" : "") > 0;
}

static void add_files(loader *self, struct dirent **entries, int count, bool of_edges) {
    for (int i = 0; i < count; i++) {
        table *next = &self->tables[self->count];
        const char *name = entries[i]->d_name;
        if (!classify(name, next)) {
            if (of_edges && name[0] != '.') {
                fprintf(stderr, "Warning: %s is left out, since its name is not that of nodes or of edges\n",
                        name);
            }
        } else if (next->of_edges == of_edges) {
            snprintf(next->path, PATH_MAX, "%s/%s", self->conversion->source, name);
            self->count++;
        }
    }
}

static bool has_tables(struct dirent **entries, int count) {
    bool found = false;
    for (int i = 0; i < count; i++) {
        found = found || classify(entries[i]->d_name, &(table){0});
    }
    return found;
}

static void add_file(loader *self, const char *path, const char *name, bool of_edges) {
    table *next = &self->tables[self->count++];
    snprintf(next->path, PATH_MAX, "%s", path);
    snprintf(next->name, NAME_SIZE, "%s", name);
    next->of_edges = of_edges;
}

/* Any other source, such as a glob or a folder of parts, is one table of edges. */
static void add_tables(loader *self, struct dirent **entries, int count) {
    const shell_conversion *conversion = self->conversion;
    bool is_folder_of_tables = has_tables(entries, count);
    if (conversion->nodes) {
        add_file(self, conversion->nodes, "nodes", false);
    }
    add_files(self, entries, is_folder_of_tables ? count : 0, false);
    self->node_count = self->count;
    if (is_folder_of_tables) {
        add_files(self, entries, count, true);
    } else {
        add_file(self, conversion->source, "edges", true);
    }
}

gravel_error *shell_load_tables(shell_conversion *conversion) {
    struct dirent **entries = NULL;
    int count = scandir(conversion->source, &entries, NULL, alphasort);
    count = count < 0 ? 0 : count;
    loader self = {conversion, *conversion->read_with ? ", " : "", calloc((size_t)count + 2, sizeof(table))};
    gravel_error *error = self.tables ? NULL : gravel_error_create(strerror(ENOMEM));
    if (self.tables) {
        add_tables(&self, entries, count);
    }
    for (size_t i = 0; !error && i < self.count; i++) {
        error = (self.tables[i].of_edges ? load_edges : load_nodes)(&self, &self.tables[i]);
    }
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    free(self.tables);
    return error;
}
