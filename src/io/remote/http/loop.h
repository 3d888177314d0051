/* The thread that moves all of the process's transfers, and keeps their connections between statements. It
 * starts when needed and ends when idle. Only transfer.c should need this. */
#pragma once

#include "io/remote/http/transfer.h"

gv_status gv_loop_submit(gv_transfer *transfer, gv_context *context);
/* A transfer that is waited for goes ahead of those that are not. */
gv_status gv_loop_wait(gv_transfer *transfer, gv_context *context);
/* Returns once the loop has let go of the transfer. False if it was under way in the parent of this forked
 * process, whose connection must not be touched. */
bool gv_loop_cancel(gv_transfer *transfer);
