/* Writing and reading rendezvous files, which people may also have edited or copied by hand. */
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

enum line {
    LINE_VERSION,
    LINE_NSPACE,
    LINE_RANK,
    LINE_PID,
    LINE_URI,
    LINE_COUNT
};

static const char names[LINE_COUNT][8] = {"uvpmix", "nspace", "rank", "pid", "uri"};

const char *uri_address(const char *uri)
{
    size_t length = strlen(URI_SCHEME);

    if (strncmp(uri, URI_SCHEME, length) != 0)
        return NULL;
    if (uri[length] != '/' && uri[length] != '@')
        return NULL;
    return uri + length;
}

static bool format_byte(struct buf *text, unsigned char byte)
{
    if (byte <= ' ' || byte >= 0x7f || byte == '%')
        return buf_printf(text, "%%%02X", byte);
    return buf_printf(text, "%c", byte);
}

static bool format_text(struct buf *text, enum line line, const char *value)
{
    bool written = buf_printf(text, "%s=", names[line]);

    for (; *value && written; value++)
        written = format_byte(text, (unsigned char)*value);
    return written && buf_printf(text, "\n");
}

bool rendezvous_format(const struct rendezvous *rendezvous, struct buf *text)
{
    return buf_printf(text, "%s=1\n", names[LINE_VERSION]) &&
           format_text(text, LINE_NSPACE, rendezvous->server.nspace) &&
           buf_printf(text, "%s=%u\n", names[LINE_RANK], rendezvous->server.rank) &&
           buf_printf(text, "%s=%d\n", names[LINE_PID], rendezvous->pid) &&
           format_text(text, LINE_URI, rendezvous->uri);
}

/* The byte that two hexadecimal digits stand for, or NUL if they are none. */
static char parse_escape(const char *digits)
{
    if (!isxdigit((unsigned char)digits[0]) || !isxdigit((unsigned char)digits[1]))
        return '\0';

    char pair[] = {digits[0], digits[1], '\0'};
    return (char)strtoul(pair, NULL, 16);
}

static bool parse_text(const char *value, char *out, size_t room)
{
    size_t length = 0;

    while (*value && length + 1 < room) {
        char byte = *value++;

        if (byte == '%') {
            byte = parse_escape(value);
            if (byte == '\0')
                return false;
            value += 2;
        }
        out[length++] = byte;
    }
    out[length] = '\0';
    return *value == '\0';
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
static bool split(char *text, const char *values[LINE_COUNT])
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
    const char *values[LINE_COUNT] = {0};
    unsigned long rank, pid;

    if (!split(text, values))
        return "it gives one field two values";
    if (!values[LINE_VERSION])
        return NOT_OURS;
    if (strcmp(values[LINE_VERSION], "1") != 0)
        return "its format is not version 1";
    if (!values[LINE_NSPACE] ||
        !parse_text(values[LINE_NSPACE], rendezvous->server.nspace, sizeof(pmix_nspace_t)))
        return "its nspace is missing or malformed";
    if (!values[LINE_RANK] || !parse_number(values[LINE_RANK], UINT32_MAX, &rank))
        return "its rank is missing or malformed";
    if (!values[LINE_PID] || !parse_number(values[LINE_PID], INT_MAX, &pid))
        return "its pid is missing or malformed";
    if (!values[LINE_URI] ||
        !parse_text(values[LINE_URI], rendezvous->uri, sizeof rendezvous->uri) ||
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

    char *start = copy;
    if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        start += strlen(BYTE_ORDER_MARK);

    const char *problem = parse_fields(start, rendezvous);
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
    if (size < 0)
        return strerror(errno);
    return rendezvous_parse(text, (size_t)size, rendezvous);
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
    if (asprintf(&path, "%s/pmix.sys.%s", folder, hostname) < 0)
        return NULL;
    return path;
}

char *rendezvous_take_variable(const char *name)
{
    const char *value = getenv(name);

    if (!value || !*value)
        return NULL;

    char *copy = strdup(value);
    if (copy)
        unsetenv(name);
    return copy;
}
