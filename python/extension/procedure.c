/* Python functions as procedures. */
#include "module.h"

/* A row is a list or a tuple of the outputs. Anything else is the one output. */
static bool add_row(gravel_rows *rows, PyObject *row, gravel_arena *arena) {
    gravel_value value;
    if (!py_value_from_python(row, arena, &value)) {
        return false;
    }
    bool is_sequence = PyList_Check(row) || PyTuple_Check(row);
    const gravel_value *values = is_sequence ? gravel_value_item(&value, 0) : &value;
    size_t count = is_sequence ? gravel_value_count(&value) : 1;
    bool wants_more;
    /* The rest of the query runs inside this call. */
    WITHOUT_INTERPRETER(wants_more = gravel_rows_add(rows, values, count));
    gravel_arena_reset(arena);
    return wants_more;
}

static void add_rows(gravel_rows *rows, PyObject *returned, gravel_database *database) {
    gravel_arena *arena = gravel_arena_create(database);
    PyObject *iterator = arena ? PyObject_GetIter(returned) : PyErr_NoMemory();
    for (bool more = iterator != NULL; more;) {
        PyObject *row = PyIter_Next(iterator);
        more = row && add_row(rows, row, arena);
        Py_XDECREF(row);
    }
    Py_XDECREF(iterator);
    gravel_arena_free(arena);
}

/* `state` is a tuple of the function and the database's handle. */
static gravel_error *call(void *state, const gravel_value *arguments, size_t count, gravel_rows *rows) {
    PyGILState_STATE lock = PyGILState_Ensure();
    gravel_database *database = PyLong_AsVoidPtr(PyTuple_GET_ITEM(state, 1));
    PyObject *list = py_row_to_python(arguments, count, database);
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    PyObject *returned = tuple ? PyObject_CallObject(PyTuple_GET_ITEM(state, 0), tuple) : NULL;
    if (returned && returned != Py_None) {
        add_rows(rows, returned, database);
    }
    gravel_error *error = py_catch();
    Py_XDECREF(returned);
    Py_XDECREF(tuple);
    Py_XDECREF(list);
    PyGILState_Release(lock);
    return error;
}

PyObject *py_register_procedure(py_database *database, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"signature", "function", NULL};
    gravel_procedure procedure = {.call = call};
    PyObject *function;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "sO:register_procedure", names,
                                     &procedure.signature, &function) ||
        !py_database_check(database)) {
        return NULL;
    }
    if (!PyCallable_Check(function)) {
        return py_raise_usage("InvalidArgument", "A procedure is a function that yields rows, not %R",
                              function);
    }
    procedure.state = Py_BuildValue("ON", function, PyLong_FromVoidPtr(database->handle));
    bool kept = procedure.state && PyList_Append(database->callbacks, procedure.state) == 0;
    Py_XDECREF(procedure.state);
    return kept ? py_outcome(gravel_register_procedure(database->handle, &procedure)) : NULL;
}
