; Lends the GIL to CUDA's calls while its holder is blocked. This file is joined to `bootstrap.ll`.
;
; An extension module may keep the GIL while it waits for a thread of its own, or for a lock that such a thread holds.
; A GPU's driver lets that thread call CUDA. Here the call needs the GIL, so both threads would wait for ever.
;
; So once a second thread has called CUDA, a watchdog runs for as long as calls go on. It starts a probe, which takes
; the GIL and ends. If the probe takes long, each thread that sleeps in a futex gets SIGURG, which programs ignore by
; default. In the thread that has the GIL, the handler releases it for a moment, as the extension itself could have.

declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_detach(i64)
declare i32 @pthread_timedjoin_np(i64, ptr, ptr)
declare i32 @clock_gettime(i32, ptr)
declare i32 @usleep(i32)
declare i32 @getpid()
declare i64 @syscall(i64, i64, i64, i64)
declare ptr @opendir(ptr)
declare ptr @readdir(ptr)
declare i32 @dirfd(ptr)
declare i32 @closedir(ptr)
declare i32 @openat(i32, ptr, i32)
declare i64 @read(i32, ptr, i64)
declare i32 @close(i32)
declare i32 @atoi(ptr)
declare i32 @backtrace(ptr, i32)
declare i32 @dladdr(ptr, ptr)
declare ptr @__errno_location()

declare void @PyEval_RestoreThread(ptr)

%Time = type {i64, i64}  ; the seconds and the nanoseconds
%Symbol = type {ptr, ptr, ptr, ptr}  ; the file's name and its base, and the symbol's name and its address
%FolderEntry = type {i64, i64, i16, i8, [256 x i8]}  ; the name comes last

@has.other.threads = internal global i32 0
@calls.begun = internal global i64 0
@calls.ended = internal global i64 0
@has.watchdog = internal global i32 0

; ---- Counting calls

; Returns whether the call is counted. In a native program, no extension has the GIL.
define internal i1 @begin_watched_call() #0 {
entry:
  %thread = alloca i64
  %is.embedded = call i1 @flag(i64 $State.is_embedded)
  br i1 %is.embedded, label %no, label %check.known
check.known:
  %others = load volatile i32, ptr @has.other.threads
  %has.others = icmp ne i32 %others, 0
  br i1 %has.others, label %count, label %check.thread
check.thread:
  %is.main = call i1 @is_main_thread()
  br i1 %is.main, label %no, label %note
note:
  store volatile i32 1, ptr @has.other.threads
  br label %count
count:
  atomicrmw add ptr @calls.begun, i64 1 seq_cst
  %had.watchdog = atomicrmw xchg ptr @has.watchdog, i32 1 seq_cst
  %needs.watchdog = icmp eq i32 %had.watchdog, 0
  br i1 %needs.watchdog, label %start, label %yes
start:
  %status = call i32 @pthread_create(ptr %thread, ptr null, ptr @watch, ptr null)
  %has.started = icmp eq i32 %status, 0
  br i1 %has.started, label %detach, label %give.up
detach:
  %watchdog = load i64, ptr %thread
  call i32 @pthread_detach(i64 %watchdog)
  br label %yes
give.up:
  store atomic i32 0, ptr @has.watchdog seq_cst, align 4
  br label %yes
yes:
  ret i1 true
no:
  ret i1 false
}

define internal void @end_watched_call(i1 %is.counted) #0 {
entry:
  br i1 %is.counted, label %count, label %done
count:
  atomicrmw add ptr @calls.ended, i64 1 seq_cst
  br label %done
done:
  ret void
}

; The main thread's key is set, so that only its first call asks the kernel.
define internal i1 @is_main_thread() #0 {
entry:
  %key = load i32, ptr @main_key
  %mark = call ptr @pthread_getspecific(i32 %key)
  %is.marked = icmp ne ptr %mark, null
  br i1 %is.marked, label %yes, label %ask
yes:
  ret i1 true
ask:
  %wide.thread = call i64 @syscall(i64 $SYS_gettid, i64 0, i64 0, i64 0)
  %thread = trunc i64 %wide.thread to i32
  %process = call i32 @getpid()
  %is.main = icmp eq i32 %thread, %process
  %new.mark = inttoptr i1 %is.main to ptr
  call i32 @pthread_setspecific(i32 %key, ptr %new.mark)
  ret i1 %is.main
}

; ---- The watchdog

; It ends after a round in which no call began and none was in progress.
define internal ptr @watch(ptr %unused) #0 {
entry:
  %all.signals = alloca %SignalSet
  call i32 @sigfillset(ptr %all.signals)
  call i32 @pthread_sigmask(i32 $SIG_BLOCK, ptr %all.signals, ptr null)
  br label %round
round:
  %patience = phi i64 [$FIRST_PATIENCE_NANOSECONDS, %entry], [%patience, %idle], [%patience, %resign], [%next.patience, %probe]
  %ended.before = load atomic i64, ptr @calls.ended seq_cst, align 8
  call i32 @usleep(i32 $LOAN_MICROSECONDS)
  %ended = load atomic i64, ptr @calls.ended seq_cst, align 8
  %begun = load atomic i64, ptr @calls.begun seq_cst, align 8
  %is.calling = icmp ne i64 %begun, %ended
  br i1 %is.calling, label %check.python, label %idle
check.python:
  %has.ended = call i1 @flag(i64 $State.has_ended)
  br i1 %has.ended, label %done, label %probe
probe:
  %has.lent = call i1 @see_that_gil_moves(i64 %patience)
  %next.patience = select i1 %has.lent, i64 $PATIENCE_NANOSECONDS, i64 $FIRST_PATIENCE_NANOSECONDS
  br label %round
idle:
  %was.calling = icmp ne i64 %ended, %ended.before
  br i1 %was.calling, label %round, label %leave
leave:
  store atomic i32 0, ptr @has.watchdog seq_cst, align 4
  %begun.since = load atomic i64, ptr @calls.begun seq_cst, align 8
  %is.missed = icmp ne i64 %begun.since, %begun
  br i1 %is.missed, label %resign, label %done
resign:
  ; A call has just begun, and may have counted on this thread.
  %successor = atomicrmw xchg ptr @has.watchdog, i32 1 seq_cst
  %has.successor = icmp ne i32 %successor, 0
  br i1 %has.successor, label %done, label %round
done:
  ret ptr null
}

; Returns once some other thread has been able to take the GIL, and says whether that needed a signal.
define internal i1 @see_that_gil_moves(i64 %first.patience) #0 {
entry:
  %thread = alloca i64
  %status = call i32 @pthread_create(ptr %thread, ptr null, ptr @probe_gil, ptr null)
  %has.started = icmp eq i32 %status, 0
  br i1 %has.started, label %wait, label %no
wait:
  %has.signalled = phi i1 [false, %entry], [true, %signal]
  %patience = phi i64 [%first.patience, %entry], [$FIRST_PATIENCE_NANOSECONDS, %signal]
  %probe = load i64, ptr %thread
  %has.joined = call i1 @join_within(i64 %probe, i64 %patience)
  br i1 %has.joined, label %done, label %signal
signal:
  call void @signal_sleepers()
  br label %wait
done:
  ret i1 %has.signalled
no:
  ret i1 false
}

define internal ptr @probe_gil(ptr %unused) #0 {
  %gil = call i32 @PyGILState_Ensure()
  call void @PyGILState_Release(i32 %gil)
  ret ptr null
}

define internal i1 @join_within(i64 %thread, i64 %nanoseconds) #0 {
  %time.at = alloca %Time
  call i32 @clock_gettime(i32 $CLOCK_REALTIME, ptr %time.at)
  %now = load %Time, ptr %time.at
  %now.seconds = extractvalue %Time %now, 0
  %now.fraction = extractvalue %Time %now, 1
  %later = add i64 %now.fraction, %nanoseconds
  %carry = udiv i64 %later, 1000000000
  %seconds = add i64 %now.seconds, %carry
  %fraction = urem i64 %later, 1000000000
  %with.seconds = insertvalue %Time %now, i64 %seconds, 0
  %deadline = insertvalue %Time %with.seconds, i64 %fraction, 1
  store %Time %deadline, ptr %time.at
  %status = call i32 @pthread_timedjoin_np(i64 %thread, ptr null, ptr %time.at)
  %has.joined = icmp eq i32 %status, 0
  ret i1 %has.joined
}

; A wait in a futex goes on after a signal, where a sleep or a poll would end early.
define internal void @signal_sleepers() #0 {
entry:
  %can.lend = call i1 @prepare_loans()
  br i1 %can.lend, label %open, label %done
open:
  %folder = call ptr @opendir(ptr @text.threads_folder)
  %is.open = icmp ne ptr %folder, null
  br i1 %is.open, label %next, label %done
next:
  %listed = call ptr @readdir(ptr %folder)
  %is.listed = icmp ne ptr %listed, null
  br i1 %is.listed, label %look, label %close
look:
  %name = getelementptr %FolderEntry, ptr %listed, i32 0, i32 4
  %thread = call i32 @atoi(ptr %name)
  %is.thread = icmp ne i32 %thread, 0
  %system.call = call i32 @system_call_of(ptr %folder, ptr %name)
  %is.in.futex = icmp eq i32 %system.call, $SYS_futex
  %is.sleeper = and i1 %is.thread, %is.in.futex
  br i1 %is.sleeper, label %signal, label %next
signal:
  %process = call i32 @getpid()
  %wide.process = sext i32 %process to i64
  %wide.thread = sext i32 %thread to i64
  call i64 @syscall(i64 $SYS_tgkill, i64 %wide.process, i64 %wide.thread, i64 $SIGURG)
  br label %next
close:
  call i32 @closedir(ptr %folder)
  br label %done
done:
  ret void
}

; Returns the number of the system call in which a thread is blocked, or 0 if that cannot be read.
define internal i32 @system_call_of(ptr %threads, ptr %name) #0 {
  %text = alloca i64
  store i64 0, ptr %text
  %all = call i32 @dirfd(ptr %threads)
  %one = call i32 @openat(i32 %all, ptr %name, i32 $O_RDONLY_AND_CLOEXEC)
  %file = call i32 @openat(i32 %one, ptr @text.syscall_file, i32 $O_RDONLY_AND_CLOEXEC)
  call i64 @read(i32 %file, ptr %text, i64 7)  ; the last byte stays null
  call i32 @close(i32 %file)
  call i32 @close(i32 %one)
  %number = call i32 @atoi(ptr %text)
  ret i32 %number
}

; Installs the handler, unless another library of stubs or the program has one. Once a process has had a second
; interpreter, Python tells every thread that it holds the GIL, even this one, and then no loan is safe.
define internal i1 @prepare_loans() #0 {
entry:
  %action = alloca %SignalAction
  %frame = alloca ptr
  %holds.gil = call i32 @PyGILState_Check()
  %is.reliable = icmp eq i32 %holds.gil, 0
  br i1 %is.reliable, label %look, label %done
look:
  call i32 @sigaction(i32 $SIGURG, ptr null, ptr %action)
  %handler = load i64, ptr %action
  %is.function = icmp ugt i64 %handler, $SIG_IGN
  br i1 %is.function, label %done, label %install
install:
  call i32 @backtrace(ptr %frame, i32 1)  ; the first call loads a library, which a signal handler must not
  store %SignalAction {ptr @lend_gil, %SignalSet zeroinitializer, i32 $SA_RESTART_AND_SIGINFO, ptr null}, ptr %action
  call i32 @sigaction(i32 $SIGURG, ptr %action, ptr null)
  br label %done
done:
  ret i1 %is.reliable
}

; ---- The loan

define internal void @lend_gil(i32 %signal, ptr %information, ptr %context) #0 {
entry:
  %errno.at = call ptr @__errno_location()
  %errno = load i32, ptr %errno.at
  %has.ended = call i1 @flag(i64 $State.has_ended)
  br i1 %has.ended, label %done, label %check.gil
check.gil:
  %holds.gil = call i32 @PyGILState_Check()
  %is.holder = icmp ne i32 %holds.gil, 0
  br i1 %is.holder, label %check.place, label %done
check.place:
  %place.at = getelementptr i8, ptr %context, i64 $PROGRAM_COUNTER_OFFSET
  %place = load ptr, ptr %place.at
  %is.blocked = call i1 @is_at_system_call(ptr %place)
  br i1 %is.blocked, label %check.caller, label %done
check.caller:
  %is.extension = call i1 @is_called_by_extension(ptr %place)
  br i1 %is.extension, label %lend, label %done
lend:
  %thread = call ptr @PyEval_SaveThread()
  call i32 @usleep(i32 $LOAN_MICROSECONDS)
  call void @PyEval_RestoreThread(ptr %thread)
  br label %done
done:
  store i32 %errno, ptr %errno.at
  ret void
}

; The thread may have woken since the watchdog looked. A call that will be restarted is at its instruction, and one
; that has been cut short is after it.
define internal i1 @is_at_system_call(ptr %place) #0 {
  %earlier = getelementptr $SYSTEM_CALL_TYPE, ptr %place, i64 -1
  %this = load $SYSTEM_CALL_TYPE, ptr %place, align 1
  %last = load $SYSTEM_CALL_TYPE, ptr %earlier, align 1
  %is.at = icmp eq $SYSTEM_CALL_TYPE %this, $SYSTEM_CALL
  %is.after = icmp eq $SYSTEM_CALL_TYPE %last, $SYSTEM_CALL
  %is.either = or i1 %is.at, %is.after
  ret i1 %is.either
}

; Python itself may wait, as in `malloc`, while its objects are half changed. So the library that makes the system call
; must have been called by some other file than Python's.
define internal i1 @is_called_by_extension(ptr %place) #0 {
entry:
  %frames = alloca [$MOST_FRAMES x ptr]
  %depth = call i32 @backtrace(ptr %frames, i32 $MOST_FRAMES)
  %waiting.file = call ptr @file_of(ptr %place)
  %python.function = load volatile ptr, ptr @address.PyEval_RestoreThread
  %python.file = call ptr @file_of(ptr %python.function)
  br label %next
next:
  %index = phi i32 [0, %entry], [%following, %look]
  %was.past.handler = phi i1 [false, %entry], [%is.past.handler, %look]
  %has.frame = icmp slt i32 %index, %depth
  br i1 %has.frame, label %look, label %no
look:
  %frame.at = getelementptr ptr, ptr %frames, i32 %index
  %frame = load ptr, ptr %frame.at
  %following = add i32 %index, 1
  %is.interrupted = icmp eq ptr %frame, %place
  %is.past.handler = or i1 %was.past.handler, %is.interrupted
  %file = call ptr @file_of(ptr %frame)
  %is.other.file = icmp ne ptr %file, %waiting.file
  %is.caller = and i1 %is.past.handler, %is.other.file
  br i1 %is.caller, label %judge, label %next
judge:
  %is.extension = icmp ne ptr %file, %python.file
  ret i1 %is.extension
no:
  ret i1 false
}

define internal ptr @file_of(ptr %address) #0 {
  %symbol = alloca %Symbol
  %base.at = getelementptr %Symbol, ptr %symbol, i32 0, i32 1
  store ptr null, ptr %base.at
  call i32 @dladdr(ptr %address, ptr %symbol)
  %base = load ptr, ptr %base.at
  ret ptr %base
}
