/* Text that OpenPMIx has compressed: long strings from 6.1, and long lists of nodes. Each call
 * reads one element, and returns text from malloc that is charged to the reader; NULL after an
 * error. */
#ifndef OPENPMIX_INFLATE_H
#define OPENPMIX_INFLATE_H

#include "openpmix/codec.h"

char *openpmix_read_compressed_string(struct openpmix_reader *in);
/* A compressed REGEX becomes "raw:" and its list. */
char *openpmix_read_regex(struct openpmix_reader *in);

#endif
