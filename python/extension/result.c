/* gravel.Result. Its rows stay in the engine's columns, and become lists only as they are asked for. */
#include "module.h"

enum {
    FEW_COLUMNS = 32,
    NOTEBOOK_ROWS = 50,
    SHORTEST_RUN = 8,
    LONGEST_RUN = 256 * 1024,
};

typedef struct py_result {
    PyObject base;
    gravel_result *handle;
    gravel_database *database; /* Kept alive by the handle. */
    Py_ssize_t row_count;
    size_t column_count;
    Py_ssize_t next_row; /* For next(result). */
    unsigned users;      /* Calls that may let another thread run, and close the result, before they end. */
    bool closed;
} py_result;

typedef struct py_row_iterator {
    PyObject base;
    py_result *result;
    Py_ssize_t next_row;
    PyObject *run; /* A list of the rows from `run_start` on. Those handed out are gone, but for the first. */
    Py_ssize_t run_start;
} py_row_iterator;

PyObject *py_result_wrap(gravel_result *handle, gravel_database *database) {
    py_result *self = PyObject_New(py_result, &py_result_type);
    if (!self) {
        gravel_result_free(handle);
        return NULL;
    }
    *self = (py_result){self->base, handle, database, (Py_ssize_t)gravel_result_row_count(handle),
                        gravel_result_column_count(handle)};
    return (PyObject *)self;
}

static bool start_use(py_result *self) {
    if (self->closed) {
        return py_raise_usage("ResultClosed", "The result is closed");
    }
    self->users++;
    return true;
}

static PyObject *end_use(py_result *self, PyObject *made) {
    if (--self->users == 0 && self->closed) {
        gravel_result_free(self->handle);
        self->handle = NULL;
    }
    return made;
}

static PyObject *make_row(py_result *self, Py_ssize_t row) {
    if (!start_use(self)) {
        return NULL;
    }
    gravel_value few[FEW_COLUMNS];
    gravel_value *values =
        self->column_count <= FEW_COLUMNS ? few : PyMem_New(gravel_value, self->column_count);
    if (!values) {
        return end_use(self, PyErr_NoMemory());
    }
    gravel_result_row(self->handle, (uint64_t)row, values);
    PyObject *list = py_row_to_python(values, self->column_count, self->database);
    if (values != few) {
        PyMem_Free(values);
    }
    return end_use(self, list);
}

static Py_ssize_t length(py_result *self) {
    return self->row_count;
}

static PyObject *next_of_result(py_result *self) {
    return self->next_row < self->row_count ? make_row(self, self->next_row++) : NULL;
}

/* Left on, the cycle collector would scan the new rows again and again, which costs more than making them. */
static PyObject *make_rows(py_result *self, Py_ssize_t start, Py_ssize_t count, Py_ssize_t step) {
    bool collecting = PyGC_Disable();
    PyObject *rows = PyList_New(count);
    for (Py_ssize_t i = 0; rows && i < count; i++) {
        PyObject *row = make_row(self, start + i * step);
        if (row) {
            PyList_SET_ITEM(rows, i, row);
        } else {
            Py_CLEAR(rows);
        }
    }
    if (collecting) {
        PyGC_Enable();
    }
    return rows;
}

static PyObject *make_slice(py_result *self, PyObject *slice) {
    Py_ssize_t start;
    Py_ssize_t stop;
    Py_ssize_t step;
    if (PySlice_Unpack(slice, &start, &stop, &step) < 0) {
        return NULL;
    }
    Py_ssize_t count = PySlice_AdjustIndices(self->row_count, &start, &stop, step);
    return make_rows(self, start, count, step);
}

static PyObject *subscript(py_result *self, PyObject *key) {
    if (PySlice_Check(key)) {
        return make_slice(self, key);
    }
    Py_ssize_t row = PyNumber_AsSsize_t(key, PyExc_IndexError);
    if (row == -1 && PyErr_Occurred()) {
        return NULL;
    }
    if (row < -self->row_count || row >= self->row_count) {
        return PyErr_Format(PyExc_IndexError, "There is no row %zd in a result of %zd", row, self->row_count);
    }
    return make_row(self, row < 0 ? row + self->row_count : row);
}

static PyObject *iterate(py_result *self) {
    py_row_iterator *iterator = PyObject_New(py_row_iterator, &py_row_iterator_type);
    if (iterator) {
        *iterator = (py_row_iterator){iterator->base, (py_result *)Py_NewRef(self)};
    }
    return (PyObject *)iterator;
}

static PyObject *list_texts(py_result *self,
                            const char *(*text_at)(const gravel_result *result, size_t index)) {
    if (!start_use(self)) {
        return NULL;
    }
    PyObject *list = PyList_New(0);
    const char *text;
    for (size_t i = 0; list && (text = text_at(self->handle, i)); i++) {
        PyObject *item = PyUnicode_FromString(text);
        if (!item || PyList_Append(list, item) < 0) {
            Py_CLEAR(list);
        }
        Py_XDECREF(item);
    }
    return end_use(self, list);
}

static PyObject *column_names(py_result *self, PyObject *Py_UNUSED(unused)) {
    return list_texts(self, gravel_result_column_name);
}

static PyObject *get_warnings(py_result *self, void *Py_UNUSED(closure)) {
    return list_texts(self, gravel_result_warning);
}

static PyObject *get_counters(py_result *self, void *Py_UNUSED(closure)) {
    if (!start_use(self)) {
        return NULL;
    }
    PyObject *counters = PyDict_New();
    const char *name;
    uint64_t count;
    for (size_t i = 0; counters && (name = gravel_result_counter(self->handle, i, &count)); i++) {
        PyObject *number = PyLong_FromUnsignedLongLong(count);
        if (!number || PyDict_SetItemString(counters, name, number) < 0) {
            Py_CLEAR(counters);
        }
        Py_XDECREF(number);
    }
    return end_use(self, counters);
}

/* The interface lets a producer ignore the requested schema, which the consumer then casts to. */
static PyObject *arrow_stream(py_result *self, PyObject *Py_UNUSED(arguments),
                              PyObject *Py_UNUSED(keywords)) {
    if (!start_use(self)) {
        return NULL;
    }
    struct ArrowArrayStream stream;
    gravel_error *error;
    WITHOUT_INTERPRETER(error = gravel_result_to_arrow(self->handle, &stream));
    return end_use(self, error ? py_raise(error) : py_stream_capsule(&stream));
}

#define DEFINE_CONVERSION(name)                                                                              \
    static PyObject *name(PyObject *self, PyObject *Py_UNUSED(unused)) {                                     \
        return py_call_helper("gravel._frames", #name, "(O)", self);                                         \
    }

DEFINE_CONVERSION(to_arrow)
DEFINE_CONVERSION(to_pandas)
DEFINE_CONVERSION(to_polars)
DEFINE_CONVERSION(to_networkx)

PyObject *py_html_wrap(gravel_error *error, const char *html, gravel_arena *arena, bool is_picture) {
    PyObject *made = error        ? py_raise(error)
                     : is_picture ? py_call_helper("gravel._picture", "Picture", "(s)", html)
                                  : PyUnicode_FromString(html);
    gravel_arena_free(arena);
    return made;
}

static PyObject *make_html(py_result *self, bool is_picture, uint64_t limit) {
    if (!start_use(self)) {
        return NULL;
    }
    gravel_arena *arena = gravel_arena_create(self->database);
    if (!arena) {
        return end_use(self, PyErr_NoMemory());
    }
    const char *html = NULL;
    gravel_error *error;
    WITHOUT_INTERPRETER(error = is_picture ? gravel_result_draw(self->handle, limit, arena, &html)
                                           : gravel_result_tabulate(self->handle, limit, arena, &html));
    return end_use(self, py_html_wrap(error, html, arena, is_picture));
}

/* None makes a notebook fall back on repr(). */
static PyObject *tabulate(py_result *self, PyObject *Py_UNUSED(unused)) {
    return self->closed || self->column_count == 0 ? Py_NewRef(Py_None)
                                                   : make_html(self, false, NOTEBOOK_ROWS);
}

static PyObject *draw(py_result *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"limit", NULL};
    Py_ssize_t limit = GRAVEL_DRAWING_LIMIT;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|$n:draw", names, &limit)) {
        return NULL;
    }
    return limit > 0 ? make_html(self, true, (uint64_t)limit)
                     : py_raise_usage("InvalidArgument", "limit must be positive, not %zd", limit);
}

static PyObject *close_result(py_result *self, PyObject *Py_UNUSED(unused)) {
    self->closed = true;
    self->users++;
    return end_use(self, Py_NewRef(Py_None));
}

static PyObject *describe(py_result *self) {
    if (self->closed) {
        return PyUnicode_FromString("<gravel.Result, closed>");
    }
    PyObject *names = column_names(self, NULL);
    PyObject *text = names ? PyUnicode_FromFormat("<gravel.Result of %zd row%s with columns %R>",
                                                  self->row_count, self->row_count == 1 ? "" : "s", names)
                           : NULL;
    Py_XDECREF(names);
    return text;
}

static void deallocate(py_result *self) {
    gravel_result_free(self->handle);
    PyObject_Free(self);
}

static PyMethodDef methods[] = {
    {"column_names", METHOD(column_names), METH_NOARGS, "column_names($self, /)\n--\n\nThe names, in order."},
    {"to_arrow", to_arrow, METH_NOARGS, "to_arrow($self, /)\n--\n\nThe rows as a pyarrow Table."},
    {"to_pandas", to_pandas, METH_NOARGS, "to_pandas($self, /)\n--\n\nThe rows as a pandas DataFrame."},
    {"to_polars", to_polars, METH_NOARGS, "to_polars($self, /)\n--\n\nThe rows as a Polars DataFrame."},
    {"to_networkx", to_networkx, METH_NOARGS,
     "to_networkx($self, /)\n--\n\nThe nodes and relationships in the rows, as a MultiDiGraph."},
    {"draw", METHOD(draw), METH_VARARGS | METH_KEYWORDS,
     "draw($self, /, *, limit=3000)\n--\n\nA gravel.Picture of the first nodes and relationships in the "
     "rows."},
    {"_repr_html_", METHOD(tabulate), METH_NOARGS},
    {"close", METHOD(close_result), METH_NOARGS, "close($self, /)\n--\n\nGives back the rows' memory now."},
    {"__arrow_c_stream__", METHOD(arrow_stream), METH_VARARGS | METH_KEYWORDS},
    {"__enter__", py_enter, METH_NOARGS},
    {"__exit__", py_exit, METH_VARARGS},
    {0},
};

static PyGetSetDef attributes[] = {
    {"warnings", (getter)get_warnings, NULL, "Labels, types and properties that the graph lacks."},
    {"counters", (getter)get_counters, NULL, "What the statement changed."},
    {0},
};

PyTypeObject py_result_type = {
    PY_TYPE("gravel.Result", py_result),
    .tp_doc = "The rows of a statement, each a list. It can be read any number of times.",
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)deallocate,
    .tp_repr = (reprfunc)describe,
    .tp_as_sequence = &(PySequenceMethods){.sq_length = (lenfunc)length},
    .tp_as_mapping = &(PyMappingMethods){.mp_subscript = (binaryfunc)subscript},
    .tp_iter = (getiterfunc)iterate,
    .tp_iternext = (iternextfunc)next_of_result,
    .tp_methods = methods,
    .tp_getset = attributes,
};

/* Runs grow while the reader keeps its rows, as list() does, and stay short and in the cache while it does
 * not. */
static bool start_run(py_row_iterator *self) {
    Py_ssize_t start = self->next_row;
    bool kept = self->run && Py_REFCNT(PyList_GET_ITEM(self->run, 0)) > 1;
    Py_ssize_t count = kept ? Py_MIN(2 * PyList_GET_SIZE(self->run), LONGEST_RUN) : SHORTEST_RUN;
    PyObject *run = make_rows(self->result, start, Py_MIN(count, self->result->row_count - start), 1);
    if (run && self->next_row == start) {
        PyObject_GC_UnTrack(run);
        self->run_start = start;
        Py_XSETREF(self->run, run);
    } else {
        /* Another thread may have moved this iterator on meanwhile. */
        Py_XDECREF(run);
    }
    return run != NULL;
}

static PyObject *next_of_iterator(py_row_iterator *self) {
    py_result *result = self->result;
    while (self->next_row < result->row_count) {
        if (result->row_count <= SHORTEST_RUN || result->closed) {
            return make_row(result, self->next_row++);
        }
        Py_ssize_t index = self->next_row - self->run_start;
        if (self->run && index < PyList_GET_SIZE(self->run)) {
            PyObject *row = PyList_GET_ITEM(self->run, index);
            PyList_SET_ITEM(self->run, index, index == 0 ? Py_NewRef(row) : NULL);
            self->next_row++;
            return row;
        }
        if (!start_run(self)) {
            break;
        }
    }
    return NULL;
}

static void deallocate_iterator(py_row_iterator *self) {
    Py_XDECREF(self->run);
    Py_DECREF(self->result);
    PyObject_Free(self);
}

PyTypeObject py_row_iterator_type = {
    PY_TYPE("gravel._gravel.RowIterator", py_row_iterator), .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)deallocate_iterator,          .tp_iter = PyObject_SelfIter,
    .tp_iternext = (iternextfunc)next_of_iterator,
};
