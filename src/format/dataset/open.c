/* Opening a dataset: finding its files, and opening a source over each. */
#include "base/pool.h"
#include "format/dataset/dataset.h"
#include "format/registry.h"

enum {
    MOST_OPEN_FILES = 64,
    /* Opening a remote file is mostly waiting, so it gets more threads than there are processors. */
    REMOTE_THREADS = 16
};

typedef struct opening {
    gv_dataset *dataset;
    const gv_options *options;
    const gv_schema *expected;
} opening;

/* The length of the folders at the start of a path that every location spells out. */
static size_t spelled_length(const char *const *locations, size_t count, const char *path) {
    size_t shortest = strlen(path);
    for (size_t i = 0; i < count; i++) {
        size_t folders = 0;
        size_t same = 0;
        for (; locations[i][same] && locations[i][same] == path[same]; same++) {
            folders = path[same] == '/' ? same + 1 : folders;
        }
        shortest = GV_MIN(shortest, locations[i][same] == '\0' && path[same] == '/' ? same : folders);
    }
    return shortest;
}

static size_t authority_length(const char *location) {
    const char *mark = strstr(location, "://");
    return mark ? (size_t)(mark - location) + strlen("://") + strcspn(mark + strlen("://"), "/") : 0;
}

static bool share_authority(const char *first, const char *second) {
    size_t length = authority_length(first);
    return length == authority_length(second) && strncmp(first, second, length) == 0;
}

/* Tells a file system of the locations that it will be asked about in turn, so that it can overlap them. */
static void announce(gv_file_system *system, const char *const *locations, size_t count) {
    for (size_t i = 0; system->class->will_open && i < count && share_authority(locations[0], locations[i]);
         i++) {
        if (!strchr(locations[i], '*') && strrchr(locations[i], '/')[1] != '\0') {
            system->class->will_open(system, &(gv_entry){locations[i]}, 1);
        }
    }
}

static gv_status add_files(gv_dataset *self, gv_context *context, const gv_plugins *plugins,
                           const char *const *locations, size_t count, gv_options *options) {
    gv_file_system *system = NULL;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !share_authority(locations[i], locations[i - 1])) {
            GV_TRY(gv_push(&self->arena, &self->systems, NULL));
            GV_TRY(gv_file_system_for(context, plugins ? plugins->schemes : NULL, locations[i], options,
                                      &system));
            self->systems.items[self->systems.count - 1] = system;
            announce(system, locations + i, count - i);
        }
        gv_entries entries = {0};
        GV_TRY(gv_file_system_expand(system, context, locations[i], &self->arena, &entries));
        GV_EACH (entry, entries) {
            gv_member member = {.settings = &self->settings, .system = system, .path = entry->path};
            GV_TRY(gv_push(&self->arena, &self->files, (gv_dataset_file){member, entry->size}));
        }
    }
    return GV_OK;
}

/* Tells each file system of its files, so that it can open them ahead. */
static gv_status announce_files(gv_dataset *self) {
    const gv_dataset_file *files = self->files.items;
    gv_entry *entries = gv_arena_array(&self->arena, gv_entry, self->files.count);
    GV_NEED(entries);
    for (uint32_t first = 0, end = 0; first < self->files.count; first = end) {
        gv_file_system *system = files[first].member.system;
        for (; end < self->files.count && files[end].member.system == system; end++) {
            entries[end] = (gv_entry){files[end].member.path, .size = files[end].listed_size};
        }
        if (system->class->will_open) {
            system->class->will_open(system, entries + first, end - first);
        }
    }
    return GV_OK;
}

static gv_status open_later_file(gv_context *context, void *state, size_t index) {
    const opening *job = state;
    gv_options own = {.count = job->options ? job->options->count : 0};
    GV_NEED(own.items = gv_new_array(context->memory, gv_option, own.count));
    for (uint32_t i = 0; i < own.count; i++) {
        own.items[i] = job->options->items[i];
    }
    gv_status status =
        gv_member_open(&job->dataset->files.items[index + 1].member, context, &own, job->expected);
    gv_free(own.items);
    return status;
}

/* The first file takes the options. A few local files are opened in turn, so that each can use all threads.
 */
static gv_status open_files(gv_dataset *self, gv_context *context, gv_options *options,
                            const gv_schema *expected) {
    opening job = {self, options, expected};
    size_t later_count = self->files.count - 1;
    gv_member *first = &self->files.items[0].member;
    GV_TRY(gv_member_open(first, context, options, expected));
    if (first->file.remote && later_count > 1) {
        gv_context wide = *context;
        GV_NEED(wide.pool =
                    gv_pool_create(context->memory, GV_MAX(REMOTE_THREADS, gv_pool_size(context->pool))));
        gv_status status = gv_parallel_for(&wide, later_count, open_later_file, &job);
        gv_pool_destroy(wide.pool);
        context->error = wide.error;
        return status;
    }
    if (later_count >= 2 * (size_t)gv_pool_size(context->pool)) {
        return gv_parallel_for(context, later_count, open_later_file, &job);
    }
    for (size_t i = 0; i < later_count; i++) {
        GV_TRY(open_later_file(context, &job, i));
    }
    return GV_OK;
}

static gv_status take_settings(gv_dataset *self, gv_context *context, const gv_plugins *plugins,
                               gv_options *options) {
    gv_member_settings *settings = &self->settings;
    const char *format = NULL;
    settings->formats = plugins ? plugins->formats : NULL;
    GV_NEED(settings->mirror = gv_mirror_create(context->memory));
    /* Hints that formats may ignore. */
    gv_options_take(options, "infer_columns");
    gv_options_take(options, "preview");
    GV_TRY(gv_options_text(context, options, "file_format", &format));
    GV_TRY(gv_options_text(context, options, "format", &format));
    GV_TRY(format ? gv_format_named(context, settings->formats, format, &settings->format) : GV_OK);
    GV_TRY(gv_options_text(context, options, "encoding", &settings->encoding));
    if (settings->encoding) {
        GV_NEED(settings->encoding =
                    gv_arena_text(&self->arena, settings->encoding, strlen(settings->encoding)));
    }
    return GV_OK;
}

/* By default only the folders that the locations leave open are partitions; when asked for, all are. */
static gv_status find_partitions(gv_dataset *self, gv_context *context, const char *const *locations,
                                 size_t count, gv_options *options) {
    bool is_given = gv_options_take(options, "hive_partitioning");
    bool is_on = true;

    GV_TRY(gv_options_boolean(context, options, "hive_partitioning", &is_on));

    size_t spelled = is_given ? 0 : spelled_length(locations, count, self->files.items[0].member.path);
    GV_EACH (file, self->files) {
        const char *path = file->member.path;
        bool has_query =
            strncmp(path, "http", strlen("http")) == 0 && strstr(path, "://") && strchr(path, '?');
        if (is_on && !has_query) {
            GV_TRY(gv_hive_parse(&self->arena, path + GV_MIN(spelled, strlen(path)), &file->pairs));
        }
    }
    return GV_OK;
}

static gv_status add_names(gv_dataset *self, gv_context *context, gv_options *options) {
    bool adds_name = false;
    GV_TRY(gv_options_boolean(context, options, "filename", &adds_name));
    for (uint32_t i = 0; adds_name && i < self->files.count; i++) {
        gv_dataset_file *file = &self->files.items[i];
        const char *name = file->member.file.name;
        GV_TRY(gv_push(&self->arena, &file->pairs, (gv_hive_pair){"filename", name, strlen(name)}));
    }
    return GV_OK;
}

static gv_status sum_up(gv_dataset *self) {
    GV_EACH (file, self->files) {
        const gv_source *source = file->member.source;
        const char *name = file->member.file.name;
        self->source.rows += source->rows;
        self->source.has_names |= source->has_names;
        self->source.version = gv_hash_combine(gv_hash_combine(self->source.version, source->version),
                                               gv_hash_bytes(name, strlen(name)));
        GV_EACH (warning, source->warnings) {
            GV_TRY(gv_source_warn(&self->source, &self->arena, *warning));
        }
    }
    return GV_OK;
}

/* Made-up names match no real ones, so such a mix would quietly give two sets of columns. */
static gv_status check_headers_agree(const gv_dataset *self, gv_context *context) {
    GV_EACH (file, self->files) {
        const gv_source *source = file->member.source;
        if (self->source.has_names && !source->has_names && source->schema.count > 0) {
            return gv_fail(context, GV_DATA_ERROR, "MissingHeader",
                           "%s seems to have no header, unlike other files. Set the option header or names, "
                           "or read it apart",
                           file->member.file.name);
        }
    }
    return GV_OK;
}

static gv_status open_dataset(gv_context *context, const gv_plugins *plugins, const char *const *locations,
                              size_t location_count, gv_options *options, const gv_schema *expected,
                              const gv_interest *interest, gv_source **source) {
    if (location_count == 0) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidArgumentValue",
                       "The list of files to read is empty");
    }
    gv_status status = GV_OK;
    gv_dataset *self = gv_new(context->memory, gv_dataset);
    GV_NEED(self);
    self->source.class = &gv_dataset_class;
    self->arena = gv_arena_make(context->memory);
    self->request_arena = gv_arena_make(context->memory);
    GV_TRY_DONE(take_settings(self, context, plugins, options));
    GV_TRY_DONE(add_files(self, context, plugins, locations, location_count, options));
    GV_TRY_DONE(find_partitions(self, context, locations, location_count, options));
    GV_TRY_DONE(gv_dataset_narrow(self, context, interest));
    GV_TRY_DONE(announce_files(self));
    self->settings.keeps_files_open = self->files.count <= MOST_OPEN_FILES;
    GV_TRY_DONE(open_files(self, context, options, expected));
    GV_TRY_DONE(add_names(self, context, options));
    GV_TRY_DONE(sum_up(self));
    GV_TRY_DONE(check_headers_agree(self, context));
    GV_TRY_DONE(gv_dataset_unite(self, context, expected));
    if (self->unopened.count > 0 && interest->takes_any_column) {
        GV_TRY_DONE(gv_source_warn(
            &self->source, &self->arena,
            gv_arena_printf(
                &self->arena,
                "only %u of the %u files were opened, so columns that only the others have are left out",
                self->files.count, self->files.count + self->unopened.count)));
    }
    *source = &self->source;
done:
    if (status != GV_OK) {
        gv_source_close(&self->source);
    }
    return status;
}

gv_status gv_source_open(gv_context *context, const gv_plugins *plugins, const char *const *locations,
                         size_t location_count, gv_options *options, const gv_schema *expected,
                         gv_source **source) {
    return open_dataset(context, plugins, locations, location_count, options, expected, NULL, source);
}

gv_status gv_source_open_for(gv_context *context, const gv_plugins *plugins, const char *const *locations,
                             size_t location_count, gv_options *options, const gv_schema *expected,
                             const gv_interest *interest, gv_source **source) {
    gv_source *narrowed;
    GV_TRY(open_dataset(context, plugins, locations, location_count, options, expected, interest, &narrowed));
    if (gv_dataset_suffices((const gv_dataset *)narrowed, interest)) {
        *source = narrowed;
        return GV_OK;
    }
    gv_source_close(narrowed);
    return gv_source_open(context, plugins, locations, location_count, options, expected, source);
}
