/* Text in memory, and escaping what users have written so that it stays text. */
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *must(void *allocated)
{
    if (!allocated) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        _exit(EXIT_FAILURE);
    }
    return allocated;
}

FILE *text_open(struct text *text)
{
    text->out = must(open_memstream(&text->bytes, &text->size));
    return text->out;
}

char *text_close(struct text *text)
{
    bool failed = ferror(text->out);

    if (fclose(text->out) != 0 || failed)
        return must(NULL);
    return must(text->bytes);
}

static size_t sequence_length(unsigned char first)
{
    if (first >= 0xf0)
        return 4;
    if (first >= 0xe0)
        return 3;
    return 2;
}

/* The length of the character at the start, or 0 if that is not UTF-8. */
static size_t decode(const unsigned char *bytes, size_t size, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = sequence_length(*bytes);

    *code = *bytes;
    if (*bytes < 0x80)
        return 1;
    if (*bytes < 0xc0 || *bytes > 0xf4 || length > size)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }

    bool is_overlong = *code < least[length];
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    if (is_overlong || is_surrogate || *code > 0x10ffff)
        return 0;
    return length;
}

/* With those that break a line or turn its direction. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void print_plain(FILE *out, const char *text)
{
    const unsigned char *at = (const void *)text;
    uint32_t code;

    for (size_t left = strlen(text), length; left > 0; at += length, left -= length) {
        length = decode(at, left, &code);
        if (length && !is_control(code)) {
            fwrite(at, 1, length, out);
        } else {
            fprintf(out, "\\x%02x", *at);
            length = 1;
        }
    }
}

void print_json(FILE *out, const char *bytes, size_t size)
{
    const unsigned char *at = (const void *)bytes;
    uint32_t code;

    fputc('"', out);
    for (size_t length; size > 0; at += length, size -= length) {
        length = decode(at, size, &code);
        if (length == 0) {
            fputs("\\ufffd", out);
            length = 1;
        } else if (code == '\n') {
            fputs("\\n", out);
        } else if (code == '"' || code == '\\') {
            fprintf(out, "\\%c", *at);
        } else if (is_control(code)) {
            fprintf(out, "\\u%04" PRIx32, code);
        } else {
            fwrite(at, 1, length, out);
        }
    }
    fputc('"', out);
}

void print_text(FILE *out, const char *text, bool json)
{
    if (json)
        print_json(out, text, strlen(text));
    else
        print_plain(out, text);
}
