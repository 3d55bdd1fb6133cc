;;; Characters, strings and symbols.

(define char-foldcase char-downcase)
(define (digit-value c) (and (char-numeric? c) (- (char->integer c) (char->integer #\0))))

(define (string-map f . strings) (list->string (apply map f (%map string->list strings))))
(define (string-for-each f . strings) (apply for-each f (%map string->list strings)))
(define (string-upcase s) (string-map char-upcase s))
(define (string-downcase s) (string-map char-downcase s))
(define string-foldcase string-downcase)
(define (string->vector . arguments) (list->vector (apply string->list arguments)))
(define (vector->string . arguments) (list->string (apply vector->list arguments)))

(define (%folded compare fold-case) (lambda items (apply compare (%map fold-case items))))
(define char-ci=? (%folded char=? char-foldcase))
(define char-ci<? (%folded char<? char-foldcase))
(define char-ci>? (%folded char>? char-foldcase))
(define char-ci<=? (%folded char<=? char-foldcase))
(define char-ci>=? (%folded char>=? char-foldcase))
(define string-ci=? (%folded string=? string-foldcase))
(define string-ci<? (%folded string<? string-foldcase))
(define string-ci>? (%folded string>? string-foldcase))
(define string-ci<=? (%folded string<=? string-foldcase))
(define string-ci>=? (%folded string>=? string-foldcase))

(define (symbol=? x . rest) (every (lambda (y) (eq? x y)) rest))
(define boolean=? symbol=?)
