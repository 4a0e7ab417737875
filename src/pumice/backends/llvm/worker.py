"""The function `@work`, in which each of a launch's threads takes blocks until none are left.

Blocks are handed out in order, so one that waits for an earlier one never waits for ever. The thread that
launched stays until the others have finished theirs; one that turns up late finds nothing and leaves.
"""

from __future__ import annotations

import struct

from pumice.backends.llvm.writer import write_block
from pumice.ir.program import Program

# The start of a launch's record. The kernel's arguments follow it.
#   0 next block   8 threads at work   16 fault   24 block at fault   64 blocks   72 batch   80 grid
HEADER = struct.Struct("=64xQQIII36x")
OUTCOME = struct.Struct("=16xQQ")

_WORK = """
declare i32 @sched_yield()

define void @work(ptr %record, ptr %shared, ptr %private, ptr %frame, i32 %launcher) #0 {
entry:
  %busy = getelementptr i8, ptr %record, i64 8
  %fault = getelementptr i8, ptr %record, i64 16
  %culprit = getelementptr i8, ptr %record, i64 24
  %plan = getelementptr i8, ptr %record, i64 64
  %arguments = getelementptr i8, ptr %record, i64 128
  %fields = load {i64, i64, i32, i32, i32}, ptr %plan
  %total = extractvalue {i64, i64, i32, i32, i32} %fields, 0
  %batch = extractvalue {i64, i64, i32, i32, i32} %fields, 1
  %width = extractvalue {i64, i64, i32, i32, i32} %fields, 2
  %height = extractvalue {i64, i64, i32, i32, i32} %fields, 3
  %depth = extractvalue {i64, i64, i32, i32, i32} %fields, 4
  %wide.width = zext i32 %width to i64
  %wide.height = zext i32 %height to i64
  atomicrmw add ptr %busy, i64 1 seq_cst
  br label %claim
claim:
  %first = atomicrmw add ptr %record, i64 %batch seq_cst
  %some = icmp ult i64 %first, %total
  br i1 %some, label %locate, label %leave
locate:
  %past = add i64 %first, %batch
  %end = call i64 @llvm.umin.i64(i64 %past, i64 %total)
  %row = udiv i64 %first, %wide.width
  %wide.x = urem i64 %first, %wide.width
  %wide.y = urem i64 %row, %wide.height
  %wide.z = udiv i64 %row, %wide.height
  %x0 = trunc i64 %wide.x to i32
  %y0 = trunc i64 %wide.y to i32
  %z0 = trunc i64 %wide.z to i32
  br label %run
run:
  %number = phi i64 [%first, %locate], [%number1, %step]
  %x = phi i32 [%x0, %locate], [%x2, %step]
  %y = phi i32 [%y0, %locate], [%y2, %step]
  %z = phi i32 [%z0, %locate], [%z1, %step]
  %outcome = call i32 @block(ptr %arguments, ptr %shared, ptr %private, ptr %frame,
                             i32 %x, i32 %y, i32 %z, i32 %width, i32 %height, i32 %depth)
  %fine = icmp eq i32 %outcome, 0
  br i1 %fine, label %step, label %fail
step:
  %number1 = add i64 %number, 1
  %x1 = add i32 %x, 1
  %wrap.x = icmp eq i32 %x1, %width
  %x2 = select i1 %wrap.x, i32 0, i32 %x1
  %carry.x = zext i1 %wrap.x to i32
  %y1 = add i32 %y, %carry.x
  %wrap.y = icmp eq i32 %y1, %height
  %y2 = select i1 %wrap.y, i32 0, i32 %y1
  %carry.y = zext i1 %wrap.y to i32
  %z1 = add i32 %z, %carry.y
  %more = icmp ult i64 %number1, %end
  br i1 %more, label %run, label %claim
fail:
  atomicrmw umax ptr %record, i64 %total seq_cst
  %code = zext i32 %outcome to i64
  %attempt = cmpxchg ptr %fault, i64 0, i64 %code seq_cst seq_cst
  %earliest = extractvalue {i64, i1} %attempt, 1
  br i1 %earliest, label %blame, label %leave
blame:
  store i64 %number, ptr %culprit
  br label %leave
leave:
  atomicrmw sub ptr %busy, i64 1 seq_cst
  %stays = icmp ne i32 %launcher, 0
  br i1 %stays, label %wait, label %done
wait:
  %others = load atomic i64, ptr %busy seq_cst, align 8
  %alone = icmp eq i64 %others, 0
  br i1 %alone, label %done, label %yield
yield:
  call i32 @sched_yield()
  br label %wait
done:
  ret void
}

attributes #0 = { nounwind "prefer-vector-width"="512" "min-legal-vector-width"="512" }
"""


def write_module(program: Program) -> str:
    return write_block(program) + _WORK
