; Hands a launch's blocks to the thread that launched and to the helpers. `workers.py` declares the structures Pool and
; Launch, and fills in the names that start with a dollar sign.
;
; Blocks go out in order, so one that waits for an earlier one never waits for ever. A helper stays awake for a
; while after a launch, since the next usually follows at once, and then sleeps on a pipe.

declare i32 @sched_yield()
declare i32 @usleep(i32)
declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)
declare i32 @fegetmode(ptr)
declare i32 @fesetmode(ptr)

; Makes the additions that `deferred_sums` has put off. An entry of the table is an address, then the 32-bit sum that is
; owed to it.
define internal void @settle_sums(ptr %table, i64 %bytes) nounwind {
entry:
  br label %test
test:
  %offset = phi i64 [0, %entry], [%next.offset, %read], [%next.offset, %add]
  %next.offset = add i64 %offset, $SUM_ENTRY_BYTES
  %more = icmp ult i64 %offset, %bytes
  br i1 %more, label %read, label %done
read:
  %address.at = getelementptr i8, ptr %table, i64 %offset
  %address = load ptr, ptr %address.at
  %empty = icmp eq ptr %address, null
  br i1 %empty, label %test, label %add
add:
  %sum.at = getelementptr i8, ptr %address.at, i64 8
  %sum = load i32, ptr %sum.at
  atomicrmw add ptr %address, i32 %sum monotonic
  store ptr null, ptr %address.at
  br label %test
done:
  ret void
}

; Runs batches of blocks until none is left, or until one fails.
define internal void @run_blocks(ptr %launch, i64 %worker) nounwind noinline {
entry:
  $LOAD_LAUNCH
  %arguments = getelementptr i8, ptr %launch, i64 $LAUNCH_BYTES
  %next_block = getelementptr i8, ptr %pool, i64 $Pool.next_block
  %outcome = getelementptr i8, ptr %pool, i64 $Pool.outcome
  %workspace.offset = mul i64 %workspace_bytes, %worker
  %workspace = getelementptr i8, ptr %workspaces, i64 %workspace.offset
  %shared = getelementptr i8, ptr %workspace, i64 %shared_offset
  %private = getelementptr i8, ptr %workspace, i64 %private_offset
  %frame = getelementptr i8, ptr %workspace, i64 %frame_offset
  %sums = ptrtoint ptr %workspace to i64
  br label %claim
claim:
  %first = atomicrmw add ptr %next_block, i64 %batch seq_cst
  %some = icmp ult i64 %first, %blocks
  br i1 %some, label %locate, label %done
locate:
  %past = add i64 %first, %batch
  %end = call i64 @llvm.umin.i64(i64 %past, i64 %blocks)
  %row = udiv i64 %first, %grid_x
  %first.x = urem i64 %first, %grid_x
  %first.y = urem i64 %row, %grid_y
  %first.z = udiv i64 %row, %grid_y
  br label %check
check:
  %number = phi i64 [%first, %locate], [%next.number, %step]
  %x = phi i64 [%first.x, %locate], [%next.x, %step]
  %y = phi i64 [%first.y, %locate], [%next.y, %step]
  %z = phi i64 [%first.z, %locate], [%next.z, %step]
  %stopped = load volatile i32, ptr %stop
  %goes.on = icmp eq i32 %stopped, 0
  br i1 %goes.on, label %run, label %fail
run:
  %result = call i32 %kernel(ptr %arguments, ptr %shared, ptr %private, ptr %frame, i64 %x, i64 %y, i64 %z,
                             i64 %grid_x, i64 %grid_y, i64 %grid_z, i64 %memory_start, i64 %memory_bytes,
                             i64 %sums, ptr %stop)
  %fine = icmp eq i32 %result, 0
  br i1 %fine, label %step, label %fail
step:
  %next.number = add i64 %number, 1
  %raised.x = add i64 %x, 1
  %wraps.x = icmp eq i64 %raised.x, %grid_x
  %next.x = select i1 %wraps.x, i64 0, i64 %raised.x
  %carry.x = zext i1 %wraps.x to i64
  %raised.y = add i64 %y, %carry.x
  %wraps.y = icmp eq i64 %raised.y, %grid_y
  %next.y = select i1 %wraps.y, i64 0, i64 %raised.y
  %carry.y = zext i1 %wraps.y to i64
  %next.z = add i64 %z, %carry.y
  %more = icmp ult i64 %next.number, %end
  br i1 %more, label %check, label %claim
fail:
  ; The first worker to fail records why, and stops the others, which may be waiting for its block.
  %fault = phi i32 [%stopped, %check], [%result, %run]
  %fault.field = zext i32 %fault to i64
  %worker.field = shl i64 %worker, $WORKER_SHIFT
  %block.field = shl i64 %number, $BLOCK_SHIFT
  %place = or i64 %block.field, %worker.field
  %failure = or i64 %place, %fault.field
  cmpxchg ptr %outcome, i64 0, i64 %failure seq_cst seq_cst
  store atomic i32 %fault, ptr %stop seq_cst, align 4
  br label %done
done:
  call void @settle_sums(ptr %workspace, i64 %sums_bytes)
  ret void
}

; Returns whether this thread has the default floating-point mode. A femode_t has at most 64 bits.
define internal i1 @has_default_float_mode() nounwind {
  %host.at = alloca i64
  %default.at = alloca i64
  store i64 0, ptr %host.at
  store i64 0, ptr %default.at
  call i32 @fegetmode(ptr %host.at)
  call i32 @fesetmode(ptr inttoptr (i64 $FE_DEFAULT to ptr))
  call i32 @fegetmode(ptr %default.at)
  call i32 @fesetmode(ptr %host.at)
  %host = load i64, ptr %host.at
  %default = load i64, ptr %default.at
  %is.default = icmp eq i64 %host, %default
  ret i1 %is.default
}

; Returns 0, FOREIGN_FLOAT_MODE, or the word that `Failure.unpack` reads. Launches take turns. The caller is worker 0.
define i64 @launch(ptr %launch) nounwind {
entry:
  %wakeups = alloca [$MAX_WORKERS x i8]
  $LOAD_LAUNCH
  %taken = getelementptr i8, ptr %pool, i64 $Pool.taken
  %ticket = getelementptr i8, ptr %pool, i64 $Pool.ticket
  %open_launch = getelementptr i8, ptr %pool, i64 $Pool.open_launch
  %working = getelementptr i8, ptr %pool, i64 $Pool.working
  %asleep = getelementptr i8, ptr %pool, i64 $Pool.asleep
  %next_block = getelementptr i8, ptr %pool, i64 $Pool.next_block
  %outcome = getelementptr i8, ptr %pool, i64 $Pool.outcome
  %wake_pipe = getelementptr i8, ptr %pool, i64 $Pool.wake_pipe
  %may.run = call i1 @has_default_float_mode()
  br i1 %may.run, label %take, label %refuse
refuse:
  ret i64 $FOREIGN_FLOAT_MODE
take:
  %was.taken = atomicrmw xchg ptr %taken, i64 1 acquire
  %free = icmp eq i64 %was.taken, 0
  br i1 %free, label %begin, label %queue
queue:
  call i32 @usleep(i32 20)
  br label %take
begin:
  store i64 0, ptr %next_block
  store i64 0, ptr %outcome
  %alone = icmp ule i64 %blocks, 1
  br i1 %alone, label %work, label %invite
invite:
  store atomic ptr %launch, ptr %open_launch release, align 8
  atomicrmw add ptr %ticket, i64 1 seq_cst
  %sleepers = load atomic i64, ptr %asleep seq_cst, align 8
  %all.awake = icmp eq i64 %sleepers, 0
  br i1 %all.awake, label %work, label %wake
wake:
  %other.blocks = sub i64 %blocks, 1
  %wanted = call i64 @llvm.umin.i64(i64 %sleepers, i64 %other.blocks)
  %pipe = load i32, ptr %wake_pipe
  call i64 @write(i32 %pipe, ptr %wakeups, i64 %wanted)
  br label %work
work:
  call void @run_blocks(ptr %launch, i64 0)
  br i1 %alone, label %finish, label %close
close:
  store atomic ptr null, ptr %open_launch seq_cst, align 8
  br label %wait
wait:
  %helpers = load atomic i64, ptr %working seq_cst, align 8
  %all.done = icmp eq i64 %helpers, 0
  br i1 %all.done, label %finish, label %yield
yield:
  call i32 @sched_yield()
  br label %wait
finish:
  %failure = load i64, ptr %outcome
  store volatile i32 0, ptr %stop
  store atomic i64 0, ptr %taken release, align 8
  ret i64 %failure
}

; The body of a helper's thread, which never returns.
define ptr @help(ptr %pool) nounwind {
entry:
  %wakeup = alloca i8
  %ticket = getelementptr i8, ptr %pool, i64 $Pool.ticket
  %open_launch = getelementptr i8, ptr %pool, i64 $Pool.open_launch
  %working = getelementptr i8, ptr %pool, i64 $Pool.working
  %asleep = getelementptr i8, ptr %pool, i64 $Pool.asleep
  %started = getelementptr i8, ptr %pool, i64 $Pool.started
  %sleep_pipe = getelementptr i8, ptr %pool, i64 $Pool.sleep_pipe
  %pipe = load i32, ptr %sleep_pipe
  %earlier = atomicrmw add ptr %started, i64 1 monotonic
  %worker = add i64 %earlier, 1
  call i32 @fesetmode(ptr inttoptr (i64 $FE_DEFAULT to ptr))
  br label %poll
poll:
  %seen = phi i64 [0, %entry], [%now, %leave], [%seen, %yield], [%seen, %rise]
  %polls.left = phi i32 [0, %entry], [$POLLS_BEFORE_SLEEP, %leave], [%fewer, %yield], [0, %rise]
  %now = load atomic i64, ptr %ticket seq_cst, align 8
  %new = icmp ne i64 %now, %seen
  br i1 %new, label %join, label %idle
idle:
  %tired = icmp eq i32 %polls.left, 0
  br i1 %tired, label %announce.sleep, label %yield
yield:
  %fewer = sub i32 %polls.left, 1
  call i32 @sched_yield()
  br label %poll
announce.sleep:
  atomicrmw add ptr %asleep, i64 1 seq_cst
  %latest = load atomic i64, ptr %ticket seq_cst, align 8
  %quiet = icmp eq i64 %latest, %seen
  br i1 %quiet, label %sleep, label %rise
sleep:
  call i64 @read(i32 %pipe, ptr %wakeup, i64 1)
  br label %rise
rise:
  atomicrmw sub ptr %asleep, i64 1 seq_cst
  br label %poll
join:
  atomicrmw add ptr %working, i64 1 seq_cst
  %launch = load atomic ptr, ptr %open_launch seq_cst, align 8
  %late = icmp eq ptr %launch, null
  br i1 %late, label %leave, label %work
work:
  call void @run_blocks(ptr %launch, i64 %worker)
  br label %leave
leave:
  atomicrmw sub ptr %working, i64 1 seq_cst
  br label %poll
}
