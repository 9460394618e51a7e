/* verbena-info: the version, devices, settings and collective algorithms of this installation. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "base/settings.h"
#include "base/text.h"
#include "coll/plan/collective.h"
#include "config.h"
#include "info.h"

enum { EXIT_USAGE = 2 };

static int show_version(void)
{
    puts("Verbena " PACKAGE_VERSION ", MPI 5.0");
    return EXIT_SUCCESS;
}

static int show_devices(void)
{
    print_devices();
    return EXIT_SUCCESS;
}

static int check_devices(void)
{
    return print_devices() ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int show_ports(void)
{
    print_port_names();
    return EXIT_SUCCESS;
}

static int show_settings(void)
{
    print_settings();
    return EXIT_SUCCESS;
}

static int show_page(void)
{
    print_settings_page();
    return EXIT_SUCCESS;
}

static int show_everything(void)
{
    show_version();
    putchar('\n');
    print_devices();
    puts("\nSettings:");
    return show_settings();
}

static int show_algorithms(void)
{
    struct vb_algorithm_summary algorithm;

    for (size_t i = 0; vb_algorithm_summary_at(i, &algorithm); i++)
        printf("%s %s %s\n", algorithm.collective, algorithm.name, algorithm.description);
    return EXIT_SUCCESS;
}

static int show_parameters(void)
{
    static const char *const words[2][2] = {{"none", "segment"}, {"radix", "radix,segment"}};
    struct vb_algorithm_summary algorithm;

    for (size_t i = 0; vb_algorithm_summary_at(i, &algorithm); i++)
        printf("%s %s %s\n", algorithm.collective, algorithm.name,
               words[algorithm.has_radix][algorithm.has_segment]);
    return EXIT_SUCCESS;
}

static int show_costs(void)
{
    return print_costs() ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int show_estimates(void)
{
    return print_estimates() ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int show_help(void);

static const struct info_mode {
    const char *option, *help;
    int (*show)(void);
    bool reads_settings;
} modes[] = {
    {"--devices", "RDMA ports, what would stop a job on each, and TCP interfaces", show_devices, true},
    {"--check", "the same, and fail unless a port is fit for a job", check_devices, true},
    {"--ports", "the RDMA ports that are up, as DEVICE:PORT", show_ports, true},
    {"--settings", "every setting, with the value in force", show_settings, true},
    {"--algorithms", "one \"collective algorithm description\" a line", show_algorithms, false},
    {"--algorithm-parameters", "whether the radix and the segment size change each", show_parameters, false},
    {"--costs", "the cost model's constants, with the values in force", show_costs, true},
    {"--estimates", "the cost model's choice for each call on standard input", show_estimates, true},
    {"--markdown", "the manual's page of settings", show_page, false},
    {"--version", "the version", show_version, false},
    {"--help", "this text", show_help, false},
};

static int show_help(void)
{
    puts("Usage: verbena-info [OPTION]\nWith no option, shows the version, the devices and the settings.\n");
    for (size_t i = 0; i < vb_length_of(modes); i++)
        printf("  %-24s%s\n", modes[i].option, modes[i].help);
    return EXIT_SUCCESS;
}

static const struct info_mode *find_mode(const char *option)
{
    struct vb_suggestion suggestion = {0};

    for (size_t i = 0; i < vb_length_of(modes); i++) {
        if (strcmp(strcmp(option, "-h") == 0 ? "--help" : option, modes[i].option) == 0)
            return &modes[i];
        vb_suggest(&suggestion, vb_text_of(option), vb_text_of(modes[i].option));
    }
    vb_say("%s is not an option. Did you mean %s?", option, suggestion.nearest.start);
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct info_mode everything = {.show = show_everything, .reads_settings = true};

    vb_message_set_origin("verbena-info");
    if (argc > 2) {
        vb_say("give one option at a time; see --help");
        return EXIT_USAGE;
    }
    const struct info_mode *mode = argc == 2 ? find_mode(argv[1]) : &everything;
    if (!mode)
        return EXIT_USAGE;
    bool valid = !mode->reads_settings || vb_settings_load() == VB_OK;
    if (!valid)
        vb_say("%s", vb_failure_text());
    if (mode->reads_settings)
        vb_settings_warn_of_unknown();

    int status = mode->show();
    if (fflush(stdout) != 0) {
        perror("verbena-info: standard output");
        return EXIT_FAILURE;
    }
    return valid ? status : EXIT_FAILURE;
}
