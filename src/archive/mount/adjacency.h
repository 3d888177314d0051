/* Turning an ordering's edges into the groups of one side of a mounted table. */
#pragma once

#include "archive/mount/rels.h"

/* For the slots of a gv_mounted_side. */
extern const gv_lazy_class gv_adjacency_slots;
