/* The graph algorithms, as procedures. */
#pragma once

#include "cypher/statement.h"

size_t gv_algorithm_count(void);
const gv_procedure *gv_algorithm_at(size_t index);
