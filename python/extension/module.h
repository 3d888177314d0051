/* What the files of the Python extension share. Unless a comment says otherwise, the caller holds the
 * interpreter's lock, and NULL or false means that an exception is set. The lock is never held across a call
 * into the engine that may wait, because the engine's threads take it for callbacks. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "gravel.h"

/* For a method table, whose entries have several signatures. */
#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* The start of a type object. */
#define PY_TYPE(name, structure)                                                                             \
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = name, .tp_basicsize = sizeof(structure)

#define WITHOUT_INTERPRETER(statement)                                                                       \
    do {                                                                                                     \
        PyThreadState *thread_state = PyEval_SaveThread();                                                   \
        statement;                                                                                           \
        PyEval_RestoreThread(thread_state);                                                                  \
    } while (0)

typedef struct py_database {
    PyObject base;
    gravel_database *handle;
    PyObject *callbacks; /* A list that keeps alive what the engine borrows. */
    PyObject *weak_references;
    bool read_only;
} py_database;

extern PyTypeObject py_database_type;
extern PyTypeObject py_connection_type;
extern PyTypeObject py_result_type;
extern PyTypeObject py_row_iterator_type;
extern PyTypeObject py_cursor_type;
extern PyTypeObject py_file_type;

/* module.c */

/* Calls a function of one of the package's Python modules, importing that first. `format` is as for
 * Py_BuildValue and makes a tuple. */
PyObject *py_call_helper(const char *module, const char *function, const char *format, ...);
/* A class or a function that is imported when first needed, and then kept. */
typedef struct py_import {
    const char *module;
    const char *name;
    PyObject *object;
} py_import;

/* Borrowed. */
PyObject *py_load(py_import *import);
PyObject *py_enter(PyObject *self, PyObject *unused);
/* Calls the object's `close`. */
PyObject *py_exit(PyObject *self, PyObject *arguments);

/* error.c */

bool py_errors_add(PyObject *module);
/* Frees the error. These two return NULL. */
PyObject *py_raise(gravel_error *error);
PyObject *py_raise_kind(const char *kind, const char *detail, const char *format, ...);
#define py_raise_usage(...) py_raise_kind("UsageError", __VA_ARGS__)
/* Raises the error if there is one, and returns None if not. */
PyObject *py_outcome(gravel_error *error);
/* For a callback: clears the exception and returns it as an error, or returns NULL if there is none. */
gravel_error *py_catch(void);
/* Clears the exception that is set, and returns it. */
PyObject *py_take_exception(void);
/* These two take the interpreter's lock themselves. They call a method, with arguments as for
 * py_call_helper; `result` may be NULL. The second calls `close` and drops the reference. */
gravel_error *py_call_back(void *object, PyObject **result, const char *method, const char *format, ...);
void py_close_back(void *object);

/* to_python.c and from_python.c */

/* A list. `database` pays for scratch memory. */
PyObject *py_row_to_python(const gravel_value *values, size_t count, gravel_database *database);
/* The value borrows only from `arena`. */
bool py_value_from_python(PyObject *object, gravel_arena *arena, gravel_value *value);
/* Parameters from a dict. Unless this fails, the streams among them must be passed on or released. */
bool py_parameters_from_python(PyObject *mapping, gravel_arena *arena, gravel_execute_options *options);
void py_parameters_release(const gravel_execute_options *options);

/* capsule.c: Arrow's structures in capsules, as the Arrow PyCapsule interface has them. These move the
 * structure in, or release it on failure. */

PyObject *py_schema_capsule(struct ArrowSchema *moved);
PyObject *py_array_capsule(struct ArrowArray *moved);
PyObject *py_stream_capsule(struct ArrowArrayStream *moved);
/* Moves the stream out. */
bool py_stream_from_capsule(PyObject *capsule, struct ArrowArrayStream *stream);

/* watch.c: Ctrl-C and progress while the engine works. */

typedef struct py_watcher {
    PyObject *setting; /* Borrowed: True, False or a function. */
    PyObject *reporter;
    PyObject *exception;
    double started;
} py_watcher;

/* For gravel_execute_options. Called without the interpreter's lock. */
bool py_watch(void *watcher, const gravel_progress *progress);
/* Clears the display. Raises what stopped the statement, or else `error`, if there is either. */
bool py_watch_end(py_watcher *watcher, gravel_error *error);

/* database.c, connection.c, result.c and cursor.c */

/* False for an object whose __init__ failed or was never called. */
bool py_database_check(const py_database *database);
PyObject *py_connection_open(py_database *database, PyObject *progress);
/* Takes over the result. */
PyObject *py_result_wrap(gravel_result *handle, gravel_database *database);
/* Frees the arena that holds the HTML. Gives a gravel.Picture, or else a string; or raises the error. */
PyObject *py_html_wrap(gravel_error *error, const char *html, gravel_arena *arena, bool is_picture);
/* Passes on the streams in `options`. */
PyObject *py_cursor_open(PyObject *owner, gravel_connection *connection, PyObject *progress,
                         const char *query, gravel_execute_options *options);

/* procedure.c, file_system.c and format.c */

PyObject *py_register_procedure(py_database *database, PyObject *arguments, PyObject *keywords);
PyObject *py_register_filesystem(py_database *database, PyObject *arguments, PyObject *keywords);
/* Needs no lock. Python code is imported only when one of the formats is used. */
gravel_error *py_register_formats(gravel_database *database);
