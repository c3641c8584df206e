/* kinds_hwloc.c: merges hwloc's kinds of CPU. It makes one of every difference in frequency, and on
 * some processors each core has its own. Kinds are dealt one by one, so that would skew the shares.
 */
#include "hardware/kinds.h"

#include "hardware/text.h"
#include "platform/compat_hwloc.h"
#include "platform/compiler.h"

#include <stdlib.h>
#include <string.h>

/* Empty if the kind does not say. */
static const char *kinds_info(hwloc_topology_t source, int kind, const char *name)
{
    struct kind_facts facts = compat_kind_facts(source, kind);

    for (unsigned i = 0; i < facts.count; i++) {
        if (strcmp(facts.infos[i].name, name) == 0)
            return facts.infos[i].value;
    }
    return "";
}

/* Kinds with no figures to compare stay apart, as hwloc ranked them. */
static bool kinds_are_alike(hwloc_topology_t source, int one, int other)
{
    static const char *const speeds[] = {"LinuxCapacity", "FrequencyMaxMHz", "FrequencyBaseMHz"};
    bool has_figures = false;

    for (size_t i = 0; i < sizeof speeds / sizeof *speeds; i++) {
        int64_t first = text_to_number(text_of(kinds_info(source, one, speeds[i])));
        int64_t second = text_to_number(text_of(kinds_info(source, other, speeds[i])));
        if (first <= 0 || second <= 0)
            continue;
        double gap = (double)llabs(first - second) / (double)(first > second ? first : second);
        if (100 * gap >= KINDS_LEAST_GAP_PERCENT)
            return false;
        has_figures = true;
    }
    return has_figures &&
           strcmp(kinds_info(source, one, "CoreType"), kinds_info(source, other, "CoreType")) == 0;
}

/* hwloc lists kinds slowest first, or with an efficiency of -1 if it cannot rank them. */
static int kinds_count_ranked(hwloc_topology_t source)
{
    return compat_kind_facts(source, 0).efficiency < 0 ? 0 : hwloc_cpukinds_get_nr(source, 0);
}

COLD int *kinds_merge(hwloc_topology_t source, int *count)
{
    *count = kinds_count_ranked(source);
    int *merged = calloc((size_t)*count + 1, sizeof *merged);

    if (!merged || *count == 0)
        return merged;
    for (int kind = *count - 2; kind >= 0; kind--)
        merged[kind] = merged[kind + 1] + !kinds_are_alike(source, kind, kind + 1);
    merged[*count] = merged[0] + 1;
    return merged;
}
