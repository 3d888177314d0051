/* fsspec and pyarrow file systems, by way of the adapters in gravel._filesystems. */
#include "module.h"

/* Frees what a callback returned, and reports a failure to read it. */
static gravel_error *conclude(gravel_error *error, PyObject *returned, PyGILState_STATE lock) {
    error = error ? error : py_catch();
    Py_XDECREF(returned);
    PyGILState_Release(lock);
    return error;
}

static gravel_error *inspect(void *state, const char *path, gravel_path_kind *kind) {
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *returned;
    gravel_error *error = py_call_back(state, &returned, "inspect", "(s)", path);
    if (!error) {
        *kind = (gravel_path_kind)PyLong_AsLong(returned);
    }
    return conclude(error, returned, lock);
}

static gravel_error *list(void *state, const char *folder, bool recursive, gravel_listing *listing) {
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *entries;
    gravel_error *error =
        py_call_back(state, &entries, "list", "(sO)", folder, recursive ? Py_True : Py_False);
    bool more = !error;
    for (Py_ssize_t i = 0; more && i < PyList_Size(entries); i++) {
        const char *path;
        unsigned long long size;
        int is_folder;
        more = PyArg_ParseTuple(PyList_GET_ITEM(entries, i), "sKp", &path, &size, &is_folder) &&
               gravel_listing_add(listing, path, size, is_folder);
    }
    return conclude(error, entries, lock);
}

static gravel_error *open_file(void *state, const char *path, void **file, uint64_t *size,
                               uint64_t *version) {
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *returned;
    gravel_error *error = py_call_back(state, &returned, "open", "(s)", path);
    if (!error && PyArg_ParseTuple(returned, "OKK", file, size, version)) {
        Py_INCREF(*file);
    }
    return conclude(error, returned, lock);
}

static gravel_error *read_file(void *file, uint64_t offset, size_t size, void *into) {
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *bytes;
    gravel_error *error = py_call_back(file, &bytes, "read", "(Kn)", offset, (Py_ssize_t)size);
    if (!error && (!PyBytes_Check(bytes) || (size_t)PyBytes_GET_SIZE(bytes) != size)) {
        error = gravel_error_create("The file is shorter than it was when it was opened");
    } else if (!error) {
        memcpy(into, PyBytes_AS_STRING(bytes), size);
    }
    return conclude(error, bytes, lock);
}

static gravel_error *create(void *state, const char *path, void **output) {
    return py_call_back(state, (PyObject **)output, "create", "(s)", path);
}

static gravel_error *write_output(void *output, const void *data, size_t size) {
    return size > 0 ? py_call_back(output, NULL, "write", "(y#)", data, (Py_ssize_t)size) : NULL;
}

static gravel_error *commit(void *output) {
    return py_call_back(output, NULL, "commit", "()");
}

static gravel_error *make_folder(void *state, const char *path) {
    return py_call_back(state, NULL, "make_folder", "(s)", path);
}

static gravel_error *remove_path(void *state, const char *path) {
    return py_call_back(state, NULL, "remove", "(s)", path);
}

PyObject *py_register_filesystem(py_database *database, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"scheme", "filesystem", NULL};
    gravel_file_system system = {.inspect = inspect,
                                 .list = list,
                                 .open = open_file,
                                 .read = read_file,
                                 .close_file = py_close_back,
                                 .create = create,
                                 .write = write_output,
                                 .commit = commit,
                                 .close_output = py_close_back,
                                 .make_folder = make_folder,
                                 .remove = remove_path};
    PyObject *given;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "sO:register_filesystem", names, &system.scheme,
                                     &given) ||
        !py_database_check(database)) {
        return NULL;
    }
    system.state = py_call_helper("gravel._filesystems", "adapt", "(O)", given);
    bool kept = system.state && PyList_Append(database->callbacks, system.state) == 0;
    Py_XDECREF(system.state);
    return kept ? py_outcome(gravel_register_file_system(database->handle, &system)) : NULL;
}
