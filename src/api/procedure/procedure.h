/* The procedures that CALL can name: those that a program has registered, then the built-in ones. */
#pragma once

#include "api/database.h"

/* Every procedure in turn; NULL past the last. */
const gv_procedure *gv_procedure_at(const gravel_database *database, size_t index);

/* The procedures that describe a database, in turn; NULL past the last. */
const gv_procedure *gv_catalog_procedure_at(size_t index);

/* Reads "name(input :: TYPE, ...) :: (output :: TYPE, ...)". `*input_kinds` gets what each input accepts. */
gv_status gv_signature_parse(gv_context *context, gv_arena *arena, const char *text, gv_procedure *procedure,
                             const gv_kinds **input_kinds);
void gv_signature_format(gv_buffer *text, const gv_procedure *procedure);
