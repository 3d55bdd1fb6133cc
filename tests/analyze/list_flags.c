/* list_flags JDK|tenure: the table of flags that advice can set, for flags.sh. Each line has a
 * collector, "has" or "lacks", a flag's name, its default or "-", and the flag as it would be
 * typed.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "study/flags.h"

static int64_t example_value(enum flag flag) {
    if (flag == FLAG_REGION_SIZE) return 2 << 20;
    if (flag == FLAG_YOUNG_SIZE) return 32 << 20;
    if (flag == FLAG_INITIAL_HEAP) return 128 << 20;
    if (flag == FLAG_CONCURRENT_THREADS || flag == FLAG_PARALLEL_THREADS) return 2;
    return flag_infos[flag].type == BYTES ? 256 << 20 : flag_infos[flag].type == NUMBER ? 20 : true;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int jdk = (int)strtol(argv[1], NULL, 10);
    struct target target = {.jdks = {jdk, jdk}, .is_tenure = !strcmp(argv[1], "tenure")};
    for (target.collector = COLLECTOR_SERIAL; target.collector < COLLECTOR_COUNT;
         target.collector++) {
        for (enum flag flag = FLAG_USE_G1 + 1; flag < FLAG_COUNT; flag++) {
            const struct flag_info *info = &flag_infos[flag];
            if (!is_for(info->collectors, target.collector)) continue;
            struct label usual = info->default_value ? label_of("%" PRId64, info->default_value)
                                 : info->on_since
                                     ? label_of(jdk >= info->on_since ? "true" : "false")
                                     : label_of("-");
            printf("%s %s %s %s %s %s\n", collector_id(target.collector),
                   target_has_flag(&target, flag) ? "has" : "lacks", info->name, usual.text,
                   info->unlock ? info->unlock : "", flag_text(flag, example_value(flag)).text);
        }
    }
    return 0;
}
