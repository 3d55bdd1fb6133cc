#include "scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[64];

int enter_scratch_folder(void **state) {
    snprintf(folder, sizeof folder, "/tmp/tenure-report-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk) {
    return remove(path);
}

int leave_scratch_folder(void **state) {
    return chdir("/") || nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

const char *read_file(const char *path) {
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    if (!file) {
        fail_msg("cannot read %s", path);
        return "";
    }
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

const char *list_files(void) {
    static char names[1024];
    glob_t found = {0};
    glob("*", 0, NULL, &found);
    names[0] = '\0';
    for (size_t i = 0; i < found.gl_pathc; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s ", found.gl_pathv[i]);
    globfree(&found);
    return names;
}

void write_file(const char *path, const char *text) {
    int file = creat(path, 0644);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
}

size_t count_in(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

void run_in_child(void body(void)) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1); /* or a failure would run the remaining tests twice */
        if (!freopen("out", "w", stdout) || !freopen("err", "w", stderr)) _exit(1);
        body();
        fflush(NULL);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (status != 0) fail_msg("the child's status is %#x: %s", status, read_file("err"));
}
