;;; Every kind of expression, with the cases that a compiler is likely to get wrong.
(import (scheme base) (scheme write) (scheme cxr) (scheme lazy) (scheme case-lambda))

(define (show . items) (write items) (newline))

;;; Binding
(show (let ((x 1) (y 2)) (let ((x y) (y x)) (list x y)))
      (let* ((x 1) (x (+ x 1)) (y (* x 10))) (list x y))
      (letrec ((even? (lambda (n) (or (= n 0) (odd? (- n 1)))))
               (odd? (lambda (n) (and (> n 0) (even? (- n 1))))))
        (list (even? 100) (odd? 100)))
      (letrec* ((a 1) (b (+ a 1))) b))
(show ((lambda all all) 1 2) ((lambda (a b . rest) (list a b rest)) 1 2) ((lambda (a . rest) rest) 1 2 3))
(show (let ((a 1))
        (let-values (((a b) (values 10 20)) ((c . d) (values a 2 3)) (e (values))) (list a b c d e)))
      (let*-values (((a b) (values 1 2)) ((c) (values (+ a b)))) c))
(define-values (first second . others) (values 1 2 3 4))
(show first second others (let () (define-values (q r) (floor/ -7 2)) (list q r)))

;;; Internal definitions that capture later ones, directly and through an earlier call
(define (forward)
  (define (make) (lambda () (later)))
  (define early (make))
  (define (later) 'reached)
  (begin (define (a n) (if (= n 0) 'a (b (- n 1)))) (define (b n) (if (= n 0) 'b (a (- n 1)))))
  (define (replaced) (after))
  (define (after) 'after)
  (let ((before (replaced)))
    (set! replaced (lambda () 'replaced))
    (list (early) (a 7) before (replaced))))
(show (forward))

;;; Closures share an assigned variable; each turn of a loop has new variables
(define (make-counter)
  (let ((n 0)) (cons (lambda () (set! n (+ n 1)) n) (lambda () n))))
(show (let ((c (make-counter))) ((car c)) ((car c)) ((cdr c))))
(show (map (lambda (f) (f))
           (do ((i 0 (+ i 1)) (fs '() (cons (lambda () i) fs))) ((= i 3) fs)))
      (map (lambda (f) (f))
           (let loop ((i 0) (fs '()))
             (if (= i 3) fs (loop (+ i 1) (cons (lambda () (set! i (* i 10)) i) fs))))))

;;; Named let: as a loop, nested, in operand position, recursive, and escaping as a value
(show (+ 1 (let swap ((a 1) (b 2) (n 3)) (if (= n 0) (- a b) (swap b a (- n 1)))) 100)
      (let outer ((i 0) (acc '()))
        (if (= i 3)
            (reverse acc)
            (let inner ((j 0) (acc acc))
              (if (> j i) (outer (+ i 1) acc) (inner (+ j 1) (cons (cons i j) acc))))))
      (let count ((n 5)) (if (= n 0) '() (cons n (count (- n 1)))))
      (let self ((n 0)) (if (= n 0) (apply self '(1)) 'again))
      (let ((loop 7)) (let loop ((x loop)) x))
      (if (let search ((x '(1 2))) (and (pair? x) (or (= (car x) 2) (search (cdr x))))) 'found 'no)
      (do ((v (make-vector 3)) (i 0 (+ i 1))) ((= i 3) v) (vector-set! v i (* i i))))

;;; Conditionals
(define (classify x)
  (case x ((1 2 3) 'small) ((a b) => list) ((#\x 2.5) 'odd) (() 'never) (else => vector)))
(show (map classify '(2 b #\x 2.5 9)))
(show (cond ((assv 2 '((1 . a) (2 . b))) => cdr) (else 'no)) (cond (#f 1) ((+ 1 1)) (else 3))
      (and) (or) (and 1 2) (or #f 3) (and 1 #f 3) (when 1 2 3) (unless #f 4))
(define (truth-table f) (map f '(#f #f #t #t) '(#f #t #f #t)))
(show (truth-table (lambda (a b) (if (and (or a b) (not (and a b))) 1 0)))
      (truth-table (lambda (a b) (not (or (not a) (if b #f #t)))))
      (truth-table (lambda (a b) (if (if a b #t) 1 0))))

;;; Quasiquote
(define n 5)
(show `(1 ,n ,@(list 2 3) 4 . ,n) `#(a ,n ,@'(b c)) `(,@'() . end) `,n `(1 ,@n)
      (equal? `(a `(b ,(c ,n) ,@d)) '(a (quasiquote (b (unquote (c 5)) (unquote-splicing d))))))

;;; Derived forms are hygienic, and standard names can be rebound
(show (let ((if list) (x 1) (key 2) (loop 3) (cons 4))
        (list (if 1 2 3) (or #f x) (case 0 ((0) key)) (do ((i 0 (+ i 1))) ((= i 1) loop)) `(,cons)))
      (let ((car cdr) (when +) (null? pair?)) (list (car '(1 2)) (when 1 2) (null? '(1)))))

;;; Records
(define-record-type point (make-point y x) point? (x point-x set-point-x!) (y point-y) (tag tag set-tag!))
(define (local-record)
  (define-record-type point (make-point) local? (v v))
  (make-point))
(let ((p (make-point 1 2)))
  (set-point-x! p 20)
  (set-tag! p 'tagged)
  (show (point-x p) (point-y p) (tag p) (point? p) (point? (local-record)) (point? (vector 1)) (vector? p)))

;;; The rest
(define area (case-lambda ((r) (* r r)) ((w h) (* w h)) (more (length more))))
(show (area 3) (area 2 5) (area) (area 1 2 3))
(define width (make-parameter 1 (lambda (x) (* x 2))))
(show (parameterize ((width 5)) (width)) (width))
(define forced 0)
(define once (delay (begin (set! forced (+ forced 1)) forced)))
(define (countdown n) (if (= n 0) (delay 'done) (delay-force (countdown (- n 1)))))
(show (+ (force once) (force once)) (force (countdown 50)) (force (make-promise 3)))
