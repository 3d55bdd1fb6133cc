/* The files of heap dumps, and the class histogram. Real tools check what is in a dump. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <tenure.h>
#include <unistd.h>

#include "scratch.h"

typedef struct cell {
    tn_header header;
    struct cell *next;
    char payload[1008];
} cell;

static tn_heap *heap;
static tn_thread *t;
static const tn_type *cell_type;
static tn_handle *list;
static char log_text[4096];

static void keep_log(void *context, const char *text, size_t length) {
    size_t used = strlen(log_text);
    snprintf(log_text + used, sizeof log_text - used, "%.*s", (int)length, text);
}

static void start(const char *options) {
    tn_error error;
    log_text[0] = '\0';
    heap = tn_heap_create_with(&(tn_config){.size = sizeof(tn_config),
                                            .options = options,
                                            .arguments = (const char *[]){"-Xmx8m"},
                                            .argument_count = 1,
                                            .log = keep_log,
                                            .ignore_environment = true},
                               &error);
    if (!heap) fail_msg("%s", error.message);
    t = tn_attach(heap, "main");
    cell_type = TN_DEFINE(t, cell, TN_REF(cell, next));
    list = tn_handle_new(t, NULL);
}

/* Returns how many it could add. */
static size_t add_cells(size_t count) {
    size_t added = 0;
    for (cell *head; added < count && (head = tn_alloc(t, cell_type)); added++) {
        TN_SET(t, head, next, tn_handle_get(t, list));
        tn_handle_set(t, list, head);
    }
    return added;
}

/* Follows the lengths of the records, which must lead to the last one. */
static void assert_whole_dump(const char *path, size_t cells) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_true((size_t)status.st_size > cells * 33);
    assert_string_equal(read_file(path), "JAVA PROFILE 1.0.2");
    FILE *file = fopen(path, "r");
    unsigned char head[9] = {0};
    long at = 31;
    while (fseek(file, at, SEEK_SET) == 0 && fread(head, sizeof head, 1, file) == 1)
        at += 9 + (head[5] << 24 | head[6] << 16 | head[7] << 8 | head[8]);
    fclose(file);
    assert_int_equal(head[0], 0x2c);
    assert_int_equal(at, status.st_size);
}

static void dump_never_overwrites(void **state) {
    start("-verbose:gc");
    write_file("taken", "precious");
    assert_int_equal(symlink("elsewhere", "link"), 0);
    assert_false(tn_heap_dump(t, "taken"));
    assert_int_equal(tn_last_error(t)->status, TN_ERROR_SYSTEM);
    assert_has(tn_last_error(t)->message, "taken: File exists");
    assert_false(tn_heap_dump(t, "link"));
    assert_false(tn_heap_dump(t, "missing/dump"));
    assert_false(tn_heap_dump(t, NULL));
    assert_string_equal(log_text, "");
    assert_true(tn_heap_dump(t, "new"));
    assert_has(log_text, "[Full GC (Heap Dump Initiated GC)");
    assert_whole_dump("new", 0);
    assert_string_equal(read_file("taken"), "precious");
    assert_string_equal(list_files(), "link new taken ");
    tn_heap_destroy(heap);
}

static void a_failed_write_is_reported_and_leaves_no_file(void **state) {
    start("");
    add_cells(3000);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, limit.rlim_max});
    bool dumped = tn_heap_dump(t, "dump");
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_false(dumped);
    assert_has(tn_last_error(t)->message, "dump: File too large");
    assert_string_equal(list_files(), "");
    assert_true(tn_heap_dump(t, "dump"));
    tn_heap_destroy(heap);
}

static void assert_dumps_once(const char *options, const char *before_pid, const char *after_pid) {
    char path[64], flags[128];
    snprintf(path, sizeof path, "%s%d%s", before_pid, getpid(), after_pid);
    snprintf(flags, sizeof flags, "-XX:+HeapDumpOnOutOfMemoryError %s", options);
    start(flags);
    size_t cells = add_cells(SIZE_MAX);
    assert_has(log_text, path);
    assert_has(log_text, "Heap dump file created [");
    assert_whole_dump(path, cells);
    assert_int_equal(remove(path), 0);
    add_cells(SIZE_MAX);
    assert_int_equal(count_in(log_text, "Dumping heap to "), 1);
    tn_heap_destroy(heap);
}

static void out_of_memory_dumps_once(void **state) {
    assert_int_equal(mkdir("folder", 0700), 0);
    assert_dumps_once("-XX:+UseSerialGC", "java_pid", ".hprof");
    assert_dumps_once("-XX:+UseParallelGC -XX:HeapDumpPath=folder", "folder/java_pid", ".hprof");
    assert_dumps_once("-XX:+UseConcMarkSweepGC -XX:HeapDumpPath=folder/", "folder/java_pid",
                      ".hprof");
    assert_dumps_once("-XX:+UseG1GC -XX:HeapDumpPath=heap_%p.bin", "heap_", ".bin");
}

static void a_failed_dump_leaves_the_allocation_error(void **state) {
    write_file("taken", "precious");
    start("-XX:+UseSerialGC -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=taken");
    add_cells(SIZE_MAX);
    assert_int_equal(tn_last_error(t)->status, TN_ERROR_HEAP_FULL);
    assert_has(log_text, "taken: File exists");
    assert_string_equal(read_file("taken"), "precious");
    tn_heap_destroy(heap);
}

static bool log_first_row(void *context, const tn_type *type, size_t instances, size_t bytes) {
    char row[64];
    keep_log(NULL, row,
             snprintf(row, sizeof row, "%s %zu %zu;", tn_type_name(type), instances, bytes));
    return false;
}

static void histogram_has_live_objects_by_size(void **state) {
    start("");
    add_cells(50);
    tn_handle_set(t, list, NULL);
    add_cells(3);
    tn_handle_new(t, tn_alloc_array(t, tn_define_array(t, "bytes", TN_INT8), 4000));
    tn_define_array(t, "unused", TN_INT8);
    assert_true(tn_heap_histogram(t, log_first_row, NULL));
    assert_true(tn_heap_histogram(t, NULL, NULL));
    assert_string_equal(log_text, "bytes 1 4016;"
                                  " num     #instances         #bytes  class name\n"
                                  "----------------------------------------------\n"
                                  "   1:             1           4016  bytes\n"
                                  "   2:             3           3072  cell\n"
                                  "Total             4           7088\n");
    tn_heap_destroy(heap);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(dump_never_overwrites),
        scratch_test(a_failed_write_is_reported_and_leaves_no_file),
        scratch_test(out_of_memory_dumps_once),
        scratch_test(a_failed_dump_leaves_the_allocation_error),
        cmocka_unit_test(histogram_has_live_objects_by_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
