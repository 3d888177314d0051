/* Ending an error's message with the name that the user probably meant. */
#pragma once

#include <stdio.h>

#include "base/context.h"
#include "base/suggest.h"

/* Adds the suggestion, if it found a name, to the error already recorded. Always GV_FAILED. */
static inline gv_status gv_fail_suggesting(gv_context *context, const gv_suggestion *suggestion) {
    char *message = context->error.message;
    size_t length = strlen(message);
    if (suggestion->best) {
        (void)snprintf(message + length, GV_MESSAGE_SIZE - length, ". Did you mean `%s`?", suggestion->best);
    }
    return GV_FAILED;
}
