;;; Recursion can be deep.
(import (scheme base) (scheme write))

(define (show . items) (write items) (newline))

(define (depth n) (if (= n 0) 0 (+ 1 (depth (- n 1)))))
(show (depth 1000000))

;; Frames deep in the stack hold the only references while their callees allocate.
(define (build n) (if (= n 0) '() (let ((item (vector n))) (cons item (build (- n 1))))))
(show (apply + (map (lambda (v) (vector-ref v 0)) (build 300))))
