;;; Small programs in the manner of the classic benchmarks, under a driver that reads its
;;; parameters from standard input and hides them from the compiler.
(import (scheme base) (scheme read) (scheme write) (scheme time) (scheme cxr))

(define (opaque count x)
  (call-with-values (lambda () (values (vector values (lambda (y) y)) (if (< count 100) 0 1)))
                    (lambda (procedures i) ((vector-ref procedures i) x))))

(define (measure name procedure)
  (let* ((count (read)) (size (read)) (start (current-jiffy)) (second (current-second)))
    (let again ((i 0) (result #f))
      (if (< i count)
          (again (+ i 1) (procedure (opaque count size)))
          (let ((seconds (inexact (/ (- (current-jiffy) start) (jiffies-per-second)))))
            (unless (and (>= seconds 0) (inexact? second)) (error "bad clock" seconds second))
            (display (string-append name ":" (number->string size) " "))
            (write result)
            (newline)
            (flush-output-port (current-output-port)))))))

;;; Trees, filled in from the top while an older one stays alive
(define-record-type node (make-node left right) node? (left left set-left!) (right right set-right!))

(define (trees depth)
  (define (grow! n depth)
    (when (> depth 0)
      (set-left! n (grow! (make-node #f #f) (- depth 1)))
      (set-right! n (grow! (make-node #f #f) (- depth 1))))
    n)
  (define (size n) (if n (+ 1 (size (left n)) (size (right n))) 0))
  (let ((old (grow! (make-node #f #f) depth)) (numbers (make-vector depth 0.)))
    (do ((d 0 (+ d 1))) ((= d depth) (list (size old) (apply + (vector->list numbers))))
      (vector-set! numbers d (/ 1. (size (grow! (make-node #f #f) d)))))))

;;; Permutations
(define (permutations n)
  (define (insertions x items)
    (cons (cons x items)
          (if (null? items) '() (map (lambda (rest) (cons (car items) rest)) (insertions x (cdr items))))))
  (define (flatten lists) (if (null? lists) '() (append (car lists) (flatten (cdr lists)))))
  (let loop ((i 0) (all '(())))
    (if (= i n)
        (list (length all) (list-ref all (quotient (length all) 3)))
        (loop (+ i 1) (flatten (map (lambda (p) (insertions i p)) all))))))

;;; Term rewriting: Peano multiplication
(define rules
  '(((add zero y) y) ((add (s x) y) (s (add x y))) ((mul zero y) zero) ((mul (s x) y) (add y (mul x y)))))

(define (match pattern term bindings)
  (cond ((not bindings) #f)
        ((memq pattern '(x y)) (cons (cons pattern term) bindings))
        ((pair? pattern)
         (and (pair? term) (match (cdr pattern) (cdr term) (match (car pattern) (car term) bindings))))
        (else (and (eq? pattern term) bindings))))

(define (rewrite term bindings)
  (cond ((assq term bindings) => cdr)
        ((not (pair? term)) term)
        (else (let ((term (cons (car term) (map (lambda (t) (rewrite t bindings)) (cdr term)))))
                (let try ((rules rules))
                  (cond ((null? rules) term)
                        ((match (caar rules) term '()) => (lambda (b) (rewrite (cadar rules) b)))
                        (else (try (cdr rules)))))))))

(define (peano n)
  (let ((numeral (do ((i 0 (+ i 1)) (t 'zero `(s ,t))) ((= i n) t))))
    (do ((t (rewrite `(mul ,numeral ,numeral) '()) (cadr t)) (i 0 (+ i 1))) ((eq? t 'zero) i))))

;;; Queens, in continuation-passing style
(define (queens n)
  (define (safe? column placed)
    (let check ((p placed) (distance 1))
      (or (null? p)
          (and (not (= (car p) column)) (not (= (abs (- (car p) column)) distance))
               (check (cdr p) (+ distance 1))))))
  (let search ((row 0) (column 0) (placed '()) (found 0) (k values))
    (cond ((= row n) (k (+ found 1)))
          ((= column n) (k found))
          ((safe? column placed)
           (search (+ row 1) 0 (cons column placed) found
                   (lambda (found) (search row (+ column 1) placed found k))))
          (else (search row (+ column 1) placed found k)))))

;;; Chart parsing: the number of ways to bracket n tokens, modulo a prime
(define (parses n)
  (let ((chart (make-vector (+ n 1) 1)))
    (do ((width 2 (+ width 1))) ((> width n) (vector-ref chart n))
      (do ((cut 1 (+ cut 1))
           (sum 0 (modulo (+ sum (* (vector-ref chart cut) (vector-ref chart (- width cut)))) 1000003)))
          ((= cut width) (vector-set! chart width sum))))))

;;; Symbols made on the fly, as keys
(define (symbols n)
  (do ((i 0 (+ i 1))
       (counts '() (let* ((name (string->symbol (string-append "g" (number->string (modulo (* i i) 101)))))
                          (entry (assq name counts)))
                     (if entry (begin (set-cdr! entry (+ (cdr entry) 1)) counts) (cons (cons name 1) counts)))))
      ((= i n) (list (length counts) (assq 'g1 counts)))))

(for-each measure
          '("trees" "permutations" "peano" "queens" "parses" "symbols")
          (list trees permutations peano queens parses symbols))
