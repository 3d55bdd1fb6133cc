/* Turning a configuration's three sources of flags into lists of words. */
#include <stdlib.h>
#include <string.h>

#include "flags/steps.h"
#include "os/host.h"

/* Besides white space, what comes with text from a script, an editor or a web page: a continued
 * line, a byte order mark, a no-break space. */
static size_t separator_length(const char *text) {
    static const char *const separators[] = {"\\\n", "\\\r\n", "\xef\xbb\xbf", "\xc2\xa0"};
    for (size_t i = 0; i < TN_COUNT_OF(separators); i++)
        if (!strncmp(text, separators[i], strlen(separators[i]))) return strlen(separators[i]);
    return *text && strchr(" \t\n\v\f\r", *text);
}

/* Room for `count` words and a NULL, followed by their text. */
static char **allocate_words(size_t count, size_t text_bytes, char **text, tn_error *error) {
    char **words = calloc(1, (count + 1) * sizeof *words + text_bytes);
    if (words)
        *text = (char *)(words + count + 1);
    else
        tn_fail(error, TN_ERROR_SYSTEM, "no memory to read the flags");
    return words;
}

/* Copies a word without its quotes, and moves both cursors past it. False if one is left open. */
static bool copy_word(const char **from, char **to) {
    char quote = 0;
    for (; **from && (quote || !separator_length(*from)); ++*from) {
        char c = **from;
        if (c == quote)
            quote = 0;
        else if (!quote && (c == '"' || c == '\''))
            quote = c;
        else
            *(*to)++ = c;
    }
    *(*to)++ = '\0';
    return !quote;
}

char **tn_options_split(const char *options, tn_error *error) {
    if (!options) options = "";
    size_t length = strlen(options);
    char *text = NULL;
    char **words = allocate_words(length / 2 + 1, length + 1, &text, error);
    for (char **word = words; words && *options;) {
        const char *start = options;
        options += separator_length(options);
        if (options != start) continue;
        *word++ = text;
        if (copy_word(&options, &text)) continue;
        TN_REFUSE(error, "a quote is not closed in the flags: %s", start);
        free(words);
        return NULL;
    }
    return words;
}

static char **copy_arguments(const char *const *arguments, size_t count, tn_error *error) {
    size_t text_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (!arguments || !arguments[i]) {
            TN_REFUSE(error, "argument %zu of the configuration's %zu is NULL", i, count);
            return NULL;
        }
        text_bytes += strlen(arguments[i]) + 1;
    }
    char *text = NULL;
    char **words = allocate_words(count, text_bytes, &text, error);
    for (size_t i = 0; words && i < count; i++) {
        words[i] = text;
        text = stpcpy(text, arguments[i]) + 1;
    }
    return words;
}

bool tn_flags_gather_words(struct tn_flags *flags, const tn_config *config, tn_error *error) {
    const char *environment =
        config->ignore_environment ? NULL : tn_host_variable("TENURE_OPTIONS");
    flags->words[TN_FROM_OPTIONS] = tn_options_split(config->options, error);
    if (!flags->words[TN_FROM_OPTIONS]) return false;
    flags->words[TN_FROM_ARGUMENTS] =
        copy_arguments(config->arguments, config->argument_count, error);
    if (!flags->words[TN_FROM_ARGUMENTS]) return false;
    flags->words[TN_FROM_ENVIRONMENT] = tn_options_split(environment, error);
    return flags->words[TN_FROM_ENVIRONMENT] || tn_flags_blame_environment(error);
}

bool tn_flags_blame_environment(tn_error *error) {
    if (!error) return false;
    tn_error cause = *error;
    return tn_fail(error, cause.status, "in TENURE_OPTIONS: %s", cause.message);
}
