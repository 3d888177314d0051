/* The structures of the Arrow C data and stream interfaces, which the public header spells out. */
#pragma once

#include "gravel.h"
