/* Leaving unopened the files that a reader has no interest in. The choice is made from their paths alone, and
 * confirmed once the others are open. Text files are never left out, since all of them decide a column's
 * type. */
#include "format/dataset/dataset.h"
#include "format/names.h"
#include "format/registry.h"
#include "value/cast.h"

enum {
    FEW_FILES = 64, /* Up to this many are all opened. */
    PREVIEW_FILES = 16,
};

static const gv_hive_pair *find_pair(const gv_hive_pairs *pairs, const char *name) {
    const gv_hive_pair *found = NULL;
    GV_EACH (pair, *pairs) {
        found = strcmp(pair->name, name) == 0 ? pair : found;
    }
    return found;
}

/* Marks the files in the folders that fail the test. */
static gv_status apply_test(gv_dataset *self, gv_context *context, const gv_column_test *test,
                            bool *unwanted) {
    gv_guess guess = 0;
    GV_EACH (file, self->files) {
        const gv_hive_pair *pair = find_pair(&file->pairs, test->column);
        guess |= pair ? gv_hive_guess(pair) : 0;
    }
    for (uint32_t i = 0; i < self->files.count; i++) {
        const gv_hive_pair *pair = find_pair(&self->files.items[i].pairs, test->column);
        if (pair) {
            gv_value value = gv_hive_text(pair);
            gv_value typed;
            GV_TRY(gv_value_cast(context, &self->arena, &value, gv_guess_type(guess), &typed));
            unwanted[i] |= gv_value_compare(test->comparison, &typed, &test->value) != GV_TRUE;
        }
    }
    return GV_OK;
}

static gv_status has_typed_files(const gv_dataset *self, gv_context *context, bool *typed) {
    *typed = true;
    for (uint32_t i = 0; *typed && i < self->files.count; i++) {
        const gv_format *format = self->settings.format;
        if (!format) {
            GV_TRY(gv_format_for_path(context, self->settings.formats, self->files.items[i].member.path,
                                      &format));
        }
        *typed = format && !format->is_text;
    }
    return GV_OK;
}

gv_status gv_dataset_narrow(gv_dataset *self, gv_context *context, const gv_interest *interest) {
    uint32_t count = self->files.count;
    bool may_narrow = interest && count > FEW_FILES && (interest->tests.count > 0 || interest->rows > 0);
    GV_TRY(may_narrow ? has_typed_files(self, context, &may_narrow) : GV_OK);
    if (!may_narrow) {
        return GV_OK;
    }
    bool *unwanted = gv_arena_zeros(&self->arena, bool, count);
    GV_NEED(unwanted);
    GV_EACH (test, interest->tests) {
        GV_TRY(apply_test(self, context, test, unwanted));
    }
    uint32_t most = interest->rows > 0 ? PREVIEW_FILES : count;
    self->files.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        /* Even a source with no rows needs a file for its columns. */
        bool is_last_chance = i == count - 1 && self->files.count == 0;
        if ((!unwanted[i] && self->files.count < most) || is_last_chance) {
            self->files.items[self->files.count++] = self->files.items[i];
        } else {
            GV_TRY(gv_push(&self->arena, &self->unopened, self->files.items[i].pairs));
        }
    }
    return GV_OK;
}

static bool is_in_a_file(const gv_dataset *self, uint32_t column) {
    GV_EACH (file, self->files) {
        if (file->origins[column].column != GV_NO_COLUMN) {
            return true;
        }
    }
    return false;
}

static bool names_a_folder(const gv_dataset *self, const char *name) {
    GV_EACH (pairs, self->unopened) {
        if (find_pair(pairs, name)) {
            return true;
        }
    }
    return false;
}

bool gv_dataset_suffices(const gv_dataset *self, const gv_interest *interest) {
    if (self->unopened.count == 0) {
        return true;
    }
    const gv_schema *schema = &self->source.schema;
    GV_EACH (name, interest->columns) {
        uint32_t column = gv_schema_match(schema, *name);
        if (column == GV_NO_COLUMN || strcmp(schema->items[column].name, *name) != 0) {
            return false;
        }
    }
    /* A column in a file wins over its folder, so such folders told nothing. */
    GV_EACH (test, interest->tests) {
        if (is_in_a_file(self, gv_schema_match(schema, test->column)) && names_a_folder(self, test->column)) {
            return false;
        }
    }
    return self->source.rows >= interest->rows;
}
