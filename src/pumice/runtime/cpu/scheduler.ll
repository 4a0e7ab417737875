; Hands a launch's blocks to threads. `workers.py` declares the structures Pool, Launch, Job, Failure and Report, and
; fills in the names that start with a dollar sign.
;
; The thread that launches always runs blocks itself, so launches from different threads make progress together. The
; helpers, one for each further core, serve one launch at a time. A helper stays awake for a while after a launch, since
; the next usually follows at once, and then sleeps on a pipe.
;
; Blocks go out in order, so one that waits for an earlier one never waits for ever. One that waits for a later block
; calls @stall, which starts extra threads until the launch moves again. A seed changes the order, by @shuffled.

declare i32 @sched_yield()
declare i32 @usleep(i32)
declare i32 @clock_gettime(i32, ptr)
declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)
declare i32 @fegetmode(ptr)
declare i32 @fesetmode(ptr)
declare ptr @malloc(i64)
declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @munmap(ptr, i64)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_detach(i64)

; Makes the additions that `deferred_sums` has put off. An entry of the table is an address, then the sum that is owed
; to it. If the kernel defers no sums, their size is 0.
define internal void @settle_sums(ptr %table, i64 %bytes.of.sum) nounwind {
entry:
  %is.wide = icmp eq i64 %bytes.of.sum, 8
  %is.unused = icmp eq i64 %bytes.of.sum, 0
  br i1 %is.unused, label %done, label %test
test:
  %offset = phi i64 [0, %entry], [%next.offset, %read], [%next.offset, %clear]
  %next.offset = add i64 %offset, $SUM_ENTRY_BYTES
  %more = icmp ult i64 %offset, $TABLE_BYTES
  br i1 %more, label %read, label %done
read:
  %address.at = getelementptr i8, ptr %table, i64 %offset
  %address = load ptr, ptr %address.at
  %empty = icmp eq ptr %address, null
  br i1 %empty, label %test, label %add
add:
  %sum.at = getelementptr i8, ptr %address.at, i64 8
  br i1 %is.wide, label %add.wide, label %add.narrow
add.wide:
  %wide = load i64, ptr %sum.at
  atomicrmw add ptr %address, i64 %wide monotonic
  br label %clear
add.narrow:
  %narrow = load i32, ptr %sum.at
  atomicrmw add ptr %address, i32 %narrow monotonic
  br label %clear
clear:
  store ptr null, ptr %address.at
  br label %test
done:
  ret void
}

; The first thread to fail records why, and stops the others, which may be waiting for its block.
define internal void @fail(ptr %job, i32 %fault, i64 %block) nounwind noinline {
entry:
  $OPEN_JOB
  %failure.fault = getelementptr i8, ptr %job.failure, i64 $Failure.fault
  %fault.wide = zext i32 %fault to i64
  %exchange = cmpxchg ptr %failure.fault, i64 0, i64 %fault.wide seq_cst seq_cst
  %is.first = extractvalue {i64, i1} %exchange, 1
  br i1 %is.first, label %record, label %done
record:
  %failure.block = getelementptr i8, ptr %job.failure, i64 $Failure.block
  store i64 %block, ptr %failure.block
  store atomic i32 %fault, ptr %stop seq_cst, align 4
  br label %done
done:
  ret void
}

; Returns whether the launch has a report of the same site from this block or an earlier one.
define internal i1 @is_known(ptr %first, i64 %word, i64 %block) nounwind {
entry:
  br label %test
test:
  %report = phi ptr [%first, %entry], [%next, %compare]
  %is.end = icmp eq ptr %report, null
  br i1 %is.end, label %done, label %compare
compare:
  %next.at = getelementptr i8, ptr %report, i64 $Report.next
  %next = load ptr, ptr %next.at
  %word.at = getelementptr i8, ptr %report, i64 $Report.word
  %its.word = load i64, ptr %word.at
  %block.at = getelementptr i8, ptr %report, i64 $Report.block
  %its.block = load i64, ptr %block.at
  %difference = xor i64 %its.word, %word
  %site.difference = lshr i64 %difference, $ADDRESS_BITS
  %is.same.site = icmp eq i64 %site.difference, 0
  %is.earlier = icmp ule i64 %its.block, %block
  %matches = and i1 %is.same.site, %is.earlier
  br i1 %matches, label %done, label %test
done:
  %is.found = phi i1 [false, %test], [true, %compare]
  ret i1 %is.found
}

define internal void @add_report(ptr %list, i64 %word, i64 %detail, i64 %block, i64 %thread) nounwind {
entry:
  %report = call ptr @malloc(i64 $REPORT_BYTES)
  %next.at = getelementptr i8, ptr %report, i64 $Report.next
  %word.at = getelementptr i8, ptr %report, i64 $Report.word
  store i64 %word, ptr %word.at
  %detail.at = getelementptr i8, ptr %report, i64 $Report.detail
  store i64 %detail, ptr %detail.at
  %block.at = getelementptr i8, ptr %report, i64 $Report.block
  store i64 %block, ptr %block.at
  %thread.at = getelementptr i8, ptr %report, i64 $Report.thread
  store i64 %thread, ptr %thread.at
  br label %link
link:
  %first = load atomic ptr, ptr %list acquire, align 8
  store ptr %first, ptr %next.at
  %exchange = cmpxchg ptr %list, ptr %first, ptr %report seq_cst seq_cst
  %is.linked = extractvalue {ptr, i1} %exchange, 1
  br i1 %is.linked, label %done, label %link
done:
  ret void
}

; A block calls this with each of the checker's reports. It returns 0, or the fault with which the block must end.
define internal i32 @report(i64 %sums, i64 %word, i64 %detail, i32 %thread) nounwind {
entry:
  %workspace = inttoptr i64 %sums to ptr
  %job.at = getelementptr i8, ptr %workspace, i64 $STALL_CONTEXT_OFFSET
  %job = load ptr, ptr %job.at
  $OPEN_JOB
  %block.at = getelementptr i8, ptr %workspace, i64 $BLOCK_OFFSET
  %block = load i64, ptr %block.at
  %list = getelementptr i8, ptr %job.failure, i64 $Failure.first_report
  %first = load atomic ptr, ptr %list acquire, align 8
  %is.fatal = icmp slt i64 %word, 0
  %is.known = call i1 @is_known(ptr %first, i64 %word, i64 %block)
  br i1 %is.known, label %count, label %add
add:
  %thread.wide = zext i32 %thread to i64
  call void @add_report(ptr %list, i64 %word, i64 %detail, i64 %block, i64 %thread.wide)
  %fatal.flag = zext i1 %is.fatal to i64
  atomicrmw or ptr %job.has_fatal_report, i64 %fatal.flag seq_cst
  br label %count
count:
  %count.at = getelementptr i8, ptr %workspace, i64 $FATAL_REPORTS_OFFSET
  %earlier = load i64, ptr %count.at
  %increment = zext i1 %is.fatal to i64
  %total = add i64 %earlier, %increment
  store i64 %total, ptr %count.at
  %has.run.away = icmp ugt i64 %total, $MOST_FATAL_REPORTS
  %fault = select i1 %has.run.away, i32 $ABANDONED, i32 0
  ret i32 %fault
}

; Permutes the numbers of this many bits: adding, multiplying by an odd number and folding down can each be undone.
define internal i64 @scramble(i64 %number, i64 %key, i64 %bits) nounwind {
  %limit = shl i64 1, %bits
  %mask = sub i64 %limit, 1
  %half = lshr i64 %bits, 1
  %distance = add i64 %half, 1
  %key.high = lshr i64 %key, 32
  %factor = or i64 %key.high, 1
  %sum = add i64 %number, %key
  %product = mul i64 %sum, %factor
  %kept = and i64 %product, %mask
  %high = lshr i64 %kept, %distance
  %folded = xor i64 %kept, %high
  ret i64 %folded
}

; Returns the block that takes a turn. A number past the grid's end is permuted again, until it comes back inside.
define internal i64 @shuffled(i64 %turn, i64 %seed, i64 %bits, i64 %blocks) nounwind {
entry:
  %run = lshr i64 %turn, %bits
  %run.start = shl i64 %run, %bits
  %second.key = call i64 @llvm.bswap.i64(i64 %seed)
  br label %permute
permute:
  %number = phi i64 [%turn, %entry], [%block, %permute]
  %once = call i64 @scramble(i64 %number, i64 %seed, i64 %bits)
  %twice = call i64 @scramble(i64 %once, i64 %second.key, i64 %bits)
  %block = or i64 %run.start, %twice
  %is.inside = icmp ult i64 %block, %blocks
  br i1 %is.inside, label %done, label %permute
done:
  ret i64 %block
}

; Runs batches of blocks until none is left, or one fails, or with %once after the first. Returns whether any may be left.
define internal i1 @run_blocks(ptr %job, ptr %workspace, i1 %once) nounwind noinline {
entry:
  $OPEN_JOB
  %arguments = getelementptr i8, ptr %launch, i64 $LAUNCH_BYTES
  %shared = getelementptr i8, ptr %workspace, i64 %shared_offset
  %private = getelementptr i8, ptr %workspace, i64 %private_offset
  %frame = getelementptr i8, ptr %workspace, i64 %frame_offset
  %sums = ptrtoint ptr %workspace to i64
  %stall.function.at = getelementptr i8, ptr %workspace, i64 $STALL_FUNCTION_OFFSET
  store ptr @stall, ptr %stall.function.at
  %stall.context.at = getelementptr i8, ptr %workspace, i64 $STALL_CONTEXT_OFFSET
  store ptr %job, ptr %stall.context.at
  %report.function.at = getelementptr i8, ptr %workspace, i64 $REPORT_FUNCTION_OFFSET
  store ptr @report, ptr %report.function.at
  %block.at = getelementptr i8, ptr %workspace, i64 $BLOCK_OFFSET
  %fatal.reports.at = getelementptr i8, ptr %workspace, i64 $FATAL_REPORTS_OFFSET
  %luck.at = getelementptr i8, ptr %workspace, i64 $LUCK_OFFSET
  %is.seeded = icmp ne i64 %seed, 0
  br label %claim
claim:
  %turn = atomicrmw add ptr %job.next_block, i64 %batch seq_cst
  %some = icmp ult i64 %turn, %blocks
  br i1 %some, label %choose, label %done
choose:
  br i1 %is.seeded, label %shuffle, label %locate
shuffle:
  ; A seeded launch has batches of one block.
  %chosen = call i64 @shuffled(i64 %turn, i64 %seed, i64 %shuffled_bits, i64 %blocks)
  %luck = call i64 @scramble(i64 %chosen, i64 %seed, i64 32)
  store i64 %luck, ptr %luck.at
  br label %locate
locate:
  %first = phi i64 [%turn, %choose], [%chosen, %shuffle]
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
  store i64 %number, ptr %block.at
  store i64 0, ptr %fatal.reports.at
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
  br i1 %more, label %check, label %batch.done
batch.done:
  br i1 %once, label %done, label %claim
fail:
  %fault = phi i32 [%stopped, %check], [%result, %run]
  call void @fail(ptr %job, i32 %fault, i64 %number)
  br label %done
done:
  %any.left = phi i1 [false, %claim], [true, %batch.done], [false, %fail]
  call void @settle_sums(ptr %workspace, i64 %bytes_of_a_sum)
  ret i1 %any.left
}

; Returns a new workspace of this many bytes, with its header before it, or null if there is no room.
define internal ptr @map_workspace(i64 %bytes) nounwind {
  %whole = add i64 %bytes, $HEADER_BYTES
  %pages = call ptr @mmap(ptr null, i64 %whole, i32 $READ_AND_WRITE, i32 $PRIVATE_PAGES, i32 -1, i64 0)
  %has.failed = icmp eq ptr %pages, inttoptr (i64 -1 to ptr)
  %workspace = getelementptr i8, ptr %pages, i64 $HEADER_BYTES
  %result = select i1 %has.failed, ptr null, ptr %workspace
  ret ptr %result
}

define internal void @unmap_workspace(ptr %workspace, i64 %bytes) nounwind {
  %whole = add i64 %bytes, $HEADER_BYTES
  %pages = getelementptr i8, ptr %workspace, i64 -$HEADER_BYTES
  call i32 @munmap(ptr %pages, i64 %whole)
  ret void
}

; The body of an extra thread. It runs one block and ends, so a launch that was only slow for a moment is not left with
; more threads than cores.
define internal ptr @run_one_block(ptr %job) nounwind {
entry:
  $OPEN_JOB
  %workspace = call ptr @map_workspace(i64 %used_workspace_bytes)
  %no.room = icmp eq ptr %workspace, null
  br i1 %no.room, label %done, label %work
work:
  call i1 @run_blocks(ptr %job, ptr %workspace, i1 true)
  call void @unmap_workspace(ptr %workspace, i64 %used_workspace_bytes)
  br label %done
done:
  atomicrmw sub ptr %job.extra_threads, i64 1 seq_cst
  ret ptr null
}

; Starts as many extra threads as there are already, and %more.threads besides, while blocks are left and the limit allows.
define internal void @add_threads(ptr %job, i64 %more.threads, i64 %unclaimed) nounwind {
entry:
  %thread.at = alloca i64
  %job.extra_threads = getelementptr i8, ptr %job, i64 $Job.extra_threads
  %present = load atomic i64, ptr %job.extra_threads seq_cst, align 8
  %doubling = add i64 %present, %more.threads
  %useful = call i64 @llvm.umin.i64(i64 %doubling, i64 %unclaimed)
  br label %test
test:
  %started = phi i64 [0, %entry], [%next, %detach]
  %more = icmp ult i64 %started, %useful
  br i1 %more, label %count, label %done
count:
  %earlier = atomicrmw add ptr %job.extra_threads, i64 1 seq_cst
  %is.allowed = icmp ult i64 %earlier, $MOST_EXTRA_THREADS
  br i1 %is.allowed, label %start, label %give.up
start:
  %error = call i32 @pthread_create(ptr %thread.at, ptr null, ptr @run_one_block, ptr %job)
  %has.started = icmp eq i32 %error, 0
  br i1 %has.started, label %detach, label %give.up
detach:
  %thread = load i64, ptr %thread.at
  call i32 @pthread_detach(i64 %thread)
  %next = add i64 %started, 1
  br label %test
give.up:
  atomicrmw sub ptr %job.extra_threads, i64 1 seq_cst
  br label %done
done:
  ret void
}

define internal i64 @nanoseconds() nounwind {
  %time = alloca {i64, i64}
  call i32 @clock_gettime(i32 $CLOCK_MONOTONIC, ptr %time)
  %parts = load {i64, i64}, ptr %time
  %seconds = extractvalue {i64, i64} %parts, 0
  %fraction = extractvalue {i64, i64} %parts, 1
  %whole = mul i64 %seconds, 1000000000
  %total = add i64 %whole, %fraction
  ret i64 %total
}

; A block calls this when it has spun for a while. %idle.calls counts the calls since it has been idle for long.
; If no block has been claimed for some time, the blocks that run may all be waiting for one that does not.
define internal void @stall(ptr %job, i32 %idle.calls) nounwind {
entry:
  $OPEN_JOB
  %has.fatal.report = load atomic i64, ptr %job.has_fatal_report monotonic, align 8
  %is.doomed = icmp ne i64 %has.fatal.report, 0
  br i1 %is.doomed, label %abandon, label %look
abandon:
  ; The block may be waiting for a write that the checker has skipped.
  call void @fail(ptr %job, i32 $ABANDONED, i64 0)
  ret void
look:
  %claimed = load atomic i64, ptr %job.next_block seq_cst, align 8
  %any.left = icmp ult i64 %claimed, %blocks
  br i1 %any.left, label %compare, label %rest
compare:
  %now = call i64 @nanoseconds()
  %claimed.before = load atomic i64, ptr %job.claimed_at_last_stall seq_cst, align 8
  %has.moved = icmp ne i64 %claimed, %claimed.before
  br i1 %has.moved, label %restart.clock, label %read.clock
restart.clock:
  store atomic i64 %now, ptr %job.stalled_since seq_cst, align 8
  store atomic i64 %claimed, ptr %job.claimed_at_last_stall seq_cst, align 8
  br label %rest
read.clock:
  %since = load atomic i64, ptr %job.stalled_since seq_cst, align 8
  %waited = sub i64 %now, %since
  %is.stuck = icmp sgt i64 %waited, $PATIENCE_NANOSECONDS
  br i1 %is.stuck, label %volunteer, label %rest
volunteer:
  %exchange = cmpxchg ptr %job.stalled_since, i64 %since, i64 %now seq_cst seq_cst
  %is.chosen = extractvalue {i64, i1} %exchange, 1
  br i1 %is.chosen, label %grow, label %rest
grow:
  %unclaimed = sub i64 %blocks, %claimed
  call void @add_threads(ptr %job, i64 %first_extra_threads, i64 %unclaimed)
  br label %rest
rest:
  ; Hundreds of threads that only yield would starve the one that has work to do.
  %extra = load atomic i64, ptr %job.extra_threads monotonic, align 8
  %is.crowded = icmp ne i64 %extra, 0
  %is.idle = icmp ne i32 %idle.calls, 0
  %should.sleep = and i1 %is.crowded, %is.idle
  br i1 %should.sleep, label %sleep, label %yield
sleep:
  %sleepers = trunc i64 %extra to i32
  %shortest = mul i32 %sleepers, $SLEEP_MICROSECONDS_PER_THREAD
  ; The longer a wait has lasted, the less a late waking matters, and the more the cores are needed for the work.
  %growth = udiv i32 %idle.calls, $SLEEPS_PER_STEP
  %step = add i32 %growth, 1
  %factor = call i32 @llvm.umin(i32 %step, i32 $LONGEST_SLEEP_FACTOR)
  %microseconds = mul i32 %shortest, %factor
  call i32 @usleep(i32 %microseconds)
  ret void
yield:
  call i32 @sched_yield()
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

define internal i1 @try_to_take(ptr %flag) nounwind {
  %was.taken = atomicrmw xchg ptr %flag, i64 1 acquire
  %is.mine = icmp eq i64 %was.taken, 0
  ret i1 %is.mine
}

define internal void @wait_for_zero(ptr %counter) nounwind {
entry:
  br label %test
test:
  %count = load atomic i64, ptr %counter seq_cst, align 8
  %is.zero = icmp eq i64 %count, 0
  br i1 %is.zero, label %done, label %yield
yield:
  call i32 @sched_yield()
  br label %test
done:
  ret void
}

; Runs all the blocks, together with the helpers from the moment that no other launch has them.
define internal void @run_with_helpers(ptr %job, ptr %workspace) nounwind {
entry:
  %wakeups = alloca [$MAX_WORKERS x i8]
  $OPEN_JOB
  $OPEN_POOL
  br label %ask
ask:
  %has.helpers = call i1 @try_to_take(ptr %pool.helpers_taken)
  br i1 %has.helpers, label %invite, label %work.alone
work.alone:
  %any.left = call i1 @run_blocks(ptr %job, ptr %workspace, i1 true)
  br i1 %any.left, label %ask, label %done
invite:
  store atomic ptr %job, ptr %pool.open_job release, align 8
  atomicrmw add ptr %pool.ticket, i64 1 seq_cst
  %sleepers = load atomic i64, ptr %pool.asleep seq_cst, align 8
  %all.awake = icmp eq i64 %sleepers, 0
  br i1 %all.awake, label %work, label %wake
wake:
  %other.blocks = sub i64 %blocks, 1
  %wanted = call i64 @llvm.umin.i64(i64 %sleepers, i64 %other.blocks)
  %pipe = load i32, ptr %pool.wake_pipe
  call i64 @write(i32 %pipe, ptr %wakeups, i64 %wanted)
  br label %work
work:
  call i1 @run_blocks(ptr %job, ptr %workspace, i1 false)
  store atomic ptr null, ptr %pool.open_job seq_cst, align 8
  call void @wait_for_zero(ptr %pool.working)
  store atomic i64 0, ptr %pool.helpers_taken release, align 8
  br label %done
done:
  ret void
}

; Returns 0, FOREIGN_FLOAT_MODE, or the address of a Failure that the caller must free.
define i64 @launch(ptr %given) nounwind {
entry:
  %job = alloca [$JOB_BYTES x i8], align $CACHE_LINE_BYTES
  store [$JOB_WORDS x i64] zeroinitializer, ptr %job
  %given.at = getelementptr i8, ptr %job, i64 $Job.launch
  store ptr %given, ptr %given.at
  $OPEN_JOB
  $OPEN_POOL
  %may.run = call i1 @has_default_float_mode()
  br i1 %may.run, label %find.workspace, label %refuse
refuse:
  ret i64 $FOREIGN_FLOAT_MODE
find.workspace:
  %has.first = call i1 @try_to_take(ptr %pool.first_workspace_taken)
  br i1 %has.first, label %begin, label %map
map:
  %mapped = call ptr @map_workspace(i64 %used_workspace_bytes)
  %no.room = icmp eq ptr %mapped, null
  br i1 %no.room, label %wait.for.room, label %begin
wait.for.room:
  call i32 @usleep(i32 $RETRY_MICROSECONDS)
  br label %find.workspace
begin:
  %workspace = phi ptr [%workspaces, %find.workspace], [%mapped, %map]
  %alone = icmp eq i64 %wants_helpers, 0
  br i1 %alone, label %work.alone, label %work.together
work.alone:
  %is.one.block = icmp ule i64 %blocks, 1
  call i1 @run_blocks(ptr %job, ptr %workspace, i1 %is.one.block)
  br label %finish
work.together:
  call void @run_with_helpers(ptr %job, ptr %workspace)
  br label %finish
finish:
  call void @wait_for_zero(ptr %job.extra_threads)
  br i1 %has.first, label %give.back, label %unmap
give.back:
  store atomic i64 0, ptr %pool.first_workspace_taken release, align 8
  br label %conclude
unmap:
  call void @unmap_workspace(ptr %workspace, i64 %used_workspace_bytes)
  br label %conclude
conclude:
  %fault.at = getelementptr i8, ptr %job.failure, i64 $Failure.fault
  %fault = load i64, ptr %fault.at
  %first.report.at = getelementptr i8, ptr %job.failure, i64 $Failure.first_report
  %first.report = load i64, ptr %first.report.at
  %either = or i64 %fault, %first.report
  %fine = icmp eq i64 %either, 0
  br i1 %fine, label %succeed, label %report
succeed:
  ret i64 0
report:
  %failure = load [$FAILURE_BYTES x i8], ptr %job.failure
  %copy = call ptr @malloc(i64 $FAILURE_BYTES)
  store [$FAILURE_BYTES x i8] %failure, ptr %copy
  %address = ptrtoint ptr %copy to i64
  ret i64 %address
}

define internal void @help_with(ptr %job, i64 %worker) nounwind {
  $OPEN_JOB
  %offset = mul i64 %workspace_stride, %worker
  %workspace = getelementptr i8, ptr %workspaces, i64 %offset
  call i1 @run_blocks(ptr %job, ptr %workspace, i1 false)
  ret void
}

; The body of a helper's thread, which never returns.
define ptr @help(ptr %pool) nounwind {
entry:
  %wakeup = alloca i8
  $OPEN_POOL
  %pipe = load i32, ptr %pool.sleep_pipe
  %earlier = atomicrmw add ptr %pool.started, i64 1 monotonic
  %worker = add i64 %earlier, 1
  call i32 @fesetmode(ptr inttoptr (i64 $FE_DEFAULT to ptr))
  br label %poll
poll:
  %seen = phi i64 [0, %entry], [%now, %leave], [%seen, %yield], [%seen, %rise]
  %polls.left = phi i32 [0, %entry], [$POLLS_BEFORE_SLEEP, %leave], [%fewer, %yield], [0, %rise]
  %now = load atomic i64, ptr %pool.ticket seq_cst, align 8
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
  atomicrmw add ptr %pool.asleep, i64 1 seq_cst
  %latest = load atomic i64, ptr %pool.ticket seq_cst, align 8
  %quiet = icmp eq i64 %latest, %seen
  br i1 %quiet, label %sleep, label %rise
sleep:
  call i64 @read(i32 %pipe, ptr %wakeup, i64 1)
  br label %rise
rise:
  atomicrmw sub ptr %pool.asleep, i64 1 seq_cst
  br label %poll
join:
  atomicrmw add ptr %pool.working, i64 1 seq_cst
  %job = load atomic ptr, ptr %pool.open_job seq_cst, align 8
  %late = icmp eq ptr %job, null
  br i1 %late, label %leave, label %work
work:
  call void @help_with(ptr %job, i64 %worker)
  br label %leave
leave:
  atomicrmw sub ptr %pool.working, i64 1 seq_cst
  br label %poll
}
