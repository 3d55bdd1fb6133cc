#include "read/fields.h"

#include <math.h>
#include <time.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_blank(char c) { return c <= ' ' || c > '~'; } /* or part of a no-break space */

enum { MAX_DIGITS = 19 }; /* fewer than this always fit in 63 bits */

static const char *add_digits(const char *at, const char *end, uint64_t *digits) {
    for (unsigned digit; at < end && (digit = (unsigned)(*at - '0')) <= 9; at++)
        *digits = *digits * 10 + digit;
    return at;
}

/* Negative if there is no number, and huge if it has more digits than any JVM prints. */
static inline double take_decimal(struct span *text, int max_decimals) {
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    const char *start = text->at, *end = text->end;
    while (start < end && !is_digit(*start)) start++;
    uint64_t digits = 0;
    const char *mark = text->at = add_digits(start, end, &digits);
    if (mark == start) return -1;
    ptrdiff_t decimals = 0;
    if (mark + 1 < end && (*mark == '.' || *mark == ',') && is_digit(mark[1])) {
        text->at = add_digits(mark + 1, mark + 1 + least(end - mark - 1, max_decimals), &digits);
        decimals = text->at - mark - 1;
        while (text->at < end && is_digit(*text->at)) text->at++;
    }
    if (mark - start + decimals >= MAX_DIGITS) return HUGE_VAL;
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

/* 2021-11-06T14:24:22.132+0800 */
static void read_date(const char *at, struct stamp *stamp) {
    struct tm parts = {.tm_year = digits_at(at, 4) - 1900,
                       .tm_mon = digits_at(at + 5, 2) - 1,
                       .tm_mday = digits_at(at + 8, 2),
                       .tm_hour = digits_at(at + 11, 2),
                       .tm_min = digits_at(at + 14, 2),
                       .tm_sec = digits_at(at + 17, 2)};
    const char *zone = at + 23;
    if (*zone == '+' || *zone == '-') {
        int minutes = digits_at(zone + 1, 2) * 60 + digits_at(zone + 3 + (zone[3] == ':'), 2);
        stamp->zone_minutes = *zone == '-' ? -minutes : minutes;
    }
    int64_t seconds = timegm(&parts) - stamp->zone_minutes * 60;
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

int64_t gc_id_before(const struct token *token) {
    struct span text = token->gc_id;
    return text.at ? take_number(&text, 1) : ABSENT;
}
