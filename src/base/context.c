/* Recording errors, and noticing that a statement should stop. */
#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum {
    NANOSECONDS = 1000 * 1000 * 1000,
    POLL_INTERVAL = NANOSECONDS / 20,
};

/* Ends a message that did not fit with an ellipsis, between characters. */
static void mark_if_cut(char *message, int wanted_length) {
    if (wanted_length < GV_MESSAGE_SIZE) {
        return;
    }
    size_t end = GV_MESSAGE_SIZE - sizeof "...";
    while (end > 0 && ((uint8_t)message[end] & 0xC0) == 0x80) {
        end--;
    }
    memcpy(message + end, "...", sizeof "...");
}

void gv_error_set(gv_context *context, uint32_t position, gv_error_kind kind, const char *detail,
                  const char *format, ...) {
    /* The arguments may point into the message that this one replaces. */
    gv_error error = {kind, detail, position};
    va_list arguments;
    va_start(arguments, format);
    mark_if_cut(error.message, vsnprintf(error.message, GV_MESSAGE_SIZE, format, arguments));
    va_end(arguments);
    context->error = error;
}

void gv_error_prefix(gv_context *context, const char *format, ...) {
    char prefix[GV_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    const gv_error *error = &context->error;
    gv_error_set(context, error->position, error->kind, error->detail, "%s%s", prefix, error->message);
}

const char *gv_error_kind_name(gv_error_kind kind) {
    static const char *const names[] = {
        [GV_SYNTAX_ERROR] = "SyntaxError",
        [GV_SEMANTIC_ERROR] = "SemanticError",
        [GV_PARAMETER_MISSING] = "ParameterMissing",
        [GV_CONSTRAINT_VERIFICATION_FAILED] = "ConstraintVerificationFailed",
        [GV_CONSTRAINT_VALIDATION_FAILED] = "ConstraintValidationFailed",
        [GV_ENTITY_NOT_FOUND] = "EntityNotFound",
        [GV_TYPE_ERROR] = "TypeError",
        [GV_ARGUMENT_ERROR] = "ArgumentError",
        [GV_ARITHMETIC_ERROR] = "ArithmeticError",
        [GV_PROCEDURE_ERROR] = "ProcedureError",
        [GV_SCHEMA_ERROR] = "SchemaError",
        [GV_DATA_ERROR] = "DataError",
        [GV_IO_ERROR] = "IOError",
        [GV_CORRUPTION_ERROR] = "CorruptionError",
        [GV_TRANSACTION_ERROR] = "TransactionError",
        [GV_LIMIT_ERROR] = "LimitError",
        [GV_MEMORY_ERROR] = "MemoryError",
        [GV_INTERRUPTED] = "Interrupted",
        [GV_USAGE_ERROR] = "UsageError",
    };
    return names[kind];
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NANOSECONDS + now.tv_nsec;
}

int64_t gv_clock_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

/* The first call only starts the interval, so that short statements are never polled. */
static void poll_if_due(gv_control *control) {
    int64_t now = read_clock(CLOCK_MONOTONIC_COARSE);
    if (now < control->next_poll) {
        return;
    }
    if (control->next_poll != 0 && control->poll(control->poll_state)) {
        atomic_store(&control->interrupted, true);
    }
    control->next_poll = now + POLL_INTERVAL;
}

gv_status gv_check_interrupt(gv_context *context) {
    gv_control *control = context->control;
    if (!control) {
        return GV_OK;
    }
    if (control->poll && !context->is_helper) {
        poll_if_due(control);
    }
    if (atomic_load_explicit(&control->interrupted, memory_order_relaxed)) {
        return gv_fail(context, GV_INTERRUPTED, "Interrupted", "The statement was interrupted");
    }
    if (control->deadline != 0 && gv_clock_now() >= control->deadline) {
        return gv_fail(context, GV_INTERRUPTED, "Timeout", "The statement was stopped by its timeout");
    }
    return GV_OK;
}
