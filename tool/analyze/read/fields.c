#include "read/fields.h"

#include <math.h>

#include "read/shortcuts.h"

static bool is_blank(char c) { return c <= ' ' || c > '~'; } /* or part of a no-break space */

enum { MAX_DIGITS = 19 }; /* fewer than this always fit in 63 bits */

/* Negative if there is no number, and huge if it has more digits than any JVM prints. The grammar
 * never ends a span within a run of digits, so only the search for the first needs its end. */
static inline double take_decimal(struct span *text, int max_decimals) {
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    const char *at = text->at, *end = text->end;
    while (at < end && !is_digit(*at)) at++;
    if (at >= end) return text->at = end, -1;
    const char *start = at;
    uint64_t digits = 0;
    do digits = digits * 10 + (unsigned)(*at - '0');
    while (is_digit(*++at));
    ptrdiff_t whole_digits = at - start, decimals = 0;
    if ((*at == '.' || *at == ',') && is_digit(at[1])) {
        while (is_digit(*++at))
            if (decimals < max_decimals) digits = digits * 10 + (unsigned)(*at - '0'), decimals++;
    }
    text->at = at;
    if (whole_digits + decimals >= MAX_DIGITS) return HUGE_VAL;
    return (double)(int64_t)digits / powers[decimals];
}

static int64_t rounded(double value) {
    if (value < 0) return ABSENT;
    double half_up = value + 0.5;
    return half_up < (double)MAX_FIELD ? (int64_t)half_up : MAX_FIELD;
}

int64_t take_number(struct span *text, double scale) {
    return rounded(take_decimal(text, 9) * scale);
}

struct span last_number_in(struct span text) {
    const char *at = text.end;
    while (at > text.at && !is_digit(at[-1])) at--;
    while (at > text.at && (is_digit(at[-1]) || at[-1] == '.' || at[-1] == ',')) at--;
    return (struct span){at, text.end};
}

int64_t take_size_kb(struct span *text) {
    for (double number; (number = take_decimal(text, 9)) >= 0;) {
        while (text->at < text->end && is_blank(*text->at)) text->at++;
        switch (text->at < text->end ? *text->at | 0x20 : 0) {
        case 'b': return rounded(number / 1024);
        case 'k': return rounded(number);
        case 'm': return rounded(number * 0x1p10);
        case 'g': return rounded(number * 0x1p20);
        case 't': return rounded(number * 0x1p30);
        default: break;
        }
    }
    return ABSENT;
}

struct change take_change(struct span *text) {
    int64_t sizes[4];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) sizes[i] = take_size_kb(text);
    if (sizes[3] != ABSENT) return (struct change){sizes[0], sizes[2], sizes[3]};
    return (struct change){sizes[0], sizes[1], sizes[2]};
}

struct change take_occupancy(struct span *text) {
    int64_t used_kb = take_size_kb(text);
    return (struct change){used_kb, used_kb, take_size_kb(text)};
}

static int digits_at(const char *at, int count) {
    int value = 0;
    while (count--) value = value * 10 + (*at++ - '0');
    return value;
}

/* Since 1970. The year is counted from March, which puts its leap day last. */
static int64_t days_until(int year, int month, int day) {
    enum { DAYS_BEFORE_1970 = 719468 };
    year -= month <= 2;
    int day_in_year = (153 * (month + (month <= 2 ? 9 : -3)) + 2) / 5 + day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_in_year - DAYS_BEFORE_1970;
}

/* 2021-11-06T14:24:22.132+0800. timegm() would take a tenth of the time to read a log. */
static void read_date(const char *at, struct stamp *stamp) {
    int64_t days = days_until(digits_at(at, 4), digits_at(at + 5, 2), digits_at(at + 8, 2));
    int64_t local_minutes = (days * 24 + digits_at(at + 11, 2)) * 60 + digits_at(at + 14, 2);
    const char *zone = at + 23;
    if (*zone == '+' || *zone == '-') {
        int minutes = digits_at(zone + 1, 2) * 60 + digits_at(zone + 3 + (zone[3] == ':'), 2);
        stamp->zone_minutes = *zone == '-' ? -minutes : minutes;
    }
    int64_t seconds = (local_minutes - stamp->zone_minutes) * 60 + digits_at(at + 17, 2);
    if (seconds >= 0) stamp->date_us = seconds * 1000000 + digits_at(at + 20, 3) * 1000;
}

/* 12.345: or 12.345s] or 12345ms] or 12345000000ns] */
static int64_t read_uptime_us(struct span text) {
    double number = take_decimal(&text, 3);
    char unit = (char)(text.at < text.end ? *text.at | 0x20 : 's');
    return rounded(number * (unit == 'n' ? 1e-3 : unit == 'm' ? 1e3 : 1e6));
}

struct stamp stamp_before(const struct token *token) {
    struct stamp stamp = blank_event.start;
    struct span epoch_ms = token->epoch_ms;
    if (token->uptime.at) stamp.uptime_us = read_uptime_us(token->uptime);
    if (token->date.at)
        read_date(token->date.at, &stamp);
    else if (epoch_ms.at)
        stamp.date_us = take_number(&epoch_ms, 1) * 1000;
    return stamp;
}
