; Hands a launch's blocks to the thread that launched and to the helpers. `workers.py` fills in both structures.
;
; Blocks go out in order, so one that waits for an earlier one never waits for ever. A helper stays awake for a
; while after a launch, since the next usually follows at once, and then sleeps on a pipe.

%Line = type {i64, [7 x i64]}
; 0 taken  1 ticket  2 the open launch  3 helpers at work  4 asleep  5 next block  6 outcome
; 7 workspaces  8 bytes of each  9 the pipe's end to read  10 and to write
%Pool = type [11 x %Line]
; 0 pool  1 `block`  2 the word that stops it  3 blocks  4 batch  5 memory's start  6 and size  7, 8, 9 the grid
; 10, 11, 12 shared, private and frame memory in a workspace  13 the bytes of its table of sums
; 14 the kernel's arguments
%Launch = type {ptr, ptr, ptr, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, [0 x i8]}

declare i32 @sched_yield()
declare i32 @usleep(i32)
declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)

; Makes the additions that `deferred_sums` has put off.
define internal void @settle(ptr %table, i64 %bytes) nounwind {
entry:
  br label %look
look:
  %at = phi i64 [0, %entry], [%following, %read], [%following, %add]
  %following = add i64 %at, 16
  %more = icmp ult i64 %at, %bytes
  br i1 %more, label %read, label %done
read:
  %place = getelementptr i8, ptr %table, i64 %at
  %owner = load ptr, ptr %place
  %empty = icmp eq ptr %owner, null
  br i1 %empty, label %look, label %add
add:
  %owed.at = getelementptr i8, ptr %place, i64 8
  %owed = load i32, ptr %owed.at
  atomicrmw add ptr %owner, i32 %owed monotonic
  store ptr null, ptr %place
  br label %look
done:
  ret void
}

define internal void @take_blocks(ptr %launch, i64 %worker) nounwind noinline {
entry:
  %l = load %Launch, ptr %launch, align 1
  %pool = extractvalue %Launch %l, 0
  %block = extractvalue %Launch %l, 1
  %stop = extractvalue %Launch %l, 2
  %total = extractvalue %Launch %l, 3
  %batch = extractvalue %Launch %l, 4
  %memory.start = extractvalue %Launch %l, 5
  %memory.size = extractvalue %Launch %l, 6
  %width = extractvalue %Launch %l, 7
  %height = extractvalue %Launch %l, 8
  %depth = extractvalue %Launch %l, 9
  %shared.at = extractvalue %Launch %l, 10
  %private.at = extractvalue %Launch %l, 11
  %frame.at = extractvalue %Launch %l, 12
  %sums.bytes = extractvalue %Launch %l, 13
  %arguments = getelementptr %Launch, ptr %launch, i32 0, i32 14
  %next = getelementptr %Line, ptr %pool, i32 5
  %outcome = getelementptr %Line, ptr %pool, i32 6
  %workspaces.at = getelementptr %Line, ptr %pool, i32 7
  %stride.at = getelementptr %Line, ptr %pool, i32 8
  %workspaces = load ptr, ptr %workspaces.at
  %stride = load i64, ptr %stride.at
  %offset = mul i64 %stride, %worker
  %workspace = getelementptr i8, ptr %workspaces, i64 %offset
  %shared = getelementptr i8, ptr %workspace, i64 %shared.at
  %private = getelementptr i8, ptr %workspace, i64 %private.at
  %frame = getelementptr i8, ptr %workspace, i64 %frame.at
  %sums = ptrtoint ptr %workspace to i64
  br label %claim
claim:
  %first = atomicrmw add ptr %next, i64 %batch seq_cst
  %some = icmp ult i64 %first, %total
  br i1 %some, label %locate, label %done
locate:
  %past = add i64 %first, %batch
  %end = call i64 @llvm.umin.i64(i64 %past, i64 %total)
  %row = udiv i64 %first, %width
  %x0 = urem i64 %first, %width
  %y0 = urem i64 %row, %height
  %z0 = udiv i64 %row, %height
  br label %look
look:
  %number = phi i64 [%first, %locate], [%number1, %step]
  %x = phi i64 [%x0, %locate], [%x2, %step]
  %y = phi i64 [%y0, %locate], [%y2, %step]
  %z = phi i64 [%z0, %locate], [%z1, %step]
  %stopped = load volatile i32, ptr %stop
  %goes.on = icmp eq i32 %stopped, 0
  br i1 %goes.on, label %run, label %fail
run:
  %result = call i32 %block(ptr %arguments, ptr %shared, ptr %private, ptr %frame, i64 %x, i64 %y, i64 %z,
                            i64 %width, i64 %height, i64 %depth, i64 %memory.start, i64 %memory.size,
                            i64 %sums, ptr %stop)
  %fine = icmp eq i32 %result, 0
  br i1 %fine, label %step, label %fail
step:
  %number1 = add i64 %number, 1
  %x1 = add i64 %x, 1
  %wrap.x = icmp eq i64 %x1, %width
  %x2 = select i1 %wrap.x, i64 0, i64 %x1
  %carry.x = zext i1 %wrap.x to i64
  %y1 = add i64 %y, %carry.x
  %wrap.y = icmp eq i64 %y1, %height
  %y2 = select i1 %wrap.y, i64 0, i64 %y1
  %carry.y = zext i1 %wrap.y to i64
  %z1 = add i64 %z, %carry.y
  %more = icmp ult i64 %number1, %end
  br i1 %more, label %look, label %claim
fail:
  ; The first to fail tells why, and stops the others, which may be waiting for it.
  %cause = phi i32 [%stopped, %look], [%result, %run]
  %low = zext i32 %cause to i64
  %middle = shl i64 %worker, 20
  %high = shl i64 %number, 30
  %upper = or i64 %high, %middle
  %report = or i64 %upper, %low
  cmpxchg ptr %outcome, i64 0, i64 %report seq_cst seq_cst
  store atomic i32 %cause, ptr %stop seq_cst, align 4
  br label %done
done:
  call void @settle(ptr %workspace, i64 %sums.bytes)
  ret void
}

; Returns 0, or a fault's number in 20 bits, its worker in 10, and its block above those. Launches take turns.
define i64 @launch(ptr %launch) nounwind {
entry:
  %bytes = alloca [1024 x i8]
  %l = load %Launch, ptr %launch, align 1
  %pool = extractvalue %Launch %l, 0
  %stop = extractvalue %Launch %l, 2
  %total = extractvalue %Launch %l, 3
  %ticket = getelementptr %Line, ptr %pool, i32 1
  %open = getelementptr %Line, ptr %pool, i32 2
  %busy = getelementptr %Line, ptr %pool, i32 3
  %asleep = getelementptr %Line, ptr %pool, i32 4
  %next = getelementptr %Line, ptr %pool, i32 5
  %outcome = getelementptr %Line, ptr %pool, i32 6
  %pipe.at = getelementptr %Line, ptr %pool, i32 10
  br label %take
take:
  %taken = atomicrmw xchg ptr %pool, i64 1 acquire
  %free = icmp eq i64 %taken, 0
  br i1 %free, label %begin, label %queue
queue:
  call i32 @usleep(i32 20)
  br label %take
begin:
  store i64 0, ptr %next
  store i64 0, ptr %outcome
  %alone = icmp ule i64 %total, 1
  br i1 %alone, label %work, label %invite
invite:
  store atomic ptr %launch, ptr %open release, align 8
  atomicrmw add ptr %ticket, i64 1 seq_cst
  %sleepers = load atomic i64, ptr %asleep seq_cst, align 8
  %awake = icmp eq i64 %sleepers, 0
  br i1 %awake, label %work, label %wake
wake:
  %others = sub i64 %total, 1
  %wanted = call i64 @llvm.umin.i64(i64 %sleepers, i64 %others)
  %count = call i64 @llvm.umin.i64(i64 %wanted, i64 1024)
  %pipe = load i32, ptr %pipe.at
  call i64 @write(i32 %pipe, ptr %bytes, i64 %count)
  br label %work
work:
  call void @take_blocks(ptr %launch, i64 0)
  br i1 %alone, label %finish, label %close
close:
  store atomic ptr null, ptr %open seq_cst, align 8
  br label %wait
wait:
  %working = load atomic i64, ptr %busy seq_cst, align 8
  %idle = icmp eq i64 %working, 0
  br i1 %idle, label %finish, label %yield
yield:
  call i32 @sched_yield()
  br label %wait
finish:
  %report = load i64, ptr %outcome
  store volatile i32 0, ptr %stop
  store atomic i64 0, ptr %pool release, align 8
  ret i64 %report
}

; Never returns.
define void @help(ptr %pool, i64 %worker) nounwind {
entry:
  %byte = alloca i8
  %ticket = getelementptr %Line, ptr %pool, i32 1
  %open = getelementptr %Line, ptr %pool, i32 2
  %busy = getelementptr %Line, ptr %pool, i32 3
  %asleep = getelementptr %Line, ptr %pool, i32 4
  %pipe.at = getelementptr %Line, ptr %pool, i32 9
  %pipe = load i32, ptr %pipe.at
  br label %look
look:
  %seen = phi i64 [0, %entry], [%now, %leave], [%seen, %yield], [%seen, %rise]
  %patience = phi i32 [0, %entry], [400, %leave], [%less, %yield], [0, %rise]
  %now = load atomic i64, ptr %ticket seq_cst, align 8
  %new = icmp ne i64 %now, %seen
  br i1 %new, label %join, label %idle
idle:
  %tired = icmp eq i32 %patience, 0
  br i1 %tired, label %settle, label %yield
yield:
  %less = sub i32 %patience, 1
  call i32 @sched_yield()
  br label %look
settle:
  atomicrmw add ptr %asleep, i64 1 seq_cst
  %again = load atomic i64, ptr %ticket seq_cst, align 8
  %quiet = icmp eq i64 %again, %seen
  br i1 %quiet, label %sleep, label %rise
sleep:
  call i64 @read(i32 %pipe, ptr %byte, i64 1)
  br label %rise
rise:
  atomicrmw sub ptr %asleep, i64 1 seq_cst
  br label %look
join:
  atomicrmw add ptr %busy, i64 1 seq_cst
  %launch = load atomic ptr, ptr %open seq_cst, align 8
  %late = icmp eq ptr %launch, null
  br i1 %late, label %leave, label %work
work:
  call void @take_blocks(ptr %launch, i64 %worker)
  br label %leave
leave:
  atomicrmw sub ptr %busy, i64 1 seq_cst
  br label %look
}
