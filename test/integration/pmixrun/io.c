/* The ranks' standard streams under pmixrun: whole lines, terminals, slow readers and input. */
#include "support/scenario.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_all(const char *bytes, size_t size)
{
    CHECK_EQ(write(STDOUT_FILENO, bytes, size), size);
}

/* Arguments: lines, their length, and the size of the pieces that they are written in. */
SCENARIO(writes_lines_in_pieces)
{
    long length = strtol(scenario_args[1], NULL, 10);
    long piece = strtol(scenario_args[2], NULL, 10);
    char *bytes = keep(malloc(piece));

    memset(bytes, 'a' + (int)strtol(getenv("PMIXRUN_RANK"), NULL, 10), piece);
    for (long lines = strtol(scenario_args[0], NULL, 10); lines > 0; lines--) {
        for (long done = 0; done < length; done += piece)
            write_all(bytes, piece);
        write_all("\n", 1);
    }
}

static void check_whole_lines(int ranks, int lines, size_t length, int piece)
{
    char *rest = RUN_OK("pmixrun -n %d %s %d %zu %d", ranks,
                        scenario_command(writes_lines_in_pieces), lines, length, piece)
                     ->out;
    int seen = 0;

    for (char *line; (line = strsep(&rest, "\n")) && rest; seen++) {
        CHECK_EQ(strlen(line), length);
        CHECK_EQ(strspn(line, (char[]){line[0], '\0'}), length);
    }
    CHECK_EQ(seen, ranks * lines);
}

Test(output, lines_stay_whole)
{
    check_whole_lines(8, 200, 70, 7);
}

Test(output, huge_lines_stay_whole)
{
    check_whole_lines(3, 2, 3000000, 50000);
}

Test(output, bytes_pass_unchanged_both_ways)
{
    RUN_OK("head -c 3000000 /dev/urandom >in; pmixrun -n 1 cat <in | cmp - in");
    RUN_OK("pmixrun -n 1 head -c 20000000 /dev/zero | cmp - <(head -c 20000000 /dev/zero)");
}

Test(output, unfinished_lines_are_kept_apart)
{
    CHECK_STR(RUN_OK("pmixrun -n 1 printf end")->out, "end");
    CHECK_STR(RUN_OK("pmixrun -n 3 printf end")->out, "end\nend\nend");
}

Test(output, flushed_text_needs_no_newline)
{
    struct command *run = command_start(
        "mkfifo go; pmixrun -n 1 sh -c 'printf step; cat go' : -n 1 sh -c 'sleep 600' | cat");

    EVENTUALLY(command_printed(run, "step"));
    RUN_OK("echo ' done' >go");
    EVENTUALLY(command_printed(run, "step done\n"));
}

/* Rank 0's buffer ends inside a line. Rank 1's prompt shows that more than the hold has passed. */
SCENARIO(spills_a_buffer)
{
    if (strcmp(getenv("PMIXRUN_RANK"), "0") == 0) {
        const char *lines = textf("%04090d\nstart", 0);

        write_all(lines, strlen(lines));
        mark("spilled");
        await_mark("go");
        write_all(" end\n", 5);
    } else {
        await_mark("spilled");
        write_all("prompt", 6);
        await_mark("go");
    }
}

Test(output, a_line_that_a_full_buffer_has_cut_stays_whole)
{
    struct command *run = command_start("pmixrun -n 2 %s", scenario_command(spills_a_buffer));

    EVENTUALLY(command_printed(run, "prompt"));
    mark("go");
    CHECK_CONTAINS(command_wait(run)->out, "\nstart end\n");
}

Test(output, channels_tags_and_times)
{
    const char *rank = "sh -c 'echo one; echo two; echo bad >&2'";
    struct command *run = RUN_OK("pmixrun -n 1 true : -n 1 --tag-output %s", rank);

    CHECK_STR(run->out, "[1,1]<stdout>: one\n[1,1]<stdout>: two\n");
    CHECK_STR(run->err, "[1,1]<stderr>: bad\n");
    CHECK_STR(RUN_OK("pmixrun -n 1 --merge-stderr-to-stdout %s", rank)->out, "one\ntwo\nbad\n");
    CHECK_STR(RUN_OK("pmixrun -n 1 --timestamp-output echo x | tr 0-9 0")->out,
              "[0000-00-00T00:00:00] x\n");
}

Test(output, a_filter_started_by_a_rank_may_finish)
{
    CHECK_STR(RUN_OK("pmixrun -n 1 bash -c 'exec > >(sort); echo b; echo a'")->out, "a\nb\n");
}

Test(output, a_reader_that_leaves_ends_the_job_quietly)
{
    struct command *run = RUN("set -o pipefail; pmixrun -n 2 yes | head -1");

    CHECK_EQ(run->status, 141);
    CHECK_STR(run->out, "y\n");
    CHECK_STR(run->err, "");
}

Test(output, a_full_disk_is_a_failure)
{
    struct command *run = RUN("pmixrun -n 2 echo results >/dev/full");

    CHECK_EQ(run->status, 1);
    CHECK_STR(run->err, "pmixrun: cannot write the job's output: No space left on device\n");
}

enum {
    FLOOD_BYTES = 64 << 20
};

/* Marks the first time that pmixrun takes nothing for a while. */
SCENARIO(floods)
{
    static char lines[1 << 16];
    bool held = false;

    memset(lines, '\n', sizeof(lines));
    for (size_t done = 0; done < FLOOD_BYTES; done += sizeof(lines)) {
        if (!held && poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 300) == 0) {
            held = true;
            mark("held");
        }
        write_all(lines, sizeof(lines));
    }
}

static struct command *start_flood(int *reader)
{
    test_folder();
    CHECK(mkfifo("fifo", 0600) == 0);

    struct command *run =
        command_start("exec pmixrun --grace 0 -n 1 %s >fifo", scenario_command(floods));

    *reader = open("fifo", O_RDONLY | O_CLOEXEC);
    await_mark("held");
    return run;
}

Test(output, a_slow_reader_slows_the_job)
{
    static char bytes[1 << 16];
    int reader;
    struct command *run = start_flood(&reader);
    size_t total = 0;

    CHECK(SANITIZED || private_kib(run->pid) < 8192);
    for (ssize_t size; (size = read(reader, bytes, sizeof(bytes))) > 0;)
        total += (size_t)size;
    CHECK_EQ(total, FLOOD_BYTES);
    CHECK_EQ(command_wait(run)->status, 0);
}

Test(output, a_stuck_reader_does_not_block_a_signal)
{
    int reader;
    struct command *run = start_flood(&reader);

    kill(run->pid, SIGTERM);
    CHECK_EQ(command_wait(run)->status, 143);
    EVENTUALLY(command_all_ended(run));
}

SCENARIO(prompts)
{
    char name[16];

    printf("no flush\n");
    await_mark("seen");
    printf("Name? ");
    fflush(stdout);
    CHECK(fgets(name, sizeof(name), stdin));
    printf("hello %s", name);
}

static bool screen_shows(int terminal, const char *text)
{
    static char screen[4096];
    size_t used = strlen(screen);

    return read(terminal, screen + used, sizeof(screen) - used - 1) != 0 && strstr(screen, text);
}

Test(terminal, lines_and_prompts_show_at_once)
{
    char name[64];
    int terminal, other_end;

    CHECK(openpty(&terminal, &other_end, name, NULL, NULL) == 0);
    fcntl(terminal, F_SETFL, O_NONBLOCK);

    struct command *run =
        command_start("pmixrun -n 1 %s <%s >%s", scenario_command(prompts), name, name);

    EVENTUALLY(screen_shows(terminal, "no flush\r\n"));
    mark("seen");
    EVENTUALLY(screen_shows(terminal, "Name? "));
    CHECK_EQ(write(terminal, "Ada\n", 4), 4);
    EVENTUALLY(screen_shows(terminal, "hello Ada\r\n"));
    CHECK_EQ(command_wait(run)->status, 0);
}

/* Ranks are started side by side, while the next ones' terminals are being opened. */
Test(terminal, of_one_rank_is_not_inherited_by_another)
{
    char name[64];
    int terminal, other_end;

    CHECK(openpty(&terminal, &other_end, name, NULL, NULL) == 0);
    fcntl(terminal, F_SETFD, FD_CLOEXEC);
    fcntl(other_end, F_SETFD, FD_CLOEXEC);
    RUN_OK("pmixrun -n 200 sh -c 'test -t 1 && ls -l /proc/self/fd >>open' >%s", name);
    CHECK_EQ(occurrences(read_text("open"), " 0 -> "), 200);
    CHECK_EQ(occurrences(read_text("open"), "ptmx"), 0);
}

static const char *who_reads(const char *options)
{
    return RUN_OK("echo x | pmixrun -n 3 %s sh -c 'echo $PMIXRUN_RANK$(cat)' | sort | xargs",
                  options)
        ->out;
}

Test(input, goes_where_it_is_sent)
{
    CHECK_STR(who_reads(""), "0x 1 2\n");
    CHECK_STR(who_reads("--stdin 2"), "0 1 2x\n");
    CHECK_STR(who_reads("--stdin all"), "0x 1x 2x\n");
    CHECK_STR(who_reads("--stdin none"), "0 1 2\n");
    CHECK_STR(RUN_OK("echo kept | { pmixrun --stdin none true; cat; }")->out, "kept\n");
}

Test(input, a_rank_that_does_not_read_stalls_no_other_and_loses_nothing)
{
    RUN_OK("head -c 5000000 /dev/urandom >in; mkfifo first; pmixrun --stdin all "
           "-n 1 sh -c 'cmp - in && echo >first' : -n 1 sh -c 'read x <first; cmp - in' : "
           "-n 2 cmp - in : -n 1 true <in");
}

Test(input, waits_for_the_slowest_when_nothing_can_be_kept)
{
    struct command *run =
        command_start("seq 500000 >in; mkfifo go; ulimit -f 1024; pmixrun --stdin all "
                      "-n 1 cmp - in : -n 1 sh -c 'read x <go; cmp - in' <in");

    EVENTUALLY(command_printed(run, "standard input waits for rank 1"));
    RUN_OK("echo >go");
    CHECK_EQ(command_wait(run)->status, 0);
}

Test(input, need_not_be_read_or_end)
{
    CHECK_STR(RUN_OK("yes | pmixrun -n 2 head -1")->out, "y\n");
    RUN_OK("mkfifo silent; pmixrun -n 2 true <>silent");
    /* What the rank leaves unread stays in the file, not in pmixrun. */
    CHECK_STR(RUN_OK("truncate -s 1G big; { pmixrun -n 1 head -c 1 >/dev/null; "
                     "awk '/^pos/ { print $2 < 1000000 }' /proc/self/fdinfo/0; } <big")
                  ->out,
              "1\n");
}
