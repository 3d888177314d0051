/* Turning the locations in a statement into paths, options and sources. Option values may be secret, so no
 * message here repeats one. */
#include "api/execution.h"
#include "api/transaction.h"
#include "exec/expression/evaluate.h"
#include "format/arrow/import.h"
#include "value/text.h"

typedef GV_ARRAY(const char *) texts;

gv_status gv_execution_evaluate(gv_execution *execution, const gv_expression *expression, gv_value *value) {
    if (!execution->parameters) {
        GV_TRY(gv_execution_gather_parameters(execution));
    }
    gv_environment environment = {.graph = execution->connection->graph, .parameters = execution->parameters};
    return gv_evaluate_constant(&environment, execution->context, execution->arena, expression,
                                execution->compiled->statement->variables.count, value);
}

static gv_status add_text(gv_execution *execution, const gv_expression *origin, const gv_value *value,
                          texts *list) {
    gv_buffer text = gv_buffer_make(execution->context->memory);
    gv_value_format(&text, value);
    const char *kept = text.failed ? NULL : gv_arena_text(execution->arena, text.data, text.size);
    size_t size = text.size;
    gv_buffer_free(&text);
    GV_NEED(kept);
    if (value->kind == GV_NULL || strlen(kept) != size) {
        return gv_fail_at(execution->context, origin->position, GV_ARGUMENT_ERROR, "InvalidOption",
                          "A location or an option cannot be null, or hold a NUL character");
    }
    return gv_push(execution->arena, list, kept);
}

static gv_status flatten(gv_execution *execution, const gv_expression *origin, const gv_value *value,
                         texts *list) {
    if (value->kind == GV_LIST) {
        for (uint32_t i = 0; i < value->list.count; i++) {
            GV_TRY(add_text(execution, origin, &value->list.items[i], list));
        }
    } else if (value->kind == GV_MAP) {
        for (uint32_t i = 0; i < value->map.count; i++) {
            gv_value key = gv_text(value->map.entries[i].key);
            GV_TRY(add_text(execution, origin, &key, list));
            GV_TRY(add_text(execution, origin, &value->map.entries[i].value, list));
        }
    } else {
        GV_TRY(add_text(execution, origin, value, list));
    }
    return GV_OK;
}

gv_status gv_location_options(gv_execution *execution, const gv_location *location, gv_options **options) {
    gv_options *made = gv_arena_new(execution->arena, gv_options);
    GV_NEED(made);
    made->items = gv_arena_array(execution->arena, gv_option, location->options.count);
    GV_NEED(made->items);
    GV_EACH (option, location->options) {
        gv_value value;
        texts values = {0};
        GV_TRY(gv_execution_evaluate(execution, option->value, &value));
        GV_TRY(flatten(execution, option->value, &value, &values));
        made->items[made->count++] =
            (gv_option){option->name, values.items, values.count, option->value->position};
    }
    *options = made;
    return GV_OK;
}

static bool is_list_of_strings(const gv_value *value) {
    bool strings = value->kind == GV_LIST && value->list.count > 0;
    for (uint32_t i = 0; strings && i < value->list.count; i++) {
        strings = value->list.items[i].kind == GV_STRING;
    }
    return strings;
}

static gv_status evaluate_paths(gv_execution *execution, const gv_expression *where, bool many,
                                texts *paths) {
    gv_value value;
    GV_TRY(gv_execution_evaluate(execution, where, &value));
    if (value.kind != GV_STRING && !(many && is_list_of_strings(&value))) {
        return gv_fail_at(execution->context, where->position, GV_TYPE_ERROR, "InvalidArgumentType",
                          "Expected a path or a URL%s, but got this %s",
                          many ? ", a list of them, or a table such as a data frame" : "",
                          gv_kind_name(value.kind));
    }
    return flatten(execution, where, &value, paths);
}

gv_status gv_location_target(gv_execution *execution, const gv_location *location, const char **target) {
    texts paths = {0};
    GV_TRY(evaluate_paths(execution, location->where, false, &paths));
    *target = paths.items[0];
    return GV_OK;
}

gv_status gv_execution_locate(gv_execution *execution, const char **target, gv_options **options) {
    const gv_location *location = &execution->compiled->statement->location;
    gv_status status;
    GV_TRY(gv_transaction_enter(execution->connection, false));
    GV_TRY_DONE(gv_execution_compile(execution));
    GV_TRY_DONE(gv_location_target(execution, location, target));
    status = gv_location_options(execution, location, options);
done:
    return gv_transaction_leave(execution->connection, status, false);
}

static gv_status open_stream(gv_execution *execution, const gv_expression *where,
                             struct ArrowArrayStream *stream, gv_source **source) {
    if (!stream->release) {
        return gv_fail_at(execution->context, where->position, GV_ARGUMENT_ERROR, "StreamConsumed",
                          "$%s is a stream, and can be read only once", where->name);
    }
    const char *name = gv_arena_printf(execution->arena, "$%s", where->name);
    GV_NEED(name);
    struct ArrowArrayStream moved = *stream;
    stream->release = NULL;
    return gv_arrow_source_open(execution->context, &moved, name, source);
}

gv_status gv_execution_open_input(gv_execution *execution, gv_source **source) {
    const gravel_parameter *parameter = gv_execution_parameter(execution, GRAVEL_INPUT);
    *source = NULL;
    if (!parameter || !parameter->stream) {
        return GV_OK;
    }
    gv_expression where = {.position = GV_NO_POSITION, .name = GRAVEL_INPUT};
    GV_TRY(gv_push(execution->arena, &execution->sources, NULL));
    GV_TRY(open_stream(execution, &where, parameter->stream, source));
    execution->sources.items[execution->sources.count - 1] = *source;
    return GV_OK;
}

gv_status gv_location_open_source(gv_execution *execution, const gv_location *location, gv_options *options,
                                  const gv_schema *expected, gv_source **source) {
    const gv_expression *where = location->where;
    const gravel_parameter *parameter =
        where->kind == GV_EXPRESSION_PARAMETER ? gv_execution_parameter(execution, where->name) : NULL;
    GV_TRY(gv_push(execution->arena, &execution->sources, NULL));
    if (parameter && parameter->stream) {
        GV_TRY(open_stream(execution, where, parameter->stream, source));
    } else {
        texts paths = {0};
        GV_TRY(evaluate_paths(execution, where, true, &paths));
        const gv_interest *interest;
        GV_TRY(gv_location_interest(execution, location, &interest));
        GV_TRY(gv_source_open_for(execution->context, &execution->plugins, paths.items, paths.count, options,
                                  expected, interest, source));
    }
    execution->sources.items[execution->sources.count - 1] = *source;
    return gv_options_check_all_taken(execution->context, options);
}
