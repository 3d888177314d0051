/* The folder of a database. Every call that the store makes on its own files goes through this interface, so
 * that a test can put a simulated disk, or one that fails, in its place. Thread-safe. */
#pragma once

#include "base/arena.h"
#include "base/context.h"
#include "base/machine.h"

/* The file that holds the writer's lock and the board. */
#define GV_LOCK_NAME "lock"
/* The file that makes a folder a database. */
#define GV_MANIFEST_NAME "manifest"

typedef struct gv_folder gv_folder;

/* An open file. It stays readable after its name is removed. */
typedef struct gv_folder_file {
    const struct gv_folder_class *class;
    const char *path; /* For messages. */
} gv_folder_file;

typedef enum gv_folder_access {
    GV_FOLDER_READ,
    GV_FOLDER_UPDATE,
    GV_FOLDER_CREATE, /* Empty, whether or not it existed. */
} gv_folder_access;

/* What the writing process tells readers in other processes. */
typedef struct gv_folder_board {
    _Atomic uint64_t changes; /* Goes up after every commit. */
    _Atomic uint64_t log;     /* The generation of the log in use, */
    _Atomic uint64_t log_end; /* and where its durable commits end. */
} gv_folder_board;

typedef GV_ARRAY(const char *) gv_folder_names;

typedef struct gv_folder_class {
    /* A missing file is GV_IO_ERROR with detail "FileNotFound". */
    gv_status (*open)(gv_folder *folder, gv_context *context, const char *name, gv_folder_access access,
                      gv_folder_file **file);
    /* Atomic, and replaces `to`. */
    gv_status (*rename)(gv_folder *folder, gv_context *context, const char *from, const char *to);
    gv_status (*remove)(gv_folder *folder, gv_context *context, const char *name);
    gv_status (*list)(gv_folder *folder, gv_context *context, gv_arena *arena, gv_folder_names *names);
    /* Makes the folder's names durable. */
    gv_status (*sync_names)(gv_folder *folder, gv_context *context);
    /* Gives the board, which lasts until the folder is closed; a reader gets NULL if no writer has made one.
     * A writer also takes the folder's lock, or fails with detail "DatabaseLocked". */
    gv_status (*join)(gv_folder *folder, gv_context *context, bool writer, gv_folder_board **board);
    /* Whether another handle, in any process, has the lock. */
    bool (*has_writer)(gv_folder *folder);
    void (*close)(gv_folder *folder);

    gv_status (*size)(gv_folder_file *file, gv_context *context, uint64_t *size);
    /* These two move all the bytes, or fail. */
    gv_status (*read)(gv_folder_file *file, gv_context *context, uint64_t offset, size_t size, void *into);
    gv_status (*write)(gv_folder_file *file, gv_context *context, uint64_t offset, const void *data,
                       size_t size);
    /* Starts writing a range back, so that a later sync has less to wait for. */
    void (*start_sync)(gv_folder_file *file, uint64_t offset, uint64_t size);
    /* Makes the contents and the size durable. */
    gv_status (*sync)(gv_folder_file *file, gv_context *context);
    gv_status (*truncate)(gv_folder_file *file, gv_context *context, uint64_t size);
    /* Maps the first `size` bytes, read-only, until the file is closed. They need not exist yet, and a
     * file that outgrows them may be mapped again. One thread at a time. */
    gv_status (*map)(gv_folder_file *file, gv_context *context, uint64_t size, const uint8_t **bytes);
    void (*close_file)(gv_folder_file *file);
} gv_folder_class;

struct gv_folder {
    const gv_folder_class *class;
    const char *path;
};

/* A folder of the local file system. With `create`, it is made, with its parents, if it is missing. */
gv_status gv_folder_open_local(gv_context *context, const char *path, bool create, gv_folder **folder);

static inline void gv_folder_file_close(gv_folder_file *file) {
    if (file) {
        file->class->close_file(file);
    }
}
