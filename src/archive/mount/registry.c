/* A mount's note in the catalog is its shape, and then the name and the value of each option that is known to
 * hold no secret, all ended by NULs. */
#include "archive/mount/registry.h"

#include <strings.h>

#include "storage/install.h"

#define NOTE_PREFIX "mount "
#define LEAST_SCRATCH_LIMIT (4 * GV_GIB)

enum {
    /* An archive is opened anew, with an empty cache, once its scratch file is this many budgets long. */
    SCRATCH_BUDGETS = 8,
};

typedef struct entry {
    struct entry *next;
    gv_arena arena;
    const char *name;
    const char *location;
    GV_ARRAY(gv_option) options;
    gv_mount *mount;     /* NULL until it is needed. */
    const void *remover; /* Whose open transaction has unmounted it, if any. */
} entry;

struct gv_mounts {
    gv_plugins plugins;
    const char *scratch_folder;
    pthread_mutex_t lock;
    entry *entries;
    atomic_bool is_used; /* Some transaction has read an archive. */
};

/* An archive that a transaction has read. */
typedef struct attachment {
    struct attachment *next;
    const char *location; /* Interned. */
    gv_mount *mount;
} attachment;

gv_mounts *gv_mounts_create(gv_memory *memory, gv_store *store, gv_plugins plugins) {
    gv_mounts *mounts = gv_new(memory, gv_mounts);
    if (mounts) {
        *mounts = (gv_mounts){plugins, gv_store_scratch_folder(store), PTHREAD_MUTEX_INITIALIZER};
        gv_store_set_mount_provider(store, &gv_mount_provider, mounts);
    }
    return mounts;
}

static void free_entry(entry *freed) {
    if (freed) {
        gv_mount_release(freed->mount);
        gv_arena_free(&freed->arena);
        gv_free(freed);
    }
}

void gv_mounts_destroy(gv_mounts *mounts) {
    for (entry *each = mounts ? mounts->entries : NULL, *next; each; each = next) {
        next = each->next;
        free_entry(each);
    }
    gv_free(mounts);
}

static entry **link_to(gv_mounts *mounts, const char *name) {
    entry **link = &mounts->entries;
    while (*link && strcmp((*link)->name, name) != 0) {
        link = &(*link)->next;
    }
    return link;
}

static void replace_entry(gv_mounts *mounts, const char *name, entry *replacement) {
    pthread_mutex_lock(&mounts->lock);
    entry **link = link_to(mounts, name);
    entry *old = *link;
    replacement->next = old ? old->next : NULL;
    *link = replacement;
    pthread_mutex_unlock(&mounts->lock);
    free_entry(old);
}

static void close_archive(entry *known) {
    gv_mount_release(known->mount);
    known->mount = NULL;
}

void gv_mounts_close(gv_mounts *mounts, const gv_mount *mount) {
    pthread_mutex_lock(&mounts->lock);
    entry *known = *link_to(mounts, gv_archive_root_name(mount->cache.root));
    if (known) {
        close_archive(known);
    }
    pthread_mutex_unlock(&mounts->lock);
}

static const char *keep(entry *owner, const char *text) {
    return gv_arena_text(&owner->arena, text, strlen(text));
}

static gv_status keep_option(entry *owner, const char *name, const char *const *values, uint32_t count) {
    const char **kept = gv_arena_array(&owner->arena, const char *, count);
    GV_NEED(kept && (name = keep(owner, name)));
    for (uint32_t i = 0; i < count; i++) {
        GV_NEED(kept[i] = keep(owner, values[i]));
    }
    return gv_push(&owner->arena, &owner->options, (gv_option){name, kept, count, GV_NO_POSITION});
}

static gv_status new_entry(gv_memory *memory, const char *name, const char *location, entry **made) {
    GV_NEED(*made = gv_new(memory, entry));
    (*made)->arena = gv_arena_make(memory);
    GV_NEED(((*made)->name = keep(*made, name)) && ((*made)->location = keep(*made, location)));
    return GV_OK;
}

gv_status gv_mounts_adopt(gv_mounts *mounts, gv_context *context, gv_mount *mount, const char *location,
                          const gv_options *options) {
    const char *name = gv_archive_root_name(mount->cache.root);
    entry *made = NULL;
    gv_status status;
    GV_TRY_DONE(new_entry(context->memory, name, *name == '/' ? name : location, &made));
    for (const gv_option *option = options->items; option != options->items + options->count; option++) {
        GV_TRY_DONE(keep_option(made, option->name, option->values, option->value_count));
    }
    gv_mount_retain(mount);
    made->mount = mount;
    replace_entry(mounts, name, made);
    made = NULL;
done:
    free_entry(made);
    return status;
}

typedef struct note {
    uint64_t shape;
    const char *options;
    const char *end;
} note;

/* GV_STOP if there is none. */
static gv_status read_note(const gv_graph *graph, gv_context *context, const char *location, note *found) {
    gv_buffer name = gv_buffer_make(context->memory);
    gv_buffer_printf(&name, NOTE_PREFIX "%s", location);
    size_t size;
    const char *bytes = gv_graph_note(graph, gv_buffer_text(&name), &size);
    gv_status status = gv_buffer_status(&name);
    gv_buffer_free(&name);
    GV_TRY(status);
    if (!bytes) {
        return GV_STOP;
    }
    *found = (note){0, bytes + sizeof found->shape, bytes + size};
    memcpy(&found->shape, bytes, sizeof found->shape);
    return GV_OK;
}

/* NULL `bytes` removes it. */
static gv_status write_note(gv_graph *graph, gv_context *context, const char *location,
                            const gv_buffer *bytes) {
    gv_buffer name = gv_buffer_make(context->memory);
    gv_buffer_printf(&name, NOTE_PREFIX "%s", location);
    const char *text = gv_buffer_text(&name);
    gv_status status =
        name.failed || (bytes && bytes->failed)
            ? GV_NO_MEMORY
            : gv_graph_set_note(graph, context, text, bytes ? bytes->data : NULL, bytes ? bytes->size : 0);
    gv_buffer_free(&name);
    return status;
}

bool gv_mounts_is_recorded(const gv_graph *graph, gv_context *context, const gv_mount *mount) {
    note found;
    return read_note(graph, context, gv_archive_root_name(mount->cache.root), &found) == GV_OK &&
           found.shape == mount->shape;
}

/* Only what says where and how to connect. An option that is not known here is taken to be a secret. */
static bool is_public(const gv_option *option) {
    static const char *const words[] = {"endpoint",     "region",  "path_style",  "verify_ssl",
                                        "ca_cert_file", "timeout", "max_retries", "aws_profile"};
    if (option->value_count != 1 || strpbrk(option->values[0], "@?")) {
        return false;
    }
    bool is_known =
        strcasecmp(option->name, "azure_storage_account") == 0 ||
        strcasecmp(option->name, "azure_storage_account_name") == 0 ||
        (strcasecmp(option->name, "credentials_kind") == 0 && strcasecmp(option->values[0], "Explicit") != 0);
    for (size_t i = 0; i < GV_COUNT_OF(words); i++) {
        is_known = is_known || strcasestr(option->name, words[i]);
    }
    return is_known;
}

gv_status gv_mounts_record(gv_graph *graph, gv_context *context, const gv_mount *mount,
                           const gv_options *options) {
    const char *location = gv_archive_root_name(mount->cache.root);
    uint32_t first[2];
    GV_TRY(gv_graph_remove_mounted(graph, context, location));
    GV_TRY(gv_graph_add_tables(graph, context, &mount->tables, location, first));
    gv_buffer bytes = gv_buffer_make(context->memory);
    gv_buffer_append(&bytes, &mount->shape, sizeof mount->shape);
    for (const gv_option *option = options->items; option != options->items + options->count; option++) {
        if (is_public(option)) {
            gv_buffer_append(&bytes, option->name, strlen(option->name) + 1);
            gv_buffer_append(&bytes, option->values[0], strlen(option->values[0]) + 1);
        }
    }
    gv_status status = write_note(graph, context, location, &bytes);
    gv_buffer_free(&bytes);
    return status;
}

gv_status gv_mounts_remove(gv_mounts *mounts, gv_graph *graph, gv_context *context, const char *location,
                           const void *remover) {
    gv_status status = read_note(graph, context, location, &(note){0});
    if (status == GV_STOP) {
        return gv_fail(context, GV_SCHEMA_ERROR, "NotMounted",
                       "'%s' is not mounted. CALL show_mounts() lists what is", location);
    }
    GV_TRY(status);
    GV_TRY(gv_graph_remove_mounted(graph, context, location));
    GV_TRY(write_note(graph, context, location, NULL));
    pthread_mutex_lock(&mounts->lock);
    entry *known = *link_to(mounts, location);
    if (known) {
        known->remover = remover;
    }
    pthread_mutex_unlock(&mounts->lock);
    return GV_OK;
}

void gv_mounts_settle(gv_mounts *mounts, const void *remover, bool committed) {
    pthread_mutex_lock(&mounts->lock);
    for (entry **link = &mounts->entries; *link;) {
        entry *each = *link;
        if (each->remover == remover && committed) {
            *link = each->next;
            free_entry(each);
        } else {
            each->remover = each->remover == remover ? NULL : each->remover;
            link = &each->next;
        }
    }
    pthread_mutex_unlock(&mounts->lock);
}

/* For an archive that was mounted before the database was opened. */
static gv_status restore_entry(gv_context *context, const char *location, const note *recorded,
                               entry **link) {
    entry *made = NULL;
    gv_status status;
    GV_TRY_DONE(new_entry(context->memory, location, location, &made));
    for (const char *name = recorded->options; name < recorded->end;) {
        const char *value = name + strlen(name) + 1;
        GV_TRY_DONE(keep_option(made, name, &value, 1));
        name = value + strlen(value) + 1;
    }
    *link = made;
    made = NULL;
done:
    free_entry(made);
    return status;
}

static gv_status open_again(const gv_mounts *mounts, gv_context *context, const entry *known,
                            gv_mount **mount) {
    gv_options options = {known->options.items, known->options.count};
    gv_status status =
        gv_mount_open(context, &mounts->plugins, mounts->scratch_folder, known->location, &options, mount);
    if (status == GV_FAILED && context->error.kind == GV_IO_ERROR) {
        gv_error_prefix(context,
                        "Cannot read the mounted archive '%s'; UNMOUNT it, or MOUNT it again with any "
                        "credentials that it needs. ",
                        known->name);
    }
    return status;
}

/* Lets go of the open archive if its files have changed, or its cache has grown too large. */
static gv_status drop_if_stale(entry *known, gv_context *context) {
    if (!known->mount) {
        return GV_OK;
    }
    bool changed;
    gv_options options = {known->options.items, known->options.count};
    GV_TRY(gv_archive_root_has_changed(known->mount->cache.root, context, &options, &changed));
    uint64_t limit = GV_MAX(gv_memory_limit(context->memory), LEAST_SCRATCH_LIMIT / SCRATCH_BUDGETS);
    if (changed || gv_archive_cache_size_on_disk(&known->mount->cache) / SCRATCH_BUDGETS > limit) {
        close_archive(known);
    }
    return GV_OK;
}

static gv_status require_shape(gv_context *context, const gv_mount *mount, const note *recorded) {
    return mount->shape == recorded->shape ? GV_OK
                                           : gv_fail(context, GV_IO_ERROR, "ArchiveChanged",
                                                     "The archive '%s' has changed since it was mounted. "
                                                     "MOUNT it again to read it as it is now",
                                                     gv_archive_root_name(mount->cache.root));
}

/* Needs the lock. */
static gv_status find_entry(gv_graph *graph, gv_context *context, const char *location, note *recorded,
                            entry **found) {
    gv_status status = read_note(graph, context, location, recorded);
    if (status == GV_STOP) {
        return gv_fail(context, GV_CORRUPTION_ERROR, "Inconsistent",
                       "The catalog has lost its record of '%s'", location);
    }
    GV_TRY(status);
    entry **link = link_to(gv_graph_provider_state(graph), location);
    GV_TRY(*link ? GV_OK : restore_entry(context, location, recorded, link));
    *found = *link;
    return GV_OK;
}

static gv_mount *attached(gv_graph *graph, const char *location) {
    const attachment *each = atomic_load_explicit(gv_graph_provided(graph), memory_order_acquire);
    while (each && each->location != location) {
        each = each->next;
    }
    return each ? each->mount : NULL;
}

/* Needs the lock. */
static gv_status add_attachment(gv_graph *graph, gv_context *context, const char *location) {
    note recorded;
    entry *known;
    GV_TRY(find_entry(graph, context, location, &recorded, &known));
    GV_TRY(drop_if_stale(known, context));
    GV_TRY(known->mount ? GV_OK : open_again(gv_graph_provider_state(graph), context, known, &known->mount));
    GV_TRY(require_shape(context, known->mount, &recorded));
    attachment *added = gv_new(context->memory, attachment);
    GV_NEED(added);
    gv_mount_retain(known->mount);
    *added = (attachment){*gv_graph_provided(graph), location, known->mount};
    atomic_store_explicit(gv_graph_provided(graph), added, memory_order_release);
    return GV_OK;
}

gv_status gv_mounts_attach(gv_graph *graph, gv_context *context, const char *location, gv_mount **mount) {
    *mount = attached(graph, location);
    if (GV_LIKELY(*mount != NULL)) {
        return GV_OK;
    }
    gv_mounts *mounts = gv_graph_provider_state(graph);
    pthread_mutex_lock(&mounts->lock);
    atomic_store_explicit(&mounts->is_used, true, memory_order_relaxed);
    gv_status status = attached(graph, location) ? GV_OK : add_attachment(graph, context, location);
    pthread_mutex_unlock(&mounts->lock);
    *mount = attached(graph, location);
    return status;
}

/* A mounted table as the catalog has it, and what reading the archive has shown beyond that. */
typedef struct lesson {
    gv_table_id id;
    const gv_origin *origin;
    const gv_columns *columns;
    const gv_rel_table *rels;            /* NULL for nodes. */
    const gv_lazy_columns *read_columns; /* NULL unless one of them has estimates that the catalog lacks. */
    gv_rel_table read_rels;
    bool has_closer_rels;
} lesson;

/* False if there is nothing to tell. A claim that the edges break is left as it is, for the read to report.
 */
static bool learn(const gv_mount *mount, gv_context *context, lesson *table) {
    uint32_t index = table->origin->index;
    if (!mount || index >= (table->rels ? mount->archive.rels.count : mount->archive.nodes.count)) {
        return false;
    }
    const gv_lazy_columns *read =
        table->rels ? gv_mounted_rels_columns(&mount->rels[index]) : &mount->nodes[index].properties;
    table->read_columns = NULL;
    for (uint32_t i = 0; i < GV_MIN(read->count, table->columns->count); i++) {
        const gv_column *estimates = read->estimates[i];
        if (estimates && estimates->distinct > 0 && table->columns->items[i].distinct == 0) {
            table->read_columns = read;
        }
    }
    if (table->rels) {
        table->read_rels = *table->rels;
        table->has_closer_rels = gv_mounted_rels_refine(&mount->rels[index], &table->read_rels) &&
                                 gv_mount_confirm(mount, context, table->rels, &table->read_rels) == GV_OK;
    }
    return table->read_columns || table->has_closer_rels;
}

/* What is known holds for one version of the files, so the transaction is tied to that first. An archive
 * that cannot be reached is closed, lest it hold up more transactions that may not even need it. Needs the
 * lock. */
static gv_status refine_table(gv_mounts *mounts, gv_graph *graph, gv_context *context, lesson *table) {
    const char *location = table->origin->location;
    if (location && !attached(graph, location)) {
        entry *known = *link_to(mounts, location);
        if (!known || !learn(known->mount, context, table)) {
            return GV_OK;
        }
        gv_status status = add_attachment(graph, context, location);
        if (status == GV_FAILED && context->error.kind != GV_INTERRUPTED) {
            close_archive(known);
            return GV_OK;
        }
        GV_TRY(status);
    }
    if (!location || !learn(attached(graph, location), context, table)) {
        return GV_OK;
    }
    GV_TRY(table->has_closer_rels ? gv_graph_refine_rels(graph, &table->read_rels) : GV_OK);
    return table->read_columns ? gv_graph_refine_columns(graph, table->id, table->read_columns->estimates)
                               : GV_OK;
}

static gv_status refine_tables(gv_mounts *mounts, gv_graph *graph, gv_context *context) {
    const gv_catalog told = *gv_graph_catalog(graph);
    for (uint32_t id = 0; id < told.nodes.count; id++) {
        const gv_node_table *nodes = told.nodes.items[id];
        GV_TRY(nodes ? refine_table(mounts, graph, context,
                                    &(lesson){{id, false}, &nodes->origin, &nodes->columns})
                     : GV_OK);
    }
    for (uint32_t id = 0; id < told.rels.count; id++) {
        const gv_rel_table *rels = told.rels.items[id];
        GV_TRY(rels ? refine_table(mounts, graph, context,
                                   &(lesson){{id, true}, &rels->origin, &rels->columns, rels})
                    : GV_OK);
    }
    return GV_OK;
}

gv_status gv_mounts_refine(gv_mounts *mounts, gv_graph *graph, gv_context *context) {
    /* Whoever has the lock may be waiting for a server, and a plan is right without this. */
    if (!mounts->is_used || pthread_mutex_trylock(&mounts->lock) != 0) {
        return GV_OK;
    }
    gv_status status = refine_tables(mounts, graph, context);
    pthread_mutex_unlock(&mounts->lock);
    return status;
}

void gv_mounts_detach(void *provided) {
    for (attachment *each = provided, *next; each; each = next) {
        next = each->next;
        gv_mount_release(each->mount);
        gv_free(each);
    }
}

static gv_status check_archive(gv_graph *graph, gv_context *context, const char *location) {
    gv_mounts *mounts = gv_graph_provider_state(graph);
    note recorded;
    entry *known;
    gv_mount *mount = NULL;
    pthread_mutex_lock(&mounts->lock);
    gv_status status = find_entry(graph, context, location, &recorded, &known);
    if (status == GV_OK) {
        status = open_again(mounts, context, known, &mount);
    }
    pthread_mutex_unlock(&mounts->lock);
    GV_TRY_DONE(status);
    GV_TRY_DONE(require_shape(context, mount, &recorded));
    status = gv_mount_check(mount, context);
done:
    gv_mount_release(mount);
    return status;
}

gv_status gv_mounts_check(gv_graph *graph, gv_context *context) {
    GV_EACH (table, gv_graph_catalog(graph)->nodes) {
        if (*table && (*table)->origin.location && (*table)->origin.index == 0) {
            GV_TRY(check_archive(graph, context, (*table)->origin.location));
        }
    }
    return GV_OK;
}
