/* Python's lock, through weak symbols, so that the library needs no Python. */
#include "base/python.h"

#include <stdbool.h>
#include <stddef.h>

/* From Python's C API. They are NULL in a process without an interpreter. */
__attribute__((weak)) int Py_IsInitialized(void);
__attribute__((weak)) void *PyGILState_GetThisThreadState(void);
__attribute__((weak)) void *PyEval_SaveThread(void);
__attribute__((weak)) void PyEval_RestoreThread(void *state);
/* One function, by its names since Python 3.13 and before. */
__attribute__((weak)) void *PyThreadState_GetUnchecked(void);
__attribute__((weak)) void *unchecked_get(void) __asm__("_PyThreadState_UncheckedGet");

static void *lock_holder(void)
{
    if (PyThreadState_GetUnchecked)
        return PyThreadState_GetUnchecked();
    if (unchecked_get)
        return unchecked_get();
    return NULL;
}

/* Not PyGILState_Check, which is true on every thread once there has been a subinterpreter. */
static bool holds_lock(void)
{
    if (!Py_IsInitialized || !Py_IsInitialized())
        return false;

    void *holder = lock_holder();
    return holder && holder == PyGILState_GetThisThreadState();
}

void *python_release(void)
{
    if (!holds_lock())
        return NULL;
    return PyEval_SaveThread();
}

void python_reacquire(void *state)
{
    if (state)
        PyEval_RestoreThread(state);
}
