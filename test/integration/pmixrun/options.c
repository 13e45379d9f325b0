/* pmixrun's table of options, and those that set variables, name files of options, or come as
 * other launchers' variables. */
#include "one_line.h"
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

Test(options, version)
{
    CHECK_CONTAINS(RUN_OK("pmixrun --version")->out, "pmixrun " UVPMIX_VERSION "\n");
    check_one_line(RUN("pmixrun -V >/dev/full"), 1, "No space left");
}

Test(table, is_what_the_manuals_list)
{
    RUN_OK("%s --check pmixrun", quoted(SOURCE_DIR "/tools/pmixrun/reference.py"));
}

Test(table, has_each_name_once)
{
    CHECK_STR(RUN_OK("pmixrun --list-options | cut -f2 | tr ' ' '\\n' | sed 's/^-*//' | sort | "
                     "uniq -d")
                  ->out,
              "");
}

static const char *completions(const char *words)
{
    return RUN_OK(". %s; COMP_WORDS=(pmixrun %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                  "_pmixrun; echo \"\" \"${COMPREPLY[@]}\" \"\"",
                  quoted(SOURCE_DIR "/tools/pmixrun/completion.bash"), words)
        ->out;
}

Test(table, is_what_help_and_the_completion_offer)
{
    char *names =
        RUN_OK("pmixrun --help | grep '^  -' | cut -c-40 | grep -oE ' --?[a-zA-Z][a-z-]*'")->out;
    const char *offered = completions("-");

    CHECK(occurrences(names, "\n") > 50);
    for (char *name; (name = strsep(&names, "\n")) && *name;)
        CHECK_CONTAINS(offered, textf("%s ", name));
    CHECK_STR(completions("-n 2 --mca a b -bind-to pa"), " package \n");
    CHECK_STR(completions("--map-by package : PE = 2 --rank-by f"), " fill \n");
    CHECK_STR(completions("-x A = 1 true : --nov"), " --novm \n");
    CHECK_STR(completions("true --nov"), " \n");
}

/* A line for each of the group's options, with a value that suits it. */
static char *rows_of(const char *group)
{
    return RUN_OK(
               "pmixrun --list-options | awk -F'\\t' '$1 == \"%s\" { n = split($2, names, \" \"); "
               "for (i = 1; i <= n; i++) print names[i], $3 }' | "
               "sed -E 's/ (LEVEL|ORDER)$/ core/; s/ N:LEVEL/ 1:core/; s/ N$/ 1/'",
               group)
        ->out;
}

Test(table, accepts_and_refuses_as_it_says)
{
    char *accepted = rows_of("Accepted");
    char *refused = rows_of("Refused");
    char *spellings = rows_of("Other spellings");

    CHECK_STR(RUN_OK("pmixrun $(echo '%s') -n 1 echo ran", accepted)->out, "ran\n");
    for (char *option; (option = strsep(&refused, "\n")) && *option;)
        check_one_line(RUN("pmixrun %s echo ran", option), 2, " is not supported: ");
    for (char *option; (option = strsep(&spellings, "\n")) && *option;)
        RUN_OK("pmixrun %s --do-not-launch true", option);
}

Test(options, mistakes_get_one_line)
{
    static const char *const cases[][2] = {
        {"", "no program"},
        {"true :", "no program"},
        {"true : -n 1", "no program"},
        {"--bogus true", "unknown option '--bogus'"},
        {"- true", "unknown option '-'"},
        {"$'--a\\nb\\e[2J' true", "unknown option '--a b?[2J'"},
        {"-n", "-n needs N"},
        {"--mca btl", "needs KEY VALUE"},
        {"-n 0 true", "from 1 to 65535"},
        {"-n -1 true", "not '-1'"},
        {"-n 2x true", "not '2x'"},
        {"-n 99999999999999999999 true", "from 1 to 65535"},
        {"--timeout 1.5 true", "not '1.5'"},
        {"--timeout 1:1:1:1:1 true", "not '1:1:1:1:1'"},
        {"--bind-to moon true", "not 'moon'"},
        {"--bind-to n true", "not 'n'"},
        {"--bind-to core:tightly true", "not 'tightly'"},
        {"--bind-to user:0,x true", "not 'x'"},
        {"--bind-to core true : --bind-to numa true", "holds for all programs"},
        {"--map-by dist true", "not 'dist'"},
        {"--map-by ppr:2 true", "as in ppr:2:package"},
        {"--map-by core:PE=0 true", "not '0'"},
        {"--map-by core:PE true", "not 'PE'"},
        {"--map-by :nolocal true", "no machine to run on"},
        {"--map-by rankfile true", "needs :file=FILE"},
        {"--rank-by size true", "not 'size'"},
        {"--cpu-list 3-1 true", "not '3-1'"},
        {"-membind interleave:0,1 true", "numactl"},
        {"-binding cell=unit true", "not 'cell'"},
        {"--output xml true", "not 'xml'"},
        {"--output dir true", "needs a name"},
        {"--output-filename out:always true", "not 'always'"},
        {"--display topo true", "topo is not supported"},
        {"--runtime-options timeout true", "needs a value"},
        {"-n 4 -soft 5:9 true", "allows no count"},
        {"--tag-output=yes true", "takes no value"},
        {"-x =1 true", "name of a variable"},
        {"-x '' true", "name of a variable"},
        {"--pset a,b true", "no comma"},
        {"--app missing", "cannot read missing: No such file"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        check_one_line(RUN("pmixrun %s", cases[i][0]), 2, cases[i][1]);
}

Test(options, spellings_of_other_launchers)
{
    CHECK_STR(RUN_OK("pmixrun --oversubscribe -allow-run-as-root -np 2 -mca btl self --wdir=/ -- "
                     "sh -c 'echo $OMPI_MCA_btl $PWD $0' -n")
                  ->out,
              "self / -n\nself / -n\n");
    CHECK_STR(RUN_OK("pmixrun -n 6 -soft 1,2:10:3 echo | wc -l")->out, "5\n");
    CHECK_STR(RUN_OK("pmixrun -n 1 -usize 77 printenv OMPI_UNIVERSE_SIZE")->out, "77\n");
    RUN_OK("pmixrun -n 1 --report-pid pid sh -c 'test $(cat pid) = $PPID'");
}

Test(variables, reach_the_right_programs)
{
    const char *show = "sh -c 'echo $PMIXRUN_RANK $A,$B,$C,$D,$E,${F-unset}'";

    CHECK_STR(RUN_OK("E=kept pmixrun -n 1 -x 'A=a=1' -x E -x F -env B b %s : -n 2 -x C=c -genv D d "
                     "%s | sort",
                     show, show)
                  ->out,
              "0 a=1,b,,d,kept,unset\n1 a=1,,c,d,kept,unset\n2 a=1,,c,d,kept,unset\n");
}

Test(variables, in_every_form)
{
    /* Options for two programs, and what each then sees of A, AB and C. */
    static const char *const cases[][3] = {
        {"-env A=own -genv A all", "", "own,2,3 all,2,3"},
        {"-genvnone", "-envall", ",, 1,2,3"},
        {"-genvlist A,C", "-envlist AB", "1,,3 ,2,"},
        {"-genvlist 'A ,C '", "-envlist $'A;AB\\r'", "1,,3 1,2,"},
        {"-envnone -x 'A*'", "", "1,2, 1,2,3"},
        {"-genvexcl 'A*'", "-envexcl C", ",,3 ,,"},
        {"--unset-env A --set-env C=4", "", ",2,4 ,2,4"},
        {"--append-env A x --prepend-env 'C[+]' y", "", "1:x,2,y+3 1:x,2,y+3"},
        {"-genvnone --mca mca_base_env_list 'A;C=5'", "", "1,,5 1,,5"},
    };
    const char *show = "-n 1 sh -c 'echo $PMIXRUN_RANK $A,$AB,$C'";

    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_STR(RUN_OK("A=1 AB=2 C=3 pmixrun %s %s : %s %s | sort | cut -c3- | xargs",
                         cases[i][0], show, cases[i][1], show)
                      ->out,
                  textf("%s\n", cases[i][2]));
    CHECK_CONTAINS(RUN_OK("pmixrun -n 1 --prefix /opt/mpi printenv PATH")->out, "/opt/mpi/bin:");
}

Test(variables, parameters_hold_for_programs_with_none_of_their_own)
{
    const char *show = "-n 1 sh -c 'echo $PMIXRUN_RANK $OMPI_MCA_a,$OMPI_MCA_b,$PMIX_MCA_c'";

    CHECK_STR(
        RUN_OK("pmixrun --mca a 1 --pmixmca c 4 %s : --mca a 2 --mca b 3 %s | sort", show, show)
            ->out,
        "0 1,3,4\n1 2,3,4\n");
}

Test(files, of_programs)
{
    test_folder();
    write_text("apps", "\xef\xbb\xbf# for all\r\n-genv A all\r\n\r\n"
                       "-n 1 -x B=own sh -c \"echo 0 $A $B $PWD\" # the first\r\n"
                       "-n 1 \\\r\n\tsh -c 'echo 1 $A $B $PWD'");
    CHECK_STR(RUN_OK("pmixrun -wdir / -configfile apps | sort")->out, "0 all own /\n1 all /\n");

    write_text("apps", "-n 1 true\n-n x true\n");
    check_one_line(RUN("pmixrun --app apps"), 2, "apps, line 2: -n takes a number");
    write_text("apps", "echo 'open\n");
    check_one_line(RUN("pmixrun --app apps"), 2, "quote is not closed");
    write_text("apps", "--app apps\n");
    check_one_line(RUN("pmixrun --app apps"), 2, "within a file");
    write_text("apps", "# nothing\n");
    check_one_line(RUN("pmixrun --app apps"), 2, "ends without a program");
}

Test(files, of_parameters)
{
    test_folder();
    write_text("old", "-x A=1 --mca a \"b c\"\n");
    write_text("new", "# a comment\nd = e\n");
    CHECK_STR(RUN_OK("pmixrun --tune old,new -n 1 printenv A OMPI_MCA_a OMPI_MCA_d")->out,
              "1\nb c\ne\n");
    write_text("old", "words\n");
    check_one_line(RUN("pmixrun --tune old true"), 2, "not 'words'");
}

Test(parameters, stand_for_options_and_give_way_to_them)
{
    CHECK_EQ(RUN("MPIEXEC_TIMEOUT=1 pmixrun -genvnone -n 1 sleep 600")->status, 124);
    RUN_OK("MPIEXEC_TIMEOUT=-1 pmixrun -n 1 true");
    RUN_OK("MPIEXEC_TIMEOUT=never pmixrun --timeout 1:00:00 -n 1 true");
    check_one_line(RUN("MPIEXEC_TIMEOUT=never pmixrun true"), 2, "MPIEXEC_TIMEOUT takes whole");
    CHECK_STR(RUN_OK("pmixrun -n 1 --mca orte_tag_output true echo a")->out, "[1,0]<stdout>: a\n");
    CHECK_STR(RUN_OK("OMPI_MCA_orte_tag_output=0 pmixrun -n 1 echo a")->out, "a\n");
    RUN_OK("pmixrun -n 1 --mca hwloc_base_binding_policy core --bind-to none "
           "sh -c '! printenv OMPI_MCA_hwloc_base_binding_policy'");
}

Test(parameters, come_last_from_the_users_files)
{
    const char *launch = "HOME=$PWD pmixrun -n 1";

    RUN_OK("mkdir .openmpi .prte");
    write_text(".openmpi/mca-params.conf", "\xef\xbb\xbf# mine\r\n\r\norte_tag_output=0\r\n"
                                           "  orte_tag_output = \"true\" # always\r\n-x A\r\n");
    CHECK_STR(RUN_OK("%s echo a", launch)->out, "[1,0]<stdout>: a\n");
    CHECK_STR(RUN_OK("%s --mca orte_tag_output 0 echo a", launch)->out, "a\n");

    write_text("own", "orte_tag_output = 0\n");
    CHECK_STR(
        RUN_OK("%s --mca mca_base_param_files none,own,.openmpi/mca-params.conf echo a", launch)
            ->out,
        "a\n");

    write_text(".prte/mca-params.conf", "hwloc_default_binding_policy = moon\n");
    check_one_line(RUN("%s true", launch), 2, "hwloc_default_binding_policy in mca-params.conf");
    RUN_OK("%s --bind-to none true", launch);

    write_text("own", "hwloc_base_binding_policy = core\n");
    CHECK_STR(RUN_OK("%s --mca mca_base_param_files own --bind-to none "
                     "printenv OMPI_MCA_hwloc_base_binding_policy",
                     launch)
                  ->out,
              "none\n");
}

Test(parameters, each_names_an_option)
{
    char *settings = RUN_OK("pmixrun --list-options | awk -F'\\t' '$1 == \"variable\" { print $2 } "
                            "$1 == \"parameter\" { print \"OMPI_MCA_\" $2 }'")
                         ->out;

    for (char *name; (name = strsep(&settings, "\n")) && *name;)
        CHECK(RUN("%s=1 pmixrun -launcher fork --do-not-launch true", name)->status <= 2);
}
