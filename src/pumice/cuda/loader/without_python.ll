; The functions of libcudart that need nothing of Pumice's state, and so do not enter Python. `stubs.py` appends this
; to `bootstrap.ll`.

declare ptr @malloc(i64)
declare void @free(ptr)

; ---- The configuration of `<<<...>>>`
;
; Host code pushes it, evaluates the kernel's arguments, and pops it. An argument may launch a kernel itself, so each
; thread has a stack. x86-64 and ARM64 both pass a dim3 in two registers: x and y in the first, and z in the second.

%Size = type <{i64, i32}>
%Configuration = type {ptr, %Size, %Size, i64, ptr}  ; the one below, the grid, the block, the shared bytes, the stream

@configuration_once = internal global i32 0
@configuration_key = internal global i32 0

define internal void @create_configuration_key() #0 {
  call i32 @pthread_key_create(ptr @configuration_key, ptr null)
  ret void
}

define internal i32 @get_configuration_key() #0 {
  call i32 @pthread_once(ptr @configuration_once, ptr @create_configuration_key)
  %key = load i32, ptr @configuration_key
  ret i32 %key
}

define i32 @__cudaPushCallConfiguration(
  i64 %grid.xy, i32 %grid.z, i64 %block.xy, i32 %block.z, i64 %shared.bytes, ptr %stream
) #0 {
entry:
  %size = ptrtoint ptr getelementptr (%Configuration, ptr null, i32 1) to i64
  %top = call ptr @malloc(i64 %size)
  %has.failed = icmp eq ptr %top, null
  br i1 %has.failed, label %fail, label %push
fail:
  ret i32 $ERROR_OUT_OF_MEMORY
push:
  %key = call i32 @get_configuration_key()
  %below = call ptr @pthread_getspecific(i32 %key)
  %with.below = insertvalue %Configuration poison, ptr %below, 0
  %with.grid.xy = insertvalue %Configuration %with.below, i64 %grid.xy, 1, 0
  %with.grid = insertvalue %Configuration %with.grid.xy, i32 %grid.z, 1, 1
  %with.block.xy = insertvalue %Configuration %with.grid, i64 %block.xy, 2, 0
  %with.block = insertvalue %Configuration %with.block.xy, i32 %block.z, 2, 1
  %with.shared.bytes = insertvalue %Configuration %with.block, i64 %shared.bytes, 3
  %configuration = insertvalue %Configuration %with.shared.bytes, ptr %stream, 4
  store %Configuration %configuration, ptr %top
  call i32 @pthread_setspecific(i32 %key, ptr %top)
  ret i32 0
}

define i32 @__cudaPopCallConfiguration(ptr %grid.at, ptr %block.at, ptr %shared.bytes.at, ptr %stream.at) #0 {
entry:
  %key = call i32 @get_configuration_key()
  %top = call ptr @pthread_getspecific(i32 %key)
  %is.empty = icmp eq ptr %top, null
  br i1 %is.empty, label %fail, label %pop
fail:
  ret i32 $ERROR_MISSING_CONFIGURATION
pop:
  %configuration = load %Configuration, ptr %top
  %below = extractvalue %Configuration %configuration, 0
  %grid = extractvalue %Configuration %configuration, 1
  %block = extractvalue %Configuration %configuration, 2
  %shared.bytes = extractvalue %Configuration %configuration, 3
  %stream = extractvalue %Configuration %configuration, 4
  store %Size %grid, ptr %grid.at
  store %Size %block, ptr %block.at
  store i64 %shared.bytes, ptr %shared.bytes.at
  store ptr %stream, ptr %stream.at
  call i32 @pthread_setspecific(i32 %key, ptr %below)
  call void @free(ptr %top)
  ret i32 0
}

; ---- The only function that returns a structure. On ARM64 its place comes in a register that a handler cannot see.

define void @cudaCreateChannelDesc(ptr sret([5 x i32]) %result, i32 %x, i32 %y, i32 %z, i32 %w, i32 %kind) #0 {
  %with.x = insertvalue [5 x i32] poison, i32 %x, 0
  %with.y = insertvalue [5 x i32] %with.x, i32 %y, 1
  %with.z = insertvalue [5 x i32] %with.y, i32 %z, 2
  %with.w = insertvalue [5 x i32] %with.z, i32 %w, 3
  %description = insertvalue [5 x i32] %with.w, i32 %kind, 4
  store [5 x i32] %description, ptr %result
  ret void
}
