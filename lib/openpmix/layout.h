/* The layouts of OpenPMIx's commands, as steps over the structs of wire/messages.h. What steps
 * cannot say is in request.c, reply.c and group.c. */
#ifndef OPENPMIX_LAYOUT_H
#define OPENPMIX_LAYOUT_H

#include "openpmix/messages.h"
#include "types/info_array.h"

/* Each with its shape on the wire, and the C type of its member. */
enum step_kind {
    STEP_END,
    STEP_ONE,    /* T; the element itself, of a type that owns no memory */
    STEP_SINGLE, /* T; a list of one */
    STEP_LIST,   /* [T]; a list */
    STEP_INFOS,  /* [INFO]; struct infos */
    STEP_TEXT,   /* STRING; a string or NULL */
    STEP_NAME,   /* STRING; a string that is no longer than a namespace */
    STEP_NSPACE, /* STRING; pmix_nspace_t */
    STEP_BYTES,  /* BYTE_OBJECT; struct bytes */
    STEP_KEYS,   /* SIZE and as many STRING; char ** */
    STEP_UID,    /* UINT32; none, since a server asks the kernel */
};

struct step {
    uint8_t kind;
    uint8_t type;
    bool optional; /* the message may end before it; a NULL text is left out */
    uint16_t offset;
};

enum {
    MOST_STEPS = 4
};

struct layout {
    uint8_t number;                      /* enum openpmix_command */
    uint8_t command;                     /* enum command */
    struct step request[MOST_STEPS + 1]; /* in union args */
    struct step reply[MOST_STEPS + 1];   /* in union results, after the status */
};

/* Both give NULL for a command that the other side lacks. */
const struct layout *layout_of_number(enum openpmix_command number);
const struct layout *layout_of_command(enum command command);

void steps_put(struct openpmix_writer *out, const struct step *steps, const void *message);
/* Leaves the members of steps that the message ends before as they are. */
void steps_get(struct openpmix_reader *in, struct arena *arena, const struct step *steps,
               void *message);

/* [T], into the arena. */
void *arena_get_list(struct openpmix_reader *in, struct arena *arena, pmix_data_type_t type,
                     size_t *count);
/* Gives the array's infos, and its error, to the arena. */
struct infos arena_take_infos(struct arena *arena, struct info_array *array);
/* Removes each info with that key from infos that an arena owns. They stay the arena's. */
void infos_drop(struct infos *infos, const char *key);

#endif
