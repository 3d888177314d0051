/* A folder in memory that knows what has been synced. It can fail calls, and can lose power: then each
 * sector, size and name that was not synced independently keeps its old state or takes its new one. For one
 * thread. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "storage/store.h"

enum {
    DISK_NAMES = 256,
    DISK_NAME_SIZE = 32,
    DISK_FILE_CAPACITY = 1 << 20,
    DISK_SECTOR = 512,
};

typedef struct disk_file {
    gv_folder_file file;
    struct disk *disk;
    struct disk_file *next;
    size_t size;
    size_t synced_size;
    uint8_t *bytes;
    uint8_t *synced_bytes;
} disk_file;

typedef struct disk_name {
    char text[DISK_NAME_SIZE];
    disk_file *file;
    disk_file *synced_file;
} disk_name;

typedef struct disk {
    gv_folder folder;
    gv_folder_board board;
    disk_name names[DISK_NAMES];
    disk_file *files;
    uint64_t calls;
    uint64_t fail_from; /* Calls with numbers from this, */
    uint64_t fail_to;   /* up to this, fail. */
} disk;

static inline gv_status disk_call(disk *drive, gv_context *context) {
    uint64_t number = drive->calls++;
    return number >= drive->fail_from && number < drive->fail_to
               ? gv_fail(context, GV_IO_ERROR, "SystemError", "The simulated disk failed.")
               : GV_OK;
}

/* The entry with this name, or else the first unused one. */
static inline disk_name *disk_look_up(gv_folder *folder, const char *text) {
    disk_name *name = ((disk *)folder)->names;
    while (name->text[0] && strcmp(name->text, text) != 0) {
        name++;
    }
    return name;
}

static inline disk_name *disk_find(gv_folder *folder, const char *text) {
    disk_name *name = disk_look_up(folder, text);
    if (name == &((disk *)folder)->names[DISK_NAMES - 1]) {
        abort();
    }
    memmove(name->text, text, strlen(text) + 1);
    return name;
}

static inline gv_status disk_open(gv_folder *folder, gv_context *context, const char *text,
                                  gv_folder_access access, gv_folder_file **file) {
    disk *drive = (disk *)folder;
    GV_TRY(disk_call(drive, context));
    disk_name *name = disk_look_up(folder, text);
    if (access == GV_FOLDER_CREATE) {
        name = disk_find(folder, text);
        uint8_t *bytes =
            mmap(NULL, 2 * DISK_FILE_CAPACITY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        name->file = malloc(sizeof(disk_file));
        *name->file = (disk_file){{folder->class, name->text}, drive, drive->files, 0, 0, bytes,
                                  bytes + DISK_FILE_CAPACITY};
        drive->files = name->file;
    }
    if (!name->file) {
        return gv_fail(context, GV_IO_ERROR, "FileNotFound", "There is no %s.", text);
    }
    *file = &name->file->file;
    return GV_OK;
}

static inline gv_status disk_rename(gv_folder *folder, gv_context *context, const char *from,
                                    const char *to) {
    GV_TRY(disk_call((disk *)folder, context));
    disk_find(folder, to)->file = disk_find(folder, from)->file;
    disk_find(folder, from)->file = NULL;
    return GV_OK;
}

static inline gv_status disk_remove(gv_folder *folder, gv_context *context, const char *name) {
    GV_TRY(disk_call((disk *)folder, context));
    disk_find(folder, name)->file = NULL;
    return GV_OK;
}

static inline gv_status disk_list(gv_folder *folder, gv_context *context, gv_arena *arena,
                                  gv_folder_names *names) {
    GV_TRY(disk_call((disk *)folder, context));
    for (const disk_name *name = ((disk *)folder)->names; name->text[0]; name++) {
        GV_TRY(name->file ? gv_push(arena, names, name->text) : GV_OK);
    }
    return GV_OK;
}

static inline gv_status disk_sync_names(gv_folder *folder, gv_context *context) {
    GV_TRY(disk_call((disk *)folder, context));
    for (disk_name *name = ((disk *)folder)->names; name->text[0]; name++) {
        name->synced_file = name->file;
    }
    return GV_OK;
}

static inline gv_status disk_join(gv_folder *folder, gv_context *context, bool writer,
                                  gv_folder_board **board) {
    (void)writer;
    *board = &((disk *)folder)->board;
    return disk_call((disk *)folder, context);
}

static inline bool disk_has_writer(gv_folder *folder) {
    (void)folder;
    return false;
}

static inline void disk_close(gv_folder *folder) {
    (void)folder;
}

static inline gv_status disk_size(gv_folder_file *file, gv_context *context, uint64_t *size) {
    *size = ((disk_file *)file)->size;
    return disk_call(((disk_file *)file)->disk, context);
}

static inline gv_status disk_read(gv_folder_file *file, gv_context *context, uint64_t offset, size_t size,
                                  void *into) {
    memcpy(into, ((disk_file *)file)->bytes + offset, size);
    return disk_call(((disk_file *)file)->disk, context);
}

/* One that fails has written half. */
static inline gv_status disk_write(gv_folder_file *file, gv_context *context, uint64_t offset,
                                   const void *data, size_t size) {
    disk_file *written = (disk_file *)file;
    gv_status status = disk_call(written->disk, context);
    size = status == GV_OK ? size : size / 2;
    if (offset + size > DISK_FILE_CAPACITY) {
        abort();
    }
    memcpy(written->bytes + offset, data, size);
    written->size = GV_MAX(written->size, offset + size);
    return status;
}

static inline void disk_start_sync(gv_folder_file *file, uint64_t offset, uint64_t size) {
    (void)file, (void)offset, (void)size;
}

static inline gv_status disk_sync(gv_folder_file *file, gv_context *context) {
    disk_file *synced = (disk_file *)file;
    GV_TRY(disk_call(synced->disk, context));
    memcpy(synced->synced_bytes, synced->bytes, GV_MAX(synced->size, synced->synced_size));
    synced->synced_size = synced->size;
    return GV_OK;
}

static inline gv_status disk_truncate(gv_folder_file *file, gv_context *context, uint64_t size) {
    disk_file *cut = (disk_file *)file;
    GV_TRY(disk_call(cut->disk, context));
    memset(cut->bytes + size, 0, cut->size - GV_MIN(size, cut->size));
    cut->size = size;
    return GV_OK;
}

static inline gv_status disk_map(gv_folder_file *file, gv_context *context, uint64_t size,
                                 const uint8_t **bytes) {
    (void)size;
    *bytes = ((disk_file *)file)->bytes;
    return disk_call(((disk_file *)file)->disk, context);
}

static inline void disk_close_file(gv_folder_file *file) {
    (void)file;
}

static inline disk *disk_create(void) {
    static const gv_folder_class class = {disk_open,       disk_rename,   disk_remove,     disk_list,
                                          disk_sync_names, disk_join,     disk_has_writer, disk_close,
                                          disk_size,       disk_read,     disk_write,      disk_start_sync,
                                          disk_sync,       disk_truncate, disk_map,        disk_close_file};
    disk *drive = calloc(1, sizeof *drive);
    drive->folder = (gv_folder){&class, "simulated"};
    return drive;
}

static inline void disk_destroy(disk *drive) {
    while (drive->files) {
        disk_file *file = drive->files;
        drive->files = file->next;
        munmap(file->bytes, 2 * DISK_FILE_CAPACITY);
        free(file);
    }
    free(drive);
}

/* Closes a store without the checkpoint that closing makes. */
static inline void disk_abandon(disk *drive, gv_store **store) {
    drive->fail_from = 0;
    drive->fail_to = UINT64_MAX;
    gv_store_close(*store);
    *store = NULL;
    drive->fail_to = 0;
}

static inline bool disk_toss(uint64_t *random) {
    return gv_hash_word(++*random) >> 63;
}

static inline void disk_lose_power(disk *drive, uint64_t *random) {
    for (disk_name *name = drive->names; name->text[0]; name++) {
        name->file = disk_toss(random) ? name->file : name->synced_file;
        name->synced_file = name->file;
    }
    for (disk_file *file = drive->files; file; file = file->next) {
        size_t extent = gv_divide_up(GV_MAX(file->size, file->synced_size), DISK_SECTOR) * DISK_SECTOR;
        for (size_t offset = 0; offset < extent; offset += DISK_SECTOR) {
            if (disk_toss(random)) {
                memcpy(file->bytes + offset, file->synced_bytes + offset, DISK_SECTOR);
            }
        }
        file->size = disk_toss(random) ? file->size : file->synced_size;
        memset(file->bytes + file->size, 0, extent - file->size);
        memcpy(file->synced_bytes, file->bytes, extent);
        file->synced_size = file->size;
    }
}
