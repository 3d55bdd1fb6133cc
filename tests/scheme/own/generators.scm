;;; Generators, whose stacks are roots only while they live.

(define (show . items) (write items) (newline))
(define (drain g) (let ((x (g))) (if (eof-object? x) '() (cons x (drain g)))))
(define (message thunk) (guard (e (#t (error-object-message e))) (thunk)))

;;; A parked stack keeps its objects, and follows them when they move
(define (leaves tree)
  (make-coroutine-generator
   (lambda (yield)
     (let walk ((x tree))
       (cond ((pair? x) (let ((rest (list (cdr x)))) (walk (car x)) (walk (car rest))))
             ((not (null? x)) (yield x)))))))
(define g (leaves (list (list 1 (list "two")) 3.5 (list (list 'four)))))
(show 'leaves (g) (begin (gc) (g)) (drain g) (eof-object? (g)))

;;; One generator calls another
(define (doubled g)
  (make-coroutine-generator
   (lambda (yield) (do ((x (g) (g))) ((eof-object? x)) (gc) (yield (list x x))))))
(show 'nested (drain (doubled (doubled (leaves '(1 2))))))

;;; What only a forgotten generator holds dies with it
(define weak (make-weak-hash-table))
(define (holder)
  (let ((g (make-coroutine-generator
            (lambda (yield)
              (let ((key (list 'key))) (hash-table-set! weak key #t) (yield 1) (yield key))))))
    (g)
    g))
(define kept (holder))
(holder)
(gc)
(show 'forgotten (hash-table-size weak) (kept))

;; More of them than there is room for
(do ((i 0 (+ i 1))) ((= i 1200)) ((make-coroutine-generator (lambda (yield) (yield i)))))

;;; Exceptions go to the latest caller's handlers; escapes unwind and end generators
(define asking (make-coroutine-generator (lambda (yield) (do () (#f) (yield (raise-continuable 0))))))
(define (answer x) (with-exception-handler (lambda (e) x) asking))
(show 'handlers (answer 1) (answer 2))

(define trail '())
(define (winding name thunk)
  (dynamic-wind (lambda () #f) thunk (lambda () (set! trail (cons name trail)))))
(define inner (make-coroutine-generator (lambda (yield) (winding 'inner (lambda () (car 1))))))
(define outer (make-coroutine-generator (lambda (yield) (winding 'outer inner))))
(show 'escape (message outer) trail (eof-object? (inner)) (eof-object? (outer)))

(show 'guard (drain (make-coroutine-generator
                     (lambda (yield) (yield (guard (e (#t e)) (yield 'in) (raise 'caught)))))))

(define (forever n) (+ 1 (forever n)))
(show 'overflow (message (make-coroutine-generator forever)))

;;; Misuse
(define selfish (make-coroutine-generator (lambda (yield) (selfish))))
(show (message selfish))
(show (message (lambda () (((make-coroutine-generator (lambda (yield) (yield yield)))) 1))))
(show (message (lambda () (((make-coroutine-generator (lambda (yield) (call/cc yield)))) 1))))

(dynamic-wind (lambda () #f)
              (make-coroutine-generator (lambda (yield) (exit)))
              (lambda () (show 'exit)))
