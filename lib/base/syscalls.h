/* Numbers of system calls that are younger than RHEL 8's headers. From Linux 5.1 on they are the
 * same on all machines but Alpha and MIPS. An older kernel answers ENOSYS. */
#ifndef BASE_SYSCALLS_H
#define BASE_SYSCALLS_H

#include <sys/syscall.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#endif
