/* A transaction's writes as the log holds them: one record for each call of write.h or definition.h, with its
 * arguments. Making the same calls on the same checkpoint gives the same tables, rows and columns, so a
 * record says nothing of their effects: a DETACH DELETE is only its nodes. Ordinals depend on more, and are
 * recorded. */
#pragma once

#include "storage/version/transaction.h"

/* Each records a write that succeeded. A journal that grows past its limit is given up for a checkpoint. */
gv_status gv_journal_create_nodes(gv_writer *writer, const char *const *labels, uint32_t label_count,
                                  const gv_properties *properties, uint32_t count);
gv_status gv_journal_create_rels(gv_writer *writer, const char *type, const gv_node *sources,
                                 const gv_node *targets, const gv_rel *created,
                                 const gv_properties *properties, uint32_t count);
gv_status gv_journal_set_node_property(gv_writer *writer, const gv_node *nodes, uint32_t count,
                                       const char *name, const gv_vector *values);
gv_status gv_journal_set_rel_property(gv_writer *writer, const gv_rel *rels, uint32_t count, const char *name,
                                      const gv_vector *values);
gv_status gv_journal_set_label(gv_writer *writer, const gv_node *nodes, uint32_t count, const char *label,
                               bool present);
gv_status gv_journal_delete_nodes(gv_writer *writer, const gv_node *nodes, uint32_t count);
gv_status gv_journal_delete_rels(gv_writer *writer, const gv_rel *rels, uint32_t count);
gv_status gv_journal_define(gv_writer *writer, const gv_definition *definition);
gv_status gv_journal_set_note(gv_writer *writer, const char *name, const void *data, size_t size);

/* Makes the writes of one commit again. */
gv_status gv_journal_replay(gv_graph *graph, gv_context *context, const uint8_t *bytes, size_t size);
