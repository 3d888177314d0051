/* One schema for all files. Types that were guessed from text are guessed again over all of it; the others
 * become the closest type that holds every file's values. */
#include "format/dataset/dataset.h"
#include "format/names.h"
#include "format/text/guess.h"
#include "value/cast.h"

typedef struct column_facts {
    gv_guess guess;
    gv_guess spelling;  /* Also of files for which the type is declared. */
    uint32_t last_file; /* The number, from 1, of the last file that had it; 0 if only folders do. */
} column_facts;

typedef struct union_of_files {
    gv_dataset *dataset;
    gv_name_table names; /* A type is that of the files that did not guess, or NULL. */
    GV_ARRAY(column_facts) facts;
} union_of_files;

/* A name matches one that differs only in case, unless the file has that one too. */
static uint32_t match(const union_of_files *self, const gv_schema *own, const char *name) {
    uint32_t column = gv_name_table_find(&self->names, name, strlen(name));
    if (column != GV_NO_COLUMN || own == &self->dataset->files.items[0].member.source->schema) {
        return column;
    }
    column = gv_schema_match(&self->names.schema, name);
    if (column == GV_NO_COLUMN || !own) {
        return column;
    }
    uint32_t rival = gv_schema_match(own, self->names.schema.items[column].name);
    return rival != GV_NO_COLUMN && own->items[rival].name == name ? column : GV_NO_COLUMN;
}

static gv_status find_or_add(union_of_files *self, const gv_schema *own, const char *name, uint32_t *column) {
    gv_arena *arena = &self->dataset->arena;
    *column = match(self, own, name);
    if (*column != GV_NO_COLUMN) {
        return GV_OK;
    }
    *column = self->facts.count;
    GV_TRY(gv_name_table_add(&self->names, arena, name, strlen(name), NULL));
    return gv_push(arena, &self->facts, (column_facts){0});
}

static gv_status include_type(gv_arena *arena, const gv_type **united, const gv_type *type) {
    GV_NEED(*united = !*united || gv_type_equal(*united, type) ? type : gv_type_unite(arena, *united, type));
    return GV_OK;
}

/* Notes in `columns` where each of the file's own went. A name that it repeats gets a column of its own. */
static gv_status add_columns(union_of_files *self, uint32_t number, const gv_source *source,
                             uint32_t *columns) {
    gv_arena *arena = &self->dataset->arena;
    for (uint32_t i = 0; i < source->schema.count; i++) {
        const char *name = source->schema.items[i].name;
        GV_TRY(find_or_add(self, &source->schema, name, &columns[i]));
        while (self->facts.items[columns[i]].last_file == number + 1) {
            GV_NEED(name = gv_arena_printf(arena, "%s_%u", name, i));
            GV_TRY(find_or_add(self, &source->schema, name, &columns[i]));
        }
        column_facts *facts = &self->facts.items[columns[i]];
        facts->last_file = number + 1;
        gv_guess guess = source->guesses ? source->guesses[i] : 0;
        facts->spelling |= guess & GV_GUESS_SPELLING;
        if (guess && !(guess & GV_GUESS_DECLARED)) {
            facts->guess |= guess;
        } else {
            GV_TRY(include_type(arena, &self->names.schema.items[columns[i]].type,
                                source->schema.items[i].type));
        }
    }
    return GV_OK;
}

static gv_status set_origins(union_of_files *self, gv_dataset_file *file, const uint32_t *columns) {
    uint32_t count = self->facts.count;
    GV_NEED(file->origins = gv_arena_array(&self->dataset->arena, gv_origin, count));
    memset(file->origins, UINT8_MAX, count * sizeof(gv_origin));
    for (uint32_t i = 0; i < file->member.source->schema.count; i++) {
        file->origins[columns[i]].column = i;
    }
    for (uint32_t i = 0; i < file->pairs.count; i++) {
        const gv_hive_pair *pair = &file->pairs.items[i];
        uint32_t column = match(self, NULL, pair->name);
        if (column != GV_NO_COLUMN && file->origins[column].column == GV_NO_COLUMN) {
            file->origins[column].constant = i;
            self->facts.items[column].guess |= gv_hive_guess(pair);
        }
    }
    return GV_OK;
}

/* A partition has the same type whichever of its folders are read. */
static void guess_unopened(union_of_files *self) {
    GV_EACH (pairs, self->dataset->unopened) {
        GV_EACH (pair, *pairs) {
            uint32_t column = match(self, NULL, pair->name);
            if (column != GV_NO_COLUMN && self->facts.items[column].last_file == 0) {
                self->facts.items[column].guess |= gv_hive_guess(pair);
            }
        }
    }
}

static gv_status cast_constant(gv_dataset *dataset, gv_context *context, gv_dataset_file *file,
                               uint32_t index, const gv_type *type) {
    const gv_hive_pair *pair = &file->pairs.items[index];
    gv_value text = gv_hive_text(pair);
    gv_status status = gv_value_cast(context, &dataset->arena, &text, type, &file->constants[index]);
    if (status == GV_FAILED) {
        gv_error_prefix(context, "%s, partition '%s': ", file->member.file.name, pair->name);
    }
    return status;
}

/* A file that does not show how its numbers or dates are spelled goes by the others. */
static gv_status agree(gv_dataset *dataset, gv_source *source, uint32_t column, const gv_type *guessed,
                       gv_guess spelling) {
    gv_guess *guess = &source->guesses[column];
    *guess |= *guess & GV_GUESS_BOTH_WAYS ? 0 : spelling;
    if (*guess & GV_GUESS_DECLARED) {
        return GV_OK;
    }
    source->schema.items[column].type = guessed;
    const char *warning = source->text_warnings ? source->text_warnings[column] : NULL;
    return warning && guessed->id == GV_TYPE_STRING
               ? gv_source_warn(&dataset->source, &dataset->arena, warning)
               : GV_OK;
}

static gv_status settle_column(union_of_files *self, gv_context *context, uint32_t column,
                               const gv_schema *expected) {
    gv_dataset *dataset = self->dataset;
    gv_field *field = &self->names.schema.items[column];
    column_facts facts = self->facts.items[column];
    const gv_type *guessed =
        facts.guess == GV_GUESS_NOTHING && field->type ? field->type : gv_guess_type(facts.guess);
    uint32_t wanted = facts.last_file == 0 ? gv_schema_match(expected, field->name) : GV_NO_COLUMN;
    if (wanted != GV_NO_COLUMN && expected->items[wanted].type->id != GV_TYPE_ANY) {
        GV_NEED(guessed = gv_type_copy(&dataset->arena, expected->items[wanted].type));
    }
    if (facts.guess || !field->type) {
        GV_TRY(include_type(&dataset->arena, &field->type, guessed));
    }
    GV_EACH (file, dataset->files) {
        gv_source *source = file->member.source;
        gv_origin origin = file->origins[column];
        if (origin.constant != GV_NO_COLUMN) {
            GV_TRY(cast_constant(dataset, context, file, origin.constant, guessed));
        } else if (origin.column != GV_NO_COLUMN && source->guesses && source->guesses[origin.column]) {
            GV_TRY(agree(dataset, source, origin.column, guessed, facts.spelling));
        }
    }
    return GV_OK;
}

/* Files with no rows and no header still load into a table, but there is nothing to say about them alone. */
static gv_status adopt_expected(union_of_files *self, gv_context *context, const gv_schema *expected) {
    gv_dataset *dataset = self->dataset;
    const gv_file *first = &dataset->files.items[0].member.file;
    if ((!expected || expected->count == 0) && dataset->source.rows == 0 && first->size == 0) {
        return gv_fail(context, GV_DATA_ERROR, "EmptyFile", "%s is empty", first->name);
    }
    for (uint32_t i = 0; expected && dataset->source.rows == 0 && i < expected->count; i++) {
        const char *name = expected->items[i].name;
        uint32_t column;
        GV_NEED(name = name && *name ? name : gv_arena_printf(&dataset->arena, "f%u", i));
        GV_TRY(find_or_add(self, NULL, name, &column));
        GV_NEED(self->names.schema.items[column].type =
                    gv_type_copy(&dataset->arena, expected->items[i].type));
    }
    return GV_OK;
}

gv_status gv_dataset_unite(gv_dataset *self, gv_context *context, const gv_schema *expected) {
    union_of_files all = {.dataset = self};
    uint32_t **columns = gv_arena_array(&self->arena, uint32_t *, self->files.count);
    GV_NEED(columns);
    for (uint32_t i = 0; i < self->files.count; i++) {
        const gv_source *source = self->files.items[i].member.source;
        GV_NEED(columns[i] = gv_arena_array(&self->arena, uint32_t, source->schema.count));
        GV_TRY(add_columns(&all, i, source, columns[i]));
    }
    GV_TRY(all.facts.count == 0 ? adopt_expected(&all, context, expected) : GV_OK);
    GV_EACH (file, self->files) {
        uint32_t column;
        GV_NEED(file->constants = gv_arena_zeros(&self->arena, gv_value, file->pairs.count));
        GV_EACH (pair, file->pairs) {
            GV_TRY(find_or_add(&all, NULL, pair->name, &column));
        }
    }
    for (uint32_t i = 0; i < self->files.count; i++) {
        GV_TRY(set_origins(&all, &self->files.items[i], columns[i]));
    }
    guess_unopened(&all);
    for (uint32_t i = 0; i < all.facts.count; i++) {
        GV_TRY(settle_column(&all, context, i, expected));
    }
    self->source.schema = all.names.schema;
    return GV_OK;
}
