/* A running stream, as capsules. gravel.Stream makes batches of them, and lets one thread call at a time. */
#include "module.h"

typedef struct py_cursor {
    PyObject base;
    gravel_stream *handle; /* NULL once closed. */
    PyObject *owner;       /* The connection, which keeps the database open. */
    py_watcher watcher;
} py_cursor;

PyObject *py_cursor_open(PyObject *owner, gravel_connection *connection, PyObject *progress,
                         const char *query, gravel_execute_options *options) {
    py_cursor *self = (py_cursor *)PyType_GenericAlloc(&py_cursor_type, 0);
    if (!self) {
        py_parameters_release(options);
        return NULL;
    }
    self->owner = Py_NewRef(owner);
    self->watcher.setting = progress;
    options->watch = py_watch;
    options->watch_state = &self->watcher;
    gravel_error *error;
    WITHOUT_INTERPRETER(error = gravel_stream_open(connection, query, options, &self->handle));
    if (!py_watch_end(&self->watcher, error)) {
        Py_CLEAR(self);
    }
    return (PyObject *)self;
}

static PyObject *refuse_closed(void) {
    return py_raise_usage("StreamClosed", "The stream is closed");
}

static PyObject *export_schema(py_cursor *self, PyObject *Py_UNUSED(unused)) {
    if (!self->handle) {
        return refuse_closed();
    }
    struct ArrowSchema schema;
    gravel_error *error = gravel_stream_schema(self->handle, &schema);
    return error ? py_raise(error) : py_schema_capsule(&schema);
}

static PyObject *next_array(py_cursor *self, PyObject *Py_UNUSED(unused)) {
    if (!self->handle) {
        return refuse_closed();
    }
    struct ArrowArray array = {0};
    gravel_error *error;
    WITHOUT_INTERPRETER(error = gravel_stream_next(self->handle, &array));
    if (py_watch_end(&self->watcher, error)) {
        return array.release ? py_array_capsule(&array) : Py_NewRef(Py_None);
    }
    if (array.release) {
        array.release(&array);
    }
    return NULL;
}

static void stop(py_cursor *self) {
    gravel_stream *handle = self->handle;
    self->handle = NULL;
    WITHOUT_INTERPRETER(gravel_stream_free(handle));
    Py_CLEAR(self->owner);
}

static PyObject *close_cursor(py_cursor *self, PyObject *Py_UNUSED(unused)) {
    stop(self);
    Py_RETURN_NONE;
}

static void deallocate(py_cursor *self) {
    stop(self);
    PyObject_Free(self);
}

static PyMethodDef methods[] = {
    {"__arrow_c_schema__", METHOD(export_schema), METH_NOARGS},
    {"next_array", METHOD(next_array), METH_NOARGS, "An array's capsule, or None after the last."},
    {"close", METHOD(close_cursor), METH_NOARGS},
    {0},
};

PyTypeObject py_cursor_type = {
    PY_TYPE("gravel._gravel.Cursor", py_cursor),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)deallocate,
    .tp_methods = methods,
};
