#include "model/jvm.h"

#include <stdlib.h>
#include <string.h>

/* Without a version line, a log is taken for one of the long-term releases with its format. */
enum { LAST_LEGACY_JDK = 8, FIRST_UNIFIED_JDK = 11, NEWEST_JDK = 25 };

static void narrow(struct jdks *jdks, struct jdks more) {
    if (more.since > jdks->since) jdks->since = more.since;
    if (more.until && (!jdks->until || more.until < jdks->until)) jdks->until = more.until;
}

void jvm_note_collector(struct jvm *jvm, enum collector collector, bool is_guess) {
    bool is_settled = jvm->collector != COLLECTOR_UNKNOWN && !jvm->collector_is_guess;
    if (collector == COLLECTOR_UNKNOWN || (is_guess && is_settled)) return;
    jvm->collector = collector;
    jvm->collector_is_guess = is_guess;
}

void jvm_note_term(struct jvm *jvm, const struct term *term) {
    jvm_note_collector(jvm, term->collector, term->is_guess);
    narrow(&jvm->jdks, (struct jdks){term->since, term->until});
}

void jvm_note_setting(struct jvm *jvm, struct setting setting) {
    switch (setting.name) {
    case NAME_MAX_HEAP_SIZE: jvm->max_heap_kb = setting.value / 1024; break;
    case NAME_MAX_METASPACE_SIZE:
    case NAME_MAX_PERM_SIZE: jvm->max_meta_kb = setting.value / 1024; break;
    case NAME_REGION_SIZE: jvm->region_kb = setting.value / 1024; break;
    case NAME_PAUSE_GOAL: jvm->pause_goal_ms = setting.value; break;
    default: break;
    }
    for (size_t i = 0; i < jvm->settings.count; i++) {
        if (jvm->settings.at[i].name != setting.name) continue;
        jvm->settings.at[i] = setting;
        return;
    }
    if (jvm->settings.count < MAX_SETTINGS) PUSH(jvm->settings, setting);
}

void jvm_merge(struct jvm *jvm, const struct jvm *more) {
    jvm_note_collector(jvm, more->collector, more->collector_is_guess);
    narrow(&jvm->jdks, more->jdks);
    jvm->is_unified |= more->is_unified;
    if (jvm->version == NAME_NONE) jvm->version = more->version;
    if (more->settings.count > jvm->settings.count) jvm->settings = more->settings;
    jvm->max_heap_kb = greatest(jvm->max_heap_kb, more->max_heap_kb);
    jvm->max_meta_kb = greatest(jvm->max_meta_kb, more->max_meta_kb);
    jvm->region_kb = greatest(jvm->region_kb, more->region_kb);
    jvm->pause_goal_ms = greatest(jvm->pause_goal_ms, more->pause_goal_ms);
    jvm->peak_capacity_kb = greatest(jvm->peak_capacity_kb, more->peak_capacity_kb);
    if (more->memory_kb > jvm->memory_kb) jvm->memory_place = more->memory_place;
    jvm->memory_kb = greatest(jvm->memory_kb, more->memory_kb);
    jvm->cpus = greatest(jvm->cpus, more->cpus);
}

int64_t jvm_setting(const struct jvm *jvm, const struct names *names, const char *flag) {
    for (size_t i = 0; i < jvm->settings.count; i++)
        if (!strcasecmp(names_text(names, jvm->settings.at[i].name), flag))
            return jvm->settings.at[i].value;
    return ABSENT;
}

bool jvm_is_tenure(const struct jvm *jvm, const struct names *names) {
    return !strncasecmp(names_text(names, jvm->version), "Tenure", strlen("Tenure"));
}

struct jdks jvm_versions(const struct jvm *jvm, const struct names *names) {
    const char *version = names_text(names, jvm->version);
    long major = strtol(strncmp(version, "1.", 2) ? version : version + 2, NULL, 10);
    if (major > 0 && major < 1000) return (struct jdks){(int)major, (int)major};
    struct jdks jdks = jvm->is_unified ? (struct jdks){FIRST_UNIFIED_JDK, NEWEST_JDK}
                                       : (struct jdks){LAST_LEGACY_JDK, LAST_LEGACY_JDK};
    narrow(&jdks, jvm->jdks);
    if (jvm->collector == COLLECTOR_CMS) narrow(&jdks, (struct jdks){.until = 13});
    if (jdks.since > jdks.until) jdks.since = jdks.until;
    return jdks;
}
