/* compat_hwloc.c: see compat_hwloc.h. */
#include "platform/compat_hwloc.h"

struct kind_facts compat_kind_facts(hwloc_topology_t source, int kind)
{
    struct kind_facts facts = {.efficiency = -1};
#if HWLOC_API_VERSION >= 0x00030000
    struct hwloc_infos_s *infos = NULL;
    if (hwloc_cpukinds_get_info(source, (unsigned)kind, NULL, &facts.efficiency, &infos, 0) == 0) {
        facts.count = infos->count;
        facts.infos = infos->array;
    }
#else
    hwloc_cpukinds_get_info(source, (unsigned)kind, NULL, &facts.efficiency, &facts.count,
                            &facts.infos, 0);
#endif
    return facts;
}

unsigned long compat_thrifty_flags(bool needs_kinds)
{
#if HWLOC_API_VERSION >= 0x00020800
    return HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
           (needs_kinds ? 0 : HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
#else
    (void)needs_kinds;
    return 0;
#endif
}

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

/* hwloc 2.11.2 to 2.12 ask the firmware about each core, which takes a second on a large Zen 2 or
 * 3. From 2.13, hwloc itself takes AMD's processors before Zen 5 to have one kind. */
bool compat_may_have_kinds(void)
{
    enum { ZEN_5_FAMILY = 0x1a };
    unsigned version = 0, vendor = 0, unused;
    if (!__get_cpuid(0, &unused, &vendor, &unused, &unused) || vendor != signature_AMD_ebx ||
        !__get_cpuid(1, &version, &unused, &unused, &unused))
        return true;
    return (version >> 8 & 0xf) + (version >> 20 & 0xff) >= ZEN_5_FAMILY;
}
#else
bool compat_may_have_kinds(void)
{
    return true;
}
#endif
