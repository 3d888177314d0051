/* Opening walks the headers (POSIX, with the long names and large sizes of pax and GNU) and never reads a
 * member. Links are not followed, so nothing in a tar leads outside it. */
#include "archive/tar.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "value/text.h"

enum {
    BLOCK = 512,
    WINDOW = 16 * GV_KIB, /* Small members share a request. */
    EXTENSION_LIMIT = 64 * GV_KIB,
    BINARY_NUMBER = 0x80,
};

typedef struct header {
    char name[100];
    char mode_and_owners[24];
    char size[12];
    char modified[12];
    char checksum[8];
    char type;
    char link[100];
    char magic[6];
    char version_and_names[82];
    char prefix[155];
    char unused[12];
} header;

typedef struct member {
    const char *path;
    uint64_t offset;
    uint64_t size;
} member;

typedef struct tar {
    gv_file_system base;
    gv_file *file;
    gv_arena arena;
    GV_ARRAY(member) members; /* By path, and then by offset. */
} tar;

typedef struct member_file {
    gv_file base;
    gv_file *whole;
    uint64_t offset;
    char name[];
} member_file;

typedef struct walk {
    tar *self;
    uint64_t window_offset;
    size_t window_size;
    char window[WINDOW];
    const char *next_path; /* What an extension has said of the member after it. */
    int64_t next_size;
} walk;

static gv_status fail_at(const tar *self, gv_context *context, uint64_t offset, const char *fault) {
    if (offset == 0) {
        return gv_fail(
            context, GV_DATA_ERROR, "NotAnArchive",
            "'%s' is neither an archive's descriptor nor a plain tar file. A compressed one cannot "
            "be mounted: unpack it, or use IMPORT DATABASE",
            self->file->name);
    }
    return gv_fail(context, GV_DATA_ERROR, "InvalidArchive", "%s is damaged at byte %llu: %s",
                   self->file->name, (unsigned long long)offset, fault);
}

static uint64_t number_in(const char *field, size_t size) {
    uint64_t number = 0;
    bool binary = (field[0] & BINARY_NUMBER) != 0;
    for (size_t i = binary; i < size; i++) {
        if (binary) {
            number = number >> 56 ? UINT64_MAX : number << 8 | (uint8_t)field[i];
        } else if (field[i] >= '0' && field[i] <= '7') {
            number = number * 8 + (uint64_t)(field[i] - '0');
        }
    }
    return number;
}

/* The checksum's own bytes count as spaces. */
static uint64_t sum_of(header copy) {
    memset(copy.checksum, ' ', sizeof copy.checksum);
    uint64_t sum = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        sum += ((const uint8_t *)&copy)[i];
    }
    return sum;
}

static gv_status read_header(walk *state, gv_context *context, uint64_t offset, header *found) {
    gv_file *file = state->self->file;
    if (offset + BLOCK > file->size) {
        return fail_at(state->self, context, offset, "it is cut short");
    }
    if (offset + BLOCK > state->window_offset + state->window_size) {
        state->window_offset = offset;
        state->window_size = GV_MIN(WINDOW, file->size - offset);
        GV_TRY(gv_file_read(file, context, offset, state->window_size, state->window));
    }
    memcpy(found, state->window + (offset - state->window_offset), BLOCK);
    return GV_OK;
}

/* Each record is "<length> <name>=<value>\n". */
static bool take_records(walk *state, char *text, size_t size) {
    for (char *end = text + size; text < end;) {
        char *name;
        unsigned long length = strtoul(text, &name, 10);
        if (length > (size_t)(end - text) || name + 1 >= text + length) {
            return false;
        }
        text += length;
        text[-1] = '\0';
        if (strncmp(name, " path=", strlen(" path=")) == 0) {
            state->next_path = name + strlen(" path=");
        } else if (strncmp(name, " size=", strlen(" size=")) == 0) {
            const char *digits = name + strlen(" size=");
            if (!gv_parse_integer(digits, strlen(digits), &state->next_size)) {
                return false;
            }
        }
    }
    return true;
}

static gv_status take_extension(walk *state, gv_context *context, char type, uint64_t offset, uint64_t size) {
    if (size > EXTENSION_LIMIT) {
        return fail_at(state->self, context, offset, "a header is too long");
    }
    char *text = gv_arena_zeroed(&state->self->arena, size + 1);
    GV_NEED(text);
    GV_TRY(gv_file_read(state->self->file, context, offset, size, text));
    if (type == 'L') {
        state->next_path = text;
        return GV_OK;
    }
    return take_records(state, text, size) ? GV_OK
                                           : fail_at(state->self, context, offset, "a header is malformed");
}

static gv_status add_member(walk *state, const header *found, uint64_t offset, uint64_t size) {
    bool has_prefix = memcmp(found->magic, "ustar", sizeof found->magic) == 0 && found->prefix[0];
    const char *path =
        state->next_path
            ? state->next_path
            : gv_arena_printf(&state->self->arena, "%.*s%s%.*s", has_prefix ? (int)sizeof found->prefix : 0,
                              found->prefix, has_prefix ? "/" : "", (int)sizeof found->name, found->name);
    GV_NEED(path);
    while (strncmp(path, "./", 2) == 0) {
        path += 2;
    }
    /* macOS puts a file's attributes in such a companion. */
    const char *slash = strrchr(path, '/');
    bool is_companion = strncmp(slash ? slash + 1 : path, "._", 2) == 0;
    return is_companion ? GV_OK
                        : gv_push(&state->self->arena, &state->self->members, (member){path, offset, size});
}

static gv_status list_members(tar *self, gv_context *context) {
    walk state = {self, .next_size = -1};
    for (uint64_t offset = 0;;) {
        header found;
        GV_TRY(gv_check_interrupt(context));
        GV_TRY(read_header(&state, context, offset, &found));
        if (memcmp(&found, &(header){0}, BLOCK) == 0) {
            return GV_OK;
        }
        if (sum_of(found) != number_in(found.checksum, sizeof found.checksum)) {
            return fail_at(self, context, offset, "a header's checksum does not match");
        }
        offset += BLOCK;
        uint64_t size =
            state.next_size >= 0 ? (uint64_t)state.next_size : number_in(found.size, sizeof found.size);
        if (size > self->file->size - offset) {
            return fail_at(self, context, offset, "it is cut short");
        }
        if (found.type == 'x' || found.type == 'L') {
            GV_TRY(take_extension(&state, context, found.type, offset, size));
        } else {
            GV_TRY(found.type == '0' || found.type == '\0' ? add_member(&state, &found, offset, size)
                                                           : GV_OK);
            state.next_path = NULL;
            state.next_size = -1;
        }
        offset += gv_divide_up(size, BLOCK) * BLOCK;
    }
}

static int by_path_and_offset(const void *left, const void *right) {
    const member *a = left;
    const member *b = right;
    int order = strcmp(a->path, b->path);
    return order != 0 ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

/* What the first and the last paths share, all share. */
static void strip_common_folders(tar *self) {
    const char *first = self->members.items[0].path;
    const char *last = self->members.items[self->members.count - 1].path;
    size_t common = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++) {
        common = first[i] == '/' ? i + 1 : common;
    }
    GV_EACH (each, self->members) {
        each->path += common;
    }
}

/* A later member replaces an earlier one of its name. */
static const member *find_member(const tar *self, const char *path) {
    uint32_t low = 0;
    for (uint32_t high = self->members.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(self->members.items[middle].path, path) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 && strcmp(self->members.items[low - 1].path, path) == 0 ? &self->members.items[low - 1]
                                                                           : NULL;
}

static gv_status read_member(gv_file *file, gv_context *context, const gv_range *ranges, size_t count) {
    const member_file *self = (const member_file *)file;
    gv_range *moved = gv_new_array(context->memory, gv_range, count);
    GV_NEED(moved);
    gv_status status = GV_OK;
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].offset > file->size || ranges[i].size > file->size - ranges[i].offset) {
            GV_TRY_DONE(gv_fail(context, GV_DATA_ERROR, "InvalidArchive", "%s is cut short", file->name));
        }
        moved[i] = (gv_range){self->offset + ranges[i].offset, ranges[i].size, ranges[i].into};
    }
    status = self->whole->class->read(self->whole, context, moved, count);
done:
    gv_free(moved);
    return status;
}

static void close_member(gv_file *file) {
    gv_free(file);
}

static gv_status open_member(gv_file_system *system, gv_context *context, const char *path, gv_file **file) {
    static const gv_file_class class = {.read = read_member, .close = close_member};
    const tar *self = (const tar *)system;
    const member *found = find_member(self, path);
    if (!found) {
        return gv_fail(context, GV_IO_ERROR, "FileNotFound", "%s has no file '%s'", self->file->name, path);
    }
    size_t name_size = strlen(self->file->name) + strlen(path) + sizeof "/";
    member_file *opened = gv_allocate(context->memory, sizeof *opened + name_size);
    GV_NEED(opened);
    *opened = (member_file){{&class, opened->name, found->size,
                             gv_hash_combine(self->file->version, found->offset), self->file->remote},
                            self->file,
                            found->offset};
    snprintf(opened->name, name_size, "%s/%s", self->file->name, path);
    *file = &opened->base;
    return GV_OK;
}

static gv_status inspect(gv_file_system *system, gv_context *context, const char *path, gv_path_kind *kind) {
    (void)context;
    *kind = find_member((const tar *)system, path) ? GV_PATH_FILE : GV_PATH_MISSING;
    return GV_OK;
}

static gv_status list(gv_file_system *system, gv_context *context, const char *folder, bool recursive,
                      gv_arena *arena, gv_entries *entries) {
    (void)context;
    (void)folder;
    const tar *self = (const tar *)system;
    GV_EACH (each, self->members) {
        if ((recursive || !strchr(each->path, '/')) && find_member(self, each->path) == each) {
            GV_TRY(gv_push(arena, entries, (gv_entry){each->path, each->size}));
        }
    }
    return GV_OK;
}

static void close_tar(gv_file_system *system) {
    tar *self = (tar *)system;
    gv_file_close(self->file);
    gv_arena_free(&self->arena);
    gv_free(self);
}

gv_status gv_tar_open(gv_context *context, gv_file *file, gv_file_system **system) {
    static const gv_file_system_class class = {
        .open = open_member, .inspect = inspect, .list = list, .close = close_tar};
    tar *self = gv_new(context->memory, tar);
    if (!self) {
        gv_file_close(file);
        return GV_NO_MEMORY;
    }
    *self = (tar){{&class}, file, gv_arena_make(context->memory)};
    gv_status status = list_members(self, context);
    if (status != GV_OK) {
        close_tar(&self->base);
        return status;
    }
    if (self->members.count > 0) {
        qsort(self->members.items, self->members.count, sizeof(member), by_path_and_offset);
        strip_common_folders(self);
    }
    *system = &self->base;
    return GV_OK;
}
