; More like shapes.ll, with frames whose size varies. They are inside one whose size does not.

%ref = type i64 addrspace(1)*
%callback = type void (i8*)*

declare void @escape(i8*) "gc-leaf-function"
declare i64 @plain(i8*, %callback, %ref)

@room_bytes = global i64 200

define i64 @variable_alloca(i8* %context, %callback %callback, %ref %object) noinline
    gc "statepoint-example" {
  %bytes = load i64, i64* @room_bytes
  %room = alloca i8, i64 %bytes
  call void @escape(i8* %room)
  %first = call i64 @plain(i8* %context, %callback %callback, %ref %object)
  %value = call i64 @plain(i8* %context, %callback %callback, %ref %object)
  ret i64 %value
}

define i64 @aligned_alloca(i8* %context, %callback %callback, %ref %object) noinline
    gc "statepoint-example" {
  %room = alloca i8, align 256
  call void @escape(i8* %room)
  %first = call i64 @variable_alloca(i8* %context, %callback %callback, %ref %object)
  %value = call i64 @plain(i8* %context, %callback %callback, %ref %object)
  ret i64 %value
}

define i64 @varying(i8* %context, %callback %callback, %ref %object) gc "statepoint-example" {
  %first = call i64 @aligned_alloca(i8* %context, %callback %callback, %ref %object)
  %value = call i64 @plain(i8* %context, %callback %callback, %ref %object)
  ret i64 %value
}
