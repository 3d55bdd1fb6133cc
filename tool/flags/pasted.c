#include "flags/pasted.h"

#include <string.h>
#include <tenure.h>

static bool is_one_of(const char *word, const char *const *choices) {
    while (*choices && strcmp(word, *choices) != 0) choices++;
    return *choices != NULL;
}

static bool is_java_command(struct word_list line) {
    static const char *const launchers[] = {"java", "java.exe", NULL};
    if (!line.count || line.words[0][0] == '-') return false;
    const char *name = line.words[0] + strlen(line.words[0]);
    while (name > line.words[0] && !strchr("/\\", name[-1])) name--;
    return is_one_of(name, launchers);
}

static bool is_log_header(struct word_list line) {
    return line.count >= 2 && !strcmp(line.words[0], "CommandLine") &&
           !strcmp(line.words[1], "flags:");
}

bool is_pasted_line(struct word_list line) { return is_java_command(line) || is_log_header(line); }

/* The index of the main class, -jar or -m. What follows is the program's, whatever it looks like.
 */
static size_t end_of_java_options(struct word_list line) {
    static const char *const last[] = {"-jar", "-m", "--module", NULL};
    static const char *const with_operand[] = {"-cp",
                                               "-classpath",
                                               "--class-path",
                                               "-p",
                                               "--module-path",
                                               "--upgrade-module-path",
                                               "--add-modules",
                                               "--limit-modules",
                                               "--add-opens",
                                               "--add-exports",
                                               "--add-reads",
                                               "--patch-module",
                                               "--enable-native-access",
                                               "--source",
                                               NULL};
    for (size_t i = 1; i < line.count; i++) {
        /* An argument file or an unexpanded variable stands for more options. */
        if (!strchr("-@$", line.words[i][0]) || is_one_of(line.words[i], last)) return i;
        if (is_one_of(line.words[i], with_operand)) i++;
    }
    return line.count;
}

void sort_pasted_line(struct word_list line, struct word_list *known, struct word_list *ignored) {
    bool header = is_log_header(line);
    size_t end = header ? line.count : end_of_java_options(line);
    size_t first = known->count;
    for (size_t i = header ? 2 : 1; i < line.count; i++) {
        const char *word = line.words[i];
        bool is_flag = i < end && tn_option_classify(word) != TN_OPTION_UNKNOWN;
        struct word_list *list = is_flag ? known : ignored;
        size_t place = list->count++;
        /* A header is sorted by name, which puts this after the flags that it unlocks. */
        if (header && !strcmp(word, "-XX:+UnlockExperimentalVMOptions"))
            for (; place > first; place--) list->words[place] = list->words[place - 1];
        list->words[place] = word;
    }
}
