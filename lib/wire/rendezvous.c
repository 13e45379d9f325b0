#include "wire/rendezvous.h"

#include "base/limits.h"
#include "base/list.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"
#define NOT_OURS "it is not a rendezvous file of uvpmix"

enum field {
    FIELD_VERSION,
    FIELD_NSPACE,
    FIELD_RANK,
    FIELD_PID,
    FIELD_URI,
    FIELD_COUNT
};

static const char names[FIELD_COUNT][8] = {"uvpmix", "nspace", "rank", "pid", "uri"};

const char *uri_address(const char *uri)
{
    size_t length = strlen(URI_SCHEME);

    if (strncmp(uri, URI_SCHEME, length) != 0)
        return NULL;
    return uri[length] == '/' || uri[length] == '@' ? uri + length : NULL;
}

static bool format_text(struct buf *text, enum field field, const char *value)
{
    bool written = buf_printf(text, "%s=", names[field]);

    for (const unsigned char *at = (const void *)value; *at && written; at++)
        written = *at <= ' ' || *at >= 0x7f || *at == '%' ? buf_printf(text, "%%%02X", *at)
                                                          : buf_printf(text, "%c", *at);
    return written && buf_printf(text, "\n");
}

bool rendezvous_format(const struct rendezvous *rendezvous, struct buf *text)
{
    return buf_printf(text, "%s=1\n", names[FIELD_VERSION]) &&
           format_text(text, FIELD_NSPACE, rendezvous->server.nspace) &&
           buf_printf(text, "%s=%u\n%s=%d\n", names[FIELD_RANK], rendezvous->server.rank,
                      names[FIELD_PID], rendezvous->pid) &&
           format_text(text, FIELD_URI, rendezvous->uri);
}

static bool parse_text(const char *value, char *out, size_t room)
{
    size_t length = 0;

    for (; *value && length + 1 < room; length++) {
        out[length] = *value++;
        if (out[length] != '%')
            continue;
        if (!isxdigit((unsigned char)value[0]) || !isxdigit((unsigned char)value[1]))
            return false;
        out[length] = (char)strtoul((char[]){value[0], value[1], '\0'}, NULL, 16);
        if (!out[length])
            return false;
        value += 2;
    }
    out[length] = '\0';
    return !*value;
}

static bool parse_number(const char *value, unsigned long most, unsigned long *number)
{
    char *end;

    *number = strtoul(value, &end, 10);
    return isdigit((unsigned char)*value) && !*end && *number <= most;
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Other lines are comments, or a later release's. False if two lines disagree. */
static bool split(char *text, const char *values[FIELD_COUNT])
{
    for (char *value; (value = strsep(&text, "\r\n"));) {
        const char *name = trim(strsep(&value, "="));

        for (size_t i = 0; value && i < COUNT_OF(names); i++) {
            if (strcasecmp(name, names[i]) != 0)
                continue;
            value = trim(value);
            if (values[i] && strcmp(values[i], value) != 0)
                return false;
            values[i] = value;
        }
    }
    return true;
}

static const char *parse_fields(char *text, struct rendezvous *rendezvous)
{
    const char *values[FIELD_COUNT] = {0};
    unsigned long rank, pid;

    if (!split(text, values))
        return "it gives one field two values";
    if (!values[FIELD_VERSION])
        return NOT_OURS;
    if (strcmp(values[FIELD_VERSION], "1") != 0)
        return "its format is not version 1";
    if (!values[FIELD_NSPACE] ||
        !parse_text(values[FIELD_NSPACE], rendezvous->server.nspace, sizeof(pmix_nspace_t)))
        return "its nspace is missing or malformed";
    if (!values[FIELD_RANK] || !parse_number(values[FIELD_RANK], UINT32_MAX, &rank))
        return "its rank is missing or malformed";
    if (!values[FIELD_PID] || !parse_number(values[FIELD_PID], INT_MAX, &pid))
        return "its pid is missing or malformed";
    if (!values[FIELD_URI] ||
        !parse_text(values[FIELD_URI], rendezvous->uri, sizeof rendezvous->uri) ||
        !uri_address(rendezvous->uri))
        return "its uri is missing or malformed";
    rendezvous->server.rank = (pmix_rank_t)rank;
    rendezvous->pid = (pid_t)pid;
    return NULL;
}

const char *rendezvous_parse(const char *text, size_t size, struct rendezvous *rendezvous)
{
    *rendezvous = (struct rendezvous){0};
    if (size == 0)
        return "it is empty";
    if (size > LIMIT_RENDEZVOUS_BYTES)
        return "it is too long for a rendezvous file";
    if (memchr(text, '\0', size))
        return "it is not ASCII or UTF-8 text";

    char *copy = strndup(text, size);
    if (!copy)
        return strerror(ENOMEM);

    size_t mark = strlen(BYTE_ORDER_MARK);
    const char *problem =
        parse_fields(strncmp(copy, BYTE_ORDER_MARK, mark) == 0 ? copy + mark : copy, rendezvous);
    free(copy);
    return problem;
}

const char *rendezvous_read(int fd, struct rendezvous *rendezvous)
{
    char text[LIMIT_RENDEZVOUS_BYTES + 1];
    struct stat file;

    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return "it is not a regular file";

    ssize_t size = read(fd, text, sizeof text);
    return size < 0 ? strerror(errno) : rendezvous_parse(text, (size_t)size, rendezvous);
}

const char *temporary_folder(const char *given, const char *variable)
{
    const char *choices[] = {given, getenv(variable), getenv("TMPDIR")};

    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i] && *choices[i])
            return choices[i];
    }
    return "/tmp";
}

char *rendezvous_system_path(const char *folder)
{
    char hostname[HOST_NAME_MAX + 1] = "";
    char *path;

    folder = temporary_folder(folder, "PMIX_SYSTEM_TMPDIR");
    gethostname(hostname, sizeof hostname - 1);
    return asprintf(&path, "%s/pmix.sys.%s", folder, hostname) < 0 ? NULL : path;
}

char *rendezvous_take_variable(const char *name)
{
    const char *value = getenv(name);
    char *copy = value && *value ? strdup(value) : NULL;

    if (copy)
        unsetenv(name);
    return copy;
}
