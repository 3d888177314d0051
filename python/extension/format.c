/* The formats that pyarrow reads and writes for the engine, by way of gravel._formats. */
#include "module.h"

/* The engine's file, for as long as the engine keeps it open. pyarrow may hold this object for longer. */
typedef struct py_file {
    PyObject base;
    gravel_file *handle; /* NULL once closed. */
} py_file;

static bool is_open(const py_file *self) {
    return self->handle || py_raise_usage("FileClosed", "The file is closed");
}

static PyObject *file_size(py_file *self, PyObject *Py_UNUSED(unused)) {
    return is_open(self) ? PyLong_FromUnsignedLongLong(gravel_file_size(self->handle)) : NULL;
}

static PyObject *file_read(py_file *self, PyObject *arguments) {
    unsigned long long offset;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "Kn", &offset, &size) || !is_open(self)) {
        return NULL;
    }
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
    gravel_error *error = NULL;
    if (bytes) {
        WITHOUT_INTERPRETER(
            error = gravel_file_read(self->handle, offset, (size_t)size, PyBytes_AS_STRING(bytes)));
    }
    if (error) {
        Py_DECREF(bytes);
        return py_raise(error);
    }
    return bytes;
}

static PyObject *file_append(py_file *self, PyObject *data) {
    Py_buffer view;
    if (!is_open(self) || PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0) {
        return NULL;
    }
    gravel_error *error;
    WITHOUT_INTERPRETER(error = gravel_file_append(self->handle, view.buf, (size_t)view.len));
    PyBuffer_Release(&view);
    return py_outcome(error);
}

static PyObject *file_close(py_file *self, PyObject *Py_UNUSED(unused)) {
    self->handle = NULL;
    Py_RETURN_NONE;
}

static PyMethodDef file_methods[] = {
    {"size", METHOD(file_size), METH_NOARGS},
    {"read", METHOD(file_read), METH_VARARGS},
    {"append", METHOD(file_append), METH_O},
    {"close", METHOD(file_close), METH_NOARGS},
    {0},
};

PyTypeObject py_file_type = {
    PY_TYPE("gravel._gravel.File", py_file),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_methods = file_methods,
};

static PyObject *wrap_file(gravel_file *file) {
    py_file *wrapped = PyObject_New(py_file, &py_file_type);
    if (wrapped) {
        wrapped->handle = file;
    }
    return (PyObject *)wrapped;
}

/* In these two, `state` is the format's name. */
static gravel_error *read_format(void *state, gravel_file *file, const char *const *Py_UNUSED(values),
                                 struct ArrowArrayStream *stream) {
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *capsule = py_call_helper("gravel._formats", "read", "(sN)", state, wrap_file(file));
    if (capsule) {
        py_stream_from_capsule(capsule, stream);
    }
    gravel_error *error = py_catch();
    Py_XDECREF(capsule);
    PyGILState_Release(lock);
    return error;
}

static gravel_error *open_writer(void *state, gravel_file *file, const char *const *values,
                                 struct ArrowSchema *schema, void **writer) {
    PyGILState_STATE lock = PyGILState_Ensure();
    *writer = py_call_helper("gravel._formats", "Writer", "(sNNz)", state, wrap_file(file),
                             py_schema_capsule(schema), values[0]);
    gravel_error *error = py_catch();
    PyGILState_Release(lock);
    return error;
}

static gravel_error *write_array(void *writer, struct ArrowArray *array) {
    return py_call_back(writer, NULL, "write", "(O&)", py_array_capsule, array);
}

static gravel_error *finish(void *writer) {
    return py_call_back(writer, NULL, "finish", "()");
}

gravel_error *py_register_formats(gravel_database *database) {
    static const char *const options[] = {"compression", NULL};
    static const struct {
        const char *name;
        const char *suffixes[4];
    } formats[] = {{"orc", {".orc"}}, {"arrow", {".arrow", ".arrows", ".ipc"}}, {"feather", {".feather"}}};
    gravel_error *error = NULL;
    for (size_t i = 0; !error && i < Py_ARRAY_LENGTH(formats); i++) {
        gravel_format format = {formats[i].name, formats[i].suffixes, options,
                                read_format,     open_writer,         write_array,
                                finish,          py_close_back,       .state = (void *)formats[i].name};
        error = gravel_register_format(database, &format);
    }
    return error;
}
