; Functions whose frames or records are out of the ordinary. Each holds `object`, a node, across a
; call of `callback`, and returns its value: the word at index 3.

%ref = type i64 addrspace(1)*
%callback = type void (i8*)*

declare void @llvm.experimental.stackmap(i64, i32, ...)
declare void @escape(i8*) "gc-leaf-function"
declare void @with_ten_arguments(i8*, %callback, i64, i64, i64, i64, i64, i64, i64, i64)

define i64 @plain(i8* %context, %callback %callback, %ref %object) gc "statepoint-example" {
  call void %callback(i8* %context)
  %at = getelementptr i64, %ref %object, i64 3
  %value = load i64, %ref %at
  ret i64 %value
}

; Only a pointer far outside the object is used after the call. The loop keeps `opt` from computing
; it again.
define i64 @exterior(i8* %context, %callback %callback, %ref %object) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %cursor = phi %ref [ %object, %entry ], [ %next, %loop ]
  %round = phi i64 [ 0, %entry ], [ %rounds, %loop ]
  %next = getelementptr i64, %ref %cursor, i64 -100000
  call void %callback(i8* %context)
  %rounds = add i64 %round, 1
  %is.over = icmp eq i64 %rounds, 2
  br i1 %is.over, label %done, label %loop
done:
  %at = getelementptr i64, %ref %next, i64 200003
  %value = load i64, %ref %at
  ret i64 %value
}

define i64 @vector_of_two(i8* %context, %callback %callback, %ref %object) noinline
    gc "statepoint-example" {
  %cell = alloca <2 x %ref>
  %pair = insertelement <2 x %ref> zeroinitializer, %ref %object, i32 1
  store volatile <2 x %ref> %pair, <2 x %ref>* %cell
  %bases = load volatile <2 x %ref>, <2 x %ref>* %cell
  %fields = getelementptr i64, <2 x %ref> %bases, <2 x i64> <i64 0, i64 3>
  call void %callback(i8* %context)
  store volatile <2 x %ref> %fields, <2 x %ref>* %cell
  %again = load volatile <2 x %ref>, <2 x %ref>* %cell
  %at = extractelement <2 x %ref> %again, i32 1
  %value = load i64, %ref %at
  ret i64 %value
}

; With a record that is no statepoint's, a large constant, and state for deoptimisation.
define i64 @other_records(i8* %context, %callback %callback, %ref %object) gc "statepoint-example" {
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, i8* %context) "gc-leaf-function"
  call void %callback(i8* %context) [ "deopt"(i64 1234567890123, i8* %context, %ref %object, %ref null) ]
  %at = getelementptr i64, %ref %object, i64 3
  %value = load i64, %ref %at
  ret i64 %value
}

define i64 @stack_arguments(i8* %context, %callback %callback, %ref %object) gc "statepoint-example" {
  call void @with_ten_arguments(i8* %context, %callback %callback,
                                i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8)
  %at = getelementptr i64, %ref %object, i64 3
  %value = load i64, %ref %at
  ret i64 %value
}

define i64 @large_frame(i8* %context, %callback %callback, %ref %object) gc "statepoint-example" {
  %room = alloca [70000 x i8]
  %start = getelementptr [70000 x i8], [70000 x i8]* %room, i64 0, i64 0
  call void @escape(i8* %start)
  %first = call i64 @stack_arguments(i8* %context, %callback %callback, %ref %object) noinline
  %value = call i64 @plain(i8* %context, %callback %callback, %ref %object) noinline
  ret i64 %value
}
