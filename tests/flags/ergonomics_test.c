/* Compares with what JDK 8u472 made of the same flags. A line of the .jsonl files has `args`, and
 * either the final `flags` or the `error` that refused them. */
#include <json.h>

#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool has_value(const tn_flags *flags, const char *name, json_object *value) {
    tn_flag flag = {.size = sizeof flag};
    if (!tn_flags_find(flags, name, &flag)) return false;
    switch (flag.type) {
    case TN_SIGNED_FLAG: return flag.signed_number == json_object_get_int64(value);
    case TN_REAL_FLAG: return flag.real == json_object_get_double(value);
    case TN_TEXT_FLAG: return flag.text && !strcmp(flag.text, json_object_get_string(value));
    default: return flag.number == json_object_get_uint64(value);
    }
}

static void assert_values(const tn_flags *flags, json_object *values, const char *options) {
    json_object_object_foreach (values, name, value) {
        if (!has_value(flags, name, value))
            fail_msg("%s: %s is not %s", options, name, json_object_get_string(value));
    }
}

/* `must_return`: the log's command line must give the same values again. */
static void check_case(json_object *recorded, bool must_return) {
    json_object *arguments = json_object_object_get(recorded, "args");
    json_object *values = json_object_object_get(recorded, "flags");
    char options[2048] = "-XX:-FollowLiveData ";
    for (size_t i = 0, used = strlen(options); i < json_object_array_length(arguments); i++)
        used += snprintf(options + used, sizeof options - used, "%s ",
                         json_object_get_string(json_object_array_get_idx(arguments, i)));
    if (!values) {
        if (tn_flags_resolve(&(tn_config){sizeof(tn_config), .options = options}, NULL))
            fail_msg("%s: not refused", options);
        return;
    }
    tn_flags *flags = accepted(options);
    assert_values(flags, values, options);
    if (must_return) {
        char *line = tn_flags_command_line(flags);
        snprintf(options, sizeof options, "-XX:+UnlockExperimentalVMOptions %s %s",
                 flags->log_path ? "-Xloggc:gc.log" : "", line);
        tn_flags *again = accepted(options);
        assert_values(again, values, options);
        tn_flags_free(again);
        free(line);
    }
    tn_flags_free(flags);
}

static size_t check_file(const char *path, bool must_return) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    size_t cases = 0;
    for (char line[4096]; fgets(line, sizeof line, file); cases++) {
        json_object *recorded = json_tokener_parse(line);
        assert_non_null(recorded);
        check_case(recorded, must_return);
        json_object_put(recorded);
    }
    fclose(file);
    return cases;
}

TEST(common_flags_give_hotspots_values) {
    assert_int_equal(check_file("ergonomics.jsonl", true), 94);
}

TEST(odd_flags_give_hotspots_values) { assert_true(check_file("corners.jsonl", false) > 100); }

/* The fuzzer's checks, on the mixes of sizes that it is slow to find. */
TEST(any_mix_of_sizes_can_be_laid_out) {
    static const char *const collectors[] = {"Serial", "Parallel", "ConcMarkSweep", "G1"};
    static const char *const names[] = {"-Xmx",
                                        "-Xms",
                                        "-Xmn",
                                        "-XX:NewSize=",
                                        "-XX:MaxNewSize=",
                                        "-XX:OldSize=",
                                        "-XX:InitialHeapSize=",
                                        "-XX:MaxRAM=",
                                        "-XX:NewRatio=",
                                        "-XX:G1HeapRegionSize=",
                                        "-XX:CMSYoungGenPerWorker="};
    static const char *const sizes[] = {"0",  "1",   "7",  "100k", "1m",  "2m",  "3000k",
                                        "4m", "64m", "1g", "31g",  "32g", "128t"};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char options[512];
        int used = sprintf(options, "-XX:MaxRAM=8g -XX:ActiveProcessorCount=4 -XX:+Use%sGC",
                           collectors[round % 4]);
        for (int count = rand_r(&seed) % 6; count > 0; count--) {
            const char *name = names[rand_r(&seed) % TN_COUNT_OF(names)];
            used +=
                sprintf(options + used, " %s%s", name, sizes[rand_r(&seed) % TN_COUNT_OF(sizes)]);
        }
        LLVMFuzzerTestOneInput((const uint8_t *)options, used);
    }
}

int main(void) {
    unsetenv("TENURE_OPTIONS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(common_flags_give_hotspots_values),
        cmocka_unit_test(odd_flags_give_hotspots_values),
        cmocka_unit_test(any_mix_of_sizes_can_be_laid_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
