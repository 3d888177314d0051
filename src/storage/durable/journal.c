/* A record is its operation, its count of entities and its arguments. Entities and integers are stored as
 * differences from the one before, so that runs of them take a byte or two each. */
#include "storage/durable/journal.h"

#include "storage/change/rels.h"
#include "storage/durable/wire.h"

/* The numbers are part of the stored format. */
typedef enum operation {
    CREATE_NODES = 1,
    CREATE_RELS = 2,
    SET_NODE_PROPERTY = 3,
    SET_REL_PROPERTY = 4,
    SET_LABEL = 5,
    DELETE_NODES = 6,
    DELETE_RELS = 7,
    DEFINE = 8,
    SET_NOTE = 9,
} operation;

/* NULL if nothing is to be recorded. */
static gv_buffer *open_record(gv_writer *writer, operation kind, uint32_t count) {
    if (count == 0 || writer->journal_limit == 0 || writer->through_manifest) {
        return NULL;
    }
    gv_write_varint(&writer->journal, kind);
    gv_write_varint(&writer->journal, count);
    return &writer->journal;
}

static gv_status close_record(gv_writer *writer) {
    GV_TRY(gv_buffer_status(&writer->journal));
    if (writer->journal_limit > 0 && writer->journal.size > writer->journal_limit) {
        writer->through_manifest = true;
        gv_buffer_free(&writer->journal);
    }
    return GV_OK;
}

static void put_difference(gv_buffer *bytes, uint64_t number, uint64_t previous) {
    gv_write_varint(bytes, gv_zigzag((int64_t)(number - previous)));
}

static uint64_t take_difference(gv_wire *wire, uint64_t previous) {
    return previous + (uint64_t)gv_unzigzag(gv_wire_number(wire));
}

static void put_integers(gv_buffer *bytes, const int64_t *integers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        put_difference(bytes, integers[i], i > 0 ? integers[i - 1] : 0);
    }
}

/* `count` is 0 afterwards if there are not that many. */
static void *array_for(gv_wire *wire, uint32_t *count, size_t item_size) {
    gv_wire_require(wire, *count <= (size_t)(wire->cursor.end - wire->cursor.next));
    *count = wire->status == GV_OK ? *count : 0;
    return gv_wire_array(wire, count, item_size);
}

static int64_t *take_integers(gv_wire *wire, uint32_t count) {
    int64_t *integers = array_for(wire, &count, sizeof *integers);
    for (uint32_t i = 0; i < count; i++) {
        integers[i] = (int64_t)take_difference(wire, i > 0 ? integers[i - 1] : 0);
    }
    return integers;
}

static void put_rels(gv_buffer *bytes, const gv_rel *rels, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        gv_write_varint(bytes, rels[i].table);
        put_difference(bytes, rels[i].source, i > 0 ? rels[i - 1].source : 0);
        gv_write_varint(bytes, rels[i].target);
        gv_write_varint(bytes, rels[i].ordinal);
    }
}

static const gv_rel *take_rels(gv_wire *wire, uint32_t count) {
    gv_rel *rels = array_for(wire, &count, sizeof *rels);
    for (uint32_t i = 0; i < count; i++) {
        rels[i].table = gv_wire_at_most(wire, UINT32_MAX);
        rels[i].source = (uint32_t)take_difference(wire, i > 0 ? rels[i - 1].source : 0);
        rels[i].target = gv_wire_at_most(wire, GV_ROW_LIMIT);
        rels[i].ordinal = gv_wire_at_most(wire, UINT32_MAX);
    }
    return rels;
}

static void put_vector(gv_buffer *bytes, const gv_vector *vector, uint32_t count) {
    bool plain_integers = vector->type->id == GV_TYPE_INT64 && !vector->nulls;
    gv_write_varint(bytes, plain_integers);
    if (plain_integers) {
        put_integers(bytes, vector->integers, count);
    } else {
        gv_batch_write(bytes, &(gv_batch){(gv_vector *)vector, 1, count});
    }
}

static gv_vector take_vector(gv_wire *wire, uint32_t count) {
    if (gv_wire_flag(wire)) {
        return (gv_vector){.type = gv_type_plain(GV_TYPE_INT64), .integers = take_integers(wire, count)};
    }
    gv_batch batch = {0};
    if (wire->status == GV_OK) {
        wire->status = gv_batch_read(wire->context, wire->arena, &wire->cursor, &batch);
    }
    gv_wire_require(wire, wire->status == GV_OK && batch.count == count && batch.column_count == 1 &&
                              batch.columns[0].type);
    return wire->status == GV_OK && batch.columns ? batch.columns[0] : (gv_vector){0};
}

static void put_names(gv_buffer *bytes, const char *const *names, uint32_t count) {
    gv_write_varint(bytes, count);
    for (uint32_t i = 0; i < count; i++) {
        gv_wire_put_text(bytes, names[i]);
    }
}

static const char **take_names(gv_wire *wire, uint32_t *count) {
    *count = gv_wire_count(wire);
    const char **names = gv_wire_array(wire, count, sizeof *names);
    for (uint32_t i = 0; i < *count; i++) {
        names[i] = gv_wire_text(wire);
    }
    return names;
}

static void put_properties(gv_buffer *bytes, const gv_properties *properties, uint32_t count) {
    put_names(bytes, properties ? properties->names : NULL, properties ? properties->count : 0);
    for (uint32_t i = 0; properties && i < properties->count; i++) {
        put_vector(bytes, &properties->vectors[i], count);
    }
}

static gv_properties take_properties(gv_wire *wire, uint32_t count) {
    gv_properties properties;
    properties.names = take_names(wire, &properties.count);
    gv_vector *vectors = gv_wire_array(wire, &properties.count, sizeof *vectors);
    for (uint32_t i = 0; i < properties.count; i++) {
        vectors[i] = take_vector(wire, count);
    }
    properties.vectors = vectors;
    return properties;
}

gv_status gv_journal_create_nodes(gv_writer *writer, const char *const *labels, uint32_t label_count,
                                  const gv_properties *properties, uint32_t count) {
    gv_buffer *bytes = open_record(writer, CREATE_NODES, count);
    if (bytes) {
        put_names(bytes, labels, label_count);
        put_properties(bytes, properties, count);
    }
    return close_record(writer);
}

static gv_status replay_create_nodes(gv_graph *graph, gv_wire *wire, uint32_t count) {
    uint32_t label_count;
    const char **labels = take_names(wire, &label_count);
    gv_properties properties = take_properties(wire, count);
    gv_node *created = gv_wire_array(wire, &count, sizeof *created);
    GV_TRY(wire->status);
    return gv_graph_create_nodes(graph, wire->context, labels, label_count, &properties, count, created);
}

gv_status gv_journal_create_rels(gv_writer *writer, const char *type, const gv_node *sources,
                                 const gv_node *targets, const gv_rel *created,
                                 const gv_properties *properties, uint32_t count) {
    gv_buffer *bytes = open_record(writer, CREATE_RELS, count);
    if (bytes) {
        gv_wire_put_text(bytes, type);
        put_integers(bytes, sources, count);
        put_integers(bytes, targets, count);
        for (uint32_t i = 0; i < count; i++) {
            gv_write_varint(bytes, created[i].ordinal);
        }
        put_properties(bytes, properties, count);
    }
    return close_record(writer);
}

static gv_status replay_create_rels(gv_graph *graph, gv_wire *wire, uint32_t count) {
    const char *type = gv_wire_text(wire);
    const gv_node *sources = take_integers(wire, count);
    const gv_node *targets = take_integers(wire, count);
    uint32_t *ordinals = array_for(wire, &count, sizeof *ordinals);
    for (uint32_t i = 0; i < count; i++) {
        ordinals[i] = gv_wire_at_most(wire, UINT32_MAX);
    }
    gv_properties properties = take_properties(wire, count);
    gv_rel *created = gv_wire_array(wire, &count, sizeof *created);
    GV_TRY(wire->status);
    return gv_rels_create(graph, wire->context, type, sources, targets, ordinals, &properties, count,
                          created);
}

gv_status gv_journal_set_node_property(gv_writer *writer, const gv_node *nodes, uint32_t count,
                                       const char *name, const gv_vector *values) {
    gv_buffer *bytes = open_record(writer, SET_NODE_PROPERTY, count);
    if (bytes) {
        put_integers(bytes, nodes, count);
        gv_wire_put_text(bytes, name);
        put_vector(bytes, values, count);
    }
    return close_record(writer);
}

gv_status gv_journal_set_rel_property(gv_writer *writer, const gv_rel *rels, uint32_t count, const char *name,
                                      const gv_vector *values) {
    gv_buffer *bytes = open_record(writer, SET_REL_PROPERTY, count);
    if (bytes) {
        put_rels(bytes, rels, count);
        gv_wire_put_text(bytes, name);
        put_vector(bytes, values, count);
    }
    return close_record(writer);
}

static gv_status replay_set_property(gv_graph *graph, gv_wire *wire, uint32_t count, bool of_rels) {
    const gv_rel *rels = of_rels ? take_rels(wire, count) : NULL;
    const gv_node *nodes = of_rels ? NULL : take_integers(wire, count);
    const char *name = gv_wire_text(wire);
    gv_vector values = take_vector(wire, count);
    GV_TRY(wire->status);
    return of_rels ? gv_graph_set_rel_property(graph, wire->context, rels, count, name, &values)
                   : gv_graph_set_node_property(graph, wire->context, nodes, count, name, &values);
}

gv_status gv_journal_set_label(gv_writer *writer, const gv_node *nodes, uint32_t count, const char *label,
                               bool present) {
    gv_buffer *bytes = open_record(writer, SET_LABEL, count);
    if (bytes) {
        put_integers(bytes, nodes, count);
        gv_wire_put_text(bytes, label);
        gv_write_varint(bytes, present);
    }
    return close_record(writer);
}

static gv_status replay_set_label(gv_graph *graph, gv_wire *wire, uint32_t count) {
    const gv_node *nodes = take_integers(wire, count);
    const char *label = gv_wire_text(wire);
    bool present = gv_wire_flag(wire);
    GV_TRY(wire->status);
    return gv_graph_set_label(graph, wire->context, nodes, count, label, present);
}

gv_status gv_journal_delete_nodes(gv_writer *writer, const gv_node *nodes, uint32_t count) {
    gv_buffer *bytes = open_record(writer, DELETE_NODES, count);
    if (bytes) {
        put_integers(bytes, nodes, count);
    }
    return close_record(writer);
}

gv_status gv_journal_delete_rels(gv_writer *writer, const gv_rel *rels, uint32_t count) {
    gv_buffer *bytes = open_record(writer, DELETE_RELS, count);
    if (bytes) {
        put_rels(bytes, rels, count);
    }
    return close_record(writer);
}

static gv_status replay_delete(gv_graph *graph, gv_wire *wire, uint32_t count, bool of_rels) {
    const gv_rel *rels = of_rels ? take_rels(wire, count) : NULL;
    const gv_node *nodes = of_rels ? NULL : take_integers(wire, count);
    GV_TRY(wire->status);
    return of_rels ? gv_graph_delete_rels(graph, wire->context, rels, count)
                   : gv_graph_delete_nodes(graph, wire->context, nodes, count, true);
}

gv_status gv_journal_define(gv_writer *writer, const gv_definition *definition) {
    gv_buffer *bytes = open_record(writer, DEFINE, 1);
    if (!bytes) {
        return GV_OK;
    }
    gv_write_varint(bytes, definition->kind);
    gv_wire_put_text(bytes, definition->table);
    gv_wire_put_text(bytes, definition->name);
    gv_wire_put_text(bytes, definition->key);
    gv_write_varint(bytes, definition->at_most_one[GV_FORWARD]);
    gv_write_varint(bytes, definition->at_most_one[GV_BACKWARD]);
    gv_wire_put_flags(bytes, definition->conditional, definition->on_relationships);
    gv_write_varint(bytes, definition->columns.count);
    GV_EACH (column, definition->columns) {
        gv_wire_put_text(bytes, column->name);
        gv_type_write(bytes, column->type ? column->type : gv_type_plain(GV_TYPE_NULL));
        gv_value_write(bytes, &column->default_value);
    }
    gv_write_varint(bytes, definition->endpoints.count);
    GV_EACH (pair, definition->endpoints) {
        gv_wire_put_text(bytes, pair->from);
        gv_wire_put_text(bytes, pair->to);
    }
    return close_record(writer);
}

static gv_status replay_define(gv_graph *graph, gv_wire *wire) {
    gv_definition definition = {.kind = gv_wire_at_most(wire, GV_DROP_CONSTRAINT)};
    gv_definition_kind kind = definition.kind;
    bool drops_rule = kind == GV_DROP_INDEX || kind == GV_DROP_CONSTRAINT;
    bool needs_name = drops_rule || kind == GV_RENAME_TABLE || kind == GV_RENAME_COLUMN;
    definition.table = drops_rule ? gv_wire_optional_text(wire) : gv_wire_text(wire);
    definition.name = needs_name ? gv_wire_text(wire) : gv_wire_optional_text(wire);
    definition.key = gv_wire_optional_text(wire);
    definition.at_most_one[GV_FORWARD] = gv_wire_flag(wire);
    definition.at_most_one[GV_BACKWARD] = gv_wire_flag(wire);
    gv_wire_flags(wire, &definition.conditional, &definition.on_relationships);
    definition.columns.count = gv_wire_count(wire);
    definition.columns.items = gv_wire_array(wire, &definition.columns.count, sizeof(gv_column_definition));
    GV_EACH (column, definition.columns) {
        column->name = gv_wire_text(wire);
        column->type = gv_wire_type(wire);
        column->default_value = gv_wire_value(wire);
    }
    definition.endpoints.count = gv_wire_count(wire);
    definition.endpoints.items = gv_wire_array(wire, &definition.endpoints.count, sizeof(gv_endpoint_pair));
    GV_EACH (pair, definition.endpoints) {
        pair->from = gv_wire_text(wire);
        pair->to = gv_wire_text(wire);
    }
    GV_TRY(wire->status);
    return gv_graph_define(graph, wire->context, &definition);
}

gv_status gv_journal_set_note(gv_writer *writer, const char *name, const void *data, size_t size) {
    gv_buffer *bytes = open_record(writer, SET_NOTE, 1);
    if (bytes) {
        gv_wire_put_text(bytes, name);
        gv_wire_put_bytes(bytes, data, size);
    }
    return close_record(writer);
}

static gv_status replay_set_note(gv_graph *graph, gv_wire *wire) {
    const char *name = gv_wire_text(wire);
    size_t size;
    const void *data = gv_wire_bytes(wire, &size);
    GV_TRY(wire->status);
    return gv_graph_set_note(graph, wire->context, name, data, size);
}

static gv_status replay_record(gv_graph *graph, gv_wire *wire) {
    uint64_t kind = gv_wire_number(wire);
    uint32_t count = gv_wire_at_most(wire, UINT32_MAX);
    switch (kind) {
    case CREATE_NODES:
        return replay_create_nodes(graph, wire, count);
    case CREATE_RELS:
        return replay_create_rels(graph, wire, count);
    case SET_NODE_PROPERTY:
    case SET_REL_PROPERTY:
        return replay_set_property(graph, wire, count, kind == SET_REL_PROPERTY);
    case SET_LABEL:
        return replay_set_label(graph, wire, count);
    case DELETE_NODES:
    case DELETE_RELS:
        return replay_delete(graph, wire, count, kind == DELETE_RELS);
    case DEFINE:
        return replay_define(graph, wire);
    case SET_NOTE:
        return replay_set_note(graph, wire);
    default:
        gv_wire_require(wire, false);
        return wire->status;
    }
}

gv_status gv_journal_replay(gv_graph *graph, gv_context *context, const uint8_t *bytes, size_t size) {
    gv_wire wire = {context, &graph->writer->statement_arena, {bytes, bytes + size}};
    while (wire.cursor.next < wire.cursor.end) {
        GV_TRY(gv_graph_spill_if_due(graph, context, &(bool){false}));
        GV_TRY(replay_record(graph, &wire));
        gv_arena_reset(wire.arena);
    }
    return GV_OK;
}
