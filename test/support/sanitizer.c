/* Lets Criterion run under ThreadSanitizer. Criterion maps each of its arenas at the address
 * 0x200000000000 + (rand_r() << 24), where ThreadSanitizer mostly allows no mapping. So its calls
 * of rand_r, and no others, get numbers that lead to a free range just below the program. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_SLOT = 0x350000,
    SLOTS = 0x5000
};

int rand_r(unsigned *seed)
{
    int number = ((int (*)(unsigned *))dlsym(RTLD_NEXT, "rand_r"))(seed);
    Dl_info caller;

    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libcriterion"))
        return FIRST_SLOT + number % SLOTS;
    return number;
}
