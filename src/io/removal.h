/* Removing a local folder with all that is in it. */
#pragma once

#include <stdbool.h>

/* Links are removed, never followed. False, with `errno` set, if the folder remains. */
bool gv_remove_folder(const char *folder);
