/* Parquet has no type for a length of time, so Arrow's writers store one as a bare integer and say what it
 * was in a copy of their own schema, kept in the footer. */
#pragma once

#include "format/parquet/schema.h"

#define GV_ARROW_SCHEMA_KEY "ARROW:schema"

/* Makes durations of the leaves that the copy says are. One that is unreadable, or does not match, is
 * ignored. */
void gv_parquet_apply_arrow_hints(gv_parquet_schema *schema, gv_thrift_bytes copy);
