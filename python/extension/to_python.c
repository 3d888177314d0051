/* The engine's values as Python's. Whatever Python's own types hold exactly is built here; the rest is left
 * to gravel._values. */
#include "module.h"

#include <datetime.h>

enum {
    CACHED_STRING_BITS = 11,
    LONGEST_CACHED = 32,
    NANOSECONDS_PER_MICROSECOND = 1000,
    SECONDS_PER_MINUTE = 60,
    SECONDS_PER_HOUR = 3600,
    SECONDS_PER_DAY = 86400,
    LAST_YEAR = 9999,
    MOST_DELTA_DAYS = 999999999,
};

typedef struct converter {
    gravel_database *database;
    gravel_arena *arena; /* This and the next are made when first needed. */
    PyObject *nodes;     /* The row's nodes by element id, which is how its relationships find their ends. */
} converter;

static PyObject *convert(converter *self, const gravel_value *value);

static size_t cache_place(const char *text, size_t length) {
    uint64_t head = 0;
    uint64_t tail = 0;
    if (length >= sizeof(uint64_t)) {
        memcpy(&head, text, sizeof(uint64_t));
        memcpy(&tail, text + length - sizeof(uint64_t), sizeof(uint64_t));
    } else if (length >= sizeof(uint32_t)) {
        memcpy(&head, text, sizeof(uint32_t));
        memcpy(&tail, text + length - sizeof(uint32_t), sizeof(uint32_t));
    } else if (length > 0) {
        head = (uint8_t)text[0] | (uint8_t)text[length / 2] << 8 | (uint8_t)text[length - 1] << 16;
    }
    const uint64_t golden = 0x9e3779b97f4a7c15U;
    return ((head * golden + tail + length) * golden) >> (64 - CACHED_STRING_BITS);
}

/* Keys, labels and categories repeat, and sharing a recent string costs far less than making another. */
static PyObject *make_string(const char *text, size_t length) {
    static PyObject *recent[1 << CACHED_STRING_BITS];
    if (length > LONGEST_CACHED) {
        return PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, NULL);
    }
    PyObject **place = &recent[cache_place(text, length)];
    if (*place && (size_t)PyUnicode_GET_LENGTH(*place) == length &&
        memcmp(PyUnicode_1BYTE_DATA(*place), text, length) == 0) {
        return Py_NewRef(*place);
    }
    PyObject *string = PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, NULL);
    if (string && PyUnicode_IS_ASCII(string)) {
        Py_XSETREF(*place, Py_NewRef(string));
    }
    return string;
}

static PyObject *make_text(converter *self, const gravel_value *value) {
    if (!self->arena) {
        self->arena = gravel_arena_create(self->database);
    }
    size_t length;
    const char *text = self->arena ? gravel_value_format(self->arena, value, &length) : NULL;
    PyObject *string = text ? PyUnicode_FromStringAndSize(text, (Py_ssize_t)length) : PyErr_NoMemory();
    if (self->arena) {
        gravel_arena_reset(self->arena);
    }
    return string;
}

static PyObject *make_from_text(converter *self, py_import *class, const gravel_value *value) {
    return py_load(class) ? PyObject_CallFunction(class->object, "N", make_text(self, value)) : NULL;
}

static bool python_holds(gravel_kind kind, const gravel_temporal *parts) {
    if (parts->nanoseconds % NANOSECONDS_PER_MICROSECOND != 0) {
        return false;
    }
    if (kind == GRAVEL_DURATION) {
        return parts->months == 0 && parts->days >= -MOST_DELTA_DAYS && parts->days <= MOST_DELTA_DAYS &&
               parts->seconds >= 0 && parts->seconds < SECONDS_PER_DAY;
    }
    return kind == GRAVEL_LOCAL_TIME || kind == GRAVEL_TIME || (parts->year >= 1 && parts->year <= LAST_YEAR);
}

static PyObject *make_zone(gravel_kind kind, const gravel_temporal *parts) {
    static py_import zone_info = {"zoneinfo", "ZoneInfo"};
    if (kind == GRAVEL_LOCAL_TIME || kind == GRAVEL_LOCAL_DATETIME) {
        return Py_NewRef(Py_None);
    }
    if (parts->zone) {
        return py_load(&zone_info) ? PyObject_CallFunction(zone_info.object, "N",
                                                           make_string(parts->zone, strlen(parts->zone)))
                                   : NULL;
    }
    PyObject *delta = PyDelta_FromDSU(0, parts->offset, 0);
    PyObject *zone = delta ? PyTimeZone_FromOffset(delta) : NULL;
    Py_XDECREF(delta);
    return zone;
}

static PyObject *make_clock(gravel_kind kind, const gravel_temporal *parts) {
    int hour = (int)(parts->seconds / SECONDS_PER_HOUR);
    int minute = (int)(parts->seconds % SECONDS_PER_HOUR / SECONDS_PER_MINUTE);
    int second = (int)(parts->seconds % SECONDS_PER_MINUTE);
    int microsecond = parts->nanoseconds / NANOSECONDS_PER_MICROSECOND;
    PyObject *zone = make_zone(kind, parts);
    if (!zone) {
        return NULL;
    }
    PyObject *made =
        kind == GRAVEL_LOCAL_TIME || kind == GRAVEL_TIME
            ? PyDateTimeAPI->Time_FromTime(hour, minute, second, microsecond, zone, PyDateTimeAPI->TimeType)
            : PyDateTimeAPI->DateTime_FromDateAndTime(parts->year, parts->month, parts->day, hour, minute,
                                                      second, microsecond, zone, PyDateTimeAPI->DateTimeType);
    Py_DECREF(zone);
    return made;
}

static PyObject *make_exact(converter *self, gravel_kind kind, const gravel_value *value,
                            const gravel_temporal *parts) {
    static py_import exact = {"gravel._values", "exact"};
    return py_load(&exact)
               ? PyObject_CallFunction(exact.object, "iN(iii)(LLLi)iz", kind, make_text(self, value),
                                       parts->year, parts->month, parts->day, parts->months, parts->days,
                                       parts->seconds, parts->nanoseconds, parts->offset, parts->zone)
               : NULL;
}

/* False if Python lacks the zone, has other rules for it, or takes an hour that repeats for the first one.
 * Sets no exception. */
static bool has_offset(PyObject *datetime, int32_t offset) {
    PyObject *delta = datetime ? PyObject_CallMethod(datetime, "utcoffset", NULL) : NULL;
    bool has =
        delta && PyDelta_Check(delta) &&
        PyDateTime_DELTA_GET_DAYS(delta) * SECONDS_PER_DAY + PyDateTime_DELTA_GET_SECONDS(delta) == offset;
    Py_XDECREF(delta);
    PyErr_Clear();
    return has;
}

static PyObject *make_temporal(converter *self, gravel_kind kind, const gravel_value *value) {
    gravel_temporal parts = gravel_value_temporal(value);
    if (!python_holds(kind, &parts)) {
        return make_exact(self, kind, value, &parts);
    }
    if (!PyDateTimeAPI && !(PyDateTime_IMPORT)) {
        return NULL;
    }
    if (kind == GRAVEL_DURATION) {
        return PyDelta_FromDSU((int)parts.days, (int)parts.seconds,
                               parts.nanoseconds / NANOSECONDS_PER_MICROSECOND);
    }
    PyObject *made =
        kind == GRAVEL_DATE ? PyDate_FromDate(parts.year, parts.month, parts.day) : make_clock(kind, &parts);
    if (parts.zone && !has_offset(made, parts.offset)) {
        Py_XSETREF(made, make_exact(self, kind, value, &parts));
    }
    return made;
}

static PyObject *make_list(converter *self, const gravel_value *items, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = convert(self, &items[i]);
        if (item) {
            PyList_SET_ITEM(list, (Py_ssize_t)i, item);
        } else {
            Py_CLEAR(list);
        }
    }
    return list;
}

static PyObject *make_dict(converter *self, const gravel_value *map) {
    PyObject *dict = PyDict_New();
    for (size_t i = 0, count = gravel_value_count(map); dict && i < count; i++) {
        size_t length;
        const char *text = gravel_value_key(map, i, &length);
        PyObject *key = make_string(text, length);
        PyObject *item = key ? convert(self, gravel_value_item(map, i)) : NULL;
        if (!item || PyDict_SetItem(dict, key, item) < 0) {
            Py_CLEAR(dict);
        }
        Py_XDECREF(key);
        Py_XDECREF(item);
    }
    return dict;
}

/* An entity keeps its entries as they come, in `_parts`, and a relationship the row's nodes after them. */
static PyObject *make_parts(converter *self, gravel_kind kind, const gravel_value *value) {
    size_t count = gravel_value_count(value);
    PyObject *parts = PyTuple_New((Py_ssize_t)count + (kind == GRAVEL_RELATIONSHIP));
    if (parts && kind == GRAVEL_RELATIONSHIP) {
        PyTuple_SET_ITEM(parts, (Py_ssize_t)count, Py_NewRef(self->nodes));
    }
    for (size_t i = 0; parts && i < count; i++) {
        PyObject *part = convert(self, gravel_value_item(value, i));
        if (part) {
            PyTuple_SET_ITEM(parts, (Py_ssize_t)i, part);
        } else {
            Py_CLEAR(parts);
        }
    }
    return parts;
}

static PyObject *make_entity(converter *self, gravel_kind kind, const gravel_value *value) {
    static py_import classes[] = {
        {"gravel._graph", "Node"}, {"gravel._graph", "Relationship"}, {"gravel._graph", "Path"}};
    static PyObject *parts_name;
    PyTypeObject *class = (PyTypeObject *)py_load(&classes[kind - GRAVEL_NODE]);
    if (!class || (!parts_name && !(parts_name = PyUnicode_InternFromString("_parts"))) ||
        (!self->nodes && !(self->nodes = PyDict_New()))) {
        return NULL;
    }
    PyObject *parts = make_parts(self, kind, value);
    PyObject *entity = parts ? class->tp_alloc(class, 0) : NULL;
    if (entity &&
        (PyObject_SetAttr(entity, parts_name, parts) < 0 ||
         (kind == GRAVEL_NODE && PyDict_SetItem(self->nodes, PyTuple_GET_ITEM(parts, 0), entity) < 0))) {
        Py_CLEAR(entity);
    }
    Py_XDECREF(parts);
    return entity;
}

static PyObject *convert(converter *self, const gravel_value *value) {
    static py_import decimal = {"decimal", "Decimal"};
    static py_import uuid = {"uuid", "UUID"};
    gravel_kind kind = gravel_value_kind(value);
    size_t size;
    const char *data;
    switch (kind) {
    case GRAVEL_NULL:
        return Py_NewRef(Py_None);
    case GRAVEL_BOOLEAN:
        return Py_NewRef(gravel_value_boolean(value) ? Py_True : Py_False);
    case GRAVEL_INTEGER:
        return PyLong_FromLongLong(gravel_value_integer(value));
    case GRAVEL_FLOAT:
        return PyFloat_FromDouble(gravel_value_float(value));
    case GRAVEL_STRING:
        data = gravel_value_data(value, &size);
        return make_string(data, size);
    case GRAVEL_BYTES:
        data = gravel_value_data(value, &size);
        return PyBytes_FromStringAndSize(data, (Py_ssize_t)size);
    case GRAVEL_DECIMAL:
        return make_from_text(self, &decimal, value);
    case GRAVEL_UUID:
        return make_from_text(self, &uuid, value);
    case GRAVEL_LIST:
        return make_list(self, gravel_value_item(value, 0), gravel_value_count(value));
    case GRAVEL_MAP:
        return make_dict(self, value);
    case GRAVEL_NODE:
    case GRAVEL_RELATIONSHIP:
    case GRAVEL_PATH:
        return make_entity(self, kind, value);
    default:
        return make_temporal(self, kind, value);
    }
}

PyObject *py_row_to_python(const gravel_value *values, size_t count, gravel_database *database) {
    converter self = {database};
    PyObject *row = make_list(&self, values, count);
    Py_XDECREF(self.nodes);
    if (self.arena) {
        gravel_arena_free(self.arena);
    }
    return row;
}
