/* Parquet as a file format. */
#pragma once

#include "format/format.h"

/* Its sink touches its output only once it is written to or finished, so opening one on a NULL output and
 * closing it is a way to check the options. */
extern const gv_format gv_parquet_format;
