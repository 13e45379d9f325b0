/* The commands. Each is in the file of its name, but for signal and release in act.c. */
#ifndef PMIXCTL_COMMANDS_H
#define PMIXCTL_COMMANDS_H

/* For --help. */
void print_commands(void);

void run_get(void);
void run_info(void);
void run_list(void);
void run_output(void);
void run_ps(void);
void run_release(void);
void run_signal(void);
void run_stack(void);
void run_watch(void);
void run_why(void);

#endif
