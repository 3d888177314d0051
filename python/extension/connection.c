/* gravel.Connection. A small query goes from here to its result with no Python code and no system call. */
#include "module.h"

#include <float.h>
#include <stddef.h>

typedef struct py_connection {
    PyObject base;
    gravel_connection *handle;
    py_database *database;
    gravel_arena *spare_arena; /* NULL while a statement has it. */
    PyObject *progress;
    PyObject *weak_references;
} py_connection;

enum {
    QUERY,
    ACCESS_MODE,
    PARAMETERS,
    TIMEOUT,
    ARGUMENT_COUNT
};

static const char *const argument_names[] = {"query", "access_mode", "parameters", "timeout"};

typedef struct request {
    const char *query;
    gravel_execute_options options;
    gravel_arena *arena;
} request;

PyObject *py_connection_open(py_database *database, PyObject *progress) {
    py_connection *self = (py_connection *)PyType_GenericAlloc(&py_connection_type, 0);
    if (!self) {
        return NULL;
    }
    self->database = (py_database *)Py_NewRef(database);
    self->progress = Py_NewRef(progress);
    gravel_error *error = gravel_connection_open(database->handle, &self->handle);
    if (error) {
        Py_DECREF(self);
        return py_raise(error);
    }
    return (PyObject *)self;
}

static bool place_keyword(PyObject *keyword, PyObject *value, PyObject **given) {
    const char *name = PyUnicode_AsUTF8(keyword);
    for (int i = ARGUMENT_COUNT - 1; name && i >= 0; i--) {
        if (name[0] == argument_names[i][0] && strcmp(name, argument_names[i]) == 0 && !given[i]) {
            given[i] = value;
            return true;
        }
    }
    return py_raise_usage("InvalidArgument", "The argument %R is unknown, or is given twice", keyword);
}

/* The second positional argument is the access mode if it is a string, and otherwise the parameters. */
static bool sort_arguments(PyObject *const *arguments, Py_ssize_t count, PyObject *keywords,
                           PyObject **given) {
    int skipped = count > ACCESS_MODE && !PyUnicode_Check(arguments[ACCESS_MODE]);
    if (count + skipped > ARGUMENT_COUNT) {
        return py_raise_usage("InvalidArgument", "Expected a query, parameters and a timeout, and got more");
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        given[i == QUERY ? i : i + skipped] = arguments[i] == Py_None ? NULL : arguments[i];
    }
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++) {
        PyObject *value = arguments[count + i];
        if (!place_keyword(PyTuple_GET_ITEM(keywords, i), value == Py_None ? NULL : value, given)) {
            return false;
        }
    }
    return true;
}

static bool read_query(PyObject *query, const char **text) {
    Py_ssize_t length;
    *text = query && PyUnicode_Check(query) ? PyUnicode_AsUTF8AndSize(query, &length) : NULL;
    return (*text && strlen(*text) == (size_t)length) ||
           py_raise_usage("InvalidArgument", "A query is a string, with no NUL character or lone surrogate");
}

static bool read_access_mode(PyObject *mode, bool *read_only) {
    static const char *const modes[] = {"read", "r", "", "insert", "i", "update", "u", "schema", "s"};
    for (size_t i = 0; PyUnicode_Check(mode) && i < Py_ARRAY_LENGTH(modes); i++) {
        if (PyUnicode_CompareWithASCIIString(mode, modes[i]) == 0) {
            *read_only = modes[i][0] == 'r';
            return true;
        }
    }
    return py_raise_usage("InvalidArgument",
                          "The access mode is 'read', 'insert', 'update' or 'schema', not %R", mode);
}

static bool read_timeout(PyObject *timeout, double *seconds) {
    double given = PyFloat_AsDouble(timeout);
    *seconds = Py_MAX(given, DBL_MIN);
    return given >= 0 || py_raise_usage("InvalidArgument", "timeout is a number of seconds, not %R", timeout);
}

static bool start_request(py_connection *self, PyObject *const *arguments, Py_ssize_t count,
                          PyObject *keywords, request *made) {
    PyObject *given[ARGUMENT_COUNT] = {0};
    if (!sort_arguments(arguments, count, keywords, given) || !read_query(given[QUERY], &made->query) ||
        (given[ACCESS_MODE] && !read_access_mode(given[ACCESS_MODE], &made->options.read_only)) ||
        (given[TIMEOUT] && !read_timeout(given[TIMEOUT], &made->options.timeout))) {
        return false;
    }
    if (!given[PARAMETERS]) {
        return true;
    }
    made->arena = self->spare_arena ? self->spare_arena : gravel_arena_create(self->database->handle);
    self->spare_arena = NULL;
    if (!made->arena) {
        return py_raise_kind("MemoryError", "OutOfMemory", "Out of memory. Raise memory_limit");
    }
    return py_parameters_from_python(given[PARAMETERS], made->arena, &made->options);
}

static void end_request(py_connection *self, const request *made) {
    if (made->arena && !self->spare_arena) {
        gravel_arena_reset(made->arena);
        self->spare_arena = made->arena;
    } else {
        gravel_arena_free(made->arena);
    }
}

static PyObject *run(py_connection *self, const char *query, gravel_execute_options *options) {
    py_watcher watcher = {self->progress};
    options->watch = py_watch;
    options->watch_state = &watcher;
    gravel_result *result = NULL;
    gravel_error *error;
    WITHOUT_INTERPRETER(error = gravel_execute(self->handle, query, options, &result));
    if (!py_watch_end(&watcher, error)) {
        gravel_result_free(result);
        return NULL;
    }
    return py_result_wrap(result, self->database->handle);
}

static PyObject *execute(py_connection *self, PyObject *const *arguments, Py_ssize_t count,
                         PyObject *keywords) {
    request made = {0};
    bool ready = start_request(self, arguments, count, keywords, &made);
    PyObject *result = ready ? run(self, made.query, &made.options) : NULL;
    end_request(self, &made);
    return result;
}

static PyObject *open_stream(py_connection *self, PyObject *const *arguments, Py_ssize_t count,
                             PyObject *keywords, const gravel_task *task) {
    request made = {.options.task = task};
    bool ready = start_request(self, arguments, count, keywords, &made);
    PyObject *cursor =
        ready ? py_cursor_open((PyObject *)self, self->handle, self->progress, made.query, &made.options)
              : NULL;
    end_request(self, &made);
    return cursor ? py_call_helper("gravel._stream", "Stream", "(N)", cursor) : NULL;
}

static PyObject *stream(py_connection *self, PyObject *const *arguments, Py_ssize_t count,
                        PyObject *keywords) {
    return open_stream(self, arguments, count, keywords, NULL);
}

static PyObject *stream_task(py_connection *self, PyObject *arguments) {
    PyObject *given[2];
    gravel_task task;
    return PyArg_ParseTuple(arguments, "OOIKI(KKK):_stream_task", &given[0], &given[1], &task.stage,
                            &task.fingerprint, &task.bucket_count, &task.first, &task.end, &task.whole)
               ? open_stream(self, given, Py_ARRAY_LENGTH(given), NULL, &task)
               : NULL;
}

static PyObject *split(py_connection *self, PyObject *const *arguments, Py_ssize_t count) {
    request made = {0};
    gravel_stages stages = {0};
    gravel_error *error = NULL;
    bool ready = start_request(self, arguments, count, NULL, &made);
    if (ready) {
        WITHOUT_INTERPRETER(error = gravel_split(self->handle, made.query, &made.options, &stages));
    }
    end_request(self, &made);
    if (!ready || error) {
        return error ? py_raise(error) : NULL;
    }
    return Py_BuildValue("INKN", stages.count, PyBool_FromLong(stages.ends_in_one_task),
                         (unsigned long long)stages.fingerprint,
                         stages.schema.release ? py_schema_capsule(&stages.schema) : Py_NewRef(Py_None));
}

static PyObject *writer(py_connection *self, PyObject *arguments, PyObject *keywords) {
    return py_call_helper("gravel._writer", "open_writer", "(OOO)", self, arguments,
                          keywords ? keywords : Py_None);
}

static PyObject *run_command(py_connection *self, const char *command) {
    PyObject *result = run(self, command, &(gravel_execute_options){0});
    Py_XDECREF(result);
    return result ? Py_NewRef(Py_None) : NULL;
}

static PyObject *begin_transaction(py_connection *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"read_only", NULL};
    int read_only = false;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|p:begin_transaction", names, &read_only)) {
        return NULL;
    }
    return run_command(self, read_only ? "BEGIN TRANSACTION READ ONLY" : "BEGIN TRANSACTION");
}

static PyObject *commit(py_connection *self, PyObject *Py_UNUSED(unused)) {
    return run_command(self, "COMMIT");
}

static PyObject *rollback(py_connection *self, PyObject *Py_UNUSED(unused)) {
    return run_command(self, "ROLLBACK");
}

static PyObject *check(py_connection *self, PyObject *Py_UNUSED(unused)) {
    py_watcher watcher = {self->progress};
    gravel_execute_options options = {.watch = py_watch, .watch_state = &watcher};
    gravel_error *error;
    WITHOUT_INTERPRETER(error = gravel_check(self->handle, &options));
    return py_watch_end(&watcher, error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *draw_schema(py_connection *self, PyObject *Py_UNUSED(unused)) {
    gravel_arena *arena = gravel_arena_create(self->database->handle);
    if (!arena) {
        return PyErr_NoMemory();
    }
    const char *html = NULL;
    gravel_error *error;
    WITHOUT_INTERPRETER(error = gravel_connection_draw_schema(self->handle, arena, &html));
    return py_html_wrap(error, html, arena, true);
}

static bool configure_one(py_connection *self, PyObject *key, PyObject *value) {
    PyObject *text = PyObject_Str(value);
    const char *name = text ? PyUnicode_AsUTF8(key) : NULL;
    const char *setting = name ? PyUnicode_AsUTF8(text) : NULL;
    gravel_error *error = NULL;
    if (setting) {
        WITHOUT_INTERPRETER(error = gravel_connection_configure(self->handle, name, setting));
    }
    Py_XDECREF(text);
    return setting && (!error || py_raise(error));
}

static PyObject *configure(py_connection *self, PyObject *arguments, PyObject *keywords) {
    PyObject *key;
    PyObject *value;
    bool configured = PyArg_ParseTuple(arguments, ":configure");
    for (Py_ssize_t position = 0; configured && keywords && PyDict_Next(keywords, &position, &key, &value);) {
        configured = configure_one(self, key, value);
    }
    return configured ? Py_NewRef(Py_None) : NULL;
}

static PyObject *interrupt(py_connection *self, PyObject *Py_UNUSED(unused)) {
    gravel_connection_interrupt(self->handle);
    Py_RETURN_NONE;
}

static PyObject *close_connection(py_connection *self, PyObject *Py_UNUSED(unused)) {
    gravel_error *error;
    WITHOUT_INTERPRETER(error = gravel_connection_close(self->handle));
    return py_outcome(error);
}

static PyObject *get_is_open(py_connection *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(gravel_connection_is_open(self->handle));
}

static PyObject *get_in_transaction(py_connection *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(gravel_connection_in_transaction(self->handle));
}

static PyObject *get_database(py_connection *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(self->database);
}

static int traverse(py_connection *self, visitproc visit, void *arg) {
    Py_VISIT(self->database);
    Py_VISIT(self->progress);
    return 0;
}

static void deallocate(py_connection *self) {
    PyObject_GC_UnTrack(self);
    if (self->weak_references) {
        PyObject_ClearWeakRefs((PyObject *)self);
    }
    WITHOUT_INTERPRETER(gravel_connection_free(self->handle));
    gravel_arena_free(self->spare_arena);
    Py_DECREF(self->progress);
    Py_DECREF(self->database);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"execute", METHOD(execute), METH_FASTCALL | METH_KEYWORDS,
     "execute($self, /, query, parameters=None, timeout=None)\n--\n\nRuns one statement, and returns all its "
     "rows."},
    {"stream", METHOD(stream), METH_FASTCALL | METH_KEYWORDS,
     "stream($self, /, query, parameters=None, timeout=None)\n--\n\n"
     "Runs one statement, and yields its rows as Arrow batches while they are made."},
    {"_split", METHOD(split), METH_FASTCALL,
     "_split($self, query, parameters, /)\n--\n\nThe fields of what gravel_split gives."},
    {"_stream_task", METHOD(stream_task), METH_VARARGS,
     "_stream_task($self, query, parameters, stage, fingerprint, bucket_count, share, /)\n--\n\n"
     "Streams one task of a query that has been split."},
    {"writer", METHOD(writer), METH_VARARGS | METH_KEYWORDS,
     "writer($self, /, commit_every=10000, dry_run=False, missing_nodes='error')\n--\n\n"
     "Opens a gravel.Writer, which takes nodes and relationships one at a time and loads them in bulk."},
    {"begin_transaction", METHOD(begin_transaction), METH_VARARGS | METH_KEYWORDS,
     "begin_transaction($self, /, read_only=False)\n--\n\nRuns BEGIN TRANSACTION."},
    {"commit", METHOD(commit), METH_NOARGS, "commit($self, /)\n--\n\nRuns COMMIT."},
    {"rollback", METHOD(rollback), METH_NOARGS, "rollback($self, /)\n--\n\nRuns ROLLBACK."},
    {"check", METHOD(check), METH_NOARGS,
     "check($self, /)\n--\n\nVerifies every checksum and invariant of the latest commit."},
    {"draw_schema", METHOD(draw_schema), METH_NOARGS,
     "draw_schema($self, /)\n--\n\nA gravel.Picture of the tables and how they connect."},
    {"configure", METHOD(configure), METH_VARARGS | METH_KEYWORDS,
     "configure($self, /, **settings)\n--\n\n"
     "Sets optimizer, parallel, simd, distortion or batch_rows, which change how statements run but not what "
     "they "
     "answer."},
    {"interrupt", METHOD(interrupt), METH_NOARGS,
     "interrupt($self, /)\n--\n\nStops the running statement and the open streams, from any thread."},
    {"close", METHOD(close_connection), METH_NOARGS,
     "close($self, /)\n--\n\nStops the running statement and rolls back the open transaction."},
    {"__enter__", py_enter, METH_NOARGS},
    {"__exit__", py_exit, METH_VARARGS},
    {0},
};

static PyGetSetDef attributes[] = {
    {"is_open", (getter)get_is_open, NULL, "False once it, or its database, is closed."},
    {"in_transaction", (getter)get_in_transaction, NULL, "True from BEGIN until COMMIT or ROLLBACK."},
    {"database", (getter)get_database, NULL, "The database that it was opened on."},
    {0},
};

PyTypeObject py_connection_type = {
    PY_TYPE("gravel.Connection", py_connection),
    .tp_doc = "Runs statements, one at a time. Made by Database.connect().",
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = (traverseproc)traverse,
    .tp_dealloc = (destructor)deallocate,
    .tp_weaklistoffset = offsetof(py_connection, weak_references),
    .tp_methods = methods,
    .tp_getset = attributes,
};
