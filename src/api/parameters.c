/* Matching the caller's parameters to the statement's. */
#include "api/execution.h"
#include "api/value.h"
#include "base/suggest.h"
#include "cypher/lookup.h"

enum {
    FEW_PARAMETERS = 16
};

const gravel_parameter *gv_execution_parameter(const gv_execution *execution, const char *name) {
    const gravel_execute_options *options = execution->connection->options;
    for (size_t i = 0; i < options->parameter_count; i++) {
        if (strcmp(options->parameters[i].name, name) == 0) {
            return &options->parameters[i];
        }
    }
    return NULL;
}

static gv_status refuse_missing(const gv_execution *execution, const char *name) {
    const gravel_execute_options *options = execution->connection->options;
    gv_suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < options->parameter_count; i++) {
        gv_suggestion_offer(&nearest, options->parameters[i].name);
    }
    if (nearest.best) {
        return gv_fail(execution->context, GV_PARAMETER_MISSING, "MissingParameter",
                       "The parameter $%s has no value, though one was given for '%s'", name, nearest.best);
    }
    return gv_fail(execution->context, GV_PARAMETER_MISSING, "MissingParameter",
                   "The parameter $%s has no value. Pass one with the statement", name);
}

gv_status gv_parameter_admit(gv_context *context, const gravel_parameter *parameter) {
    gv_status status =
        parameter->stream ? GV_OK : gv_value_admit(context, gv_value_inside(&parameter->value));
    if (status == GV_FAILED) {
        gv_error_prefix(context, "In the parameter $%s, ", parameter->name);
    }
    return status;
}

/* Few parameters are searched. Many get an index, in which the first of a name wins too. */
static gv_status index_parameters(gv_execution *execution, gv_lookup *index) {
    const gravel_execute_options *options = execution->connection->options;
    for (size_t i = options->parameter_count; options->parameter_count > FEW_PARAMETERS && i-- > 0;) {
        uint32_t *place = gv_lookup_place_name(execution->arena, index, options->parameters[i].name);
        GV_NEED(place);
        *place = (uint32_t)i;
    }
    return GV_OK;
}

gv_status gv_execution_gather_parameters(gv_execution *execution) {
    const gravel_execute_options *options = execution->connection->options;
    const gv_names *names = &execution->compiled->statement->parameters;
    execution->parameters = gv_arena_array(execution->arena, gv_value, names->count);
    GV_NEED(execution->parameters);
    gv_lookup index = {0};
    GV_TRY(index_parameters(execution, &index));
    for (uint32_t i = 0; i < names->count; i++) {
        uint32_t place = gv_lookup_find_name(&index, names->items[i]);
        const gravel_parameter *given = place != GV_ABSENT
                                            ? &options->parameters[place]
                                            : gv_execution_parameter(execution, names->items[i]);
        if (!given) {
            return refuse_missing(execution, names->items[i]);
        }
        execution->parameters[i] = given->stream ? gv_null() : *gv_value_inside(&given->value);
        GV_TRY(gv_parameter_admit(execution->context, given));
    }
    return GV_OK;
}

gv_status gv_execution_check_streams(gv_execution *execution, const gv_expression *pending) {
    const gravel_execute_options *options = execution->connection->options;
    bool awaits = pending && pending->kind == GV_EXPRESSION_PARAMETER;
    for (size_t i = 0; i < options->parameter_count; i++) {
        const gravel_parameter *given = &options->parameters[i];
        if (!given->stream || !given->stream->release ||
            (awaits && strcmp(pending->name, given->name) == 0)) {
            continue;
        }
        GV_EACH (name, execution->compiled->statement->parameters) {
            if (strcmp(*name, given->name) == 0) {
                return gv_fail(execution->context, GV_TYPE_ERROR, "InvalidArgumentType",
                               "$%s is a table, not a value. Read it with LOAD FROM $%s or COPY", *name,
                               *name);
            }
        }
    }
    return GV_OK;
}

void gv_release_streams(const gravel_execute_options *options) {
    for (size_t i = 0; i < options->parameter_count; i++) {
        struct ArrowArrayStream *stream = options->parameters[i].stream;
        if (stream && stream->release) {
            stream->release(stream);
        }
    }
}
