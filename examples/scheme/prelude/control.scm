;;; Multiple values, escapes, exceptions, parameters and promises.

(define-record-type %multiple (%make-multiple items) %multiple? (items %multiple-items))

(define (values . items)
  (if (and (pair? items) (null? (cdr items))) (car items) (%make-multiple items)))

(define (call-with-values producer consumer)
  (let ((x (producer)))
    (if (%instance? x %multiple) (%apply consumer (%field x 1)) (consumer x))))

(define (%case-lambda . clauses)
  (define (fits? formals arguments)
    (cond ((pair? formals) (and (pair? arguments) (fits? (cdr formals) (cdr arguments))))
          (else (or (symbol? formals) (null? arguments)))))
  (lambda arguments
    (let ((clause (find (lambda (clause) (fits? (car clause) arguments)) clauses)))
      (if clause
          (%apply (cdr clause) arguments)
          (error "no clause takes the arguments" arguments)))))

;;; A continuation is a frame of %catch on the VM stack, so it works only until that returns.

(define %winders '())  ; the `after` thunks of dynamic-wind, each with its handlers
(define %handlers '())
(define %running #f)   ; the generator whose stack this is, if any

(define (%catch token receiver)
  (let ((result (receiver (%frame)))) result)) ; not a tail call: the frame must stay

(define (%unwind winders)
  (unless (eq? %winders winders)
    (let ((winder (car %winders)))
      (set! %winders (cdr %winders))
      (set! %handlers (cdr winder))
      ((car winder))
      (%unwind winders))))

(define (call-with-current-continuation receiver)
  (let ((token (cons %winders %handlers)) (generator %running))
    (%catch token
            (lambda (frame)
              (define (continuation . results)
                (unless (eq? generator %running)
                  (%leave-generators generator (lambda () (apply continuation results))))
                (unless (%frame-live? frame token)
                  (error "a continuation can only escape: its call/cc has returned"))
                (%unwind (car token))
                (set! %handlers (cdr token))
                (%escape frame (apply values results)))
              (receiver continuation)))))
(define call/cc call-with-current-continuation)

(define (dynamic-wind before thunk after)
  (before)
  (set! %winders (cons (cons after %handlers) %winders))
  (let ((result (thunk)))
    (%unwind (cdr %winders))
    result))

;;; Exceptions. Errors in C code arrive as calls of `error`.

(define-record-type error-object (%make-error message irritants) error-object?
  (message error-object-message)
  (irritants error-object-irritants))

(define (%with-handlers handlers thunk)
  (let ((saved %handlers))
    (set! %handlers handlers)
    (let ((result (thunk)))
      (set! %handlers saved)
      result)))

(define (with-exception-handler handler thunk) (%with-handlers (cons handler %handlers) thunk))

(define (raise-continuable x)
  (let ((handlers %handlers))
    (%with-handlers (cdr handlers) (lambda () ((car handlers) x)))))

(define (raise x)
  (let ((handler (car %handlers)))
    (set! %handlers (cdr %handlers))
    (handler x)
    (error "a handler returned from the exception" x)))

(define (error message . irritants) (raise (%make-error message irritants)))

(define (%error-starts? x prefix)
  (let ((message (and (error-object? x) (error-object-message x))) (n (string-length prefix)))
    (and (string? message)
         (>= (string-length message) n)
         (string=? (substring message 0 n) prefix))))
(define (read-error? x) (%error-starts? x "read: "))
(define (file-error? x) (%error-starts? x "cannot "))

(define (%guard body handler)
  ((call/cc
    (lambda (leave)
      (let ((result (with-exception-handler
                     (lambda (x) (leave (lambda () (%restore-reserves!) (handler x))))
                     body)))
        (lambda () result))))))

;;; A parameter, given the secret %parameterize, reveals its converter and its setter.

(define (%parameter get set convert)
  (lambda secret
    (cond ((null? secret) (get))
          ((eq? (car secret) %parameterize) (cons convert set))
          (else (error "a parameter takes no arguments")))))

(define (make-parameter initial . converter)
  (let* ((convert (%optional converter values)) (x (convert initial)))
    (%parameter (lambda () x) (lambda (new) (set! x new)) convert)))

(define (%parameterize parameters settings body)
  (let* ((secrets (%map (lambda (p) (p %parameterize)) parameters))
         (old (%map (lambda (p) (p)) parameters))
         (new (%map2 (lambda (secret x) ((car secret) x)) secrets settings)))
    (define (install xs) (lambda () (%map2 (lambda (secret x) ((cdr secret) x)) secrets xs)))
    (dynamic-wind (install new) body (install old))))

;;; The state of a promise is (#t . value) or (#f . thunk). A chain of promises shares one.

(define-record-type promise (%promise state) promise? (state %promise-state %set-promise-state!))

(define (make-promise x) (if (promise? x) x (%promise (cons #t x))))

(define (force p)
  (cond ((not (promise? p)) p)
        ((car (%promise-state p)) (cdr (%promise-state p)))
        (else (let* ((next ((cdr (%promise-state p)))) (state (%promise-state p)))
                (unless (car state)
                  (set-car! state (car (%promise-state next)))
                  (set-cdr! state (cdr (%promise-state next)))
                  (%set-promise-state! next state))
                (force p)))))
