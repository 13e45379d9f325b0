/* Where OpenPMIx's encoding of a type departs from what the table of types implies. Without an
 * exception, an integer goes at its own width and sign, and a struct as its fields in order. */
#ifndef OPENPMIX_EXCEPTIONS_H
#define OPENPMIX_EXCEPTIONS_H

#include "openpmix/codec.h"
#include "types/table.h"

enum openpmix_since {
    SINCE_V3,
    SINCE_V41,
    SINCE_NEVER,
};

/* An integer whose width depends on the machine names the type that it is sent as, once for a run
 * of elements. */
enum openpmix_label {
    LABEL_NEVER,
    LABEL_IN_V3,
    LABEL_ALWAYS,
};

struct openpmix_exception {
    uint8_t since;   /* enum openpmix_since: the first encoding that has the type */
    uint8_t sent_as; /* an integer type of another width or sign, or PMIX_UNDEF */
    uint8_t label;   /* enum openpmix_label */
};

/* The row of a public type that the encoding has, or NULL and the reason in `error`. */
const struct type *openpmix_type_of(enum openpmix_encoding encoding, pmix_data_type_t id,
                                    pmix_status_t *error);
/* The integer type that gives this one's width and sign on the wire. */
const struct type *openpmix_sent_as(const struct type *type);
bool openpmix_is_labelled(enum openpmix_encoding encoding, const struct type *type);

/* Whether a peer can take a value, or a data array, of a type that its encoding has. Others make it
 * fail or crash. We read them all. */
bool openpmix_takes_value(enum openpmix_encoding encoding, const struct type *type);
bool openpmix_takes_array(enum openpmix_encoding encoding, const struct type *type);

enum openpmix_field_form {
    FORM_USUAL,
    FORM_OMITTED,
    FORM_SIGNED,    /* a time that goes as an i64 */
    FORM_INT_COUNT, /* an argv whose count is an INT, and so labelled in v3 */
};

enum openpmix_field_form openpmix_field_form(const struct type *owner, const struct field *field);

#endif
