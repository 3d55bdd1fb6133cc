;;; Generators, as in SRFI 158. Each runs on a stack of its own, with its own winders, and with the
;;; handlers of its latest caller beneath its own.

(define-record-type %generator (%make-generator coroutine state caller) %generator?
  (coroutine %coroutine %set-coroutine!)
  (state %state %set-state!)     ; parked, running, leaving or ended
  (caller %caller %set-caller!)) ; the generator that has called it, or #f

(define (%switch-to-caller x)
  (let ((caller (%caller %running))) (%switch (and caller (%coroutine caller)) x)))

(define (%return-from! generator state)
  (set! %running (%caller generator))
  (%set-caller! generator #f)
  (%set-state! generator state))

(define (%end-generator! generator)
  (%return-from! generator 'ended)
  (%free-stack! (%coroutine generator)))

;; Called from C on the main stack, when it drops the whole computation.
(define (%end-running-generators!) (do () ((not %running)) (%end-generator! %running)))

;; Ends the running generator, whose caller then calls `thunk` in its place.
(define (%leave-generator thunk)
  (%unwind '())
  (%set-state! %running 'leaving)
  (%switch-to-caller thunk))

;; The same, for a thunk that is on its way to the stack of `target`.
(define (%leave-generators target thunk)
  (when (and target (not (eq? (%state target) 'running)))
    (error "a continuation can only escape: its generator is not running"))
  (%leave-generator thunk))

(define (make-coroutine-generator body)
  (define self (%make-generator #f 'parked #f))
  (define outer-handlers (cons #f '()))
  (define (yield x)
    (unless (eq? %running self) (error "yield: its generator is not the innermost that is running"))
    (let ((winders %winders) (handlers %handlers))
      (%switch-to-caller x)
      (set! %winders winders)
      (set! %handlers handlers)))
  (define (start nothing)
    (set! %winders '())
    (set! %handlers outer-handlers)
    (body yield)
    (%leave-generator eof-object))
  (define (resume winders handlers)
    (set-car! outer-handlers (car handlers))
    (set-cdr! outer-handlers (cdr handlers))
    (%set-caller! self %running)
    (%set-state! self 'running)
    (set! %running self)
    (let ((x (%switch (%coroutine self) #f)))
      (set! %winders winders)
      (set! %handlers handlers)
      (cond ((eq? (%state self) 'leaving) (%end-generator! self) (x))
            (else (%return-from! self 'parked) x))))
  (define (generator)
    (case (%state self)
      ((parked) (resume %winders %handlers))
      ((ended) (eof-object))
      (else (error "a generator cannot call itself"))))
  (%set-coroutine! self (%make-coroutine start))
  generator)
