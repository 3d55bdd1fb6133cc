;;; Where this Scheme has its own answer.

(define (show . items) (write items) (newline))
(define (message-of thunk) (guard (e ((error-object? e) (error-object-message e))) (thunk)))

;;; A program may redefine standard names, even below their use, without disturbing the prelude
(define (early) (list (cadr 1) (delay 2) (vector-length 3)))
(define (cadr x) 'my-cadr)
(define (delay x) 'my-delay)
(define (vector-length x) 'my-length)
(define (reverse x) 'my-reverse)
(show (early) (fold-right cons '() '(1 2)) (message-of (lambda () %handlers)))

;;; Numbers
(define largest 1152921504606846975)
(show (/ 1 2) (/ 6 3) 3/4 (expt 2 -2) (- (- largest) 1) (< largest 1152921504606846976.))
(for-each (lambda (thunk) (show (message-of thunk)))
          (list (lambda () (+ largest 1))
                (lambda () (- -2 largest))
                (lambda () (* 4294967296 4294967296))
                (lambda () (quotient (- -1 largest) -1))
                (lambda () (exact 1e30))
                (lambda () (string->number "99999999999999999999"))
                (lambda () (exact .5))))

;;; Continuations only escape
(define returned (call/cc (lambda (k) k)))
(show (message-of (lambda () (returned 1))))

;;; The printer
(define ring (list 1 2))
(set-cdr! (cdr ring) ring)
(define-record-type thing (make-thing) thing?)
(show (list? ring) '|two words| (string->symbol "12") #u8(1 2) car show (make-thing) (eof-object) "\a")
(write-shared (let ((x (list 'x))) (vector ring x x)))
(newline)
(show ring)
