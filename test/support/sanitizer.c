/* Lets Criterion run under ThreadSanitizer. Criterion maps its arenas at random addresses that
 * mincore calls free, and most of those lie where ThreadSanitizer allows no mapping. So this
 * mincore calls everything taken but a range that it does allow, just below the program. */
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int mincore(void *start, size_t length, unsigned char *resident)
{
    if ((uintptr_t)start < 0x550000000000 || (uintptr_t)start >= 0x555000000000)
        return 0;
    return (int)syscall(SYS_mincore, start, length, resident);
}
