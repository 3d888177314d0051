/* Python's values as the engine's. Everything is copied, since other threads run while the statement does.
 * The common types are read here; gravel._parameters reduces the rest to those. */
#include "module.h"

#include <datetime.h>

enum {
    NANOSECONDS_PER_MICROSECOND = 1000,
    SECONDS_PER_MINUTE = 60,
    MINUTES_PER_HOUR = 60,
};

static bool convert(PyObject *object, gravel_arena *arena, unsigned depth, gravel_value *value);

static void *allocate(gravel_arena *arena, size_t size) {
    void *room = gravel_arena_allocate(arena, size);
    if (!room) {
        py_raise_kind("MemoryError", "OutOfMemory",
                      "These values do not fit within the database's memory_limit");
    }
    return room;
}

/* The copy is ended by a NUL. */
static const char *copy_bytes(gravel_arena *arena, const char *data, Py_ssize_t size) {
    char *copy = allocate(arena, (size_t)size + 1);
    return copy ? memcpy(copy, data, (size_t)size + 1) : NULL;
}

static const char *copy_text(PyObject *text, gravel_arena *arena, Py_ssize_t *length) {
    if (!PyUnicode_Check(text)) {
        py_raise_usage("InvalidParameter", "Names and keys must be strings, and %R is not one", text);
        return NULL;
    }
    const char *data = PyUnicode_AsUTF8AndSize(text, length);
    if (!data) {
        py_raise_usage("InvalidParameter",
                       "A string holds a lone surrogate, which is not text. Pass it as bytes");
        return NULL;
    }
    return copy_bytes(arena, data, *length);
}

static bool refuse_change(void) {
    return py_raise_usage("InvalidParameter", "A list or a dict changed while it was being read");
}

static bool convert_held(PyObject *object, gravel_arena *arena, unsigned depth, gravel_value *value) {
    Py_INCREF(object);
    bool converted = convert(object, arena, depth, value);
    Py_DECREF(object);
    return converted;
}

static bool convert_sequence(PyObject *sequence, gravel_arena *arena, unsigned depth, gravel_value *value) {
    Py_ssize_t count = PySequence_Fast_GET_SIZE(sequence);
    gravel_value *items = allocate(arena, (size_t)count * sizeof *items);
    for (Py_ssize_t i = 0; items && i < count; i++) {
        if (!convert_held(PySequence_Fast_GET_ITEM(sequence, i), arena, depth + 1, &items[i])) {
            return false;
        }
        if (PySequence_Fast_GET_SIZE(sequence) != count) {
            return refuse_change();
        }
    }
    *value = gravel_list(items, (size_t)count);
    return items != NULL;
}

static bool convert_dict(PyObject *dict, gravel_arena *arena, unsigned depth, gravel_value *value) {
    Py_ssize_t count = PyDict_GET_SIZE(dict);
    gravel_map_entry *entries = allocate(arena, (size_t)count * sizeof *entries);
    for (Py_ssize_t i = 0, position = 0; entries && i < count; i++) {
        PyObject *key;
        PyObject *object;
        if (PyDict_GET_SIZE(dict) != count || !PyDict_Next(dict, &position, &key, &object)) {
            return refuse_change();
        }
        Py_ssize_t length;
        gravel_value item;
        const char *text = copy_text(key, arena, &length);
        if (!text || !convert_held(object, arena, depth + 1, &item)) {
            return false;
        }
        entries[i] = gravel_entry(text, (size_t)length, item);
    }
    *value = gravel_map(entries, (size_t)count);
    return entries != NULL;
}

static bool succeeded(gravel_error *error) {
    return !error || py_raise(error);
}

static bool convert_date(PyObject *date, gravel_arena *arena, gravel_value *value) {
    gravel_temporal parts = {PyDateTime_GET_YEAR(date), PyDateTime_GET_MONTH(date), PyDateTime_GET_DAY(date)};
    gravel_kind kind = GRAVEL_DATE;
    if (PyDateTime_CheckExact(date)) {
        int minutes = PyDateTime_DATE_GET_HOUR(date) * MINUTES_PER_HOUR + PyDateTime_DATE_GET_MINUTE(date);
        parts.seconds = minutes * SECONDS_PER_MINUTE + PyDateTime_DATE_GET_SECOND(date);
        parts.nanoseconds = PyDateTime_DATE_GET_MICROSECOND(date) * NANOSECONDS_PER_MICROSECOND;
        kind = PyDateTime_DATE_GET_TZINFO(date) == Py_None ? GRAVEL_LOCAL_DATETIME : GRAVEL_DATETIME;
    }
    return succeeded(gravel_value_from_temporal(arena, kind, &parts, value));
}

static bool is_plain_date(PyObject *object) {
    PyObject *zone = PyDateTime_CheckExact(object) ? PyDateTime_DATE_GET_TZINFO(object) : NULL;
    return PyDate_CheckExact(object) || zone == Py_None || zone == PyDateTime_TimeZone_UTC;
}

static bool convert_delta(PyObject *delta, gravel_arena *arena, gravel_value *value) {
    gravel_temporal parts = {.days = PyDateTime_DELTA_GET_DAYS(delta),
                             .seconds = PyDateTime_DELTA_GET_SECONDS(delta),
                             .nanoseconds =
                                 PyDateTime_DELTA_GET_MICROSECONDS(delta) * NANOSECONDS_PER_MICROSECOND};
    return succeeded(gravel_value_from_temporal(arena, GRAVEL_DURATION, &parts, value));
}

static bool convert_other(PyObject *object, gravel_arena *arena, unsigned depth, gravel_value *value) {
    if (!PyDateTimeAPI && !(PyDateTime_IMPORT)) {
        return false;
    }
    if (is_plain_date(object)) {
        return convert_date(object, arena, value);
    }
    if (PyDelta_CheckExact(object)) {
        return convert_delta(object, arena, value);
    }
    static py_import simplify = {"gravel._parameters", "simplify"};
    PyObject *pair = py_load(&simplify) ? PyObject_CallOneArg(simplify.object, object) : NULL;
    int kind;
    PyObject *simpler;
    bool converted = pair && PyArg_ParseTuple(pair, "iO", &kind, &simpler);
    if (converted && kind == GRAVEL_NULL) {
        /* Only a scalar goes a level down, which is enough to end a chain of objects that never get simpler.
         */
        bool nests = PyList_Check(simpler) || PyDict_CheckExact(simpler);
        converted = convert(simpler, arena, depth + !nests, value);
    } else if (converted) {
        Py_ssize_t length;
        const char *text = PyUnicode_AsUTF8AndSize(simpler, &length);
        converted = text && succeeded(gravel_value_parse(arena, kind, text, (size_t)length, value));
    }
    Py_XDECREF(pair);
    return converted;
}

static bool convert(PyObject *object, gravel_arena *arena, unsigned depth, gravel_value *value) {
    if (depth > GRAVEL_NESTING_LIMIT) {
        return py_raise_kind("LimitError", "TooDeep", "Lists and dicts nest too deep, or hold themselves");
    }
    if (object == Py_None || PyBool_Check(object)) {
        *value = object == Py_None ? gravel_null() : gravel_boolean(object == Py_True);
        return true;
    }
    if (PyLong_Check(object)) {
        int overflow;
        *value = gravel_integer(PyLong_AsLongLongAndOverflow(object, &overflow));
        return overflow == 0 || convert_other(object, arena, depth, value);
    }
    if (PyUnicode_Check(object)) {
        Py_ssize_t length;
        const char *text = copy_text(object, arena, &length);
        *value = text ? gravel_string(text, (size_t)length) : gravel_null();
        return text != NULL;
    }
    if (PyBytes_Check(object)) {
        const char *data = copy_bytes(arena, PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object));
        *value = data ? gravel_bytes(data, (size_t)PyBytes_GET_SIZE(object)) : gravel_null();
        return data != NULL;
    }
    if (PyList_Check(object) || PyTuple_Check(object)) {
        return convert_sequence(object, arena, depth, value);
    }
    if (PyDict_CheckExact(object)) {
        return convert_dict(object, arena, depth, value);
    }
    if (PyFloat_Check(object)) {
        *value = gravel_float(PyFloat_AS_DOUBLE(object));
        return true;
    }
    return convert_other(object, arena, depth, value);
}

bool py_value_from_python(PyObject *object, gravel_arena *arena, gravel_value *value) {
    return convert_held(object, arena, 0, value);
}

static bool may_be_table(PyObject *object) {
    unsigned long built_in = Py_TPFLAGS_LONG_SUBCLASS | Py_TPFLAGS_UNICODE_SUBCLASS |
                             Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_DICT_SUBCLASS;
    return !PyType_HasFeature(Py_TYPE(object), built_in) && !PyFloat_CheckExact(object) &&
           object != Py_None &&
           (PyObject_HasAttrString(object, "__arrow_c_stream__") ||
            PyObject_HasAttrString(object, "collect"));
}

static bool convert_parameter(PyObject *object, gravel_arena *arena, gravel_parameter *parameter) {
    PyObject *capsule = may_be_table(object)
                            ? py_call_helper("gravel._parameters", "as_stream", "(O)", object)
                            : Py_NewRef(Py_None);
    bool converted = false;
    if (capsule == Py_None) {
        converted = convert(object, arena, 0, &parameter->value);
    } else if (capsule) {
        parameter->stream = allocate(arena, sizeof *parameter->stream);
        converted = parameter->stream && py_stream_from_capsule(capsule, parameter->stream);
    }
    Py_XDECREF(capsule);
    return converted;
}

static bool convert_parameters(PyObject *dict, gravel_arena *arena, gravel_execute_options *options) {
    Py_ssize_t count = PyDict_GET_SIZE(dict);
    gravel_parameter *parameters = allocate(arena, (size_t)count * sizeof *parameters);
    options->parameters = parameters;
    bool converted = parameters != NULL;
    for (Py_ssize_t i = 0, position = 0; converted && i < count; i++) {
        PyObject *name;
        PyObject *object;
        if (!PyDict_Next(dict, &position, &name, &object)) {
            return refuse_change();
        }
        Py_ssize_t length;
        Py_INCREF(object);
        parameters[i] = (gravel_parameter){.name = copy_text(name, arena, &length)};
        converted = parameters[i].name && convert_parameter(object, arena, &parameters[i]);
        Py_DECREF(object);
        options->parameter_count += converted;
    }
    return converted;
}

void py_parameters_release(const gravel_execute_options *options) {
    for (size_t i = 0; i < options->parameter_count; i++) {
        struct ArrowArrayStream *stream = options->parameters[i].stream;
        if (stream && stream->release) {
            stream->release(stream);
        }
    }
}

bool py_parameters_from_python(PyObject *mapping, gravel_arena *arena, gravel_execute_options *options) {
    PyObject *dict =
        PyDict_Check(mapping) ? Py_NewRef(mapping)
        : PyObject_HasAttrString(mapping, "keys")
            ? PyObject_CallOneArg((PyObject *)&PyDict_Type, mapping)
            : py_raise_usage("InvalidParameter", "Parameters are a dict of names and values, not a %s",
                             Py_TYPE(mapping)->tp_name);
    bool converted = dict && convert_parameters(dict, arena, options);
    Py_XDECREF(dict);
    if (!converted) {
        py_parameters_release(options);
    }
    return converted;
}
