/* machine.c: finds the topology, mask and quota to plan for: this machine's, or a preview's. */
#include "info.h"

#include "hardware/discovery.h"
#include "hardware/host.h"
#include "hardware/openmp.h"
#include "hardware/quota.h"
#include "hardware/service.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SYNTHETIC_MAX_CPUS = 4096, SYNTHETIC_MAX_WIDTH = 512 };

/* hwloc builds whatever it is told to, and takes minutes over a very wide level. So first look at
 * the levels' counts, and at the indexes that are given in brackets. */
static bool synthetic_is_too_large(const char *description)
{
    double cpus = 1;
    int brackets = 0;
    bool in_indexes = false;

    for (const char *at = description; *at; at++) {
        brackets += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        in_indexes = strncmp(at, "indexes=", 8) == 0 || (in_indexes && *at != ' ' && *at != ')');
        if (!isdigit((unsigned char)*at) || (at > description && isalnum((unsigned char)at[-1])))
            continue;
        double number = (double)strtoull(at, NULL, 0);
        if (brackets == 0 ? number > SYNTHETIC_MAX_WIDTH : in_indexes && number >= CPU_MASK_LIMIT)
            return true;
        if (brackets == 0)
            cpus *= number;
    }
    return cpus > SYNTHETIC_MAX_CPUS;
}

static int describe_preview(hwloc_topology_t source, const struct arguments *arguments)
{
    if (arguments->xml) {
        if (strcmp(arguments->xml, "-") != 0 && access(arguments->xml, R_OK) != 0)
            return complain(EXIT_BAD_ARGUMENT, "cannot read '%s': %s", arguments->xml,
                            strerror(errno));
        if (hwloc_topology_set_xml(source, arguments->xml) != 0)
            return complain(EXIT_BAD_ARGUMENT, "'%s' is not an hwloc XML topology", arguments->xml);
    } else if (synthetic_is_too_large(arguments->synthetic)) {
        return complain(
            EXIT_BAD_ARGUMENT,
            "--synthetic is too large: it may have %d CPUs, counts up to %d and indexes below %d",
            SYNTHETIC_MAX_CPUS, SYNTHETIC_MAX_WIDTH, CPU_MASK_LIMIT);
    } else if (hwloc_topology_set_synthetic(source, arguments->synthetic) != 0) {
        return complain(EXIT_BAD_ARGUMENT,
                        "--synthetic must be like 'package:2 core:4 pu:2', not '%s'",
                        arguments->synthetic);
    }
    return 0;
}

static int load_preview(struct report *report, hwloc_topology_t source, const char *name)
{
    int status = discovery_load(&report->machine, source);

    if (status == -ENOMEM)
        return complain(EXIT_FAILURE, "out of memory");
    for (int i = 0; i < report->machine.count; i++) {
        int cpu = report->machine.cpus[i].number;
        if (hwloc_bitmap_isset(hwloc_topology_get_allowed_cpuset(source), (unsigned)cpu))
            cpu_mask_add(&report->request.mask, cpu);
    }
    if (cpu_mask_count(&report->request.mask) == 0)
        return complain(EXIT_BAD_ARGUMENT, "'%s' is not an hwloc topology with 1 to %d usable CPUs",
                        name, CPU_MASK_LIMIT);
    return 0;
}

static void refuse_malformed(int signal_number)
{
    static const char message[] = "weir-info: hwloc cannot load this topology: it is malformed\n";

    (void)signal_number;
    _exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? EXIT_FAILURE : EXIT_BAD_ARGUMENT);
}

/* hwloc trusts a description, and asserts or faults on some that are malformed. */
static void on_crash(void (*handler)(int))
{
    signal(SIGABRT, handler);
    signal(SIGSEGV, handler);
}

static int find_preview(struct report *report, const struct arguments *arguments)
{
    hwloc_topology_t source;

    if (hwloc_topology_init(&source) != 0)
        return complain(EXIT_FAILURE, "out of memory");
    on_crash(refuse_malformed);
    int status = describe_preview(source, arguments);
    if (status == 0)
        status =
            load_preview(report, source, arguments->xml ? arguments->xml : arguments->synthetic);
    hwloc_topology_destroy(source);
    on_crash(SIG_DFL);
    return status;
}

static int find_host(struct report *report)
{
    struct plan_request *request = &report->request;

    request->blind = !cpu_mask_of_thread(&request->mask) || !host_is_readable(&request->mask);
    request->has_openmp = openmp_is_loaded();
    request->is_filtered = service_is_filtered();
    openmp_widen_mask(&request->mask);
    request->quota = quota_read("");
    if (request->quota < 0 || (!request->blind && host_load(&report->machine) != 0))
        return complain(EXIT_FAILURE, "out of memory");
    return 0;
}

static int replace_mask(struct report *report, const struct cpu_mask *mask)
{
    struct cpu_mask present = {0};

    for (int i = 0; i < report->machine.count; i++)
        cpu_mask_add(&present, report->machine.cpus[i].number);
    for (int cpu = -1; report->machine.count > 0 && (cpu = cpu_mask_next(mask, cpu + 1)) >= 0;) {
        if (!cpu_mask_has(&present, cpu))
            return complain(EXIT_BAD_ARGUMENT, "--cpus: the machine has no CPU %d", cpu);
    }
    report->request.mask = *mask;
    return 0;
}

int find_machine(struct report *report, const struct arguments *arguments)
{
    bool preview = arguments->synthetic || arguments->xml;
    int status = preview ? find_preview(report, arguments) : find_host(report);

    report->request.settings = arguments->settings;
    if (arguments->quota >= 0)
        report->request.quota = arguments->quota;
    if (status == 0 && cpu_mask_count(&arguments->mask) > 0)
        status = replace_mask(report, &arguments->mask);
    return status;
}
