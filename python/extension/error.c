/* Errors as exceptions, and exceptions in callbacks as errors. */
#include "module.h"

static PyObject *error_class;
static PyObject *usage_error_class;

/* The last exception that a callback raised, and its text, by which the error that it led to is known. */
static PyObject *caught;
static PyObject *caught_text;

bool py_errors_add(PyObject *module) {
    PyObject *defaults = Py_BuildValue("{sssssssOsO}", "kind", "Error", "phase", "runtime", "detail", "",
                                       "line", Py_None, "column", Py_None);
    error_class = defaults
                      ? PyErr_NewExceptionWithDoc("gravel.Error", "What went wrong: kind, phase and detail.",
                                                  PyExc_RuntimeError, defaults)
                      : NULL;
    PyObject *bases = error_class ? PyTuple_Pack(3, error_class, PyExc_TypeError, PyExc_ValueError) : NULL;
    usage_error_class =
        bases ? PyErr_NewExceptionWithDoc("gravel.UsageError", "A call was given something it cannot take.",
                                          bases, NULL)
              : NULL;
    Py_XDECREF(defaults);
    Py_XDECREF(bases);
    return usage_error_class && PyModule_AddObjectRef(module, "Error", error_class) == 0 &&
           PyModule_AddObjectRef(module, "UsageError", usage_error_class) == 0;
}

static bool set_attribute(PyObject *exception, const char *name, PyObject *value) {
    bool set = value && PyObject_SetAttrString(exception, name, value) == 0;
    Py_XDECREF(value);
    return set;
}

static PyObject *make_exception(const gravel_error *error, PyObject *message) {
    PyObject *class = strcmp(error->kind, "UsageError") == 0 ? usage_error_class : error_class;
    PyObject *exception = PyObject_CallOneArg(class, message);
    bool described = exception && set_attribute(exception, "kind", PyUnicode_FromString(error->kind)) &&
                     set_attribute(exception, "phase", PyUnicode_FromString(error->phase)) &&
                     set_attribute(exception, "detail", PyUnicode_FromString(error->detail));
    if (described && error->line > 0) {
        described = set_attribute(exception, "line", PyLong_FromLong(error->line)) &&
                    set_attribute(exception, "column", PyLong_FromLong(error->column));
    }
    if (!described) {
        Py_CLEAR(exception);
    }
    return exception;
}

static void raise_with_message(const gravel_error *error, PyObject *message) {
    PyObject *cause = NULL;
    if (message && caught && PyUnicode_Contains(message, caught_text) == 1) {
        cause = caught;
        caught = NULL;
    }
    PyObject *exception = message ? make_exception(error, message) : NULL;
    if (cause && !PyErr_GivenExceptionMatches(cause, PyExc_Exception)) {
        /* KeyboardInterrupt and SystemExit go on as they are. */
        PyErr_SetObject((PyObject *)Py_TYPE(cause), cause);
    } else if (exception) {
        if (cause) {
            PyException_SetCause(exception, Py_NewRef(cause));
        }
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    }
    Py_XDECREF(cause);
    Py_XDECREF(exception);
    Py_XDECREF(message);
}

PyObject *py_raise(gravel_error *error) {
    raise_with_message(error,
                       PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace"));
    gravel_error_free(error);
    return NULL;
}

PyObject *py_raise_kind(const char *kind, const char *detail, const char *format, ...) {
    PyErr_Clear();
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    raise_with_message(&(gravel_error){kind, "runtime", detail}, message);
    return NULL;
}

PyObject *py_outcome(gravel_error *error) {
    return error ? py_raise(error) : Py_NewRef(Py_None);
}

PyObject *py_take_exception(void) {
    PyObject *class;
    PyObject *exception;
    PyObject *traceback;
    PyErr_Fetch(&class, &exception, &traceback);
    PyErr_NormalizeException(&class, &exception, &traceback);
    if (traceback) {
        PyException_SetTraceback(exception, traceback);
    }
    Py_XDECREF(class);
    Py_XDECREF(traceback);
    return exception;
}

gravel_error *py_catch(void) {
    if (!PyErr_Occurred()) {
        return NULL;
    }
    PyObject *exception = py_take_exception();
    PyObject *text = PyUnicode_FromFormat("%s: %S", Py_TYPE(exception)->tp_name, exception);
    const char *message = text ? PyUnicode_AsUTF8(text) : NULL;
    gravel_error *error = gravel_error_create(message ? message : Py_TYPE(exception)->tp_name);
    PyErr_Clear();
    if (text) {
        Py_XSETREF(caught_text, text);
        Py_XSETREF(caught, Py_NewRef(exception));
    }
    Py_DECREF(exception);
    return error;
}

gravel_error *py_call_back(void *object, PyObject **result, const char *method, const char *format, ...) {
    PyGILState_STATE state = PyGILState_Ensure();
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *callable = arguments ? PyObject_GetAttrString(object, method) : NULL;
    PyObject *returned = callable ? PyObject_CallObject(callable, arguments) : NULL;
    gravel_error *error = py_catch();
    if (result) {
        *result = Py_XNewRef(returned);
    }
    Py_XDECREF(returned);
    Py_XDECREF(callable);
    Py_XDECREF(arguments);
    PyGILState_Release(state);
    return error;
}

void py_close_back(void *object) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *closed = PyObject_CallMethod(object, "close", NULL);
    if (!closed) {
        PyErr_WriteUnraisable(object);
    }
    Py_XDECREF(closed);
    Py_DECREF(object);
    PyGILState_Release(state);
}
