#include "link/pmi/line.h"

#include <string.h>

static const char digits[] = "0123456789abcdef";

pmix_status_t pmi_line_take(struct buf *input, struct pmi_line *line)
{
    const char *end = input->size ? memchr(input->bytes, '\n', input->size) : NULL;
    size_t length = end ? (size_t)(end - input->bytes) : input->size;

    if (length >= sizeof line->words)
        return PMIX_ERR_UNPACK_FAILURE;
    if (!end)
        return PMIX_ERR_WOULD_BLOCK;
    memcpy(line->words, input->bytes, length + 1);
    line->size = length + 1;
    for (size_t i = 0; i < line->size; i++) {
        if (line->words[i] == ' ' || line->words[i] == '\n')
            line->words[i] = '\0';
    }
    buf_consume(input, line->size);
    return PMIX_SUCCESS;
}

const char *pmi_line_field(const struct pmi_line *line, const char *name)
{
    size_t length = strlen(name);

    for (const char *word = line->words; word < line->words + line->size;
         word += strlen(word) + 1) {
        if (strncmp(word, name, length) == 0 && word[length] == '=')
            return word + length + 1;
    }
    return "";
}

bool pmi_line_is(const struct pmi_line *line, const char *command)
{
    return strcmp(pmi_line_field(line, "cmd"), command) == 0;
}

/* Hydra leaves the code out of some replies, and Slurm has `info` in its place in those on names.
 */
bool pmi_line_succeeded(const struct pmi_line *line)
{
    const char *code = pmi_line_field(line, "rc");
    const char *info = pmi_line_field(line, "info");

    if (*code)
        return strcmp(code, "0") == 0;
    return !*info || strcmp(info, "ok") == 0;
}

/* The wire has no code for it, so this goes by Flux's message. */
bool pmi_line_is_unimplemented(const struct pmi_line *line)
{
    static const char words[] = "msg=command\0not\0implemented";

    return memmem(line->words, line->size, words, sizeof words) != NULL;
}

bool pmi_text_encode(struct buf *text, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = ((const unsigned char *)bytes)[i];
        char pair[] = {digits[byte >> 4], digits[byte & 15]};

        if (!buf_append(text, pair, sizeof pair))
            return false;
    }
    return true;
}

bool pmi_text_decode(struct buf *bytes, const char *text)
{
    size_t length = strlen(text);

    if (length % 2 != 0 || strspn(text, digits) != length)
        return false;
    for (size_t i = 0; i < length; i += 2) {
        long high = strchr(digits, text[i]) - digits;
        long low = strchr(digits, text[i + 1]) - digits;

        if (!buf_append(bytes, &(unsigned char){(unsigned char)(high << 4 | low)}, 1))
            return false;
    }
    return true;
}
