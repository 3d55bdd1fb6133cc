;;; The top level: loading files, and the prompt.

(define (eval form . environment) ((%compile form)))
(define (interaction-environment) 'program)
(define (command-line) (cdr %command-line))
(define (this-scheme-implementation-name) "tenure-scheme")
(define (jiffies-per-second) 1000000)
(define (current-second) (/ (%wall-clock) 1e6))
(define gc collect-garbage)

(define (emergency-exit . rest)
  (let ((status (%optional rest #t)))
    (%exit (cond ((exact-integer? status) status) (status 0) (else 1)))))
(define (exit . rest) (%unwind '()) (apply emergency-exit rest))

;; A file may use a name above its own definition of it, so the compiler must know beforehand not
;; to treat that name as the standard one.
(define (%note-definitions! form)
  (when (and (list? form) (> (length form) 1))
    (case (car form)
      ((begin) (for-each %note-definitions! (cdr form)))
      ((define set!) (do ((name (cadr form) (car name)))
                         ((not (pair? name)) (when (symbol? name) (%mark-redefined! name))))))))

(define (load name)
  (define (read-all port)
    (let ((form (read port))) (if (eof-object? form) '() (cons form (read-all port)))))
  (let ((forms (call-with-input-file name read-all)))
    (for-each %note-definitions! forms)
    (for-each eval forms)))

(define %console-input (current-input-port))
(define %console-output (current-output-port))
(define %console-error (current-error-port))

(define (%report x)
  (define port %console-error)
  (guard (closed-or-broken (else #f)) (flush-output-port %console-output))
  (display "error: " port)
  (cond ((error-object? x)
         (display (error-object-message x) port)
         (for-each (lambda (y) (display " " port) (write y port)) (error-object-irritants x)))
        (else (display "uncaught exception: " port) (write x port)))
  (newline port))

;; Returns #f if `thunk` fails. So does a failure to report that.
(define (%attempt thunk)
  (%guard (lambda () (thunk) #t)
          (lambda (x) (%guard (lambda () (%report x) #f) (lambda (y) #f)))))

(define (%show . results)
  (for-each (lambda (x) (unless (eq? x (begin)) (write x) (newline))) results))

(define (%prompt)
  (define finished? #f)
  (define (step)
    (when (%terminal?) (display "> ") (flush-output-port))
    (let ((form (if (%open? %console-input) (read %console-input) (eof-object))))
      (set! finished? (eof-object? form))
      (unless finished? (call-with-values (%compile form) %show))
      (flush-output-port)))
  (do () (finished? 0)
    (%restore-reserves!)
    (%attempt step)))

(define (%main)
  (cond ((null? (command-line)) (%prompt))
        ((member (car (command-line)) '("-h" "--help"))
         (display "usage: scheme [FILE...]\n")
         (display "Runs the files in order, or gives a prompt. Heap flags: TENURE_OPTIONS.\n")
         0)
        ((%attempt (lambda () (for-each load (command-line)))) 0)
        (else 1)))

;; Called from C on an empty stack, after an error that left no room for a handler.
(define (%restart)
  (set! %winders '())
  (set! %handlers '())
  (%current-port 0 %console-input)
  (%current-port 1 %console-output)
  (%current-port 2 %console-error)
  (if (null? (command-line)) (%prompt) 1))
