/* Python's binding keeps the interpreter's lock during some blocking calls, Finalize among them,
 * while its callbacks need that lock on our thread. Finalize cannot give up on a callback, since a
 * program frees the callback's data next. So the library releases the lock while it waits, as a
 * binding should. In any other program these two do nothing. */
#ifndef BASE_PYTHON_H
#define BASE_PYTHON_H

/* Returns the state for python_reacquire: NULL unless this thread held the lock. */
void *python_release(void);
void python_reacquire(void *state);

#endif
