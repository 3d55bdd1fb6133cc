/* Sources of flags, messages, and the public view. */
#include "flags/table.h"
#include "support.h"

static void assert_config_refused(tn_config config, const char *message) {
    tn_error error;
    config.size = sizeof config;
    assert_null(tn_flags_resolve(&config, &error));
    assert_int_equal(error.status, TN_ERROR_FLAGS);
    if (!strstr(error.message, message)) fail_msg("\"%s\" lacks \"%s\"", error.message, message);
}

static void assert_refused(const char *options, const char *message) {
    assert_config_refused((tn_config){.options = options}, message);
}

#define ASSERT_FLAG(options, member, value)        \
    do {                                           \
        tn_flags *resolved = accepted(options);    \
        assert_int_equal(resolved->member, value); \
        tn_flags_free(resolved);                   \
    } while (0)

static void assert_warning(const char *options, const char *message) {
    tn_flags *flags = accepted(options);
    assert_int_equal(flags->warning_count, 1);
    assert_non_null(strstr(tn_flags_warning(flags, 0), message));
    assert_null(tn_flags_warning(flags, 1));
    tn_flags_free(flags);
}

static int clear_environment(__attribute__((unused)) void **state) {
    return unsetenv("TENURE_OPTIONS");
}

TEST(later_sources_win) {
    setenv("TENURE_OPTIONS", "-XX:SurvivorRatio=3", 1);
    const char *arguments[] = {"-XX:NewRatio=5", "-XX:SurvivorRatio=5", "-XX:HeapDumpPath='a b"};
    tn_config config = {sizeof config, "-Xmx64m -XX:NewRatio=4", arguments, .argument_count = 3};
    tn_flags *flags = tn_flags_resolve(&config, NULL);
    assert_int_equal(flags->MaxHeapSize, 64 * TN_MB);
    assert_int_equal(flags->NewRatio, 5);
    assert_int_equal(flags->SurvivorRatio, 3);
    assert_string_equal(flags->HeapDumpPath, "'a b");
    tn_flags_free(flags);
    config.ignore_environment = true;
    flags = tn_flags_resolve(&config, NULL);
    assert_int_equal(flags->SurvivorRatio, 5);
    tn_flags_free(flags);
}

TEST(the_environment_replaces_the_collector) {
    ASSERT_FLAG(NULL, collector, TN_G1);
    ASSERT_FLAG("-XX:-UseG1GC", collector, TN_PARALLEL);
    setenv("TENURE_OPTIONS", "-XX:+UseSerialGC", 1);
    ASSERT_FLAG("-XX:+UseParallelOldGC", collector, TN_SERIAL);
    ASSERT_FLAG("-Xincgc -XX:+UseParNewGC", UseParNewGC, false);
    setenv("TENURE_OPTIONS", "-XX:-UseParNewGC", 1);
    ASSERT_FLAG("-XX:+UseConcMarkSweepGC", collector, TN_CMS);
    setenv("TENURE_OPTIONS", "-XX:+UseSerialGC -XX:+UseG1GC", 1);
    assert_refused("", "-XX:+UseSerialGC and -XX:+UseG1GC");
    setenv("TENURE_OPTIONS", "-Xmx1q", 1);
    assert_refused("", "in TENURE_OPTIONS: -Xmx1q");
}

TEST(text_is_split_as_people_save_it) {
    char **words =
        tn_options_split("\xef\xbb\xbf-a\r\n\r\n\t-b='x \"y' \\\r\n \"\"\xc2\xa0-c\\d\\\n", NULL);
    const char *expected[] = {"-a", "-b=x \"y", "", "-c\\d"};
    for (size_t i = 0; i < TN_COUNT_OF(expected); i++) assert_string_equal(words[i], expected[i]);
    assert_null(words[TN_COUNT_OF(expected)]);
    free(words);
    assert_refused("-Xloggc:'gc.log", "quote is not closed");
}

TEST(near_misses_get_a_suggestion) {
    assert_refused("-XX:+UseG1Gc", "did you mean -XX:+UseG1GC?");
    assert_refused("-XX:MaxGCPauseMilis=100", "did you mean -XX:MaxGCPauseMillis=100?");
    assert_refused("-xx:g1newsizepercent=5", "did you mean -XX:G1NewSizePercent=5?");
    assert_refused("-XX:-usetlab", "did you mean -XX:-UseTLAB?");
    assert_refused("-UseSerialGC", "did you mean -XX:+UseSerialGC?");
    assert_refused("-xmx1g", "did you mean -Xmx1g?");
    tn_error error;
    assert_null(
        tn_flags_resolve(&(tn_config){sizeof(tn_config), .options = "-XX:+Bananas\033"}, &error));
    assert_string_equal(error.message, "unknown flag -XX:+Bananas?");
}

TEST(refusals_name_the_cause) {
    assert_refused("-XX:PrintGC", "write -XX:+PrintGC or -XX:-PrintGC");
    assert_refused("-XX:+NewRatio", "write -XX:NewRatio=VALUE");
    assert_refused("-XX:MaxTenuringThreshold=16", "between 0 and 15");
    assert_refused("-XX:ScavengeALotInterval=0", "at least 1");
    assert_refused("-Xmx18446744073709551616", "whole number");
    assert_refused("-Xmx16777216t", "whole number");
    assert_refused("-Xmx129t", "between 1 and 128T");
    assert_refused("-XX:MaxRAMPercentage=1,5", "such as 12.5");
    assert_refused("-XX:G1NewSizePercent=9 -XX:+UnlockExperimentalVMOptions", "before it");
    assert_refused("-Xms2g -Xmx1g", "(-Xms2G) is larger than the maximum (-Xmx1G)");
    assert_config_refused((tn_config){.argument_count = 1}, "is NULL");
    assert_null(tn_flags_resolve(&(tn_config){0}, NULL));
}

TEST(compressed_references_bind_the_flags) {
    assert_config_refused((tn_config){.options = "-Xmx32g", .compressed_references = true},
                          "under 32G");
    assert_config_refused(
        (tn_config){.options = "-XX:-UseCompressedOops", .compressed_references = true},
        "cannot run with -XX:-UseCompressedOops");
}

TEST(a_flag_without_effect_warns) {
    assert_warning("-XX:+UseNUMA", "UseNUMA has no effect in Tenure");
    assert_warning("-XX:+UseSerialGC -XX:G1ReservePercent=5", "has no effect with Serial");
    assert_warning("-XX:+UseGCLogFileRotation", "rotation is turned off");
    assert_warning("-XX:G1NewSizePercent=9 -Xfoo -XX:+IgnoreUnrecognizedVMOptions",
                   "ignored -XX:G1New");
    assert_warning("-XX:+PromotionFailureALot -XX:+VerifyAfterGC", "has no effect with G1");
    assert_warning("-XX:+UseParallelGC -XX:TargetSurvivorRatio=90", "no effect with Parallel");
    assert_warning("-XX:+UseSerialGC -XX:+VerifyDuringGC", "no effect with Serial");
}

/* Writes the flag as it would be given, with the value that it has. */
static void write_given(char *text, size_t size, const char *before, const tn_flag *flag) {
    if (flag->type == TN_BOOL_FLAG)
        snprintf(text, size, "%s -XX:%c%s", before, flag->number ? '+' : '-', flag->name);
    else if (flag->type == TN_SIGNED_FLAG)
        snprintf(text, size, "%s -XX:%s=%lld", before, flag->name, (long long)flag->signed_number);
    else if (flag->type == TN_REAL_FLAG)
        snprintf(text, size, "%s -XX:%s=%f", before, flag->name, flag->real);
    else
        snprintf(text, size, "%s -XX:%s=%llu", before, flag->name,
                 (unsigned long long)flag->number);
}

TEST(every_flag_warns_exactly_where_the_table_gives_it_no_effect) {
    static const char *const collectors[] = {"Serial", "ParNew", "Parallel", "ConcMarkSweep", "G1"};
    for (size_t i = 0; i < TN_COUNT_OF(collectors); i++) {
        char before[128], options[256], warning[128];
        snprintf(before, sizeof before,
                 "-XX:+UnlockExperimentalVMOptions -XX:MaxGCPauseMillis=200 -XX:+Use%sGC",
                 collectors[i]);
        tn_flags *defaults = accepted(before);
        for (enum tn_flag_id id = 0; id < TN_FLAG_COUNT; id++) {
            tn_flag flag = tn_flag_read(defaults, id);
            write_given(options, sizeof options, before, &flag);
            snprintf(warning, sizeof warning, "%s has no effect", flag.name);
            tn_flags *flags = accepted(options);
            bool warns = false;
            for (size_t n = 0; n < flags->warning_count; n++)
                warns |= !strncmp(flags->warnings[n], warning, strlen(warning));
            if (warns == (tn_flag_specs[id].scope >> i & 1)) fail_msg("%s", options);
            tn_flags_free(flags);
        }
        tn_flags_free(defaults);
    }
}

TEST(a_newer_jvms_command_line_runs) {
    static const char *const idle[] = {"-XX:+UseCompactObjectHeaders",
                                       "-XX:+AlwaysActAsServerClassMachine",
                                       "-XX:NativeMemoryTracking=summary",
                                       "-XX:-UseZGC",
                                       "-XX:TieredStopAtLevel=1",
                                       "-XX:StartFlightRecording:filename=a.jfr",
                                       "-Xshare:off",
                                       "--add-opens=java.base/java.lang=ALL-UNNAMED",
                                       "--add-opens java.base/java.lang=ALL-UNNAMED",
                                       "-cp"};
    for (size_t i = 0; i < TN_COUNT_OF(idle); i++)
        assert_warning(idle[i], "has no effect in Tenure");
    assert_warning("-Dpassword=secret", "-Dpassword has no effect");
    assert_refused("-XX:+TieredCompilation app.jar", "unknown flag app.jar");
    assert_refused("-XX:+UseSuperWor", "unknown flag");

    ASSERT_FLAG("-Xmx0x4000000", MaxHeapSize, 64 * TN_MB);
    ASSERT_FLAG("-XX:MaxHeapSize=0X1eM", MaxHeapSize, 30 * TN_MB);
    assert_refused("-Xmx0x", "whole number");
    assert_refused("-Xmx1e", "whole number");
    assert_refused("-Xmx0x10000000000000000", "whole number");
}

TEST(a_missing_collector_is_refused_with_advice) {
    assert_refused("-XX:+UseZGC -XX:+ZGenerational", "use -XX:+UseG1GC");
    assert_refused("-XX:+UseShenandoahGC", "-XX:+UseShenandoahGC: Tenure has no such collector");
    assert_refused("-XX:+UseEpsilonGC", "use -XX:+UseSerialGC");
    ASSERT_FLAG("-XX:+UseZGC -XX:-UseZGC", collector, TN_G1);
    setenv("TENURE_OPTIONS", "-XX:+UseSerialGC", 1);
    ASSERT_FLAG("-XX:+UseZGC", collector, TN_SERIAL);
}

TEST(a_given_thread_count_binds) {
    ASSERT_FLAG("", UseDynamicNumberOfGCThreads, true);
    ASSERT_FLAG("-XX:ParallelGCThreads=7", UseDynamicNumberOfGCThreads, false);
    ASSERT_FLAG("-XX:G1ConcRefinementThreads=0", G1ConcRefinementThreads, 0);
}

TEST(log_options_are_kept_whole) {
    tn_flags *flags = accepted("-Xlog:gc*:file=a -Xloggc:b-%p.log -Xlog");
    assert_string_equal(flags->log_path, "b-%p.log");
    assert_int_equal(flags->xlog_count, 2);
    assert_string_equal(flags->xlog[0], "-Xlog:gc*:file=a");
    assert_string_equal(flags->xlog[1], "-Xlog");
    tn_flags_free(flags);
}

TEST(a_flag_tells_its_origin) {
    tn_flags *flags = accepted("-Xmx63m");
    tn_flag flag = {.size = sizeof flag};
    assert_true(tn_flags_find(flags, "MaxHeapSize", &flag) && flag.given && flag.has_effect);
    assert_string_equal(flag.reason, "rounded");
    assert_true(tn_flags_find(flags, "UseG1GC", &flag) && !flag.given && flag.reason);
    assert_true(tn_flags_find(flags, "CMSTriggerRatio", &flag) && !flag.reason && !flag.has_effect);
    assert_false(tn_flags_find(flags, "MaxHeap", &flag));
    tn_flag shorter = {.size = offsetof(tn_flag, help)};
    assert_true(tn_flags_at(flags, 0, &shorter) && shorter.name && !shorter.help);
    tn_flags_free(flags);
}

TEST(words_are_classified) {
    assert_int_equal(tn_option_classify("-XX:+UseParNewGC"), TN_OPTION_COLLECTOR);
    assert_int_equal(tn_option_classify("-Xincgc"), TN_OPTION_COLLECTOR);
    assert_int_equal(tn_option_classify("-XX:-UseParallelOldGC"), TN_OPTION_FLAG);
    assert_int_equal(tn_option_classify("-Xmx?"), TN_OPTION_FLAG);
    assert_int_equal(tn_option_classify("-verbose:class"), TN_OPTION_UNKNOWN);
}

static void write_to_stream(void *stream, const char *text, size_t length) {
    fwrite(text, 1, length, stream);
}

TEST(flags_are_printed_on_request) {
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    tn_config config = {
        sizeof config,
        "-Xms8m -Xmx8m -XX:MinRAMPercentage=12.5 -XX:+PrintCommandLineFlags -XX:+PrintFlagsFinal",
        .log = write_to_stream, .log_context = stream};
    struct tn_flags flags;
    assert_true(tn_flags_configure(&flags, &config, NULL));
    tn_flags_destroy(&flags);
    fclose(stream);
    assert_ptr_equal(
        text,
        strstr(text,
               "-XX:InitialHeapSize=8388608 -XX:MaxHeapSize=8388608 "
               "-XX:MinRAMPercentage=12.500000 -XX:+PrintCommandLineFlags -XX:+PrintFlagsFinal "
               "-XX:+UseCompressedClassPointers -XX:+UseCompressedOops -XX:+UseG1GC \n[Global "
               "flags]\n"));
    assert_non_null(
        strstr(text, "    uintx MaxHeapSize                              := 8388608     "));
    free(text);
}

TEST(sizing_follows_live_data_unless_hotspots_is_asked_for) {
    ASSERT_FLAG("-Xmx4g", InitialHeapSize, 8 * TN_MB);
    ASSERT_FLAG("-Xms1g -Xmx4g", FollowLiveData, true);
    ASSERT_FLAG("-Xms1g -Xmx4g", MinHeapSize, TN_GB);
    ASSERT_FLAG("-XX:MinHeapSize=1g -Xmx4g", InitialHeapSize, TN_GB);
    ASSERT_FLAG("-Xms4g -Xmx4g", FollowLiveData, false);
    ASSERT_FLAG("-Xmaxf0.8", FollowLiveData, false);
    ASSERT_FLAG("-XX:GCTimeRatio=4", FollowLiveData, false);
    ASSERT_FLAG("-XX:+UseParallelGC -XX:+UseAdaptiveSizePolicy", FollowLiveData, false);
    ASSERT_FLAG("", G1UseAdaptiveIHOP, true);
    ASSERT_FLAG("-XX:InitiatingHeapOccupancyPercent=30", G1UseAdaptiveIHOP, false);
    assert_warning("-XX:+FollowLiveData -XX:GCTimeRatio=4", "GCTimeRatio has no effect");
    assert_warning("-Xms1g -Xmx1g -XX:SoftMaxHeapSize=512m", "in a heap of a fixed size");
    assert_refused("-Xms1g -XX:MinHeapSize=2g", "MinHeapSize");
    assert_refused("-Xmx1g -XX:SoftMaxHeapSize=2g", "SoftMaxHeapSize");
}

TEST(a_given_share_of_memory_is_capped_only_for_compressed_references) {
    const char *options = "-XX:MaxRAM=64g -XX:MaxRAMPercentage=75";
    ASSERT_FLAG(options, MaxHeapSize, 48 * TN_GB);
    ASSERT_FLAG(options, UseCompressedOops, false);
    tn_flags *flags = tn_flags_resolve(
        &(tn_config){sizeof(tn_config), options, .compressed_references = true}, NULL);
    assert_in_range(flags->MaxHeapSize, 29 * TN_GB, 30 * TN_GB);
    tn_flags_free(flags);
}

static void assert_mode(const char *options, const char *name, const char *value,
                        const char *reason) {
    tn_flags *flags = accepted(options);
    tn_flag mode = {.size = sizeof mode};
    size_t index = 0;
    while (tn_flags_mode_at(flags, index++, &mode) && strcmp(mode.name, name) != 0)
        assert_non_null(mode.reason);
    assert_string_equal(mode.name, name);
    assert_true(mode.has_effect);
    assert_string_equal(mode.text, value);
    assert_non_null(strstr(mode.reason, reason));
    tn_flags_free(flags);
}

TEST(a_mode_tells_which_flag_chose_it) {
    assert_mode("", "tenuring", "adaptive", "no age");
    assert_mode("-XX:SurvivorRatio=8", "tenuring", "by age", "SurvivorRatio is given");
    assert_mode("-Xms1g -Xmx1g", "sizing", "HotSpot", "fixed size");
    assert_mode("-Xmn64m", "mixed pauses", "spread", "NewSize is given");
    assert_mode("-Xconcgc -XX:CMSTriggerRatio=50", "cycle start", "threshold", "CMSTriggerRatio");
    assert_mode("-XX:ConcGCThreads=1", "late marking", "as usual", "ConcGCThreads is given");
    assert_mode("-Xms1g -Xmx1g", "eden that survives", "promoted untraced", "no age");
    assert_mode("-XX:InitiatingHeapOccupancyPercent=30", "eden that survives", "always traced",
                "InitiatingHeapOccupancyPercent is given");
}

int main(void) {
#define CASE(test) cmocka_unit_test_setup(test, clear_environment)
    const struct CMUnitTest tests[] = {
        CASE(later_sources_win),
        CASE(the_environment_replaces_the_collector),
        CASE(text_is_split_as_people_save_it),
        CASE(near_misses_get_a_suggestion),
        CASE(refusals_name_the_cause),
        CASE(compressed_references_bind_the_flags),
        CASE(a_flag_without_effect_warns),
        CASE(every_flag_warns_exactly_where_the_table_gives_it_no_effect),
        CASE(a_newer_jvms_command_line_runs),
        CASE(a_missing_collector_is_refused_with_advice),
        CASE(sizing_follows_live_data_unless_hotspots_is_asked_for),
        CASE(a_given_share_of_memory_is_capped_only_for_compressed_references),
        CASE(a_mode_tells_which_flag_chose_it),
        CASE(a_given_thread_count_binds),
        CASE(log_options_are_kept_whole),
        CASE(a_flag_tells_its_origin),
        CASE(words_are_classified),
        CASE(flags_are_printed_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
