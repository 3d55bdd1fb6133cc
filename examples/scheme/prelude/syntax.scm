;;; Derived forms. (%rules name (pattern template) ...) rewrites a use of `name` by the first
;;; pattern that fits its operands. Only the prelude can define rules.
;;;
;;;   ?x       matches any form
;;;   p ...    matches the rest of a list, each item as p; "t ..." is then one t for each
;;;   #(?x)    matches a vector, with ?x the list of its items
;;;
;;; Anything else matches itself. Names in a template mean what they mean here. A template may
;;; quote only what it matched whole: see [still] in compiler.h.

(%rules define
  (((?name . ?formals) . ?body) (define ?name (lambda ?formals . ?body)))
  ((?name ?value) (%define ?name ?value))
  ((?name) (%define ?name (begin))))

(%rules import (?anything (begin)))
(%rules define-syntax (?anything (%refuse)))
(%rules let-syntax (?anything (%refuse)))
(%rules letrec-syntax (?anything (%refuse)))

;;; Binding

(%rules let
  ((((?name ?value) ...) . ?body) ((lambda (?name ...) . ?body) ?value ...))
  ((?loop ((?name ?value) ...) . ?body) (%named-let ?loop ((?name ...) . ?body) ?value ...)))

(%rules let*
  ((() . ?body) (let () . ?body))
  (((?first . ?rest) . ?body) (let (?first) (let* ?rest . ?body))))

(%rules letrec*
  ((((?name ?value) ...) . ?body) (let () (define ?name ?value) ... (let () . ?body))))
(%rules letrec (?operands (letrec* . ?operands)))

(%rules receive
  ((?formals ?value . ?body) (call-with-values (lambda () ?value) (lambda ?formals . ?body))))

(%rules let*-values
  ((() . ?body) (let () . ?body))
  ((((?formals ?value) . ?rest) . ?body) (receive ?formals ?value (let*-values ?rest . ?body))))

(%rules let-values ((?bindings . ?body) (%let-values ?bindings () ?body)))
(%rules %let-values
  ((() ?done ?body) (let*-values ?done . ?body))
  ((((?formals ?value) . ?rest) ?done ?body)
   (let ((results ?value)) (%let-values ?rest ((?formals results) . ?done) ?body))))

(%rules define-values
  ((?formals ?value) (%define-values ?formals (receive all ?value all))))
(%rules %define-values
  ((() ?list) (define %ignored ?list))
  (((?name . ?rest) ?list)
   (begin (define ?name ?list)
          (%define-values ?rest (let ((all ?name)) (set! ?name (car all)) (cdr all)))))
  ((?name ?list) (define ?name ?list)))

(%rules case-lambda
  (((?formals . ?body) ...) (%case-lambda (cons '?formals (lambda ?formals . ?body)) ...)))

;;; Control

(%rules and (() #t) ((?last) ?last) ((?first . ?rest) (if ?first (and . ?rest) #f)))
(%rules or (() #f) ((?last) ?last) ((?first . ?rest) (%or ?first (or . ?rest))))
(%rules when ((?test . ?body) (if ?test (begin . ?body))))
(%rules unless ((?test . ?body) (if (not ?test) (begin . ?body))))

(%rules cond
  (() (begin))
  (((else . ?body) . ?rest) (begin . ?body))
  (((?test)) ?test)
  (((?test) . ?rest) (%or ?test (cond . ?rest)))
  (((?test => ?receiver) . ?rest) (let ((x ?test)) (if x (?receiver x) (cond . ?rest))))
  (((?test . ?body) . ?rest) (if ?test (begin . ?body) (cond . ?rest))))

(%rules case
  ((?key (?data . ?body) ...)
   (let ((key ?key)) (cond ((%case-test key ?data) (%case-body key . ?body)) ...))))
(%rules %case-test ((?key else) #t) ((?key (?datum ...)) (or (eqv? ?key '?datum) ...)))
(%rules %case-body ((?key => ?receiver) (?receiver ?key)) ((?key . ?body) (begin . ?body)))

(%rules do
  ((((?name ?value . ?step) ...) (?test . ?result) ?command ...)
   (let loop ((?name ?value) ...)
     (if ?test (begin . ?result) (begin ?command ... (loop (%step ?name . ?step) ...))))))
(%rules %step ((?name) ?name) ((?name ?step) ?step))

(%rules guard
  (((?name ?clause ...) . ?body)
   (%guard (lambda () . ?body)
           (lambda (?name) (cond ?clause ... (else (raise-continuable ?name)))))))

(%rules parameterize
  ((((?parameter ?value) ...) . ?body)
   (%parameterize (list ?parameter ...) (list ?value ...) (lambda () . ?body))))

(%rules delay-force ((?promise) (%promise (cons #f (lambda () ?promise)))))
(%rules delay ((?value) (delay-force (%promise (cons #t ?value)))))

;;; Quasiquote. The second operand of %quasi is a list as long as the nesting is deep.

(%rules quasiquote ((?form) (%quasi ?form ())))
(%rules %quasi
  (((unquote ?x) ()) ?x)
  ((((unquote-splicing ?x)) ()) ?x)
  ((((unquote-splicing ?x) . ?rest) ()) (append ?x (%quasi ?rest ())))
  (((unquote ?x) (1 . ?depth)) (cons 'unquote (%quasi (?x) ?depth)))
  (((unquote-splicing ?x) (1 . ?depth)) (cons 'unquote-splicing (%quasi (?x) ?depth)))
  (((quasiquote ?x) ?depth) (cons 'quasiquote (%quasi (?x) (1 . ?depth))))
  (((?first . ?rest) ?depth) (cons (%quasi ?first ?depth) (%quasi ?rest ?depth)))
  ((#(?items) ?depth) (list->vector (%quasi ?items ?depth)))
  ((?atom ?depth) '?atom))

;;; Records. Field 0 of a record is its type; the type is a record of a name and field names.

(%rules define-record-type
  (((?type . ?ignored) . ?rest) (define-record-type ?type . ?rest))
  ((?type ?constructor ?predicate (?field . ?procedures) ...)
   (begin (define ?type (%record #f '?type (list '?field ...)))
          (%define-predicate ?type ?predicate)
          (%define-field ?type ?field . ?procedures) ...
          (%define-constructor ?type ?constructor ?field ...))))

(%rules %define-predicate
  ((?type #f) (begin))
  ((?type ?name) (define ?name (let ((type ?type)) (lambda (x) (%instance? x type))))))

(%rules %define-field
  ((?type ?field) (begin))
  ((?type ?field ?get) (define ?get (%getter ?type '?field '?get)))
  ((?type ?field ?get ?set)
   (begin (%define-field ?type ?field ?get) (define ?set (%setter ?type '?field '?set)))))

(%rules %define-constructor
  ((?type #f . ?fields) (begin))
  ((?type (?name . ?formals) ?field ...)
   (define ?name
     (let ((type ?type) (?field #f) ...) (lambda ?formals (%record type ?field ...)))))
  ((?type ?name . ?fields) (%define-constructor ?type (?name . ?fields) . ?fields)))

(define (%field-index type field)
  (- (+ (length (%field type 2)) 1) (length (memq field (%field type 2)))))

(define (%expected who what x)
  (error (string-append (symbol->string who) ": expected " (symbol->string what) ", got") x))

(define (%getter type field name)
  (let ((index (%field-index type field)))
    (lambda (x) (if (%instance? x type) (%field x index) (%expected name (%field type 1) x)))))

(define (%setter type field name)
  (let ((index (%field-index type field)))
    (lambda (x value)
      (if (%instance? x type) (%set-field! x index value) (%expected name (%field type 1) x)))))

;;; Shortcuts. %inline gives rules to a procedure: a call that fits one is rewritten, unless the
;;; program defines that name itself.

(%inline + ((?a ?b ?c . ?rest) (+ (+ ?a ?b) ?c . ?rest)))
(%inline - ((?a ?b ?c . ?rest) (- (- ?a ?b) ?c . ?rest)))
(%inline * ((?a ?b ?c . ?rest) (* (* ?a ?b) ?c . ?rest)))
(%inline list ((?a) (cons ?a '())) ((?a ?b) (cons ?a (cons ?b '()))))
(%inline null? ((?x) (eq? ?x '())))
(%inline zero? ((?x) (= ?x 0)))
(%inline positive? ((?x) (> ?x 0)))
(%inline negative? ((?x) (< ?x 0)))
(%inline caar ((?x) (car (car ?x))))
(%inline cadr ((?x) (car (cdr ?x))))
(%inline cdar ((?x) (cdr (car ?x))))
(%inline cddr ((?x) (cdr (cdr ?x))))
(%inline caddr ((?x) (car (cddr ?x))))
(%inline cdddr ((?x) (cdr (cddr ?x))))
(%inline cadddr ((?x) (car (cdddr ?x))))
