/* An intrusive, circular, doubly linked list. One type is both the head and the node, and all
 * zeros is an empty head or an unlinked node, so neither needs setting up. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct list {
    struct list *next, *prev;
};

/* For a head: it has no nodes. For a node: it is in no list. */
static inline bool list_empty(const struct list *list)
{
    return !list->next || list->next == list;
}

/* Puts the node before `at`, which for a head is the list's end. */
static inline void list_append(struct list *at, struct list *node)
{
    if (!at->next)
        at->next = at->prev = at;
    node->next = at;
    node->prev = at->prev;
    at->prev->next = node;
    at->prev = node;
}

/* Harmless for a node that is in no list. */
static inline void list_remove(struct list *node)
{
    if (!node->next)
        return;
    node->prev->next = node->next;
    node->next->prev = node->prev;
    node->next = node->prev = NULL;
}

/* NULL at the end. */
static inline struct list *list_next(const struct list *head, const struct list *node)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot tell that a freed node was unlinked */
    return node->next == head ? NULL : node->next;
}

static inline struct list *list_first(const struct list *head)
{
    return list_next(head, head);
}

static inline struct list *list_pop(struct list *head)
{
    struct list *node = list_first(head);

    if (node) {
        head->next = node->next;
        node->next->prev = head;
        node->next = node->prev = NULL;
    }
    return node;
}

/* The struct that has the node at that offset, or NULL for no node. */
static inline void *list_item(const struct list *node, size_t offset)
{
    if (!node)
        return NULL;
    return (char *)node - offset;
}

/* These give the struct whose `member` is the node, or NULL. */
#define LIST_FIRST_ITEM(head, type, member)                                                        \
    ((type *)list_item(list_first(head), offsetof(type, member)))
#define LIST_POP_ITEM(head, type, member)                                                          \
    ((type *)list_item(list_pop(head), offsetof(type, member)))

/* A walk over a list, during which the item at hand may be removed, but no other:
 *
 *     struct list_walk walk = LIST_WALK(&pulls, struct pull, node);
 *     for (struct pull *pull; (pull = list_walk_next(&walk));)
 */
struct list_walk {
    const struct list *head;
    const struct list *next;
    size_t offset;
};

#define LIST_WALK(head, type, member)                                                              \
    ((struct list_walk){(head), list_first(head), offsetof(type, member)})

static inline void *list_walk_next(struct list_walk *walk)
{
    const struct list *node = walk->next;

    if (node)
        walk->next = list_next(walk->head, node);
    return list_item(node, walk->offset);
}

/* Moves every node of `from` to the end of `to`. */
static inline void list_move(struct list *to, struct list *from)
{
    for (struct list *node; (node = list_pop(from));)
        list_append(to, node);
}

#endif
