/* Sections: a depth for each thread, with its cancellation switched off. */
#include "base/section.h"

#include "base/python.h"

_Thread_local volatile sig_atomic_t section_depth __attribute__((tls_model("initial-exec")));

struct section section_begin(void)
{
    struct section section = {0};

    section_depth++;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &section.cancel_state);
    return section;
}

struct section section_begin_blocking(void)
{
    struct section section = section_begin();

    section.python = python_release();
    return section;
}

void section_end(struct section section)
{
    pthread_setcancelstate(section.cancel_state, NULL);
    section_depth--;
    python_reacquire(section.python);
}

void section_suspend(const struct section *section)
{
    section_depth--;
    pthread_setcancelstate(section->cancel_state, NULL);
}

void section_resume(void)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    section_depth++;
}
