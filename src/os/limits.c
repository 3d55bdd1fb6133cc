/* /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says
 * where a hierarchy, or a part of it, is mounted. Every group from there up limits the process. */
#include "os/limits.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define UNLIMITED SIZE_MAX

/* Reading one group's limit */

/* The start of a group's file; empty if there is none. */
static const char *read_file(const char *folder, const char *name, char *text, size_t capacity) {
    char path[PATH_MAX];
    ssize_t length = 0;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path) {
        int file = open(path, O_RDONLY | O_CLOEXEC);
        if (file >= 0) {
            length = read(file, text, capacity - 1);
            close(file);
        }
    }
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* "max", "-1" and nothing at all mean that there is no limit. */
static size_t parse_limit(const char *text) {
    size_t limit = text && *text != '-' ? strtoull(text, NULL, 10) : 0;
    return limit ? limit : UNLIMITED;
}

static size_t read_limit(const char *folder, const char *name) {
    char text[32];
    return parse_limit(read_file(folder, name, text, sizeof text));
}

size_t tn_read_number(const char *folder, const char *name) {
    size_t number = read_limit(folder, name);
    return number == UNLIMITED ? 0 : number;
}

/* Above `high` the kernel throttles the group, which is hardly better than being killed. */
static size_t memory_v2(const char *folder) {
    return tn_min(read_limit(folder, "memory.max"), read_limit(folder, "memory.high"));
}

static size_t memory_v1(const char *folder) { return read_limit(folder, "memory.limit_in_bytes"); }

static size_t left_of(size_t limit, const char *folder, const char *usage_file) {
    return limit == UNLIMITED ? limit
                              : tn_saturating_sub(limit, tn_read_number(folder, usage_file));
}

static size_t free_v2(const char *folder) {
    return left_of(memory_v2(folder), folder, "memory.current");
}

static size_t free_v1(const char *folder) {
    return left_of(memory_v1(folder), folder, "memory.usage_in_bytes");
}

/* Version 1 also tells of the groups above those that a container can see. */
static size_t hidden_memory_v1(const char *folder) {
    static const char key[] = "hierarchical_memory_limit ";
    char text[2048];
    const char *line = strstr(read_file(folder, "memory.stat", text, sizeof text), key);
    return parse_limit(line ? line + strlen(key) : NULL);
}

static size_t cpus_v2(const char *folder) {
    char text[64];
    size_t quota = parse_limit(read_file(folder, "cpu.max", text, sizeof text));
    size_t period = parse_limit(strchr(text, ' '));
    return quota == UNLIMITED || period == UNLIMITED ? UNLIMITED : tn_divide_up(quota, period);
}

static size_t cpus_v1(const char *folder) {
    size_t quota = read_limit(folder, "cpu.cfs_quota_us");
    size_t period = quota == UNLIMITED ? UNLIMITED : read_limit(folder, "cpu.cfs_period_us");
    return period == UNLIMITED ? UNLIMITED : tn_divide_up(quota, period);
}

/* Finding the groups */

typedef size_t limit_fn(const char *folder);

struct controller {
    const char *name;
    limit_fn *v1, *v2, *hidden_v1;
    size_t found;
    bool wanted, is_v1;
    char *group; /* the process's, until its limits have been read */
};

enum { CONTROLLERS = 3 };

static bool list_has(const char *list, const char *name) {
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(name) && !strncmp(list, name, length)) return true;
    }
    return false;
}

/* A line is "id:controllers:group". Version 2 lists none, and has those that version 1 has not. */
static void note_group(char *line, struct controller *controller) {
    strsep(&line, ":");
    const char *names = strsep(&line, ":");
    for (struct controller *c = controller; line && c < controller + CONTROLLERS; c++) {
        if (!c->wanted || c->is_v1 || (*names && !list_has(names, c->name))) continue;
        c->is_v1 = *names;
        free(c->group);
        c->group = strdup(line);
    }
}

/* mountinfo writes a space as \040. */
static void unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = escaped ? (char)((from[1] & 3) << 6 | (from[2] & 7) << 3 | (from[3] & 7)) : *from;
        from += escaped ? 4 : 1;
    }
    *to = '\0';
}

/* The rest of the group's path, if it is `top` or lies under it; otherwise NULL. */
static const char *path_below(const char *group, const char *top) {
    size_t top_length = strcmp(top, "/") ? strlen(top) : 0;
    if (strncmp(group, top, top_length) != 0) return NULL;
    const char *below = strcmp(group, "/") ? group + top_length : "";
    return !*below || *below == '/' ? below : NULL;
}

/* The least of the limits from the group `below` the mount point up to that. */
static size_t climb(const struct controller *c, const char *root, const char *mount,
                    const char *below) {
    char folder[PATH_MAX];
    size_t limit = UNLIMITED;
    if (snprintf(folder, sizeof folder, "%s%s%s", root, mount, below) >= (int)sizeof folder)
        return limit;
    for (char *tail = folder + strlen(root) + strlen(mount);; *strrchr(tail, '/') = '\0') {
        limit = tn_min(limit, (c->is_v1 ? c->v1 : c->v2)(folder));
        if (!*tail) break;
    }
    return c->is_v1 && c->hidden_v1 ? tn_min(limit, c->hidden_v1(folder)) : limit;
}

/* A container may name its group by one path and mount it from another. What it mounts is its own
 * all the same, so that limit stands in until a mount that holds the group is found. */
static void apply_mount(struct controller *c, const char *root, const char *top,
                        const char *mount) {
    const char *below = path_below(c->group, top);
    c->found = climb(c, root, mount, below ? below : "");
    if (!below) return;
    free(c->group);
    c->group = NULL;
}

/* A line is "id parent device top mount options... - type source controllers". */
static void note_mount(char *line, const char *root, struct controller *controller) {
    char *kind = strstr(line, " - cgroup");
    if (!kind) return;
    bool is_v1 = kind[strlen(" - cgroup")] == ' ';
    const char *names = strrchr(kind, ' ') + 1;
    *kind = '\0';
    for (int skipped = 0; skipped < 3; skipped++) strsep(&line, " ");
    char *top = strsep(&line, " "), *mount = strsep(&line, " ");
    if (!top || !mount) return;
    unescape(top);
    unescape(mount);
    for (struct controller *c = controller; c < controller + CONTROLLERS; c++)
        if (c->group && c->is_v1 == is_v1 && (!is_v1 || list_has(names, c->name)))
            apply_mount(c, root, top, mount);
}

static FILE *open_under(const char *root, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, name);
    return fopen(path, "re");
}

static bool next_line(FILE *file, char **line, size_t *capacity) {
    if (!file || getline(line, capacity, file) < 0) return false;
    (*line)[strcspn(*line, "\n")] = '\0';
    return true;
}

static void apply_cgroups(struct tn_limits_query query, struct tn_limits *limits) {
    struct controller controller[CONTROLLERS] = {
        {"memory", memory_v1, memory_v2, hidden_memory_v1, UNLIMITED, .wanted = query.memory},
        {"cpu", cpus_v1, cpus_v2, NULL, UNLIMITED, .wanted = query.cpus},
        {"memory", free_v1, free_v2, hidden_memory_v1, UNLIMITED, .wanted = query.free_memory},
    };
    char *line = NULL;
    size_t capacity = 0;
    FILE *groups = open_under(query.cgroup_root, "/proc/self/cgroup");
    while (next_line(groups, &line, &capacity)) note_group(line, controller);
    if (groups) fclose(groups);
    /* A host may have thousands of mounts, and the kernel formats only as many as are read. */
    FILE *mounts = open_under(query.cgroup_root, "/proc/self/mountinfo");
    while ((controller[0].group || controller[1].group || controller[2].group) &&
           next_line(mounts, &line, &capacity))
        note_mount(line, query.cgroup_root, controller);
    if (mounts) fclose(mounts);
    for (size_t i = 0; i < CONTROLLERS; i++) free(controller[i].group);
    free(line);
    limits->memory_bytes = tn_min(limits->memory_bytes, controller[0].found);
    limits->cpus = tn_min(limits->cpus, controller[1].found);
    limits->free_bytes = tn_min(limits->free_bytes, controller[2].found);
}

/* The machine */

static size_t machine_memory(bool free_only) {
    struct sysinfo machine;
    if (sysinfo(&machine) != 0) return UNLIMITED;
    return (free_only ? machine.freeram : machine.totalram) * machine.mem_unit;
}

static size_t machine_cpus(void) {
    cpu_set_t allowed[8]; /* 8192 CPUs, the most that Linux can be built for */
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0) return (size_t)get_nprocs();
    return (size_t)CPU_COUNT_S(sizeof allowed, allowed);
}

struct tn_limits tn_limits_read(struct tn_limits_query query) {
    struct tn_limits limits = {query.memory ? machine_memory(false) : UNLIMITED,
                               query.cpus ? machine_cpus() : UNLIMITED,
                               query.free_memory ? machine_memory(true) : UNLIMITED};
    if (query.cgroup_root && (query.memory || query.cpus || query.free_memory))
        apply_cgroups(query, &limits);
    return limits;
}

/* `field` is the place in /proc/self/statm of the pages that count against the limit. */
static size_t left_under(int resource, int field) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return UNLIMITED;
    char text[128], *rest = text;
    read_file("/proc/self", "statm", text, sizeof text);
    size_t pages = 0;
    for (int i = 0; i <= field; i++) pages = strtoull(rest, &rest, 10);
    return tn_saturating_sub(limit.rlim_cur, pages * (size_t)sysconf(_SC_PAGESIZE));
}

size_t tn_address_space_left(void) {
    enum { ALL_PAGES = 0, DATA_PAGES = 5 };
    return tn_min(left_under(RLIMIT_AS, ALL_PAGES), left_under(RLIMIT_DATA, DATA_PAGES));
}
