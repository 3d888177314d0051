/* Expanding paths, folders and globs into files, on any file system. A glob is followed a segment at a time,
 * so that folders which cannot match are never listed. A store of keys is instead listed by prefix. */
#include <fnmatch.h>
#include <stdlib.h>

#include "io/file.h"

typedef struct expansion {
    gv_file_system *system;
    gv_context *context;
    gv_arena *arena;
    gv_entries *files;
} expansion;

/* Hidden names, and what writers of data lakes leave beside the data. */
static bool is_bookkeeping(const char *name) {
    static const char *const patterns[] = {
        ".*",         "*.crc",      "_SUCCESS",        "_metadata",  "_common_metadata", "_temporary",
        "_delta_log", "_started_*", "_spark_metadata", "*_$folder$", "_committed_*",
    };
    for (size_t i = 0; i < GV_COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], name, 0) == 0) {
            return true;
        }
    }
    return false;
}

/* A wildcard finds bookkeeping only if the pattern spells out how the name starts. */
static bool name_matches(const char *pattern, const char *name) {
    return strcmp(pattern, name) == 0 ||
           (fnmatch(pattern, name, FNM_NOESCAPE) == 0 && (pattern[0] == name[0] || !is_bookkeeping(name)));
}

/* Segments lie end to end, each ended by a NUL, with an empty one after the last. */
static const char *next_segment(const char *segment) {
    return segment + strlen(segment) + 1;
}

static const char *split(gv_arena *arena, const char *path) {
    char *segments = gv_arena_zeroed(arena, strlen(path) + 2);
    for (char *end = segments; end && *path; path++) {
        if (*path != '/') {
            *end++ = *path;
        } else if (end > segments && end[-1] != '\0') {
            end++;
        }
    }
    return segments;
}

/* A pattern that ends at a folder takes all that is below it, as if it ended in `**`. */
static bool segments_match(const char *patterns, const char *names) {
    for (; *names; names = next_segment(names)) {
        if (*patterns && strcmp(patterns, "**") != 0) {
            if (!name_matches(patterns, names)) {
                return false;
            }
            patterns = next_segment(patterns);
        } else if (*patterns && segments_match(next_segment(patterns), names)) {
            return true;
        } else if (is_bookkeeping(names)) {
            return false;
        }
    }
    return *patterns == '\0';
}

/* The segments of a listed path that lie below its folder. */
static const char *split_below(gv_arena *arena, const char *folder, const char *path) {
    size_t length = strlen(folder);
    return split(arena, strncmp(path, folder, length) == 0 ? path + length : path);
}

static gv_status list(const expansion *expand, const char *folder, const char *pattern, bool recursive,
                      gv_entries *entries) {
    gv_file_system *system = expand->system;
    if (!system->class->list_prefixed) {
        return system->class->list(system, expand->context, folder, recursive, expand->arena, entries);
    }
    const char *start = gv_arena_text(expand->arena, pattern, strcspn(pattern, GV_WILDCARDS));
    GV_NEED(start);
    return system->class->list_prefixed(system, expand->context, folder, start, recursive, expand->arena,
                                        entries);
}

/* On a store, asking whether a path exists costs two round trips. That is not spent on a path with a star,
 * which matches itself anyway. */
static gv_status inspect(const expansion *expand, const char *path, gv_path_kind *kind) {
    gv_file_system *system = expand->system;
    *kind = GV_PATH_MISSING;
    return system->class->list_prefixed && strchr(path, '*')
               ? GV_OK
               : system->class->inspect(system, expand->context, path, kind);
}

static gv_status add_below(const expansion *expand, const char *folder, const char *patterns) {
    gv_entries entries = {0};
    GV_TRY(list(expand, folder, patterns, true, &entries));
    GV_EACH (entry, entries) {
        const char *names = split_below(expand->arena, folder, entry->path);
        GV_NEED(names);
        if (!entry->is_folder && segments_match(patterns, names)) {
            GV_TRY(gv_push(expand->arena, expand->files, *entry));
        }
    }
    return GV_OK;
}

static gv_status add_matches(const expansion *expand, const char *folder, const char *patterns) {
    if (*patterns == '\0' || strcmp(patterns, "**") == 0 ||
        (expand->system->class->list_prefixed && *next_segment(patterns))) {
        return add_below(expand, folder, patterns);
    }
    gv_entries entries = {0};
    GV_TRY(list(expand, folder, patterns, false, &entries));
    const char *rest = next_segment(patterns);
    GV_EACH (entry, entries) {
        const char *name = split_below(expand->arena, folder, entry->path);
        GV_NEED(name);
        if (!name_matches(patterns, name)) {
            continue;
        }
        if (entry->is_folder) {
            GV_TRY(add_matches(expand, entry->path, rest));
        } else if (*rest == '\0') {
            GV_TRY(gv_push(expand->arena, expand->files, *entry));
        }
    }
    return GV_OK;
}

/* Starts from the deepest folder that exists as written, so that its name may hold a bracket. */
static gv_status add_glob(const expansion *expand, const char *glob) {
    size_t start = strcspn(glob, GV_WILDCARDS);
    for (const char *slash = strchr(glob + start, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder = gv_arena_text(expand->arena, glob, (size_t)(slash - glob));
        GV_NEED(folder);
        gv_path_kind kind;
        GV_TRY(inspect(expand, folder, &kind));
        if (kind != GV_PATH_FOLDER) {
            break;
        }
        start = (size_t)(slash + 1 - glob);
    }
    while (start > 0 && glob[start - 1] != '/') {
        start--;
    }
    const char *folder = gv_arena_text(expand->arena, glob, start);
    const char *patterns = split(expand->arena, glob + start);
    GV_NEED(folder && patterns);
    return add_matches(expand, folder, patterns);
}

/* Opening it gives the size, or the file system's own account of why it cannot be read. */
static gv_status add_file(const expansion *expand, const char *location) {
    gv_entry entry = {.path = gv_arena_text(expand->arena, location, strlen(location))};
    GV_NEED(entry.path);
    gv_file *file;
    GV_TRY(expand->system->class->open(expand->system, expand->context, location, &file));
    entry.size = file->size;
    gv_file_close(file);
    return gv_push(expand->arena, expand->files, entry);
}

static int compare_paths(const void *first, const void *second) {
    return strcmp(((const gv_entry *)first)->path, ((const gv_entry *)second)->path);
}

gv_status gv_file_system_expand(gv_file_system *system, gv_context *context, const char *location,
                                gv_arena *arena, gv_entries *files) {
    expansion expand = {system, context, arena, files};
    uint32_t first = files->count;
    gv_path_kind kind;
    GV_TRY(inspect(&expand, location, &kind));
    if (kind == GV_PATH_FILE || (kind == GV_PATH_MISSING && !strpbrk(location, GV_WILDCARDS))) {
        return add_file(&expand, location);
    }
    GV_TRY(kind == GV_PATH_FOLDER ? add_below(&expand, location, "") : add_glob(&expand, location));
    if (files->count == first) {
        return gv_fail(context, GV_IO_ERROR, "FileNotFound", "%s '%s'",
                       kind == GV_PATH_FOLDER ? "There is no data file in the folder" : "No file matches",
                       location);
    }
    qsort(files->items + first, files->count - first, sizeof(gv_entry), compare_paths);
    return GV_OK;
}
