/* The result of everything that can fail, and the macros that pass a failure on. */
#pragma once

#if defined(__clang__)
#define GV_MUST_CHECK __attribute__((warn_unused_result))
#else
#define GV_MUST_CHECK [[nodiscard]]
#endif

typedef enum GV_MUST_CHECK gv_status {
    GV_OK = 0,
    GV_FAILED,    /* The context's error says why. */
    GV_NO_MEMORY, /* The budget or the system refused an allocation. */
    GV_STOP,      /* Not a failure: a consumer has had enough, or a producer has no more. */
} gv_status;

/* Returns the status of `call` unless it is GV_OK. */
#define GV_TRY(call)                                                                                         \
    do {                                                                                                     \
        gv_status gv_tried = (call);                                                                         \
        if (__builtin_expect(gv_tried != GV_OK, 0)) {                                                        \
            return gv_tried;                                                                                 \
        }                                                                                                    \
    } while (0)

/* Returns GV_NO_MEMORY if `allocation` is NULL. */
#define GV_NEED(allocation)                                                                                  \
    do {                                                                                                     \
        if (__builtin_expect(!(allocation), 0)) {                                                            \
            return GV_NO_MEMORY;                                                                             \
        }                                                                                                    \
    } while (0)

/* The same two, for a function with a `status` variable and a `done` label. */
#define GV_TRY_DONE(call)                                                                                    \
    do {                                                                                                     \
        status = (call);                                                                                     \
        if (__builtin_expect(status != GV_OK, 0)) {                                                          \
            goto done;                                                                                       \
        }                                                                                                    \
    } while (0)

#define GV_NEED_DONE(allocation) GV_TRY_DONE((allocation) ? GV_OK : GV_NO_MEMORY)
