/* Expands the patterns that style.h describes. Files are named as the launcher whose option asked
 * for them would name them, since scripts go on to read them. */
#include "io/pattern.h"

#include "job/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static bool is_stdout(const struct output_source *source)
{
    return source->channel == PMIX_FWD_STDOUT_CHANNEL;
}

static const char *channel_name(const struct output_source *source)
{
    return is_stdout(source) ? "stdout" : "stderr";
}

/* Returns false for a letter that stands for nothing. */
static bool print_field(FILE *out, char letter, const struct output_source *source)
{
    switch (letter) {
    case 'r':
        fprintf(out, "%u", source->proc.rank);
        return true;
    case 'g':
        fprintf(out, "%u", source->job_number - 1);
        return true;
    case 'j':
        fprintf(out, "%u", source->job_number);
        return true;
    case 'n':
        fputs(source->proc.nspace, out);
        return true;
    case 'p':
        fputc('0', out);
        return true;
    case 'h':
        fputs(session.hostname, out);
        return true;
    case 't':
        fprintf(out, "%lld", (long long)(time(NULL) - session.started));
        return true;
    case 'c':
        fputs(channel_name(source), out);
        return true;
    case '%':
        fputc('%', out);
        return true;
    default:
        return false;
    }
}

static void print_pattern(FILE *out, const char *pattern, const struct output_source *source)
{
    for (const char *c = pattern; *c; c++) {
        if (*c == '%' && print_field(out, c[1], source))
            c++;
        else
            fputc(*c, out);
    }
}

static void print_timestamp(FILE *out)
{
    time_t now = time(NULL);
    struct tm local;
    char stamp[64];

    if (strftime(stamp, sizeof(stamp), "[%FT%T] ", localtime_r(&now, &local)) > 0)
        fputs(stamp, out);
}

char *pattern_prefix(const struct output_style *style, const struct output_source *source)
{
    if (!style->timestamp && !style->tag && !style->prefix)
        return text_copy("");

    struct text prefix;
    FILE *out = text_open(&prefix);

    if (style->timestamp)
        print_timestamp(out);
    if (style->tag)
        print_pattern(out, "[%j,%r]<%c>: ", source);
    if (style->prefix)
        print_pattern(out, style->prefix, source);
    return text_close(&prefix);
}

char *pattern_file(const struct output_style *style, const struct output_source *source)
{
    const struct output_file *file = is_stdout(source) ? &style->stdout_file : &style->stderr_file;
    const char *channel = channel_name(source);
    const char *nspace = source->proc.nspace;
    pmix_rank_t rank = source->proc.rank;
    /* Open MPI gives a rank as many digits as the job's size has. */
    int digits = snprintf(NULL, 0, "%u", source->job_size);
    struct text path;

    switch (file->form) {
    case OUTPUT_FILE_JOB_FOLDERS:
        return text_format("%s/%u/rank.%0*u/%s", file->name, source->job_number, digits, rank,
                           channel);
    case OUTPUT_FILE_RANK_FOLDERS:
        return text_format("%s/rank.%0*u/%s", file->name, digits, rank, channel);
    case OUTPUT_FILE_NSPACE_FOLDERS:
        return text_format("%s/%s/rank.%0*u/%s", file->name, nspace, digits, rank, channel);
    case OUTPUT_FILE_NSPACE_NAMES:
        return text_format("%s.%s.%0*u.%s", file->name, nspace, digits, rank,
                           is_stdout(source) ? "out" : "err");
    case OUTPUT_FILE_PATTERN:
        print_pattern(text_open(&path), file->name, source);
        return text_close(&path);
    case OUTPUT_FILE_NONE:
        break;
    }
    return NULL;
}
