"""Turns the statements of a kernel, and of the functions that it calls, into flow graphs."""

from __future__ import annotations

from pumice.errors import CompileError
from pumice.frontends.ptx import device_runtime, instructions, names
from pumice.frontends.ptx.forms import translate_instruction
from pumice.frontends.ptx.function import FunctionState, Translation
from pumice.frontends.ptx.names import Memory, Register
from pumice.frontends.ptx.parser import body_of, instructions_of
from pumice.frontends.ptx.syntax import Declaration, Group, Instruction, Label, Name, Routine, Scope, TargetList
from pumice.frontends.ptx.types import PRED
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.flow import BasicBlock
from pumice.ir.nodes import FALSE, Function, Value
from pumice.ir.terms import Term
from pumice.ir.types import I32, I64, Space, integer

_PRIVATE = Access(Space.PRIVATE)


def translate(translation: Translation, root: Routine) -> Function:
    translation.is_parent = device_runtime.is_parent(translation.linker, root)
    entry = translation.function(root)
    done = 0
    # Translating a function adds its callees to the list.
    while done < len(translation.functions):
        _Translator(translation, list(translation.functions)[done]).run()
        done += 1
    if entry.flow:
        if translation.named_barriers:
            translation.named_barriers.initialize(Builder(entry.flow.region))
            translation.named_barriers.note_exit(Builder(entry.region))
        instructions.stack.clear(translation, Builder(entry.flow.region))
        device_runtime.clear_last_error(translation, Builder(entry.flow.region))
    return entry


def _maybe_changed(function: Routine) -> set[str]:
    """Returns the names that a function uses other than to load from. It may write to such a parameter."""
    found = set()
    for instruction in instructions_of(function):
        pending = [] if instruction.mnemonic == "ld" else instruction.operands.copy()
        while pending:
            operand = pending.pop()
            if isinstance(operand, Group):
                pending += operand.items
            elif isinstance(operand, Name):
                found.add(operand.text)
    return found


class _Translator(FunctionState):
    """A function takes each .reg parameter by value, and the address of each .param, whether parameter or result.

    It returns its .reg results, and then, if it may end the thread, whether it did.
    """

    def run(self) -> None:
        routine = self.routine
        function = self.translation.function(self.routine)
        function.flow = self.block  # left empty, for the code that `translate` puts first
        self.start(BasicBlock())
        function.flow.jump(self.block)
        self.set(self.exited, Term(self.builder, FALSE))
        for register in routine.unit.registers:
            self.declare(register, self.module_registers)
        if routine.is_kernel:
            for param, place in zip(routine.params, self.translation.signature.parameters, strict=True):
                self.scope.declare(param.name, Memory(Space.PARAM, place.offset, param), param.location)
        else:
            changed = _maybe_changed(routine)
            for param in routine.params:
                function.region.params += self.receive(param, is_changed=param.name in changed)
            function.region.params += [value for result in routine.returns for value in self.receive_result(result)]
        results = [self.scope.names[result.name] for result in routine.returns if result.space == "reg"]
        instructions.stack.release_on_return(self, function)
        self.statements(body_of(routine))
        self.block.jump(self.end)
        variables = [v for result in results if isinstance(result, Register) for v in result.variables]
        if not routine.is_kernel and self.translation.linker.may_exit(routine):
            variables.append(self.exited)
        function.region.yields = [Builder(function.region).get(variable) for variable in variables]
        self.read_elsewhere.update(variables)
        self.finish()

    def receive(self, param: Declaration, is_changed: bool) -> list[Value]:
        if param.space == "reg":
            register = Register.declared(param.name, param)
            self.scope.declare(param.name, register, param.location)
            self.assigned.update((variable, Value(variable.type)) for variable in register.variables)
            return [self.assigned[variable] for variable in register.variables]
        address = Value(I32)
        memory = Memory(Space.PRIVATE, address, param)
        if is_changed and param.size:  # the caller's copy must stay as it is
            memory = self.copy(param, Term(self.builder, address))
        self.scope.declare(param.name, memory, param.location)
        return [address]

    def copy(self, param: Declaration, source: Term) -> Memory:
        memory = self.translation.memory(param)
        size_alignment = param.size & -param.size
        step = min(param.aligned_to, size_alignment, I64.bits // 8)
        for offset in range(0, param.size, step):
            target = self.address_of(memory) + offset
            target.store((source + offset).load(integer(8 * step), _PRIVATE), _PRIVATE)
        return memory

    def receive_result(self, result: Declaration) -> list[Value]:
        if result.space == "reg":
            self.declare(result, self.scope)
            return []
        address = Value(I32)
        self.scope.declare(result.name, Memory(Space.PRIVATE, address, result), result.location)
        return [address]

    def declare(self, declaration: Declaration, scope: names.Scope) -> None:
        name = declaration.name
        location = declaration.location
        if declaration.count is not None:
            if declaration.space != "reg":
                raise CompileError("only registers can be declared as a range", location)
            scope.declare_range(declaration)
        elif declaration.space == "reg":
            scope.declare(name, Register.declared(name, declaration), location)
        else:
            scope.declare(name, self.translation.memory(declaration), location)
            if name.startswith("__local_depot") and declaration.space == "local":
                self.depot = self.translation.symbols[declaration]

    def statements(self, scope: Scope) -> None:
        outer = self.scope
        self.scope = names.Scope(self.scope)
        for statement in scope.statements:
            if isinstance(statement, Label | TargetList):
                meaning = BasicBlock() if isinstance(statement, Label) else statement
                self.scope.declare(statement.name, meaning, statement.location)
        for statement in scope.statements:
            if isinstance(statement, Instruction):
                self.instruction(statement)
            elif isinstance(statement, Declaration):
                self.declare(statement, self.scope)
            elif isinstance(statement, Scope):
                self.statements(statement)
            elif isinstance(statement, Label):
                block = self.scope.names[statement.name]
                assert isinstance(block, BasicBlock)
                self.block.jump(block)
                self.start(block)
        self.scope = outer

    def instruction(self, instruction: Instruction) -> None:
        self.builder.location = instruction.location
        if instruction.guard is None:
            translate_instruction(self, instruction)
            return
        guarded = BasicBlock()
        after = BasicBlock()
        self.block.branch(self.read(instruction.guard, PRED).value, [guarded, after])
        self.start(guarded)
        translate_instruction(self, instruction)
        self.block.jump(after)
        self.start(after)
