/* While the engine works it calls here now and then, which is when Python's signal handlers get to run. */
#include "module.h"

#include <time.h>

/* Seconds of work before progress appears unasked. */
#define QUIET_TIME 2.0

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static bool report(py_watcher *watcher, const gravel_progress *progress) {
    if (watcher->started == 0) {
        watcher->started = now();
    }
    double seconds = now() - watcher->started;
    if (watcher->setting == Py_False || (watcher->setting == Py_True && seconds < QUIET_TIME)) {
        return true;
    }
    if (!watcher->reporter) {
        watcher->reporter = watcher->setting == Py_True ? py_call_helper("gravel._progress", "Display", "()")
                                                        : Py_NewRef(watcher->setting);
    }
    PyObject *returned = watcher->reporter ? PyObject_CallFunction(watcher->reporter, "KKd", progress->rows,
                                                                   progress->total_rows, seconds)
                                           : NULL;
    Py_XDECREF(returned);
    return returned != NULL;
}

bool py_watch(void *state, const gravel_progress *progress) {
    py_watcher *watcher = state;
    PyGILState_STATE lock = PyGILState_Ensure();
    if (!watcher->exception && (PyErr_CheckSignals() < 0 || !report(watcher, progress))) {
        watcher->exception = py_take_exception();
    }
    PyGILState_Release(lock);
    return watcher->exception != NULL;
}

bool py_watch_end(py_watcher *watcher, gravel_error *error) {
    if (watcher->reporter && watcher->setting == Py_True) {
        py_close_back(watcher->reporter);
    } else {
        Py_XDECREF(watcher->reporter);
    }
    PyObject *exception = watcher->exception;
    *watcher = (py_watcher){watcher->setting};
    if (exception) {
        gravel_error_free(error);
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
        Py_DECREF(exception);
    } else if (error) {
        py_raise(error);
    }
    return !exception && !error;
}
