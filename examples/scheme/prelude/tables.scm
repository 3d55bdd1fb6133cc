;;; Hash tables, with the names of SRFI 69. A bucket is a list of links. A link is an entry,
;;; (key . value), or in a weak table an ephemeron that holds the entry while the key lives.

(define-record-type hash-table (%make-table same? hash weak? buckets links) hash-table?
  (same? %table-same?)
  (hash %table-hash)
  (weak? %table-weak?)
  (buckets %buckets %set-buckets!)
  (links %link-count %set-link-count!)) ; includes those whose key has died

(define (%hash-eqv x) (if (%flonum? x) (string-hash (number->string x)) (hash-by-identity x)))

;; Looks at a bounded part of x.
(define (hash x)
  (let visit ((x x) (depth 6))
    (define (mix a b) (remainder (+ (* 1021 a) (visit b (- depth 1))) 1000000007))
    (cond ((string? x) (string-hash x))
          ((bytevector? x) (visit (bytevector->list x 0 (min 16 (bytevector-length x))) depth))
          ((vector? x) (visit (vector->list x 0 (min 16 (vector-length x))) depth))
          ((not (pair? x)) (%hash-eqv x))
          ((= depth 0) 0)
          (else (do ((x x (cdr x)) (n 0 (+ n 1)) (sum 1 (mix sum (car x))))
                    ((or (= n 16) (not (pair? x))) (if (pair? x) sum (mix sum x))))))))

(define (make-hash-table . options)
  (let* ((same? (%optional options equal?))
         (usual (cond ((eq? same? eq?) hash-by-identity)
                      ((eq? same? eqv?) %hash-eqv)
                      ((eq? same? string-ci=?) (lambda (s) (string-hash (string-foldcase s))))
                      (else hash))))
    (%make-table same? (if (pair? options) (%optional (cdr options) usual) usual) #f
                 (make-vector 7 '()) 0)))

(define (make-weak-hash-table) (%make-table eqv? %hash-eqv #t (make-vector 7 '()) 0))

(define (%link-entry link) (if (pair? link) link (%ephemeron-entry link)))

(define (%bucket-index table key)
  (modulo ((%table-hash table) key) (vector-length (%buckets table))))

(define (%find-entry table key)
  (let ((same? (%table-same? table)))
    (let search ((links (vector-ref (%buckets table) (%bucket-index table key))))
      (and (pair? links)
           (let ((entry (%link-entry (car links))))
             (if (and entry (same? key (car entry))) entry (search (cdr links))))))))

(define (%fold-links table f seed)
  (let ((buckets (%buckets table)))
    (do ((i 0 (+ i 1)) (seed seed (fold f seed (vector-ref buckets i))))
        ((= i (vector-length buckets)) seed))))

(define (%add-link! table buckets key link)
  (let ((i (modulo ((%table-hash table) key) (vector-length buckets))))
    (vector-set! buckets i (cons link (vector-ref buckets i)))))

;; Drops dead links. The table changes only at the end, in case memory runs out.
(define (%rehash! table)
  (let* ((buckets (make-vector (+ (* 2 (hash-table-size table)) 7) '()))
         (move (lambda (link count)
                 (let ((entry (%link-entry link)))
                   (when entry (%add-link! table buckets (car entry) link))
                   (if entry (+ count 1) count)))))
    (%set-link-count! table (%fold-links table move 0))
    (%set-buckets! table buckets)))

(define (hash-table-set! table key value)
  (cond ((%find-entry table key) => (lambda (entry) (set-cdr! entry value)))
        (else (when (>= (%link-count table) (vector-length (%buckets table))) (%rehash! table))
              (let ((entry (cons key value)))
                (%add-link! table (%buckets table) key
                            (if (%table-weak? table) (%weaken entry) entry)))
              (%set-link-count! table (+ (%link-count table) 1)))))

(define (hash-table-delete! table key)
  (let ((entry (%find-entry table key)) (buckets (%buckets table)) (i (%bucket-index table key)))
    (when entry
      (vector-set! buckets i (remove (lambda (link) (eq? (%link-entry link) entry))
                                     (vector-ref buckets i)))
      (%set-link-count! table (- (%link-count table) 1)))))

(define (hash-table-ref/default table key default)
  (let ((entry (%find-entry table key))) (if entry (cdr entry) default)))

(define (hash-table-ref table key . on-missing)
  (cond ((%find-entry table key) => cdr)
        ((pair? on-missing) ((car on-missing)))
        (else (error "hash-table-ref: no such key:" key))))

(define (hash-table-exists? table key) (pair? (%find-entry table key)))
(define hash-table-contains? hash-table-exists?)

(define (hash-table-update! table key f . on-missing)
  (hash-table-set! table key (f (apply hash-table-ref table key on-missing))))
(define (hash-table-update!/default table key f default)
  (hash-table-set! table key (f (hash-table-ref/default table key default))))

(define (hash-table-fold table f seed)
  (define (visit link seed)
    (let ((entry (%link-entry link))) (if entry (f (car entry) (cdr entry) seed) seed)))
  (%fold-links table visit seed))

(define (hash-table-size table)
  (if (%table-weak? table) (hash-table-fold table (lambda (k v n) (+ n 1)) 0) (%link-count table)))
(define hash-table-count hash-table-size)
(define (hash-table->alist table) (hash-table-fold table (lambda (k v x) (cons (cons k v) x)) '()))
(define (hash-table-keys table) (%map car (hash-table->alist table)))
(define (hash-table-values table) (%map cdr (hash-table->alist table)))
(define (hash-table-walk table f)
  (for-each (lambda (entry) (f (car entry) (cdr entry))) (hash-table->alist table)))
