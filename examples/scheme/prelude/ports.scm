;;; Ports.

(define (%port-parameter index)
  (%parameter (lambda () (%current-port index)) (lambda (port) (%current-port index port)) values))
(define current-input-port (%port-parameter 0))
(define current-output-port (%port-parameter 1))
(define current-error-port (%port-parameter 2))

(define textual-port? port?)
(define close-input-port close-port)
(define close-output-port close-port)
(define (input-port-open? port) (and (%open? port) (input-port? port)))
(define (output-port-open? port) (and (%open? port) (output-port? port)))
(define (eof-object? x) (eq? x (eof-object)))

(define (call-with-port port f) (let ((result (f port))) (close-port port) result))
(define (call-with-input-file name f) (call-with-port (open-input-file name) f))
(define (call-with-output-file name f) (call-with-port (open-output-file name) f))
(define (call-with-output-string f)
  (let ((port (open-output-string))) (f port) (get-output-string port)))

(define (%redirect parameter thunk) (lambda (port) (parameterize ((parameter port)) (thunk))))
(define (with-input-from-file name thunk)
  (call-with-input-file name (%redirect current-input-port thunk)))
(define (with-output-to-file name thunk)
  (call-with-output-file name (%redirect current-output-port thunk)))
(define (with-output-to-string thunk)
  (call-with-output-string (%redirect current-output-port thunk)))

(define (%input rest) (%optional rest (%current-port 0)))
(define (%output rest) (%optional rest (%current-port 1)))

(define (newline . rest) (write-char #\newline (%output rest)))

(define (write-string s . rest)
  (%write-string (if (> (length rest) 1) (apply substring s (cdr rest)) s) (%output rest)))

(define (read-line . rest)
  (let ((port (%input rest)))
    (let loop ((chars '()))
      (let ((c (read-char port)))
        (when (and (eqv? c #\return) (eqv? (peek-char port) #\newline)) (read-char port))
        (cond ((and (eof-object? c) (null? chars)) c)
              ((or (eof-object? c) (memq c '(#\newline #\return))) (list->string (reverse chars)))
              (else (loop (cons c chars))))))))

(define (read-string n . rest)
  (let ((port (%input rest)))
    (do ((i 0 (+ i 1)) (chars '() (cons (read-char port) chars)))
        ((or (= i n) (eof-object? (peek-char port)))
         (if (and (= i 0) (> n 0)) (eof-object) (list->string (reverse chars)))))))
