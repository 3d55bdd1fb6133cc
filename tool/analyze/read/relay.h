/* Hands tokens to a second thread, which turns them into events while the first lexes on. The two
 * jobs take about as long, so a large log is read in little over half the time.
 *
 * Invariant [relay]: between relay_send() and the next relay_wait(), the receiver's state belongs
 * to the second thread. The relay's mutex orders everything that passes between the two. */
#ifndef TENURE_ANALYZE_RELAY_H
#define TENURE_ANALYZE_RELAY_H

#include "read/lexer.h"

struct parcel {
    VECTOR(char) text; /* what the tokens point into */
    VECTOR(struct token) tokens;
};

typedef void token_receiver(void *context, const struct token *token);

/* NULL if there is no second CPU, or no thread can be had. */
struct relay *relay_create(token_receiver *receive, void *context);

/* An empty parcel, to fill and then send. Waits if all are on their way. */
struct parcel *relay_next_parcel(struct relay *relay);
void relay_send(struct relay *relay);

/* Until every token has been received. These two do nothing for NULL. */
void relay_wait(struct relay *relay);
void relay_destroy(struct relay *relay);

#endif
