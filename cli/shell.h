/* The `gravel` command, as a function, so that the Python package can run it in its own process. */
#pragma once

#include "gravel.h"

/* Adds formats or file systems to a database that the shell has opened. */
typedef gravel_error *(*shell_extender)(gravel_database *database);

/* Returns the exit status. `extend` may be NULL. */
int shell_main(int count, char **arguments, shell_extender extend);
