/* A message's fields as text, for the trace. Secrets and credentials are never shown. */
#ifndef WIRE_DESCRIBE_H
#define WIRE_DESCRIBE_H

#include "wire/fields.h"

/* Appends " name=value" for each field, and stops once the line is longer than the trace's. */
void describe_fields(struct buf *line, const struct field_spec *fields, const void *message);
void describe_proc(struct buf *line, const pmix_proc_t *proc);
/* Cut short if it is long. */
void describe_text(struct buf *line, const char *text);

#endif
