; The passage from a program's call into Python, which every library of stubs has a copy of. `stubs.py` adds the stubs
; and the strings, fills in the names that start with a dollar sign, and binds each declaration: those of Python with
; dlsym, and the others through the dynamic linker. `table.py` declares the structure State.
;
; A call must leave the program as a GPU's driver would. So it keeps the program's floating-point environment, the
; exception that Python is raising, and the effect of Ctrl-C.

declare ptr @dlopen(ptr, i32)
declare ptr @dlsym(ptr, ptr)
declare void @_exit(i32)
declare i64 @strlen(ptr)
declare i64 @write(i32, ptr, i64)
declare i32 @fegetenv(ptr)
declare i32 @fesetenv(ptr)
declare i32 @fesetmode(ptr)
declare i32 @raise(i32)
declare i32 @sigaction(i32, ptr, ptr)
declare i32 @sigfillset(ptr)
declare i32 @pthread_sigmask(i32, ptr, ptr)
declare i32 @pthread_once(ptr, ptr)
declare i32 @pthread_key_create(ptr, ptr)
declare i32 @pthread_setspecific(i32, ptr)
declare ptr @pthread_getspecific(i32)

declare void @PyPreConfig_InitPythonConfig(ptr)
declare void @Py_PreInitialize(ptr, ptr)
declare void @Py_SetProgramName(ptr)
declare void @Py_InitializeEx(i32)
declare i32 @Py_IsInitialized()
declare ptr @PyImport_ImportModule(ptr)
declare i32 @PyRun_SimpleString(ptr)
declare ptr @PyEval_SaveThread()
declare i32 @PyGILState_Check()
declare i32 @PyGILState_Ensure()
declare void @PyGILState_Release(i32)
declare ptr @PyGILState_GetThisThreadState()
declare void @PyThreadState_Clear(ptr)
declare void @PyThreadState_Delete(ptr)
declare void @PyErr_Fetch(ptr, ptr, ptr)
declare void @PyErr_Restore(ptr, ptr, ptr)
declare i32 @PyErr_CheckSignals()
declare i32 @PyOS_InterruptOccurred()
declare i32 @_PyOS_IsMainThread()
declare i32 @Py_AddPendingCall(ptr, ptr)
declare ptr @PyBytes_FromStringAndSize(ptr, i64)
declare ptr @PyObject_CallOneArg(ptr, ptr)
declare i64 @PyLong_AsUnsignedLongLongMask(ptr)
declare ptr @PyErr_Occurred()
declare void @PyErr_WriteUnraisable(ptr)
declare void @Py_DecRef(ptr)

%SignalSet = type [16 x i64]
%SignalAction = type {ptr, %SignalSet, i32, ptr}  ; the handler, the mask, the flags and the restorer
%Exception = type {ptr, ptr, ptr}  ; the type, the value and the traceback

@state = internal global [$STATE_BYTES x i8] zeroinitializer, align 8
@handlers = internal global [$STUB_COUNT x i64] zeroinitializer  ; each is 0 until its stub's first call
@once = internal global i32 0
@thread_key = internal global i32 0
@passage_key = internal global i32 0  ; a thread's value is not null while it takes or releases the GIL
@main_key = internal global i32 0  ; see `gil_loans.ll`

define ptr @pumice_state() #0 {
  ret ptr @state
}

; Every stub jumps here with its number. `nest` is a register that no argument uses. The GIL is taken once, for
; the whole call, so a handler that is not Python's must be quick.
define internal i64 @dispatch(ptr nest %number, $ARGUMENTS) noinline #0 {
entry:
  %host.environment = alloca [$ENVIRONMENT_BYTES x i8], align 8
  %host.action = alloca %SignalAction
  %exception = alloca %Exception
  %frame = alloca [$FRAME_BYTES x i8], align 8
  %index = ptrtoint ptr %number to i64
  %may.enter = call i1 @may_enter_python()
  br i1 %may.enter, label %enter, label %stay.out
stay.out:
  %answer = call i64 @answer_without_python(i64 %index, i64 %word1)
  ret i64 %answer
enter:
  call i32 @fegetenv(ptr %host.environment)
  call i32 @fesetmode(ptr inttoptr (i64 $FE_DEFAULT to ptr))
  call i32 @pthread_once(ptr @once, ptr @start)
  %is.watched = call i1 @begin_watched_call()
  call void @set_in_passage(i1 true)
  %gil = call i32 @take_gil()
  call void @set_in_passage(i1 false)
  %is.holding = call i1 @hold_ctrl_c_from_python(ptr %host.action)
  call void @set_exception_aside(ptr %exception)
  %handler = call i64 @handler_of(i64 %index)
  %is.python = icmp slt i64 %handler, 0
  br i1 %is.python, label %python, label %native
python:
  $STORE_ARGUMENTS
  %object.address = sub i64 0, %handler
  %object = inttoptr i64 %object.address to ptr
  %python.result = call i64 @call_python(ptr %object, ptr %frame, i64 $FRAME_BYTES, i64 $ERROR_UNKNOWN)
  br label %served
native:
  %function = inttoptr i64 %handler to ptr
  %native.result = call i64 %function($ARGUMENTS)
  br label %served
served:
  %result = phi i64 [%python.result, %python], [%native.result, %native]
  call void @restore_exception(ptr %exception)
  call void @set_in_passage(i1 true)
  call void @PyGILState_Release(i32 %gil)
  call void @set_in_passage(i1 false)
  call void @end_watched_call(i1 %is.watched)
  br i1 %is.holding, label %release, label %leave
release:
  call void @release_ctrl_c_to_python(ptr %host.action)
  br label %leave
leave:
  call i32 @fesetenv(ptr %host.environment)
  ret i64 %result
}

; The caller holds the GIL. The first call of all runs the server's `attach`, which stores the resolver. `table.py`
; says what the result means.
define internal i64 @handler_of(i64 %index) #0 {
entry:
  %index.at = alloca i64
  %resolver.at = getelementptr i8, ptr @state, i64 $State.resolver
  %slot = getelementptr i64, ptr @handlers, i64 %index
  %known = load volatile i64, ptr %slot
  %is.first = icmp eq i64 %known, 0
  br i1 %is.first, label %check, label %done
done:
  ret i64 %known
check:
  %present = load volatile ptr, ptr %resolver.at
  %is.attached = icmp ne ptr %present, null
  br i1 %is.attached, label %resolve, label %attach
attach:
  call void @run_python(ptr @text.attach_script)
  br label %resolve
resolve:
  %resolver = load volatile ptr, ptr %resolver.at
  store i64 %index, ptr %index.at
  %handler = call i64 @call_python(ptr %resolver, ptr %index.at, i64 8, i64 0)
  %has.failed = icmp eq i64 %handler, 0
  br i1 %has.failed, label %fail, label %keep
fail:
  call void @fail(ptr @text.no_pumice)
  unreachable
keep:
  store volatile i64 %handler, ptr %slot
  ret i64 %handler
}

; Calls a Python function with some bytes, and returns its integer. If it raises an exception, that is printed.
define internal i64 @call_python(ptr %function, ptr %data, i64 %size, i64 %on.failure) #0 {
entry:
  %bytes = call ptr @PyBytes_FromStringAndSize(ptr %data, i64 %size)
  %has.bytes = icmp ne ptr %bytes, null
  br i1 %has.bytes, label %call, label %fail
call:
  %object = call ptr @PyObject_CallOneArg(ptr %function, ptr %bytes)
  call void @Py_DecRef(ptr %bytes)
  %has.returned = icmp ne ptr %object, null
  br i1 %has.returned, label %convert, label %fail
convert:
  %result = call i64 @PyLong_AsUnsignedLongLongMask(ptr %object)
  call void @Py_DecRef(ptr %object)
  %error = call ptr @PyErr_Occurred()
  %is.integer = icmp eq ptr %error, null
  br i1 %is.integer, label %done, label %fail
done:
  ret i64 %result
fail:
  call void @PyErr_WriteUnraisable(ptr %function)
  ret i64 %on.failure
}

; ---- Calls that Python cannot serve

; Destructors make calls after Python has ended. And in a native program, a thread that holds the GIL, or the mutex
; behind it, can only be in a signal handler. That has interrupted the interpreter at any point, and may call `exit`.
define internal i1 @may_enter_python() #0 {
entry:
  %has.ended = call i1 @flag(i64 $State.has_ended)
  br i1 %has.ended, label %no, label %alive
alive:
  %is.embedded = call i1 @flag(i64 $State.is_embedded)
  br i1 %is.embedded, label %embedded, label %yes
embedded:
  %holds.gil = call i32 @PyGILState_Check()
  %lacks.gil = icmp eq i32 %holds.gil, 0
  %key = load i32, ptr @passage_key
  %passage = call ptr @pthread_getspecific(i32 %key)
  %is.at.rest = icmp eq ptr %passage, null
  %is.outside = and i1 %lacks.gil, %is.at.rest
  ret i1 %is.outside
yes:
  ret i1 true
no:
  ret i1 false
}

define internal void @set_in_passage(i1 %is.in.passage) #0 {
  %key = load i32, ptr @passage_key
  %value = inttoptr i1 %is.in.passage to ptr
  call i32 @pthread_setspecific(i32 %key, ptr %value)
  ret void
}

define internal i64 @answer_without_python(i64 %index, i64 %second.argument) #0 {
entry:
  %kind.at = getelementptr i8, ptr @answers, i64 %index
  %kind = load i8, ptr %kind.at
  switch i8 %kind, label %fail [i8 $SUCCEED, label %succeed
                                i8 $RETURN_TEXT, label %return.text
                                i8 $STORE_TEXT, label %store.text]
fail:
  ret i64 $ERROR_DEINITIALIZED
return.text:
  %text = ptrtoint ptr @text.deinitialized to i64
  ret i64 %text
store.text:
  %destination = inttoptr i64 %second.argument to ptr
  store ptr @text.deinitialized, ptr %destination
  br label %succeed
succeed:
  ret i64 0
}

; ---- Starting

; Joins the process's interpreter or, in a native program, starts one.
define internal void @start() #0 {
entry:
  %present = call ptr @dlsym(ptr null, ptr @text.Py_InitializeEx)
  %is.absent = icmp eq ptr %present, null
  br i1 %is.absent, label %load, label %bind
load:
  %library = call ptr @dlopen(ptr @text.libpython, i32 $RTLD_NOW_AND_GLOBAL)
  %is.missing = icmp eq ptr %library, null
  br i1 %is.missing, label %fail, label %bind
fail:
  call void @fail(ptr @text.no_libpython)
  unreachable
bind:
  $BIND_PYTHON
  call i32 @pthread_key_create(ptr @thread_key, ptr @end_thread)
  call i32 @pthread_key_create(ptr @passage_key, ptr null)
  call i32 @pthread_key_create(ptr @main_key, ptr null)
  %running = call i32 @Py_IsInitialized()
  %is.native = icmp eq i32 %running, 0
  br i1 %is.native, label %embed, label %done
embed:
  call void @embed_python()
  br label %done
done:
  ret void
}

; Signals are blocked meanwhile, so that no handler interrupts this, and so that NumPy's threads never take one.
define internal void @embed_python() #0 {
entry:
  %all.signals = alloca %SignalSet
  %host.mask = alloca %SignalSet
  %host.action = alloca %SignalAction
  %configuration = alloca [$PRECONFIG_BYTES x i8], align 8
  %status = alloca [$STATUS_BYTES x i8], align 8
  call i32 @sigfillset(ptr %all.signals)
  call i32 @pthread_sigmask(i32 $SIG_BLOCK, ptr %all.signals, ptr %host.mask)

  ; Python would set the program's locale from the environment.
  call void @PyPreConfig_InitPythonConfig(ptr %configuration)
  %configure_locale = getelementptr i8, ptr %configuration, i64 $PyPreConfig.configure_locale
  %utf8_mode = getelementptr i8, ptr %configuration, i64 $PyPreConfig.utf8_mode
  store i32 0, ptr %configure_locale
  store i32 1, ptr %utf8_mode
  call void @Py_PreInitialize(ptr %status, ptr %configuration)
  call void @Py_SetProgramName(ptr @executable)

  ; Even when it is told to install no handlers, Python takes SIGINT if `_signal` finds the default action there.
  call void @hold_ctrl_c(ptr %host.action)
  call void @Py_InitializeEx(i32 0)
  call ptr @PyImport_ImportModule(ptr @text._signal)
  %was.pressed = call i1 @release_ctrl_c(ptr %host.action)
  br i1 %was.pressed, label %raise, label %prepare
raise:
  call i32 @raise(i32 $SIGINT)
  br label %prepare
prepare:
  call void @run_python(ptr @text.embedding_script)
  call ptr @PyEval_SaveThread()
  call void @set_flag(i64 $State.is_embedded, i32 1)
  call i32 @pthread_sigmask(i32 $SIG_SETMASK, ptr %host.mask, ptr null)
  ret void
}

define internal void @run_python(ptr %script) #0 {
entry:
  %status = call i32 @PyRun_SimpleString(ptr %script)
  %has.failed = icmp ne i32 %status, 0
  br i1 %has.failed, label %fail, label %done
fail:
  call void @fail(ptr @text.no_pumice)
  unreachable
done:
  ret void
}

define internal void @fail(ptr %message) #0 {
  %length = call i64 @strlen(ptr %message)
  call i64 @write(i32 $STDERR_FILENO, ptr %message, i64 %length)
  call void @_exit(i32 $EX_SOFTWARE)
  unreachable
}

; ---- Threads

; A thread that Python did not start would lose its state after each call, and CUDA's last error and current context
; with it. So its first call takes one more reference, which lasts until `end_thread`.
define internal i32 @take_gil() #0 {
entry:
  %known = call ptr @PyGILState_GetThisThreadState()
  %gil = call i32 @PyGILState_Ensure()
  %is.new = icmp eq ptr %known, null
  br i1 %is.new, label %keep, label %done
keep:
  call i32 @PyGILState_Ensure()
  %thread = call ptr @PyGILState_GetThisThreadState()
  %key = load i32, ptr @thread_key
  call i32 @pthread_setspecific(i32 %key, ptr %thread)
  br label %done
done:
  ret i32 %gil
}

; By now the C library may have cleared Python's own key, so the GIL may come with another, temporary state.
define internal void @end_thread(ptr %thread) #0 {
entry:
  %has.ended = call i1 @flag(i64 $State.has_ended)
  br i1 %has.ended, label %done, label %delete
delete:
  %gil = call i32 @PyGILState_Ensure()
  call void @PyThreadState_Clear(ptr %thread)
  call void @PyGILState_Release(i32 %gil)
  call void @PyThreadState_Delete(ptr %thread)
  br label %done
done:
  ret void
}

; ---- Exceptions

; Clients' destructors make calls while an exception is on its way out, and no Python can run until it is set aside.
define internal void @set_exception_aside(ptr %exception) #0 {
  %value = getelementptr %Exception, ptr %exception, i32 0, i32 1
  %traceback = getelementptr %Exception, ptr %exception, i32 0, i32 2
  call void @PyErr_Fetch(ptr %exception, ptr %value, ptr %traceback)
  ret void
}

define internal void @restore_exception(ptr %exception) #0 {
entry:
  %parts = load %Exception, ptr %exception
  %type = extractvalue %Exception %parts, 0
  %value = extractvalue %Exception %parts, 1
  %traceback = extractvalue %Exception %parts, 2
  %is.none = icmp eq ptr %type, null
  br i1 %is.none, label %done, label %restore
restore:
  call void @PyErr_Restore(ptr %type, ptr %value, ptr %traceback)
  br label %done
done:
  ret void
}

; ---- Ctrl-C
;
; Python would raise KeyboardInterrupt in the midst of a handler, from where it cannot reach the program. So while a
; Python program's main thread is in a call, SIGINT is only noted. `ctrl_c.py` ends a kernel that makes it wait too long.

define internal void @note_ctrl_c(i32 %signal) #0 {
entry:
  call void @set_flag(i64 $State.is_interrupted, i32 1)
  %pipe.at = getelementptr i8, ptr @state, i64 $State.ctrl_c_pipe
  %pipe = load volatile i32, ptr %pipe.at
  %is.watched = call i1 @flag(i64 $State.is_watched)
  br i1 %is.watched, label %wake, label %done
wake:
  call i64 @write(i32 %pipe, ptr %pipe.at, i64 1)  ; any byte will do
  br label %done
done:
  ret void
}

define internal void @hold_ctrl_c(ptr %host.action) #0 {
  %action = alloca %SignalAction
  store %SignalAction {ptr @note_ctrl_c, %SignalSet zeroinitializer, i32 $SA_RESTART, ptr null}, ptr %action
  call i32 @sigaction(i32 $SIGINT, ptr %action, ptr %host.action)
  ret void
}

; Returns whether Ctrl-C was pressed since `hold_ctrl_c`.
define internal i1 @release_ctrl_c(ptr %host.action) #0 {
  call i32 @sigaction(i32 $SIGINT, ptr %host.action, ptr null)
  %was.pressed = call i1 @flag(i64 $State.is_interrupted)
  call void @set_flag(i64 $State.is_interrupted, i32 0)
  ret i1 %was.pressed
}

; The caller holds the GIL. Returns whether Ctrl-C is now held.
define internal i1 @hold_ctrl_c_from_python(ptr %host.action) #0 {
entry:
  %is.embedded = call i1 @flag(i64 $State.is_embedded)
  br i1 %is.embedded, label %no, label %check.thread
check.thread:
  %main = call i32 @_PyOS_IsMainThread()
  %is.main = icmp ne i32 %main, 0
  br i1 %is.main, label %hold, label %no
hold:
  call void @hold_ctrl_c(ptr %host.action)
  %host.handler = load i64, ptr %host.action
  %is.function = icmp ugt i64 %host.handler, $SIG_IGN  ; SIG_DFL is the only value below it
  br i1 %is.function, label %check.earlier, label %undo
undo:
  call void @release_ctrl_c_to_python(ptr %host.action)
  br label %no
check.earlier:
  ; Python may have received the signal already, and not yet acted on it.
  %earlier = call i32 @PyOS_InterruptOccurred()
  %was.pressed = icmp ne i32 %earlier, 0
  br i1 %was.pressed, label %take.over, label %yes
take.over:
  call void @note_ctrl_c(i32 $SIGINT)
  br label %yes
yes:
  ret i1 true
no:
  ret i1 false
}

define internal void @release_ctrl_c_to_python(ptr %host.action) #0 {
entry:
  %was.pressed = call i1 @release_ctrl_c(ptr %host.action)
  br i1 %was.pressed, label %queue, label %done
queue:
  call i32 @Py_AddPendingCall(ptr @deliver_ctrl_c, ptr null)
  br label %done
done:
  ret void
}

; Python calls this when the main thread next runs bytecode. If that is in another CUDA call, the signal is held again.
define internal i32 @deliver_ctrl_c(ptr %unused) #0 {
  call i32 @raise(i32 $SIGINT)
  %status = call i32 @PyErr_CheckSignals()
  ret i32 %status
}

; ---- The flags of State

define internal i1 @flag(i64 %offset) #0 {
  %place = getelementptr i8, ptr @state, i64 %offset
  %value = load volatile i32, ptr %place
  %is.set = icmp ne i32 %value, 0
  ret i1 %is.set
}

define internal void @set_flag(i64 %offset, i32 %value) #0 {
  %place = getelementptr i8, ptr @state, i64 %offset
  store volatile i32 %value, ptr %place
  ret void
}

attributes #0 = {nounwind uwtable "no-jump-tables"="true"}
