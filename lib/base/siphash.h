/* SipHash-2-4, of Aumasson and Bernstein: a keyed hash whose results tell nothing of the key, nor
 * of each other. None of our dependencies offers one. */
#ifndef BASE_SIPHASH_H
#define BASE_SIPHASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t siphash(const uint64_t key[2], const void *bytes, size_t size);

#endif
