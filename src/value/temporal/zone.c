/* The process's table of named zones. Entries are only ever added, under a lock, and are published by the
 * count, so that readers take no lock. */
#include "value/temporal/zone.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "value/temporal/moment.h"
#include "value/temporal/tzif.h"

enum {
    ZONE_LIMIT = 2048,
    ZONE_FILE_LIMIT = 16384
};

typedef struct named_zone {
    char name[GV_ZONE_NAME_SIZE];
    gv_tzif history;
    uint8_t file[ZONE_FILE_LIMIT];
} named_zone;

static named_zone *zones[ZONE_LIMIT];
static atomic_int zone_count;
static gv_memory *zone_memory;
static pthread_mutex_t zone_lock = PTHREAD_MUTEX_INITIALIZER;

/* Without dots, a name cannot leave the folder; without empty steps, a file has only one name. */
static bool is_zone_name(const char *name, size_t length) {
    for (size_t i = 0; i < length; i++) {
        bool is_letter = (unsigned)((name[i] | ' ') - 'a') <= 'z' - 'a';
        bool starts_step = i == 0 || name[i - 1] == '/';
        if (!is_letter && (starts_step || name[i] == '\0' || !strchr("0123456789/_+-", name[i]))) {
            return false;
        }
    }
    return length > 0 && length < GV_ZONE_NAME_SIZE;
}

static bool find_loaded(const char *name, size_t length, gv_zone *zone) {
    int count = atomic_load_explicit(&zone_count, memory_order_acquire);
    for (int i = 0; i < count; i++) {
        if (zones[i]->name[length] == '\0' && memcmp(zones[i]->name, name, length) == 0) {
            *zone = GV_NAMED_ZONE + i;
            return true;
        }
    }
    return false;
}

static const char *zone_folder(void) {
    const char *folder = getenv("TZDIR");
    return folder && *folder ? folder : "/usr/share/zoneinfo";
}

static bool read_history(named_zone *zone) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", zone_folder(), zone->name);
    FILE *file = fopen(path, "rbe");
    if (!file) {
        zone->history = (gv_tzif){.has_rule = true};
        return strcmp(zone->name, "UTC") == 0;
    }
    size_t size = fread(zone->file, 1, sizeof zone->file, file);
    fclose(file);
    return gv_tzif_parse(zone->file, size, &zone->history);
}

/* Needs the lock. GV_STOP if there is no such zone. */
static gv_status load(const char *name, size_t length, gv_zone *zone) {
    if (find_loaded(name, length, zone)) {
        return GV_OK;
    }
    if (!zone_memory) {
        GV_NEED(zone_memory = gv_memory_create(0));
    }
    named_zone *loaded = gv_new(zone_memory, named_zone);
    GV_NEED(loaded);
    memcpy(loaded->name, name, length);
    int index = atomic_load(&zone_count);
    if (index == ZONE_LIMIT || !read_history(loaded)) {
        gv_free(loaded);
        return GV_STOP;
    }
    zones[index] = loaded;
    atomic_store_explicit(&zone_count, index + 1, memory_order_release);
    *zone = GV_NAMED_ZONE + index;
    return GV_OK;
}

gv_status gv_zone_look_up(const char *name, size_t length, gv_zone *zone) {
    if (!is_zone_name(name, length)) {
        return GV_STOP;
    }
    if (find_loaded(name, length, zone)) {
        return GV_OK;
    }
    pthread_mutex_lock(&zone_lock);
    gv_status status = load(name, length, zone);
    pthread_mutex_unlock(&zone_lock);
    return status;
}

gv_status gv_zone_find(gv_context *context, const char *name, size_t length, gv_zone *zone) {
    gv_status status = gv_zone_look_up(name, length, zone);
    if (status != GV_STOP) {
        return status;
    }
    return gv_temporal_fail(context,
                            "Unknown time zone '%.*s'. Use an offset such as '+01:00', or a name such as "
                            "'Europe/Stockholm' that has a file in %s (set by TZDIR)",
                            gv_quoted_length(name, length), name, zone_folder());
}

const char *gv_zone_name(gv_zone zone) {
    return zone < GV_NAMED_ZONE ? NULL : zones[zone - GV_NAMED_ZONE]->name;
}

int32_t gv_zone_offset(gv_zone zone, int64_t utc_seconds) {
    return zone < GV_NAMED_ZONE ? zone : gv_tzif_offset(&zones[zone - GV_NAMED_ZONE]->history, utc_seconds);
}

int64_t gv_zone_instant(gv_zone zone, int64_t local_seconds, int32_t preferred_offset) {
    if (zone < GV_NAMED_ZONE) {
        return local_seconds - zone;
    }
    int32_t before = gv_zone_offset(zone, local_seconds - GV_SECONDS_PER_DAY);
    const int32_t candidates[] = {preferred_offset, before,
                                  gv_zone_offset(zone, local_seconds + GV_SECONDS_PER_DAY),
                                  gv_zone_offset(zone, local_seconds - before)};
    for (size_t i = 0; i < GV_COUNT_OF(candidates); i++) {
        if (gv_zone_offset(zone, local_seconds - candidates[i]) == candidates[i]) {
            return local_seconds - candidates[i];
        }
    }
    return local_seconds - before;
}
