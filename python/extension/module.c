/* The extension module, gravel._gravel. Importing it imports nothing else. */
#include "module.h"

#include "shell.h"

PyObject *py_load(py_import *import) {
    if (!import->object) {
        PyObject *module = PyImport_ImportModule(import->module);
        import->object = module ? PyObject_GetAttrString(module, import->name) : NULL;
        Py_XDECREF(module);
    }
    return import->object;
}

PyObject *py_call_helper(const char *module, const char *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *callable = arguments ? py_load(&(py_import){module, function}) : NULL;
    PyObject *result = callable ? PyObject_CallObject(callable, arguments) : NULL;
    Py_XDECREF(callable);
    Py_XDECREF(arguments);
    return result;
}

PyObject *py_enter(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return Py_NewRef(self);
}

PyObject *py_exit(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    return PyObject_CallMethod(self, "close", NULL);
}

static PyObject *run_shell(PyObject *Py_UNUSED(module), PyObject *words) {
    Py_ssize_t count = PyTuple_GET_SIZE(words);
    char **arguments = PyMem_Calloc((size_t)count + 1, sizeof *arguments);
    if (!arguments) {
        return PyErr_NoMemory();
    }
    bool ready = true;
    for (Py_ssize_t i = 0; ready && i < count; i++) {
        arguments[i] = PyBytes_AsString(PyTuple_GET_ITEM(words, i));
        ready = arguments[i] != NULL;
    }
    int status = 0;
    if (ready) {
        WITHOUT_INTERPRETER(status = shell_main((int)count, arguments, py_register_formats));
    }
    PyMem_Free(arguments);
    return ready ? PyLong_FromLong(status) : NULL;
}

static bool fill(PyObject *module) {
    PyTypeObject *const types[] = {&py_database_type,     &py_connection_type, &py_result_type,
                                   &py_row_iterator_type, &py_cursor_type,     &py_file_type};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(types); i++) {
        if (PyModule_AddType(module, types[i]) < 0) {
            return false;
        }
    }
    return py_errors_add(module) && PyModule_AddStringConstant(module, "__version__", gravel_version()) == 0;
}

PyMODINIT_FUNC PyInit__gravel(void);

PyMODINIT_FUNC PyInit__gravel(void) {
    static PyMethodDef functions[] = {
        {"run_shell", run_shell, METH_VARARGS,
         "Runs the shell on a command line, and returns its exit status."},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "gravel._gravel", NULL, -1, functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module)) {
        Py_CLEAR(module);
    }
    return module;
}
