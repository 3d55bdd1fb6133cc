;;; Tail calls take no space.

;; The stack would overflow if any of these positions kept its frame of 70 variables.
(define (spin n)
  (let ((a n) (b n) (c n) (d n) (e n) (f n) (g n) (h n) (i n) (j n) (k n) (l n) (m n) (o n))
    (let* ((a a) (b b) (c c) (d d) (e e) (f f) (g g) (h h) (i i) (j j) (k k) (l l) (m m) (o o)
           (a a) (b b) (c c) (d d) (e e) (f f) (g g) (h h) (i i) (j j) (k k) (l l) (m m) (o o)
           (a a) (b b) (c c) (d d) (e e) (f f) (g g) (h h) (i i) (j j) (k k) (l l) (m m) (o o)
           (a a) (b b) (c c) (d d) (e e) (f f) (g g) (h h) (i i) (j j) (k k) (l l) (m m) (o o))
      (cond ((= n 0) 'done)
            (else (case 1 ((1) (when #t (unless #f (and #t (or #f (do () (#t (other (- n 1)))))))))))))))
(define (other n) (cond (n => spin)))
(write (spin 1000000))
(newline)
