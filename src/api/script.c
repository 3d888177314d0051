/* Cutting a script into statements. */
#include "cypher/statement.h"
#include "gravel.h"

size_t gravel_statement_length(const char *script, size_t length) {
    return gv_statement_length(script, length);
}

bool gravel_statement_is_empty(const char *text, size_t length) {
    return gv_statement_is_empty(text, length);
}
