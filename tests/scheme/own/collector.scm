;;; What the interpreter builds on the collector. It runs in a scratch folder.

(define (show . items) (write items) (newline))
(define (times n f) (do ((i 0 (+ i 1))) ((= i n)) (f i)))

;;; eq? tables find their keys after these have moved
(define keys (map list (iota 60)))
(define by-identity (make-hash-table eq?))
(for-each (lambda (key) (hash-table-set! by-identity key (car key))) keys)
(gc)
(hash-table-delete! by-identity (car keys))
(show 'identity (every (lambda (key) (= (hash-table-ref by-identity key) (car key))) (cdr keys))
      (hash-table-size by-identity) (hash-table-exists? by-identity (list 1)))

(define by-content (make-hash-table))
(for-each (lambda (key) (hash-table-update!/default by-content key 1+ 0))
          (list "a" (string #\a) '(1 #(2.5)) (list 1 (vector 2.5)) 3 3.))
(show 'content (sort (hash-table-values by-content) <))

;;; A weak table drops an entry even if its value refers to its key, and keeps a chain of entries
;;; while the first key lives
(define weak (make-weak-hash-table))
(define head (list 'head))
(times 40 (lambda (i) (let ((key (list i))) (hash-table-set! weak key (vector key)))))
(let chain ((key head) (n 3))
  (when (> n 0) (hash-table-set! weak key (list n)) (chain (hash-table-ref weak key) (- n 1))))
(hash-table-set! weak 7 'a-number-never-dies)
(gc)
(show 'weak (hash-table-size weak) (hash-table-ref weak (hash-table-ref weak head)))
(set! head #f)
(gc)
(show 'weak (hash-table->alist weak))

;;; The symbol table holds symbols weakly, and a symbol that lives stays unique
(define names (make-weak-hash-table))
(define (numbered i) (string->symbol (number->string i)))
(define kept (numbered 5))
(times 20 (lambda (i) (hash-table-set! names (numbered i) i)))
(gc)
(times 600 numbered) ; enough to rebuild the table
(show 'symbols (hash-table-values names) (eq? kept (numbered 5)) (symbol->string (numbered 6)))

;;; A forgotten port is flushed and closed, and a live one is not
(define live (open-output-file "live.txt"))
(write 'forgotten (open-output-file "dead.txt"))
(gc)
(show 'ports (call-with-input-file "dead.txt" read) (output-port-open? live))

;; More files than the test allows descriptors
(times 200 (lambda (i) (open-input-file "dead.txt")))
(delete-file "dead.txt")
(show 'ports (file-exists? "dead.txt") (guard (e ((file-error? e) 'missing)) (open-input-file "dead.txt")))
