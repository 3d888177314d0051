/* Arrow's C structures in Python capsules. A capsule releases its structure unless that has been moved out.
 */
#include "module.h"

#define DEFINE_CAPSULE(function, type, name)                                                                 \
    static void function##_destroy(PyObject *capsule) {                                                      \
        type *held = PyCapsule_GetPointer(capsule, name);                                                    \
        if (held->release) {                                                                                 \
            held->release(held);                                                                             \
        }                                                                                                    \
        PyMem_Free(held);                                                                                    \
    }                                                                                                        \
                                                                                                             \
    PyObject *function(type *moved) {                                                                        \
        type *held = PyMem_Malloc(sizeof *held);                                                             \
        PyObject *capsule = held ? PyCapsule_New(held, name, function##_destroy) : PyErr_NoMemory();         \
        if (!capsule) {                                                                                      \
            moved->release(moved);                                                                           \
            PyMem_Free(held);                                                                                \
            return NULL;                                                                                     \
        }                                                                                                    \
        *held = *moved;                                                                                      \
        moved->release = NULL;                                                                               \
        return capsule;                                                                                      \
    }

DEFINE_CAPSULE(py_schema_capsule, struct ArrowSchema, "arrow_schema")
DEFINE_CAPSULE(py_array_capsule, struct ArrowArray, "arrow_array")
DEFINE_CAPSULE(py_stream_capsule, struct ArrowArrayStream, "arrow_array_stream")

bool py_stream_from_capsule(PyObject *capsule, struct ArrowArrayStream *stream) {
    struct ArrowArrayStream *held = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!held) {
        return false;
    }
    *stream = *held;
    held->release = NULL;
    return true;
}
