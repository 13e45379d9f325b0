/* What progress.c needs of the timers and watches that progress.h declares. For the thread alone.
 */
#ifndef PROGRESS_HANDLES_H
#define PROGRESS_HANDLES_H

/* While there is no loop: sleeps until the lone watch or timer has run, or the eventfd is set. */
void handles_poll(int wake_fd);
/* Gives those two to the loop, which has just opened. Returns 0, or an errno and gives neither. */
int handles_join_loop(void);

#endif
