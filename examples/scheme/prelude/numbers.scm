;;; Numbers. There are no fractions, so only fixnums are exact.

(define complex? number?)
(define real? number?)
(define (rational? x) (and (number? x) (finite? x)))
(define (exact? x) (if (number? x) (exact-integer? x) (%expected 'exact? 'number x)))
(define (inexact? x) (not (exact? x)))
(define (nan? x) (not (= x x)))
(define (infinite? x) (= (abs x) +inf.0))
(define (finite? x) (< (abs x) +inf.0))
(define exact->inexact inexact)
(define inexact->exact exact)

(define (zero? x) (= x 0))
(define (positive? x) (> x 0))
(define (negative? x) (< x 0))
(define (even? n) (= (remainder n 2) 0))
(define (odd? n) (not (= (remainder n 2) 0)))
(define (abs x) (if (< x 0) (- x) x))
(define (square x) (* x x))
(define (1+ x) (+ x 1))
(define (1- x) (- x 1))
(define (bitwise-not n) (- -1 n))

(define (%extreme better?)
  (define (choose x y)
    (let ((best (if (better? x y) x y))) (if (or (%flonum? x) (%flonum? y)) (inexact best) best)))
  (lambda (x . rest) (fold choose x rest)))
(define max (%extreme >))
(define min (%extreme <))

(define truncate-quotient quotient)
(define truncate-remainder remainder)
(define floor-remainder modulo)
(define (floor-quotient m n) (quotient (- m (modulo m n)) n))
(define (floor/ m n) (values (floor-quotient m n) (modulo m n)))
(define (truncate/ m n) (values (quotient m n) (remainder m n)))

(define (%gcd m n) (if (= n 0) (abs m) (%gcd n (remainder m n))))
(define (gcd . numbers) (fold %gcd 0 numbers))
(define (lcm . numbers)
  (fold (lambda (m n) (if (= m 0) m (abs (* (quotient m (%gcd m n)) n)))) 1 numbers))

(define (log x . base) (if (null? base) (%log x) (/ (%log x) (%log (car base)))))

(define (expt x n)
  (cond ((not (and (exact? x) (exact? n) (>= n 0))) (%power x n))
        ((= n 0) 1)
        ((even? n) (square (expt x (quotient n 2))))
        (else (* x (expt x (- n 1))))))

(define (exact-integer-sqrt n)
  (do ((root (exact (floor (%sqrt n))) (- root 1))) ; the flonum may have been rounded up
      ((or (= root 0) (<= root (quotient n root))) (values root (- n (* root root))))))

(define (sqrt x)
  (if (and (exact? x) (>= x 0))
      (receive (root rest) (exact-integer-sqrt x) (if (= rest 0) root (%sqrt x)))
      (%sqrt x)))
