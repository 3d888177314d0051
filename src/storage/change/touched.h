/* Lists of the rows that a statement's end must look at. A list that grows long becomes one range for each
 * table: looking at more rows than were touched is only slower. */
#pragma once

#include "storage/version/transaction.h"

gv_status gv_touched_add(gv_writer *writer, gv_touched_ranges *ranges, gv_touched_rows added);
/* Puts them in the order of their tables and rows, with none overlapping. */
void gv_touched_sort(gv_touched_ranges *ranges);
