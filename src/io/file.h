/* The file system interface. Users' files and the database's own go through it, whether local or remote. */
#pragma once

#include "base/arena.h"
#include "base/options.h"

typedef struct gv_file_system gv_file_system;

typedef struct gv_range {
    uint64_t offset;
    size_t size;
    void *into;
} gv_range;

/* A file open for reading. Reads are thread-safe and all see one version of it. */
typedef struct gv_file {
    const struct gv_file_class *class;
    const char *name; /* For messages: holds no secret. */
    uint64_t size;
    uint64_t version; /* Differs once the file has been changed or replaced. */
    bool remote;      /* Requests cost far more than bytes, so callers ask for many ranges at once. */
} gv_file;

typedef struct gv_file_class {
    /* Fills every range whole, or fails. */
    gv_status (*read)(gv_file *file, gv_context *context, const gv_range *ranges, size_t count);
    /* Optional. Starts fetching ranges that will be read soon; `into` is ignored. */
    void (*prefetch)(gv_file *file, const gv_range *ranges, size_t count);
    /* Optional. Maps the whole file, read-only, until it is closed. */
    gv_status (*map)(gv_file *file, gv_context *context, const uint8_t **bytes);
    void (*close)(gv_file *file);
} gv_file_class;

/* A file being written from start to end. It appears under its name on commit, whole and durable, or not at
 * all. */
typedef struct gv_output {
    const struct gv_output_class *class;
    const char *name;
    uint64_t size; /* Written so far. */
} gv_output;

typedef struct gv_output_class {
    gv_status (*write)(gv_output *output, gv_context *context, const void *data, size_t size);
    gv_status (*commit)(gv_output *output, gv_context *context);
    /* Without a commit, leaves nothing behind. */
    void (*close)(gv_output *output);
} gv_output_class;

typedef struct gv_entry {
    const char *path; /* Whole, as `open` takes it. */
    uint64_t size;
    bool is_folder;
} gv_entry;

typedef GV_ARRAY(gv_entry) gv_entries;

typedef enum gv_path_kind {
    GV_PATH_MISSING,
    GV_PATH_FILE,
    GV_PATH_FOLDER
} gv_path_kind;

typedef struct gv_file_system_class {
    /* A missing file is GV_IO_ERROR with detail "FileNotFound". */
    gv_status (*open)(gv_file_system *system, gv_context *context, const char *path, gv_file **file);
    gv_status (*create)(gv_file_system *system, gv_context *context, const char *path, gv_output **output);
    gv_status (*inspect)(gv_file_system *system, gv_context *context, const char *path, gv_path_kind *kind);
    /* Appends what is in `folder`; with `recursive`, all the files below it. A missing folder is empty. */
    gv_status (*list)(gv_file_system *system, gv_context *context, const char *folder, bool recursive,
                      gv_arena *arena, gv_entries *entries);
    /* With its parents. Does nothing where there are no folders. */
    gv_status (*make_folder)(gv_file_system *system, gv_context *context, const char *path);
    /* A file or an empty folder. */
    gv_status (*remove)(gv_file_system *system, gv_context *context, const char *path);
    /* Optional. */
    void (*close)(gv_file_system *system);
    /* Optional, for a store of keys, where one listing costs less than a walk. As `list`, but only for names
     * that begin with `start`. */
    gv_status (*list_prefixed)(gv_file_system *system, gv_context *context, const char *folder,
                               const char *start, bool recursive, gv_arena *arena, gv_entries *entries);
    /* Optional. Says that files will be opened soon, in this order. A size of 0 is an unknown one. */
    void (*will_open)(gv_file_system *system, const gv_entry *entries, size_t count);
} gv_file_system_class;

struct gv_file_system {
    const gv_file_system_class *class;
};

/* File systems that a program has registered by scheme, beside the built-in ones. */
typedef struct gv_schemes gv_schemes;

/* The file system that serves `location`, set up from the options that it takes. `schemes` may be NULL. It is
 * thread-safe, and is closed after its files. */
gv_status gv_file_system_for(gv_context *context, const gv_schemes *schemes, const char *location,
                             gv_options *options, gv_file_system **system);

#define GV_WILDCARDS "*?["

/* Appends, in name order, the files that a path, a glob or a folder names. No match is an error. */
gv_status gv_file_system_expand(gv_file_system *system, gv_context *context, const char *location,
                                gv_arena *arena, gv_entries *files);

static inline gv_status gv_file_read(gv_file *file, gv_context *context, uint64_t offset, size_t size,
                                     void *into) {
    return file->class->read(file, context, &(gv_range){offset, size, into}, 1);
}

static inline void gv_file_close(gv_file *file) {
    if (file) {
        file->class->close(file);
    }
}

static inline void gv_output_close(gv_output *output) {
    if (output) {
        output->class->close(output);
    }
}

static inline void gv_file_system_close(gv_file_system *system) {
    if (system && system->class->close) {
        system->class->close(system);
    }
}
