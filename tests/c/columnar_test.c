/* Parquet and Arrow below the engine: any values go out and come back, parts may arrive in any order, only
 * the wanted bytes are fetched, and every allocation may fail. */
#include "format/arrow/export.h"
#include "format/arrow/import.h"
#include "format/parquet/parquet.h"
#include "format/parquet/reader.h"
#include "format/settle.h"

#include "random_values.h"

/* A file in memory, outside the budget under test. */
typedef struct memory_file {
    gv_file file;
    gv_output output;
    gv_buffer bytes;
    uint64_t bytes_read;
    uint64_t calls;
} memory_file;

static gv_status read_ranges(gv_file *file, gv_context *caller, const gv_range *ranges, size_t count) {
    memory_file *self = (memory_file *)file;
    (void)caller;
    for (size_t i = 0; i < count; i++) {
        assert_true(ranges[i].offset + ranges[i].size <= file->size);
        memcpy(ranges[i].into, self->bytes.data + ranges[i].offset, ranges[i].size);
        self->bytes_read += ranges[i].size;
    }
    self->calls++;
    return GV_OK;
}

static gv_status append_bytes(gv_output *output, gv_context *caller, const void *data, size_t size) {
    memory_file *self = (memory_file *)((char *)output - offsetof(memory_file, output));
    (void)caller;
    gv_buffer_append(&self->bytes, data, size);
    self->file.size = self->bytes.size;
    return gv_buffer_status(&self->bytes);
}

static memory_file new_file(void) {
    static const gv_file_class file_class = {read_ranges};
    static const gv_output_class output_class = {append_bytes};
    return (memory_file){{&file_class, "test.parquet"}, {&output_class}, gv_buffer_make(context.memory)};
}

typedef struct table {
    gv_schema schema;
    gv_batch *batches;
    uint32_t batch_count;
} table;

static table new_table(uint32_t batch_count, uint32_t rows, uint32_t width) {
    table made = {.batches = gv_arena_array(&arena, gv_batch, batch_count), .batch_count = batch_count};
    for (uint32_t i = 0; i < batch_count; i++) {
        made.batches[i] = (gv_batch){gv_arena_array(&arena, gv_vector, width), width, rows};
    }
    return made;
}

static void add_column(table *rows, const gv_type *type) {
    gv_field field = {gv_arena_printf(&arena, "c%u", rows->schema.count), type};
    assert_ok(gv_push(&arena, &rows->schema, field));
}

/* Entities leave the engine as maps, and a key that only some maps have comes back as null. */
static bool is_exportable(const gv_value *value, bool in_mixed) {
    bool exportable = value->kind < GV_MAP || (value->kind == GV_MAP && in_mixed);
    for (uint32_t i = 0; exportable && value->kind == GV_LIST && i < value->list.count; i++) {
        exportable = is_exportable(&value->list.items[i], in_mixed);
    }
    for (uint32_t i = 0; exportable && value->kind == GV_MAP && i < value->map.count; i++) {
        exportable = is_exportable(&value->map.entries[i].value, in_mixed);
    }
    return exportable;
}

static table random_table(uint32_t batch_count, uint32_t rows) {
    table made = new_table(batch_count, rows, 3);
    for (uint32_t column = 0; column < made.batches->column_count; column++) {
        const gv_type *type = type_named(column == 0 ? "ANY" : PICK(some_types));
        add_column(&made, type);
        for (gv_batch *batch = made.batches; batch < made.batches + batch_count; batch++) {
            gv_vector *vector = &batch->columns[column];
            *vector = random_vector(type, rows, true, false);
            for (uint32_t row = 0; row < rows; row++) {
                gv_value value = gv_vector_get(vector, row);
                value = is_exportable(&value, column == 0) ? value : gv_null();
                value = column == 0 && row == 0 ? gv_integer(1) : value;
                assert_true(gv_vector_put(vector, row, &value));
            }
        }
    }
    return made;
}

/* Row numbers, and columns of noise that does not compress. */
static table numbered_table(uint32_t batch_count, uint32_t width) {
    table made = new_table(batch_count, GV_BATCH_ROWS, width);
    for (uint32_t column = 0; column < width; column++) {
        add_column(&made, gv_type_plain(GV_TYPE_INT64));
        for (uint32_t i = 0; i < batch_count; i++) {
            gv_vector *vector = &made.batches[i].columns[column];
            assert_ok(gv_vector_allocate(&arena, gv_type_plain(GV_TYPE_INT64), GV_BATCH_ROWS, vector));
            for (uint32_t row = 0; row < GV_BATCH_ROWS; row++) {
                vector->integers[row] =
                    column == 0 ? i * GV_BATCH_ROWS + row : (int64_t)gv_hash_word(++draws);
            }
        }
    }
    return made;
}

static gv_status open_parquet(gv_context *caller, void *file, const gv_schema *schema, gv_sink **sink) {
    return gv_parquet_sink_open(NULL, caller, &((memory_file *)file)->output, NULL, schema, sink);
}

/* Each batch is a part. With `head_is_slow`, the first part ends last. */
static gv_status write_parquet(gv_context *caller, const table *rows, bool head_is_slow, memory_file *file) {
    gv_sink *sink = NULL;
    gv_status status;
    GV_TRY_DONE(gv_settling_sink_open(caller, &rows->schema, open_parquet, file, &sink));
    for (uint32_t turn = 0; turn < rows->batch_count; turn++) {
        uint32_t part = (turn + head_is_slow) % rows->batch_count;
        GV_TRY_DONE(sink->class->write(sink, caller, part, &rows->batches[part]));
        GV_TRY_DONE(sink->class->end_part(sink, caller, part));
    }
    status = sink->class->finish(sink, caller);
done:
    gv_sink_close(sink);
    return status;
}

typedef struct comparison {
    const table *expected;
    const uint32_t *columns;
    uint64_t row;
    uint64_t row_limit;
    bool starts_anywhere; /* The last column, of row numbers, says where. At first `row` must be covered. */
} comparison;

static gv_status compare_batch(gv_context *caller, void *state, const gv_batch *batch) {
    comparison *self = state;
    uint32_t rows = self->expected->batches->count;
    (void)caller;
    if (self->starts_anywhere) {
        uint64_t start = (uint64_t)batch->columns[batch->column_count - 1].integers[0];
        assert_true(start <= self->row);
        self->row = start;
        self->starts_anywhere = false;
    }
    for (uint32_t row = 0; row < batch->count; row++, self->row++) {
        for (uint32_t i = 0; i < batch->column_count; i++) {
            const gv_vector *original = &self->expected->batches[self->row / rows].columns[self->columns[i]];
            gv_value expected = gv_vector_get(original, self->row % rows);
            gv_value actual = gv_vector_get(&batch->columns[i], row);
            if (actual.kind != expected.kind || !gv_value_equivalent(&actual, &expected)) {
                fail_msg("%s came back as %s", literal(&expected), literal(&actual));
            }
        }
    }
    return self->row_limit > 0 ? GV_STOP : GV_OK;
}

/* Reads and closes the source. */
static gv_status compare_source(gv_context *caller, gv_source *source, const gv_request *request,
                                comparison *with) {
    gv_status status = source->class->start(source, caller, request);
    for (size_t part = 0; status == GV_OK; part++) {
        status = source->class->read(source, caller, part, compare_batch, with);
    }
    gv_source_close(source);
    return status == GV_STOP ? GV_OK : status;
}

static gv_status compare_whole(gv_context *caller, gv_source *source, const table *rows) {
    static const uint32_t columns[] = {0, 1, 2};
    comparison with = {rows, columns};
    GV_TRY(compare_source(caller, source, &(gv_request){columns, rows->schema.count}, &with));
    assert_int_equal(with.row, rows->batch_count * rows->batches->count);
    return GV_OK;
}

static gv_status through_parquet(gv_context *caller, const table *rows, bool head_is_slow) {
    memory_file file = new_file();
    gv_source *source;
    gv_status status;
    file.file.remote = rows->batch_count % 2;
    GV_TRY_DONE(write_parquet(caller, rows, head_is_slow, &file));
    GV_TRY_DONE(gv_parquet_source_open(NULL, caller, &file.file, NULL, NULL, &source));
    status = compare_whole(caller, source, rows);
done:
    gv_buffer_free(&file.bytes);
    return status;
}

static gv_status through_arrow(gv_context *caller, const table *rows) {
    struct ArrowArrayStream stream;
    gv_source *source;
    GV_TRY(gv_arrow_export_stream(caller, &rows->schema, rows->batches, rows->batch_count, NULL, &stream));
    GV_TRY(gv_arrow_source_open(caller, &stream, "rows", &source));
    return compare_whole(caller, source, rows);
}

static void any_values_come_back(void **state) {
    (void)state;
    for (int round = 0; round < 100; round++) {
        gv_arena_reset(&arena);
        table rows = random_table(1 + below(4), 1 + below(round % 10 == 0 ? 1500 : 40));
        assert_ok(through_parquet(&context, &rows, below(2)));
        assert_ok(through_arrow(&context, &rows));
    }
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    table rows = random_table(3, 4);
    gv_context caller = {.memory = gv_memory_create(GV_GIB)};
    for (int format = 0; format < 2; format++) {
        gv_status status = GV_NO_MEMORY;
        for (int64_t successes = 0; status != GV_OK; successes++) {
            gv_memory_fail_after(caller.memory, successes);
            status = format == 0 ? through_parquet(&caller, &rows, true) : through_arrow(&caller, &rows);
            assert_int_equal(gv_memory_used(caller.memory), 0);
            assert_true(successes < 100000);
        }
    }
    gv_memory_release(caller.memory);
}

static void parts_behind_a_slow_one_wait_outside_memory(void **state) {
    (void)state;
    table rows = numbered_table(600, 3);
    gv_context caller = {.memory = gv_memory_create(8 * GV_MIB)};
    assert_int_equal(through_parquet(&caller, &rows, true), GV_OK);
    gv_memory_release(caller.memory);
}

/* The share of a remote file that a scan moves, in thousandths. */
static uint64_t share_moved(memory_file *file, const table *rows, gv_request request, uint64_t wanted_row) {
    gv_source *source;
    comparison with = {rows, request.columns, wanted_row, request.row_limit, wanted_row > 0};
    file->bytes_read = 0;
    file->calls = 0;
    assert_ok(gv_parquet_source_open(NULL, &context, &file->file, NULL, NULL, &source));
    assert_ok(compare_source(&context, source, &request, &with));
    assert_true(with.row > wanted_row);
    return file->bytes_read * 1000 / file->file.size;
}

static void only_what_is_wanted_is_fetched(void **state) {
    (void)state;
    static const uint32_t columns[] = {1, 2, 3, 4, 5, 6, 7, 8, 0};
    table rows = numbered_table(256, GV_COUNT_OF(columns));
    memory_file file = new_file();
    file.file.remote = true;
    assert_ok(write_parquet(&context, &rows, false, &file));
    assert_in_range(share_moved(&file, &rows, (gv_request){columns, 1}, 0), 120, 130);
    assert_in_range(share_moved(&file, &rows, (gv_request){columns, 9}, 0), 990, 1005);
    assert_in_range(file.calls, 1, 16);
    assert_in_range(share_moved(&file, &rows, (gv_request){columns, 9, .row_limit = 5}, 0), 1, 80);
    gv_bound bound = {0, GV_EQUAL, gv_integer(300000)};
    assert_in_range(share_moved(&file, &rows, (gv_request){columns, 9, &bound, 1}, 300000), 1, 80);
    gv_buffer_free(&file.bytes);
}

static void ranges_of_rows_can_be_read_in_any_order(void **state) {
    (void)state;
    table rows = numbered_table(60, 2);
    memory_file file = new_file();
    const uint32_t column = 1;
    gv_parquet_file *parquet;
    gv_parquet_reader *reader;
    assert_ok(write_parquet(&context, &rows, false, &file));
    assert_ok(gv_parquet_open(&context, &file.file, &parquet));
    assert_ok(gv_parquet_reader_open(&context, parquet, 0, &column, 1, false, &reader));
    for (int round = 0; round < 200; round++) {
        comparison with = {&rows, &column, below(parquet->rows)};
        uint64_t end = with.row + 1 + below(5000);
        end = GV_MIN(end, parquet->rows);
        assert_ok(gv_parquet_reader_seek(reader, &context, with.row, end));
        for (gv_batch batch; gv_parquet_reader_next(reader, &context, &batch) == GV_OK;) {
            assert_ok(compare_batch(&context, &with, &batch));
        }
        assert_int_equal(with.row, end);
    }
    gv_parquet_reader_close(reader);
    gv_parquet_close(parquet);
    gv_buffer_free(&file.bytes);
}

static void count_user(void *users) {
    ++*(int *)users;
}

static void discount_user(void *users) {
    --*(int *)users;
}

static void numbers_are_shared_with_their_owner(void **state) {
    (void)state;
    table rows = numbered_table(1, 1);
    int users = 0;
    struct ArrowArray array;
    assert_ok(gv_arrow_export_array(&context, &rows.schema, rows.batches, 1,
                                    &(gv_arrow_owner){count_user, discount_user, &users}, &array));
    struct ArrowArray moved = *array.children[0];
    array.children[0]->release = NULL;
    array.release(&array);
    assert_ptr_equal(moved.buffers[1], rows.batches->columns->integers);
    assert_int_equal(users, 1);
    moved.release(&moved);
    assert_int_equal(users, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(any_values_come_back),
        TEST(every_allocation_may_fail),
        TEST(parts_behind_a_slow_one_wait_outside_memory),
        TEST(only_what_is_wanted_is_fetched),
        TEST(ranges_of_rows_can_be_read_in_any_order),
        TEST(numbers_are_shared_with_their_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
