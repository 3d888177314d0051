/* gravel.Database. */
#include "module.h"

#include <stddef.h>

static bool is_one_of(const char *word, const char *const *words) {
    while (*words && strcmp(word, *words) != 0) {
        words++;
    }
    return *words != NULL;
}

static bool read_mode(const char *mode, bool *read_only) {
    static const char *const reading[] = {"r", "read", "read-only", "read_only", NULL};
    static const char *const writing[] = {"w", "rw", "write", "readwrite", "read-write", "read_write", NULL};
    *read_only = is_one_of(mode, reading);
    return *read_only || is_one_of(mode, writing) ||
           py_raise_usage("InvalidOption", "mode is 'w' or 'r', not '%s'", mode);
}

static bool read_threads(PyObject *given, unsigned *threads) {
    Py_ssize_t count = given == Py_None ? 0 : PyNumber_AsSsize_t(given, NULL);
    *threads = (unsigned)Py_MIN(count, INT_MAX);
    return count >= 0 || py_raise_usage("InvalidOption", "threads is a number of threads, not %R", given);
}

static bool read_memory_limit(PyObject *given, uint64_t *bytes) {
    if (given == Py_None) {
        return true;
    }
    PyObject *text = PyObject_Str(given);
    const char *size = text ? PyUnicode_AsUTF8(text) : NULL;
    bool parsed = size && gravel_parse_size(size, bytes);
    Py_XDECREF(text);
    return parsed ||
           py_raise_usage("InvalidOption",
                          "memory_limit is a number of bytes or a size such as '2GB', not %R", given);
}

static gravel_error *open_with_formats(const char *path, const gravel_database_options *options,
                                       gravel_database **handle) {
    static const char *const in_memory[] = {"", ":memory:", ":memory", NULL};
    gravel_error *error =
        gravel_database_open(path && !is_one_of(path, in_memory) ? path : NULL, options, handle);
    return error ? error : py_register_formats(*handle);
}

static int open_database(py_database *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"db_path", "mode", "threads", "memory_limit", NULL};
    PyObject *path = Py_None;
    const char *mode = "w";
    PyObject *threads = Py_None;
    PyObject *memory_limit = Py_None;
    PyObject *encoded = NULL;
    gravel_database_options options = {0};
    if (self->callbacks) {
        py_raise_usage("AlreadyOpened", "A Database is opened only once. Make another");
        return -1;
    }
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|Os$OO:Database", names, &path, &mode, &threads,
                                     &memory_limit) ||
        !read_mode(mode, &options.read_only) || !read_threads(threads, &options.threads) ||
        !read_memory_limit(memory_limit, &options.memory_limit) || !(self->callbacks = PyList_New(0)) ||
        (path != Py_None && !PyUnicode_FSConverter(path, &encoded))) {
        return -1;
    }
    const char *folder = encoded ? PyBytes_AS_STRING(encoded) : NULL;
    gravel_error *error;
    self->read_only = options.read_only;
    WITHOUT_INTERPRETER(error = open_with_formats(folder, &options, &self->handle));
    Py_XDECREF(encoded);
    return !error || py_raise(error) ? 0 : -1;
}

bool py_database_check(const py_database *database) {
    return database->handle || py_raise_usage("DatabaseClosed", "The database was never opened");
}

static PyObject *close_database(py_database *self, PyObject *Py_UNUSED(unused)) {
    gravel_error *error = NULL;
    if (self->handle) {
        WITHOUT_INTERPRETER(error = gravel_database_close(self->handle));
    }
    return py_outcome(error);
}

static PyObject *connect_to(py_database *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"progress", NULL};
    PyObject *progress = Py_True;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|$O:connect", names, &progress) ||
        !py_database_check(self)) {
        return NULL;
    }
    if (!PyBool_Check(progress) && !PyCallable_Check(progress)) {
        return py_raise_usage("InvalidOption", "progress is True, False or a function, not %R", progress);
    }
    return py_connection_open(self, progress);
}

static PyObject *get_mode(py_database *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(self->read_only ? "r" : "w");
}

static PyObject *get_version(py_database *Py_UNUSED(self), void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(gravel_version());
}

static PyObject *get_memory_used(py_database *self, void *Py_UNUSED(closure)) {
    return PyLong_FromUnsignedLongLong(self->handle ? gravel_database_memory_used(self->handle) : 0);
}

static int traverse(py_database *self, visitproc visit, void *arg) {
    Py_VISIT(self->callbacks);
    return 0;
}

/* Runs before the collector drops the callbacks, which the engine borrows. */
static void finalize(py_database *self) {
    if (self->handle) {
        WITHOUT_INTERPRETER(gravel_error_free(gravel_database_close(self->handle)));
    }
}

static void deallocate(py_database *self) {
    PyObject_GC_UnTrack(self);
    if (self->weak_references) {
        PyObject_ClearWeakRefs((PyObject *)self);
    }
    WITHOUT_INTERPRETER(gravel_database_free(self->handle));
    Py_XDECREF(self->callbacks);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"connect", METHOD(connect_to), METH_VARARGS | METH_KEYWORDS,
     "connect($self, /, *, progress=True)\n--\n\nOpens a connection."},
    {"close", METHOD(close_database), METH_NOARGS,
     "close($self, /)\n--\n\nCloses its connections and gives up the folder. Results stay readable."},
    {"register_procedure", METHOD(py_register_procedure), METH_VARARGS | METH_KEYWORDS,
     "register_procedure($self, /, signature, function)\n--\n\nLets CALL name a function that yields rows."},
    {"register_filesystem", METHOD(py_register_filesystem), METH_VARARGS | METH_KEYWORDS,
     "register_filesystem($self, /, scheme, filesystem)\n--\n\n"
     "Serves a URL scheme from an fsspec or pyarrow file system."},
    {"__enter__", py_enter, METH_NOARGS},
    {"__exit__", py_exit, METH_VARARGS},
    {0},
};

static PyGetSetDef attributes[] = {
    {"mode", (getter)get_mode, NULL, "'w' or 'r'."},
    {"version", (getter)get_version, NULL, "The library's version."},
    {"memory_used", (getter)get_memory_used, NULL, "The bytes now charged to the memory limit."},
    {0},
};

PyTypeObject py_database_type = {
    PY_TYPE("gravel.Database", py_database),
    .tp_doc = "Database(db_path=None, mode='w', *, threads=None, memory_limit=None)\n--\n\n"
              "A graph in a folder, or in memory if there is no path.",
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_init = (initproc)open_database,
    .tp_traverse = (traverseproc)traverse,
    .tp_finalize = (destructor)finalize,
    .tp_dealloc = (destructor)deallocate,
    .tp_weaklistoffset = offsetof(py_database, weak_references),
    .tp_methods = methods,
    .tp_getset = attributes,
};
