; What a compiler for a collected language might emit. References are pointers in address space 1,
; and `opt` turns each call that may collect into a statepoint. runtime.c has the rest.

%node = type { i64, %node addrspace(1)*, %node addrspace(1)*, i64 } ; header, left, right, value
%ref = type %node addrspace(1)*
%slot = type %node addrspace(1)* addrspace(1)*
%word = type i64 addrspace(1)*

; The fixed starts of tn_thread and tn_type, from tenure/base.h.
%thread = type { %ref, %ref, i64, i64, i8*, i64, [2 x i64], [2 x i64], i8, i8 }
%type = type { i64, i32 }

@node_type = external global %type*

declare %ref @runtime_allocate(%thread*, %type*)
declare void @runtime_poll(%thread*)
declare %word @runtime_numbers(%thread*, i64)
declare i64 @runtime_with_shared_tree(%thread*, i64 (%thread*, %ref, i64)*, i64)
declare void @tn_barrier_before_slow(%thread*, %slot, i32) "gc-leaf-function"

; ---- Allocation, the poll and the barrier ----

; The load is volatile so that the optimiser cannot derive this object from the one before it.
define internal %ref @new_node(%thread* %t) alwaysinline gc "statepoint-example" {
  %type = load %type*, %type** @node_type
  %top.at = getelementptr %thread, %thread* %t, i64 0, i32 0
  %limit.at = getelementptr %thread, %thread* %t, i64 0, i32 1
  %object = load volatile %ref, %ref* %top.at
  %limit = load volatile %ref, %ref* %limit.at
  %end = getelementptr %node, %ref %object, i64 1
  %is.full = icmp ugt %ref %end, %limit
  br i1 %is.full, label %slow, label %fast, !prof !0
fast:
  store volatile %ref %end, %ref* %top.at
  %pattern.at = getelementptr %type, %type* %type, i64 0, i32 0
  %pattern = load i64, i64* %pattern.at
  %header = getelementptr %node, %ref %object, i64 0, i32 0
  store i64 %pattern, %word %header
  ret %ref %object
slow:
  %made = call %ref @runtime_allocate(%thread* %t, %type* %type)
  ret %ref %made
}

define internal void @poll(%thread* %t) alwaysinline gc "statepoint-example" {
  %flag.at = getelementptr %thread, %thread* %t, i64 0, i32 9
  %flag = load atomic i8, i8* %flag.at monotonic, align 1
  %is.asked = icmp ne i8 %flag, 0
  br i1 %is.asked, label %slow, label %done, !prof !0
slow:
  call void @runtime_poll(%thread* %t)
  br label %done
done:
  ret void
}

; It is inlined only once the statepoints are in place. Before that, the optimiser could compute the
; card on the other side of one.
define internal void @store(%thread* %t, %slot %slot, %ref %target) inlinehint "gc-leaf-function" {
  %marking.at = getelementptr %thread, %thread* %t, i64 0, i32 8
  %marking = load i8, i8* %marking.at
  %is.marking = icmp ne i8 %marking, 0
  br i1 %is.marking, label %slow, label %write, !prof !0
slow:
  call void @tn_barrier_before_slow(%thread* %t, %slot %slot, i32 0) ; TN_POINTER
  br label %write
write:
  store atomic %ref %target, %slot %slot monotonic, align 8
  %cards.at = getelementptr %thread, %thread* %t, i64 0, i32 4
  %cards = load i8*, i8** %cards.at
  %address = ptrtoint %slot %slot to i64
  %index = lshr i64 %address, 9 ; TN_CARD_SHIFT
  %card = getelementptr i8, i8* %cards, i64 %index
  store atomic i8 1, i8* %card monotonic, align 1 ; TN_CARD_DIRTY
  ret void
}

; ---- The program ----

; A full tree, in which each node's value is its height.
define %ref @new_tree(%thread* %t, i64 %height) gc "statepoint-example" {
  %root = call %ref @new_node(%thread* %t)
  %value = getelementptr %node, %ref %root, i64 0, i32 3
  store i64 %height, %word %value
  %is.leaf = icmp eq i64 %height, 0
  br i1 %is.leaf, label %done, label %branch
branch:
  %lower = sub i64 %height, 1
  %left.at = getelementptr %node, %ref %root, i64 0, i32 1
  %right.at = getelementptr %node, %ref %root, i64 0, i32 2
  %left = call %ref @new_tree(%thread* %t, i64 %lower)
  call void @store(%thread* %t, %slot %left.at, %ref %left)
  %right = call %ref @new_tree(%thread* %t, i64 %lower)
  call void @store(%thread* %t, %slot %right.at, %ref %right)
  br label %done
done:
  ret %ref %root
}

; The sum of the values. It does not allocate, so it polls.
define i64 @sum_tree(%thread* %t, %ref %root) gc "statepoint-example" {
  %is.empty = icmp eq %ref %root, null
  br i1 %is.empty, label %empty, label %branch
empty:
  ret i64 0
branch:
  call void @poll(%thread* %t)
  %left.at = getelementptr %node, %ref %root, i64 0, i32 1
  %left = load %ref, %slot %left.at
  %left.sum = call i64 @sum_tree(%thread* %t, %ref %left)
  %right.at = getelementptr %node, %ref %root, i64 0, i32 2
  %right = load %ref, %slot %right.at
  %right.sum = call i64 @sum_tree(%thread* %t, %ref %right)
  %value.at = getelementptr %node, %ref %root, i64 0, i32 3
  %value = load i64, %word %value.at
  %below = add i64 %left.sum, %right.sum
  %sum = add i64 %below, %value
  ret i64 %sum
}

; Goes down by the bits of `path`, exchanging children on the way, and replaces a subtree of height 3.
; Returns the sum of the one that it dropped.
define i64 @renew(%thread* %t, %ref %root, i64 %path) gc "statepoint-example" {
  %left.at = getelementptr %node, %ref %root, i64 0, i32 1
  %right.at = getelementptr %node, %ref %root, i64 0, i32 2
  %left = load %ref, %slot %left.at
  %right = load %ref, %slot %right.at
  call void @store(%thread* %t, %slot %left.at, %ref %right)
  call void @store(%thread* %t, %slot %right.at, %ref %left)
  %goes.left = trunc i64 %path to i1
  %child.at = select i1 %goes.left, %slot %left.at, %slot %right.at
  %child = load %ref, %slot %child.at
  %height.at = getelementptr %node, %ref %child, i64 0, i32 3
  %height = load i64, %word %height.at
  %is.low = icmp ule i64 %height, 3
  br i1 %is.low, label %replace, label %descend
descend:
  %rest = lshr i64 %path, 1
  %below = call i64 @renew(%thread* %t, %ref %child, i64 %rest)
  ret i64 %below
replace: ; %child.at is a derived pointer across this call
  %fresh = call %ref @new_tree(%thread* %t, i64 %height)
  call void @store(%thread* %t, %slot %child.at, %ref %fresh)
  %dropped = call i64 @sum_tree(%thread* %t, %ref %child)
  ret i64 %dropped
}

; One thread's work: for each of the numbers below `rounds`, renews a part of its own tree and of the
; shared one. The cursor is a derived pointer, and nothing else keeps its array.
define i64 @work(%thread* %t, i64 %height, i64 %rounds) gc "statepoint-example" {
entry:
  %own = call %ref @new_tree(%thread* %t, i64 %height)
  %numbers = call %word @runtime_numbers(%thread* %t, i64 %rounds)
  %first = getelementptr i64, %word %numbers, i64 2 ; past the tn_array
  %end = getelementptr i64, %word %first, i64 %rounds
  br label %loop
loop:
  %cursor = phi %word [ %first, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.3, %loop ]
  %number = load i64, %word %cursor
  %path = mul i64 %number, 40503
  %from.own = call i64 @renew(%thread* %t, %ref %own, i64 %path)
  %from.shared = call i64 @runtime_with_shared_tree(%thread* %t, i64 (%thread*, %ref, i64)* @renew,
                                                    i64 %path)
  %again = load i64, %word %cursor
  %sum.1 = add i64 %sum, %from.own
  %sum.2 = add i64 %sum.1, %from.shared
  %sum.3 = add i64 %sum.2, %again
  %next = getelementptr i64, %word %cursor, i64 1
  %is.over = icmp eq %word %next, %end
  br i1 %is.over, label %done, label %loop
done:
  %in.own = call i64 @sum_tree(%thread* %t, %ref %own)
  %total = add i64 %sum.3, %in.own
  ret i64 %total
}

!0 = !{!"branch_weights", i32 1, i32 1000}
