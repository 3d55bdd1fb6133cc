;;; Lists and vectors.

(define (null? x) (eq? x '()))
(define (boolean? x) (or (eq? x #t) (eq? x #f)))

(define (caar x) (car (car x)))           (define (cadr x) (car (cdr x)))
(define (cdar x) (cdr (car x)))           (define (cddr x) (cdr (cdr x)))
(define (caaar x) (car (caar x)))         (define (caadr x) (car (cadr x)))
(define (cadar x) (car (cdar x)))         (define (caddr x) (car (cddr x)))
(define (cdaar x) (cdr (caar x)))         (define (cdadr x) (cdr (cadr x)))
(define (cddar x) (cdr (cdar x)))         (define (cdddr x) (cdr (cddr x)))
(define (caaaar x) (car (caaar x)))       (define (caaadr x) (car (caadr x)))
(define (caadar x) (car (cadar x)))       (define (caaddr x) (car (caddr x)))
(define (cadaar x) (car (cdaar x)))       (define (cadadr x) (car (cdadr x)))
(define (caddar x) (car (cddar x)))       (define (cadddr x) (car (cdddr x)))
(define (cdaaar x) (cdr (caaar x)))       (define (cdaadr x) (cdr (caadr x)))
(define (cdadar x) (cdr (cadar x)))       (define (cdaddr x) (cdr (caddr x)))
(define (cddaar x) (cdr (cdaar x)))       (define (cddadr x) (cdr (cdadr x)))
(define (cdddar x) (cdr (cddar x)))       (define (cddddr x) (cdr (cdddr x)))

(define (list-tail x k) (if (= k 0) x (list-tail (cdr x) (- k 1))))
(define (list-head x k) (if (= k 0) '() (cons (car x) (list-head (cdr x) (- k 1)))))
(define (list-ref x k) (car (list-tail x k)))
(define (list-set! x k value) (set-car! (list-tail x k) value))
(define (list-copy x) (if (pair? x) (cons (car x) (list-copy (cdr x))) x))
(define (last-pair x) (if (pair? (cdr x)) (last-pair (cdr x)) x))
(define (cons* x . rest) (%spread x rest))
(define (%spread x rest) (if (null? rest) x (cons x (%spread (car rest) (cdr rest)))))
(define (%optional rest default) (if (pair? rest) (car rest) default))

(define (make-list n . fill)
  (do ((n n (- n 1)) (x '() (cons (%optional fill #f) x))) ((<= n 0) x)))

(define (iota n . rest)
  (let ((start (%optional rest 0)) (step (if (pair? rest) (%optional (cdr rest) 1) 1)))
    (do ((i (- n 1) (- i 1)) (x '() (cons (+ start (* i step)) x))) ((< i 0) x))))

(define (apply f x . rest)
  (let ((arguments (if (null? rest) x (%spread x rest))))
    (if (list? arguments) (%apply f arguments) (%expected 'apply 'list arguments))))

;;; Searching

(define (%member x items same?)
  (cond ((null? items) #f) ((same? x (car items)) items) (else (%member x (cdr items) same?))))
(define (%assoc x items same?)
  (cond ((null? items) #f)
        ((same? x (caar items)) (car items))
        (else (%assoc x (cdr items) same?))))

(define (memv x items) (if (%flonum? x) (%member x items eqv?) (memq x items)))
(define (assv x items) (if (%flonum? x) (%assoc x items eqv?) (assq x items)))
(define (member x items . same?) (%member x items (%optional same? equal?)))
(define (assoc x items . same?) (%assoc x items (%optional same? equal?)))

(define (find wanted? x)
  (cond ((null? x) #f) ((wanted? (car x)) (car x)) (else (find wanted? (cdr x)))))
(define (any f x) (and (pair? x) (or (f (car x)) (any f (cdr x)))))
(define (every f x)
  (or (null? x) (if (null? (cdr x)) (f (car x)) (and (f (car x)) (every f (cdr x))))))

(define (filter keep? x)
  (cond ((null? x) x)
        ((keep? (car x)) (cons (car x) (filter keep? (cdr x))))
        (else (filter keep? (cdr x)))))
(define (remove drop? x) (filter (lambda (item) (not (drop? item))) x))

;;; Mapping

(define (%map f x) (if (null? x) x (cons (f (car x)) (%map f (cdr x)))))
(define (%map2 f x y)
  (if (or (null? x) (null? y)) '() (cons (f (car x) (car y)) (%map2 f (cdr x) (cdr y)))))

(define (map f x . rest)
  (cond ((null? rest) (%map f x))
        ((null? (cdr rest)) (%map2 f x (car rest)))
        (else (let loop ((lists (cons x rest)))
                (if (memq '() lists)
                    '()
                    (cons (apply f (%map car lists)) (loop (%map cdr lists))))))))

(define (for-each f x . rest)
  (if (null? rest)
      (do ((x x (cdr x))) ((null? x)) (f (car x)))
      (do ((lists (cons x rest) (%map cdr lists))) ((memq '() lists)) (apply f (%map car lists)))))

(define (fold f seed x) (if (null? x) seed (fold f (f (car x) seed) (cdr x))))
(define (fold-right f seed x) (fold f seed (reverse x)))
(define (reduce f empty x) (if (null? x) empty (fold f (car x) (cdr x))))
(define (append-map f . lists) (apply append (apply map f lists)))

(define (vector-map f . vectors) (list->vector (apply map f (%map vector->list vectors))))
(define (vector-for-each f . vectors) (apply for-each f (%map vector->list vectors)))

;; A stable merge sort, of a list or a vector.
(define (sort items less?)
  (define (merge x y)
    (cond ((null? x) y)
          ((null? y) x)
          ((less? (car y) (car x)) (cons (car y) (merge x (cdr y))))
          (else (cons (car x) (merge (cdr x) y)))))
  (define (sort-first n x)
    (if (< n 2)
        (list-head x n)
        (let ((half (quotient n 2)))
          (merge (sort-first half x) (sort-first (- n half) (list-tail x half))))))
  (if (vector? items)
      (list->vector (sort (vector->list items) less?))
      (sort-first (length items) items)))
