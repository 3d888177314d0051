/* EXPORT DATABASE in steps, for archives that many processes write together. */
#pragma once

#include "api/execution.h"
#include "archive/write/blueprint.h"

/* Runs the step that the options name, if they name one. The blueprint has been started. */
gv_status gv_execution_export_step(gv_execution *execution, const char *location, gv_options *options,
                                   gv_blueprint *blueprint, bool *has_step);
