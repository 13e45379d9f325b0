/* A namespace and its output are somebody else's text. So they are escaped in XML, have no control
 * characters in a prefix, and do not lead out of the folder in a path. */
#include "client/api/iof_format.h"

#include <pmix.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    REPLACEMENT_CHARACTER = 0xfffd
};

const char *iof_channel_name(unsigned channel)
{
    if (channel == PMIX_FWD_STDOUT_CHANNEL)
        return "stdout";
    if (channel == PMIX_FWD_STDERR_CHANNEL)
        return "stderr";
    return "stddiag";
}

static void put_text(struct writer *out, const char *text)
{
    put_raw(out, text, strlen(text));
}

/* For text that is no longer than a namespace and a few words. */
__attribute__((format(printf, 2, 3))) static void put_words(struct writer *out, const char *format,
                                                            ...)
{
    char text[sizeof(pmix_nspace_t) + 64];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    for (char *at = text; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    }
    put_text(out, text);
}

static void put_xml(struct writer *out, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];

        if (byte != '\0' && strchr("<>&\"\t\r\n", byte))
            put_words(out, "&#%d;", byte);
        else if (byte < ' ') /* XML has no way to write the other control characters */
            put_words(out, "&#%d;", REPLACEMENT_CHARACTER);
        else
            put_raw(out, &byte, 1);
    }
}

static void put_element(struct writer *out, const struct iof_origin *origin, const char *stamp,
                        const char *line, size_t size)
{
    const char *name = iof_channel_name(origin->channel);

    put_words(out, "<%s nspace=\"", name);
    put_xml(out, origin->source.nspace, strlen(origin->source.nspace));
    put_words(out, "\" rank=\"%u\"", origin->source.rank);
    if (*stamp)
        put_words(out, " timestamp=\"%s\"", stamp);
    put_text(out, ">");
    put_xml(out, line, size);
    put_words(out, "</%s>", name);
    put_text(out, "\n");
}

static void put_prefix(struct writer *out, const struct iof_style *style,
                       const struct iof_origin *origin, const char *stamp)
{
    const pmix_proc_t *source = &origin->source;

    if (*stamp)
        put_words(out, "[%s] ", stamp);
    if (style->tag)
        put_words(out, "[%s,%u]<%s>: ", source->nspace, source->rank,
                  iof_channel_name(origin->channel));
    else if (style->rank)
        put_words(out, "[%u] ", source->rank);
}

void iof_format(struct writer *out, const struct iof_style *style, const struct iof_origin *origin,
                const char *bytes, size_t size, bool *mid_line)
{
    char stamp[32] = "";
    time_t now = time(NULL);
    struct tm parts;

    if (style->timestamp && localtime_r(&now, &parts))
        strftime(stamp, sizeof stamp, "%FT%T%z", &parts);
    while (size > 0) {
        const char *line_end = memchr(bytes, '\n', size);
        size_t length = size;

        if (line_end)
            length = (size_t)(line_end + 1 - bytes);
        if (style->xml) {
            put_element(out, origin, stamp, bytes, length);
        } else {
            if (!*mid_line)
                put_prefix(out, style, origin, stamp);
            put_raw(out, bytes, length);
            *mid_line = !line_end;
        }
        bytes += length;
        size -= length;
    }
}

static void put_nspace_as_name(struct writer *out, const char *nspace)
{
    for (const char *at = nspace; *at; at++) {
        if (*at == '/' || (at == nspace && *at == '.'))
            put_text(out, "_");
        else
            put_raw(out, at, 1);
    }
}

static void put_pattern(struct writer *out, const char *pattern, const pmix_proc_t *source)
{
    while (*pattern) {
        if (strncmp(pattern, "%n", 2) == 0) {
            put_nspace_as_name(out, source->nspace);
            pattern += 2;
        } else if (strncmp(pattern, "%r", 2) == 0) {
            put_words(out, "%u", source->rank);
            pattern += 2;
        } else {
            put_raw(out, pattern, 1);
            pattern++;
        }
    }
}

void iof_format_path(struct writer *out, const struct iof_files *files, const pmix_proc_t *source,
                     unsigned channel)
{
    if (files->directory) {
        put_text(out, files->directory);
        put_pattern(out, "/%n/rank.%r/", source);
    } else if (files->file_is_pattern) {
        put_pattern(out, files->file, source);
        put_text(out, ".");
    } else {
        put_text(out, files->file);
        put_pattern(out, ".%n.%r.", source);
    }
    put_text(out, iof_channel_name(channel));
    put_raw(out, "", 1);
}
