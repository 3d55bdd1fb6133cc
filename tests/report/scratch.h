/* An empty working folder for each test, and ways to see what was written there. */
#ifndef TESTS_REPORT_SCRATCH_H
#define TESTS_REPORT_SCRATCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

#define scratch_test(test) \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

#define assert_has(text, part) \
    (strstr(text, part) ? (void)0 : (print_error("no '%s' in:\n%s\n", part, text), fail()))

/* These results last until the next call. */
const char *read_file(const char *path);
const char *list_files(void); /* sorted, each followed by a space */

void write_file(const char *path, const char *text);
size_t count_in(const char *text, const char *part);

/* Runs `body` in a child process, with its output in the files "out" and "err". It must not die. */
void run_in_child(void body(void));

#endif
