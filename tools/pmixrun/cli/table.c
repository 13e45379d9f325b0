/* Every option that pmixrun knows. Each is obeyed, or has no meaning on one machine and is
 * accepted, or is refused with advice. --help, the completion and the manuals' lists all come from
 * here: after a change, run `ninja pmixrun-reference`. */
#include "cli/table.h"

#include "cli/binding.h"
#include "cli/counts.h"
#include "cli/files.h"
#include "cli/help.h"
#include "cli/runtime.h"
#include "cli/variables.h"

#include <string.h>

#define OPTION(names_, values_, from_) .names = (names_), .values = (values_), .from = (from_)
#define SETS(member) .flag = offsetof(struct parser, member)

/* clang-format off */
static const struct option_row programs[] = {
    {OPTION("-n -np -c", "N", "45MIS"), .handler = on_size,
     .help = "start N ranks (default: one for each slot)"},
    {OPTION("-H --host", "HOSTS", "45MIS"), .handler = on_host,
     .help = "its own hosts, as in localhost:4"},
    {OPTION("--wdir -wd", "DIR", "45MIS"), .handler = on_wdir,
     .help = "run it in DIR"},
    {OPTION("--path", "DIRS", "45IS"), .handler = on_path,
     .help = "look for it in DIRS before PATH"},
    {OPTION("--pset", "NAME", "5"), .handler = on_pset,
     .help = "put its ranks in the process set NAME"},
    {OPTION("-x --set-env", "NAME[=VALUE]", "45"), .handler = on_export,
     .help = "set or pass on a variable (first program: for all)"},
    {OPTION("--env", "NAME VALUE", "MI"), .handler = on_env, .joinable = true,
     .help = "set a variable for it alone"},
};

static const struct option_row hosts[] = {
    {OPTION("--app --configfile", "FILE", "45MIS"), .handler = on_app_file,
     .help = "read programs and their options from FILE"},
    {OPTION("--hosts --hostlist", "HOSTS", "MI"), .handler = on_hosts, .one_for_all = true,
     .help = "the job's hosts, with their slots"},
    {OPTION("--hostfile --machinefile", "FILE", "45MI"), .handler = on_hostfile,
     .one_for_all = true,
     .help = "read the hosts from FILE"},
    {OPTION("-N --npernode", "N", "45"), .means = "--map-by ppr:%s:node",
     .help = "start N ranks on each node"},
    {OPTION("--use-hwthread-cpus", NULL, "45"), SETS(options.spec.policy.hwthreads_are_cpus),
     .help = "count hardware threads as CPUs, not cores"},
    {OPTION("--nooversubscribe", NULL, "45"), SETS(options.spec.policy.no_oversubscribe),
     .help = "refuse more ranks than slots"},
    {OPTION("--usize", "N", "MI"), .handler = on_universe_size,
     .help = "set MPI_UNIVERSE_SIZE"},
};

static const struct option_row placement[] = {
    {OPTION("--map-by", "LEVEL[:MODIFIER]", "45M"), .handler = on_map_by, .one_for_all = true,
     .help = "deal ranks out, as in package:PE=4 or ppr:2:numa"},
    {OPTION("--rank-by", "ORDER", "45"), .handler = on_rank_by, .one_for_all = true,
     .help = "number them by slot (default), fill, span or a level"},
    {OPTION("--bind-to", "LEVEL[:MODIFIER]", "45M"), .handler = on_bind_to, .one_for_all = true,
     .help = "none, hwthread, core, l1cache to l3cache, numa, package"},
    {OPTION("--cpus-per-rank --cpus-per-proc", "N", "45"), .handler = on_cpus_per_rank,
     .one_for_all = true,
     .help = "bind each rank to N CPUs"},
    {OPTION("--cpu-list --cpu-set", "CPUS", "45"), .handler = on_cpu_list, .one_for_all = true,
     .help = "keep the job on these CPUs, as in 0-3,8"},
    {OPTION("--rankfile -rf", "FILE", "45"), .handler = on_rankfile, .one_for_all = true,
     .help = "read each rank's CPUs from FILE"},
    {OPTION("--report-bindings", NULL, "45M"), SETS(options.spec.report_bindings),
     .help = "print each rank's CPUs when it starts"},
    {OPTION("--display-map", NULL, "45"), SETS(options.display_map),
     .help = "print a table of the ranks' places first"},
    {OPTION("--display-allocation", NULL, "45"), SETS(options.display_allocation),
     .help = "print this machine's slots first"},
    {OPTION("--do-not-launch", NULL, "45"), SETS(options.do_not_launch),
     .help = "print the ranks' places, and start nothing"},
};

static const struct option_row variables[] = {
    {OPTION("--genv", "NAME VALUE", "MI"), .handler = on_genv, .joinable = true,
     .help = "set a variable for every program"},
    {OPTION("--genvlist", "NAMES", "MI"), .handler = on_genvlist,
     .help = "pass on only these of pmixrun's variables"},
    {OPTION("--unset-env", "NAMES", "5"), .handler = on_unset_env,
     .help = "remove variables"},
    {OPTION("--mca --omca", "KEY VALUE", "45"), .handler = on_mca,
     .help = "set an Open MPI parameter"},
    {OPTION("--tune", "FILES", "45"), .handler = on_tune,
     .help = "read parameters and -x options from FILES"},
};

static const struct option_row streams[] = {
    {OPTION("--tag-output", NULL, "45"), SETS(all.output.tag),
     .help = "start each line with [job,rank]<stream>:"},
    {OPTION("-l --prepend-rank", NULL, "MI"), .handler = on_prepend_rank,
     .help = "start each line with [rank]"},
    {OPTION("--prepend-pattern", "PATTERN", "MI"), .handler = on_prefix_pattern,
     .help = "start each line with PATTERN, where %r is the rank"},
    {OPTION("--timestamp-output", NULL, "45"), SETS(all.output.timestamp),
     .help = "start each line with the time"},
    {OPTION("--merge-stderr-to-stdout", NULL, "45"), SETS(all.output.merge),
     .help = "give each rank one stream for both"},
    {OPTION("--output-filename", "DIR[:nocopy]", "45"), .handler = on_output_filename,
     .help = "copy each rank's output to files under DIR"},
    {OPTION("--outfile-pattern --outfile", "PATTERN", "MI"), .handler = on_outfile_pattern,
     .help = "send standard output to files, as in out.%r"},
    {OPTION("--errfile-pattern --errfile", "PATTERN", "MI"), .handler = on_errfile_pattern,
     .help = "send standard error to files"},
    {OPTION("--stdin", "RANK|all|none", "45"), .handler = on_stdin,
     .help = "who gets standard input (default: 0)"},
    {OPTION("-q --quiet", NULL, "45"), .handler = on_quiet,
     .help = "say only why pmixrun itself cannot go on"},
    {OPTION("-v --verbose", NULL, "45MI"), .handler = on_verbose,
     .help = "also report each rank's start and end"},
};

static const struct option_row life[] = {
    {OPTION("--timeout", "SECONDS", "45"), .handler = on_timeout,
     .help = "then say what the job waits for, and end it"},
    {OPTION("--grace", "SECONDS", ""), .handler = on_grace,
     .help = "time to exit after an interrupt (default: 5)"},
    {OPTION("--keep-going", NULL, ""), SETS(options.spec.keep_going),
     .help = "let the job outlive a rank that fails"},
    {OPTION("--stop-in-init", NULL, "5"), SETS(all.stop_in_init),
     .help = "hold the ranks in Init for a debugger"},
    {OPTION("--share-names", NULL, ""), SETS(options.share_names),
     .help = "share published names with pmixruns that do too"},
    {OPTION("--redirect", NULL, ""), .handler = on_redirect,
     .help = "make programs load uvpmix in spite of an RPATH"},
    {OPTION("--no-redirect", NULL, ""), .handler = on_no_redirect,
     .help = "let programs load their own libpmix.so.2"},
    {OPTION("--pmi-port", NULL, "M"), SETS(options.pmi_port),
     .help = "offer PMI on a loopback port, not on a descriptor"},
    {OPTION("-h --help", NULL, "45MI"), .handler = on_help,
     .help = "print the main options"},
    {OPTION("--list-options", NULL, ""), .handler = on_list_options,
     .help = "print all options, with tabs between the columns"},
    {OPTION("-V --version", NULL, "45MI"), .handler = on_version,
     .help = "print the version"},
};

static const struct option_row also_obeyed[] = {
    {OPTION("-soft", "COUNTS", "S"), .handler = on_soft,
     .help = "start the largest of these counts that -n allows"},
    {OPTION("-gwdir", "DIR", "I"), .handler = on_gwdir,
     .help = "--wdir for every program"},
    {OPTION("-gpath", "DIRS", "I"), .handler = on_gpath,
     .help = "--path for every program"},
    {OPTION("--set-cwd-to-session-dir", NULL, "45"), SETS(all.session_wdir),
     .help = "run the ranks in the job's temporary folder"},
    {OPTION("--index-argv-by-rank", NULL, "45"), SETS(all.index_argv),
     .help = "add the rank to argv[0]"},
    {OPTION("-f -machine", "FILE", "MI"), .handler = on_hydra_hostfile, .one_for_all = true,
     .help = "--hostfile, where a host with no count has one slot"},
    {OPTION("--default-hostfile", "FILE", "45"), .handler = on_default_hostfile,
     .help = "--hostfile, unless other hosts are given"},
    {OPTION("-ppn -perhost -grr", "N", "MI"), .handler = on_ppn, .one_for_all = true,
     .help = "-N, but further ranks start over at the first node"},
    {OPTION("-launcher -bootstrap", "NAME", "MI"), .handler = on_launcher,
     .help = "the name fork keeps every rank here, whichever hosts are named"},
    {OPTION("-rmk", "NAME", "MI"), .handler = on_rmk,
     .help = "the name user makes pmixrun ignore the allocation"},
    {OPTION("-binding", "SETTINGS", "MI"), .handler = on_binding, .one_for_all = true,
     .help = "--bind-to, or Intel's pin=, domain=, map= and order="},
    {OPTION("-membind", "POLICY", "M"), .handler = on_membind,
     .help = "takes none and firsttouch; for other policies use numactl"},
    {OPTION("--display", "KEYWORDS", "5"), .handler = on_display,
     .help = "takes allocation, bindings and map"},
    {OPTION("-envlist", "NAMES", "MI"), .handler = on_envlist,
     .help = "--genvlist for one program"},
    {OPTION("-genvnone", NULL, "MI"), .handler = on_genvnone,
     .help = "--genvlist with no names"},
    {OPTION("-envnone", NULL, "MI"), .handler = on_envnone,
     .help = "-genvnone for one program"},
    {OPTION("-genvall -genvuser", NULL, "MI"), .handler = on_genvall,
     .help = "pass on all variables, which is the default"},
    {OPTION("-envall -envuser", NULL, "MI"), .handler = on_envall,
     .help = "-genvall for one program"},
    {OPTION("-genvexcl", "NAMES", "I"), .handler = on_genvexcl,
     .help = "--unset-env for every program"},
    {OPTION("-envexcl", "NAMES", "I"), .handler = on_envexcl,
     .help = "--unset-env for one program"},
    {OPTION("--append-env", "NAME VALUE", "5"), .handler = on_append_env,
     .help = "add to a variable's end, after a colon or the C of NAME[C]"},
    {OPTION("--prepend-env", "NAME VALUE", "5"), .handler = on_prepend_env,
     .help = "add to a variable's start"},
    {OPTION("--prefix", "DIR", "45"), .handler = on_prefix,
     .help = "put DIR/bin first in PATH, and DIR/lib in LD_LIBRARY_PATH"},
    {OPTION("--gmca --gomca", "KEY VALUE", "45"), .handler = on_gmca,
     .help = "--mca for every program"},
    {OPTION("--prtemca", "KEY VALUE", "5"), .handler = on_prtemca,
     .help = "set PRTE_MCA_KEY"},
    {OPTION("--pmixmca --gpmixmca", "KEY VALUE", "5"), .handler = on_pmixmca,
     .help = "set PMIX_MCA_KEY"},
    {OPTION("--output", "KEYWORDS", "5"), .handler = on_output,
     .help = "takes tag, tag-detailed, tag-fullname, rank, timestamp, merge, dir=, file=, nocopy"},
    {OPTION("--runtime-options --rtos", "KEYWORDS", "5"), .handler = on_runtime_options,
     .help = "takes donotlaunch, error-nonzero-status, recoverable, timeout=, stop-on-exec, "
             "stop-in-init and stop-in-app"},
    {OPTION("--stop-on-exec", NULL, "5"), SETS(all.stop_on_exec),
     .help = "stop each rank before its first instruction"},
    {OPTION("--stop-in-app", NULL, "5"), SETS(options.spec.stop_in_app),
     .help = "tell the ranks to stop where they choose to"},
    {OPTION("--with-ft", "ulfm", "5"), .handler = on_with_ft,
     .help = "--keep-going, with Open MPI's fault tolerance turned on"},
    {OPTION("--report-pid", "FILE|-|+", "45"), .handler = on_report_pid,
     .help = "write pmixrun's pid to FILE, standard output or standard error"},
};

static const struct option_row other_spellings[] = {
    {OPTION("--mapby", "LEVEL", "5"), .means = "--map-by %s"},
    {OPTION("--rankby", "ORDER", "5"), .means = "--rank-by %s"},
    {OPTION("--bindto", "LEVEL", "5"), .means = "--bind-to %s"},
    {OPTION("--pernode", NULL, "45"), .means = "--map-by ppr:1:node"},
    {OPTION("--npersocket", "N", "45"), .means = "--map-by ppr:%s:package"},
    {OPTION("--ppr", "N:LEVEL", "45"), .means = "--map-by ppr:%s"},
    {OPTION("--bycore", NULL, "45"), .means = "--map-by core"},
    {OPTION("--byslot", NULL, "45"), .means = "--map-by slot"},
    {OPTION("--bysocket", NULL, "4"), .means = "--map-by package"},
    {OPTION("--bynode -rr", NULL, "45I"), .means = "--map-by node"},
    {OPTION("--bind-to-core", NULL, "45"), .means = "--bind-to core"},
    {OPTION("--bind-to-socket", NULL, "45"), .means = "--bind-to package"},
    {OPTION("--bind-to-none", NULL, "4"), .means = "--bind-to none"},
    {OPTION("--display-devel-map --display-diffable-map -print-rank-map", NULL, "45I"),
     .means = "--display-map"},
    {OPTION("--display-devel-allocation", NULL, "45"), .means = "--display-allocation"},
    {OPTION("--output-directory", "DIR", "5"), .means = "--output dir=%s"},
    {OPTION("-localonly", NULL, "I"), .means = "-launcher fork"},
    {OPTION("-am", "FILES", "4"), .means = "--gmca mca_base_param_file_prefix %s"},
    {OPTION("-initial-errhandler", "NAME", "5S"), .means = "--gmca mpi_initial_errhandler %s"},
    {OPTION("--enable-recovery -disable-auto-cleanup", NULL, "45M"), .means = "--keep-going"},
    {OPTION("-print-all-exitcodes --output-proctable", NULL, "45MI"), .means = "--verbose"},
    {OPTION("-silent-abort", NULL, "I"), .means = "--quiet"},
    {OPTION("-info", NULL, "MI"), .means = "--version"},
};

static const struct option_row accepted[] = {
    {OPTION("--oversubscribe --allow-run-as-root", NULL, "45"),
     .help = "always allowed"},
    {OPTION("--get-stack-traces --report-state-on-timeout", NULL, "45"),
     .help = "--timeout always reports"},
    {OPTION("-ordered-output", NULL, "I"),
     .help = "lines are always kept whole"},
    {OPTION("--disable-recovery", NULL, "45"),
     .help = "the default"},
    {OPTION("--personality", "NAME", "45"),
     .help = "every job is offered PMIx and PMI"},
    {OPTION("--preload-binary --noprefix --no-app-prefix", NULL, "45"),
     .help = "the files are here already"},
    {OPTION("--preload-files", "FILES", "45"),
     .help = "the files are here already"},
    {OPTION("-d --debug-devel --debug-daemons --debug-daemons-file --leave-session-attached "
            "--show-progress --novm --fwd-mpirun-port --use-regexp --do-not-resolve "
            "--hetero-nodes --no-ready-msg --set-sid --enable-instant-on-support", NULL, "45"),
     .help = "there are no daemons"},
    {OPTION("--launch-agent --max-vm-size --spawn-timeout --pmix-prefix", "VALUE", "45"),
     .help = "there are no daemons"},
    {OPTION("-enable-x -disable-x -enable-hostname-propagation -disable-hostname-propagation "
            "-hybrid-hosts -pmi-aggregate -pmi-noaggregate", NULL, "MI"),
     .help = "there is no other node to reach"},
    {OPTION("-launcher-exec -bootstrap-exec -bootstrap-exec-args -branch-count -iface -localhost "
            "-order-nodes -pmi-connect -arch", "VALUE", "MIS"),
     .help = "there is no other node to reach"},
    {OPTION("-demux -topolib", "NAME", "MI"),
     .help = "they choose parts of Hydra"},
};

static const struct option_row refused[] = {
    {OPTION("--nolocal -skip-launch-node", NULL, "45MI"),
     .instead = "for other nodes use srun or your MPI's mpiexec"},
    {OPTION("--add-host --add-hostfile -rankmap -hosts-group", "VALUE", "5MI"),
     .instead = "use --hosts or --hostfile"},
    {OPTION("-file", "FILE", "S"),
     .instead = "use --app"},
    {OPTION("-s", NULL, "45I"),
     .instead = "use --preload-binary for Open MPI's meaning, or --stdin for Intel's"},
    {OPTION("--xml --xml-file", NULL, "45"),
     .instead = "use --tag-output or --output-filename"},
    {OPTION("--stream-buffering", "MODE", "5"),
     .instead = "put stdbuf before the program"},
    {OPTION("--xterm", "RANKS", "45"),
     .instead = "put xterm -e before the program"},
    {OPTION("--debug --debugger -tv -gdb -gdba", NULL, "45I"),
     .instead = "put the debugger before the program, or use --stop-in-init"},
    {OPTION("-gtool -gtoolfile -trace -aps -mps -check_mpi -profile", NULL, "MI"),
     .instead = "put the tool before the program, or preload it with -x LD_PRELOAD"},
    {OPTION("-gpus-per-proc --gpu-support", "VALUE", "5M"),
     .instead = "choose GPUs in a wrapper script, by $PMIXRUN_RANK"},
    {OPTION("-memory-alloc-kinds", "KINDS", "5MS"),
     .instead = "use --mca mpi_memory_alloc_kinds, or the info key of a session"},
    {OPTION("--display-topo --cartofile -cf", NULL, "45"),
     .instead = "use lstopo and --display-map"},
    {OPTION("--continuous --max-restarts", NULL, "45"),
     .instead = "ranks are not restarted; use --keep-going"},
    {OPTION("--report-child-jobs-separately", NULL, "45"),
     .instead = "use --keep-going, so that a child's failure ends no other job"},
    {OPTION("--forward-signals", "SIGNALS", "5"),
     .instead = "the usual signals are always passed on; send others with pmixctl signal"},
    {OPTION("--dvm --hnp --report-uri --report-events --system-server --singleton --terminate", NULL, "45"),
     .instead = "use pmixctl, which finds pmixrun by its pid"},
    {OPTION("--ompi-server -nameserver", "ADDRESS", "45MI"),
     .instead = "give each pmixrun --share-names; ports need no option"},
    {OPTION("--keepalive", "PIPE", "5"),
     .instead = "send pmixrun SIGTERM, or use --timeout"},
    {OPTION("--app-pmix-prefix", "DIR", "5"),
     .instead = "use --no-redirect and -x LD_LIBRARY_PATH"},
    {OPTION("--tmpdir", "DIR", "5"),
     .instead = "set TMPDIR"},
    {OPTION("-umask -gumask", "MASK", "I"),
     .instead = "run umask first"},
};
/* clang-format on */

const struct option_group option_groups[] = {
    {"For the program that follows", programs, COUNT_OF(programs), true},
    {"Hosts and counts", hosts, COUNT_OF(hosts), true},
    {"Placement", placement, COUNT_OF(placement), true},
    {"Variables", variables, COUNT_OF(variables), true},
    {"Output and input", streams, COUNT_OF(streams), true},
    {"Running", life, COUNT_OF(life), true},
    {"Also obeyed", also_obeyed, COUNT_OF(also_obeyed), false},
    {"Other spellings", other_spellings, COUNT_OF(other_spellings), false},
    {"Accepted", accepted, COUNT_OF(accepted), false},
    {"Refused", refused, COUNT_OF(refused), false},
    {NULL, NULL, 0, false},
};

static bool has_name(const struct option_row *row, const char *name, size_t length)
{
    for (const char *own = row->names; *own; own += strcspn(own, " ")) {
        own += strspn(own, " -");
        if (strcspn(own, " ") == length && strncmp(own, name, length) == 0)
            return true;
    }
    return false;
}

const struct option_row *table_find(const char *name, size_t length)
{
    for (const struct option_group *group = option_groups; group->rows; group++)
        for (size_t i = 0; i < group->count; i++)
            if (has_name(&group->rows[i], name, length))
                return &group->rows[i];
    return NULL;
}

size_t table_value_count(const struct option_row *row)
{
    if (!row->values)
        return 0;
    return strchr(row->values, ' ') ? 2 : 1;
}
