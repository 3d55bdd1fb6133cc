#include "flags/show.h"

#include <inttypes.h>
#include <json.h>

enum { NAME_WIDTH = 36, VALUE_WIDTH = 11 };

static const char *origin_of(const tn_flag *flag) {
    return flag->given ? "given" : flag->reason ? "derived" : "default";
}

void print_as_text(const char *text, FILE *out) {
    for (; *text; text++) fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, out);
}

/* Exactly, in a form that can be given back. */
static void print_number(const tn_flag *flag) {
    static const char *const units[] = {"", "K", "M", "G"};
    uint64_t number = flag->number;
    size_t unit = 0;
    for (; flag->type == TN_SIZE_FLAG && number && number % 1024 == 0 && unit < 3; unit++)
        number /= 1024;
    if (flag->number > INT64_MAX)
        printf("%*s", VALUE_WIDTH, "no limit");
    else
        printf("%*" PRIu64 "%s", VALUE_WIDTH - (unit > 0), number, units[unit]);
}

static void print_value(const tn_flag *flag) {
    switch (flag->type) {
    case TN_BOOL_FLAG: printf("%*s", VALUE_WIDTH, flag->number ? "true" : "false"); break;
    case TN_SIGNED_FLAG: printf("%*" PRId64, VALUE_WIDTH, flag->signed_number); break;
    case TN_REAL_FLAG: printf("%*g", VALUE_WIDTH, flag->real); break;
    case TN_TEXT_FLAG:
        if (flag->text)
            print_as_text(flag->text, stdout);
        else
            printf("%*s", VALUE_WIDTH, "none");
        break;
    default: print_number(flag);
    }
}

static void print_row(const tn_flag *flag) {
    printf("%-*s ", NAME_WIDTH, flag->name);
    print_value(flag);
    printf("  %s", origin_of(flag));
    if (flag->reason) printf("%s: %s", flag->given ? ", then changed" : "", flag->reason);
    puts(flag->has_effect ? "" : " (no effect)");
}

void show_table(const tn_flags *flags, struct word_list ignored, bool all) {
    tn_flag flag = {.size = sizeof flag};
    /* What a reader is looking for comes last, where a terminal leaves it in view. */
    for (int set = 0; set <= 1; set++) {
        for (size_t i = 0; tn_flags_at(flags, i, &flag); i++)
            if ((flag.given || flag.reason) == set && (all || flag.has_effect || flag.given))
                print_row(&flag);
        if (!set) putchar('\n');
    }
    puts("\nModes that these come to:");
    for (size_t i = 0; tn_flags_mode_at(flags, i, &flag); i++)
        if (flag.has_effect)
            printf("%-*s %*s  %s\n", NAME_WIDTH, flag.name, VALUE_WIDTH, flag.text, flag.reason);
    if (ignored.count) puts("\nIgnored, since they are not flags of a Tenure heap:");
    for (size_t i = 0; i < ignored.count; i++) {
        fputs("  ", stdout);
        print_as_text(ignored.words[i], stdout);
        putchar('\n');
    }
}

static json_object *value_as_json(const tn_flag *flag) {
    switch (flag->type) {
    case TN_BOOL_FLAG: return json_object_new_boolean(flag->number != 0);
    case TN_SIGNED_FLAG: return json_object_new_int64(flag->signed_number);
    case TN_REAL_FLAG: return json_object_new_double(flag->real);
    case TN_TEXT_FLAG: return json_object_new_string(flag->text ? flag->text : "");
    default: return json_object_new_uint64(flag->number);
    }
}

static json_object *add(json_object *object, const char *key, json_object *value) {
    json_object_object_add(object, key, value);
    return value;
}

void show_json(const tn_flags *flags, struct word_list ignored) {
    json_object *root = json_object_new_object();
    json_object *values = add(root, "flags", json_object_new_object());
    json_object *origins = add(root, "origins", json_object_new_object());
    json_object *reasons = add(root, "reasons", json_object_new_object());
    tn_flag flag = {.size = sizeof flag};
    for (size_t i = 0; tn_flags_at(flags, i, &flag); i++) {
        add(values, flag.name, value_as_json(&flag));
        add(origins, flag.name, json_object_new_string(origin_of(&flag)));
        if (flag.reason) add(reasons, flag.name, json_object_new_string(flag.reason));
    }
    json_object *modes = add(root, "modes", json_object_new_object());
    for (size_t i = 0; tn_flags_mode_at(flags, i, &flag); i++) {
        if (!flag.has_effect) continue;
        json_object *mode = add(modes, flag.name, json_object_new_object());
        add(mode, "value", value_as_json(&flag));
        add(mode, "reason", json_object_new_string(flag.reason));
    }
    json_object *warnings = add(root, "warnings", json_object_new_array());
    for (size_t i = 0; tn_flags_warning(flags, i); i++)
        json_object_array_add(warnings, json_object_new_string(tn_flags_warning(flags, i)));
    json_object *skipped = add(root, "ignored", json_object_new_array());
    for (size_t i = 0; i < ignored.count; i++)
        json_object_array_add(skipped, json_object_new_string(ignored.words[i]));
    puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(root);
}
