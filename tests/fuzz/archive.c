/* Archives' descriptors. Gravel's own exports are served from memory, so no path in a descriptor leads to a
 * real file. The input's first byte chooses a file, and the rest takes its place. An empty input writes
 * seeds. */
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>

#include "archive/root.h"
#include "fuzz.h"

#define SCHEME "memory://"

enum {
    MOST_FILES = 256,
    FILE_CAPACITY = 1 << 16,
    OPEN_FOLDERS = 8,
};

typedef struct held_file {
    char *path; /* With the scheme. */
    const uint8_t *bytes;
    size_t size;
} held_file;

static held_file files[MOST_FILES];
static size_t file_count;

static const char *const exports[] = {
    "CREATE NODE TABLE P(id INT64 PRIMARY KEY, name STRING)",
    "CREATE REL TABLE K(FROM P TO P, w DOUBLE)",
    "CREATE (a:P {id: 1, name: 'a'})-[:K {w: 1.5}]->(:P {id: 2})-[:K {w: 2}]->(a)",
    "EXPORT DATABASE 'archives/graphar' (format='graphar', overwrite=true)",
    "EXPORT DATABASE 'archives/std' (format='graph-std', overwrite=true)",
    "EXPORT DATABASE 'archives/icebug' (format='icebug', overwrite=true)",
    "EXPORT DATABASE 'archives/lossless' (overwrite=true)",
    "EXPORT DATABASE 'archives/packed.tar' (format='icebug', overwrite=true)",
};

static const char *name_in(const char *folder, const char *path) {
    size_t length = strlen(folder) - gv_has_suffix(folder, "/");
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

static gravel_error *inspect(void *state, const char *path, gravel_path_kind *kind) {
    (void)state;
    *kind = GRAVEL_PATH_MISSING;
    for (const held_file *file = files; file < files + file_count; file++) {
        *kind = strcmp(file->path, path) == 0 ? GRAVEL_PATH_FILE
                : name_in(path, file->path)   ? GRAVEL_PATH_FOLDER
                                              : *kind;
    }
    return NULL;
}

static gravel_error *list(void *state, const char *folder, bool recursive, gravel_listing *listing) {
    (void)state;
    for (const held_file *file = files; file < files + file_count; file++) {
        const char *name = name_in(folder, file->path);
        if (name && (recursive || !strchr(name, '/'))) {
            gravel_listing_add(listing, file->path, file->size, false);
        }
    }
    return NULL;
}

static gravel_error *open_file(void *state, const char *path, void **opened, uint64_t *size,
                               uint64_t *version) {
    (void)state;
    for (held_file *file = files; file < files + file_count; file++) {
        if (strcmp(file->path, path) == 0) {
            *opened = file;
            *size = file->size;
            *version = 1;
            return NULL;
        }
    }
    return gravel_error_create("There is no such file");
}

static gravel_error *read_file(void *file, uint64_t offset, size_t size, void *into) {
    memcpy(into, ((held_file *)file)->bytes + offset, size);
    return NULL;
}

static void close_file(void *file) {
    (void)file;
}

static int hold(const char *path, const struct stat *status, int type) {
    FILE *file = type == FTW_F ? fopen(path, "rbe") : NULL;
    if (file) {
        held_file *held = &files[file_count++];
        uint8_t *bytes = malloc(status->st_size + 1);
        *held = (held_file){.bytes = bytes, .size = fread(bytes, 1, status->st_size, file)};
        fclose(file);
        return asprintf(&held->path, SCHEME "%s", path) < 0;
    }
    return 0;
}

static int compare_paths(const void *first, const void *second) {
    return strcmp(((const held_file *)first)->path, ((const held_file *)second)->path);
}

static void prepare(void) {
    gravel_database_free(fuzz_prepare(fuzz_open(), exports, GV_COUNT_OF(exports)));
    if (ftw("archives", hold, OPEN_FOLDERS) != 0) {
        abort();
    }
    qsort(files, file_count, sizeof *files, compare_paths);
}

static void write_seeds(void) {
    static uint8_t seed[FILE_CAPACITY];
    for (size_t i = 0; i < file_count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "corpus/file-%zu", i);
        seed[0] = (uint8_t)i;
        memcpy(seed + 1, files[i].bytes, files[i].size);
        if (!gv_has_suffix(files[i].path, ".parquet") || strstr(files[i].path, "metadata")) {
            fuzz_write_file(path, seed, files[i].size + 1);
        }
    }
}

static void mount(const char *path) {
    static const gravel_file_system system = {"memory", inspect, list, open_file, read_file, close_file};
    char statement[PATH_MAX];
    size_t start = strlen(SCHEME "archives/");
    snprintf(statement, sizeof statement, "MOUNT '%.*s'", (int)(start + strcspn(path + start, "/")), path);
    gravel_database *database = fuzz_open();
    fuzz_require(gravel_register_file_system(database, &system));
    if (fuzz_run(database, statement)) {
        fuzz_run(database, "MATCH (n) OPTIONAL MATCH (n)-[r]-() RETURN n, r");
    }
    gravel_database_free(database);
}

void fuzz_archive(const uint8_t *data, size_t size) {
    if (file_count == 0) {
        prepare();
    }
    if (size == 0) {
        write_seeds();
        return;
    }
    held_file *file = &files[data[0] % file_count];
    held_file original = *file;
    *file = (held_file){file->path, data + 1, size - 1};
    mount(file->path);
    *file = original;
}
